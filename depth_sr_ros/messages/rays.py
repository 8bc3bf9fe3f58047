"""The direction in which each pixel of a camera looks."""

from __future__ import annotations

import threading

import numpy as np
from numba import njit

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.camera import Camera

# SICK's: k1 and k2 lead from the pixel to its ray, where ROS's lead from the ray to its pixel.
UNDISTORTING_MODEL = "undistorting_polynomial"
_MODELS = ("plumb_bob", "rational_polynomial", "equidistant", UNDISTORTING_MODEL)
_COEFFICIENTS = 14  # OpenCV's: k1 k2 p1 p2 k3 k4 k5 k6, four for a thin prism, two for a tilted sensor
_NEWTON_STEPS = 30
_TOLERANCE = 1e-7  # in focal lengths
_NUDGE = 1e-6  # the step of the finite differences
_CACHE_BYTES = 256 << 20  # twenty cameras of a megapixel
_CACHE_ENTRIES = 64

_cache: dict[tuple[Camera, str, int], np.ndarray] = {}  # the most recently used last
_cache_lock = threading.Lock()


def pixel_rays(camera: Camera, geometry: str, stride: int = 1) -> np.ndarray:
    """(H, W, 3) float32 for every `stride`th pixel: a pixel's value times its ray is its point.

    `geometry` is "rectified" (values are Z; uses P), "distorted" (Z; uses K and D) or "radial"
    (distance along the ray; uses K and D). Rays are NaN where the lens model has no inverse.
    The array is cached, so do not write to it.
    """
    key = camera, geometry, stride
    with _cache_lock:
        rays = _cache.pop(key) if key in _cache else _traced(*key)
        while _cache and (
            len(_cache) >= _CACHE_ENTRIES or sum(each.nbytes for each in _cache.values()) > _CACHE_BYTES
        ):
            del _cache[next(iter(_cache))]
        _cache[key] = rays
    return rays


def _traced(camera: Camera, geometry: str, stride: int) -> np.ndarray:
    rectified = geometry == "rectified"
    matrix = camera.projection if rectified else np.reshape(camera.k, (3, 3))
    model = "plumb_bob" if rectified else camera.distortion_model
    given = np.trim_zeros(np.array(() if rectified else camera.d), "b")
    if len(given) > (_COEFFICIENTS if model in _MODELS else 0):
        raise InputError(
            f"the distortion model {model[:40]!r} with {len(camera.d)} coefficients is not "
            "supported; use plumb_bob, rational_polynomial or equidistant"
        )
    d = np.pad(given, (0, _COEFFICIENTS - len(given)))
    to_sensor = np.linalg.inv(np.triu(matrix[:, :3]) @ _tilt(d[12], d[13]))
    rays = np.empty((-(-camera.height // stride), -(-camera.width // stride), 3), np.float32)
    _trace(
        to_sensor, stride, d, model == "equidistant", model == UNDISTORTING_MODEL, geometry == "radial", rays
    )
    return rays


def _tilt(about_x: float, about_y: float) -> np.ndarray:
    """The homography onto a sensor that is tilted by these angles, as OpenCV defines it."""
    cos_x, sin_x, cos_y, sin_y = np.cos(about_x), np.sin(about_x), np.cos(about_y), np.sin(about_y)
    return np.array([[cos_x, 0, 0], [-sin_x * sin_y, cos_y, 0], [sin_y, -cos_y * sin_x, cos_y * cos_x]])


@njit(cache=True, error_model="numpy")
def _distort(x: float, y: float, d: np.ndarray, fisheye: bool) -> tuple[float, float]:
    """Where the lens puts (x, y): a point on the plane Z = 1, or for a fisheye a vector of angles."""
    r2 = x * x + y * y
    if fisheye:
        gain = 1 + r2 * (d[0] + r2 * (d[1] + r2 * (d[2] + r2 * d[3])))
        return x * gain, y * gain
    gain = (1 + r2 * (d[0] + r2 * (d[1] + r2 * d[4]))) / (1 + r2 * (d[5] + r2 * (d[6] + r2 * d[7])))
    return (
        x * gain + 2 * d[2] * x * y + d[3] * (r2 + 2 * x * x) + r2 * (d[8] + r2 * d[9]),
        y * gain + d[2] * (r2 + 2 * y * y) + 2 * d[3] * x * y + r2 * (d[10] + r2 * d[11]),
    )


@njit(cache=True, error_model="numpy")
def _undistort(seen_x: float, seen_y: float, d: np.ndarray, fisheye: bool) -> tuple[float, float]:
    # Newton's method. OpenCV's iteration is slower, and returns a ray where the lens model has none.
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
    to_sensor: np.ndarray,
    stride: int,
    d: np.ndarray,
    fisheye: bool,
    undistorting: bool,
    radial: bool,
    rays: np.ndarray,
) -> None:
    for row in range(rays.shape[0]):
        for column in range(rays.shape[1]):
            u, v = column * stride, row * stride
            w = to_sensor[2, 0] * u + to_sensor[2, 1] * v + to_sensor[2, 2]
            x = (to_sensor[0, 0] * u + to_sensor[0, 1] * v + to_sensor[0, 2]) / w
            y = (to_sensor[1, 0] * u + to_sensor[1, 1] * v + to_sensor[1, 2]) / w
            x, y = _distort(x, y, d, False) if undistorting else _undistort(x, y, d, fisheye)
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
