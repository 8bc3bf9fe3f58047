"""Where each pixel of a frame lay in another view."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from depth_sr_ros.depth.motion.lens import OUTSIDE, Lens
from depth_sr_ros.kernels import prange, threaded


class Places(NamedTuple):
    """(h, w) float32. A hole, or a point that the other view cannot see, lies at column OUTSIDE."""

    column: np.ndarray
    row: np.ndarray
    depth: np.ndarray  # the point's Z in the other view


def places(inverse: np.ndarray, lens: Lens, motion: np.ndarray) -> Places:
    """Of (h, w) inverse depth, in the view that the 4x4 `motion` takes its points to."""
    fx, fy, cx, cy = lens.pinhole
    projection = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) @ motion[:3]
    column, row, depth = np.empty((3, *inverse.shape), np.float32)
    _project(inverse, lens.x, lens.y, tuple(projection.astype(np.float32).ravel()), column, row, depth)
    if lens.lookup is not None:
        real = cv2.remap(lens.lookup, column, row, cv2.INTER_LINEAR, borderValue=(float(OUTSIDE),) * 2)
        column, row = cv2.split(real)
    return Places(column, row, depth)


@threaded
def _project(
    inverse: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
    p: tuple[np.float32, ...],
    column: np.ndarray,
    row: np.ndarray,
    depth: np.ndarray,
) -> None:
    for y in prange(len(inverse)):
        for x in range(inverse.shape[1]):
            own, rx, ry = inverse[y, x], xs[y, x], ys[y, x]
            forward = p[8] * rx + p[9] * ry + p[10] + p[11] * own
            seen, per_forward = (own > 0) & (forward > 0), np.float32(1) / forward
            column[y, x] = (p[0] * rx + p[1] * ry + p[2] + p[3] * own) * per_forward if seen else OUTSIDE
            row[y, x] = (p[4] * rx + p[5] * ry + p[6] + p[7] * own) * per_forward if seen else OUTSIDE
            depth[y, x] = forward / own
