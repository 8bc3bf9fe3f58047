"""Statistics of the disparities in a square window, from one sliding histogram."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from depth_sr_ros.kernels import bands, prange, serial, threaded

_BINS = 2048


class WindowStatistics(NamedTuple):
    """(H, W) float32 maps over the window's valid pixels, which the image's border clips."""

    agreement: np.ndarray  # share with the centre's disparity
    scattering: np.ndarray  # -ln(distinct disparities / pixels)
    median: np.ndarray  # the lower of two middles
    deviation: np.ndarray  # |centre - median|
    variance: np.ndarray


def window_statistics(levels: np.ndarray, width: int) -> WindowStatistics:
    """`levels` is (H, W) disparity above the minimum, rounded here. Where it is NaN every map is 0."""
    bins = np.where(np.isnan(levels), -1, np.rint(levels).clip(0, _BINS - 1)).astype(np.int16)
    columns = np.pad(bins, ((width // 2, width // 2), (width, width)), constant_values=-1).T.copy()
    bounds = bands(len(levels))
    out = np.zeros((len(WindowStatistics._fields), *levels.shape), np.float32)
    _statistics(columns, width, bounds, np.zeros((len(bounds), _BINS), np.int32), out)
    np.log(out[1], out=out[1], where=out[1] > 0)
    return WindowStatistics(*out)


@threaded
def _statistics(
    columns: np.ndarray, width: int, bounds: np.ndarray, histograms: np.ndarray, out: np.ndarray
) -> None:
    for band in prange(len(bounds) - 1):
        for y in range(bounds[band], bounds[band + 1]):
            _slide(columns, width, y, histograms[band], out)


@serial
def _slide(columns: np.ndarray, width: int, y: int, histogram: np.ndarray, out: np.ndarray) -> None:
    """Run the window along row `y` and off its end, which leaves the histogram empty again."""
    count = distinct = total = squares = median = below = 0
    for entering in range(width, len(columns)):
        for column, change in ((entering - width, -1), (entering, 1)):
            for level in columns[column, y : y + width]:
                if level >= 0:
                    before = histogram[np.uint16(level)]
                    histogram[np.uint16(level)] = before + change
                    distinct += (before == 0) - (before + change == 0)
                    count, below = count + change, below + change * (level < median)
                    total, squares = total + change * level, squares + change * level * level
        centre = columns[entering - width // 2, y + width // 2]
        if centre < 0:
            continue
        while below > (count - 1) // 2:
            median -= 1
            below -= histogram[median]
        while below + histogram[median] <= (count - 1) // 2:
            below += histogram[median]
            median += 1
        x = entering - width // 2 - width
        out[0, y, x], out[1, y, x] = histogram[centre] / count, count / distinct
        out[2, y, x], out[3, y, x] = median, abs(centre - median)
        out[4, y, x] = (count * squares - total * total) / (count * count)
