"""Training examples from a real camera: its frames, beside references fused from their neighbours."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.scoring.references import SKIPPED, fused, views
from depth_sr_ros.simulation.large_cameras import Exposure

_REACH = 24  # frames to either side
_VOTES = 8
_AVERAGED = 6  # frames, in an example of what the stream hands to the network
_LEAST_KNOWN = 0.1
_LARGEST_ERROR = 0.06  # of the depth: more means that the reference puts an edge elsewhere


def recorded_exposures(clip: Sequence[np.ndarray], lens: Lens, keys: Sequence[int]) -> Iterator[Exposure]:
    """Up to two for each of the `keys` of a clip of consecutive frames: the frame, and a short average."""
    for key in keys:
        frame = clip[key]
        earlier, later = (
            [view for view, _ in views(frame, side[:_REACH], lens)]
            for side in (clip[:key][::-1], clip[key + 1 :])
        )
        few, many = sorted((earlier, later), key=len)
        average = fused([frame, *few[: _AVERAGED - 1]], 1)
        average = np.where(np.abs(average / frame - 1) < _LARGEST_ERROR, average, frame)
        for seen, others in ((frame, few[SKIPPED:] + many[SKIPPED:]), (average, many[SKIPPED:])):
            if len(others) >= _VOTES:
                exposure = _compared(seen, fused(others, _VOTES))
                if np.mean(exposure.truth > 0) > _LEAST_KNOWN:
                    yield exposure


def _compared(seen: np.ndarray, reference: np.ndarray) -> Exposure:
    error = seen / reference - 1
    known = np.abs(error) < _LARGEST_ERROR

    def local_mean(image: np.ndarray, size: int) -> np.ndarray:
        total, weight = (
            cv2.blur(cv2.blur(np.where(known, each, np.float32(0)), (size, size)), (size, size))
            for each in (image, np.ones_like(image))
        )
        return total / np.maximum(weight, 1e-3)

    # Registration and the lens put smooth error into the reference, which is not the frame's noise.
    offset = local_mean(error, seen.shape[1] // 8 | 1)
    deviation = np.sqrt(np.maximum(local_mean((error - offset) ** 2, seen.shape[1] // 30 | 1), 0))
    return Exposure(
        seen, np.where(known, reference * (1 + offset), np.float32(np.nan)), deviation, np.zeros_like(known)
    )
