"""Passes over a cost volume. Each holds one row of curves at a time, stretched to [0, 1]."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from depth_sr_ros.confidence.measures.compiled import summing
from depth_sr_ros.kernels import bands, prange, read_only, threaded

_MINIMA, _RIGHT_VIEW, _GAUSSIAN, _EXPONENTIAL, _CORRELATION = range(5)
_NO_VOLUME = np.empty((0, 0, 0), np.uint16)
_FARTHEST = np.int32(0x7F800000)  # the bits of float32 infinity
_UNMATCHED = np.uint64(2**64 - 1)
_PHASES = 32  # neighbours taken in turn would stall on each other's overlapping stores
_ZERO, _ONE = np.float32(0), np.float32(1)


class Minima(NamedTuple):
    """(H, W) float32 maps of each curve's shape. Levels count from the volume's first channel."""

    best: np.ndarray  # c1, the lowest cost
    best_level: np.ndarray  # d1; the first of equals
    second: np.ndarray  # c2, the lowest cost at any other level
    second_level: np.ndarray
    rival: np.ndarray  # c2m, the lowest other local minimum; without one, the highest cost
    before: np.ndarray  # c(d1 - 1); at an end of the range, the one neighbour
    after: np.ndarray
    total: np.ndarray
    dips: np.ndarray  # the number of strict local minima


class RightView(NamedTuple):
    """(H, W) float32 maps of the right image's winners. Where no left pixel can match, cost 1."""

    best: np.ndarray
    best_level: np.ndarray


class Curves:
    """An (H, W, D >= 2) volume whose finite costs are stretched to [0, 1]; the others count as 1."""

    def __init__(self, costs: np.ndarray, min_disparity: int = 0) -> None:
        self._costs, self._min_disparity = read_only(costs), min_disparity
        self._low, high = _finite_range(costs)
        self._span = high - self._low if high > self._low else 1.0

    def minima(self) -> Minima:
        return Minima(*self._scan(_MINIMA, len(Minima._fields)))

    def right_view(self) -> RightView:
        return RightView(*self._scan(_RIGHT_VIEW, len(RightView._fields), self._min_disparity))

    def gaussian_sum(self, rate: float) -> np.ndarray:
        """(H, W) sum of exp(-rate (c - c1)^2) over every level but d1. `rate` is at most 64."""
        return self._scan(_GAUSSIAN, 1, rate)[0]

    def exponential_sums(self, rate: float) -> np.ndarray:
        """(2, H, W) sums of exp(-x) and of x exp(-x), x = rate (c - c1), over every level but d1."""
        return self._scan(_EXPONENTIAL, 2, rate)

    def correlation(self, rows: slice, own: np.ndarray, reach: int) -> np.ndarray:
        """Pearson's r of c(d1 + k) and own[..., reach + k] for |k| <= reach; 0 where either is flat.

        `own` is uint16, covers only `rows`, and is 0 at k = 0.
        """
        return self._scan(_CORRELATION, 1, reach, rows, own)[0]

    def _scan(
        self, task: int, maps: int, setting: float = 0, rows: slice = np.s_[:], own: np.ndarray = _NO_VOLUME
    ) -> np.ndarray:
        costs = self._costs[rows]
        out = np.empty((maps, *costs.shape[:2]), np.float32)
        _scan(costs, self._low, self._span, task, float(setting), own, bands(len(costs)), out)
        return out


def _finite_range(costs: np.ndarray) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for row in costs:
        ends = row.min(), row.max()
        if not np.isfinite(ends).all():
            finite = row[np.isfinite(row)]
            ends = finite.min(initial=np.inf), finite.max(initial=-np.inf)
        low, high = min(low, float(ends[0])), max(high, float(ends[1]))
    return (low, high) if low <= high else (0.0, 0.0)


@threaded
def _scan(
    costs: np.ndarray,
    low: float,
    span: float,
    task: int,
    setting: float,
    own: np.ndarray,
    bounds: np.ndarray,
    out: np.ndarray,
) -> None:
    for band in prange(len(bounds) - 1):
        row = np.empty(costs.shape[1:], np.float32)
        for y in range(bounds[band], bounds[band + 1]):
            _stretch(costs[y], low, span, row)
            if task == _MINIMA:
                _minima(row, out, y)
            elif task == _RIGHT_VIEW:
                _right_view(row, int(setting), out, y)
            elif task == _CORRELATION:
                _correlation(row, own[y], int(setting), out[0, y])
            else:
                _likelihoods(row, task == _GAUSSIAN, np.float32(setting), out, y)


@summing
def _stretch(costs: np.ndarray, low: float, span: float, row: np.ndarray) -> None:
    raw, stretched = costs.reshape(-1), row.reshape(-1)
    offset, factor = np.float32(low), np.float32(1 / span)
    for i in range(len(raw)):
        cost = abs((np.float32(raw[i]) - offset) * factor)
        stretched[i] = cost if cost < _ONE else _ONE


# Non-negative floats order as their bits do, and only the integer comparisons vectorise.


@summing
def _lowest(bits: np.ndarray, x: int, skipped: int) -> np.int32:
    """The first level of pixel `x`'s lowest cost, leaving out the level `skipped`."""
    levels = bits.shape[1]
    lowest, first, skip = _FARTHEST, np.int32(levels - 1), np.int32(skipped)
    for d in range(levels):
        lowest = min(lowest, _FARTHEST if np.int32(d) == skip else bits[x, d])
    for d in range(levels):
        first = min(first, np.int32(d) if (bits[x, d] == lowest) & (np.int32(d) != skip) else _FARTHEST)
    return first


@summing
def _minima(row: np.ndarray, out: np.ndarray, y: int) -> None:
    width, levels = row.shape
    last, bits = levels - 1, row.view(np.int32)
    dips = _local_minima(bits)
    scratch = np.empty(1, np.int32)
    as_float = scratch.view(np.float32)
    for x in range(width):
        best = _lowest(bits, x, -1)
        second = _lowest(bits, x, best)
        total, highest, rival, count = _ZERO, np.int32(0), _FARTHEST, _ZERO
        for d in range(levels):
            total += row[x, d]
            highest = max(highest, bits[x, d])
            count += _ONE if dips[x, d] < _FARTHEST else _ZERO
            rival = min(rival, _FARTHEST if np.int32(d) == np.int32(best) else dips[x, d])
        scratch[0] = min(rival, highest)
        out[0, y, x], out[1, y, x] = row[x, best], best
        out[2, y, x], out[3, y, x] = row[x, second], second
        out[4, y, x] = as_float[0]
        out[5, y, x] = row[x, best - 1 if best > 0 else 1]
        out[6, y, x] = row[x, best + 1 if best < last else last - 1]
        out[7, y, x], out[8, y, x] = total, count


@summing
def _local_minima(bits: np.ndarray) -> np.ndarray:
    """The costs that lie strictly below their neighbours; the others are made infinite."""
    dips = np.empty_like(bits)
    flat, inner = bits.reshape(-1), dips.reshape(-1)[1:]
    before, here, after = flat, flat[1:], flat[2:]
    for i in range(len(after)):
        inner[i] = here[i] if here[i] < min(before[i], after[i]) else _FARTHEST
    last = bits.shape[1] - 1
    for x in range(len(bits)):
        for end, neighbour in ((0, 1), (last, last - 1)):
            dips[x, end] = bits[x, end] if bits[x, end] < bits[x, neighbour] else _FARTHEST
    return dips


@summing
def _right_view(row: np.ndarray, min_disparity: int, out: np.ndarray, y: int) -> None:
    width, levels = row.shape
    bits = row.view(np.uint32)
    # Cost and level packed into one key. Mirrored, so that a curve lands on consecutive right pixels.
    keys = np.full(width + levels, _UNMATCHED, np.uint64)
    for phase in range(_PHASES):
        for x in range(phase, width, _PHASES):
            start = np.uint64(width - 1 - x)
            for d in range(np.uint64(levels)):
                keys[start + d] = min(keys[start + d], np.uint64(bits[x, d]) << np.uint64(32) | d)
    costs = (keys >> np.uint64(32)).astype(np.uint32).view(np.float32)
    for x in range(width):
        mirrored = width - 1 - x - min_disparity
        seen = 0 <= mirrored < width + levels - 1
        out[0, y, x] = costs[mirrored] if seen else _ONE
        out[1, y, x] = np.uint32(keys[mirrored]) if seen else 0


@summing
def _decay(x: np.float32) -> np.float32:
    """exp(-x) for x in [0, 64], by squaring a series: calls of libm's exp do not vectorise."""
    t = np.float32(x) * np.float32(-1 / 64)
    # Kept as the gap to 1, so that the squarings do not magnify the rounding of small x.
    gap = t * np.float32(1 / 5040) + np.float32(1 / 720)
    for coefficient in (np.float32(1 / 120), np.float32(1 / 24), np.float32(1 / 6), np.float32(0.5), _ONE):
        gap = gap * t + coefficient
    gap *= t
    for _ in range(3):
        gap = gap * gap + (gap + gap)
    value = gap + _ONE
    for _ in range(3):
        value *= value
    return value


@summing
def _likelihoods(row: np.ndarray, gaussian: bool, rate: float, out: np.ndarray, y: int) -> None:
    width, levels = row.shape
    bits = row.view(np.int32)
    for x in range(width):
        best = _lowest(bits, x, -1)
        lowest, total, moment = row[x, best], _ZERO, _ZERO
        for d in range(levels):
            gap = row[x, d] - lowest
            exponent = rate * gap * (gap if gaussian else _ONE)
            weight = _ZERO if np.int32(d) == np.int32(best) else _decay(exponent)
            total += weight
            moment += weight * exponent
        out[0, y, x] = total
        if not gaussian:
            out[1, y, x] = moment


@summing
def _correlation(row: np.ndarray, own: np.ndarray, reach: int, out: np.ndarray) -> None:
    width, levels = row.shape
    bits = row.view(np.int32)
    for x in range(width):
        best = _lowest(bits, x, -1)
        first, count = max(best - reach, 0), min(best + reach + 1, levels) - max(best - reach, 0)
        start, own_start, lowest = np.uint64(first), np.uint64(first - best + reach), row[x, best]
        sum_a = sum_b = sum_aa = sum_bb = sum_ab = _ZERO
        for i in range(np.uint64(count)):
            a, b = row[x, start + i] - lowest, np.float32(own[x, own_start + i])
            sum_a, sum_b = sum_a + a, sum_b + b
            sum_aa, sum_bb, sum_ab = sum_aa + a * a, sum_bb + b * b, sum_ab + a * b
        spread = (count * sum_aa - sum_a * sum_a) * (count * sum_bb - sum_b * sum_b)
        out[x] = (count * sum_ab - sum_a * sum_b) / np.sqrt(spread) if spread > 0 else 0.0
