"""Picks the few readings of a frame that a costmap needs: nothing near is skipped, and no ghost is kept."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.depth.motion.warping import places
from depth_sr_ros.kernels import inlined, prange, serial, threaded

MOST_POINTS = 33_000  # at 12 bytes each, which stock Fast DDS still delivers best-effort on one host
SPECK_PIXELS, SPECK_REACH = 4, 3
_MOST_BLOCKS = 27_000  # which leaves room for the blocks that hold several surfaces
_LAYERS = 4  # surfaces per block
_NEXT_SURFACE = np.float32(1.1)  # times the depth of the last one
_LIKE = np.float32(0.05)  # of the depth


class Picks(NamedTuple):
    pixels: np.ndarray  # (n,) flat indices into the frame
    metres: np.ndarray  # (n,) float32; +Inf where a whole block reads "too far"
    specks: np.ndarray  # (n,) bool


def at_input_size(depth: np.ndarray, scale: int) -> np.ndarray:
    """(scale h, scale w) metres to (h, w): each block's mean, or its nearest depth if it holds an edge."""
    for _ in range(scale.bit_length() - 1):
        depth, larger = np.empty((len(depth) // 2, depth.shape[1] // 2), np.float32), depth
        _halve(larger, depth)
    return depth


def thinned(metres: np.ndarray, reach: tuple[float, float]) -> Picks:
    """At most MOST_POINTS readings of an (h, w) float32 frame: the nearest of each surface in each block.

    Only readings within `reach` count. A speck hides nothing, so that it can be left out afterwards.
    """
    height, width = metres.shape
    nearest, farthest = np.clip(reach, 1e-30, 1e30).astype(np.float32)
    size = max(math.isqrt(metres.size // _MOST_BLOCKS), 1)
    while True:
        rows, columns = -(-height // size), -(-width // size)
        if rows * columns <= _MOST_BLOCKS:
            found, counts = np.empty((rows, columns * 2 * _LAYERS), np.int32), np.empty(rows, np.intp)
            _pick(metres, size, nearest, farthest, found, counts)
            if counts.sum() <= MOST_POINTS:
                signed = np.concatenate([row[:count] for row, count in zip(found, counts, strict=True)])
                pixels = np.abs(signed) - 1
                return Picks(pixels, metres.ravel()[pixels], signed < 0)
        size += 1


def seen_before(picks: Picks, before: np.ndarray, lens: Lens | None, motion: np.ndarray | None) -> np.ndarray:
    """(n,) bool: whether the (h, w) frame `before` had a like reading near each pick.

    `motion` takes the picks' points into that frame's view. Without it the camera counts as still.
    """
    row, column = (axis.astype(np.float32) for axis in np.divmod(picks.pixels, before.shape[1]))
    depth = picks.metres
    if lens is not None and motion is not None:
        x, y, z = (
            None if table is None else table.ravel()[picks.pixels][None] for table in (lens.x, lens.y, lens.z)
        )
        of_picks = Lens(lens.pinhole, x, y, z, lens.lookup)  # type: ignore[arg-type]
        column, row, depth = (
            axis[0] for axis in places(of_picks.inverse_depth(depth[None]), of_picks, motion)
        )
        before = before if lens.z is None else before * lens.z
    seen = np.empty(len(depth), np.bool_)
    _look_back(before, column, row, depth, seen)
    return seen


@threaded
def _halve(depth: np.ndarray, result: np.ndarray) -> None:
    for y in prange(len(result)):
        upper, lower, row = depth[2 * y], depth[2 * y + 1], result[y]
        for x in range(len(row)):
            a, b, c, d = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            nearest = _known_min(_known_min(a, b), _known_min(c, d))
            mean = (a + b + c + d) * np.float32(0.25)
            row[x] = mean if mean < nearest * (np.float32(1) + _LIKE / np.float32(2)) else nearest


@inlined
def _known_min(a: np.float32, b: np.float32) -> np.float32:
    return b if (b < a) | np.isnan(a) else a


@threaded
def _pick(
    metres: np.ndarray,
    size: int,
    nearest: np.float32,
    farthest: np.float32,
    found: np.ndarray,
    counts: np.ndarray,
) -> None:
    for row in prange(len(found)):
        width = metres.shape[1]
        scratch = (
            np.empty((2, width), np.float32),
            np.empty(width, np.int32),
            np.empty(SPECK_PIXELS + 1, np.intp),
        )
        counts[row] = _pick_in_row(metres, np.intp(row) * size, size, nearest, farthest, found[row], *scratch)


@serial
def _pick_in_row(
    metres: np.ndarray,
    top: int,
    size: int,
    nearest: np.float32,
    farthest: np.float32,
    found: np.ndarray,
    extremes: np.ndarray,
    low_rows: np.ndarray,
    cluster: np.ndarray,
) -> int:
    """Writes each pick's flat index plus one, negated for a speck, and returns their count."""
    height, width = metres.shape
    bottom, count, lows, highs = min(top + size, height), 0, extremes[0], extremes[1]
    for x in range(width):
        lows[x], highs[x] = np.inf, 0
    for y in range(top, bottom):
        line = metres[y]
        for x in range(width):
            value = line[x]
            within = (value >= nearest) & (value <= farthest)
            lower = within & (value < lows[x])
            low_rows[x], lows[x] = np.int32(y) if lower else low_rows[x], value if lower else lows[x]
            highs[x] = value if within & (value > highs[x]) else highs[x]
    for left in range(0, width, size):
        right, column, high = min(left + size, width), left, highs[left]
        for x in range(left + 1, right):
            column, high = x if lows[x] < lows[column] else column, max(high, highs[x])
        if high == 0:
            if metres[top, left] == np.inf and _all_too_far(metres, top, bottom, left, right):
                found[count], count = (top + bottom) // 2 * width + (left + right) // 2 + 1, count + 1
            continue
        row, surfaces, specks = np.intp(low_rows[column]), 0, 0
        while row >= 0 and surfaces < _LAYERS and specks < _LAYERS:
            speck = _is_speck(metres, row, column, cluster)
            found[count], count = (row * width + column + 1) * (-1 if speck else 1), count + 1
            surfaces, specks = surfaces + (not speck), specks + speck
            beyond = metres[row, column] * (np.float32(1) + _LIKE if speck else _NEXT_SURFACE)
            row, column = _nearest_from(metres, top, bottom, left, right, beyond, high)
    return count


@inlined
def _all_too_far(metres: np.ndarray, top: int, bottom: int, left: int, right: int) -> bool:
    count = 0
    for y in range(top, bottom):
        for x in range(left, right):
            count += metres[y, x] == np.inf
    return count == (bottom - top) * (right - left)


@inlined
def _nearest_from(
    metres: np.ndarray, top: int, bottom: int, left: int, right: int, low: np.float32, high: np.float32
) -> tuple[int, int]:
    row = column = -1
    if low <= high:
        for y in range(top, bottom):
            for x in range(left, right):
                if low <= metres[y, x] <= high:
                    row, column, high = y, x, metres[y, x]
    return row, column


@inlined
def _is_speck(metres: np.ndarray, row: int, column: int, cluster: np.ndarray) -> bool:
    """Whether at most SPECK_PIXELS like readings hang together here, each within SPECK_REACH of another."""
    height, width = metres.shape
    if 0 < row < height - 1 and 0 < column < width - 1:  # the usual case, quickly
        own, alike = metres[row, column], 0
        for y in range(row - 1, row + 2):
            for x in range(column - 1, column + 2):
                alike += abs(metres[y, x] - own) < _LIKE * own
        if alike > SPECK_PIXELS:
            return False
    cluster[0], size, done = row * width + column, 1, 0
    while done < size:
        row, column = cluster[done] // width, cluster[done] % width
        own, done = metres[row, column], done + 1
        for y in range(max(row - SPECK_REACH, 0), min(row + SPECK_REACH + 1, height)):
            for x in range(max(column - SPECK_REACH, 0), min(column + SPECK_REACH + 1, width)):
                new = abs(metres[y, x] - own) < _LIKE * own
                for k in range(size):
                    new &= cluster[k] != y * width + x
                if new:
                    cluster[size], size = y * width + x, size + 1
                    if size > SPECK_PIXELS:
                        return False
    return True


@serial
def _look_back(
    before: np.ndarray, columns: np.ndarray, rows: np.ndarray, depths: np.ndarray, seen: np.ndarray
) -> None:
    height, width = before.shape
    for k in range(len(seen)):
        seen[k] = False
        if (
            -SPECK_REACH <= columns[k] < width + SPECK_REACH
            and -SPECK_REACH <= rows[k] < height + SPECK_REACH
        ):
            row, column = int(np.rint(rows[k])), int(np.rint(columns[k]))
            for y in range(max(row - SPECK_REACH, 0), min(row + SPECK_REACH + 1, height)):
                for x in range(max(column - SPECK_REACH, 0), min(column + SPECK_REACH + 1, width)):
                    seen[k] |= abs(before[y, x] - depths[k]) < _LIKE * depths[k]
