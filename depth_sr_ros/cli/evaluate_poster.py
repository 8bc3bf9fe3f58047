"""Train a "+" network for each of 23 measures on KITTI 2012 and score it, as Poggi and Mattoccia did."""

from __future__ import annotations

import argparse
from pathlib import Path

from depth_sr_ros.cli.options import add_device, whole_number
from depth_sr_ros.confidence.measures.names import HAND_CRAFTED, LEARNED
from depth_sr_ros.training.run import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To resume an interrupted run, repeat its command."
    parser.add_argument(
        "data",
        type=Path,
        help="holds kitti2012, kitti2015 and MiddEval3; for pkr's two studies also kitti2012_extra, "
        "middlebury2005 and middlebury2006",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("poster"),
        help="for models, scores and the report (default: poster)",
    )
    names = [*HAND_CRAFTED, *LEARNED]
    parser.add_argument(
        "--measures", nargs="+", choices=names, default=names, metavar="NAME", help="default: all"
    )
    parser.add_argument(
        "--frames", type=whole_number(1, 10**6), metavar="N", help="score only the first N pairs of each set"
    )
    parser.add_argument(
        "--stride",
        type=whole_number(1, 16),
        default=6,
        help="score one strip of 16 rows in this many; 1 scores every pixel (default: %(default)s)",
    )
    parser.add_argument(
        "--steps",
        type=whole_number(1, 10**7),
        default=150,
        help='of each "+" network; the other models get multiples of it (default: %(default)s)',
    )
    parser.add_argument("--seed", type=whole_number(0, 2**32 - 1), default=0, help="random seed (default: 0)")
    parser.add_argument(
        "--precision", choices=["float32", "bfloat16"], default="float32", help="of the networks"
    )
    add_device(parser)


def run(args: argparse.Namespace) -> None:
    from depth_sr_ros.evaluation.poster.experiment import run_experiment

    command = f"depth-sr evaluate poster --steps {args.steps} --seed {args.seed} --precision {args.precision}"
    settings = Run(
        args.output.expanduser(), args.steps, args.seed, args.device, args.precision, command=command
    )
    print(run_experiment(args.data.expanduser(), settings, args.measures, args.stride, args.frames))
    print(f"wrote {args.output / 'results.md'} and {args.output / 'deltas.png'}")
