"""How good a real camera's depth is, against a reference that has errors of its own, or against none."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from depth_sr_ros.depth.motion.warping import Places

LARGEST_ERROR = 0.05  # of the depth: a reference does not place edges exactly, so more counts as this
_SAME_SURFACE = 0.08
_VEIL_STEP = 0.03


class SurfaceErrors(NamedTuple):
    """Means over the scored pixels; NaN if there are none."""

    depth_percent: float
    normal_degrees: float
    dropped_percent: float
    shares: np.ndarray  # each scored pixel's error as a share of its depth, in reading order


def comparable(raw: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The (h, w) mask of the pixels to score: those where the raw frame is on the reference's surface."""
    return np.abs(raw / reference - 1) < LARGEST_ERROR


def surface_errors(
    depth: np.ndarray, raw: np.ndarray, reference: np.ndarray, scored: np.ndarray, intrinsics: Sequence[float]
) -> SurfaceErrors:
    """Of (h, w) metres, NaN invalid, within the mask `scored`. A dropped pixel counts as its `raw` reading.

    Error that is smooth over a tenth of the image is left out: registration and the lens put as much into
    a reference.
    """
    kept = np.isfinite(depth)
    depth = np.where(kept, depth, raw)
    error = np.where(scored, depth / reference - 1, 0).astype(np.float32)
    window = (depth.shape[1] // 10 | 1,) * 2
    smooth, weight = (
        cv2.blur(cv2.blur(image, window), window)
        for image in (error.clip(-LARGEST_ERROR, LARGEST_ERROR), scored.astype(np.float32))
    )
    shares = np.abs(error[scored] - smooth[scored] / weight[scored]).clip(0, LARGEST_ERROR)
    inner = cv2.erode(scored.view(np.uint8), np.ones((5, 5), np.uint8), borderValue=0).nonzero()
    cosines = (_normals(depth, inner, intrinsics) * _normals(reference, inner, intrinsics)).sum(0)
    angles = np.degrees(np.arccos(cosines.clip(-1, 1)))
    return SurfaceErrors(100 * mean_of(shares), mean_of(angles), 100 * mean_of(~kept[scored]), shares)


def veil_percent(metres: np.ndarray) -> float:
    """Of an (h, w) frame's valid pixels, those over 3 % behind one neighbour and before the opposite one."""
    hanging = np.zeros(metres.shape, bool)
    for depth, found in ((metres, hanging), (metres.T, hanging.T)):
        steps = depth[1:] / depth[:-1]
        for steep in (steps > 1 + _VEIL_STEP, steps < 1 / (1 + _VEIL_STEP)):
            found[1:-1] |= steep[1:] & steep[:-1]
    return 100 * mean_of(hanging[np.isfinite(metres)])


def change_between(
    pair: Sequence[np.ndarray], raw_pair: Sequence[np.ndarray], earlier_places: Places | None
) -> float:
    """The mean change in metres between two consecutive (h, w) results, where the raw frames agree.

    `earlier_places` says where the later frame's pixels lay before; None is a camera that stands still.
    """
    filled = [np.where(np.isfinite(result), result, raw) for result, raw in zip(pair, raw_pair, strict=True)]
    (before, now), (raw_before, raw_now) = filled, raw_pair
    if earlier_places:
        column, row, depth = earlier_places
        # The nearest pixel, since interpolating would smooth the raw frame too.
        before, raw_before = (
            cv2.remap(image, column, row, cv2.INTER_NEAREST) * raw_now / depth
            for image in (before, raw_before)
        )
    return mean_of(np.abs(now - before)[np.abs(raw_before / raw_now - 1) < _SAME_SURFACE])


def mean_of(values: np.ndarray) -> float:
    """NaN, and no warning, if there are none."""
    return float(values.mean()) if values.size else np.nan


def _normals(depth: np.ndarray, pixels: tuple[np.ndarray, ...], intrinsics: Sequence[float]) -> np.ndarray:
    """(3, n) unit vectors, from the points two pixels to each side."""
    fx, fy, cx, cy = intrinsics
    rows, columns = pixels

    def points(down: int, right: int) -> np.ndarray:
        y, x = rows + down, columns + right
        return np.array([(x - cx) / fx, (y - cy) / fy, np.ones(len(x))]) * depth[y, x]

    normals = np.cross(points(0, 2) - points(0, -2), points(2, 0) - points(-2, 0), axis=0)
    return normals / np.linalg.norm(normals, axis=0)
