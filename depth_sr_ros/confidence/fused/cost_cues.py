"""Cues from the scanned cost volume. They judge the given disparity, which need not be the cheapest."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.confidence.fused.disparity_cues import squashed
from depth_sr_ros.confidence.fused.volume_scan import (
    ABOVE,
    BELOW,
    BLOCK,
    GOOD,
    OWN,
    RIGHT,
    SCANNED,
    nearest_level,
)
from depth_sr_ros.kernels import inlined, serial

COST_CUES = 6


@serial
def cost_cues(
    disparity: np.ndarray,
    min_disparity: int,
    samples: np.ndarray,
    block_costs: np.ndarray,
    block_levels: np.ndarray,
    planes: np.ndarray,
) -> None:
    """Write one row's cues to `planes`, (cues, W). They are 0 where the disparity is off the volume."""
    count, first = block_costs.shape[1], np.float32(min_disparity)
    for block in range(len(block_levels)):
        curve, best = block_costs[block], nearest_level(block_levels[block], count)
        lead = _lowest_apart(curve, best) - curve[best]
        for x in range(BLOCK * block, min(BLOCK * (block + 1), len(disparity))):
            level = disparity[x] - first
            planes[3, x] = lead
            planes[4, x] = curve[nearest_level(level, count)] - curve[best]
            planes[5, x] = abs(level - block_levels[block])
    for x in range(len(disparity)):
        level = disparity[x] - first
        own, below, above = samples[OWN, x], samples[BELOW, x], samples[ABOVE, x]
        tip = np.float32(0.5) * (below - above) / (abs(max(below, above) - own) + np.float32(16))
        shown = np.float32((level >= np.float32(-0.5)) & (level < np.float32(count - 0.5)))
        planes[0, x] = shown * ((own - np.float32(GOOD)) * np.float32(1 / 700) - np.float32(1))
        planes[1, x] = shown * squashed(tip + np.floor(level + np.float32(0.5)) - level, 0.4)
        planes[2, x] = shown * squashed(samples[SCANNED, x] - samples[RIGHT, x], 150)
        planes[3, x] = shown * squashed(planes[3, x], 400)
        planes[4, x] = shown * squashed(planes[4, x], 400)
        planes[5, x] = shown * squashed(planes[5, x], 4)


@inlined
def _lowest_apart(curve: np.ndarray, best: int) -> np.uint16:
    """The lowest cost more than two levels from `best`."""
    lowest = np.uint16(0xFFFF)
    for level in range(len(curve)):
        near = np.uint16(np.uint16(level) - np.uint16(best - 2)) <= np.uint16(4)
        lowest = min(lowest, np.uint16(curve[level] | np.uint16(0xFFFF * near)))
    return lowest
