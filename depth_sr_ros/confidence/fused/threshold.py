"""The thresholds that "fused" filters with unless the user gives one."""

from __future__ import annotations

import cv2
import numpy as np

_USUAL, _IN_FRONT = 0.8, 0.4
_WINDOW, _STEP = 15, 3  # a pixel is in front if no square this wide around it is within this disparity
# A broken rig can show smooth false patches, and only the poor frame around them gives them away.
_MEAN_CONFIDENCES, _IN_POOR_FRAMES = (0.4, 0.6), 0.95


def automatic_threshold(confidence: np.ndarray, disparity: np.ndarray | None = None) -> float | np.ndarray:
    """For a frame's (H, W) probabilities, which are 0 where the disparity is invalid.

    Losing a pole costs a robot more than a false point does. So with the `disparity`, each pixel has its
    own threshold, and a narrow thing before its surroundings needs less confidence.
    """
    valid = confidence > 0
    mean = confidence.sum() / max(np.count_nonzero(valid), 1)
    usual, in_front = (
        float(np.interp(mean, _MEAN_CONFIDENCES, (_IN_POOR_FRAMES, each))) for each in (_USUAL, _IN_FRONT)
    )
    if disparity is None:
        return usual
    known = np.where(valid, disparity, np.float32(np.inf))
    behind = cv2.morphologyEx(known, cv2.MORPH_OPEN, np.ones((_WINDOW, _WINDOW), np.uint8))
    return np.where(disparity >= behind + _STEP, np.float32(in_front), np.float32(usual))
