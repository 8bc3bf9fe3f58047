"""Runs the node's pipeline and its peers over short stretches of a bag, each ending in a frame to score."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.messages.depth import decode_depth
from depth_sr_ros.messages.types import header_of
from depth_sr_ros.pipelines.base import Frame
from depth_sr_ros.pipelines.depth import DEPTH, DepthPipeline
from depth_sr_ros.replay.report.study import OURS
from depth_sr_ros.scoring.peers import BILATERALS, RealSenseFilters, librealsense
from depth_sr_ros.scoring.pictures import guessed_intrinsics

RAW, BILATERAL, LIBREALSENSE = "raw", "bilateral", "librealsense"
CLIP_FRAMES = 8  # kept for the pictures
FLICKER_FRAMES = 3


@dataclass
class Sample:
    """Frames are float32 metres, NaN invalid."""

    stamp: int
    seconds: float  # into the bag
    lens: Lens | None
    results: dict[str, list[np.ndarray]]  # by method, oldest first and ending in the frame to score
    later: list[np.ndarray] = field(default_factory=list)  # the raw frames that follow it


class Sampler:
    def __init__(self, pipeline: DepthPipeline) -> None:
        self.milliseconds: dict[str, list[float]] = defaultdict(list)
        self._pipeline = pipeline
        self._recent: dict[str, deque[np.ndarray]] = defaultdict(lambda: deque(maxlen=CLIP_FRAMES))
        self._realsense: RealSenseFilters | None = None
        pipeline.warm_up()

    def raw(self, frame: Frame) -> np.ndarray:
        return finite(self._pipeline.source.decode(frame["image"])[0])

    def interrupt(self) -> None:
        """Say that frames were passed over."""
        self._recent.clear()
        self._realsense = None
        self._pipeline.stream.reset()

    def run(self, frame: Frame, raw: np.ndarray) -> None:
        """Give the next frame to the methods that have a memory."""
        if self._recent and self._recent[RAW][-1].shape != raw.shape:
            self.interrupt()
        start = perf_counter()
        published = dict(self._pipeline.process(frame, [DEPTH]))[DEPTH]
        self.milliseconds[OURS].append(1000 * (perf_counter() - start))
        self._recent[OURS].append(
            finite(decode_depth(published, self._pipeline.source.output_unit, float_unit=1)[0])
        )
        self._recent[RAW].append(raw)
        if librealsense():
            lens = self._lens(frame, raw)
            focal_length = lens.pinhole[0] if lens else guessed_intrinsics(raw.shape)[0]
            self._realsense = self._realsense or RealSenseFilters(raw.shape, focal_length)
            start = perf_counter()
            self._recent[LIBREALSENSE].append(self._realsense(raw))
            self.milliseconds[LIBREALSENSE].append(1000 * (perf_counter() - start))

    def sample(self, frame: Frame, stamp: int, seconds: float) -> Sample:
        """Of the frame that was run last."""
        results = {name: list(frames) for name, frames in self._recent.items()}
        for setting, method in BILATERALS.items():
            name, start = f"{BILATERAL}, {setting}", perf_counter()
            results[name] = [method(raw) for raw in results[RAW][-FLICKER_FRAMES:]]
            self.milliseconds[name].append(1000 * (perf_counter() - start) / len(results[name]))
        return Sample(stamp, seconds, self._lens(frame, results[RAW][-1]), results)

    def _lens(self, frame: Frame, raw: np.ndarray) -> Lens | None:
        return self._pipeline.lens(raw.shape, header_of(frame["image"]).frame_id)


def finite(metres: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(metres), np.float32(np.nan), metres)
