"""How strongly a pixel speaks for a real thing rather than for noise."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.kernels import inlined

_ALONE = np.float32(0.72)  # a lone pixel seven deviations out counts as a line five out


@inlined
def supported(above: np.ndarray, row: np.ndarray, below: np.ndarray, x: int) -> np.float32:
    """The size of `row[x + 1]`, less if no neighbour is as large: white noise rarely comes in pairs."""
    upper = max(max(abs(above[x]), abs(above[x + 1])), abs(above[x + 2]))
    lower = max(max(abs(below[x]), abs(below[x + 1])), abs(below[x + 2]))
    neighbour, own = max(max(upper, lower), max(abs(row[x]), abs(row[x + 2]))), abs(row[x + 1])
    return max(_ALONE * own, min(own, neighbour))
