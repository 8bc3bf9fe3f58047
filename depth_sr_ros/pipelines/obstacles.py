"""The small cloud for costmaps, for every pipeline that has one."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.depth.motion.tracking import Tracker, sketch
from depth_sr_ros.depth.thinning import Picks, seen_before, thinned
from depth_sr_ros.messages.camera import Camera
from depth_sr_ros.messages.rays import pixel_rays
from depth_sr_ros.pipelines.lenses import LensKeeper
from depth_sr_ros.pipelines.settings.cloud import CloudSettings


class ObstacleCloud:
    """Remembers one frame, to tell a speck that is really there from a ghost."""

    def __init__(self, lens_of: LensKeeper | None = None) -> None:
        self._lens_of = lens_of or LensKeeper()
        self._tracker = Tracker()
        self._before: np.ndarray | None = None

    def __call__(
        self,
        metres: np.ndarray,
        camera: Camera,
        geometry: str,
        settings: CloudSettings,
        motion: np.ndarray | None = None,
    ) -> np.ndarray:
        """(n, 3) float32 points in metres, all finite, of the next (h, w) float32 frame, which it keeps.

        `motion` leads to the last frame's view, if it is known. Raises InputError for an unknown lens model.
        """
        rays = pixel_rays(camera, geometry).reshape(-1, 3)
        picks, before, self._before = thinned(metres, settings.reach), self._before, metres
        kept = ~picks.specks
        if before is not None and before.shape == metres.shape and picks.specks.any():
            lens = self._lens_of(camera, geometry)
            if motion is None and lens:
                now, earlier = (sketch(lens.inverse_depth(frame), lens) for frame in (metres, before))
                motion = self._tracker.step(now, earlier, 1.0)
            kept[picks.specks] = seen_before(
                Picks(*(each[picks.specks] for each in picks)), before, lens, motion
            )
        values = (
            np.minimum(picks.metres, np.float32(settings.max_range))
            if settings.clear_too_far
            else picks.metres
        )
        kept &= np.isfinite(values * rays[:, 2].take(picks.pixels))
        return rays.take(picks.pixels[kept], 0) * values[kept, None]

    @staticmethod
    def warm_up() -> None:
        metres = np.ones((32, 32), np.float32)
        metres[9, 9] = 0.5
        camera, cloud = Camera.pinhole(32, 32, 32, 32, 16, 16), ObstacleCloud()
        for _ in range(2):
            cloud(metres, camera, "rectified", CloudSettings())
        Lens.from_rays(pixel_rays(camera, "rectified") ** 3)  # a distorted lens has a kernel of its own
