"""sensor_msgs/CameraInfo as a camera model that matches the image's own pixels."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.types import CameraInfo, Header, Message, field_of

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Camera:
    """CameraInfo's fields with no ROI or binning left. Pixel centres lie on whole coordinates."""

    height: int
    width: int
    k: tuple[float, ...]
    p: tuple[float, ...]
    r: tuple[float, ...] = _IDENTITY
    d: tuple[float, ...] = ()
    distortion_model: str = "plumb_bob"

    @classmethod
    def pinhole(
        cls, height: int, width: int, fx: float, fy: float, cx: float, cy: float, baseline: float = 0.0
    ) -> Camera:
        """An undistorted camera. The right one of a stereo pair has a `baseline` in metres."""
        k = (fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0)
        p = (fx, 0.0, cx, -fx * baseline, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0)
        return cls(height, width, k, p, d=(0.0,) * 5)

    @property
    def projection(self) -> np.ndarray:
        """The rectified image's 3x4 matrix: P, or K where the driver leaves P empty."""
        if self.p[0] > 0 and self.p[5] > 0:
            return np.reshape(self.p, (3, 4))
        return np.column_stack([np.reshape(self.k, (3, 3)), np.zeros(3)])

    @property
    def is_rotated(self) -> bool:
        """Whether R turns the image, as only the rectification of a stereo pair does."""
        return any(self.r) and not np.allclose(self.r, _IDENTITY, atol=1e-6)

    def scaled(self, scale: int) -> Camera:
        return self._resampled(self.height * scale, self.width * scale, (scale, scale), (0, 0))

    def _resampled(
        self, height: int, width: int, scale_xy: tuple[float, float], offset_xy: tuple[int, int]
    ) -> Camera:
        # Pixel edges scale, not centres: c' = s (c - offset + 0.5) - 0.5.
        pixel_map = np.diag([*scale_xy, 1.0])
        pixel_map[:2, 2] = np.multiply(scale_xy, np.subtract(0.5, offset_xy)) - 0.5
        k, p = np.reshape(self.k, (3, 3)), np.reshape(self.p, (3, 4))
        k[2, 2] = 1  # some drivers fill in fx, fy, cx and cy alone
        p[2, 2] = p[0, 0] != 0
        return replace(self, height=height, width=width, k=_floats(pixel_map @ k), p=_floats(pixel_map @ p))


def decode_camera(info: Message, shape: tuple[int, ...] | None = None) -> Camera:
    """The camera of a CameraInfo. Raises InputError if it is uncalibrated or not for an image of `shape`."""
    d, k, r, p = (_floats(field_of(info, name)) for name in "dkrp")
    if k[0] == 0:
        raise InputError("the camera is uncalibrated: its CameraInfo has k[0] = 0")
    if not (np.isfinite([*d, *k, *r, *p]).all() and k[0] > 0 and k[4] > 0):
        raise InputError("the CameraInfo is damaged: it needs finite values and positive focal lengths")
    bin_x, bin_y, roi = info.binning_x or 1, info.binning_y or 1, info.roi
    height, width = (roi.height or info.height) // bin_y, (roi.width or info.width) // bin_x
    if shape is not None and (height, width) != shape[:2]:
        raise InputError(f"the CameraInfo describes {width}x{height}, but the image is {shape[1]}x{shape[0]}")
    sensor = Camera(info.height, info.width, k, p, r, d, info.distortion_model)
    return sensor._resampled(height, width, (1 / bin_x, 1 / bin_y), (roi.x_offset, roi.y_offset))


def encode_camera(camera: Camera, header: Header) -> CameraInfo:
    d, k, r, p = (np.array(values, np.float64) for values in (camera.d, camera.k, camera.r, camera.p))
    return CameraInfo(header, camera.height, camera.width, camera.distortion_model, d, k, r, p)


def _floats(values: np.ndarray) -> tuple[float, ...]:
    return tuple(np.asarray(values, np.float64).ravel().tolist())
