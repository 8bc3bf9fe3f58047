"""The direction in which each pixel of a camera looks."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numba import njit

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.camera import Camera

_PINHOLE_MODELS = ("plumb_bob", "rational_polynomial", "")
_COEFFICIENTS = 8
_NEWTON_STEPS = 30
_TOLERANCE = 1e-7  # in focal lengths
_NUDGE = 1e-6


@lru_cache(maxsize=1)
def pixel_rays(camera: Camera, geometry: str, stride: int = 1) -> np.ndarray:
    """(H, W, 3) float32 for every `stride`th pixel: a pixel's value times its ray is its point.

    `geometry` is "rectified" (values are Z; uses P), "distorted" (Z; uses K and D) or "radial"
    (distance along the ray; uses K and D). Rays are NaN where the lens model has no inverse.
    """
    rectified = geometry == "rectified"
    matrix = camera.projection if rectified else np.reshape(camera.k, (3, 3))
    xs = (np.arange(0, camera.width, stride) - matrix[0, 2]) / matrix[0, 0]
    ys = (np.arange(0, camera.height, stride) - matrix[1, 2]) / matrix[1, 1]
    fisheye = not rectified and camera.distortion_model == "equidistant"
    given = np.trim_zeros(np.array(() if rectified else camera.d), "b")
    known = fisheye or camera.distortion_model in _PINHOLE_MODELS
    if len(given) > (_COEFFICIENTS if known else 0):
        raise InputError(
            f"the distortion model {camera.distortion_model[:40]!r} with {len(camera.d)} coefficients is not "
            "supported; use plumb_bob, rational_polynomial or equidistant"
        )
    rays = np.empty((len(ys), len(xs), 3), np.float32)
    _trace(xs, ys, np.pad(given, (0, _COEFFICIENTS - len(given))), fisheye, geometry == "radial", rays)
    return rays


@njit(cache=True, error_model="numpy")
def _distort(x: float, y: float, d: np.ndarray, fisheye: bool) -> tuple[float, float]:
    """Where the lens puts (x, y): a point on the plane Z = 1, or for a fisheye a vector of angles."""
    r2 = x * x + y * y
    if fisheye:
        gain = 1 + r2 * (d[0] + r2 * (d[1] + r2 * (d[2] + r2 * d[3])))
        return x * gain, y * gain
    gain = (1 + r2 * (d[0] + r2 * (d[1] + r2 * d[4]))) / (1 + r2 * (d[5] + r2 * (d[6] + r2 * d[7])))
    return (
        x * gain + 2 * d[2] * x * y + d[3] * (r2 + 2 * x * x),
        y * gain + d[2] * (r2 + 2 * y * y) + 2 * d[3] * x * y,
    )


@njit(cache=True, error_model="numpy")
def _undistort(seen_x: float, seen_y: float, d: np.ndarray, fisheye: bool) -> tuple[float, float]:
    # Newton's method: OpenCV's five fixed-point steps end pixels away in a wide lens's corners.
    x, y = seen_x, seen_y
    for _ in range(_NEWTON_STEPS):
        u, v = _distort(x, y, d, fisheye)
        miss_u, miss_v = seen_x - u, seen_y - v
        if abs(miss_u) + abs(miss_v) < _TOLERANCE:
            return x, y
        u_right, v_right = _distort(x + _NUDGE, y, d, fisheye)
        u_down, v_down = _distort(x, y + _NUDGE, d, fisheye)
        ux, vx, uy, vy = u_right - u, v_right - v, u_down - u, v_down - v
        determinant = ux * vy - uy * vx
        if not (determinant > 0 and ux > 0):  # the polynomial has folded back
            break
        x += _NUDGE * (vy * miss_u - uy * miss_v) / determinant
        y += _NUDGE * (ux * miss_v - vx * miss_u) / determinant
    return np.nan, np.nan


@njit(cache=True, nogil=True, error_model="numpy")
def _trace(
    xs: np.ndarray, ys: np.ndarray, d: np.ndarray, fisheye: bool, radial: bool, rays: np.ndarray
) -> None:
    for row in range(len(ys)):
        for column in range(len(xs)):
            x, y = _undistort(xs[column], ys[row], d, fisheye)
            z = 1.0
            if fisheye:
                angle = np.hypot(x, y)
                z = np.cos(angle) / np.sinc(angle / np.pi)
            length = np.sqrt(x * x + y * y + z * z) if radial else z
            if np.isnan(x) or length <= 0:
                length = np.nan
            rays[row, column, 0] = x / length
            rays[row, column, 1] = y / length
            rays[row, column, 2] = z / length
