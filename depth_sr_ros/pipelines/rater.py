"""The confidence settings applied to arrays. The node, replay and `depth-sr confidence` share this."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from depth_sr_ros.confidence.estimator import ConfidenceEstimator
from depth_sr_ros.pipelines.matcher import open_matcher
from depth_sr_ros.pipelines.settings import ConfidenceSettings


@dataclass
class Readings:
    """One frame's arrays, as a ConfidenceEstimator takes them."""

    disparity: np.ndarray
    min_disparity: int
    costs: np.ndarray | None = None
    left: np.ndarray | None = None
    right: np.ndarray | None = None
    confidence: np.ndarray | None = None  # from elsewhere, in its own polarity


class Rater:
    def __init__(self, settings: ConfidenceSettings) -> None:
        model = settings.confidence_model or None
        self.estimator = ConfidenceEstimator(settings.measure, settings.tolerance, settings.device, model)
        self.matcher = open_matcher(settings) if settings.matcher else None
        self._lower_is_better = settings.external_polarity == "lower_is_better"
        # What the measure needs or can use from outside, as keys of NEEDS.
        own = {"costs"} if self.matcher else set()
        self.needs = sorted(self.estimator.needs - own)
        self.can_use = sorted(self.estimator.uses - self.estimator.needs - own)

    def __call__(self, readings: Readings) -> np.ndarray:
        """(H, W) float32 confidence."""
        if readings.confidence is not None and self._lower_is_better:
            readings = replace(readings, confidence=-readings.confidence.astype(np.float32))
        return self.estimator(**vars(readings))
