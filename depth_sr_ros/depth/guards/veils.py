"""Veils go: the ramps of false readings that cameras hang between a near surface and a far one.

A ramp is a short run of steep steps, along a row or a column, with a much flatter surface at each end.
A floor is as steep near the horizon, but its run goes on. A reading on a ramp could also be a thin thing
between the two surfaces, so it is never moved to the far one alone.
"""

from __future__ import annotations

import math

import numpy as np

from depth_sr_ros.depth.inverse import inverse_depth
from depth_sr_ros.kernels import inlined, prange, serial, threaded

_LEAST_STEP = np.float32(0.005)  # of the depth, to each neighbour; and at least _STEP_DEVIATIONS
_STEP_DEVIATIONS = np.float32(1.5)
_LEAST_JUMP, _JUMP_DEVIATIONS = 0.06, 10  # between the two surfaces, likewise
_ON_SURFACE = 0.018
_WHOLE_EDGE = 0.6  # of the jump
_RIM = 0.01  # of the depth: a rounded thing's rim lies a little behind the end of its ramp
_FLATTER = 0.35  # a surface's slope, at most, over the ramp's
_SURFACE_PIXELS = 4  # over which its slope is taken


def veil_width(shape: tuple[int, ...]) -> float:
    """The widest veil, in pixels, that is removed from an (h, w) frame: 3 on small ones, 8 at 640x480."""
    return min(max(8 * math.sqrt(shape[0] * shape[1] / (640 * 480)), 3), 12)


def without_veils(metres: np.ndarray) -> np.ndarray:
    """A copy of (h, w) float32 metres of unknown noise, with NaN on its veils."""
    depth = metres.copy()
    remove_veils(inverse_depth(metres, margin=1), np.zeros_like(depth), depth)
    return depth


def remove_veils(inverse: np.ndarray, noise: np.ndarray, depth: np.ndarray) -> None:
    """As `apply_guards`; `inverse` has a margin of one pixel."""
    longest = math.ceil(veil_width(noise.shape) * math.sqrt(2)) + 1  # steps, across a diagonal edge
    _remove(inverse, noise, depth, len(depth) // len(noise), longest)


@threaded
def _remove(inverse: np.ndarray, noise: np.ndarray, depth: np.ndarray, scale: int, longest: int) -> None:
    for y in prange(len(noise)):
        _remove_in_row(inverse, noise, depth, scale, longest, np.intp(y), np.empty(noise.shape[1], np.uint8))


@serial
def _remove_in_row(
    inverse: np.ndarray,
    noise: np.ndarray,
    depth: np.ndarray,
    scale: int,
    longest: int,
    y: int,
    steep: np.ndarray,
) -> None:
    above, row, below = inverse[y, 1:], inverse[y + 1, 1:], inverse[y + 2, 1:]
    left, right, deviations = inverse[y + 1], inverse[y + 1, 2:], noise[y]
    for x in range(len(steep)):
        least = row[x] * max(_LEAST_STEP, _STEP_DEVIATIONS * deviations[x])
        steep[x] = _between(left[x], row[x], right[x], least) + 2 * _between(
            above[x], row[x], below[x], least
        )
    for x in range(len(steep)):
        if not steep[x]:
            continue
        near = far = 0.0
        if steep[x] & 1:
            near, far = _ramp_ends(inverse[y + 1], x + 1, longest, deviations[x])
        if steep[x] & 2 and not near:
            near, far = _ramp_ends(inverse[:, x + 1], y + 1, longest, deviations[x])
        if near:
            block = depth[y * scale : (y + 1) * scale, x * scale : (x + 1) * scale]
            tolerance = 1 + max(_ON_SURFACE, 2 * deviations[x])
            nearest, farthest = _extremes(block)
            beside = max(max(left[x], right[x]), max(above[x], below[x])) * tolerance > near
            # Where a network has put the whole edge in this block, each output only needs to find its side.
            if farthest > nearest * (near / far) ** _WHOLE_EDGE:
                _move_to_surfaces(block, 1 / near, 1 / far, tolerance + _RIM)
            else:
                _drop_between(block, tolerance / near, 1 / (far * tolerance))
            nearest, farthest = _extremes(block)
            if nearest * row[x] > tolerance:
                if beside and scale > 1 and farthest > 0:
                    _reach_into(block, inverse[y : y + 3, x : x + 3], 1 / near)
                else:
                    block[:] = np.nan


@inlined
def _between(before: np.float32, own: np.float32, after: np.float32, least: np.float32) -> np.uint8:
    low, high = min(before, after), max(before, after)
    return np.uint8((low > 0) & (own - low > least) & (high - own > least))


@inlined
def _ramp_ends(line: np.ndarray, at: int, longest: int, noise: float) -> tuple[float, float]:
    """The inverse depth of the near and the far surface, if `line[at]` lies on a ramp; else zeros."""
    nearer = 1 if line[at + 1] > line[at] else -1
    for side in (-2 * longest, 2 * longest):  # most steep pixels lie on a plane, which is quick to tell
        rise = side * (line[at + 1] - line[at - 1]) / 2
        if 0 <= at + side < len(line) and (
            max(abs(line[at + side] - line[at] - rise), abs(2 * (line[at + side // 2] - line[at]) - rise))
            < 0.3 * abs(rise)
        ):
            return 0.0, 0.0
    own_step = min(line[at + nearer] / line[at], line[at] / line[at - nearer]) - 1
    near_end = _run_end(line, at, nearer, 1.0, own_step, longest)
    far_end = _run_end(line, at, -nearer, -1.0, own_step, longest)
    steps, near, far = abs(near_end - far_end), line[near_end], line[far_end]
    margin = 1 + max(_ON_SURFACE, 2 * noise)
    if (
        steps > longest
        or near < far * (1 + max(_LEAST_JUMP, _JUMP_DEVIATIONS * noise))
        or not far * margin < line[at] < near / margin
    ):
        return 0.0, 0.0
    flat = _FLATTER * (near - far) / steps
    if not (
        _slope_beyond(line, near_end, nearer, 1.0) < flat
        and _slope_beyond(line, far_end, -nearer, -1.0) < flat
    ):
        return 0.0, 0.0
    # A slanted surface that ends at an outline has one step far larger than both of its own.
    largest = 0.0
    for k in range(steps):
        largest = max(largest, line[far_end + (k + 1) * nearer] / line[far_end + k * nearer] - 1)
    return (near, far) if line[at + nearer] / line[at - nearer] - 1 > 0.25 * largest else (0.0, 0.0)


@inlined
def _run_end(line: np.ndarray, at: int, direction: int, sign: float, own_step: float, longest: int) -> int:
    """A ramp's steps may shrink along it, but not abruptly."""
    last = own_step
    for _ in range(longest):
        ahead = line[at + direction]
        if ahead == 0:
            break
        step = sign * (ahead - line[at]) / min(ahead, line[at])
        if step < _FLATTER * last:
            break
        at, last = at + direction, max(min(step, own_step), _FLATTER * own_step)
    return at


@inlined
def _slope_beyond(line: np.ndarray, end: int, direction: int, sign: float) -> float:
    """Per pixel, counted the way that the ramp goes; infinite if a hole follows at once."""
    reach = 0
    while reach < _SURFACE_PIXELS and line[end + (reach + 1) * direction] > 0:
        reach += 1
    return sign * (line[end + reach * direction] - line[end]) / reach if reach else np.inf


@inlined
def _extremes(block: np.ndarray) -> tuple[float, float]:
    nearest, farthest = np.inf, 0.0
    for i in range(len(block)):
        for j in range(len(block)):
            if block[i, j] > 0:
                nearest, farthest = min(nearest, block[i, j]), max(farthest, block[i, j])
    return nearest, farthest


@inlined
def _drop_between(block: np.ndarray, near: float, far: float) -> None:
    for i in range(len(block)):
        for j in range(len(block)):
            if near < block[i, j] < far:
                block[i, j] = np.nan


@inlined
def _move_to_surfaces(block: np.ndarray, near: float, far: float, tolerance: float) -> None:
    for i in range(len(block)):
        for j in range(len(block)):
            if near * tolerance < block[i, j] < far / tolerance:
                block[i, j] = near if 2 * block[i, j] < near + far else far


@inlined
def _reach_into(block: np.ndarray, around: np.ndarray, near: float) -> None:
    """Put the near surface in the corner of the block at which the 3x3 inverse depths are largest."""
    last, best, row, column = len(block) - 1, 0.0, 0, 0
    for i in (0, 2):
        for j in (0, 2):
            pull = around[i, j] + around[1, j] + around[i, 1]
            if pull > best:
                best, row, column = pull, i // 2 * last, j // 2 * last
    block[row, column] = near
