"""Obstacles stay: a reading that stands out of its background by more than the noise is put back."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.depth.evidence import supported
from depth_sr_ros.kernels import inlined, prange, serial, threaded

# Heights in deviations. Between the two, a reading comes back in part, so that noise leaves no steps.
_FAINTEST, _CERTAIN = np.float32(2.6), np.float32(3.6)
_SAME_SURFACE = 1.04  # outputs farther behind their block's nearest belong to the background
_TRUE_EDGE = np.float32(16)
_THIN = np.ones((5, 5), np.uint8)  # in 2x2 blocks: wider things are shape to the network


def restore_obstacles(inverse: np.ndarray, noise: np.ndarray, depth: np.ndarray) -> None:
    """As `apply_guards`; `inverse` has a margin of one pixel."""
    height = len(noise)
    scale = len(depth) // height
    nearest = depth
    while len(nearest) > height:
        nearest = _nearest_of_four(nearest)
    # A network that keeps half of a wire's height leaves a misfit of only the other half.
    blocks = _nearest_of_four(nearest)
    known = blocks < np.inf
    farthest = cv2.dilate(np.where(known, blocks, np.float32(0)), _THIN)
    background = cv2.erode(np.where(known, farthest, np.float32(np.inf)), _THIN)
    around = cv2.dilate(farthest, _THIN)
    heights = np.zeros(inverse.shape, np.float32)
    _measure(inverse, noise, nearest, blocks, background, around, heights)
    _restore(inverse, heights, nearest, depth, scale)


def _nearest_of_four(depth: np.ndarray) -> np.ndarray:
    """Per 2x2 block; infinite where it has no valid depth."""
    nearest = np.empty((-(-len(depth) // 2), -(-depth.shape[1] // 2)), np.float32)
    _halve(depth, nearest)
    return nearest


@inlined
def _or_infinite(depth: np.float32) -> np.float32:
    return depth if depth > 0 else np.float32(np.inf)


@threaded
def _halve(depth: np.ndarray, nearest: np.ndarray) -> None:
    for y in prange(len(nearest)):
        upper, lower, row = depth[2 * y], depth[min(2 * y + 1, len(depth) - 1)], nearest[y]
        row[-1] = min(_or_infinite(upper[-1]), _or_infinite(lower[-1]))
        for x in range(len(upper) // 2):
            left = min(_or_infinite(upper[2 * x]), _or_infinite(lower[2 * x]))
            row[x] = min(left, min(_or_infinite(upper[2 * x + 1]), _or_infinite(lower[2 * x + 1])))


@threaded
def _measure(
    inverse: np.ndarray,
    noise: np.ndarray,
    nearest: np.ndarray,
    blocks: np.ndarray,
    background: np.ndarray,
    around: np.ndarray,
    heights: np.ndarray,
) -> None:
    for y in prange(len(noise)):
        own, behind, farthest = blocks[y // 2], background[y // 2], around[y // 2]
        readings, outputs, deviations, row = inverse[y + 1, 1:], nearest[y], noise[y], heights[y + 1, 1:]
        lift = np.empty(2 * len(own), np.float32)
        for x in range(len(own)):
            # Beside a true edge, a slanted surface would pass for a ridge.
            faint = farthest[x] < own[x] * (np.float32(1) + _TRUE_EDGE * deviations[2 * x])
            lift[2 * x] = lift[2 * x + 1] = behind[x] / own[x] if faint else np.float32(1)
        for x in range(len(outputs)):
            height = (outputs[x] * lift[x] * readings[x] - np.float32(1)) / deviations[x]
            row[x] = height if (height > 0) & (height < np.inf) else np.float32(0)


@threaded
def _restore(
    inverse: np.ndarray, heights: np.ndarray, nearest: np.ndarray, depth: np.ndarray, scale: int
) -> None:
    for y in prange(len(nearest)):
        _restore_row(inverse, heights, nearest, depth, scale, np.intp(y))


@serial
def _restore_row(
    inverse: np.ndarray, heights: np.ndarray, nearest: np.ndarray, depth: np.ndarray, scale: int, y: int
) -> None:
    above, row, below = heights[y], heights[y + 1], heights[y + 2]
    for x in range(nearest.shape[1]):
        if row[x + 1] > _FAINTEST and nearest[y, x] * inverse[y + 1, x + 1] > 1:
            share = min((supported(above, row, below, x) - _FAINTEST) / (_CERTAIN - _FAINTEST), 1.0)
            if share > 0:
                front = nearest[y, x]
                factor = 1 + share * (1 / (front * inverse[y + 1, x + 1]) - 1)
                for i in range(y * scale, (y + 1) * scale):
                    for j in range(x * scale, (x + 1) * scale):
                        if depth[i, j] < front * _SAME_SURFACE:
                            depth[i, j] *= factor
