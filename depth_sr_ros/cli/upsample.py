"""Sharpen and enlarge a depth image, or a folder of them.

Reads 16-bit PNG and PGM, TIFF, PFM, EXR, NPY and NPZ. A result in the input's format keeps its unit;
otherwise PNG and PGM hold millimetres, and the other formats, PLY too, hold metres.
"""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from depth_sr_ros.cli.batches import add_format, check_outputs, input_files, output_files, run_batch
from depth_sr_ros.cli.file_options import add_intrinsics, add_unit, check_intrinsics
from depth_sr_ros.cli.options import add_overwrite
from depth_sr_ros.cli.setting_options import add_setting_options, given_settings
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.formats import MAP_SUFFIXES
from depth_sr_ros.pipelines.settings import DepthSettings
from depth_sr_ros.tuning import keep_freed_memory, tune_libraries

if TYPE_CHECKING:
    from depth_sr_ros.depth.result import Upsampled

_OUTPUT_SUFFIXES = (*MAP_SUFFIXES, ".ply")
_FRAME_PERIOD = 1 / 30  # seconds; files carry no stamps


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Example: depth-sr upsample frame.png sharp.png"
    parser.add_argument("input", type=Path, metavar="IN", help="a depth image, or a folder of them")
    parser.add_argument(
        "output", type=Path, metavar="OUT", help="a file, whose suffix sets the format, or a folder"
    )
    add_setting_options(parser, ["scale", "model", "device"])
    add_unit(parser)
    add_format(parser, _OUTPUT_SUFFIXES, "each input's own")
    add_intrinsics(parser, "of the input image, in pixels; needed for PLY and --sequence")
    parser.add_argument(
        "--sequence",
        action="store_true",
        help="IN holds one camera's consecutive frames, in the order of their numbers: fuse them over time",
    )
    parser.add_argument(
        "--edge-maps",
        type=Path,
        metavar="FOLDER",
        help="also save the edge map there as a picture, and the paper model's intermediate maps",
    )
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    keep_freed_memory()
    tune_libraries()
    settings = DepthSettings.from_values(given_settings(args))
    inputs = input_files(args.input, MAP_SUFFIXES)
    if args.sequence:
        inputs.sort(key=_by_numbers)
    outputs = output_files(args.input, inputs, args.output, _OUTPUT_SUFFIXES, args.format)
    if args.format and outputs[0].suffix.lower()[1:4] != args.format[:3]:
        raise InputError(f"--format {args.format} contradicts the name {args.output}; it is for folders")
    edge_maps = [_map_path(args.edge_maps, path, "edges") for path in inputs if args.edge_maps]
    check_outputs(inputs, outputs + edge_maps, args.overwrite)
    if args.sequence or outputs[0].suffix.lower() == ".ply":
        if args.intrinsics is None:
            needed_by = "--sequence" if args.sequence else "a PLY cloud"
            raise InputError(f"{needed_by} needs the camera's --intrinsics FX FY CX CY")
        check_intrinsics(args.intrinsics)

    from depth_sr_ros import DepthStream
    from depth_sr_ros.files import images

    stream = DepthStream(
        args.intrinsics if args.sequence else None, settings.scale, settings.model, settings.device
    )

    def convert(index: int) -> None:
        source, target = inputs[index], outputs[index]
        stored = images.read_map(source, "depth")
        result = stream(
            images.to_metres(stored, args.unit, source), index * _FRAME_PERIOD, edges=bool(args.edge_maps)
        )
        if args.edge_maps:
            _write_maps(result, source, args)
        if target.suffix.lower() == ".ply":
            _write_cloud(result, target, args)
        elif lost := images.write_depth_like(target, result.depth, source, stored, args.unit, args.overwrite):
            print(f"warning: {lost} pixels do not fit the 16 bits of {target}; use .tif", file=sys.stderr)

    run_batch(inputs, convert, args.output)


def _by_numbers(path: Path) -> list[str | int]:
    """A key that puts 9.png before 10.png."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name))]


def _map_path(folder: Path, source: Path, name: str) -> Path:
    return folder / f"{source.stem}_{name}.png"


def _write_maps(result: Upsampled, source: Path, args: argparse.Namespace) -> None:
    from depth_sr_ros.files.images import write_picture

    for name, shares in {"edges": result.edges, **result.stages}.items():
        assert shares is not None
        picture = (255 * shares).round().astype("uint8")
        write_picture(_map_path(args.edge_maps, source, name), picture, args.overwrite)


def _write_cloud(result: Upsampled, target: Path, args: argparse.Namespace) -> None:
    from depth_sr_ros.files.ply import write_ply
    from depth_sr_ros.messages.camera import Camera
    from depth_sr_ros.messages.cloud import depth_to_points

    height, width = (side // result.scale for side in result.depth.shape)
    camera = Camera.pinhole(height, width, *args.intrinsics).scaled(result.scale)
    write_ply(target, depth_to_points(result.depth, camera)[..., :3], args.overwrite)
