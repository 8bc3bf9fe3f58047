"""Telling a CameraInfo that is well formed but belongs to another resolution or camera."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.camera import Camera, seen_through, sensor_of
from depth_sr_ros.messages.types import Message

Warn = Callable[[str], object]
_OVERRULE = "correct it, or set intrinsics, or trust_camera_info if it is right"
_COMMON_SIZES = np.array(
    [
        *[(320, 180), (320, 240), (424, 240), (480, 270), (640, 360), (640, 400), (640, 480)],
        *[(848, 480), (1024, 768), (1280, 720), (1280, 800), (1280, 960), (1920, 1080)],
    ]
)
_COLOUR = {"color", "colour", "rgb"}
_NOT_COLOUR = {"depth", "ir", "infra", "infrared", "tof"}


def checked_camera(info: Message, shape: tuple[int, ...], frame_id: str, warn: Warn) -> Camera:
    """As `decode_camera`, for an image in `frame_id`. Raises if the info is wrong; warns if it may be."""
    sensor = sensor_of(info, shape)
    seen_through(sensor, info, shape)  # a wrong size is the plainest cause, so it comes first
    _check_frames(info.header.frame_id.strip("/"), frame_id.strip("/"), warn)
    return seen_through(_consistent(sensor, warn), info, shape)


def _check_frames(of_info: str, of_image: str, warn: Warn) -> None:
    if not (of_info and of_image) or of_info == of_image:
        return
    problem = f"the CameraInfo has the frame_id {of_info[:80]!r}, but the image has {of_image[:80]!r}"
    first, second = (set(re.findall("[a-z]+", name.lower())) for name in (of_info, of_image))
    for one, other in ((first - second, second - first), (second - first, first - second)):
        if one & _COLOUR and other & _NOT_COLOUR:
            raise InputError(f"{problem}, so it is another camera's; {_OVERRULE}")
    warn(f"{problem}; if it is another camera's, the cloud is bent")


def _consistent(sensor: Camera, warn: Warn) -> Camera:
    k, p = np.reshape(sensor.k, (3, 3)), sensor.projection
    size = np.array([sensor.width, sensor.height])
    k_stale, p_stale = _is_for_another_size(k, size), _is_for_another_size(p, size)
    # With no distortion and no rotation, rectifying changes nothing, so K and P must be the same.
    plain = not (sensor.has_lens or sensor.is_rotated)
    if k_stale or p_stale:
        name, matrix = ("K", k) if k_stale else ("P", p)
        width, height = 2 * matrix[:2, 2]
        problem = (
            f"the CameraInfo's {name} has the centre of a {width:.0f}x{height:.0f} image, "
            f"but its size is {sensor.width}x{sensor.height}"
        )
        if (k_stale and p_stale) or not plain:
            raise InputError(f"{problem}; {_OVERRULE}")
        warn(f"{problem}, so {'P' if k_stale else 'K'} is used")
        if k_stale:
            return replace(sensor, k=tuple(p[:, :3].ravel().tolist()))
        return replace(sensor, p=tuple(np.column_stack([k, np.zeros(3)]).ravel().tolist()))

    focal_gap = np.abs(np.log(k.diagonal()[:2] / p.diagonal()[:2])).max()
    gap = max(focal_gap, (np.abs(k[:2, 2] - p[:2, 2]) / size).max())
    problem = f"the CameraInfo's P ({_described(p)}) contradicts its K ({_described(k)})"
    if plain and gap > 0.1:
        raise InputError(f"{problem}; {_OVERRULE}")
    # Rectifying a real lens zooms in or out, and a fisheye by any factor.
    if gap > (0.02 if plain else 0.5) and sensor.distortion_model != "equidistant":
        warn(f"{problem}; the cloud may be bent")
    return sensor


def _is_for_another_size(matrix: np.ndarray, size: np.ndarray) -> bool:
    """A real principal point lies within a tenth of the image from its middle, unless it was cropped."""
    implied = 2 * matrix[:2, 2]
    ratio = implied / size
    scaled = (ratio < 0.8).all() or (ratio > 1.2).all()
    common = (np.abs(implied / _COMMON_SIZES - 1) < 0.04).all(1).any()
    return bool(scaled or (common and (np.abs(ratio - 1) > 0.15).any()))


def _described(matrix: np.ndarray) -> str:
    return f"fx {matrix[0, 0]:.0f}, fy {matrix[1, 1]:.0f}, cx {matrix[0, 2]:.0f}, cy {matrix[1, 2]:.0f}"
