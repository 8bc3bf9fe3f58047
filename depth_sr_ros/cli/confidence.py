"""Rate each pixel of a disparity map, or of a stereo pair's match; IN may be a folder.

Confidence runs from 0 to 1 in TIFF, PFM and NPY, and from 0 to 65535 in PNG and PGM. Where IN is a folder,
the other inputs are folders too, with files of the same names.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from depth_sr_ros.cli.batches import add_format, check_outputs, input_files, output_files, run_batch
from depth_sr_ros.cli.file_options import positive_ratio
from depth_sr_ros.cli.options import add_overwrite
from depth_sr_ros.cli.setting_options import add_setting_options, given_settings
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.formats import CAMERA_SUFFIXES, MAP_SUFFIXES, image_files
from depth_sr_ros.pipelines.settings import ConfidenceSettings
from depth_sr_ros.tuning import keep_freed_memory, tune_libraries

if TYPE_CHECKING:
    from depth_sr_ros import Matcher

_SETTINGS = "measure confidence_model tolerance threshold external_polarity device"
_MATCHER_SETTINGS = "method disparities min_disparity matcher_model"
_COMPANIONS = ("left", "right", "costs", "external_confidence")
_OPTIONS_FOR = {"costs": "--costs", "images": "--left and --right", "confidence": "--external-confidence"}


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
        "--left": "the rectified left image, when IN is a disparity map and the measure needs the pair",
        "--costs": "the cost volume as (height, width, levels) NPY, starting at --min-disparity",
        "--external-confidence": "a confidence map from elsewhere, for --measure external+",
        "--filtered": "also write the disparity there, without the pixels below --threshold",
    }.items():
        parser.add_argument(option, type=Path, metavar="PATH", help=meaning)
    parser.add_argument(
        "--disparity-unit",
        type=positive_ratio,
        metavar="PIXELS",
        help="per stored value of IN, such as 1/16 for OpenCV (default: 1/256 for integers, 1 for floats)",
    )
    add_setting_options(parser, f"{_SETTINGS} {_MATCHER_SETTINGS}".split())
    add_format(parser, MAP_SUFFIXES, "png")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    keep_freed_memory()
    tune_libraries()
    settings = ConfidenceSettings.from_values(given_settings(args))
    matching = bool(args.right and not args.left)
    if args.left and not args.right:
        raise InputError("--left needs --right")
    if matching and args.costs:
        raise InputError("--costs belongs with a disparity map, but with --right alone IN is a left image")
    inputs = input_files(args.input, CAMERA_SUFFIXES if matching else MAP_SUFFIXES)
    others = {
        name: _namesakes(args.input, inputs, path) for name in _COMPANIONS if (path := getattr(args, name))
    }
    outputs, filtered = (
        output_files(args.input, inputs, target, MAP_SUFFIXES, args.format or "png") if target else []
        for target in (args.output, args.filtered)
    )
    check_outputs(
        [*inputs, *(file for files in others.values() for file in files)], outputs + filtered, args.overwrite
    )

    from depth_sr_ros.files import images
    from depth_sr_ros.pipelines.confidence import ConfidencePipeline
    from depth_sr_ros.pipelines.matcher import MatcherPipeline

    pipeline = ConfidencePipeline(settings)
    matcher = MatcherPipeline(settings).matcher if matching else None
    given = {"costs": matching or args.costs, "images": args.right, "confidence": args.external_confidence}
    for need in pipeline.estimator.needs:
        if not given[need]:
            raise InputError(f"the measure {settings.measure} needs {_OPTIONS_FOR[need]}")
    if filtered and not pipeline.estimator.can_filter(settings.threshold):
        raise InputError(
            f"the measure {settings.measure} only ranks pixels, so --filtered needs a --threshold"
        )

    def convert(index: int) -> None:
        paths = {name: files[index] for name, files in others.items()}
        evidence = _evidence(inputs[index], paths, matcher, settings, args.disparity_unit)
        confidence = pipeline.estimator(**evidence, min_disparity=settings.min_disparity)
        if filtered:
            kept = evidence["disparity"].copy()
            dropped = ~pipeline.estimator.kept(confidence, settings.threshold)
            kept[dropped | (kept < settings.min_disparity - 0.5)] = float("nan")
            images.write_disparity(filtered[index], kept, args.overwrite)
        images.write_confidence(outputs[index], confidence, args.overwrite)

    run_batch(inputs, convert, args.output)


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


def _evidence(
    source: Path,
    paths: dict[str, Path],
    matcher: Matcher | None,
    settings: ConfidenceSettings,
    unit: float | None,
) -> dict[str, Any]:
    """The estimator's arguments."""
    from depth_sr_ros.files import images

    evidence = {
        side: images.read_grey(paths.get(side, source)) for side in ("left", "right") if "right" in paths
    }
    if matcher:
        evidence["disparity"], evidence["costs"] = matcher(evidence["left"], evidence["right"])
    else:
        evidence["disparity"] = images.read_disparity(source, unit)
    if "costs" in paths:
        evidence["costs"] = images.read_array(paths["costs"])
    if "external_confidence" in paths:
        external = images.read_map(paths["external_confidence"], "confidence", eight_bits=True).astype(
            "float32"
        )
        evidence["confidence"] = -external if settings.external_polarity == "lower_is_better" else external
    return evidence
