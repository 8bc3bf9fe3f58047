"""Scores confidence measures on stereo pairs with ground truth."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from depth_sr_ros.confidence.estimator import ConfidenceEstimator
from depth_sr_ros.confidence.measures.evidence import Evidence
from depth_sr_ros.confidence.thin_objects import thin_objects
from depth_sr_ros.errors import InputError
from depth_sr_ros.evaluation.confidence_filtering import Filtering
from depth_sr_ros.files.stereo_sets import StereoPair
from depth_sr_ros.matching.inputs import StereoFrame, checked_frame
from depth_sr_ros.matching.matcher import Matcher
from depth_sr_ros.matching.opencv_matchers import block_matching, sgbm
from depth_sr_ros.scoring.sparsification import optimal_auc, scored_pixels, sparsification_curve

DENSITIES = np.linspace(0.01, 1, 100)
_OPENCV: dict[str, Callable[..., np.ndarray]] = {"opencv-sgbm": sgbm, "opencv-bm": block_matching}


@dataclass(frozen=True)
class Trial:
    """How the pairs are matched and judged. None takes each data set's own value."""

    matcher: str = "ad-census"
    with_volume: bool = True
    disparities: int | None = None
    tolerance: int | None = None
    threshold: float | str = "auto"
    device: str = "auto"
    with_images: bool = True


@dataclass
class Ranking:
    """One way to order pixels, over the frames of a data set."""

    aucs: list[float] = field(default_factory=list)
    curves: list[np.ndarray] = field(default_factory=list)  # error rates at DENSITIES

    def add(self, confidence: np.ndarray, wrong: np.ndarray) -> None:
        curve = sparsification_curve(confidence, wrong)
        self.aucs.append(float(curve.mean()))
        self.curves.append(curve[np.ceil(DENSITIES * len(curve)).astype(np.intp) - 1])

    @property
    def auc(self) -> float:
        return float(np.mean(self.aucs))


@dataclass
class SetScores:
    error_rates: list[float] = field(default_factory=list)  # one per scored frame
    optimal_aucs: list[float] = field(default_factory=list)
    rankings: dict[str, Ranking] = field(default_factory=dict)
    filterings: dict[str, Filtering] = field(default_factory=dict)
    probabilities: set[str] = field(default_factory=set)  # the measures that claim to give one

    @property
    def optimal(self) -> float:
        return float(np.mean(self.optimal_aucs))


def score_pairs(pairs: Iterable[StereoPair], measures: Sequence[str], trial: Trial) -> SetScores:
    """AUCs are means over the frames. A frame in which no pixel can be scored is left out."""
    estimator = cache(partial(ConfidenceEstimator, device=trial.device))
    scores = SetScores()
    for pair in pairs:
        tolerance = trial.tolerance or pair.tolerance
        evidence = Evidence(_matched(pair, trial))
        scored, wrong = scored_pixels(evidence.frame.disparity, pair.truth, tolerance)
        if not wrong.size:
            continue
        scores.error_rates.append(float(wrong.mean()))
        scores.optimal_aucs.append(optimal_auc(wrong))
        thin = thin_objects(pair.truth)[scored]
        for name in dict.fromkeys(measures):
            estimate = estimator(name, tolerance)
            whole = estimate.rate(evidence)
            confidence = whole[scored]
            scores.rankings.setdefault(name, Ranking()).add(confidence, wrong)
            if estimate.can_filter(trial.threshold):
                kept = estimate.kept(whole, trial.threshold, disparity=evidence.frame.disparity)[scored]
                filtering = scores.filterings.setdefault(name, Filtering(trial.threshold))
                filtering.add(confidence, kept, wrong, thin)
            if estimate.gives_probability:
                scores.probabilities.add(name)
    if not scores.error_rates:
        raise InputError("no pixel has both a disparity and a ground truth")
    return scores


def _matched(pair: StereoPair, trial: Trial) -> StereoFrame:
    levels = trial.disparities or pair.disparities
    if trial.matcher in _OPENCV:
        if levels % 16:
            raise InputError(f"OpenCV's matchers need disparities to be a multiple of 16, not {levels}")
        disparity, costs = _OPENCV[trial.matcher](pair.left, pair.right, levels), None
    else:
        disparity, costs = Matcher(levels, trial.matcher, device=trial.device)(pair.left, pair.right)
    left, right = (pair.left, pair.right) if trial.with_images else (None, None)
    return checked_frame(disparity, costs if trial.with_volume else None, left=left, right=right)
