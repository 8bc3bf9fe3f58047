"""Cues from the two images, pixel by pixel. They see what is narrower than a matcher's window."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.confidence.fused.disparity_cues import squashed
from depth_sr_ros.kernels import serial
from depth_sr_ros.matching.brightness import compare_row

PIXEL_CUES = 4
ROW_MARGIN = 13  # columns on each side of a pixel over which its row's texture is compared
_SHORTEST_BLANK = 48  # pixels
_ONE = np.float32(1)


@serial
def pixel_cues(
    left: np.ndarray, right: np.ndarray, y: int, disparity: np.ndarray, rows: np.ndarray, planes: np.ndarray
) -> None:
    """Write the cues of row `y` of two levelled images to `planes`, (cues, W).

    `rows` is scratch: (3, W + 2 `ROW_MARGIN`).
    """
    row, above, width = left[y], left[max(y - 1, 0)], left.shape[1]
    mismatch, across, down, agreement = planes[0], planes[1], planes[2], planes[3]
    matched = agreement
    compare_row(row, right[y], disparity, matched, mismatch)
    rows[:2] = 0
    products, energies = rows[0, ROW_MARGIN + 1 :], rows[1, ROW_MARGIN + 1 :]
    for x in range(width - 2):
        ours, theirs = squashed(row[x + 2] - row[x], 8), squashed(matched[x + 2] - matched[x], 8)
        products[x], energies[x] = ours * theirs, ours * ours + theirs * theirs
    _window_sums(rows[0], rows[2])
    _window_sums(rows[1], rows[2])
    products, energies, steps = rows[0], rows[1], across[1:]
    for x in range(width):
        # Only texture along the row fixes a disparity, and noise does not correlate between the views.
        agreement[x] = np.float32(6) * products[x] / (energies[x] + np.float32(0.2)) - _ONE
    for x in range(width):
        mismatch[x] = np.float32(1.5) * squashed(mismatch[x], 6) - np.float32(0.5)
        down[x] = squashed(abs(row[x] - above[x]), 6) - _ONE
    across[0] = 0
    for x in range(width - 1):
        steps[x] = squashed(abs(row[x + 1] - row[x]), 6) - _ONE


@serial
def clear_blank_runs(image: np.ndarray, confidence: np.ndarray) -> None:
    """Where a third of a row is black or blown out, the camera saw nothing, however smooth the disparity.

    The network judges shorter runs by their surroundings.
    """
    shortest = max(image.shape[1] // 3, _SHORTEST_BLANK)
    for y in range(len(image)):
        row, start = image[y], 0
        for x in range(1, len(row) + 1):
            if x == len(row) or row[x] != row[start]:
                if x - start >= shortest:
                    confidence[y, start:x] = 0
                start = x


@serial
def _window_sums(values: np.ndarray, spare: np.ndarray) -> None:
    """Replace each value by the sum of the 27 from it on."""
    for x in range(len(values) - 2):
        spare[x] = values[x] + values[x + 1] + values[x + 2]
    for x in range(len(values) - 2 * ROW_MARGIN):
        total = np.float32(0)
        for third in range(9):
            total += spare[x + 3 * third]
        values[x] = total
