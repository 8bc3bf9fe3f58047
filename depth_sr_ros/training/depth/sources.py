"""The scenes that a depth model learns from: generated ones, and patches of real maps."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from tqdm import trange

from depth_sr_ros.depth.holes import filled_from_nearest
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.images import read_grey
from depth_sr_ros.simulation.depth_scenes import generated_scene
from depth_sr_ros.simulation.shapes import log_uniform

SCENE_SIZE = 256
HELD_OUT_EVERY = 8
Example = TypeVar("Example")


def disparity_maps(folder: Path) -> list[np.ndarray]:
    """Middlebury's 8-bit maps (`*.png`, or `*/disp1.png`) as float32 levels, terraces smoothed."""
    paths = sorted(folder.glob("*/disp1.png")) or sorted(folder.glob("*.png"))
    if not paths:
        raise InputError(f"{folder} holds no disparity maps (*.png or */disp1.png)")
    maps = []
    for path in paths:
        stored = read_grey(path).astype(np.float32)
        if not stored.any():
            raise InputError(f"{path} holds no known disparity")
        levels = filled_from_nearest(stored, stored > 0)
        maps.append(cv2.bilateralFilter(levels, 7, 1.5, 3))
    return maps


def _patch(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """A (SCENE_SIZE, SCENE_SIZE) piece, thinned out by point sampling so that edges stay sharp."""
    step = log_uniform(rng, 1, np.clip(min(image.shape) / SCENE_SIZE, 1, 4))
    image = cv2.resize(image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_NEAREST)
    image = np.pad(image, [(0, max(0, SCENE_SIZE - side)) for side in image.shape], mode="reflect")
    top, left = (rng.integers(side - SCENE_SIZE + 1) for side in image.shape)
    return image[top : top + SCENE_SIZE, left : left + SCENE_SIZE].copy()


def _scene_from_disparity(rng: np.random.Generator, levels: np.ndarray) -> np.ndarray:
    patch = _patch(rng, levels)
    inverse = patch - patch.min() + log_uniform(rng, 40, 400)
    return (log_uniform(rng, 0.6, 7) * np.median(inverse) / inverse).astype(np.float32)


def split(sources: Sequence[Sequence[Example]]) -> tuple[list[Example], list[Example]]:
    """(for training, held out): each source's last eighth is held out, as neighbours look alike."""
    training: list[Example] = []
    held_out: list[Example] = []
    for maps in sources:
        kept = len(maps) - len(maps) // HELD_OUT_EVERY
        training += maps[:kept]
        held_out += maps[kept:]
    return training, held_out


def scene_pool(
    rng: np.random.Generator, count: int, disparities: Sequence[np.ndarray], depths: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """`count` square scenes in metres. Only patches of `depths` have unknown (NaN) pixels."""
    scenes = []
    for _ in trange(count, desc="scenes", mininterval=1, leave=False):
        if depths and rng.random() < 0.5:
            scenes.append(_patch(rng, depths[int(rng.integers(len(depths)))]))
        elif disparities and rng.random() < 0.35:
            scenes.append(_scene_from_disparity(rng, disparities[int(rng.integers(len(disparities)))]))
        else:
            scenes.append(generated_scene(rng, SCENE_SIZE))
    return scenes
