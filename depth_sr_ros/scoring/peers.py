"""The filters that a camera's owner already has. They take and give (h, w) float32 metres, NaN invalid."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from itertools import product
from typing import Any

import cv2
import numpy as np

Filter = Callable[[np.ndarray], np.ndarray]
_MILLIMETRE = np.float32(0.001)


def bilateral(metres: np.ndarray, pixels: float, share: float) -> np.ndarray:
    """OpenCV's filter on log depth, with deviations of `pixels` across and `share` of the depth."""
    valid = np.isfinite(metres)
    if not valid.any():
        return metres
    logs = np.log(np.where(valid, metres, metres[valid].max() * 2), dtype=np.float32)
    return np.where(valid, np.exp(cv2.bilateralFilter(logs, int(4 * pixels) | 1, share, pixels)), metres)


BILATERALS: dict[str, Filter] = {
    f"{pixels} px, {100 * share:g} %": partial(bilateral, pixels=pixels, share=share)
    for pixels, share in product((1, 2, 4), (0.007, 0.025))
}


@cache
def librealsense() -> Any:
    """The pyrealsense2 module; None where it is missing or lacks its USB library."""
    try:
        return import_module("pyrealsense2")
    except ImportError:
        return None


class RealSenseFilters:
    """librealsense's spatial and temporal filters at their defaults, in disparity as Intel advises.

    Call it with each frame in turn. It feeds a software device, so no camera is opened.
    """

    def __init__(self, shape: tuple[int, ...], focal_length: float, temporal: bool = True) -> None:
        self._rs = rs = librealsense()
        lens, stream = rs.intrinsics(), rs.video_stream()
        lens.height, lens.width = stream.height, stream.width = shape
        lens.fx, lens.fy, lens.ppx, lens.ppy = focal_length, focal_length, shape[1] / 2, shape[0] / 2
        stream.type, stream.fmt, stream.intrinsics = rs.stream.depth, rs.format.z16, lens
        stream.fps, stream.bpp = 30, 2
        self._device, self._queue, self._count = rs.software_device(), rs.frame_queue(1), 0
        self._sensor = self._device.add_sensor("Depth")
        self._profile = self._sensor.add_video_stream(stream).as_video_stream_profile()
        self._sensor.add_read_only_option(rs.option.depth_units, float(_MILLIMETRE))
        self._sensor.add_read_only_option(rs.option.stereo_baseline, 50.0)  # a D435's, in millimetres
        self._sensor.open(self._profile)
        self._sensor.start(self._queue)
        over_time = [rs.temporal_filter()] if temporal else []
        self._filters = [
            rs.disparity_transform(True),
            rs.spatial_filter(),
            *over_time,
            rs.disparity_transform(False),
        ]

    def __call__(self, metres: np.ndarray) -> np.ndarray:
        counts = self.on_counts(
            np.rint(np.where(metres < 65, metres, 0).clip(0) / _MILLIMETRE).astype(np.uint16)
        )
        return np.where(counts > 0, counts * _MILLIMETRE, np.float32(np.nan))

    def on_counts(self, counts: np.ndarray) -> np.ndarray:
        """As the driver runs it: (h, w) uint16 millimetres in and out, 0 invalid."""
        frame = self._rs.software_video_frame()
        self._count += 1
        frame.pixels, frame.bpp, frame.stride, frame.profile = counts, 2, 2 * counts.shape[1], self._profile
        frame.frame_number, frame.timestamp, frame.depth_units = (
            self._count,
            33.3 * self._count,
            float(_MILLIMETRE),
        )
        self._sensor.on_video_frame(frame)
        result = self._queue.wait_for_frame()
        for step in self._filters:
            result = step.process(result)
        return np.array(result.get_data())
