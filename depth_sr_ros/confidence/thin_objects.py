"""Which pixels of a true disparity map lie on thin objects, the obstacles that a filter loses first."""

from __future__ import annotations

import cv2
import numpy as np

THIN_WIDTH = 8  # pixels, at most
THIN_STEP = 3  # pixels of disparity in front of both sides, at least


def thin_objects(truth: np.ndarray) -> np.ndarray:
    """(H, W) mask of poles, legs and bars in a true disparity map that is NaN where unknown."""
    known, columns = np.isfinite(truth), np.arange(truth.shape[1])
    nearest = np.where(known, truth, np.inf).astype(np.float32)
    # What is unknown beside an object is mostly the background that it hides from the other camera.
    before = np.maximum.accumulate(np.where(known, columns, 0), 1)
    after = np.minimum.accumulate(np.where(known, columns, columns[-1])[:, ::-1], 1)[:, ::-1]
    filled = np.minimum(np.take_along_axis(nearest, before, 1), np.take_along_axis(nearest, after, 1))
    bar = np.ones((1, THIN_WIDTH + 1), np.uint8)
    behind = np.minimum(
        cv2.morphologyEx(filled, cv2.MORPH_OPEN, bar), cv2.morphologyEx(nearest, cv2.MORPH_OPEN, bar.T)
    )
    return truth >= behind + THIN_STEP
