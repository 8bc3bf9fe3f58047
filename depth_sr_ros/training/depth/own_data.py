"""What a depth model can learn from the user's own images, recordings and bags."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.depth.upsampler import Upsampler
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags.reader import Bag
from depth_sr_ros.files.formats import image_files, is_bag
from depth_sr_ros.files.images import read_depth
from depth_sr_ros.files.recordings import is_recording, read_recording
from depth_sr_ros.replay.clips import Clip, depth_clips
from depth_sr_ros.simulation.large_cameras import Exposure
from depth_sr_ros.training.depth.recorded import recorded_exposures

MOST_FRAMES = 256  # of each source
_CLIP_FRAMES = 64
_MOST_REFERENCES = 128  # of each source; each takes most of a second


@dataclass(frozen=True)
class DepthData:
    """Real scenes to learn from, beside the generated ones."""

    depth: Sequence[Path] = ()  # true depth images, folders of them, recordings or bags
    disparity: Sequence[Path] = ()  # folders of 8-bit disparity maps
    unit: float | None = None  # metres per stored value
    topic: str | None = None


class Source(NamedTuple):
    """It has one or the other."""

    shapes: list[np.ndarray]  # (h, w) metres to be seen through simulated cameras, NaN where unknown
    exposures: list[Exposure]  # a real camera's frames, each beside its reference


def read_source(path: Path, data: DepthData) -> Source:
    if is_recording(path):
        recording = read_recording(path)
        runs = [[recording.frame(n) for n in run[:MOST_FRAMES]] for run in recording.clips()]
        clips = [Clip(frames, Lens.ideal(recording.intrinsics, frames[0].shape)) for frames in runs]
    elif is_bag(path):
        with Bag(path) as bag:
            clips = depth_clips(bag, data.topic, data.unit, _CLIP_FRAMES, MOST_FRAMES // _CLIP_FRAMES)
    elif data.topic:
        raise InputError(f"--topic is for bags, and {path} is not one")
    else:
        files = image_files(path)
        frames = (read_depth(file, data.unit) for file in files[:: math.ceil(len(files) / MOST_FRAMES)])
        return Source(_with_depth(path, frames), [])

    stride = math.ceil(sum(len(clip.frames) for clip in clips) / _MOST_REFERENCES)
    exposures = [
        exposure
        for frames, lens in clips
        if lens
        for exposure in recorded_exposures(frames, lens, range(0, len(frames), stride))
    ]
    if exposures:
        return Source([], exposures)
    cause = "it is too short, or could not be tracked" if clips[0].lens else "it has no usable CameraInfo"
    print(
        f"warning: no reference can be fused from {path}: {cause}. Its frames, cleaned by the shipped model, "
        "teach only the shapes of its scenes",
        file=sys.stderr,
    )
    clean = Upsampler(1)
    return Source(
        _with_depth(path, (clean(frame, False).depth for clip in clips for frame in clip.frames)), []
    )


def _with_depth(path: Path, frames: Iterable[np.ndarray]) -> list[np.ndarray]:
    kept = [frame for frame in frames if np.isfinite(frame).any()]
    if not kept:
        raise InputError(f"{path} holds no frame with valid depth")
    return kept
