"""The recipe of the "sensor" and "clean" models."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.models.store import Model
from depth_sr_ros.training.depth.losses import clean_loss, sensor_loss
from depth_sr_ros.training.depth.shots import ShotMaker, batch, clean_shot, sensor_shot
from depth_sr_ros.training.loop import Recipe
from depth_sr_ros.training.muon import muon_with_adam

BATCH = 8
SHOTS_PER_SCENE = 8
_KINDS: dict[str, tuple[ShotMaker, Callable[..., Tensor]]] = {
    "sensor": (sensor_shot, sensor_loss),
    "clean": (clean_shot, clean_loss),
}


def edge_guided_recipe(
    network: EdgeGuidedNet,
    model: Model,
    rng: np.random.Generator,
    scenes: Sequence[np.ndarray],
    held_out: Sequence[np.ndarray],
    rate: float,
) -> Recipe:
    make_shot, loss_of = _KINDS[model.architecture]
    indices = trange(SHOTS_PER_SCENE * len(scenes), desc="camera shots", mininterval=1, leave=False)
    shots = [make_shot(rng, scenes[index % len(scenes)], network.scale) for index in indices]
    held_out_shots = [make_shot(rng, scene, network.scale) for scene in held_out]

    def loss(rng: np.random.Generator, device: torch.device) -> Tensor:
        chosen = [shots[index] for index in rng.integers(len(shots), size=BATCH)]
        return loss_of(network, *batch(rng, chosen, device))

    def validate(device: torch.device) -> dict[str, float]:
        results = np.array(
            [network(torch.tensor(shot.seen, device=device))[0].cpu().numpy() for shot in held_out_shots]
        )
        seen, truth = (np.array(images) for images in zip(*held_out_shots, strict=True))
        nearest = seen.repeat(network.scale, 1).repeat(network.scale, 2)
        return {
            "error_percent": 100 * float(np.nanmean(np.abs(results / truth - 1))),
            "nearest_error_percent": 100 * float(np.nanmean(np.abs(nearest / truth - 1))),
        }

    return Recipe(network, model, loss, validate, partial(muon_with_adam, rate=rate))
