"""Holes stay holes, and no output strays from the readings around it."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.kernels import inlined, prange, serial, threaded

_REACH = np.float32(0.045)  # of the depth: how far an output may lie from every reading within one pixel
_PIT = np.float32(0.03)  # how far, beyond five deviations, a lone pixel may lie behind all its neighbours


def settle_strays(metres: np.ndarray, inverse: np.ndarray, noise: np.ndarray, depth: np.ndarray) -> None:
    """As `apply_guards`; `inverse` has a margin of one pixel."""
    _settle(metres, inverse, noise, depth, len(depth) // len(metres))


@threaded
def _settle(
    metres: np.ndarray, inverse: np.ndarray, noise: np.ndarray, depth: np.ndarray, scale: int
) -> None:
    for y in prange(len(metres)):
        _settle_row(metres, inverse, noise, depth, scale, np.intp(y), np.empty(metres.shape[1], np.uint8))


@serial
def _settle_row(
    metres: np.ndarray,
    inverse: np.ndarray,
    noise: np.ndarray,
    depth: np.ndarray,
    scale: int,
    y: int,
    suspect: np.ndarray,
) -> None:
    above, row, below = inverse[y, 1:], inverse[y + 1, 1:], inverse[y + 2, 1:]
    left, right = inverse[y + 1], inverse[y + 1, 2:]
    for x in range(len(suspect)):
        farthest = min(min(above[x], below[x]), min(left[x], right[x]))
        suspect[x] = (row[x] == 0) | (farthest > row[x] * (np.float32(1) + _PIT))
    for line in range(y * scale, (y + 1) * scale):
        outputs = depth[line]
        if scale == 1:
            for x in range(len(suspect)):
                suspect[x] |= not abs(outputs[x] * row[x] - np.float32(1)) < _REACH
        elif scale == 2:
            for x in range(len(suspect)):
                for k in range(2):
                    suspect[x] |= not abs(outputs[2 * x + k] * row[x] - np.float32(1)) < _REACH
        else:
            for x in range(len(suspect)):
                for k in range(4):
                    suspect[x] |= not abs(outputs[4 * x + k] * row[x] - np.float32(1)) < _REACH
    for x in range(len(suspect)):
        if not suspect[x]:
            continue
        mark = metres[y, x] if np.isinf(metres[y, x]) else np.float32(np.nan)
        rim = _rim_of_pit(inverse, y + 1, x + 1, noise[y, x]) if row[x] else np.inf
        for i in range(y * scale, (y + 1) * scale):
            for j in range(x * scale, (x + 1) * scale):
                depth[i, j] = min(_settled(inverse, y + 1, x + 1, depth[i, j]), rim) if row[x] else mark


@inlined
def _rim_of_pit(inverse: np.ndarray, y: int, x: int, noise: float) -> float:
    """The depth of the farthest neighbour if all eight lie well before this pixel; else infinity."""
    farthest = np.inf
    for i in range(y - 1, y + 2):
        for j in range(x - 1, x + 2):
            if i != y or j != x:
                farthest = min(farthest, inverse[i, j])
    return 1 / farthest if farthest > inverse[y, x] * (1 + _PIT + 5 * noise) else np.inf


@inlined
def _settled(inverse: np.ndarray, y: int, x: int, output: float) -> float:
    closest, gap, nearest, farthest = inverse[y, x], np.inf, inverse[y, x], inverse[y, x]
    for i in range(y - 1, y + 2):
        for j in range(x - 1, x + 2):
            if inverse[i, j] > 0:
                nearest, farthest = max(nearest, inverse[i, j]), min(farthest, inverse[i, j])
                if abs(output * inverse[i, j] - 1) < gap:
                    closest, gap = inverse[i, j], abs(output * inverse[i, j] - 1)
    if gap < _REACH or (farthest < 1 / output < nearest and _on_steep_plane(inverse, y, x)):
        return output
    return 1 / closest


@inlined
def _on_steep_plane(inverse: np.ndarray, y: int, x: int) -> bool:
    """On a floor near the horizon, what lies between two readings is the floor."""
    across, down = (inverse[y, x + 1] - inverse[y, x - 1]) / 2, (inverse[y + 1, x] - inverse[y - 1, x]) / 2
    for i in range(-1, 2):
        for j in range(-1, 2):
            misfit = inverse[y + i, x + j] - inverse[y, x] - i * down - j * across
            if abs(misfit) > 0.3 * (abs(across) + abs(down)):
                return False
    return True
