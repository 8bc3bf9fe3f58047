"""The recipe for "fused"."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from depth_sr_ros.confidence.fused.network import ARCHITECTURE, TOLERANCES, FusedNetwork, fused_network
from depth_sr_ros.files.stereo_sets import PairFiles
from depth_sr_ros.models.store import Model, load_model
from depth_sr_ros.training.loop import Recipe, fit
from depth_sr_ros.training.muon import muon_with_adam
from depth_sr_ros.training.run import Run
from depth_sr_ros.training.stereo.examples import (
    CUE_STEP,
    RIGHT,
    RIGHT_AND_THIN,
    UNKNOWN,
    Example,
    ExamplePool,
)
from depth_sr_ros.training.stereo.pairs import split_sources

_BATCH = 8
_MOST_EXAMPLES = 4000
_MOST_VALIDATION_EXAMPLES = 128
_THIN_WEIGHT = 6  # dropping a pole costs a robot more than keeping a doubtful one


def train_fused(run: Run, files: Sequence[PairFiles] = (), start: Path | None = None) -> Model:
    """Train on generated scenes and, for half of the examples, on `files`; write and return the model."""
    torch.manual_seed(run.seed)
    first = load_model(start, "confidence") if start else None
    network = fused_network(first) if first else FusedNetwork()
    source, held_out = split_sources(files, run.seed)
    pool = ExamplePool(source, min(run.steps // 3 + 1, _MOST_EXAMPLES), run.seed)
    checks = min(run.steps // 8 + 2, _MOST_VALIDATION_EXAMPLES)
    validation = ExamplePool(held_out, checks, run.seed + 1).batch(
        np.random.default_rng(run.seed), 2 * checks
    )

    def loss(rng: np.random.Generator, device: torch.device) -> Tensor:
        logits, labels = _logits_and_labels(network, pool.batch(rng, _BATCH), device)
        weights = (labels != UNKNOWN) + (_THIN_WEIGHT - 1.0) * (labels == RIGHT_AND_THIN)
        return F.binary_cross_entropy_with_logits(logits, (labels >= RIGHT).float(), weights)

    def validate(device: torch.device) -> dict[str, float]:
        logits, labels = (
            part.unflatten(1, (len(TOLERANCES), -1))
            for part in _logits_and_labels(network, validation, device)
        )
        known = labels[:, 0] != UNKNOWN
        return {
            f"cross_entropy_{tolerance}px": F.binary_cross_entropy_with_logits(
                logits[:, index][known], (labels[:, index][known] >= RIGHT).float()
            ).item()
            for index, tolerance in enumerate(TOLERANCES)
        }

    facts = {"data": ["generated pairs", *(pair.name for pair in files)], "start": first and first.provenance}
    model = Model("confidence", ARCHITECTURE, {"widths": network.widths}, {}, facts)
    # Long runs, and those that refine a model, do better with smaller steps.
    optimisers = partial(muon_with_adam, rate=(0.002 if start else 0.01) * min(1, (2000 / run.steps) ** 0.3))
    return fit(Recipe(network, model, loss, validate, optimisers), run)


def _logits_and_labels(network: FusedNetwork, batch: Example, device: torch.device) -> tuple[Tensor, Tensor]:
    count, rows = batch.cues.shape[:2]
    cues, labels = torch.from_numpy(batch.cues).to(device), torch.from_numpy(batch.labels).to(device)
    cues = cues.view(count, rows, -1, 4 * cues.shape[-1]).permute(0, 3, 1, 2)
    labels = labels.view(count, rows, -1, 4, len(TOLERANCES)).transpose(3, 4).flatten(3).permute(0, 3, 1, 2)
    return network(cues.float().mul_(CUE_STEP)), labels
