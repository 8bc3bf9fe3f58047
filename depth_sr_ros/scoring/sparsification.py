"""How well a confidence map ranks pixels: the area under its sparsification curve (Hu and Mordohai 2012)."""

from __future__ import annotations

import numpy as np


def scored_pixels(
    disparity: np.ndarray, truth: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W) mask of pixels with a disparity and a truth, and which of those are wrong, as (N,)."""
    scored = np.isfinite(disparity) & np.isfinite(truth)
    return scored, np.abs(disparity[scored] - truth[scored]) > tolerance


def sparsification_curve(confidence: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """(N,) error rate of the k most confident of N pixels, for k from 1 to N. Its mean is the AUC.

    Pixels of equal confidence count at their group's error rate, so a tie gains nothing from pixel order.
    """
    _, group, sizes = np.unique(confidence, return_inverse=True, return_counts=True)
    errors = np.repeat((np.bincount(group, wrong) / sizes)[::-1], sizes[::-1])
    return np.cumsum(errors) / np.arange(1, len(errors) + 1)


def auc(confidence: np.ndarray, wrong: np.ndarray) -> float:
    return float(sparsification_curve(confidence, wrong).mean())


def optimal_auc(wrong: np.ndarray) -> float:
    """The AUC of a map that puts every wrong pixel last."""
    rate = float(wrong.mean())
    return 1.0 if rate == 1 else rate + (1 - rate) * float(np.log1p(-rate))


def delta(plain: float, refined: float, optimal: float) -> float:
    """The share of a measure's excess AUC that its "+" form removes."""
    return (plain - refined) / (plain - optimal) if plain > optimal else float("nan")
