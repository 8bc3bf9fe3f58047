"""Runs of consecutive depth frames out of a bag."""

from __future__ import annotations

import math
import sys
from typing import NamedTuple

import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.depth.stream import LONGEST_GAP
from depth_sr_ros.files.bags.reader import Bag
from depth_sr_ros.files.bags.topics import depth_topic
from depth_sr_ros.messages.types import header_of
from depth_sr_ros.pipelines.depth import DepthPipeline
from depth_sr_ros.pipelines.settings import ConfidenceSettings, DepthSettings
from depth_sr_ros.replay.jobs import choose_sources, start_job
from depth_sr_ros.replay.run import frames_of


class Clip(NamedTuple):
    frames: list[np.ndarray]  # (h, w) float32 metres, NaN invalid
    lens: Lens | None


def depth_clips(bag: Bag, topic: str | None, unit: float | None, length: int, most: int) -> list[Clip]:
    """Up to `most` stretches of `length` frames, spread over the bag and cut wherever the stream breaks."""
    settings = DepthSettings.from_values(
        {"depth_unit": unit, "float_unit": unit, "scale": 1, "device": "cpu"}
    )
    names = {"depth": depth_topic(bag, topic, "--topic").name}
    job = start_job(bag, choose_sources(bag, names, settings, ConfidenceSettings()).depth, settings)
    assert isinstance(job.pipeline, DepthPipeline)
    period = max(math.ceil(job.main_topic.count / most), length)
    clips: list[Clip] = []
    last = None
    for index, (_, frame) in enumerate(frames_of(bag, job)):
        if index % period >= length:
            last = None
            continue
        with job.attempt():
            metres, stamp = job.pipeline.source.decode(frame["image"])[0], job.stamp_of(frame) / 1e9
            metres[np.isinf(metres)] = np.nan
            lens = job.pipeline.lens(metres.shape, header_of(frame["image"]).frame_id)
            if last is None or not 0 < stamp - last < LONGEST_GAP or lens is not clips[-1].lens:
                clips.append(Clip([], lens))
            clips[-1].frames.append(metres)
            last = stamp
    if not clips:
        job.fail_for_lack_of_frames()
    for problem in [
        *bag.problems,
        *job.warnings(),
        *[f"{job.skipped} bad frames skipped"] * bool(job.skipped),
    ]:
        print(f"warning: {problem}", file=sys.stderr)
    return clips
