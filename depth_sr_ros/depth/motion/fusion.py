"""Averages each reading with what lay at its place before.

History is looked up from the present reading, so a hole stays a hole and nothing old is ever drawn. It
counts only where it differs from the reading by no more than noise does, and never as a lasting offset.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from depth_sr_ros.depth.evidence import supported
from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.depth.motion.pooling import pooled
from depth_sr_ros.depth.motion.tracking import length_of
from depth_sr_ros.depth.motion.warping import places
from depth_sr_ros.kernels import inlined, prange, serial, threaded

# No calibration is exact, so history goes stale with the way that it has been carried: _STALE_AFTER is that
# way, in radians plus shares of the usual depth.
_FEWEST_FRAMES, _MOST_FRAMES, _STALE_AFTER = 2, 12, 0.08
# Differences in deviations. History counts fully up to the first, and not at all from the second.
_AGREES, _DIFFERS = np.float32(2.9), np.float32(4.6)
# A reading replaces the history if it differs by the first, or by the second just after one that disagreed.
_CERTAIN, _AGAIN = np.float32(7), np.float32(2.8)
_OTHER_SURFACE = np.float32(0.15)  # of the depth: its noise says nothing of this pixel's
# Per frame. The noise estimate rises in steps, so that something new cannot pass as noise by raising it.
_FALL, _RISE = np.float32(0.92), np.float32(1.3)
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)


class History(NamedTuple):
    """(h, w) float32, in the last frame's view."""

    inverse: np.ndarray  # the average so far; 0 in holes
    frames: np.ndarray  # about how many it holds; negative where the last reading disagreed
    noise: np.ndarray  # one frame's deviation from frame to frame, as a share of the depth; 0 if unknown


def fresh_history(inverse: np.ndarray) -> History:
    return History(inverse, np.ones_like(inverse), np.zeros_like(inverse))


def fuse(
    metres: np.ndarray,
    inverse: np.ndarray,
    history: History,
    least_noise: np.ndarray,
    lens: Lens,
    motion: np.ndarray,
    usual_depth: float,
) -> tuple[np.ndarray, History]:
    """The fused (h, w) float32 metres, with the holes of `metres`, and the history for the next frame.

    `inverse` is the lens's inverse depth of `metres`, and `motion` takes its points into the history's
    view. `least_noise` is the noise that the last fused frame showed by itself.
    """
    height, width = metres.shape
    change, frames, noise, weight, result = (np.empty(metres.shape, np.float32) for _ in range(5))
    deviations = np.empty((height + 2, width + 2), np.float32)
    deviations[[0, -1]] = deviations[:, [0, -1]] = 0
    _look_up(*places(inverse, lens, motion), *history, least_noise, change, frames, noise, deviations)
    _weigh(deviations, frames, weight)
    drift, measured = pooled(inverse, change, noise, frames, weight)
    most = np.clip(_STALE_AFTER / max(length_of(motion, usual_depth), 1e-6), _FEWEST_FRAMES, _MOST_FRAMES)
    _blend(metres, inverse, change, frames, noise, weight, drift, measured, np.float32(most), result)
    return result, History(change, frames, noise)


@threaded
def _look_up(
    column: np.ndarray,
    row: np.ndarray,
    depth: np.ndarray,
    past: np.ndarray,
    past_frames: np.ndarray,
    past_noise: np.ndarray,
    least_noise: np.ndarray,
    change: np.ndarray,
    frames: np.ndarray,
    noise: np.ndarray,
    deviations: np.ndarray,
) -> None:
    """`change` is the share by which the past was nearer. `frames` is 0 where there is no past."""
    height, width = past.shape
    flat = past.ravel(), past_frames.ravel(), past_noise.ravel(), least_noise.ravel()
    for y in prange(height):
        # Three loops, so that only the middle one, which loads from anywhere, is not vectorised.
        indices, found = np.empty((2, width), np.uint32), np.empty((6, width), np.float32)
        _locate(column[y], row[y], height, indices[0], indices[1], found[4], found[5])
        _gather(indices[0], indices[1], np.uint32(width), *flat, found, frames[y], noise[y])
        _compare(
            found, column[y], row[y], depth[y], height, change[y], frames[y], noise[y], deviations[y + 1, 1:]
        )


@serial
def _locate(
    column: np.ndarray,
    row: np.ndarray,
    height: int,
    corner: np.ndarray,
    closest: np.ndarray,
    right: np.ndarray,
    down: np.ndarray,
) -> None:
    """The flat indices of each place's upper left and closest pixel, and its offset from the first."""
    width = np.int32(len(column))
    last_row, last_column = np.float32(height - 1), np.float32(width - 1)
    for x in range(len(column)):
        u = min(column[x], last_column) if column[x] > 0 else _ZERO
        v = min(row[x], last_row) if row[x] > 0 else _ZERO
        j, i = min(np.floor(u), last_column - _ONE), min(np.floor(v), last_row - _ONE)
        right[x], down[x] = u - j, v - i
        corner[x] = np.int32(np.int32(i) * width) + np.int32(j)
        closest[x] = np.int32(np.int32(v + _HALF) * width) + np.int32(u + _HALF)


@serial
def _gather(
    corner: np.ndarray,
    closest: np.ndarray,
    width: np.uint32,
    past: np.ndarray,
    past_frames: np.ndarray,
    past_noise: np.ndarray,
    least_noise: np.ndarray,
    found: np.ndarray,
    frames: np.ndarray,
    noise: np.ndarray,
) -> None:
    beside, below, across = past[1:], past[width:], past[width + 1 :]
    for x in range(len(corner)):
        at, near = corner[x], closest[x]
        found[0, x], found[1, x], found[2, x], found[3, x] = past[at], beside[at], below[at], across[at]
        frames[x], noise[x] = past_frames[near], max(past_noise[near], least_noise[near])


@serial
def _compare(
    found: np.ndarray,
    column: np.ndarray,
    row: np.ndarray,
    depth: np.ndarray,
    height: int,
    change: np.ndarray,
    frames: np.ndarray,
    noise: np.ndarray,
    deviations: np.ndarray,
) -> None:
    upper_left, upper_right, lower_left, lower_right = found[0], found[1], found[2], found[3]
    rights, downs = found[4], found[5]
    for x in range(len(change)):
        z, right, down, gate = depth[x], rights[x], downs[x], _DIFFERS * noise[x]
        a, b = upper_left[x] * z - _ONE, upper_right[x] * z - _ONE
        c, d = lower_left[x] * z - _ONE, lower_right[x] * z - _ONE
        wa, wb = _counts(a, gate) * (_ONE - right) * (_ONE - down), _counts(b, gate) * right * (_ONE - down)
        wc, wd = _counts(c, gate) * (_ONE - right) * down, _counts(d, gate) * right * down
        change[x] = ((wa * a + wb * b) + (wc * c + wd * d)) / ((wa + wb) + (wc + wd))
    bottom, side = np.float32(height) - _HALF, np.float32(len(change)) - _HALF
    for x in range(len(change)):
        difference, deviation, count = change[x], noise[x], frames[x]
        inside = (column[x] > -_HALF) & (column[x] < side) & (row[x] > -_HALF) & (row[x] < bottom)
        known = inside & (abs(difference) < _OTHER_SURFACE + _DIFFERS * deviation)
        change[x], noise[x] = difference if known else _ZERO, deviation if known else _ZERO
        frames[x] = count if known else _ZERO
    for x in range(len(change)):
        deviations[x] = change[x] / noise[x] if noise[x] > 0 else _ZERO


@inlined
def _counts(difference: np.float32, gate: np.float32) -> np.float32:
    """A neighbour beyond the noise counts only if all do, or a wire would blur into its wall."""
    return _ONE if abs(difference) < gate else np.float32(1e-4)


@threaded
def _weigh(deviations: np.ndarray, frames: np.ndarray, weight: np.ndarray) -> None:
    for y in prange(len(weight)):
        above, row, below, counts, weights = (
            deviations[y],
            deviations[y + 1],
            deviations[y + 2],
            frames[y],
            weight[y],
        )
        for x in range(len(weights)):
            evidence = supported(above, row, below, x)
            pull = (_DIFFERS - evidence) * (_AGREES / (_DIFFERS - _AGREES))  # in deviations
            weights[x] = min(max(pull, _ZERO) / evidence, _ONE) if counts[x] != 0 else _ZERO


@threaded
def _blend(
    metres: np.ndarray,
    inverse: np.ndarray,
    change: np.ndarray,
    frames: np.ndarray,
    noise: np.ndarray,
    weight: np.ndarray,
    drift: np.ndarray,
    measured: np.ndarray,
    most_frames: np.float32,
    result: np.ndarray,
) -> None:
    """Leaves the new history in `change`, `frames` and `noise`."""
    for y in prange(len(result)):
        for x in range(result.shape[1]):
            count, difference, deviation = (
                min(abs(frames[y, x]), most_frames - _ONE),
                change[y, x],
                noise[y, x],
            )
            pull = count / (count + _ONE) * (difference - drift[y, x])
            # A crest of noise passes into the result as if it were a thing, but does not wipe the history.
            confirmed = (frames[y, x] < 0) & (abs(difference) > _AGAIN * deviation)
            replaced = confirmed | (count == 0) | (abs(difference) > _CERTAIN * deviation)
            doubted = weight[y, x] < 1
            result[y, x] = metres[y, x] / (_ONE + (_ZERO if replaced else weight[y, x] * pull))
            change[y, x] = inverse[y, x] * (_ONE if replaced else _ONE + pull)
            frames[y, x] = _ONE if replaced else (-count - _ONE if doubted else count + _ONE)
            known = deviation if deviation > 0 else measured[y, x]
            noise[y, x] = min(max(measured[y, x], _FALL * known), _RISE * known)
