"""Score a depth model beside other methods.

Recordings of real cameras (depth/, reference/ and camera.txt) are scored beside a bilateral filter and
librealsense's filters, at scale 1 unless you choose another; the model then sees every nth pixel.
8-bit disparity maps are shrunk and restored as in the literature. Metric depth (16-bit or float
images, Middlebury v3 scenes) is seen through a simulated ToF and a structured-light camera.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from depth_sr_ros.cli.file_options import add_unit
from depth_sr_ros.cli.options import add_device, add_model_scale, model_scale
from depth_sr_ros.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="true depth maps, a recording, or a folder of recordings")
    parser.add_argument("--model", default="sensor", help="sensor, clean, paper or a file (default: sensor)")
    add_model_scale(parser)
    parser.add_argument("--ablate", action="store_true", help="also score the model with parts left out")
    add_unit(parser)
    add_device(parser)


def run(args: argparse.Namespace) -> None:
    from depth_sr_ros import DepthStream, Upsampler
    from depth_sr_ros.depth.catalogue import find_models
    from depth_sr_ros.evaluation.depth_ablations import ablations
    from depth_sr_ros.evaluation.depth_tables import depth_tables
    from depth_sr_ros.evaluation.recordings import recording_methods, recording_tables
    from depth_sr_ros.files.depth_sets import read_depth_set
    from depth_sr_ros.files.recordings import scored_recordings
    from depth_sr_ros.scoring.depth_baselines import BASELINES

    if recordings := scored_recordings(args.folder):
        if args.ablate:
            raise InputError("--ablate is for true depth maps; on recordings, one frame is scored anyway")
        wanted = args.scale or (1 if args.model == "sensor" else model_scale(args))
        (scale,) = find_models(args.model, wanted)
        stream = DepthStream(None, scale, args.model, args.device)
        print(
            *recording_tables(recording_methods(Path(args.model).name, stream), recordings, scale), sep="\n\n"
        )
        return
    truths = read_depth_set(args.folder, args.unit)
    ((scale, model),) = find_models(args.model, model_scale(args)).items()
    upsampler = Upsampler(scale, args.model, args.device)
    methods = {**BASELINES, Path(args.model).name: lambda metres, _: upsampler(metres, edges=False).depth}
    for table in depth_tables(methods | (ablations(model, scale) if args.ablate else {}), truths, scale):
        print(table, end="\n\n", flush=True)
