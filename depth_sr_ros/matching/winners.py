"""The disparity of lowest cost."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.kernels import inlined, prange, serial, threaded


def winners(costs: np.ndarray) -> np.ndarray:
    """(H, W) float32 level of lowest cost, the smallest on ties, from (H, W, D) costs without NaN."""
    if costs.dtype.kind == "f":
        return costs.argmin(2).astype(np.float32)
    levels = np.empty(costs.shape[:2], np.float32)
    _winners(costs, levels)
    return levels


@inlined
def lowest_level(curve: np.ndarray) -> int:
    """argmin of uint8 or uint16 costs, as one minimum over cost and level packed together."""
    lowest = np.uint32(0xFFFFFFFF)
    for level in range(len(curve)):
        lowest = min(lowest, np.uint32(np.uint32(curve[level]) << 16 | np.uint32(level)))
    return int(lowest & 0xFFFF)


@serial
def _row_winners(costs: np.ndarray, levels: np.ndarray) -> None:
    for x in range(len(levels)):
        levels[x] = lowest_level(costs[x])


@threaded
def _winners(costs: np.ndarray, levels: np.ndarray) -> None:
    for y in prange(len(levels)):
        _row_winners(costs[y], levels[y])
