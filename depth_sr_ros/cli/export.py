"""Write a depth model, solver included, as one TorchScript file that needs only torch.

Once loaded, it maps an (h, w) tensor of metres, of any size, to upsampled metres. The guards
(veil removal among them) and fusion over time stay outside the file.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from depth_sr_ros.atomic import refuse_existing
from depth_sr_ros.cli.options import add_model_scale, add_overwrite, model_scale
from depth_sr_ros.errors import InputError

_OTHER_FORMATS = (
    *(".onnx", ".ort", ".engine", ".trt", ".plan", ".tflite", ".pb", ".h5", ".keras", ".xml", ".blob"),
    *(".mlmodel", ".mlpackage", ".rknn", ".hef", ".pt2", ".pte", ".safetensors", ".npz"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", type=Path, metavar="OUT", help="the file to write, such as sensor_x4.pt")
    parser.add_argument("--model", default="sensor", help="sensor, clean or a model file (default: sensor)")
    add_model_scale(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    if args.output.suffix.lower() in _OTHER_FORMATS:
        raise InputError(
            f"export writes only TorchScript, and {args.output.suffix} names another format; "
            f"use {args.output.with_suffix('.pt')}"
        )
    refuse_existing(args.output, args.overwrite)

    from depth_sr_ros.depth.catalogue import find_models
    from depth_sr_ros.depth.standalone import Standalone
    from depth_sr_ros.models.export import export_torchscript

    ((scale, model),) = find_models(args.model, model_scale(args)).items()
    export_torchscript(Standalone(model, scale), model, args.output, args.overwrite)
    print(f"wrote {args.output}")
