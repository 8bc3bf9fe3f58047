"""The fused network's input: each 2x2 block of pixels holds its four pixels' cues as channels."""

from __future__ import annotations

from dataclasses import dataclass, replace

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
from depth_sr_ros.confidence.fused.image_cues import PIXEL_CUES, ROW_MARGIN, pixel_cues
from depth_sr_ros.confidence.fused.rivals import (
    RIVAL_CUES,
    fill_tables,
    rival_cues,
    rival_levels,
    rival_scratch,
)
from depth_sr_ros.confidence.fused.volume_scan import BLOCK, empty_scan, scan_volume
from depth_sr_ros.kernels import bands, inlined, prange, serial, threaded
from depth_sr_ros.matching.brightness import levelled_pair
from depth_sr_ros.matching.inputs import StereoFrame

IMAGE_CUES = PIXEL_CUES + RIVAL_CUES
PLAIN_CUES = DISPARITY_CUES + COST_CUES
ALL_CUES = PLAIN_CUES + IMAGE_CUES
FROM_COSTS = slice(DISPARITY_CUES, PLAIN_CUES)
FROM_IMAGES = slice(PLAIN_CUES, ALL_CUES)


@dataclass(frozen=True)
class CueSource:
    """A frame with what must be worked out from all of it, so that any band of rows gives the same cues."""

    disparity: np.ndarray
    min_disparity: int
    costs: np.ndarray | None
    scale: CostScale | None
    images: tuple[np.ndarray, np.ndarray] | None  # levelled
    rival_levels: int

    @classmethod
    def of(cls, frame: StereoFrame, with_images: bool = True) -> CueSource:
        scale = None if frame.costs is None else cost_scale(frame.costs)
        images, levels = None, 0
        if with_images and frame.left is not None and frame.right is not None:
            images, levels = levelled_pair(frame.left, frame.right, frame.disparity), rival_levels(frame)
        return cls(frame.disparity, frame.min_disparity, frame.costs, scale, images, levels)

    @property
    def present(self) -> tuple[int, ...]:
        """Which of `ALL_CUES` this frame has."""
        every = tuple(range(ALL_CUES))
        from_costs = () if self.costs is None else every[FROM_COSTS]
        return every[:DISPARITY_CUES] + from_costs + (every[FROM_IMAGES] if self.images else ())

    def band(self, rows: slice) -> CueSource:
        costs = None if self.costs is None else self.costs[rows]
        images = (self.images[0][rows], self.images[1][rows]) if self.images else None
        return replace(self, disparity=self.disparity[rows], costs=costs, images=images)


def frame_cues(source: CueSource, multiple: int = 2) -> np.ndarray:
    """(H/2, W, 2, cues present) float32, 0 where invalid: pixel (y, x) is at [y // 2, x, y % 2].

    H and W are padded to an even `multiple`.
    """
    (height, width), count = source.disparity.shape, len(source.present)
    scan = empty_scan()
    if source.costs is not None and source.scale is not None:
        scan = scan_volume(source.disparity, source.costs, source.min_disparity, source.scale)
    cues = np.empty(((height + -height % multiple) // 2, width + -width % multiple, 2, count), np.float32)
    cues[height // 2 :] = 0
    cues[:, width:] = 0
    bounds = bands(height, BLOCK)
    threads = len(bounds) - 1
    left, right = source.images or np.empty((2, 0, 0), np.float32)
    planes = np.empty((threads, count + 1, width), np.float32)
    rows = np.empty((threads, 3, width + 2 * ROW_MARGIN), np.float32)
    rivals = rival_scratch(threads, width, source.rival_levels)
    _all_rows(
        bordered(source.disparity),
        source.min_disparity,
        *scan,
        left,
        right,
        bounds,
        planes,
        rows,
        *rivals,
        cues,
    )
    return cues


@threaded
def _all_rows(
    padded: np.ndarray,
    min_disparity: int,
    samples: np.ndarray,
    block_costs: np.ndarray,
    block_levels: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    bounds: np.ndarray,
    scratch: np.ndarray,
    rows: np.ndarray,
    tables: np.ndarray,
    gradients: np.ndarray,
    sums: np.ndarray,
    cues: np.ndarray,
) -> None:
    for band in prange(len(scratch)):
        planes = scratch[band]
        from_images = planes[cues.shape[3] - IMAGE_CUES :]
        for y in range(bounds[band], bounds[band + 1]):
            row, block = padded[y + BORDER, BORDER:-BORDER], y // BLOCK
            disparity_cues(padded, y + BORDER, min_disparity, planes)
            if len(samples):
                blocks = block_costs[block], block_levels[block]
                cost_cues(row, min_disparity, samples[y], blocks[0], blocks[1], planes[DISPARITY_CUES:])
            if len(left):
                if y % BLOCK == 0:
                    fill_tables(left, right, y, min_disparity, tables[band], gradients[band], sums[band])
                pixel_cues(left, right, y, row, rows[band], from_images)
                rival_cues(row, min_disparity, tables[band], sums[band], from_images[PIXEL_CUES:])
            _interleave(row, planes, y % 2, cues[y // 2])


@inlined
def _copy_cues(row: np.ndarray, planes: np.ndarray, parity: int, count: int, cues: np.ndarray) -> None:
    for x in range(len(row)):
        kept, pixel = np.float32(row[x] > INVALID), cues[x, parity]
        for cue in range(count):
            pixel[cue] = planes[cue, np.uintp(x)] * kept


@serial
def _interleave(row: np.ndarray, planes: np.ndarray, parity: int, cues: np.ndarray) -> None:
    # With a constant count the copy is unrolled.
    if cues.shape[2] == DISPARITY_CUES:
        _copy_cues(row, planes, parity, DISPARITY_CUES, cues)
    elif cues.shape[2] == PLAIN_CUES:
        _copy_cues(row, planes, parity, PLAIN_CUES, cues)
    elif cues.shape[2] == DISPARITY_CUES + IMAGE_CUES:
        _copy_cues(row, planes, parity, DISPARITY_CUES + IMAGE_CUES, cues)
    else:
        _copy_cues(row, planes, parity, ALL_CUES, cues)
