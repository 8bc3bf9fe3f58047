"""The one training loop: seeded, resumable, on any device and under torchrun."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm import tqdm

from depth_sr_ros.atomic import refuse_existing
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.networks import weights_of
from depth_sr_ros.models.store import Model, save_model
from depth_sr_ros.training.checkpoints import restore_checkpoint, save_checkpoint
from depth_sr_ros.training.muon import muon_with_adam
from depth_sr_ros.training.process_group import ProcessGroup, joined_group
from depth_sr_ros.training.run import Run

CHECKPOINT_SECONDS = 60
VALIDATIONS = 5


def warm_up_then_decay(step: int, steps: int) -> float:
    return min(1, (step + 1) / 50, 1.4 * (1 - step / steps))


@dataclass(frozen=True)
class Recipe:
    """What to train and how. Build `network` after `torch.manual_seed(run.seed)`."""

    network: nn.Module
    # Describes the result; `fit` sets its weights, command, seed and validation figures. If it has weights,
    # they are where training starts, and their figures are shown beside the new ones.
    model: Model
    loss: Callable[[np.random.Generator, torch.device], Tensor]  # of one batch, drawn with the generator
    validate: Callable[[torch.device], dict[str, float]]  # on held-out data
    optimisers: Callable[[nn.Module], Sequence[Optimizer]] = muon_with_adam
    schedule: Callable[[int, int], float] = warm_up_then_decay  # factor on the learning rates
    stored_as: type[np.floating] = np.float32


def fit(recipe: Recipe, run: Run) -> Model:
    """Train, resuming from the run's checkpoint if there is one, and save the last step's model."""
    refuse_existing(run.output, run.overwrite)
    with joined_group(run.device) as processes:
        figures = _optimise(recipe, run, processes)
    weights = {
        name: array.astype(recipe.stored_as) if array.dtype.kind == "f" else array
        for name, array in weights_of(recipe.network).items()
    }
    facts = {"command": run.command, "seed": run.seed, "steps": run.steps, "validation": figures}
    model = replace(recipe.model, weights=weights, provenance=recipe.model.provenance | facts)
    if processes.rank == 0:
        save_model(model, run.output, run.overwrite)
        run.checkpoint.unlink(missing_ok=True)
    return model


def _optimise(recipe: Recipe, run: Run, processes: ProcessGroup) -> dict[str, float]:
    network = recipe.network.to(processes.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimisers = recipe.optimisers(network)
    before = _validated(recipe, processes.device) if recipe.model.weights and processes.rank == 0 else {}
    done = restore_checkpoint(run, network, optimisers)
    rates = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    disable = True if processes.rank > 0 else None  # None leaves it to whether stderr is a terminal
    progress = tqdm(range(done, run.steps), initial=done, total=run.steps, mininterval=1, disable=disable)
    saved_at, figures = time.monotonic(), {}
    for step in progress:
        for group, rate in rates:
            group["lr"] = rate * recipe.schedule(step, run.steps)
        network.train().zero_grad()
        # A generator per step makes a resumed run draw the batches of an unbroken one.
        rng = np.random.default_rng([run.seed, step, processes.rank])
        with torch.autocast(processes.device.type, torch.bfloat16, enabled=run.precision == "bfloat16"):
            loss = recipe.loss(rng, processes.device)
        if not loss.isfinite():
            raise InputError(f"training diverged at step {step}: the loss is {loss.item()}")
        loss.backward()
        processes.average_gradients(network)
        for optimiser in optimisers:
            optimiser.step()
        progress.set_postfix(loss=f"{loss.item():.4g}", refresh=False)
        if processes.rank > 0:
            continue
        if step + 1 < run.steps and time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            save_checkpoint(run, step + 1, network, optimisers)
            saved_at = time.monotonic()
        if (step + 1) * VALIDATIONS // run.steps > step * VALIDATIONS // run.steps:
            figures = _validated(recipe, processes.device)
            progress.write(f"step {step + 1}: {_beside(figures, before)}")
    return figures | {f"{name}_at_start": value for name, value in before.items()}


def _validated(recipe: Recipe, device: torch.device) -> dict[str, float]:
    recipe.network.eval()
    with torch.no_grad():
        return recipe.validate(device)


def _beside(figures: dict[str, float], before: dict[str, float]) -> str:
    return ", ".join(
        f"{name} {value:.4g}" + (f" (at the start {before[name]:.4g})" if before else "")
        for name, value in figures.items()
    )
