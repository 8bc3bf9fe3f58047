"""What a stereo pair's CameraInfos say about its geometry."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.camera import Camera, decode_camera
from depth_sr_ros.messages.types import Message

PAIR_INFOS = ("left/camera_info", "right/camera_info")


@dataclass(frozen=True)
class Rig:
    """Zeros where unknown."""

    focal_length: float = 0.0  # pixels
    baseline: float = 0.0  # metres; negative if the infos put the right camera on the left
    offset: float = 0.0  # the left principal point's column minus the right one's


def rig_of(frame: Mapping[str, Message], shape: tuple[int, ...]) -> Rig:
    """For images of `shape`. Raises InputError unless the frame's infos describe cameras side by side."""
    left, right = (_projection(frame, name, shape) for name in PAIR_INFOS)
    across, down = left[:2, 3] / left.diagonal()[:2] - right[:2, 3] / right.diagonal()[:2]
    if abs(down) > abs(across):
        raise InputError(
            f"the CameraInfos describe a vertical rig, with one camera {abs(down):g} m above the other, but "
            "matching runs along rows: turn both images and their CameraInfos by a quarter"
        )
    if not across:
        raise InputError("the CameraInfos give no baseline: the right one's P needs Tx = -fx * baseline")
    return Rig(float(right[0, 0]), float(across), float(np.float32(left[0, 2] - right[0, 2])))


def depth_camera(frame: Mapping[str, Message], shape: tuple[int, ...]) -> Camera:
    """The camera of depth from disparity: the left one, already rectified. Raises InputError if unknown."""
    (fx, _, cx, _), (_, fy, cy, _), _ = _projection(frame, PAIR_INFOS[0], shape).tolist()
    return Camera.pinhole(shape[0], shape[1], fx, fy, cx, cy)


def _projection(frame: Mapping[str, Message], name: str, shape: tuple[int, ...]) -> np.ndarray:
    if name not in frame:
        raise InputError(f"no CameraInfo has come on {name}")
    return decode_camera(frame[name], shape).projection
