"""What a threshold on a confidence keeps, and whether the confidence is a true probability."""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np

THIN_WIDTH = 8  # pixels, at most
THIN_STEP = 3  # pixels of disparity in front of both sides, at least
_CALIBRATION_BINS = 15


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


@dataclass
class Filtering:
    """Counts over all the scored pixels of a data set."""

    threshold: float
    kept: np.ndarray = field(default_factory=lambda: np.zeros(3))  # right, wrong, right on thin objects
    seen: np.ndarray = field(default_factory=lambda: np.zeros(3))
    surplus: np.ndarray = field(default_factory=lambda: np.zeros(_CALIBRATION_BINS))

    def add(self, confidence: np.ndarray, wrong: np.ndarray, thin: np.ndarray) -> None:
        """Each is (N,), over one frame's scored pixels."""
        groups = np.stack([~wrong, wrong, thin & ~wrong])
        self.seen += groups.sum(1)
        self.kept += (groups & (confidence >= self.threshold)).sum(1)
        bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.intp)
        self.surplus += np.bincount(bins, confidence - ~wrong, _CALIBRATION_BINS)

    @property
    def kept_shares(self) -> np.ndarray:
        """Of the right pixels, the wrong ones and the right ones on thin objects; NaN without any."""
        return self.kept / np.where(self.seen > 0, self.seen, np.nan)

    @property
    def calibration_error(self) -> float:
        """The expected calibration error, over bins of equal width."""
        return float(np.abs(self.surplus).sum() / self.seen[:2].sum())
