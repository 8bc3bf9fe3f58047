"""What a threshold on a confidence keeps, and whether the confidence is a true probability."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

_CALIBRATION_BINS = 15


@dataclass
class Filtering:
    """Counts over all the scored pixels of a data set."""

    threshold: float | str
    kept: np.ndarray = field(default_factory=lambda: np.zeros(3))  # right, wrong, right on thin objects
    seen: np.ndarray = field(default_factory=lambda: np.zeros(3))
    surplus: np.ndarray = field(default_factory=lambda: np.zeros(_CALIBRATION_BINS))

    def add(self, confidence: np.ndarray, kept: np.ndarray, wrong: np.ndarray, thin: np.ndarray) -> None:
        """Each is (N,), over one frame's scored pixels."""
        groups = np.stack([~wrong, wrong, thin & ~wrong])
        self.seen += groups.sum(1)
        self.kept += (groups & kept).sum(1)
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
