"""What users would do without this package. Each maps (h, w) metres to (scale h, scale w)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from depth_sr_ros.depth.holes import filled_from_nearest
from depth_sr_ros.depth.resampling import enlarge, repeat

Upsample = Callable[[np.ndarray, int], np.ndarray]


def bicubic(metres: np.ndarray, scale: int) -> np.ndarray:
    """Holes are filled first and restored after, so that they neither spread nor pull."""
    valid = np.isfinite(metres)
    return np.where(repeat(valid, scale), enlarge(filled_from_nearest(metres, valid), scale), np.nan)


BASELINES: dict[str, Upsample] = {"nearest": repeat, "bicubic": bicubic}
