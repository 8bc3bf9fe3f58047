"""Replay, the file commands and the live nodes, each beside the library call that does its work."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.evaluation.benchmark.timing import Table, figure, side_by_side
from depth_sr_ros.evaluation.benchmark.workloads import MATCHER_NODE, Workload
from depth_sr_ros.files.bags.reader import Bag
from depth_sr_ros.files.bags.writer import write_bag
from depth_sr_ros.files.images import write_picture
from depth_sr_ros.messages.types import Header, Message, Time
from depth_sr_ros.pipelines.catalogue import open_pipeline
from depth_sr_ros.pipelines.settings import NODE_SETTINGS
from depth_sr_ros.replay.jobs import Job
from depth_sr_ros.replay.run import replay

Ask = Callable[[Mapping[str, Message]], tuple[Any, float]]  # a frame -> its outputs, and the seconds taken
StartNode = Callable[
    [str, Mapping[str, Any], Mapping[str, Message], Mapping[str, str]], AbstractContextManager[Ask]
]
_SECONDS = 0.5  # of library calls, for each figure
_NODE_SECONDS, _NODE_FRAMES, _NODE_WARM_UP = 2.0, 100, 2
_SPIN_SECONDS = 0.05
_FRAME_PERIOD = 10**9 // 30  # nanoseconds


def _library_time(workload: Workload) -> tuple[float, int]:
    """The call's milliseconds, and how many frames make a steady figure."""
    (milliseconds,) = side_by_side(workload.library, seconds=_SECONDS)
    return milliseconds, int(np.clip(1000 * _SECONDS / milliseconds, 5, 60))


def _replay_row(workload: Workload, folder: Path) -> list[str]:
    source, target, frames = folder / "in", folder / "out", _library_time(workload)[1]
    with write_bag(source) as writer:
        for nanoseconds in range(0, frames * _FRAME_PERIOD, _FRAME_PERIOD):
            header = Header(Time(*divmod(nanoseconds, 10**9)))
            for name, message in workload.messages.items():
                writer.write(f"/{name}", nanoseconds, replace(message, header=header))
    with Bag(source) as bag:
        sources = {topic.name[1:]: topic for topic in bag.topics}
        pipeline = open_pipeline(NODE_SETTINGS[workload.node].from_values(workload.parameters))
        pipeline.warm_up()
        left_out = pipeline.outputs.keys() - workload.outputs.keys()

        def replay_once() -> None:
            with write_bag(target) as writer:
                replay(bag, [Job(bag, pipeline, sources)], writer, left_out, progress=False)

        def call_as_often() -> None:
            for _ in range(frames):
                workload.library()

        tidy = partial(shutil.rmtree, target, ignore_errors=True)
        times = side_by_side(replay_once, tidy, call_as_often, seconds=2 * _SECONDS)
    ours, _, library = (each / frames for each in times)
    return [
        workload.task,
        workload.size,
        figure(1000 / ours),
        figure(1000 / library),
        f"{library / ours:.2f}",
    ]


def replay_table(workloads: Iterable[Workload]) -> Table:
    rows = []
    for workload in workloads:
        if workload.node != MATCHER_NODE:
            with TemporaryDirectory() as folder:
                rows.append(_replay_row(workload, Path(folder)))
    return ["Replay", "Input", "Frames/s", "Library frames/s", "Ratio"], rows


def _command_row(workload: Workload, folder: Path) -> list[str]:
    library, frames = _library_time(workload)
    for name, pixels in workload.files.items():
        write_picture(folder / name / "0.png", pixels)
        for number in range(1, frames):
            shutil.copy(folder / name / "0.png", folder / name / f"{number}.png")
    options = [word for name in workload.files if name != "IN" for word in (name, folder / name)]
    words = [
        *workload.command,
        folder / "IN",
        folder / "OUT",
        *options,
        "--device",
        workload.parameters["device"],
    ]
    as_users_have_it = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    started = time.time()
    command = [sys.executable, "-m", "depth_sr_ros", *map(str, words)]
    result = subprocess.run(command, env=as_users_have_it, capture_output=True, text=True, check=False)
    if result.returncode:
        raise InputError(f"depth-sr {workload.command[0]} failed: {result.stderr.strip()[-300:]}")
    first, second, *_, last = sorted(path.stat().st_mtime for path in (folder / "OUT").iterdir())
    each = 1000 * (last - second) / (frames - 2)
    return [
        workload.task,
        workload.size,
        f"{first - started:.1f}",
        figure(each),
        figure(library),
        f"{each / library:.2f}",
    ]


def commands_table(workloads: Iterable[Workload]) -> Table:
    rows = []
    for workload in workloads:
        if workload.command:
            with TemporaryDirectory() as folder:
                rows.append(_command_row(workload, Path(folder)))
    return ["Command", "Input", "First PNG (s)", "Each further (ms)", "Library (ms)", "Ratio"], rows


def _node_row(workload: Workload, ask: Ask) -> list[str]:
    # Not in turns, and with pauses: an idle process's threads spin for a while, and slow the busy one.
    time.sleep(_SPIN_SECONDS)
    library, _ = _library_time(workload)
    time.sleep(_SPIN_SECONDS)
    frames = int(np.clip(1000 * _NODE_SECONDS / library, 10, _NODE_FRAMES))
    times = [1000 * ask(workload.messages)[1] for _ in range(_NODE_WARM_UP + frames)][_NODE_WARM_UP:]
    median, slow = np.percentile(times, [50, 99])
    return [
        workload.task,
        workload.size,
        str(frames),
        *map(figure, (median, slow, library)),
        f"{median / library:.2f}",
    ]


def nodes_table(workloads: Iterable[Workload], start_node: StartNode) -> Table:
    rows = []
    for _, group in groupby(workloads, lambda each: (each.task, each.parameters)):
        first, *others = group
        with start_node(first.node, first.parameters, first.messages, first.outputs) as ask:
            rows += [_node_row(workload, ask) for workload in (first, *others)]
    return [
        "Live node",
        "Input",
        "Frames",
        "Median (ms)",
        "99th percentile (ms)",
        "Library (ms)",
        "Ratio",
    ], rows
