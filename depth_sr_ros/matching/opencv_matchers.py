"""OpenCV's matchers, which stereo_image_proc runs. They keep no cost volume."""

from __future__ import annotations

import cv2
import numpy as np


def sgbm(
    left: np.ndarray, right: np.ndarray, levels: int, min_disparity: int = 0, block: int = 5, **settings: int
) -> np.ndarray:
    """(H, W) float32 pixels, NaN without a match, from uint8 grey. `settings` go to StereoSGBM_create."""
    usual = {"P1": 8 * block**2, "P2": 32 * block**2, "uniquenessRatio": 10}
    usual["mode"] = cv2.STEREO_SGBM_MODE_SGBM_3WAY
    return _pixels(cv2.StereoSGBM_create(min_disparity, levels, block, **usual | settings), left, right)


def block_matching(
    left: np.ndarray,
    right: np.ndarray,
    levels: int,
    min_disparity: int = 0,
    block: int = 15,
    uniqueness: int = 15,
) -> np.ndarray:
    """As `sgbm`, with StereoBM. `levels` is a multiple of 16."""
    matcher = cv2.StereoBM_create(levels, block)
    matcher.setMinDisparity(min_disparity)
    matcher.setUniquenessRatio(uniqueness)
    return _pixels(matcher, left, right)


def _pixels(matcher: cv2.StereoMatcher, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    lowest = matcher.getMinDisparity()
    # OpenCV matches only the columns that see the whole range, and fails if they are too few.
    if left.shape[1] - abs(lowest) - matcher.getNumDisparities() <= matcher.getBlockSize():
        return np.full(left.shape, np.nan, np.float32)
    disparity = matcher.compute(left, right) / np.float32(16)
    disparity[disparity < lowest] = np.nan
    return disparity
