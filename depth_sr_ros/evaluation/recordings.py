"""Scores on recordings of real cameras, as shares of the raw frames' own error."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from depth_sr_ros.depth.resampling import repeat
from depth_sr_ros.depth.stream import DepthStream
from depth_sr_ros.errors import InputError
from depth_sr_ros.evaluation.tables import markdown_table
from depth_sr_ros.files.recordings import Recording
from depth_sr_ros.scoring.camera_errors import comparable, surface_errors
from depth_sr_ros.scoring.peers import RealSenseFilters, bilateral, librealsense

PAST = 15  # frames that a method sees before the scored one, where the recording has them

# From consecutive (h, w) frames and their (fx, fy, cx, cy) to the last frame's depth, maybe enlarged.
Method = Callable[[Sequence[np.ndarray], np.ndarray], np.ndarray]


class Score(NamedTuple):
    depth: float
    normals: float
    dropped_percent: float
    bias_percent: float  # the median shift from the raw frame, in the worst case


def recording_scores(method: Method, recording: Recording, shrink: int = 1) -> Score:
    """With `shrink`, the method sees every nth pixel, and raw is their nearest-neighbour enlargement."""
    rows, bias, first = [], 0.0, shrink // 2
    for number in recording.references:
        (clip,) = (clip for clip in recording.clips() if number in clip)
        reference = recording.reference(number)
        frames = [recording.frame(each) for each in clip if number - PAST <= each <= number]
        if reference.shape != frames[-1].shape:
            raise InputError(f"{recording.references[number]} does not have the size of its frame")
        height, width = (side - side % shrink for side in reference.shape)
        frames = [frame[first:height:shrink, first:width:shrink].copy() for frame in frames]
        result = method(frames, np.subtract(recording.intrinsics, [0, 0, first, first]) / shrink)
        result, raw = repeat(result, height // len(result)), repeat(frames[-1], shrink)
        reference = reference[:height, :width]
        scored = comparable(raw, reference)
        after, before = (
            surface_errors(each, raw, reference, scored, recording.intrinsics) for each in (result, raw)
        )
        rows.append((*after[:3], *before[:2]))
        bias = max(bias, 100 * abs(np.median(np.nan_to_num(result / raw, nan=1)[scored]) - 1))
    depth, normals, dropped, raw_depth, raw_normals = np.mean(rows, 0).tolist()
    return Score(depth / raw_depth, normals / raw_normals, dropped, float(bias))


def streamed(stream: DepthStream, frames: Sequence[np.ndarray], intrinsics: np.ndarray) -> np.ndarray:
    stream.intrinsics = intrinsics.tolist()
    stream.reset()
    return [stream(frame, edges=False) for frame in frames][-1].depth


def _realsense(temporal: bool, frames: Sequence[np.ndarray], intrinsics: np.ndarray) -> np.ndarray:
    filters = RealSenseFilters(frames[0].shape, intrinsics[0], temporal)
    return [filters(frame) for frame in (frames if temporal else frames[-1:])][-1]


def recording_methods(name: str, stream: DepthStream) -> dict[str, Method]:
    """The peers, then `stream` on one frame and on all."""
    methods: dict[str, Method] = {
        "bilateral filter, 4 px, 2.5 %": lambda frames, _: bilateral(frames[-1], 4, 0.025)
    }
    if librealsense():
        methods["librealsense, spatial"] = partial(_realsense, False)
        methods["librealsense, spatial and temporal"] = partial(_realsense, True)
    methods[f"{name}, one frame"] = lambda frames, _: stream.upsampler(frames[-1], edges=False).depth
    return methods | {name: partial(streamed, stream)}


def recording_tables(
    methods: Mapping[str, Method], recordings: Sequence[Recording], scale: int
) -> Iterator[str]:
    """One table of errors with a row per method, and one of what the last method drops and shifts."""
    names = [recording.name for recording in recordings]
    scores = {
        name: [recording_scores(method, each, scale) for each in recordings]
        for name, method in methods.items()
    }
    rows = [
        [name, *(f"{each.depth:.2f} / {each.normals:.2f}" for each in row)] for name, row in scores.items()
    ]
    yield markdown_table([f"Depth / normal error over raw's, x{scale}", *names], rows)
    ours = list(methods)[-1]
    cells = [f"{each.dropped_percent:.1f} / {each.bias_percent:.2f}" for each in scores[ours]]
    yield markdown_table(["Dropped / bias, %", *names], [[ours, *cells]])
