"""Run the nodes' pipelines on every frame of a bag, and write a ROS 2 bag with the results added.

The results are /upsampled/image and /upsampled/camera_info for depth, and /confidence,
/disparity_filtered, /depth/image and /depth/camera_info (and /disparity, from a pair) for stereo.
Needs no ROS.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from depth_sr_ros.cli.bag_options import add_bag_options, chosen_settings, chosen_topics
from depth_sr_ros.cli.options import add_overwrite
from depth_sr_ros.errors import InputError
from depth_sr_ros.tuning import keep_freed_memory, tune_libraries

_ON_REQUEST = (
    "points",
    "obstacles",
    "edges",
)  # each is an option, and the last word of the topics that it adds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Example: depth-sr replay my_bag sharp_bag --points"
    parser.add_argument(
        "input", type=Path, metavar="IN", help="a bag folder, or a .mcap, .db3 or ROS 1 .bag file"
    )
    parser.add_argument("output", type=Path, metavar="OUT", help="the bag folder to write")
    parser.add_argument(
        "--points", action="store_true", help="add /upsampled/points and /depth/points (16 bytes a pixel)"
    )
    parser.add_argument(
        "--obstacles", action="store_true", help="add /upsampled/obstacles and /depth/obstacles, for costmaps"
    )
    parser.add_argument("--edges", action="store_true", help="add /upsampled/edges (4 bytes a pixel)")
    parser.add_argument(
        "--storage", choices=["mcap", "sqlite3"], help="of OUT (default: IN's; mcap for ROS 1)"
    )
    add_overwrite(parser)
    add_bag_options(parser)


def run(args: argparse.Namespace) -> None:
    keep_freed_memory()
    tune_libraries()

    from depth_sr_ros.files.bags.reader import Bag
    from depth_sr_ros.files.bags.writer import check_bag_output, sqlite3_can_write, write_bag
    from depth_sr_ros.replay.jobs import choose_sources, start_jobs
    from depth_sr_ros.replay.run import replay

    settings = chosen_settings(args)
    asked = [name for name in _ON_REQUEST if getattr(args, name)]
    with Bag(args.input) as bag:
        check_bag_output(args.output, args.overwrite)
        jobs = start_jobs(bag, choose_sources(bag, chosen_topics(args), *settings), *settings)
        outputs = [output for job in jobs for output in job.pipeline.outputs]
        for name in asked:
            if not _named(name, outputs):
                raise InputError(f"--{name} needs depth images, and none are being processed")
        left_out = [output for name in _ON_REQUEST if name not in asked for output in _named(name, outputs)]
        storage = args.storage or ("sqlite3" if bag.is_sqlite3 and sqlite3_can_write(args.output) else "mcap")
        with write_bag(args.output, storage, args.overwrite) as writer:
            written = replay(bag, jobs, writer, left_out, args.namespace or "")
    for problem in bag.problems:
        print(f"warning: {problem}; what was readable is kept", file=sys.stderr)
    for topic in bag.topics:
        if not topic.is_ros:
            cause = f"it is {topic.serialization}, which a ROS 2 bag cannot play"
            print(f"warning: {topic.name} is not copied: {cause}", file=sys.stderr)
    for name in asked:
        if not _named(name, written):
            print(f"warning: --{name} was asked for, but no frame gave any", file=sys.stderr)
    for job in jobs:
        for warning in job.warnings():
            print(f"warning: {warning}", file=sys.stderr)
        print(job.summary())
    print(f"wrote {args.output} with the input's topics and {', '.join(written)}")


def _named(last_word: str, topics: list[str]) -> list[str]:
    return [topic for topic in topics if topic.rpartition("/")[2] == last_word]
