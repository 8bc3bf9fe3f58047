"""Start the real nodes, send them generated scenes over DDS on loopback, and save before and after."""

from __future__ import annotations

import argparse
from importlib.util import find_spec
from pathlib import Path

from depth_sr_ros.atomic import refuse_existing
from depth_sr_ros.cli.options import add_device, add_overwrite, whole_number
from depth_sr_ros.errors import InputError
from depth_sr_ros.nodes.main import NO_ROS

PICTURES = ("depth_before", "depth_after", "disparity_before", "disparity_after")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", type=Path, default=Path("demo_output"), help="folder for the PNGs (default: %(default)s)"
    )
    parser.add_argument(
        "--frames", type=whole_number(1, 10**4), default=30, help="frames per node (default: %(default)s)"
    )
    add_device(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    if not find_spec("rclpy"):
        raise InputError(NO_ROS)
    paths = [args.output / f"{name}.png" for name in PICTURES]
    for path in paths:
        refuse_existing(path, args.overwrite)

    from depth_sr_ros.demo.show import demonstrate
    from depth_sr_ros.files.images import write_picture

    for path, picture in zip(paths, demonstrate(args.device, args.frames), strict=True):
        write_picture(path, picture, args.overwrite)
    print(f"\nSaved {', '.join(path.name for path in paths)} in {args.output}/")
