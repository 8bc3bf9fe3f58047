"""The recipe for "fused"."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from depth_sr_ros.confidence.fused.network import (
    ARCHITECTURE,
    TOLERANCES,
    FusedNetwork,
    FusedNetworks,
    fused_networks,
)
from depth_sr_ros.files.stereo_sets import PairFiles
from depth_sr_ros.models.store import Model, load_model
from depth_sr_ros.training.loop import Recipe, fit
from depth_sr_ros.training.muon import muon_with_adam
from depth_sr_ros.training.run import Run
from depth_sr_ros.training.stereo.examples import CUE_STEP, Example, ExamplePool
from depth_sr_ros.training.stereo.pairs import split_sources

_BATCH = 8
_MOST_EXAMPLES = 5000
_MOST_VALIDATION_EXAMPLES = 128


def train_fused(
    run: Run, files: Sequence[PairFiles] = (), start: Path | None = None, only: str | None = None
) -> Model:
    """Train on generated scenes and on `files`; write and return the model.

    `only` is "plain" or "images", and leaves the other network of `start` as it is.
    """
    torch.manual_seed(run.seed)
    first = load_model(start, "confidence") if start else None
    networks, rate = (fused_networks(first), 0.002) if first else (FusedNetworks(), 0.01)
    if only != "plain" and networks.with_images is None:
        networks.add_image_network()
        rate = 0.008
    source, held_out = split_sources(files, run.seed)
    named = {"plain": networks.plain, "images": networks.with_images}
    trained = {name: network for name, network in named.items() if network and only in (None, name)}
    size = min(run.steps // 3 + 1, _MOST_EXAMPLES // len(trained))
    checks = min(run.steps // 8 + 2, _MOST_VALIDATION_EXAMPLES)
    pools = {name: ExamplePool(source, size, run.seed, name == "images") for name in trained}
    validation = {
        name: ExamplePool(held_out, checks, run.seed + 1, name == "images").batch(
            np.random.default_rng(run.seed), 2 * checks
        )
        for name in trained
    }

    def loss(rng: np.random.Generator, device: torch.device) -> Tensor:
        batches = (
            _logits_and_labels(trained[name], pool.batch(rng, _BATCH), device) for name, pool in pools.items()
        )
        return torch.stack([F.binary_cross_entropy_with_logits(*batch) for batch in batches]).sum()

    def validate(device: torch.device) -> dict[str, float]:
        figures = {}
        for name, network in trained.items():
            logits, right, weights = _logits_and_labels(network, validation[name], device)
            losses = F.binary_cross_entropy_with_logits(logits, right, reduction="none")
            for index, tolerance in enumerate(TOLERANCES):
                figures[f"{name}_cross_entropy_{tolerance}px"] = (
                    losses[:, index][weights[:, 0] > 0].mean().item()
                )
        return figures

    facts = {"data": ["generated pairs", *(pair.name for pair in files)], "start": first and first.provenance}
    model = Model("confidence", ARCHITECTURE, networks.config(), first.weights if first else {}, facts)
    # Long runs, and those that refine a model, do better with smaller steps.
    optimisers = partial(muon_with_adam, rate=rate * min(1, (2000 / run.steps) ** 0.3))
    return fit(Recipe(networks, model, loss, validate, optimisers), run)


def _logits_and_labels(
    network: FusedNetwork, batch: Example, device: torch.device
) -> tuple[Tensor, Tensor, Tensor]:
    """Logits and labels as (N, tolerances, 4, h, w), and weights as (N, 1, 4, h, w)."""
    cues, right, weights = (
        torch.from_numpy(part).to(device).view(*part.shape[:2], -1, 4, part.shape[-1])
        for part in (batch.cues, batch.right, batch.weights)
    )
    logits = network(cues.flatten(3).permute(0, 3, 1, 2).float().mul_(CUE_STEP))
    right, weights = (part.permute(0, 4, 3, 1, 2).float() for part in (right, weights))
    return logits.unflatten(1, (len(TOLERANCES), 4)), right, weights
