"""Cues from the disparity map alone. They hold differences, so they carry over between cameras."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.kernels import inlined, serial

DISPARITY_CUES = 10
BORDER = 18
INVALID = np.float32(-1e6)  # agrees with nothing valid, and unlike NaN needs no test
# Three rings of neighbours as (down, across); each is paired with the one opposite.
_RINGS = np.array([
    [(0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0), (2, 2), (2, -2)],
    [(0, 4), (4, 0), (3, 3), (3, -3), (2, 6), (2, -6), (6, 3), (6, -3)],
    [(0, 10), (10, 0), (7, 8), (7, -8), (3, 18), (3, -18), (14, 8), (14, -8)],
])  # fmt: skip
_RING_TOLERANCES = np.array([2, 3, 5], np.float32)
_ZERO, _ONE = np.float32(0), np.float32(1)


def bordered(disparity: np.ndarray) -> np.ndarray:
    """(H, W) float32 with `BORDER` more pixels on each side, and `INVALID` there and in place of NaN."""
    padded = cv2.copyMakeBorder(disparity, *[BORDER] * 4, cv2.BORDER_CONSTANT, value=float(INVALID))
    return cv2.patchNaNs(padded, float(INVALID))


@inlined
def squashed(value: float, half: float) -> np.float32:
    """Keeps the sign and maps onto (-2, 2), with `half` going to 1."""
    return np.float32(2) * np.float32(value) / (abs(np.float32(value)) + np.float32(half))


@serial
def disparity_cues(padded: np.ndarray, y: int, min_disparity: int, planes: np.ndarray) -> None:
    """Write the cues of row `y` of a bordered map to the first rows of `planes`, (cues, W)."""
    row = padded[y, BORDER:-BORDER]
    unused = planes[9]
    _ring_cues(padded, y, 0, planes[0], planes[1], unused)
    _ring_cues(padded, y, 1, planes[2], planes[3], planes[4])
    _ring_cues(padded, y, 2, planes[5], unused, planes[6])
    _steps(row, padded[y, BORDER - 1 :], planes[7])
    _steps(row, padded[y - 1, BORDER:], planes[8])
    # A blind matcher settles on its first level, or on the right image's border.
    limits = planes[9]
    for x in range(len(row)):
        at_first_level = np.float32(2 + min_disparity / 2) - np.float32(0.5) * row[x]
        at_border = _ONE - min(max((np.float32(x) - row[x]) / np.float32(16), -_ONE), _ONE)
        limits[x] = at_first_level if at_first_level > 0 else -at_border


@inlined
def _agreement(gap: np.float32) -> np.float32:
    return max(_ONE - gap * gap, _ZERO)


@serial
def _ring_cues(
    padded: np.ndarray, y: int, ring: int, support: np.ndarray, pull: np.ndarray, flatness: np.ndarray
) -> None:
    """How many neighbours agree, where their mean lies, and how many opposite pairs span a plane with it."""
    row, unit = padded[y, BORDER:-BORDER], _ONE / _RING_TOLERANCES[ring]
    for x in range(len(row)):
        support[x] = pull[x] = flatness[x] = 0
    for tap in range(_RINGS.shape[1]):
        down, across = _RINGS[ring, tap, 0], _RINGS[ring, tap, 1]
        ahead, behind = padded[y + down, BORDER + across :], padded[y - down, BORDER - across :]
        for x in range(len(row)):
            first, second = (ahead[x] - row[x]) * unit, (behind[x] - row[x]) * unit
            support[x] += _agreement(first) + _agreement(second)
            pull[x] += _agreement(first) * first + _agreement(second) * second
            flatness[x] += _agreement(np.float32(1.5) * (first + second))
    for x in range(len(row)):
        pull[x] *= np.float32(8) / (support[x] + _ONE)
        support[x] = support[x] * np.float32(1 / 8) - _ONE
        flatness[x] = flatness[x] * np.float32(1 / 4) - _ONE


@serial
def _steps(row: np.ndarray, neighbours: np.ndarray, steps: np.ndarray) -> None:
    for x in range(len(row)):
        steps[x] = squashed(row[x] - neighbours[x], 2)
