"""The Python calls, from numpy array to numpy array, beside their baselines."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cache, partial
from time import perf_counter

import cv2
import numpy as np
import torch

from depth_sr_ros.confidence.estimator import ConfidenceEstimator
from depth_sr_ros.confidence.measures.names import HAND_CRAFTED
from depth_sr_ros.depth.scales import SHIPPED_SCALES, auto_scale
from depth_sr_ros.depth.upsampler import Upsampler
from depth_sr_ros.evaluation.benchmark import baselines, inputs
from depth_sr_ros.evaluation.benchmark.machine import peak_megabytes
from depth_sr_ros.evaluation.benchmark.timing import Job, Table, figure, side_by_side, size_name
from depth_sr_ros.matching.matcher import METHODS, Matcher
from depth_sr_ros.messages.camera import Camera
from depth_sr_ros.messages.cloud import depth_to_points
from depth_sr_ros.messages.depth import decode_depth, encode_depth
from depth_sr_ros.messages.types import CompressedImage, Header

_HEADER = ["Call", "Input", "ms", "Baseline", "Its ms", "Speed-up", "Peak MB"]
_WIDE_SECONDS = 0.5  # for each figure of the wide tables
_MOST_PAPER_PIXELS = 160 * 120  # it takes seconds here, and longer in proportion
_SHIPPED_MEASURES = (*HAND_CRAFTED, "ccnn", "pkr+")


def _compared(
    jobs: Mapping[str, Job], size: str, name: str, baseline: Job, seconds: float
) -> list[list[str]]:
    peaks, slow = {}, {}
    for call, job in jobs.items():
        start = perf_counter()
        peaks[call] = peak_megabytes(job)
        if (taken := perf_counter() - start) > 2 * seconds:
            slow[call] = 1000 * taken  # too slow to run again
    quick = {call: job for call, job in jobs.items() if call not in slow}
    baseline()
    *times, reference = side_by_side(*quick.values(), baseline, seconds=seconds)
    ours = slow | dict(zip(quick, times, strict=True))
    return [
        [
            call,
            size,
            figure(ours[call]),
            name,
            figure(reference),
            f"{figure(reference / ours[call])}x",
            f"{peak:.0f}",
        ]
        for call, peak in peaks.items()
    ]


@cache
def warm_upsampler(model: str, scale: int, device: torch.device) -> Upsampler:
    upsampler = Upsampler(scale, model, str(device))
    upsampler.warm_up()
    return upsampler


@cache
def warm_estimator(measure: str, device: torch.device) -> ConfidenceEstimator:
    estimator = ConfidenceEstimator(measure, device=str(device))
    estimator.warm_up()
    return estimator


def _depth_rows(
    size: tuple[int, int], scale: int, models: Sequence[str], device: torch.device, seconds: float
) -> list[list[str]]:
    metres = inputs.depth_frame(*size)
    jobs = {f"{model} x{scale}": partial(warm_upsampler(model, scale, device), metres) for model in models}
    same_output = baselines.msnet(size[0] * scale // 4, size[1] * scale // 4, device)
    return _compared(jobs, size_name(*size), "MS-Net", same_output, seconds)


def _stereo_rows(
    size: tuple[int, int, int], methods: Sequence[str], device: torch.device, seconds: float
) -> list[list[str]]:
    pair, name, fused = inputs.stereo_pair(*size), size_name(*size), warm_estimator("fused", device)
    match = Matcher(size[2])(*pair)
    rated = {
        "fused, with volume": partial(fused, *match),
        "fused, disparity only": partial(fused, match.disparity),
        "fused, with volume and images": partial(fused, *match, left=pair[0], right=pair[1]),
        "fused, with images": partial(fused, match.disparity, left=pair[0], right=pair[1]),
    }
    matchers = {method: Matcher(size[2], method, device=str(device)) for method in methods}
    for matcher in matchers.values():
        matcher.warm_up()
    matched = {method: partial(matcher, *pair) for method, matcher in matchers.items()}
    return [
        *_compared(rated, name, "CCNN", baselines.ccnn(*size[:2], device), seconds),
        *_compared(matched, name, "SGBM", baselines.sgbm(*pair, size[2]), seconds),
    ]


def headline_table(device: torch.device) -> Table:
    rows = [
        row
        for size in ((120, 160), (240, 320))
        for row in _depth_rows(size, 4, ["sensor", "clean"], device, math.inf)
    ]
    return _HEADER, rows + _stereo_rows(inputs.KITTI, ["sgm"], device, math.inf)


def depth_table(device: torch.device) -> Table:
    """Each model at the scale that `auto` gives the frame, and the default one at the next scale up too."""
    rows = []
    for size in inputs.DEPTH_SIZES:
        scale = auto_scale(*size)
        models = [model for model, scales in SHIPPED_SCALES.items() if scale in scales]
        if math.prod(size) > _MOST_PAPER_PIXELS:
            models = [model for model in models if model != "paper"]
        rows += _depth_rows(size, scale, models, device, _WIDE_SECONDS)
        if scale < 4:
            rows += _depth_rows(size, 2 * scale, ["sensor"], device, _WIDE_SECONDS)
    return _HEADER, rows


def stereo_table(device: torch.device) -> Table:
    return _HEADER, [
        row for size in inputs.STEREO_SIZES for row in _stereo_rows(size, METHODS, device, _WIDE_SECONDS)
    ]


def measures_table(device: torch.device) -> Table:
    header, columns = ["Measure, in ms"], []
    for size in (inputs.STEREO_SIZES[0], *inputs.STEREO_SIZES[-2:]):
        left, right = inputs.stereo_pair(*size)
        match = Matcher(size[2])(left, right)
        jobs = [
            partial(warm_estimator(name, device), *match, left=left, right=right)
            for name in _SHIPPED_MEASURES
        ]
        header.append(size_name(*size))
        baseline = baselines.ccnn(*size[:2], device)
        baseline()
        columns.append(side_by_side(baseline, *jobs, seconds=_WIDE_SECONDS / 3))
    names = ["CCNN, the baseline", *_SHIPPED_MEASURES]
    return header, [[name, *map(figure, times)] for name, *times in zip(names, *columns, strict=True)]


def _message_jobs(height: int, width: int) -> dict[str, Job]:
    metres, header = inputs.depth_frame(height, width), Header()
    raw, floats = encode_depth(metres, header, "16UC1"), encode_depth(metres, header)
    counts = raw.data.view(np.uint16).reshape(height, width)
    png, rvl = (
        CompressedImage(header, f"16UC1; compressedDepth {codec}", np.frombuffer(bytes(12) + body, np.uint8))
        for codec, body in (
            ("png", cv2.imencode(".png", counts)[1].tobytes()),
            ("rvl", inputs.rvl_bytes(counts)),
        )
    )
    messages = {"16UC1": raw, "32FC1": floats, "PNG": png, "RVL": rvl}
    return {
        "copy of the metres, the baseline": metres.copy,
        **{f"decode {name}": partial(decode_depth, message) for name, message in messages.items()},
        **{f"encode {name}": partial(encode_depth, metres, header, name) for name in ("16UC1", "32FC1")},
        "point cloud": partial(
            depth_to_points, metres, Camera.pinhole(height, width, width, width, width / 2, height / 2)
        ),
    }


def messages_table() -> Table:
    columns = []
    for size in inputs.DEPTH_SIZES:
        jobs = _message_jobs(*size)
        columns.append(side_by_side(*jobs.values()))
    rows = [[name, *(f"{time:.3f}" for time in times)] for name, *times in zip(jobs, *columns, strict=True)]
    return ["Step, in ms", *(size_name(*size) for size in inputs.DEPTH_SIZES)], rows
