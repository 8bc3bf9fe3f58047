"""What each forest sees of a pixel. docs/measures.md says how far these follow their papers."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from depth_sr_ros.confidence.learned.windows import window_statistics
from depth_sr_ros.confidence.measures import formulas
from depth_sr_ros.confidence.measures.evidence import Evidence
from depth_sr_ros.matching.census import census_costs, census_transform
from depth_sr_ros.matching.inputs import StereoFrame
from depth_sr_ros.matching.winners import winners

_WIDTHS = (5, 7, 9, 11)
_BORDER = 5
_RAY = 4
_SMALL_STEP_PENALTY, _JUMP_PENALTY = 0.2, 0.5


class FeatureSet(NamedTuple):
    needs: frozenset[str]
    size: int
    maps: Callable[[Evidence], list[np.ndarray]]  # `size` finite (H, W) maps


def _ensemble(evidence: Evidence) -> list[np.ndarray]:
    """Haeusler, Nair and Kondermann 2013."""
    size = evidence.frame.disparity.shape[::-1]
    maps = [*_named(evidence, "lrc"), _path_energy(evidence)]
    for view in (evidence, _rematched(evidence, 2), _rematched(evidence, 4)):
        levels, minima = _levels(view), view.minima
        slope = np.hypot(_gradient(levels, 1, 0), _gradient(levels, 0, 1))
        ambiguity = np.abs(minima.best_level - minima.second_level)
        at_scale = [*_named(view, "pkr nem per"), _texture(view), slope, ambiguity, _zero_mean_sad(view)]
        maps += [cv2.resize(values, size, interpolation=cv2.INTER_NEAREST) for values in at_scale]
    return maps


def _gcp(evidence: Evidence) -> list[np.ndarray]:
    """Spyropoulos, Komodakis and Mordohai 2014."""
    interior = np.zeros(evidence.frame.disparity.shape, np.float32)
    interior[_BORDER:-_BORDER, _BORDER:-_BORDER] = 1
    return [
        *_named(evidence, "msm mmn lrd"),
        formulas.aml(evidence, sigma=0.2),
        formulas.left_right_gap(evidence) <= 1,
        interior,
        _distance_to_edge(evidence),
        np.minimum(window_statistics(_levels(evidence, np.nan), 5).deviation, 2),
    ]


def _lev(evidence: Evidence) -> list[np.ndarray]:
    """Park and Yoon 2015."""
    height, width = evidence.frame.disparity.shape
    whole_range_seen = np.arange(width) >= evidence.frame.min_disparity + evidence.levels - 1
    maps = [
        *_named(evidence, "pkr pkrn msm wmn mlm per nem lrd lc lrc"),
        evidence.minima.rival - evidence.minima.best,
        _distance_to_edge(evidence),
        _texture(evidence),
        np.broadcast_to(whole_range_seen, (height, width)),
    ]
    for window in _WIDTHS:
        statistics = window_statistics(_levels(evidence, np.nan), window)
        maps += [statistics.variance, statistics.deviation]
    return maps


def _o1(evidence: Evidence) -> list[np.ndarray]:
    """Poggi and Mattoccia 2016."""
    levels = _levels(evidence, np.nan)
    return [values for window in _WIDTHS for values in window_statistics(levels, window)]


FEATURES = {
    "ensemble": FeatureSet(frozenset({"costs", "images"}), 23, _ensemble),
    "gcp": FeatureSet(frozenset({"costs"}), 8, _gcp),
    "lev": FeatureSet(frozenset({"costs", "images"}), 22, _lev),
    "o1": FeatureSet(frozenset(), 20, _o1),
}


def _named(evidence: Evidence, names: str) -> list[np.ndarray]:
    return [formulas.MEASURES[name](evidence) for name in names.split()]


def _levels(evidence: Evidence, invalid: float = 0) -> np.ndarray:
    levels = evidence.frame.disparity - np.float32(evidence.frame.min_disparity)
    return np.where(np.isnan(levels), np.float32(invalid), levels)


def _rematched(evidence: Evidence, factor: int) -> Evidence:
    """The pair shrunk by `factor` and matched again by AD-CENSUS."""
    size = [-(-side // factor) for side in evidence.frame.disparity.shape[::-1]]
    left, right = (cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in evidence.images)
    lowest, levels = evidence.frame.min_disparity // factor, max(-(-evidence.levels // factor), 2)
    costs = census_costs(census_transform(left), census_transform(right), levels, lowest)
    return Evidence(StereoFrame(winners(costs) + lowest, costs, left, right, lowest))


def _gradient(values: np.ndarray, across: int, down: int) -> np.ndarray:
    return cv2.Sobel(values, -1, across, down, ksize=1, scale=0.5)


def _contrast(evidence: Evidence) -> float:
    """The left image's deviation: dividing by it makes 8-bit, 16-bit and float images alike."""
    return float(cv2.meanStdDev(evidence.images[0])[1].item()) or 1.0


def _texture(evidence: Evidence) -> np.ndarray:
    return np.abs(_gradient(evidence.images[0], 1, 0)) / _contrast(evidence)


def _distance_to_edge(evidence: Evidence) -> np.ndarray:
    blurred = cv2.blur(_levels(evidence).clip(0, 255).astype(np.uint8), (3, 3))
    return np.minimum(cv2.distanceTransform(~cv2.Canny(blurred, 50, 150), cv2.DIST_L2, 3), 255)


def _zero_mean_sad(evidence: Evidence) -> np.ndarray:
    """Between the 5x5 windows around each pixel and around its match."""
    left, right = evidence.images
    offset = cv2.blur(left, (5, 5)) - evidence.at_match(cv2.blur(right, (5, 5)))
    (height, width), total = left.shape, np.zeros_like(left)
    left, right = (np.pad(image, 2, mode="edge") for image in (left, right))
    corners = evidence.match[0] + 4 * np.arange(height)[:, None]
    for y, x in np.ndindex(5, 5):
        matched = right.ravel()[y * (width + 4) + x :].take(corners)
        total += cv2.absdiff(left[y : y + height, x : x + width], matched + offset)
    return total / _contrast(evidence)


def _path_energy(evidence: Evidence) -> np.ndarray:
    """SGM's energy of the chosen disparities, along eight short rays from each pixel."""
    levels = np.pad(evidence.minima.best_level, 1, mode="edge")
    energy = np.zeros_like(evidence.minima.best)
    for down, across in ((y - 1, x - 1) for y, x in np.ndindex(3, 3) if (y, x) != (1, 1)):
        step = np.abs(levels - np.roll(levels, (down, across), (0, 1)))[1:-1, 1:-1]
        penalty = np.minimum(step, 2) * _SMALL_STEP_PENALTY
        penalty[step > 1] = _JUMP_PENALTY
        ray = np.zeros((2 * _RAY + 1, 2 * _RAY + 1), np.float32)
        ray[_RAY + down * np.arange(1, _RAY + 1), _RAY + across * np.arange(1, _RAY + 1)] = 1
        energy += cv2.filter2D(evidence.minima.best + penalty, -1, ray, borderType=cv2.BORDER_REPLICATE)
    return energy
