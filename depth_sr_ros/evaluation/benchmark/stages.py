"""Where a call spends its time, and how near each stage comes to what the CPU can do."""

from __future__ import annotations

import statistics
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from time import perf_counter
from types import FrameType
from typing import Any

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from depth_sr_ros.confidence.fused.cues import frame_cues
from depth_sr_ros.confidence.fused.volume_scan import scan_volume
from depth_sr_ros.depth.catalogue import depth_network, find_models
from depth_sr_ros.depth.cues import describe
from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.depth.solver import solve
from depth_sr_ros.depth.unet import Head, UNet
from depth_sr_ros.evaluation.benchmark import inputs
from depth_sr_ros.evaluation.benchmark.library import warm_estimator
from depth_sr_ros.evaluation.benchmark.machine import rates
from depth_sr_ros.evaluation.benchmark.timing import ROUNDS, WARM_UP_ROUNDS, Job, Table, figure, size_name
from depth_sr_ros.matching.census import census_costs, census_transform
from depth_sr_ros.matching.matcher import Matcher
from depth_sr_ros.matching.sgm import semi_global
from depth_sr_ros.models.runtime import Runner

Stages = Mapping[Callable[..., Any], str]  # each function's stage
_REST = "the rest"


def _array_bytes(value: Any) -> int:
    if isinstance(value, dict):
        return _array_bytes(list(value.values()))
    if isinstance(value, list | tuple):
        return sum(map(_array_bytes, value))
    return value.nbytes if isinstance(value, np.ndarray | torch.Tensor) else 0


def split(job: Job, stages: Stages, meter: Callable[[], float]) -> tuple[dict[str, float], Counter[str]]:
    """How far `meter` advances in each stage of one run, and the bytes of each one's arguments and results.

    It watches calls from outside, so the code that ships carries no timers.
    """
    names = {function.__code__: name for function, name in stages.items()}
    spent, moved = dict.fromkeys([*stages.values(), _REST], 0.0), Counter[str]()
    entered, last = [_REST], meter()

    def watch(frame: FrameType, event: str, result: Any) -> None:
        nonlocal last
        if event in ("call", "return") and (name := names.get(frame.f_code)):
            spent[entered[-1]] += meter() - last
            moved[name] += _array_bytes(list(frame.f_locals.values()) if event == "call" else result)
            entered.append(name) if event == "call" else entered.pop()
            last = meter()

    previous = sys.getprofile()
    sys.setprofile(watch)
    try:
        job()
    finally:
        sys.setprofile(previous)
    spent[_REST] += meter() - last
    return spent, moved


def _rows(call: str, job: Job, stages: Stages) -> list[list[str]]:
    with FlopCounterMode(display=False) as counter:
        flops, moved = split(job, stages, counter.get_total_flops)
    runs = [split(job, stages, perf_counter)[0] for _ in range(WARM_UP_ROUNDS + ROUNDS)][WARM_UP_ROUNDS:]
    seconds = {name: statistics.median(run[name] for run in runs) for name in flops}

    def share(amount: float, name: str, rate: float) -> str:
        return f"{100 * amount / seconds[name] / rate:.0f} %" if amount else "-"

    return [
        [
            call if index == 0 else "",
            name,
            figure(1000 * time),
            f"{100 * time / sum(seconds.values()):.0f} %",
            share(flops[name], name, rates().flops),
            share(moved[name], name, rates().copied),
        ]
        for index, (name, time) in enumerate(seconds.items())
    ]


def _depth_rows() -> list[list[str]]:
    # Run eagerly: a frozen graph has no function calls left to watch.
    network = depth_network(find_models("sensor", 4)[4]).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    job = partial(torch.no_grad()(network), torch.from_numpy(inputs.depth_frame(120, 160)), True)
    stages: Stages = {
        describe: "cues",
        UNet.forward: "CNN body",
        Head.forward: "CNN head",
        type(network).estimate: "surfaces",
        EdgeGuidedNet.link_weights: "link weights",
        solve: "solver",
        EdgeGuidedNet.edge_map: "edge map",
    }
    return _rows("sensor x4, 160x120", job, stages)


def stages_table() -> Table:
    pair, matcher, size = (
        inputs.stereo_pair(*inputs.KITTI),
        Matcher(inputs.KITTI[2]),
        size_name(*inputs.KITTI),
    )
    rating: Stages = {
        scan_volume: "volume scan",
        frame_cues: "cues",
        Runner.__call__: "CNN",
    }
    matching: Stages = {census_transform: "census", census_costs: "costs", semi_global: "paths"}
    return ["Call", "Stage", "ms", "Share", "Of multiply rate", "Of copy rate"], [
        *_depth_rows(),
        *_rows(
            f"fused, {size}", partial(warm_estimator("fused", torch.device("cpu")), *matcher(*pair)), rating
        ),
        *_rows(f"sgm, {size}", partial(matcher, *pair), matching),
    ]
