"""What a depth camera's messages mean, from the settings, the preset and the messages themselves."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.calibration import checked_camera
from depth_sr_ros.messages.camera import Camera, decode_camera
from depth_sr_ros.messages.depth import decode_depth
from depth_sr_ros.messages.rays import UNDISTORTING_MODEL
from depth_sr_ros.messages.types import Message
from depth_sr_ros.messages.units import MILLIMETRE, stated_unit
from depth_sr_ros.pipelines.cameras import CameraPreset, preset_for
from depth_sr_ros.pipelines.declaration import unless_auto
from depth_sr_ros.pipelines.settings import DepthSettings

_NO_PRESET = CameraPreset(driver="", topic="", geometry="auto")
_RECTIFIED_NAME = re.compile(r"(^|[/_])rect(ified)?($|[/_])")


class DepthInput:
    """A setting overrules what a recording states, and that overrules the preset."""

    def __init__(self, settings: DepthSettings, topic: str, warn: Callable[[str], object]) -> None:
        self._settings, self._topic, self._warn = settings, topic, warn
        self._preset = preset_for(settings.camera, topic) or _NO_PRESET
        self._unit, offset = unless_auto(settings.depth_unit), unless_auto(settings.depth_offset)
        self._offset = self._preset.offset if offset is None else offset

    @property
    def output_unit(self) -> float:
        """Metres per count of 16-bit output. Consumers know only of a unit that the user chose."""
        return self._unit if self._unit and not self._offset else MILLIMETRE

    def decode(self, image: Message) -> tuple[np.ndarray, str]:
        """As `decode_depth`."""
        stated = stated_unit(image)
        if self._unit and stated and not math.isclose(self._unit, stated, rel_tol=1e-3):
            self._warn(f"the unit is set to {self._unit:g} m, but the recording states {stated:g} m")
        if not self._unit and self._preset.unit_caveat:
            self._warn(self._preset.unit_caveat)
        return decode_depth(
            image,
            self._unit or stated or self._preset.unit,
            self._settings.byte_order,
            offset=self._offset,
            float_unit=unless_auto(self._settings.float_unit),
        )

    def camera(self, info: Message | None, shape: tuple[int, ...], frame_id: str) -> Camera:
        """The camera of an image of this shape and frame. Raises InputError if it is not known."""
        if pinhole := self._settings.pinhole():
            return Camera.pinhole(shape[0], shape[1], *pinhole)
        if info is None:
            raise InputError("no CameraInfo has come, and no intrinsics are set")
        if self._settings.trust_camera_info:
            return decode_camera(info, shape)
        return checked_camera(info, shape, frame_id, self._warn)

    def optics(self, camera: Camera, frame_id: str) -> tuple[Camera, str]:
        """The `camera` and `geometry` arguments of `pixel_rays`, for a cloud in the frame `frame_id`."""
        if self._preset.frame_cure and "optical" not in frame_id.lower():
            self._warn(
                f"the frame {frame_id[:80]!r} does not look optical (z forward, y down), "
                f"so the cloud may point at the sky; {self._preset.frame_cure}"
            )
        if self._preset.undistorting_lens:
            camera = replace(camera, d=camera.d[:2], distortion_model=UNDISTORTING_MODEL)
        for chosen in (self._settings.geometry, self._preset.geometry):
            if chosen != "auto":
                return camera, chosen
        is_rectified = camera.is_rotated or _RECTIFIED_NAME.search(self._topic)
        return camera, "distorted" if camera.has_lens and not is_rectified else "rectified"
