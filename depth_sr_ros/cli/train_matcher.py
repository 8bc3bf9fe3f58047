"""Train the MC-CNN matcher on generated pairs and, if given, on your own pairs with ground truth."""

from __future__ import annotations

import argparse

from depth_sr_ros.cli.options import add_stereo_data, add_training_options, training_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_stereo_data(parser)
    add_training_options(parser, steps=1600)


def run(args: argparse.Namespace) -> None:
    from depth_sr_ros.files.stereo_sets import find_pairs
    from depth_sr_ros.training.stereo.matcher import train_matcher

    training = training_run(args, "mc_cnn")
    train_matcher(training, [pair for folder in args.data for pair in find_pairs(folder)])
    print(f"wrote {training.output}")
