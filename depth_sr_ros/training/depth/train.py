"""Trains a depth model, from scratch or from an existing one."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from depth_sr_ros.depth.catalogue import ARCHITECTURES, depth_network
from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.depth.paper.network import PaperNet
from depth_sr_ros.depth.pyramid.network import PyramidNet
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.store import Model
from depth_sr_ros.training.depth.edge_guided_recipe import edge_guided_recipe
from depth_sr_ros.training.depth.own_data import DepthData, read_source
from depth_sr_ros.training.depth.paper_recipe import paper_recipe
from depth_sr_ros.training.depth.pyramid_recipe import pyramid_recipe
from depth_sr_ros.training.depth.sources import disparity_maps, scene_pool, split
from depth_sr_ros.training.loop import fit
from depth_sr_ros.training.run import Run

# Smaller scales serve larger frames, so their networks are narrower. At scale 1 "sensor" is the pyramid.
CONFIGS: dict[tuple[str, int], dict[str, Any]] = {
    ("sensor", 4): {"widths": [32, 48, 64], "blocks": [1, 1, 1, 0, 1]},
    ("sensor", 2): {"widths": [16, 32, 48], "blocks": [1, 1, 1, 0, 1]},
    ("sensor", 1): {"widths": [24, 32, 48], "blocks": [1, 2]},
    ("clean", 4): {"widths": [32, 48, 64], "blocks": [1, 1, 1, 0, 1], "corrections": 3},
    ("clean", 2): {"widths": [32, 48, 64], "blocks": [1, 1, 0, 0, 1], "corrections": 2},
    ("paper", 4): {},
    ("paper", 2): {},
}
SCRATCH_RATE, FINE_TUNING_RATE = 0.006, 0.0015
MOST_SCENES, MOST_HELD_OUT_SCENES = 4000, 100


def untrained(architecture: str, scale: int) -> Model:
    if (architecture, scale) not in CONFIGS:
        raise InputError(f"model {architecture!r} has no scale {scale}")
    name = "pyramid" if (architecture, scale) == ("sensor", 1) else architecture
    return Model("depth", name, {"scale": scale, **CONFIGS[architecture, scale]}, {})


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
    sources = [read_source(path, data) for path in data.depth]
    # Only the pyramid learns a camera's own noise. To the others, a reference is a true scene.
    depths, held_out_depths = split(
        [
            shapes if isinstance(network, PyramidNet) else shapes or [each.truth for each in exposures]
            for shapes, exposures in sources
        ]
    )
    rng = np.random.default_rng(run.seed)
    count = int(np.clip(run.steps // 4, 8, MOST_SCENES))
    scenes = scene_pool(rng, count, disparities, depths)
    held_out = scene_pool(rng, min(count, MOST_HELD_OUT_SCENES), held_out_disparities, held_out_depths)

    rate = FINE_TUNING_RATE if start.weights else SCRATCH_RATE
    if isinstance(network, PaperNet):
        recipe = paper_recipe(network, model, rng, scenes, held_out)
    elif isinstance(network, PyramidNet):
        recorded = split([source.exposures for source in sources])
        recipe = pyramid_recipe(network, model, rng, (scenes, held_out), recorded, rate)
    else:
        assert isinstance(network, EdgeGuidedNet)
        recipe = edge_guided_recipe(network, model, rng, scenes, held_out, rate)
    return fit(recipe, run)
