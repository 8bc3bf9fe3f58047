"""What the differences between a frame and its history say when pooled over a patch of one surface."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.depth.motion.tracking import cell_size
from depth_sr_ros.kernels import inlined, prange, threaded

_REACH = 4  # cells to each side
_SAME_SURFACE, _SAME_DEVIATIONS = np.float32(0.05), np.float32(5)  # of the depth; the larger counts
_SUMS = 5
_LOPSIDED = 2.6  # the most that both sides' squares count for, over the smaller side's
_OUTLIER = 4.0  # deviations
_LAG = 0.65  # deviations by which history may hold a moving surface back; pooled waves stay below it


def pooled(
    inverse: np.ndarray, change: np.ndarray, noise: np.ndarray, frames: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Two (h, w) float32 shares of the depth: the drift to take off `change`, and one frame's noise.

    A surface that approaches slowly stays within the noise at each pixel, but not on average.
    """
    height, width = inverse.shape
    size = cell_size(inverse.shape)
    shape = (-(-height // size), -(-width // size))
    cells, (drift, measured) = np.zeros((_SUMS + 2, *shape), np.float32), np.zeros((2, *shape), np.float32)
    _sum_cells(inverse, change, noise, frames, weight, size, max(size // 4, 1), cells)
    _pool(cells, drift, measured)
    drift, measured = (cv2.resize(each, (width, height)) for each in (drift, measured))
    return drift, measured


@threaded
def _sum_cells(
    inverse: np.ndarray,
    change: np.ndarray,
    noise: np.ndarray,
    frames: np.ndarray,
    weight: np.ndarray,
    size: int,
    step: int,
    cells: np.ndarray,
) -> None:
    """Each cell's five sums, then the inverse depth and the known noise of the surface at its middle."""
    height, width = inverse.shape
    for row in prange(cells.shape[1]):
        top, bottom = row * size, min((row + 1) * size, height)
        for column in range(cells.shape[2]):
            left, right = column * size, min((column + 1) * size, width)
            middle = (top + bottom) // 2, (left + right) // 2
            surface, known = inverse[middle], noise[middle]
            weights = weighted = count = nearer = farther = np.float32(0)
            for y in range(top, bottom, step):
                for x in range(left, right, step):
                    if frames[y, x] == 0:
                        continue
                    if known == 0:
                        surface, known = inverse[y, x], noise[y, x]
                    if abs(inverse[y, x] - surface) < 2 * _depth_range(surface, known):
                        own = change[y, x]
                        weights, weighted = weights + weight[y, x], weighted + weight[y, x] * own
                        if abs(own) < _OUTLIER * noise[y, x]:
                            count += np.float32(1) + np.float32(1) / abs(
                                frames[y, x]
                            )  # history has noise too
                            nearer, farther = nearer + own * own * (own > 0), farther + own * own * (own < 0)
            for index, value in enumerate((weights, weighted, count, nearer, farther, surface, known)):
                cells[index, row, column] = value


@inlined
def _depth_range(surface: np.float32, noise: np.float32) -> np.float32:
    return surface * max(_SAME_SURFACE, _SAME_DEVIATIONS * noise)


@threaded
def _pool(cells: np.ndarray, drift: np.ndarray, noise: np.ndarray) -> None:
    rows, columns = drift.shape
    for row in prange(rows):
        totals, alike = np.zeros((_SUMS, columns), np.float32), np.empty(columns, np.float32)
        surface, known = cells[_SUMS, row], cells[_SUMS + 1, row]
        for other in range(max(row - _REACH, 0), min(row + _REACH + 1, rows)):
            for shift in range(-_REACH, _REACH + 1):
                first, length = max(-shift, 0), columns - abs(shift)
                mine, my_noise, theirs = surface[first:], known[first:], cells[_SUMS, other, first + shift :]
                for x in range(length):
                    alike[x] = (abs(theirs[x] - mine[x]) < _depth_range(mine[x], my_noise[x])) | (
                        mine[x] == 0
                    )
                for index in range(_SUMS):
                    total, values = totals[index, first:], cells[index, other, first + shift :]
                    for x in range(length):
                        total[x] += alike[x] * values[x]
        for x in range(columns):
            weights, weighted, count, nearer, farther = totals[:, x]
            # Noise goes both ways. Something that has come or gone adds to one side, and must not raise it.
            most = max(_LOPSIDED * min(nearer, farther) / max(count, 1e-3), known[x] ** 2)
            mean = weighted / max(weights, 1e-3)
            noise[row, x] = np.sqrt(min(max((nearer + farther) / max(count, 1e-3) - mean**2, 0), most))
            allowed = _LAG * noise[row, x]
            drift[row, x] = mean - min(max(mean, -allowed), allowed)
