"""The "sgm" matcher: census costs, semi-global matching, missed wires, and pixels without a disparity."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.matching.census import census_costs, census_transform
from depth_sr_ros.matching.sgm import jump_penalties, semi_global
from depth_sr_ros.matching.wires import recover_wires

_WINDOW = 3
# Between a true match and a chance one, so that a surface is carried out of the right camera's view
# and no farther one is invented inside it.
_UNSEEN_BITS = 10
_PROBED_ROWS, _PROBE_WIDTH = 5, 8
_CLEARLY_BETTER = 0.9


def census_sgm(
    left: np.ndarray, right: np.ndarray, levels: int, min_disparity: int, check_order: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """(H, W) float32 disparity with NaN, and (H, W, levels) uint16 costs, from float32 grey.

    `check_order` drops the pixels that match better with the cameras exchanged, if the frame does.
    """
    bits, jumps = (census_transform(left), census_transform(right)), jump_penalties(left)

    def search(lowest: int) -> tuple[np.ndarray, np.ndarray]:
        return semi_global(census_costs(*bits, levels, lowest, _WINDOW, _UNSEEN_BITS), jumps)

    found, costs = search(min_disparity)
    disparity = cv2.medianBlur(found, 3) + min_disparity
    recover_wires(left, right, disparity, levels, min_disparity)
    seen_at = np.arange(left.shape[1], dtype=np.float32) - disparity
    disparity[(seen_at < -0.5) | (seen_at > left.shape[1] - 0.5)] = np.nan
    # The paths would otherwise carry a wall across a covered lens.
    disparity[~(bits[0].any(1) & bits[1].any(1))] = np.nan
    # Swapped cameras turn a repeating texture, such as a projector's, into smooth false surfaces.
    if check_order and order_ratio(*bits, levels, min_disparity) < _CLEARLY_BETTER:
        disparity[search(1 - min_disparity - levels)[1].min(2) < costs.min(2)] = np.nan
    return disparity, costs


def order_ratio(left: np.ndarray, right: np.ndarray, levels: int, lowest: int) -> float:
    """Below 1 if two census transforms match better with the cameras exchanged than as they are."""
    return (_fit(left, right, levels, 1 - lowest - levels) + 1) / (_fit(left, right, levels, lowest) + 1)


def _fit(left: np.ndarray, right: np.ndarray, levels: int, lowest: int) -> int:
    """The summed lowest costs of short strips on a few rows of two census transforms."""
    height, width = left.shape
    centres = np.linspace(0, height, _PROBED_ROWS + 2)[1:-1].astype(np.intp)
    rows = (centres[:, None] + np.arange(_WINDOW) - 1).clip(0, height - 1).ravel()
    costs = census_costs(left[rows], right[rows], levels, lowest, _WINDOW)[1::_WINDOW]
    strips = costs[:, : width - width % _PROBE_WIDTH].reshape(_PROBED_ROWS, -1, _PROBE_WIDTH, levels)
    return int(strips.sum(2, np.uint16).min(2).sum())
