"""A second look for wires and thin bars, which semi-global matching paints over with the background.

At the background's disparity, a wire's pixels differ from their matches, and the wire in the right image is
left without a partner. So the unexplained pixels of the two views are matched with each other, by grey level.
"""

from __future__ import annotations

import numpy as np

from depth_sr_ros.kernels import bands, inlined, prange, serial, threaded
from depth_sr_ros.matching.brightness import CONTRAST, compare_row, levelled_pair

_UNEXPLAINED = 0.15 * CONTRAST
_ALIKE = np.float32(0.25 * CONTRAST)
_TAKEN = np.float32(1e6)  # as a grey level, it is like no other
_BLOCK = 8  # pixels; the 3x3 blocks around one vote on its disparity
_FEWEST_VOTES, _SMALLEST_SHARE = 8, 0.25
_NEARER = 3  # levels, at least


def recover_wires(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray, levels: int, lowest: int
) -> None:
    """Bring the pixels of missed thin objects forward, in (H, W) `disparity`. No pixel is moved back."""
    height, width = disparity.shape
    left, right = levelled_pair(left, right, disparity)
    bounds, blocks = bands(height, _BLOCK), (-(-height // _BLOCK) + 2, -(-width // _BLOCK) + 2)
    unexplained, voters = np.empty(disparity.shape, np.bool_), np.zeros(blocks, np.uint8)
    votes = np.zeros((*blocks, levels), np.uint8)
    rows, tallies = np.empty((len(bounds), 3, width), np.float32), np.empty((len(bounds), levels), np.uint16)
    _recover(left, right, disparity, lowest, bounds, unexplained, voters, votes, rows, tallies)


@threaded
def _recover(
    left: np.ndarray,
    right: np.ndarray,
    disparity: np.ndarray,
    lowest: int,
    bounds: np.ndarray,
    unexplained: np.ndarray,
    voters: np.ndarray,
    votes: np.ndarray,
    rows: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """`voters` and `votes` have a border of one empty block."""
    for band in prange(len(bounds) - 1):
        for y in range(bounds[band], bounds[band + 1]):
            free, block = rows[band, 2], y // _BLOCK + 1
            compare_row(left[y], right[y], disparity[y], rows[band, 0], rows[band, 1])
            _sort_row(right[y], disparity[y], rows[band, 1], unexplained[y], free)
            _vote(left[y], unexplained[y], free, lowest, voters[block], votes[block])
    for band in prange(len(bounds) - 1):
        for top in range(bounds[band], bounds[band + 1], _BLOCK):
            for start in range(0, disparity.shape[1], _BLOCK):
                level = _elected(voters, votes, top // _BLOCK, start // _BLOCK, tallies[band])
                if level >= 0:
                    _bring_forward(left, right, unexplained, top, start, lowest + level, disparity)


@serial
def _sort_row(
    right: np.ndarray, disparity: np.ndarray, mismatch: np.ndarray, unexplained: np.ndarray, free: np.ndarray
) -> None:
    """`free` becomes the mirrored right row, without the pixels that explain a left one."""
    width = len(right)
    for x in range(width):
        free[x] = right[width - 1 - x]
    for x in range(width):
        column = x - disparity[x] + 0.5
        seen = 0 <= column < width
        unexplained[x] = seen and mismatch[x] > _UNEXPLAINED
        if seen and not unexplained[x]:
            free[width - 1 - int(column)] = _TAKEN


@serial
def _vote(
    left: np.ndarray,
    unexplained: np.ndarray,
    free: np.ndarray,
    lowest: int,
    voters: np.ndarray,
    votes: np.ndarray,
) -> None:
    width, levels = len(left), votes.shape[1]
    for x in range(width):
        if unexplained[x]:
            start, grey = width - 1 - x + lowest, left[x]
            first, last = min(max(-start, 0), levels), max(min(width - start, levels), 0)
            candidates, ballot = free[start + first :], votes[x // _BLOCK + 1, first:]
            voters[x // _BLOCK + 1] += 1
            for level in range(last - first):
                ballot[level] += np.uint8(abs(candidates[level] - grey) <= _ALIKE)


@serial
def _elected(voters: np.ndarray, votes: np.ndarray, row: int, column: int, tally: np.ndarray) -> int:
    """The level with most votes in the 3x3 blocks from (`row`, `column`), or -1 if it has too few."""
    if not voters[row + 1, column + 1]:
        return -1
    tally[:], count = 0, 0
    for block in range(9):
        ballot = votes[row + block // 3, column + block % 3]
        count += voters[row + block // 3, column + block % 3]
        for level in range(len(tally)):
            tally[level] += ballot[level]
    best = _most_voted(tally)
    return best if tally[best] >= max(_FEWEST_VOTES, _SMALLEST_SHARE * count) else -1


@inlined
def _most_voted(tally: np.ndarray) -> int:
    """argmax, and the nearest on ties, as one maximum over votes and level packed together."""
    most = np.uint32(0)
    for level in range(len(tally)):
        most = max(most, np.uint32(np.uint32(tally[level]) << 16 | np.uint32(level)))
    return int(most & 0xFFFF)


@serial
def _bring_forward(
    left: np.ndarray,
    right: np.ndarray,
    unexplained: np.ndarray,
    top: int,
    start: int,
    to: int,
    disparity: np.ndarray,
) -> None:
    height, width = disparity.shape
    for y in range(top, min(top + _BLOCK, height)):
        for x in range(max(start, to + 1), min(start + _BLOCK, width, width + to - 1)):
            if unexplained[y, x] and to > disparity[y, x] + _NEARER:
                grey = right[y, x - to]
                # A wire's outline is a blend, anywhere between neighbouring pixels' grey levels.
                before, after = (grey + right[y, x - to - 1]) / 2, (grey + right[y, x - to + 1]) / 2
                if min(grey, before, after) - _ALIKE <= left[y, x] <= max(grey, before, after) + _ALIKE:
                    disparity[y, x] = to
