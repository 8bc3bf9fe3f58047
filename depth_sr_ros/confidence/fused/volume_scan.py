"""The one pass over the cost volume, which keeps a few numbers per pixel and a volume of 4x4 blocks.

Only every other row is read in full. A matcher's window makes neighbouring rows' costs much alike.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from depth_sr_ros.confidence.fused.cost_scale import CostScale
from depth_sr_ros.kernels import bands, inlined, prange, read_only, serial, threaded
from depth_sr_ros.matching.sgm import semi_global

BLOCK = 4
# Costs are graded into 12 bits, so that a block's sum fits 16.
GOOD, _USUAL, _WORST = 256, 2304, 4095
# The chosen level's cost and its neighbours'; on the scanned row, its cost and its right pixel's lowest.
OWN, BELOW, ABOVE, SCANNED, RIGHT = range(5)
_BLOCK_JUMP_PENALTY = 330


class Scan(NamedTuple):
    samples: np.ndarray  # (H, 5, W) float32 graded costs
    block_costs: np.ndarray  # (H/4, W/4, D) uint16, after semi-global matching
    block_levels: np.ndarray  # (H/4, W/4) float32


def empty_scan() -> Scan:
    return Scan(np.empty((0, 0, 0), np.float32), np.empty((0, 0, 0), np.uint16), np.empty((0, 0), np.float32))


def scan_volume(disparity: np.ndarray, costs: np.ndarray, min_disparity: int, scale: CostScale) -> Scan:
    height, width, count = costs.shape
    bounds, blocks = bands(height, BLOCK), (-(-height // BLOCK), -(-width // BLOCK))
    grading = np.float32(scale.good), np.float32(min((_USUAL - GOOD) / (scale.usual - scale.good), 1e37))
    sums = np.zeros((len(bounds) - 1, blocks[1], count), np.uint16)
    right_view = np.empty((len(bounds) - 1, width + count), np.uint16)
    samples, means = np.empty((height, 5, width), np.float32), np.empty((*blocks, count), np.uint8)
    _scan(read_only(costs), grading, disparity, min_disparity, bounds, sums, right_view, samples, means)
    levels, block_costs = semi_global(means, np.full((2, *blocks), _BLOCK_JUMP_PENALTY, np.uint16))
    return Scan(samples, block_costs, levels)


@inlined
def nearest_level(level: float, count: int) -> int:
    """Within the volume; the first for NaN."""
    return int(min(level + np.float32(0.5), np.float32(count - 1))) if level > 0 else 0


@threaded
def _scan(
    costs: np.ndarray,
    grading: tuple[float, float],
    disparity: np.ndarray,
    min_disparity: int,
    bounds: np.ndarray,
    sums: np.ndarray,
    right_view: np.ndarray,
    samples: np.ndarray,
    means: np.ndarray,
) -> None:
    height, width = disparity.shape
    for band in prange(len(sums)):
        for y in range(bounds[band], bounds[band + 1]):
            if y % 2 == 0:
                _scan_row(costs[y], grading, sums[band], right_view[band])
            _sample_row(
                costs[y], costs[y - y % 2], grading, disparity[y], min_disparity, right_view[band], samples[y]
            )
            if y % BLOCK == BLOCK - 1 or y == height - 1:
                _close_blocks(sums[band], y % BLOCK // 2 + 1, width, means[y // BLOCK])


@inlined
def _graded(cost: float, grading: tuple[float, float]) -> np.uint16:
    # The odd fraction keeps whole-number costs off the rounding steps, where rescaling could tip them.
    grade = (np.float32(cost) - grading[0]) * grading[1] + np.float32(GOOD + 0.37)
    known = (grade < np.float32(_WORST)) & (np.float32(cost) > np.float32(-np.inf))
    grade = grade if known else np.float32(_WORST)
    return np.uint16(np.int32(grade if grade > np.float32(0) else np.float32(0)))


@serial
def _scan_row(
    costs: np.ndarray, grading: tuple[float, float], sums: np.ndarray, right_view: np.ndarray
) -> None:
    """`right_view` is mirrored, so that the right pixels of one left pixel lie in order of level."""
    width, count = costs.shape
    right_view[:] = _WORST
    for x in range(width):
        curve, block, right = costs[x], sums[x // BLOCK], right_view[width - 1 - x :]
        for level in range(count):
            cost = _graded(curve[level], grading)
            block[level] += cost
            right[level] = min(right[level], cost)


@serial
def _sample_row(
    costs: np.ndarray,
    scanned: np.ndarray,
    grading: tuple[float, float],
    disparity: np.ndarray,
    min_disparity: int,
    right_view: np.ndarray,
    samples: np.ndarray,
) -> None:
    width, count = costs.shape
    for x in range(width):
        chosen = nearest_level(disparity[x] - np.float32(min_disparity), count)
        above = chosen + 1 if chosen + 1 < count else chosen - 1
        samples[OWN, x] = costs[x, np.uintp(chosen)]
        samples[BELOW, x] = costs[x, np.uintp(abs(chosen - 1))]
        samples[ABOVE, x] = costs[x, np.uintp(above)]
        samples[SCANNED, x] = scanned[x, np.uintp(chosen)]
        samples[RIGHT, x] = right_view[np.uintp(width - 1 - x + chosen)]
    for raw in samples[:RIGHT]:
        for x in range(width):
            raw[x] = _graded(raw[x], grading)


@serial
def _close_blocks(sums: np.ndarray, rows: int, width: int, means: np.ndarray) -> None:
    """Turn a row of block sums into 8-bit means, and clear it."""
    for x in range(len(sums)):
        block, mean = sums[x], means[x]
        share = np.float32(1 / (16 * rows * min(BLOCK, width - BLOCK * x)))
        for level in range(len(block)):
            mean[level] = np.int32(np.float32(block[level]) * share)
            block[level] = 0
