"""The scale and offset of a cost volume, so that no cue depends on them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_SAMPLED_CURVES = 509
_GOLDEN_RATIO = 0.6180339887  # its multiples fall evenly over rows and columns of any length


class CostScale(NamedTuple):
    good: float  # among the frame's lowest costs
    usual: float  # of an arbitrary level; infinite if all costs are equal


def cost_scale(costs: np.ndarray) -> CostScale:
    """Quantiles of a sample of curves, which NaN and huge "no match" costs do not move."""
    curves = costs.reshape(-1, costs.shape[2])
    scattered = (np.arange(_SAMPLED_CURVES) * _GOLDEN_RATIO % 1 * len(curves)).astype(np.intp)
    sample = curves[scattered].astype(np.float32)
    sample[~np.isfinite(sample)] = np.inf
    lowest, highest = sample.min(1), sample[sample < np.inf].max(initial=-np.inf)
    lowest, others = np.sort(lowest[lowest < highest]), sample.ravel()[::5]
    if not lowest.size:
        return CostScale(0.0, np.inf)
    good = lowest[len(lowest) // 50]
    others = others[(others > good) & (others < highest)]
    usual = np.partition(others, len(others) // 2)[len(others) // 2] if others.size else highest
    return CostScale(float(good), float(usual))
