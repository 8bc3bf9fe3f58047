"""The hand-crafted measures, each ending in an increasing map into [0, 1]. See docs/measures.md."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.confidence.measures.evidence import Evidence, Measure
from depth_sr_ros.kernels import serial

_EPSILON = 0.1
_DSM_EPSILON = 0.001
_MLM_SIGMA, _AML_SIGMA, _PER_WIDTH = 0.3, 0.1, 0.2


def msm(evidence: Evidence) -> np.ndarray:
    """Matching score."""
    return 1 - evidence.minima.best


def cur(evidence: Evidence) -> np.ndarray:
    """Curvature."""
    minima = evidence.minima
    return (minima.before + minima.after) / 2 - minima.best


def lc(evidence: Evidence) -> np.ndarray:
    """Local curve."""
    minima = evidence.minima
    return np.maximum(minima.before, minima.after) - minima.best


def pkr(evidence: Evidence) -> np.ndarray:
    """Peak ratio."""
    return _ratio(evidence.minima.rival, evidence.minima.best)


def pkrn(evidence: Evidence) -> np.ndarray:
    """Naive peak ratio."""
    return _ratio(evidence.minima.second, evidence.minima.best)


def mmn(evidence: Evidence) -> np.ndarray:
    """Naive maximum margin."""
    return evidence.minima.second - evidence.minima.best


def wmn(evidence: Evidence) -> np.ndarray:
    """Winner margin."""
    return _relative_margin(evidence, evidence.minima.rival)


def wmnn(evidence: Evidence) -> np.ndarray:
    """Naive winner margin."""
    return _relative_margin(evidence, evidence.minima.second)


def mlm(evidence: Evidence) -> np.ndarray:
    """Maximum likelihood."""
    return 1 / (1 + evidence.curves.exponential_sums(1 / (2 * _MLM_SIGMA**2))[0])


def aml(evidence: Evidence, sigma: float = _AML_SIGMA) -> np.ndarray:
    """Attainable maximum likelihood."""
    return 1 / (1 + evidence.curves.gaussian_sum(1 / (2 * sigma**2)))


def nem(evidence: Evidence) -> np.ndarray:
    """Negative entropy. Costs in [0, 1] keep it within 1/8 of a flat curve's."""
    others, moment = evidence.curves.exponential_sums(1).astype(np.float64)
    return 8 * (np.log(evidence.levels / (1 + others)) - moment / (1 + others))


def noi(evidence: Evidence) -> np.ndarray:
    """Number of inflections."""
    return 1 / (1 + evidence.minima.dips)


def per(evidence: Evidence) -> np.ndarray:
    """Perturbation. The sum spans eleven decades, which only its logarithm keeps apart."""
    rate = 1 / _PER_WIDTH**2
    return -np.log(evidence.curves.gaussian_sum(rate) / (evidence.levels - 1)) / rate


def left_right_gap(evidence: Evidence) -> np.ndarray:
    """Levels between a pixel's winner and its match's; the whole range if that is outside the image."""
    gap = np.abs(evidence.minima.best_level - evidence.at_match(evidence.right_view.best_level))
    return np.where(evidence.match[1], gap, np.float32(evidence.levels - 1))


def lrc(evidence: Evidence) -> np.ndarray:
    """Left-right consistency."""
    return 1 / (1 + left_right_gap(evidence))


def lrd(evidence: Evidence) -> np.ndarray:
    """Left-right difference."""
    gap = np.abs(evidence.minima.best - evidence.at_match(evidence.right_view.best))
    ratio = (mmn(evidence) + _EPSILON) / (gap + _EPSILON)
    return evidence.match[1] * ratio * (_EPSILON / (1 + _EPSILON))


def uc(evidence: Evidence) -> np.ndarray:
    """Uniqueness constraint."""
    unique = np.zeros(evidence.frame.disparity.shape, np.float32)
    holders = np.full(unique.size, -1)
    targets, inside = evidence.match
    _mark_holders(targets.ravel(), inside.ravel(), evidence.minima.best.ravel(), holders, unique.ravel())
    return unique


def dsm(evidence: Evidence) -> np.ndarray:
    """Distinctive similarity."""
    left, right = map(evidence.distinctiveness, evidence.images)
    ratio = (left * evidence.at_match(right) + _DSM_EPSILON) / (evidence.minima.best**2 + _DSM_EPSILON)
    return evidence.match[1] * np.log1p(ratio) / float(np.log(2 + 1 / _DSM_EPSILON))


def samm(evidence: Evidence) -> np.ndarray:
    """Self-aware matching."""
    bands = evidence.self_matches(evidence.images[0])
    return (1 + np.concatenate([evidence.curves.correlation(*band, evidence.reach) for band in bands])) / 2


def _ratio(other: np.ndarray, best: np.ndarray) -> np.ndarray:
    """(other + e) / (best + e), moved from [1, 1 + 1/e] to [0, 1]."""
    return _EPSILON * (other - best) / (best + _EPSILON)


def _relative_margin(evidence: Evidence, other: np.ndarray) -> np.ndarray:
    """x / (1 + x), for x the margin over the curve's mean cost."""
    margin = other - evidence.minima.best
    return margin / np.maximum(margin + evidence.minima.total / evidence.levels, 1e-30)


@serial
def _mark_holders(
    targets: np.ndarray, inside: np.ndarray, costs: np.ndarray, holders: np.ndarray, unique: np.ndarray
) -> None:
    for pixel in range(len(targets)):
        holder = holders[targets[pixel]]
        if inside[pixel] and (holder < 0 or costs[pixel] < costs[holder]):
            holders[targets[pixel]] = pixel
    for holder in holders:
        if holder >= 0:
            unique[holder] = 1


_FROM_COSTS = (msm, cur, lc, pkr, pkrn, mmn, wmn, wmnn, mlm, aml, nem, noi, per, lrc, lrd, uc)
MEASURES = {
    formula.__name__: Measure(formula.__name__, frozenset(needs), formula)
    for formulas, needs in ((_FROM_COSTS, {"costs"}), ((dsm, samm), {"costs", "images"}))
    for formula in formulas
}
