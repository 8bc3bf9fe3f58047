"""The threshold that "fused" filters with unless the user gives one."""

from __future__ import annotations

import numpy as np

# A low threshold keeps thin obstacles. But a broken rig can show smooth false patches, and only the poor
# frame around them gives them away.
_MEAN_CONFIDENCES, _THRESHOLDS = (0.4, 0.6), (0.95, 0.8)


def automatic_threshold(confidence: np.ndarray) -> float:
    """From a frame's (H, W) probabilities, which are 0 where the disparity is invalid."""
    mean = confidence.sum() / max(np.count_nonzero(confidence > 0), 1)
    return float(np.interp(mean, _MEAN_CONFIDENCES, _THRESHOLDS))
