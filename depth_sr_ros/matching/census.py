"""Census matching costs: Hamming distances of 5x5 census strings, summed over a square window."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.kernels import bands, bit_count, inlined, prange, serial, threaded

CENSUS_BITS = 24


def census_transform(image: np.ndarray) -> np.ndarray:
    """(H, W) uint32 from float32 grey: one bit for each 5x5 neighbour, set where it is darker."""
    bits = np.zeros(image.shape, np.uint32)
    _census(cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_REPLICATE), bits)
    return bits


def census_costs(
    left: np.ndarray,
    right: np.ndarray,
    levels: int,
    min_disparity: int = 0,
    window: int = 5,
    outside: int = CENSUS_BITS,
) -> np.ndarray:
    """(H, W, levels) costs of two census transforms: uint16 for a 5x5 window, uint8 for 3x3.

    A match that falls outside the right image differs in `outside` bits.
    """
    height, width = left.shape
    radius = window // 2
    costs = np.empty((height, width, levels), {3: np.uint8, 5: np.uint16}[window])
    rows, columns = (np.pad(np.arange(size), radius, mode="reflect") for size in (height, width))
    bounds = bands(height)
    scratch = np.zeros((len(bounds) - 1, window + 1, len(columns), levels), np.uint8)
    mirrored = np.ascontiguousarray(right[:, ::-1])
    _window_costs(left, mirrored, min_disparity, outside, rows, columns, bounds, scratch, costs)
    return costs


@serial
def _census(padded: np.ndarray, bits: np.ndarray) -> None:
    for y in range(len(bits)):
        row, centres = bits[y], padded[y + 2, 2:]
        for offset in range(25):
            neighbours = padded[y + offset // 5, offset % 5 :]
            for x in range(len(row)):
                row[x] = np.uint32(row[x] << 1) | np.uint32(neighbours[x] < centres[x])


@threaded
def _window_costs(
    left: np.ndarray,
    mirrored: np.ndarray,
    min_disparity: int,
    outside: int,
    rows: np.ndarray,
    columns: np.ndarray,
    bounds: np.ndarray,
    scratch: np.ndarray,
    costs: np.ndarray,
) -> None:
    for band in prange(len(scratch)):
        sums, recent = scratch[band, 0], scratch[band, 1:]
        window = len(recent)
        for y in range(bounds[band], bounds[band + 1] + window - 1):
            _slide_down(
                left[rows[y]], mirrored[rows[y]], min_disparity, outside, columns, recent[y % window], sums
            )
            if y - window + 1 >= bounds[band]:
                _sum_across(sums.reshape(-1), costs.shape[2], window, costs[y - window + 1].reshape(-1))


@inlined
def _replace(oldest: np.ndarray, sums: np.ndarray, level: int, distance: int) -> None:
    sums[level] += np.uint8(distance - oldest[level])
    oldest[level] = distance


@serial
def _slide_down(
    left: np.ndarray,
    mirrored: np.ndarray,
    min_disparity: int,
    outside: int,
    columns: np.ndarray,
    oldest: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Swap the oldest row of Hamming distances in the column sums for this row's."""
    width, levels = len(left), sums.shape[1]
    for slot in range(len(columns)):
        bits, start = left[columns[slot]], width - 1 - columns[slot] + min_disparity
        first, last = min(max(-start, 0), levels), max(min(width - start, levels), 0)
        candidates, old, total = mirrored[start + first :], oldest[slot, first:], sums[slot, first:]
        for level in range(last - first):
            _replace(old, total, level, np.uint8(bit_count(np.uint32(bits ^ candidates[level]))))
        for part in (slice(0, first), slice(last, levels)):
            old, total = oldest[slot][part], sums[slot][part]
            for level in range(len(old)):
                _replace(old, total, level, np.uint8(outside))


@serial
def _sum_across(sums: np.ndarray, levels: int, window: int, costs: np.ndarray) -> None:
    second, third, fourth, fifth = sums[levels:], sums[2 * levels :], sums[3 * levels :], sums[4 * levels :]
    for cell in range(len(costs)):
        total = sums[cell] + second[cell] + third[cell]
        costs[cell] = total + fourth[cell] + fifth[cell] if window == 5 else total
