"""Training CCNN and the "+" networks, on crops rather than single patches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_sr_ros.confidence.learned.catalogue import NETWORKS, PLUS, name_of, refiner_network
from depth_sr_ros.confidence.learned.patch_network import PatchNetwork, poster_input
from depth_sr_ros.confidence.learned.plus_network import plus_input
from depth_sr_ros.confidence.learned.ranks import ranks
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.store import Model
from depth_sr_ros.training.loop import Recipe, fit
from depth_sr_ros.training.muon import muon_with_adam
from depth_sr_ros.training.run import Run
from depth_sr_ros.training.stereo.measure_frames import Frames, Labelled

_PATCH_CROPS, _PLUS_CROPS = (12, 24), (8, 96)  # count and side
_VALIDATION_BATCHES = 8
_TRIES_FOR_TRUTH = 10
_SGD_RATE = 0.01
_WRONG_WEIGHT = 2  # a wrong pixel ranked high costs more AUC than a right one ranked low

Optimisers = Callable[[nn.Module], Sequence[torch.optim.Optimizer]]
Inputs = Callable[[Labelled, np.random.Generator], list[np.ndarray]]


class Example(NamedTuple):
    inputs: np.ndarray  # (H + 2 margin, W + 2 margin[, C]) float16, as the network takes them
    labels: np.ndarray  # (H, W) float16, NaN where unknown
    right_share: float  # of the whole frame


@dataclass(frozen=True)
class Examples:
    """One or more examples for each of `size` frames."""

    size: int
    of_frame: Callable[[int], Sequence[Example]]
    facts: dict[str, object]
    validation: Examples | None = None


def examples_of(frames: Frames, inputs: Inputs) -> Examples:
    """Each frame's examples are made when first drawn, and kept."""

    @cache
    def of_frame(index: int) -> list[Example]:
        frame = frames.load(index)
        made = inputs(frame, np.random.default_rng(index))
        right_share = frame.right_share
        return [Example(values.astype(np.float16), frame.labels, right_share) for values in made]

    validation = examples_of(frames.validation, inputs) if frames.validation else None
    return Examples(frames.size, of_frame, frames.facts, validation)


def refiner_input(architecture: str, confidence: np.ndarray, frame: Labelled) -> np.ndarray:
    disparity = frame.evidence.frame.disparity
    ranked = ranks(confidence, disparity)
    return plus_input(ranked, disparity, multiple=1) if architecture == PLUS else poster_input(ranked)


def sgd(network: nn.Module) -> list[torch.optim.Optimizer]:
    return [torch.optim.SGD(network.parameters(), _SGD_RATE, momentum=0.9)]


def train_network(
    name: str,
    architecture: str,
    examples: Examples,
    run: Run,
    optimisers: Optimisers = muon_with_adam,
    start: Model | None = None,
) -> Model:
    """Minimise the binary cross-entropy, from `start` or from scratch, and save the measure `name`."""
    if start is not None and start.architecture != architecture:
        raise InputError(
            f"cannot start a {architecture} network from {name_of(start)}, a {start.architecture} model"
        )
    torch.manual_seed(run.seed)
    network = refiner_network(start) if start else _initialised(NETWORKS[architecture]())

    def validate(device: torch.device) -> dict[str, float]:
        if examples.validation is None:
            return {}
        rng = np.random.default_rng(0)
        losses = [_loss(network, examples.validation, rng, device) for _ in range(_VALIDATION_BATCHES)]
        return {"cross_entropy": float(torch.stack(losses).mean())}

    facts = {"measure": name, **examples.facts, **({"start": start.provenance} if start else {})}
    recipe = Recipe(
        network,
        Model("confidence", architecture, {}, {}, facts),
        lambda rng, device: _loss(network, examples, rng, device),
        validate,
        optimisers,
        stored_as=np.float16,
    )
    return fit(recipe, run)


def _initialised(network: nn.Module) -> nn.Module:
    """torch's default start lets the signal fade through a plain stack, which stalls SGD."""
    if isinstance(network, PatchNetwork):
        for layer in (*network.spatial, *network.pointwise):
            nn.init.kaiming_normal_(layer.get_parameter("weight"))
    return network


def _loss(network: nn.Module, examples: Examples, rng: np.random.Generator, device: torch.device) -> Tensor:
    count, side = _PATCH_CROPS if isinstance(network, PatchNetwork) else _PLUS_CROPS
    with torch.autocast(device.type, enabled=False):  # making an example may run other networks
        crops = [_crop(examples, rng, side) for _ in range(count)]
    inputs, labels, right_shares = (
        torch.from_numpy(np.stack(part)).to(device).float() for part in zip(*crops, strict=True)
    )
    inputs, known = inputs.permute(0, 3, 1, 2), labels.isfinite()
    if isinstance(network, PatchNetwork):
        logits, labels, weights = network.logits_at(inputs, known), labels[known], None
    else:
        # Ranks hide how good the frame is. Told that, the network spends itself on the order within it.
        logits, labels = network(inputs) + right_shares.logit()[:, None, None], labels.nan_to_num()
        weights = known * (labels + _WRONG_WEIGHT * (1 - labels))
        labels = labels / weights.clamp_min(1)
    total = F.binary_cross_entropy_with_logits(logits, labels, weights, reduction="sum")
    return total / known.sum().clamp(min=1)


def _crop(examples: Examples, rng: np.random.Generator, side: int) -> Example:
    """A square that is likelier where truth is denser, so that KITTI's sky wastes no work."""
    choices = examples.of_frame(int(rng.integers(examples.size)))
    inputs, labels, right_share = choices[int(rng.integers(len(choices)))]
    if min(labels.shape) < side:
        raise InputError(f"training frames must be at least {side} pixels a side, not {labels.shape[::-1]}")
    for _ in range(_TRIES_FOR_TRUTH):
        y, x = (rng.integers(size - side + 1) for size in labels.shape)
        if np.isfinite(labels[y + side // 2, x + side // 2]):
            break
    span = side + len(inputs) - len(labels)
    return Example(
        np.atleast_3d(inputs[y : y + span, x : x + span]), labels[y : y + side, x : x + side], right_share
    )
