"""Train a depth model on generated scenes, or fine-tune a shipped one on your own depth images."""

from __future__ import annotations

import argparse
from pathlib import Path

from depth_sr_ros.cli.options import add_training_options, training_run
from depth_sr_ros.depth.scales import SCALES, SHIPPED_SCALES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default="sensor",
        help="sensor, clean, paper, or a model file to fine-tune (default: sensor)",
    )
    parser.add_argument("--scale", type=int, choices=SCALES, help="default: 4, or the model file's own")
    parser.add_argument(
        "--data",
        type=Path,
        nargs="+",
        default=[],
        metavar="PATH",
        help="depth images, folders or bags to fine-tune on; they serve as truth, so bring your best",
    )
    parser.add_argument(
        "--unit", type=float, help="metres per stored value in --data (default: by file type)"
    )
    parser.add_argument("--topic", help="the depth topic, when a bag in --data has several")
    parser.add_argument(
        "--from-scratch", action="store_true", help="with --data: do not start from shipped weights"
    )
    parser.add_argument(
        "--disparity-data",
        type=Path,
        nargs="+",
        default=[],
        metavar="FOLDER",
        help="folders of Middlebury's 8-bit disparity maps to mix with the generated scenes",
    )
    add_training_options(parser, steps=5000)


def run(args: argparse.Namespace) -> None:
    from depth_sr_ros.depth.methods import find_models
    from depth_sr_ros.training.depth.train import DepthData, train_depth, untrained

    by_name = args.model in SHIPPED_SCALES
    ((scale, start),) = (
        {args.scale or 4: untrained(args.model, args.scale or 4)}
        if by_name and (args.from_scratch or not args.data)
        else find_models(args.model, args.scale or (4 if by_name else "auto"))
    ).items()
    training = training_run(args, f"{start.architecture}_x{scale}")
    train_depth(start, DepthData(args.data, args.disparity_data, args.unit, args.topic), training)
    print(f"wrote {training.output}")
