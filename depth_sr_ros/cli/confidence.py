"""Rate each pixel of a disparity map, or of a stereo pair's match; IN may be a folder.

Confidence runs from 0 to 1 in TIFF, PFM and NPY, and from 0 to 65535 in PNG and PGM. Where IN is a folder,
the other inputs are folders too, with files of the same names.
"""

from __future__ import annotations

import argparse
import math
import sys
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from depth_sr_ros.cli.batches import add_format, check_outputs, input_files, output_files, run_batch
from depth_sr_ros.cli.file_options import add_intrinsics, check_intrinsics, positive_ratio
from depth_sr_ros.cli.options import add_overwrite
from depth_sr_ros.cli.setting_options import add_setting_options, given_settings
from depth_sr_ros.confidence.needs import NEEDS
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.formats import CAMERA_SUFFIXES, MAP_SUFFIXES, image_files
from depth_sr_ros.pipelines.settings import ConfidenceSettings
from depth_sr_ros.tuning import keep_freed_memory, tune_libraries

if TYPE_CHECKING:
    import numpy as np

    from depth_sr_ros.pipelines.rater import Rater, Readings

_SETTINGS = "measure confidence_model tolerance threshold external_polarity device"
_MATCHER_SETTINGS = "method disparities min_disparity matcher_model"
_COMPANIONS = ("left", "right", "costs", "external_confidence")
_CLOUD_SETTINGS = "min_range max_range cloud_stride"
_LONGEST_BASELINE = 10  # metres
_RESULTS = {"output": MAP_SUFFIXES, "filtered": MAP_SUFFIXES, "depth": MAP_SUFFIXES, "points": (".ply",)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Examples: depth-sr confidence disparity.pfm confidence.png; "
        "depth-sr confidence left.png confidence.png --right right.png --filtered disparity.pfm"
    )
    parser.add_argument(
        "input", type=Path, metavar="IN", help="a disparity map; with --right alone, a left image"
    )
    parser.add_argument(
        "output", type=Path, metavar="OUT", help="a file, whose suffix sets the format, or a folder"
    )
    for option, meaning in {
        "--right": "the rectified right image",
        "--left": "the rectified left image, when IN is a disparity map; fused is safer with the pair",
        "--costs": "the cost volume as (height, width, levels) NPY, starting at --min-disparity",
        "--external-confidence": "a confidence map from elsewhere, for --measure external+",
        "--filtered": "also write the disparity there, without the pixels below --threshold",
        "--depth": "also write the depth of the kept pixels: millimetres in PNG and PGM, otherwise metres",
        "--points": "also write the kept pixels as a PLY cloud, in metres",
    }.items():
        parser.add_argument(option, type=Path, metavar="PATH", help=meaning)
    add_intrinsics(parser, "of the rectified images, in pixels; needed for --depth and --points")
    parser.add_argument(
        "--baseline", type=positive_ratio, metavar="METRES", help="needed for --depth and --points"
    )
    parser.add_argument(
        "--disparity-unit",
        type=positive_ratio,
        metavar="PIXELS",
        help="per stored value of IN, such as 1/16 for OpenCV (default: 1/256 for integers, 1 for floats)",
    )
    add_setting_options(parser, f"{_SETTINGS} {_MATCHER_SETTINGS} {_CLOUD_SETTINGS}".split())
    add_format(parser, MAP_SUFFIXES, "png")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    keep_freed_memory()
    tune_libraries()
    matching = bool(args.right and not args.left)
    settings = ConfidenceSettings.from_values(given_settings(args) | {"matcher": matching})
    _check_options(args, matching)
    inputs = input_files(args.input, CAMERA_SUFFIXES if matching else MAP_SUFFIXES)
    others = {
        name: _namesakes(args.input, inputs, path) for name in _COMPANIONS if (path := getattr(args, name))
    }
    results = {
        name: output_files(
            args.input, inputs, path, suffixes, "ply" if name == "points" else args.format or "png"
        )
        for name, suffixes in _RESULTS.items()
        if (path := getattr(args, name))
    }
    check_outputs(chain(inputs, *others.values()), chain(*results.values()), args.overwrite)

    from depth_sr_ros.files import images
    from depth_sr_ros.pipelines.rater import Rater

    rater = Rater(settings)
    for need in (NEEDS[name] for name in rater.needs):
        if not getattr(args, need.options[-1].removeprefix("--").replace("-", "_")):
            raise InputError(f"the measure {settings.measure} needs {' and '.join(need.options)}")
    filtered = [name for name in results if name != "output"]
    if filtered and not rater.estimator.can_filter(settings.threshold):
        raise InputError(
            f"the measure {settings.measure} only ranks pixels, so --{filtered[0]} needs a --threshold"
        )

    def convert(index: int) -> None:
        sources, targets = (
            {name: files[index] for name, files in each.items()} for each in (others, results)
        )
        readings = _read(inputs[index], sources, rater, settings.min_disparity, args.disparity_unit)
        confidence = rater(readings)
        if filtered:
            kept = rater.estimator.kept(confidence, settings.threshold, disparity=readings.disparity)
            _write_kept(readings.disparity, kept, targets, settings, args)
        images.write_confidence(targets["output"], confidence, args.overwrite)

    run_batch(inputs, convert, args.output)


def _check_options(args: argparse.Namespace, matching: bool) -> None:
    if args.left and not args.right:
        raise InputError("--left needs --right")
    if matching and args.costs:
        raise InputError("--costs belongs with a disparity map, but with --right alone IN is a left image")
    if args.depth or args.points:
        if not (args.intrinsics and args.baseline):
            raise InputError("--depth and --points need --intrinsics FX FY CX CY and --baseline METRES")
        check_intrinsics(args.intrinsics)
        if args.baseline > _LONGEST_BASELINE:
            raise InputError(f"--baseline is in metres, and {args.baseline:g} looks like millimetres")


def _namesakes(source: Path, inputs: list[Path], other: Path) -> list[Path]:
    """For each input, the file of the same name in `other`."""
    found = image_files(other, CAMERA_SUFFIXES)
    if not other.is_dir():
        if source.is_dir():
            raise InputError(f"{source} is a folder, so {other} must be one too")
        return found
    by_stem = {file.stem: file for file in found}
    for file in inputs:
        if file.stem not in by_stem:
            raise InputError(f"{other} has no file named like {file.name}")
    return [by_stem[file.stem] for file in inputs]


def _read(
    source: Path, paths: dict[str, Path], rater: Rater, min_disparity: int, unit: float | None
) -> Readings:
    from depth_sr_ros.files import images
    from depth_sr_ros.pipelines.rater import Readings

    left = right = external = None
    if "right" in paths:
        left, right = images.read_grey(paths.get("left", source)), images.read_grey(paths["right"])
    if "external_confidence" in paths:
        external = images.read_map(paths["external_confidence"], "confidence", eight_bits=True)
    costs = images.read_array(paths["costs"]) if "costs" in paths else None
    if rater.matcher and left is not None and right is not None:
        disparity, costs = rater.matcher(left, right)
    else:
        disparity = images.read_disparity(source, unit)
    return Readings(disparity, min_disparity, costs, left, right, external)


def _write_kept(
    pixels: np.ndarray,
    kept: np.ndarray,
    targets: dict[str, Path],
    settings: ConfidenceSettings,
    args: argparse.Namespace,
) -> None:
    import numpy as np

    from depth_sr_ros.files import images
    from depth_sr_ros.files.ply import write_ply
    from depth_sr_ros.messages.camera import Camera
    from depth_sr_ros.messages.cloud import depth_to_points
    from depth_sr_ros.messages.disparity import Disparity

    kept = kept & (pixels >= settings.min_disparity - 0.5)
    if "filtered" in targets:
        images.write_disparity(targets["filtered"], np.where(kept, pixels, np.nan), args.overwrite)
    if not (args.depth or args.points):
        return
    metres = Disparity(pixels, settings.min_disparity, math.inf, args.intrinsics[0], args.baseline).metres(
        kept
    )
    # With no source file to take a unit from, each format has its default.
    if (target := targets.get("depth")) and (
        lost := images.write_depth_like(target, metres, Path(), metres, None, args.overwrite)
    ):
        print(f"warning: {lost} pixels do not fit the 16 bits of {target}; use .tif", file=sys.stderr)
    if "points" in targets:
        camera = Camera.pinhole(len(metres), metres.shape[1], *args.intrinsics)
        points = depth_to_points(metres, camera, "rectified", settings.cloud_stride, settings.reach)
        write_ply(targets["points"], points[..., :3], args.overwrite)
