"""Train a depth model on generated scenes, or fine-tune a shipped one on your own bags or depth images."""

from __future__ import annotations

import argparse

from depth_sr_ros.cli.file_options import add_unit
from depth_sr_ros.cli.options import (
    add_model_scale,
    add_paths,
    add_training_options,
    model_scale,
    training_run,
)
from depth_sr_ros.depth.scales import SHIPPED_SCALES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default="sensor",
        help="sensor, clean, paper, or a model file to fine-tune (default: sensor)",
    )
    add_model_scale(parser)
    add_paths(
        parser,
        "--data",
        "PATH",
        "bags of a moving camera, from which references are fused; or depth images, which serve as truth",
    )
    add_unit(parser)
    parser.add_argument("--topic", help="the depth topic, when a bag in --data has several")
    parser.add_argument(
        "--from-scratch", action="store_true", help="with --data: do not start from shipped weights"
    )
    add_paths(
        parser,
        "--disparity-data",
        "FOLDER",
        "folders of Middlebury's 8-bit disparity maps to mix with the generated scenes",
    )
    add_training_options(parser, steps=5000)


def run(args: argparse.Namespace) -> None:
    from depth_sr_ros.depth.catalogue import find_models
    from depth_sr_ros.training.depth.own_data import DepthData
    from depth_sr_ros.training.depth.train import train_depth, untrained

    if args.model in SHIPPED_SCALES and (args.from_scratch or not args.data):
        start = untrained(args.model, int(model_scale(args)))
    else:
        (start,) = find_models(args.model, model_scale(args)).values()
    training = training_run(args, f"{start.architecture}_x{start.config['scale']}")
    train_depth(start, DepthData(args.data, args.disparity_data, args.unit, args.topic), training)
    print(f"wrote {training.output}")
