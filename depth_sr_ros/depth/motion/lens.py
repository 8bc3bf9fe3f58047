"""A camera's geometry in the form that tracking needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from depth_sr_ros.depth.inverse import inverse_depth
from depth_sr_ros.errors import InputError
from depth_sr_ros.kernels import inlined, serial

# The column and row of what has no pixel. It is so far out that no blend with it comes back inside.
OUTSIDE = np.float32(-1e6)
_WIDEST = 2.5  # the tangent of the angle beyond which a fisheye's pixels are not tracked
_SEARCH_STEPS = 40


def checked_intrinsics(intrinsics: Sequence[float]) -> tuple[float, ...]:
    """(fx, fy, cx, cy) as floats, also from a 3x3 camera matrix."""
    try:
        values = np.asarray(intrinsics, np.float64).ravel()
    except (TypeError, ValueError):
        values = np.empty(0)
    if len(values) == 9:
        values = values[[0, 4, 2, 5]]
    if len(values) != 4 or not np.isfinite(values).all() or min(values[:2]) <= 0:
        raise InputError(
            f"intrinsics must be (fx, fy, cx, cy) in pixels, with positive focal lengths, not {intrinsics!r}"
        )
    return tuple(values.tolist())


@dataclass(frozen=True, eq=False)
class Lens:
    """Maps are (h, w) float32, for frames of that size."""

    pinhole: np.ndarray  # (fx, fy, cx, cy) of the camera, or of an ideal one that sees the same view
    x: np.ndarray  # X / Z of each pixel's ray; NaN where it has none
    y: np.ndarray
    z: np.ndarray | None = None  # Z per metre read, for a camera that reads distance along the ray
    lookup: np.ndarray | None = None  # (h, w, 2): the column and row that show each ideal pixel

    @classmethod
    def ideal(cls, intrinsics: Sequence[float], shape: tuple[int, ...]) -> Lens:
        fx, fy, cx, cy = checked_intrinsics(intrinsics)
        x, y = np.meshgrid((np.arange(shape[1]) - cx) / fx, (np.arange(shape[0]) - cy) / fy)
        return cls(np.array([fx, fy, cx, cy]), x.astype(np.float32), y.astype(np.float32))

    @classmethod
    def from_rays(cls, rays: np.ndarray) -> Lens:
        """Of any camera, from (h, w, 3) rays, each of which times its pixel's reading is a point."""
        height, width = rays.shape[:2]
        x, y, z = np.array(rays.transpose(2, 0, 1), np.float32)
        with np.errstate(divide="ignore", invalid="ignore"):
            x, y = (np.where(np.abs(axis) < _WIDEST * z, axis / z, np.float32(np.nan)) for axis in (x, y))
        if min(height, width) < 2 or np.isnan(x + y).all():
            raise InputError("the camera has too few rays to be tracked")
        (left, right), (top, bottom) = ((np.nanmin(axis), np.nanmax(axis)) for axis in (x, y))
        fx, fy = (width - 1) / float(right - left), (height - 1) / float(bottom - top)
        ideal = cls.ideal((fx, fy, -left * fx, -top * fy), (height, width))
        radial = None if np.nanmin(z) == np.nanmax(z) == 1 else z
        if np.allclose([x, y], [ideal.x, ideal.y], rtol=0, atol=0.01 / max(fx, fy)):
            return cls(ideal.pinhole, x, y, radial)
        lookup = np.empty((height, width, 2), np.float32)
        _find_pixels(x, y, ideal.x, ideal.y, lookup)
        return cls(ideal.pinhole, x, y, radial, lookup)

    def inverse_depth(self, metres: np.ndarray) -> np.ndarray:
        """(h, w) float32 1 / Z of a float32 frame; 0 in holes."""
        return inverse_depth(metres if self.z is None else metres * self.z)

    def undistorted(self, image: np.ndarray) -> np.ndarray:
        """An (h, w) image as the ideal camera sees it; 0 outside the view."""
        return image if self.lookup is None else cv2.remap(image, self.lookup, None, cv2.INTER_NEAREST)


@serial
def _find_pixels(
    xs: np.ndarray, ys: np.ndarray, wanted_xs: np.ndarray, wanted_ys: np.ndarray, lookup: np.ndarray
) -> None:
    height, width = xs.shape
    u = v = np.nan
    for row in range(height):
        for column in range(width):
            if column == 0 or np.isnan(u):  # otherwise the last answer is a pixel away
                u, v = width / 2, height / 2
            u, v = _pixel_of(xs, ys, wanted_xs[row, column], wanted_ys[row, column], u, v)
            lookup[row, column, 0] = OUTSIDE if np.isnan(u) else u
            lookup[row, column, 1] = OUTSIDE if np.isnan(u) else v


@inlined
def _pixel_of(xs: np.ndarray, ys: np.ndarray, x: float, y: float, u: float, v: float) -> tuple[float, float]:
    """Newton's method on the table of rays, which serves every lens model."""
    height, width = xs.shape
    longest = max(height, width) / 16
    for _ in range(_SEARCH_STEPS):
        i, j = min(max(int(v), 0), height - 2), min(max(int(u), 0), width - 2)
        xu, xv = xs[i, j + 1] - xs[i, j], xs[i + 1, j] - xs[i, j]
        yu, yv = ys[i, j + 1] - ys[i, j], ys[i + 1, j] - ys[i, j]
        determinant, miss_x, miss_y = xu * yv - xv * yu, x - xs[i, j], y - ys[i, j]
        du, dv = (yv * miss_x - xv * miss_y) / determinant, (xu * miss_y - yu * miss_x) / determinant
        distance = max(abs(du - 0.5), abs(dv - 0.5))
        if distance < 1.1:
            return j + du, i + dv
        if np.isnan(du + dv):
            break
        u, v = j + du * min(longest / distance, 1.0), i + dv * min(longest / distance, 1.0)
    return np.nan, np.nan
