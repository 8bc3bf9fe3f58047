"""Trains a depth model, from scratch or from an existing one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.depth.methods import ARCHITECTURES, depth_network
from depth_sr_ros.depth.paper.network import PaperNet
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.sources import depth_frames
from depth_sr_ros.models.store import Model
from depth_sr_ros.training.depth.edge_guided_recipe import edge_guided_recipe
from depth_sr_ros.training.depth.paper_recipe import paper_recipe
from depth_sr_ros.training.depth.sources import disparity_maps, scene_pool, split
from depth_sr_ros.training.loop import fit
from depth_sr_ros.training.run import Run

# Smaller scales serve larger frames, so their networks are narrower.
CONFIGS: dict[tuple[str, int], dict[str, Any]] = {
    ("sensor", 4): {"widths": [32, 48, 64], "blocks": [1, 1, 1, 0, 1]},
    ("sensor", 2): {"widths": [16, 32, 48], "blocks": [1, 1, 1, 0, 1]},
    ("sensor", 1): {"widths": [16, 32, 48], "blocks": [0, 1, 1, 0, 1]},
    ("clean", 4): {"widths": [32, 48, 64], "blocks": [1, 1, 1, 0, 1], "corrections": 3},
    ("clean", 2): {"widths": [32, 48, 64], "blocks": [1, 1, 0, 0, 1], "corrections": 2},
    ("paper", 4): {},
    ("paper", 2): {},
}
SCRATCH_RATE, FINE_TUNING_RATE = 0.006, 0.0015
MOST_SCENES, MOST_HELD_OUT_SCENES = 4000, 100
MOST_FRAMES = 256


@dataclass(frozen=True)
class DepthData:
    """Real scenes to learn from, beside the generated ones."""

    depth: Sequence[Path] = ()  # depth images, folders of them, or bags
    disparity: Sequence[Path] = ()  # folders of 8-bit disparity maps
    unit: float | None = None  # metres per stored value
    topic: str | None = None


def untrained(architecture: str, scale: int) -> Model:
    if (architecture, scale) not in CONFIGS:
        raise InputError(f"model {architecture!r} has no scale {scale}")
    return Model("depth", architecture, {"scale": scale, **CONFIGS[architecture, scale]}, {})


def _spread_frames(source: Path, data: DepthData) -> list[np.ndarray]:
    """Up to MOST_FRAMES frames, evenly spaced over a source of any length."""
    frames: list[np.ndarray] = []
    stride = 1
    for index, frame in enumerate(
        f for f in depth_frames(source, data.unit, data.topic) if np.isfinite(f).any()
    ):
        if index % stride == 0:
            frames.append(np.where(np.isfinite(frame), frame, np.nan))
        if len(frames) > MOST_FRAMES:
            frames, stride = frames[::2], 2 * stride
    if not frames:
        raise InputError(f"{source} holds no frame with valid depth")
    return frames


def train_depth(start: Model, data: DepthData, run: Run) -> Model:
    """Train `start`, which is `untrained(...)` or a model to fine-tune, and save the result."""
    torch.manual_seed(run.seed)
    network = depth_network(start) if start.weights else ARCHITECTURES[start.architecture](**start.config)
    provenance: dict[str, Any] = {
        "data": ["generated scenes", *(p.name for p in (*data.disparity, *data.depth))]
    }
    if start.weights:
        provenance["started_from"] = start.provenance
    model = replace(start, provenance=provenance)

    disparities, held_out_disparities = split([disparity_maps(folder) for folder in data.disparity])
    depths, held_out_depths = split([_spread_frames(source, data) for source in data.depth])
    rng = np.random.default_rng(run.seed)
    count = int(np.clip(run.steps // 4, 8, MOST_SCENES))
    scenes = scene_pool(rng, count, disparities, depths)
    held_out = scene_pool(rng, min(count, MOST_HELD_OUT_SCENES), held_out_disparities, held_out_depths)

    if isinstance(network, PaperNet):
        return fit(paper_recipe(network, model, rng, scenes, held_out), run)
    assert isinstance(network, EdgeGuidedNet)
    rate = FINE_TUNING_RATE if start.weights else SCRATCH_RATE
    return fit(edge_guided_recipe(network, model, rng, scenes, held_out, rate), run)
