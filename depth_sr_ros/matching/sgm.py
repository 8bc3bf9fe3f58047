"""Semi-global matching (Hirschmüller 2008) along four paths: left, right, down and up."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.kernels import bands, inlined, prange, serial, threaded
from depth_sr_ros.matching.winners import lowest_level

PATHS = 4
# Penalties suit 8-bit costs that span most of their range.
_STEP_PENALTY = 110
_JUMP_PENALTY = 1600
_BEYOND_RANGE = 0x3FFF
_BLOCK_CELLS = 1024  # per row of a block of columns, which is then still in the cache on the way back up


def jump_penalties(image: np.ndarray) -> np.ndarray:
    """(2, H, W) uint16 price of a jump across and down: low on the image's edges, where surfaces end."""
    edges = np.stack([cv2.Sobel(image, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))])
    np.abs(edges, out=edges)
    usual = float(edges.mean()) or 1.0
    edges += usual
    np.divide(usual, edges, out=edges)
    return (edges * (_JUMP_PENALTY - _STEP_PENALTY) + _STEP_PENALTY).astype(np.uint16)


def semi_global(costs: np.ndarray, jumps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sub-pixel levels (H, W) float32 and summed path costs (H, W, D) uint16, from uint8 costs."""
    height, width, count = costs.shape
    sums, levels = np.empty(costs.shape, np.uint16), np.empty((height, width), np.float32)
    rows, columns = bands(height), bands(width)
    threads = max(len(rows), len(columns)) - 1
    paths = np.full((threads, 2, max(_BLOCK_CELLS // count, 2), count + 3), _BEYOND_RANGE, np.uint16)
    _aggregate(costs, jumps, rows, columns, paths, sums, levels)
    return levels, sums


@threaded
def _aggregate(
    costs: np.ndarray,
    jumps: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    paths: np.ndarray,
    sums: np.ndarray,
    levels: np.ndarray,
) -> None:
    for band in prange(len(rows) - 1):
        for y in range(rows[band], rows[band + 1]):
            _along_row(costs[y], jumps[0, y], paths[band], sums[y])
    for band in prange(len(columns) - 1):
        for first in range(columns[band], columns[band + 1], paths.shape[2]):
            last = min(first + paths.shape[2], columns[band + 1])
            _along_columns(costs, jumps[1], first, last, paths[band], sums, levels)


@inlined
def _restart(paths: np.ndarray) -> None:
    """A path's state is [beyond, cost of each level..., beyond, lowest cost]."""
    for path in paths:
        path[1:-2] = 0
        path[-1] = 0


@inlined
def _advance(costs: np.ndarray, jump: int, before: np.ndarray, after: np.ndarray, sums: np.ndarray) -> None:
    """Extend one path by one pixel, and add its costs to that pixel's sums."""
    floor, lowest = before[-1], np.uint16(_BEYOND_RANGE)
    jumped = np.uint16(floor + jump)
    for level in range(len(costs)):
        stepped = np.uint16(min(before[level], before[level + 2]) + _STEP_PENALTY)
        cost = np.uint16(min(before[level + 1], min(stepped, jumped)) - floor + costs[level])
        after[level + 1] = cost
        sums[level] += cost
        lowest = min(lowest, cost)
    after[-1] = lowest


@serial
def _along_row(costs: np.ndarray, jumps: np.ndarray, paths: np.ndarray, sums: np.ndarray) -> None:
    _restart(paths[0, :2])
    for x in range(len(costs)):
        sums[x] = 0
    for x in range(len(costs)):
        before, after, opposite = paths[x & 1], paths[~x & 1], len(costs) - 1 - x
        _advance(costs[x], jumps[x], before[0], after[0], sums[x])
        _advance(costs[opposite], jumps[opposite], before[1], after[1], sums[opposite])


@serial
def _along_columns(
    costs: np.ndarray,
    jumps: np.ndarray,
    first: int,
    last: int,
    paths: np.ndarray,
    sums: np.ndarray,
    levels: np.ndarray,
) -> None:
    for upwards in range(2):
        _restart(paths[0])
        for step in range(len(costs)):
            y = len(costs) - 1 - step if upwards else step
            before, after = paths[step & 1], paths[~step & 1]
            for x in range(first, last):
                _advance(costs[y, x], jumps[y, x], before[x - first], after[x - first], sums[y, x])
            for x in range(first, last if upwards else first):
                levels[y, x] = _sub_pixel_level(sums[y, x])


@inlined
def _sub_pixel_level(curve: np.ndarray) -> np.float32:
    """The tip of a symmetric V through the lowest cost and its neighbours."""
    level = lowest_level(curve)
    if level == 0 or level == len(curve) - 1:
        return np.float32(level)
    below, lowest, above = (
        np.float32(curve[level - 1]),
        np.float32(curve[level]),
        np.float32(curve[level + 1]),
    )
    return np.float32(level) + np.float32(0.5) * (below - above) / (max(below, above) - lowest)
