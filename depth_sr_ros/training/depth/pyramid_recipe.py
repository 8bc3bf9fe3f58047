"""The recipe of the "sensor" model for large frames."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from depth_sr_ros.depth.holes import filled_from_nearest
from depth_sr_ros.depth.pyramid.cues import describe_blocks
from depth_sr_ros.depth.pyramid.levels import as_blocks, corners_of, quartered
from depth_sr_ros.depth.pyramid.network import PyramidNet, link_weights
from depth_sr_ros.models.store import Model
from depth_sr_ros.simulation.large_cameras import Exposure, large_camera
from depth_sr_ros.training.depth.adjoint import DifferentiableSolve
from depth_sr_ros.training.depth.shots import batch
from depth_sr_ros.training.loop import Recipe
from depth_sr_ros.training.muon import muon_with_adam

SIZE = 160  # pixels a side
BATCH = 6
SHOTS_PER_SCENE = 4
RECORDED_SHARE = 0.22  # of the examples, where there are recordings
_WEIGHTS = {"depth": 1.0, "normals": 0.6, "surface": 0.2, "noise": 0.2, "pushed back": 12.0}
_SPARE = 0.2  # deviations by which an obstacle may be pushed back for free
_QUIETEST = 5e-4  # of the depth: error below this counts little, however quiet the camera


def _simulated(rng: np.random.Generator, scene: np.ndarray) -> Exposure:
    if rng.random() < 0.12:  # a small camera sees more in as many pixels
        view = cv2.resize(scene, (SIZE, SIZE), interpolation=cv2.INTER_NEAREST)
    else:
        top, left = rng.integers(len(scene) - SIZE + 1, size=2)
        view = scene[top : top + SIZE, left : left + SIZE]
    known = np.isfinite(view)
    inverse = 1 / filled_from_nearest(view, known)
    if rng.random() < 0.35:  # rooms are mostly walls and floors, of which a patch holds one or two
        inverse = np.maximum.reduce([_plane(rng) for _ in range(rng.integers(1, 3))]) * np.median(inverse)
    elif rng.random() < 0.6:  # a long lens flattens a scene
        inverse = (inverse + rng.uniform(0, 3) * np.median(inverse)) / 2
    exposure = large_camera(rng, (1 / inverse).astype(np.float32))
    return exposure._replace(truth=np.where(known, exposure.truth, np.nan))


def _plane(rng: np.random.Generator) -> np.ndarray:
    x = np.linspace(-0.5, 0.5, SIZE, dtype=np.float32)
    across, along = rng.normal(0, rng.choice([0, 0.05, 0.2, 0.4, 0.8]), 2)
    return np.maximum(1 + rng.normal(0, 0.04) + across * x + along * x[:, None], 0.2)


def _patch(rng: np.random.Generator, frames: Sequence[Exposure]) -> Exposure:
    """A square of a recorded frame; of a few tries, the one in which most is known."""
    frame = frames[int(rng.integers(len(frames)))]
    if min(frame.seen.shape) < SIZE:
        frame = Exposure(*(np.pad(image, (0, SIZE), "reflect") for image in frame))
    corners = rng.integers(np.array(frame.seen.shape) - SIZE + 1, size=(2, 2))
    tries = [Exposure(*(image[y : y + SIZE, x : x + SIZE] for image in frame)) for y, x in corners]
    return max(tries, key=lambda patch: np.count_nonzero(patch.truth > 0))


def _cost(error: Tensor) -> Tensor:
    """Of an error in deviations. It flattens, so that a misplaced edge cannot drown out the rest."""
    return 4 * torch.log1p(error.abs() / 4)


def _errors(
    net: PyramidNet, seen: Tensor, truth: Tensor, deviation: Tensor, obstacles: Tensor
) -> dict[str, Tensor]:
    blocks = as_blocks(seen)
    estimate = net.estimate(blocks, describe_blocks(blocks))
    right, down = link_weights(estimate.level, estimate.edge_jump)
    level = DifferentiableSolve.apply(estimate.level, right, down, net.sweeps, 1.0)
    smooth = quartered(level, right, down)

    truth, deviation = corners_of(truth).nan_to_num_(0.0), corners_of(deviation).nan_to_num_(0.0)
    scored = truth.sign() * blocks.readings.sign()
    count = scored.sum((1, 2, 3), keepdim=True).clamp_min(1)
    usual = (deviation * scored).sum((1, 2, 3), keepdim=True) / count
    weight = scored / (0.5 * (usual + deviation) + _QUIETEST)
    error = (net.restored(blocks, estimate, smooth) * truth - 1) * weight
    # Normals are taken over about four pixels, which is two blocks.
    mean, whole = error.mean(1), scored.amin(1)
    tilts = [
        _cost((a[:, 2:] - a[:, :-2]) * b[:, 2:] * b[:, :-2]).mean()
        for a, b in ((mean, whole), (mean.transpose(1, 2), whole.transpose(1, 2)))
    ]
    # Too large a noise estimate would let obstacles pass as noise, so it costs more than too small a one.
    misjudged = (estimate.noise / (deviation + 1 - scored).amin(1, keepdim=True).clamp_min(5e-5)).log()
    return {
        "depth": _cost(error).mean(),
        "pushed back": (_cost((-error - _SPARE).clamp_min(0)) * corners_of(obstacles)).mean(),
        "normals": tilts[0] + tilts[1],
        "surface": _cost(((smooth * truth - 1) * weight).clamp(-8, 8)).mean(),
        "noise": (torch.maximum(1.5 * misjudged, -misjudged) * scored.amax(1, keepdim=True)).mean(),
        "raw": _cost((blocks.readings * truth - 1) * weight).mean(),
    }


def pyramid_recipe(
    network: PyramidNet,
    model: Model,
    rng: np.random.Generator,
    scenes: tuple[Sequence[np.ndarray], Sequence[np.ndarray]],
    recorded: tuple[Sequence[Exposure], Sequence[Exposure]],
    rate: float,
) -> Recipe:
    """`scenes` and `recorded` are each (for training, held out)."""
    indices = trange(SHOTS_PER_SCENE * len(scenes[0]), desc="camera shots", mininterval=1, leave=False)
    shots = [_simulated(rng, scenes[0][index % len(scenes[0])]) for index in indices]
    held_out = {"simulated": [_simulated(rng, scene) for scene in scenes[1]]}
    if recorded[1]:
        held_out["recorded"] = [_patch(rng, recorded[1]) for _ in scenes[1]]

    def loss(rng: np.random.Generator, device: torch.device) -> Tensor:
        from_recordings = rng.binomial(BATCH, RECORDED_SHARE) if recorded[0] else 0
        chosen = [shots[index] for index in rng.integers(len(shots), size=BATCH - from_recordings)]
        chosen += [_patch(rng, recorded[0]) for _ in range(from_recordings)]
        errors = _errors(network, *batch(rng, chosen, device))
        return torch.stack([weight * errors[name] for name, weight in _WEIGHTS.items()]).sum()

    def validate(device: torch.device) -> dict[str, float]:
        figures = {}
        for name, patches in held_out.items():
            errors = _errors(network, *batch(np.random.default_rng(0), patches, device))
            figures[f"{name}_error_left"] = float(errors["depth"] / errors["raw"])
            figures[f"{name}_noise_misjudged"] = float(errors["noise"])
        return figures

    return Recipe(network, model, loss, validate, partial(muon_with_adam, rate=rate))
