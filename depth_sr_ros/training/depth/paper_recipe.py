"""The paper's recipe: patches from the dilated edge band, noise, cross-entropy, AdaGrad."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from depth_sr_ros.depth.holes import filled_from_nearest
from depth_sr_ros.depth.paper.edges import LEVELS_PER_LOG_METRE, network_input, true_edges
from depth_sr_ros.depth.paper.method import bicubic_step
from depth_sr_ros.depth.paper.network import MARGIN, PATCH, PaperNet
from depth_sr_ros.depth.resampling import shrink
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.store import Model
from depth_sr_ros.training.loop import Recipe

TRAINING_PATCHES, VALIDATION_PATCHES = 350_000, 15_000
PATCHES_PER_SCENE = 500
BATCH = 128
LEARNING_RATE = 0.01


def band_patches(
    rng: np.random.Generator, scenes: Sequence[np.ndarray], scale: int, count: int
) -> tuple[Tensor, Tensor]:
    """Up to `count` (N, 2, 21, 21) float16 patches centred in the edge band, and their (N,) labels."""
    patches, labels, found = [], [], 0
    for scene in scenes:
        known = np.isfinite(scene)
        truth = filled_from_nearest(scene, known)
        small = shrink(truth, scale)
        small = small * np.exp(rng.standard_normal(small.shape, np.float32) / LEVELS_PER_LOG_METRE)
        maps = network_input(bicubic_step(small, small > 0, scale), scale)
        band = np.argwhere((maps[2] * known)[MARGIN:-MARGIN, MARGIN:-MARGIN])
        rows, columns = rng.permutation(band)[: min(PATCHES_PER_SCENE, count - found)].T
        windows = sliding_window_view(maps[:2], (PATCH, PATCH), (1, 2))
        patches.append(windows[:, rows, columns].swapaxes(0, 1).astype(np.float16))
        labels.append(true_edges(truth)[rows + MARGIN, columns + MARGIN])
        found += len(rows)
        if found == count:
            break
    if not found:
        raise InputError("the training scenes hold no depth edges")
    return torch.from_numpy(np.concatenate(patches)), torch.from_numpy(np.concatenate(labels)).long()


def paper_recipe(
    network: PaperNet,
    model: Model,
    rng: np.random.Generator,
    scenes: Sequence[np.ndarray],
    held_out: Sequence[np.ndarray],
) -> Recipe:
    patches, labels = band_patches(rng, scenes, network.scale, TRAINING_PATCHES)
    held_out_patches, held_out_labels = band_patches(rng, held_out, network.scale, VALIDATION_PATCHES)

    def loss(rng: np.random.Generator, device: torch.device) -> Tensor:
        chosen = torch.from_numpy(rng.integers(len(labels), size=BATCH))
        logits = network.patch_logits(patches[chosen].to(device, torch.float32))
        return F.cross_entropy(logits.float(), labels[chosen].to(device))

    def validate(device: torch.device) -> dict[str, float]:
        parts = held_out_patches.split(BATCH)
        logits = torch.cat([network.patch_logits(part.to(device, torch.float32)).cpu() for part in parts])
        return {
            "cross_entropy": F.cross_entropy(logits, held_out_labels).item(),
            "accuracy": (logits.argmax(1) == held_out_labels).float().mean().item(),
        }

    return Recipe(
        network,
        model,
        loss,
        validate,
        optimisers=lambda net: [torch.optim.Adagrad(net.parameters(), LEARNING_RATE)],
        schedule=lambda step, steps: min(1, (step + 1) / 50),
        stored_as=np.float16,
    )
