"""Other disparities that fit the images as well as the chosen one, in costs that no matcher has smoothed.

Costs are differences of the gradient along the row, summed over 4x4 blocks. One row of blocks is held at a
time, as tables of (levels, blocks) bytes.
"""

from __future__ import annotations

import numpy as np

from depth_sr_ros.confidence.fused.disparity_cues import squashed
from depth_sr_ros.confidence.fused.volume_scan import BLOCK, nearest_level
from depth_sr_ros.kernels import inlined, serial
from depth_sr_ros.matching.inputs import MAX_LEVELS, StereoFrame

RIVAL_CUES = 4
_FEWEST_LEVELS = 128
_APART = 4  # levels between a disparity and its rivals, at least
_MARGIN = 4  # blocks of zeros on each side of a table, for the windows
_LARGEST_DIFFERENCE = 31  # so that a block's eight add up within a byte
_OUTSIDE = 255  # as a gradient, it is unlike any
# Costs over 4, 12 and 36 columns; then the lowest of them from each level on, and up to it.
_RAW, _NARROW, _WIDE, _NARROW_NEARER, _NARROW_FARTHER, _WIDE_NEARER = range(6)


def rival_levels(frame: StereoFrame) -> int:
    """How many levels to search: the matcher's own range is not known without a volume."""
    nearest = np.fmax.reduce(frame.disparity[::BLOCK], None, initial=frame.min_disparity)
    return int(np.clip(nearest - frame.min_disparity + 1, _FEWEST_LEVELS, MAX_LEVELS))


def rival_scratch(threads: int, width: int, levels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each thread: the tables, rows of gradients, and each block's mean cost."""
    blocks = -(-width // (32 * BLOCK)) * 32  # whole vectors
    return (
        np.zeros((threads, 6, levels, blocks + 2 * _MARGIN), np.uint8),
        np.zeros((threads, 5, BLOCK * blocks + MAX_LEVELS), np.uint8),
        np.zeros((threads, blocks + 2 * _MARGIN), np.uint32),
    )


@serial
def fill_tables(
    left: np.ndarray,
    right: np.ndarray,
    top: int,
    lowest: int,
    tables: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For the blocks that start at row `top` of two levelled images."""
    levels, blocks = tables.shape[1], tables.shape[2] - 2 * _MARGIN
    for half in range(2):
        _gradients(left, top + 2 * half, 0, rows[half])
        _gradients(right, top + 2 * half, lowest + levels - 1, rows[2 + half])
    for level in range(levels):
        shift, costs = levels - 1 - level, tables[_RAW, level, _MARGIN:]
        _differences(rows[0], rows[1], rows[2, shift:], rows[3, shift:], rows[4, : left.shape[1]])
        _sum_blocks(rows[4, : BLOCK * blocks].view(np.uint32), costs)
    flat = tables.reshape(len(tables), -1)
    _mean_of_four(flat[_RAW], flat[_RAW, 1:], flat[_RAW, 1:], flat[_RAW, 2:], flat[_NARROW, 1:-1])
    narrow = flat[_NARROW]
    _mean_of_four(narrow, narrow[2:], narrow[4:], narrow[6:], flat[_WIDE, 3:-3])
    _running_lowest(tables[_NARROW], -1, tables[_NARROW_NEARER])
    _running_lowest(tables[_NARROW], 1, tables[_NARROW_FARTHER])
    _running_lowest(tables[_WIDE], -1, tables[_WIDE_NEARER])
    sums[:] = 0
    for level in range(0, levels, 2):
        costs = tables[_WIDE, level]
        for block in range(len(sums)):
            sums[block] += costs[block]


@serial
def rival_cues(
    disparity: np.ndarray, lowest: int, tables: np.ndarray, sums: np.ndarray, planes: np.ndarray
) -> None:
    """Write one row's cues to the first of `planes`, (cues + 1, W), and use the last as scratch."""
    levels, width = tables.shape[1], len(disparity)
    for x in range(width):
        level, block = (
            nearest_level(disparity[x] - np.float32(lowest), levels),
            np.uintp(x // BLOCK + _MARGIN),
        )
        own, nearer, farther = np.uintp(level), np.uintp(level + _APART), np.uintp(level - _APART)
        has_nearer = level + _APART < levels
        planes[0, x] = tables[_NARROW_NEARER, nearer, block] if has_nearer else _OUTSIDE
        planes[1, x] = tables[_NARROW_FARTHER, farther, block] if level >= _APART else _OUTSIDE
        planes[2, x] = tables[_WIDE_NEARER, nearer, block] if has_nearer else _OUTSIDE
        planes[3, x] = tables[_WIDE, own, block]
        planes[4, x] = tables[_NARROW, own, block]
    narrow_nearer, narrow_farther, wide_nearer, wide, narrow = (
        planes[0],
        planes[1],
        planes[2],
        planes[3],
        planes[4],
    )
    for x in range(width):
        narrow_nearer[x] = _lead(narrow[x], narrow_nearer[x])
        narrow_farther[x] = _lead(narrow[x], narrow_farther[x])
    usual, share = narrow, np.float32(1 / ((levels + 1) // 2))
    for x in range(width):
        usual[x] = np.float32(sums[np.uintp(x // BLOCK + _MARGIN)]) * share
    for x in range(width):
        # A pattern's rival lies far below the usual cost, and a plain surface's does not.
        own, rival = wide[x], wide_nearer[x]
        wide_nearer[x] = _lead(own, rival)
        wide[x] = max(np.float32(3) - np.float32(4) * rival / (usual[x] + np.float32(2)), np.float32(-1.5))


@inlined
def _lead(cost: np.float32, other: np.float32) -> np.float32:
    return squashed(other - cost, np.float32(0.25) * (other + cost) + np.float32(2))


@serial
def _gradients(image: np.ndarray, y: int, shift: int, graded: np.ndarray) -> None:
    """Of rows `y` and `y` + 1 together, from 0 to 63, and moved `shift` columns to the right."""
    height, width = image.shape
    first, last = min(max(1 + shift, 0), len(graded)), max(min(width - 1 + shift, len(graded)), 0)
    upper, lower = (
        image[min(y, height - 1), first - shift - 1 :],
        image[min(y + 1, height - 1), first - shift - 1 :],
    )
    graded[:] = _OUTSIDE
    inside = graded[first:]
    for x in range(last - first):
        gradient = upper[x + 2] + lower[x + 2] - upper[x] - lower[x]
        inside[x] = np.int32(np.float32(32) + np.float32(15.9) * squashed(gradient, 16))


@inlined
def _difference(first: np.uint8, second: np.uint8) -> np.uint8:
    return min(np.uint8(max(first, second) - min(first, second)), np.uint8(_LARGEST_DIFFERENCE))


@serial
def _differences(
    upper: np.ndarray,
    lower: np.ndarray,
    upper_right: np.ndarray,
    lower_right: np.ndarray,
    differences: np.ndarray,
) -> None:
    for x in range(len(differences)):
        differences[x] = _difference(upper[x], upper_right[x]) + _difference(lower[x], lower_right[x])


@serial
def _sum_blocks(quads: np.ndarray, costs: np.ndarray) -> None:
    for block in range(len(quads)):
        # The product's top byte is the sum of the four bytes.
        costs[block] = np.uint32(quads[block] * np.uint32(0x01010101)) >> 24


@serial
def _mean_of_four(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, means: np.ndarray) -> None:
    for cell in range(len(means)):
        means[cell] = np.uint16(a[cell] + b[cell] + c[cell] + d[cell] + 2) >> 2


@serial
def _running_lowest(costs: np.ndarray, step: int, lowest: np.ndarray) -> None:
    first = 0 if step > 0 else len(costs) - 1
    before = costs[first]
    for index in range(len(costs)):
        row, after = costs[first + step * index], lowest[first + step * index]
        for block in range(len(row)):
            after[block] = min(before[block], row[block])
        before = after
