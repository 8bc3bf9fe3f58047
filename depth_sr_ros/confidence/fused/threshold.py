"""The thresholds that "fused" filters with unless the user gives one."""

from __future__ import annotations

import cv2
import numpy as np

_WITHOUT_DISPARITY = 0.8
_THIN_IN_FRONT, _BEHIND_AN_OUTLINE, _ELSEWHERE = 0.6, 0.88, 0.7
_STEP = 3  # pixels of disparity between a thing and its background, at least
_THIN_WINDOW = np.ones((11, 11), np.uint8)  # a thing is thin if this fits nowhere into it
_OUTLINE_WINDOW = np.ones((9, 9), np.uint8)
_CREDIBLE = 0.3  # the confidence from which a nearer pixel casts doubt on its neighbours
# A broken rig can show smooth false patches, and only the poor frame around them gives them away.
_MEAN_CONFIDENCES, _IN_POOR_FRAMES = (0.4, 0.6), 0.95


def automatic_threshold(confidence: np.ndarray, disparity: np.ndarray | None = None) -> float | np.ndarray:
    """For a frame's (H, W) probabilities, which are 0 where the disparity is invalid.

    A lost pole and false free space cost a robot more than a false point does. So with the `disparity`,
    a thin thing in front needs less confidence, and the background just beside something nearer needs more.
    """
    valid = confidence > 0
    mean = confidence.sum() / max(np.count_nonzero(valid), 1)

    def raised(threshold: float) -> float:
        return float(np.interp(mean, _MEAN_CONFIDENCES, (_IN_POOR_FRAMES, threshold)))

    if disparity is None:
        return raised(_WITHOUT_DISPARITY)
    known = np.isfinite(disparity)
    background = cv2.morphologyEx(np.where(valid & known, disparity, np.inf), cv2.MORPH_OPEN, _THIN_WINDOW)
    nearest = cv2.dilate(np.where((confidence > _CREDIBLE) & known, disparity, -np.inf), _OUTLINE_WINDOW)
    thresholds = np.full(disparity.shape, raised(_ELSEWHERE), np.float32)
    thresholds[disparity <= nearest - _STEP] = raised(_BEHIND_AN_OUTLINE)
    thresholds[disparity >= background + _STEP] = raised(_THIN_IN_FRONT)
    return thresholds
