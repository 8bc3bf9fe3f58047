"""Rank normalisation, which makes confidence maps of any scale and distribution look alike."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.kernels import prange, read_only, serial, threaded

_QUANTILES = 255  # one short of a power of two, for the binary search
_SAMPLES = 1 << 15


def ranks(confidence: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """(H, W) float32 share of the frame's pixels that are less confident, ties counting half.

    It moves in steps of 1/255, and is NaN where the confidence or the disparity is.
    """
    values = np.where(np.isnan(disparity), np.float32(np.nan), confidence).astype(np.float32, copy=False)
    known = values[~np.isnan(values)]
    if not len(known):
        return values
    if len(known) > _SAMPLES:
        # Multiples of the golden ratio never fall in step with the image's columns.
        known = known[(np.arange(_SAMPLES) * 0.6180339887498949 % 1 * len(known)).astype(np.intp)]
    quantiles = np.sort(known)[(2 * np.arange(_QUANTILES) + 1) * len(known) // (2 * _QUANTILES)]
    tied = (np.searchsorted(quantiles, quantiles) + np.searchsorted(quantiles, quantiles, "right")) / 2
    _rank(read_only(quantiles), tied.astype(np.float32), values)
    return values


@threaded
def _rank(quantiles: np.ndarray, tied: np.ndarray, values: np.ndarray) -> None:
    for y in prange(len(values)):
        _rank_row(quantiles, tied, values[y])


@serial
def _rank_row(quantiles: np.ndarray, tied: np.ndarray, values: np.ndarray) -> None:
    for x in range(len(values)):
        value, below = values[x], np.uint64(0)
        for bit in range(7, -1, -1):
            below += np.uint64(quantiles[below + np.uint64((1 << bit) - 1)] < value) << np.uint64(bit)
        nearest = min(below, np.uint64(_QUANTILES - 1))
        rank = tied[nearest] if quantiles[nearest] == value else np.float32(below)
        values[x] = rank / _QUANTILES if value == value else value
