"""sensor_msgs/CameraInfo as a camera model that matches the image's own pixels."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.types import CameraInfo, Header, Message, field_of

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
# What the RealSense SDK, Kalibr and others call ROS's lens models, in lower-case letters only.
_LENS_MODELS = {
    **dict.fromkeys(("", "none", "pinhole", "plumbbob", "radtan", "radialtangential", "opencv"), "plumb_bob"),
    **dict.fromkeys(("brownconrady", "modifiedbrownconrady", "inversebrownconrady"), "plumb_bob"),
    **dict.fromkeys(("rational", "rationalpolynomial"), "rational_polynomial"),
    **dict.fromkeys(("equidistant", "equi", "fisheye", "kannalabrandt", "opencvfisheye"), "equidistant"),
}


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
        """The rectified image's 3x4 matrix, P."""
        return np.reshape(self.p, (3, 4))

    @property
    def has_lens(self) -> bool:
        """Whether the unrectified image is distorted."""
        return any(self.d) or self.distortion_model == "equidistant"

    @property
    def is_rotated(self) -> bool:
        """Whether R turns the image, as only the rectification of a stereo pair does."""
        return not np.allclose(self.r, _IDENTITY, atol=1e-6)

    def scaled(self, scale: int) -> Camera:
        return self._resampled(self.height * scale, self.width * scale, (scale, scale), (0, 0))

    def _resampled(
        self, height: int, width: int, scale_xy: tuple[float, float], offset_xy: tuple[int, int]
    ) -> Camera:
        # Pixel edges scale, not centres: c' = s (c - offset + 0.5) - 0.5.
        pixel_map = np.diag([*scale_xy, 1.0])
        pixel_map[:2, 2] = np.multiply(scale_xy, np.subtract(0.5, offset_xy)) - 0.5
        k, p = np.reshape(self.k, (3, 3)), np.reshape(self.p, (3, 4))
        return replace(self, height=height, width=width, k=_floats(pixel_map @ k), p=_floats(pixel_map @ p))


def decode_camera(info: Message, shape: tuple[int, ...] | None = None) -> Camera:
    """The camera of a CameraInfo. Raises InputError if it is uncalibrated or not for an image of `shape`."""
    return seen_through(sensor_of(info, shape), info, shape)


def sensor_of(info: Message, shape: tuple[int, ...] | None = None) -> Camera:
    """The whole sensor, before ROI and binning. A field left empty is filled in from the others."""
    d, k, r, p = (np.array(field_of(info, name), np.float64) for name in "dkrp")
    has_k, has_p = (_is_filled_in(matrix.reshape(3, -1)) for matrix in (k, p))
    if not (has_k or has_p):
        raise InputError("the camera is uncalibrated: its CameraInfo has neither K nor P")
    if not has_k:
        # P describes an image that is already rectified, so D has nothing left to undo.
        k, d = p.reshape(3, 4)[:, :3], np.zeros(len(d))
    if not has_p:
        p = np.column_stack([k.reshape(3, 3), np.zeros(3)])
    k, p = k.reshape(3, 3).copy(), p.reshape(3, 4)
    k[2, 2] = p[2, 2] = 1  # some drivers fill in fx, fy, cx and cy alone
    if not (np.isfinite([*d, *k.flat, *r, *p.flat]).all() and min(k[0, 0], k[1, 1], p[0, 0], p[1, 1]) > 0):
        raise InputError("the CameraInfo is damaged: it needs finite values and positive focal lengths")
    height, width = info.height, info.width
    if shape is not None and not (height or width):
        height, width = shape[0] * (info.binning_y or 1), shape[1] * (info.binning_x or 1)
    name = re.sub("[^a-z]", "", info.distortion_model.lower())
    model = _LENS_MODELS.get(name, info.distortion_model) if has_k else "plumb_bob"
    if model == "plumb_bob" and len(d) > 5:
        model = "rational_polynomial"
    return Camera(
        height, width, _floats(k), _floats(p), _floats(r) if r.any() else _IDENTITY, _floats(d), model
    )


def seen_through(sensor: Camera, info: Message, shape: tuple[int, ...] | None = None) -> Camera:
    """`sensor` with the info's ROI and binning folded in. Raises InputError unless that gives `shape`."""
    bin_x, bin_y, roi = info.binning_x or 1, info.binning_y or 1, info.roi
    height, width = (roi.height or sensor.height) // bin_y, (roi.width or sensor.width) // bin_x
    if shape is not None and (height, width) != shape[:2]:
        raise InputError(f"the CameraInfo describes {width}x{height}, but the image is {shape[1]}x{shape[0]}")
    return sensor._resampled(height, width, (1 / bin_x, 1 / bin_y), (roi.x_offset, roi.y_offset))


def _is_filled_in(matrix: np.ndarray) -> bool:
    """Drivers and calibration files leave an unknown K or P as zeros or as the identity."""
    return matrix[0, 0] != 0 and not np.array_equal(matrix, np.eye(*matrix.shape))


def encode_camera(camera: Camera, header: Header) -> CameraInfo:
    d, k, r, p = (np.array(values, np.float64) for values in (camera.d, camera.k, camera.r, camera.p))
    return CameraInfo(header, camera.height, camera.width, camera.distortion_model, d, k, r, p)


def _floats(values: np.ndarray) -> tuple[float, ...]:
    return tuple(np.asarray(values, np.float64).ravel().tolist())
