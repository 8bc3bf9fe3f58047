"""Saving and restoring a training run in mid-course."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import nn
from torch.optim import Optimizer

from depth_sr_ros.errors import InputError
from depth_sr_ros.models.networks import weights_of
from depth_sr_ros.models.store import Model, load_model, save_model
from depth_sr_ros.training.run import Run


def _identity(run: Run) -> dict[str, object]:
    return {"command": run.command, "seed": run.seed, "steps": run.steps}


def save_checkpoint(run: Run, step: int, network: nn.Module, optimisers: Sequence[Optimizer]) -> None:
    arrays = {f"network/{name}": array for name, array in weights_of(network).items()}
    for index, optimiser in enumerate(optimisers):
        for parameter, state in optimiser.state_dict()["state"].items():
            arrays |= {f"{index}/{parameter}/{key}": value.cpu().numpy() for key, value in state.items()}
    save_model(Model("checkpoint", "", {"step": step}, arrays, _identity(run)), run.checkpoint, True)


def restore_checkpoint(run: Run, network: nn.Module, optimisers: Sequence[Optimizer]) -> int:
    """Load the run's checkpoint, if it has one, and return the number of steps already done."""
    if not run.checkpoint.exists():
        return 0
    saved = load_model(run.checkpoint, "checkpoint")
    if saved.provenance != _identity(run):
        raise InputError(
            f"{run.checkpoint} belongs to another run ({saved.provenance.get('command')}); "
            "repeat that command to resume it, or delete the file"
        )
    weights = {}
    states: list[dict[int, dict[str, torch.Tensor]]] = [{} for _ in optimisers]
    for name, array in saved.weights.items():
        owner, _, rest = name.partition("/")
        if owner == "network":
            weights[rest] = torch.tensor(array)
        else:
            parameter, _, key = rest.partition("/")
            states[int(owner)].setdefault(int(parameter), {})[key] = torch.tensor(array)
    network.load_state_dict(weights)
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return int(saved.config["step"])
