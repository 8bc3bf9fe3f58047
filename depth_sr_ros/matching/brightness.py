"""Comparing the two views' grey levels pixel by pixel, whatever each camera's gain and exposure."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.kernels import serial

CONTRAST = 40  # the mean absolute deviation of a levelled image
_SAMPLE_STEP = 4  # pixels
_OFFSET_WINDOW = 11  # samples
_LARGEST_OFFSET = 12  # a larger difference is a wrong match, not the cameras'
_CHECKED_ROWS, _CHECKED_SHIFTS, _CLEARLY_BETTER = 24, (0, -5, -2, 2, 5), 0.97
_AROUND = np.array([(0, 1), (0, -1), (0, 2), (0, -2), (1, 1), (1, -1), (-1, 1), (-1, -1)])  # down, across
_FEWEST_SURE_MATCHES = 100
_HALF = np.float32(0.5)


def levelled_pair(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both (H, W) float32 images about 0 and at `CONTRAST`, so that matching pixels are about equal.

    What vignetting and glare add to one view is taken from `disparity`, which is NaN where invalid.
    """
    left, right = _levelled(left), _levelled(right)
    _equalise(left, right, disparity)
    sampled = np.s_[::_SAMPLE_STEP, ::_SAMPLE_STEP]
    rows, columns = np.ogrid[: len(left) : _SAMPLE_STEP, : left.shape[1] : _SAMPLE_STEP]
    seen_at = columns - disparity[sampled] + 0.5
    seen = (seen_at >= 0) & (seen_at < left.shape[1])
    gaps = left[sampled] - right[rows, np.where(seen, seen_at, 0).astype(np.intp)]
    offsets = cv2.blur(seen * gaps.clip(-_LARGEST_OFFSET, _LARGEST_OFFSET), (_OFFSET_WINDOW, _OFFSET_WINDOW))
    left -= cv2.resize(offsets, left.shape[::-1])
    return left, right


def _equalise(left: np.ndarray, right: np.ndarray, disparity: np.ndarray) -> None:
    """Fit `right` to `left` on sure matches alone, since a lamp or a hand may be in only one view."""
    height, width = left.shape
    grid = np.arange(1, height - 1, height // 48 + 1), np.arange(2, width - 2, width // 96 + 1)
    y, x = (each.ravel() for each in np.meshgrid(*grid, indexing="ij"))
    column = x - disparity[y, x] + 0.5
    seen = (column >= 2) & (column < width - 2)
    y, columns = y[seen], (x[seen], column[seen].astype(np.intp))
    ours, theirs = (
        image[y + _AROUND[:, :1], at + _AROUND[:, 1:]] > image[y, at]
        for image, at in zip((left, right), columns, strict=True)
    )
    sure = (ours == theirs).all(0) & ours.any(0)
    if sure.sum() < _FEWEST_SURE_MATCHES:
        return
    wanted, found = left[y, columns[0]][sure], right[y, columns[1]][sure]
    spreads = [np.abs(each - each.mean()).mean() for each in (wanted, found)]
    if min(spreads) > CONTRAST / 10:
        right *= spreads[0] / spreads[1]
        right += wanted.mean() - found.mean() * spreads[0] / spreads[1]


def _levelled(image: np.ndarray) -> np.ndarray:
    sample = image[:: len(image) // 64 + 1, :: image.shape[1] // 128 + 1].astype(np.float64)
    spread = np.abs(sample - sample.mean()).mean()
    gain = min(CONTRAST / spread, 1e30) if spread else 0.0
    with np.errstate(over="ignore"):
        levelled = image * np.float32(gain)
        levelled -= np.float32(sample.mean() * gain)
    return levelled.clip(-25 * CONTRAST, 25 * CONTRAST, out=levelled)


@serial
def compare_row(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray, matched: np.ndarray, mismatch: np.ndarray
) -> None:
    """Write the right row's grey level at each left pixel's match, and how far the left pixel's is from it.

    The mismatch leaves out what half a pixel of disparity would explain. A match outside the row, or
    NaN, is taken at the row's end.
    """
    last = np.float32(len(right) - 1)
    for x in range(len(left)):
        column = np.float32(x) - disparity[x]
        column = min(column, last) if column > 0 else np.float32(0)
        before = np.uintp(np.int32(column))
        slope = right[min(before + np.uintp(1), np.uintp(len(right) - 1))] - right[before]
        matched[x] = right[before] + slope * (column - np.float32(np.int32(column)))
        mismatch[x] = max(abs(left[x] - matched[x]) - _HALF * abs(slope), np.float32(0))


def explains(left: np.ndarray, right: np.ndarray, disparity: np.ndarray) -> bool:
    """Whether `disparity` relates two grey images better than it would a few pixels to either side.

    One of another view or with an offset does not. All are (H, W); a map of only NaN passes.
    """
    rows = np.s_[:: len(left) // _CHECKED_ROWS + 1]
    ours, theirs = (np.diff(_levelled(image[rows]), axis=1, append=0) for image in (left, right))
    y, x = np.nonzero(np.isfinite(disparity[rows]))
    columns = x - disparity[rows][y, x] + 0.5
    at_it, *beside = (
        np.abs(ours[y, x] - theirs[y, (columns + shift).clip(0, left.shape[1] - 1).astype(np.intp)]).sum()
        for shift in _CHECKED_SHIFTS
    )
    return bool(at_it <= _CLEARLY_BETTER * np.median(beside) and at_it <= min(beside))
