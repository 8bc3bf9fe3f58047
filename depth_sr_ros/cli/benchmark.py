"""Time the package beside its baselines in one run, on generated frames.

The default takes about a minute: the machine, depth streams (beside librealsense where pyrealsense2
imports), the headline figures with peak memory, and the time of each stage. --wide takes several minutes,
and adds every model, measure, size and interface.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from depth_sr_ros.atomic import atomic_output
from depth_sr_ros.cli.options import add_device, whole_number
from depth_sr_ros.errors import InputError
from depth_sr_ros.evaluation.tables import markdown_table

if TYPE_CHECKING:
    from depth_sr_ros.evaluation.benchmark.timing import Table

_QUICK = ("machine", "streams", "headline", "stages")
TABLES = (*_QUICK, "depth", "stereo", "measures", "messages", "replay", "commands", "nodes")
# Without these, page faults slow the baselines by more than half again, which would flatter us.
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(256 << 20), "MALLOC_TRIM_THRESHOLD_": str(512 << 20)}
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--wide", action="store_true", help="measure every table")
    choice.add_argument(
        "--only", nargs="+", choices=TABLES, metavar="TABLE", help=f"any of: {', '.join(TABLES)}"
    )
    parser.add_argument(
        "--cores",
        type=whole_number(1, 1024),
        default=2,
        help="run on at most this many (default: %(default)s)",
    )
    add_device(parser)
    parser.add_argument(
        "--update",
        type=Path,
        metavar="PAGE",
        help="also put each table into this Markdown page, after its line <!-- benchmark TABLE -->",
    )


def run(args: argparse.Namespace) -> None:
    names = args.only or (TABLES if args.wide else _QUICK)
    for name in names if args.update else ():
        with_table(args.update.read_text("utf-8"), name, "")
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))
    cores = cores[: args.cores]
    wanted = _MALLOC | dict.fromkeys(_THREAD_VARIABLES, str(len(cores)))
    if not wanted.items() <= os.environ.items():
        # glibc and OpenMP read these only when a process starts.
        if status := subprocess.call(
            [sys.executable, "-m", "depth_sr_ros", *args.words], env=os.environ | wanted
        ):
            sys.exit(status)
        return
    if sys.platform == "linux":
        os.sched_setaffinity(0, cores)
    for name in names:
        if name == "nodes" and not importlib.util.find_spec("rclpy"):
            print("The live nodes are not timed: rclpy is not installed.\n")
            continue
        table = markdown_table(*_measure(name, args.device))
        print(table, end="\n\n", flush=True)
        if args.update:
            with atomic_output(args.update, overwrite=True) as draft:
                draft.write_text(with_table(args.update.read_text("utf-8"), name, table), "utf-8")


def with_table(page: str, name: str, table: str) -> str:
    """`page` with `table` in place of the one under the marker for `name`."""
    marker = f"<!-- benchmark {name} -->"
    updated, found = re.subn(rf"{marker}\n*(\|.*\n*)*", lambda _: f"{marker}\n\n{table}\n\n", page)
    if not found:
        raise InputError(f"the page to update has no line {marker}")
    return updated.rstrip("\n") + "\n"


def _measure(name: str, device_name: str) -> Table:
    from depth_sr_ros.evaluation.benchmark import interfaces, library, machine, stages, streams, workloads
    from depth_sr_ros.models.devices import choose_device

    device = choose_device(device_name)
    if name == "nodes":
        from depth_sr_ros.demo.live_node import live_node

        return interfaces.nodes_table(workloads.all_workloads(device), live_node)
    return {
        "machine": lambda: machine.machine_table(device),
        "streams": lambda: streams.streams_table(device),
        "headline": lambda: library.headline_table(device),
        "stages": stages.stages_table,
        "depth": lambda: library.depth_table(device),
        "stereo": lambda: library.stereo_table(device),
        "measures": lambda: library.measures_table(device),
        "messages": library.messages_table,
        "replay": lambda: interfaces.replay_table(workloads.all_workloads(device)),
        "commands": lambda: interfaces.commands_table(workloads.all_workloads(device)),
    }[name]()
