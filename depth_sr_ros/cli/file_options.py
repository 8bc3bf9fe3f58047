"""Options of the commands that read depth from files."""

from __future__ import annotations

import argparse
import math
from collections.abc import Sequence

from depth_sr_ros.errors import InputError

_UNITS = {"mm": 0.001, "cm": 0.01, "m": 1.0}


def positive_ratio(text: str) -> float:
    """An argparse type for a positive number, such as 0.25 or 1/4."""
    numerator, slash, denominator = text.partition("/")
    try:
        value = float(numerator) / (float(denominator) if slash else 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not 1e-9 < value < 1e9:
        raise argparse.ArgumentTypeError(f"must be a positive number such as 0.25 or 1/4, not {text!r}")
    return value


def _metres_per_value(text: str) -> float:
    if text.lower() in _UNITS:
        return _UNITS[text.lower()]
    if text.isalpha():
        raise argparse.ArgumentTypeError(f"must be mm, cm, m or a number of metres, not {text!r}")
    value = positive_ratio(text)
    if value > 1:
        raise argparse.ArgumentTypeError(
            f"is metres per stored value; for {text} values a metre, pass 1/{text}"
        )
    return value


def add_unit(parser: argparse.ArgumentParser) -> None:
    """`args.unit` is metres per stored value, or None for the default of `files.images.read_depth`."""
    parser.add_argument(
        "--unit",
        type=_metres_per_value,
        help="of the depth in files: mm, cm, m, or metres per stored value, such as 1/5000 for TUM "
        "(default: mm for integers, m for floats)",
    )


def add_intrinsics(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--intrinsics", type=float, nargs=4, metavar=("FX", "FY", "CX", "CY"), help=meaning)


def check_intrinsics(intrinsics: Sequence[float]) -> None:
    if not all(map(math.isfinite, intrinsics)) or min(intrinsics[:2]) <= 0:
        raise InputError("--intrinsics must be finite, with FX and FY above 0")
