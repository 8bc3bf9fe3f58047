"""Train "fused", a learned measure or a "+" network. Without --data it trains on generated scenes alone."""

from __future__ import annotations

import argparse
from pathlib import Path

from depth_sr_ros.cli.options import add_stereo_data, add_training_options, training_run, whole_number
from depth_sr_ros.confidence.measures.names import default_steps
from depth_sr_ros.errors import InputError

FUSED_STEPS = 6000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--measure",
        default="fused",
        help="fused, ensemble, gcp, lev, o1, ccnn, one measure's + form such as pkr+, "
        "or external+ for the network that refines any map (default: fused)",
    )
    add_stereo_data(parser)
    parser.add_argument(
        "--frames", type=whole_number(1, 10**6), metavar="N", help="use only the first N pairs of each folder"
    )
    parser.add_argument("--start", type=Path, metavar="FILE", help="a trained model to continue from")
    parser.add_argument(
        "--only",
        choices=["plain", "images"],
        help="with --start, train just one of fused's networks: for frames without their images, or with",
    )
    parser.add_argument(
        "--recipe",
        choices=["shipped", "poster"],
        default="shipped",
        help="poster: the pairs as they are, one matcher, and the poster's + network (default: shipped)",
    )
    parser.add_argument(
        "--matcher", choices=["ad-census", "sgm", "mc-cnn"], help="for the poster recipe (default: ad-census)"
    )
    parser.add_argument(
        "--tolerance", type=int, choices=[1, 3], help="pixels, for the poster recipe's labels (default: 3)"
    )
    add_training_options(parser, None)


def run(args: argparse.Namespace) -> None:
    from depth_sr_ros.files.stereo_sets import find_pairs
    from depth_sr_ros.training.stereo.fused import train_fused
    from depth_sr_ros.training.stereo.measures import train_measure

    fused = args.measure == "fused"
    if args.recipe != "poster" and (args.matcher or args.tolerance):
        raise InputError("--matcher and --tolerance serve only --recipe poster")
    if args.recipe == "poster" and fused:
        raise InputError("the poster has no recipe for fused; choose a --measure such as pkr+")
    if args.only and not (fused and args.start):
        raise InputError("--only serves only fused, and needs --start for the network that it leaves alone")
    args.steps = args.steps or (FUSED_STEPS if fused else default_steps(args.measure))
    plan = training_run(args, args.measure)
    files = [pair for folder in args.data for pair in find_pairs(folder)[: args.frames]]
    if fused:
        train_fused(plan, files, args.start, args.only)
    else:
        matcher, tolerance = args.matcher or "ad-census", args.tolerance or 3
        train_measure(args.measure, plan, files, args.recipe, matcher, tolerance, args.start)
    print(f"wrote {plan.output}")
