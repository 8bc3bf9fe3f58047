"""Self-contained TorchScript files."""

from __future__ import annotations

from pathlib import Path

import torch
from torch import nn

from depth_sr_ros.atomic import atomic_output
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.devices import cause_of
from depth_sr_ros.models.runtime import jit_deprecation_silenced, script, versions
from depth_sr_ros.models.store import EMBEDDED_NAME, Model, model_bytes


def export_torchscript(network: nn.Module, model: Model, path: Path, overwrite: bool = False) -> None:
    """Write `network` for plain `torch.jit.load`.

    The stored `model` rides along, so that our own loader reads the file without running its code.
    """
    network = network.requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    try:
        scripted = script(network)
    except Exception as error:
        raise InputError(
            f"TorchScript cannot compile this model with {versions()}: {cause_of(error)}"
        ) from error
    with atomic_output(path, overwrite) as draft, draft.open("wb") as file, jit_deprecation_silenced():
        torch.jit.save(scripted, file, {EMBEDDED_NAME: model_bytes(model)})
