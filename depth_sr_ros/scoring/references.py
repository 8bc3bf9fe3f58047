"""A better depth map than any one frame: its neighbours in time, registered and fused in its view."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.depth.motion.tracking import Tracker, register, sketch
from depth_sr_ros.depth.motion.warping import places
from depth_sr_ros.kernels import prange, serial, threaded

SKIPPED = 2  # the frames next to the scored one share much of its noise
SPAN = 42  # frames that a reference draws on, the skipped ones included
VOTES = 12
_MOST_LOST = 3  # frames in a row


def views(
    key: np.ndarray, others: Iterable[np.ndarray], lens: Lens
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each of `others`, nearest in time first, as the camera of `key` would see it, and its 4x4 pose.

    Frames are (h, w) float32 metres; a view is 0 where it knows nothing. It ends where tracking is lost.
    """
    anchor = before = sketch(lens.inverse_depth(key), lens)
    tracker, pose, lost = Tracker(), np.eye(4), 0
    for frame in others:
        inverse = lens.inverse_depth(frame)
        now, view = sketch(inverse, lens), np.zeros(key.shape, np.float32)
        step = tracker.step(now, before, 1.0 + lost)
        lost = lost + 1 if step is None else 0
        if lost > _MOST_LOST:
            return
        if step is not None:
            before, refined = now, register(now, anchor, pose @ step, near=True)
            pose = pose @ step if refined is None else refined
            if refined is not None:
                _draw(*places(inverse, lens, pose), view)
        yield view if lens.z is None else view / lens.z, pose


def fused(all_views: Sequence[np.ndarray], votes: int = VOTES) -> np.ndarray:
    """(h, w) float32 metres: the mean of the views that agree. NaN where fewer than `votes`, or 70 %, do."""
    result = np.empty(all_views[0].shape, np.float32)
    _consensus(np.array(all_views, np.float32), votes, result)
    return result


@serial
def _draw(column: np.ndarray, row: np.ndarray, depth: np.ndarray, view: np.ndarray) -> None:
    height, width = view.shape
    for y in range(height):
        for x in range(width):
            u, v = column[y, x] + 0.5, row[y, x] + 0.5
            if 0 <= u < width and 0 <= v < height:
                drawn = view[int(v), int(u)]
                if drawn == 0 or depth[y, x] < 0.97 * drawn:
                    view[int(v), int(u)] = depth[y, x]


@threaded
def _consensus(stack: np.ndarray, votes: int, result: np.ndarray) -> None:
    for y in prange(len(result)):
        ordered = np.empty(len(stack), np.float32)
        for x in range(result.shape[1]):
            count = 0
            for value in stack[:, y, x]:
                if value > 0:
                    at = count
                    while at > 0 and ordered[at - 1] > value:
                        ordered[at], at = ordered[at - 1], at - 1
                    ordered[at], count = value, count + 1
            total, agreeing, median = 0.0, 0, ordered[max(count - 1, 0) // 2]
            for value in ordered[:count]:
                if abs(value / median - 1) < 0.02 + 0.005 * median:  # noise grows with range
                    total, agreeing = total + value, agreeing + 1
            result[y, x] = total / agreeing if agreeing >= max(votes, 0.7 * count) else np.nan
