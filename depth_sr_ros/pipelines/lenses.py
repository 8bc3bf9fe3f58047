"""From a camera's calibration to the lens that tracking needs."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.camera import Camera
from depth_sr_ros.messages.rays import pixel_rays

_WOBBLE = 0.005  # a camera that focuses changes its intrinsics by less than this from frame to frame


class LensKeeper:
    """Gives the same lens for as long as the camera stays the same, since a new one ends a stream."""

    def __init__(self) -> None:
        self._kind: tuple[object, ...] = ()
        self._numbers = np.empty(0)
        self._lens: Lens | None = None

    def __call__(self, camera: Camera, geometry: str) -> Lens | None:
        """None if the camera's lens model is not known."""
        kind = camera.height, camera.width, camera.distortion_model, camera.d, geometry
        numbers = np.array([*camera.k, *camera.p])
        if kind != self._kind or not np.allclose(numbers, self._numbers, rtol=_WOBBLE):
            self._kind, self._numbers = kind, numbers
            try:
                self._lens = Lens.from_rays(pixel_rays(camera, geometry))
            except InputError:
                self._lens = None
        return self._lens
