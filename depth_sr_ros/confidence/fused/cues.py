"""The fused network's input: each 2x2 block of pixels holds its four pixels' cues as channels."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.confidence.fused.cost_cues import COST_CUES, cost_cues
from depth_sr_ros.confidence.fused.cost_scale import CostScale, cost_scale
from depth_sr_ros.confidence.fused.disparity_cues import (
    BORDER,
    DISPARITY_CUES,
    INVALID,
    bordered,
    disparity_cues,
)
from depth_sr_ros.confidence.fused.volume_scan import BLOCK, empty_scan, scan_volume
from depth_sr_ros.kernels import bands, inlined, prange, serial, threaded
from depth_sr_ros.matching.inputs import StereoFrame

ALL_CUES = DISPARITY_CUES + COST_CUES


def frame_cues(frame: StereoFrame, multiple: int = 2, scale: CostScale | None = None) -> np.ndarray:
    """(H/2, W, 2, cues) float32, 0 where invalid: pixel (y, x) is at [y // 2, x, y % 2].

    H and W are padded to an even `multiple`. The cost cues come last, and are left off without a
    volume. `scale` defaults to this volume's own.
    """
    height, width = frame.disparity.shape
    if frame.costs is None:
        count, scan = DISPARITY_CUES, empty_scan()
    else:
        scale = scale or cost_scale(frame.costs)
        count, scan = ALL_CUES, scan_volume(frame.disparity, frame.costs, frame.min_disparity, scale)
    cues = np.empty(((height + -height % multiple) // 2, width + -width % multiple, 2, count), np.float32)
    cues[height // 2 :] = 0
    cues[:, width:] = 0
    bounds = bands(height, 2)
    planes = np.empty((len(bounds) - 1, count, width), np.float32)
    _all_rows(bordered(frame.disparity), frame.min_disparity, *scan, bounds, planes, cues)
    return cues


@threaded
def _all_rows(
    padded: np.ndarray,
    min_disparity: int,
    samples: np.ndarray,
    block_costs: np.ndarray,
    block_levels: np.ndarray,
    bounds: np.ndarray,
    scratch: np.ndarray,
    cues: np.ndarray,
) -> None:
    for band in prange(len(scratch)):
        planes = scratch[band]
        for y in range(bounds[band], bounds[band + 1]):
            row, block = padded[y + BORDER, BORDER:-BORDER], y // BLOCK
            disparity_cues(padded, y + BORDER, min_disparity, planes)
            if len(samples):
                blocks = block_costs[block], block_levels[block]
                cost_cues(row, min_disparity, samples[y], blocks[0], blocks[1], planes[DISPARITY_CUES:])
            _interleave(row, planes, y % 2, cues[y // 2])


@inlined
def _copy_cues(planes: np.ndarray, x: int, kept: float, count: int, pixel: np.ndarray) -> None:
    for cue in range(count):
        pixel[cue] = planes[cue, np.uintp(x)] * kept


@serial
def _interleave(row: np.ndarray, planes: np.ndarray, parity: int, cues: np.ndarray) -> None:
    for x in range(len(row)):
        kept = np.float32(row[x] > INVALID)
        # With a constant count the copy is unrolled.
        if len(planes) == ALL_CUES:
            _copy_cues(planes, x, kept, ALL_CUES, cues[x, parity])
        else:
            _copy_cues(planes, x, kept, DISPARITY_CUES, cues[x, parity])
