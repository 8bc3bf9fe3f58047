"""Options that several commands share."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Callable
from pathlib import Path

from depth_sr_ros.atomic import refuse_existing
from depth_sr_ros.depth.scales import SCALES, SHIPPED_SCALES
from depth_sr_ros.training.run import Run


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """An argparse type for integers from `low` to `high`."""

    def integer(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, not {text}")
        return int(text)

    return integer


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N (default: auto)")


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")


def add_model_scale(parser: argparse.ArgumentParser) -> None:
    """For commands that work on one depth model, chosen by their `--model`."""
    parser.add_argument("--scale", type=int, choices=SCALES, help="default: 4, or the model file's own")


def model_scale(args: argparse.Namespace) -> int | str:
    return args.scale or (4 if args.model in SHIPPED_SCALES else "auto")


def add_training_options(parser: argparse.ArgumentParser, steps: int | None) -> None:
    parser.epilog = "To resume an interrupted run, repeat its command."
    parser.add_argument(
        "--output", type=Path, help="the model file to write (default: named after the model)"
    )
    parser.add_argument(
        "--steps",
        type=whole_number(1, 10**8),
        default=steps,
        help=f"training steps (default: {steps or 'suited to the model'})",
    )
    parser.add_argument("--seed", type=whole_number(0, 2**32 - 1), default=0, help="random seed (default: 0)")
    parser.add_argument(
        "--precision",
        choices=["float32", "bfloat16"],
        default="float32",
        help="of the convolutions; bfloat16 is faster where the processor has it (default: float32)",
    )
    add_device(parser)
    add_overwrite(parser)


def add_paths(parser: argparse.ArgumentParser, flag: str, metavar: str, meaning: str) -> None:
    """An option that takes several paths, and may be repeated."""
    parser.add_argument(
        flag, type=Path, nargs="+", action="extend", default=[], metavar=metavar, help=meaning
    )


def add_stereo_data(parser: argparse.ArgumentParser) -> None:
    add_paths(parser, "--data", "FOLDER", "pairs with ground truth in KITTI's or Middlebury's layout")


def training_run(args: argparse.Namespace, default_name: str) -> Run:
    """The run that `add_training_options` describes. Refuses a taken output before any work."""
    output = args.output or Path(f"{default_name}.npz")
    refuse_existing(output, args.overwrite)
    # Model files get passed around, so they record file names without the folders above them.
    words = [Path(word).name if "/" in word else word for word in args.words if word != "--overwrite"]
    command = shlex.join(["depth-sr", *words])
    return Run(output, args.steps, args.seed, args.device, args.precision, args.overwrite, command)
