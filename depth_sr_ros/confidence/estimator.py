"""Rates each pixel of a disparity map."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from depth_sr_ros.confidence.fused.measure import Fused
from depth_sr_ros.confidence.fused.network import ARCHITECTURE, TOLERANCES
from depth_sr_ros.confidence.fused.threshold import automatic_threshold
from depth_sr_ros.confidence.needs import NEEDS
from depth_sr_ros.errors import InputError
from depth_sr_ros.matching.inputs import StereoFrame, checked_frame, checked_map, require_same_size
from depth_sr_ros.models.devices import choose_device
from depth_sr_ros.models.store import Model, load_model, shipped

if TYPE_CHECKING:
    from depth_sr_ros.confidence.measures.evidence import Evidence, Measure


class ConfidenceEstimator:
    """Gives each disparity a confidence in [0, 1]; larger is better.

    `measure` is "fused", another measure's name with or without "+", "external+", or a model file.
    "fused" gives the probability that a disparity is within `tolerance` (1 or 3) pixels of the truth;
    the others only rank the pixels of one frame. `model` is a file that replaces the shipped weights.

    >>> disparity = np.full((40, 60), 12.0)
    >>> disparity[20, 30] = np.nan
    >>> confidence = ConfidenceEstimator()(disparity)
    >>> confidence.shape, float(confidence[20, 30])
    ((40, 60), 0.0)
    """

    def __init__(
        self,
        measure: str | Path = "fused",
        tolerance: int = 3,
        device: str = "auto",
        model: Path | str | None = None,
    ) -> None:
        if isinstance(tolerance, bool) or tolerance not in TOLERANCES:
            raise InputError(f"tolerance must be 1 or 3 pixels, not {tolerance!r}")
        self.tolerance = int(tolerance)
        self.device = choose_device(device)
        self._measure = self._opened(
            _name_or_model(measure), load_model(model, "confidence") if model else None
        )
        self.measure = self._measure.name
        self.needs = self._measure.needs  # out of "costs", "images" and "confidence"
        self.uses = self._measure.uses if isinstance(self._measure, Fused) else self.needs  # if given
        self.uses_costs = "costs" in self.uses
        self.gives_probability = self.measure == ARCHITECTURE

    def __call__(
        self,
        disparity: ArrayLike,
        costs: ArrayLike | None = None,
        *,
        left: ArrayLike | None = None,
        right: ArrayLike | None = None,
        min_disparity: int = 0,
        confidence: ArrayLike | None = None,
    ) -> np.ndarray:
        """(H, W) float32 confidence, 0 where the disparity is invalid.

        `disparity` is (H, W) in pixels, invalid where it is not finite or is below `min_disparity`.
        `costs` is (H, W, D) at any scale, lower is better; channel k is disparity `min_disparity` + k.
        `left` and `right` are the rectified images, by which "fused" sees patterns, plain bars and missed
        wires. `confidence` is the map that "external+" refines.
        """
        frame = checked_frame(
            disparity, costs, left=left, right=right, min_disparity=min_disparity, confidence=confidence
        )
        return self._rate(frame)

    def rate(self, evidence: Evidence) -> np.ndarray:
        """As a call does, for checked input. Estimators given the same evidence share their work."""
        return self._rate(evidence.frame, evidence)

    def can_filter(self, threshold: float | str) -> bool:
        """False for "auto" with a measure that only ranks the pixels of a frame."""
        return self.gives_probability or threshold != "auto"

    def kept(
        self, confidence: np.ndarray, threshold: float | str = "auto", *, disparity: ArrayLike | None = None
    ) -> np.ndarray:
        """(H, W) mask of the pixels of one frame's `confidence` that reach `threshold`.

        "auto" serves only "fused". It is stricter in a frame that is mostly wrong. Given the `disparity`,
        it asks less of thin things that stand before their surroundings, as the node does.
        """
        if not self.can_filter(threshold):
            raise InputError(f"the measure {self.measure} only ranks pixels, so it needs a threshold")
        if threshold != "auto":
            return confidence >= float(threshold)
        if disparity is None:
            return confidence >= automatic_threshold(confidence)
        pixels = checked_map("disparity", disparity)
        require_same_size("confidence", confidence, "disparity", pixels)
        return confidence >= automatic_threshold(confidence, pixels)

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first frame does not wait for them."""
        costs = np.random.default_rng(0).integers(0, 600, (32, 32, 16), np.uint16)
        disparity, image = costs.argmin(2), costs[..., 0]
        self(disparity, costs, left=image, right=image, confidence=image)
        if not self.needs:
            self(disparity)
        if isinstance(self._measure, Fused):
            self(disparity, costs)
            self(disparity, left=image, right=image)

    def _rate(self, frame: StereoFrame, evidence: Evidence | None = None) -> np.ndarray:
        missing = [
            f"{need.description} ({' and '.join(f'{name}=' for name in need.arguments)})"
            for need in (NEEDS[name] for name in sorted(self.needs))
            if any(getattr(frame, name) is None for name in need.arguments)
        ]
        if missing:
            raise InputError(f"the measure {self.measure} needs {' and '.join(missing)}")
        if isinstance(self._measure, Fused):
            rated = self._measure(frame)
        else:
            from depth_sr_ros.confidence.measures.evidence import Evidence

            rated = self._measure(evidence or Evidence(frame))
        return np.where(np.isnan(frame.disparity), np.float32(0), rated)

    def _opened(self, measure: str | Model, model: Model | None) -> Fused | Measure:
        if isinstance(measure, Model) and measure.architecture == ARCHITECTURE and model is None:
            return self._opened(ARCHITECTURE, measure)
        if measure != ARCHITECTURE:
            # Not above: a robot on the default measure need not load the others.
            from depth_sr_ros.confidence.learned.catalogue import open_measure

            return open_measure(measure, self.device, model)
        if model is not None and model.architecture != ARCHITECTURE:
            raise InputError(
                f"the model file holds {model.architecture}, which cannot serve the measure fused"
            )
        return Fused(model or load_model(shipped(ARCHITECTURE), "confidence"), self.tolerance, self.device)


def _name_or_model(measure: str | Path) -> str | Model:
    """Names hold neither dots nor slashes, so whatever does is a file."""
    if isinstance(measure, Path) or {".", "/"} & set(str(measure)):
        return load_model(measure, "confidence")
    return str(measure)
