"""Training examples: what a camera saw of a scene, beside the truth."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from depth_sr_ros.depth.holes import filled_from_nearest
from depth_sr_ros.depth.resampling import repeat, shrink
from depth_sr_ros.simulation.depth_cameras import random_camera
from depth_sr_ros.simulation.shapes import log_uniform

SHOT_SIZE = 40  # input pixels a side


class Shot(NamedTuple):
    seen: np.ndarray  # (SHOT_SIZE, SHOT_SIZE) metres, NaN in holes
    truth: np.ndarray  # scale times as large, NaN where unknown


ShotMaker = Callable[[np.random.Generator, np.ndarray, int], Shot]


def _view(rng: np.random.Generator, scene: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A square of the scene with its holes filled, and where it was known."""
    top, left = rng.integers(len(scene) - size + 1, size=2)
    view = scene[top : top + size, left : left + size]
    known = np.isfinite(view)
    return filled_from_nearest(view, known), known


def _with_thin_obstacles(rng: np.random.Generator, scene: np.ndarray, pixel: int) -> np.ndarray:
    """Poles and specks just one camera pixel wide, many of them barely above the noise."""
    mask = np.zeros((SHOT_SIZE, SHOT_SIZE), np.float32)
    for _ in range(rng.integers(1, 4)):
        start, end = rng.integers(SHOT_SIZE, size=(2, 2))
        end = [end, (start[0], end[1]), (start[0], 2 * end[1] - SHOT_SIZE), start][rng.integers(4)]
        height = log_uniform(rng, 0.005, 0.08) if rng.random() < 0.7 else rng.uniform(0.08, 2)
        cv2.line(mask, tuple(map(int, start)), tuple(map(int, end)), height)
    return scene * repeat(np.exp(-mask), pixel)


def sensor_shot(rng: np.random.Generator, scene: np.ndarray, scale: int) -> Shot:
    pixel = scale if scale > 1 else 3  # surfaces can only mix in a pixel that spans several points
    truth, known = _view(rng, scene, SHOT_SIZE * pixel)
    if rng.random() < 0.15:
        truth = _with_thin_obstacles(rng, truth, pixel)
    seen = random_camera(rng, truth, pixel)
    truth = truth if known.all() else np.where(known, truth, np.nan)
    return Shot(seen, truth if scale > 1 else truth[1::3, 1::3].copy())


def clean_shot(rng: np.random.Generator, scene: np.ndarray, scale: int) -> Shot:
    """Mostly 8-bit disparity read as 2 - level / 255 metres, which is how the tables feed a model."""
    truth, known = _view(rng, scene, SHOT_SIZE * scale)
    if rng.random() < 0.92:
        inverse = 1 / truth
        span = log_uniform(rng, 15, 200)
        levels = (inverse - inverse.min()) / (np.ptp(inverse) + 1e-3 * inverse.min()) * span
        step = rng.choice([1, 1, 1, 1, 1, 1, 1, 2, 4, 8, 16])
        levels = (levels / step + rng.random()).round() * step + rng.integers(int(240 - span))
        truth = (2 - levels / 255).astype(np.float32)
    seen = shrink(truth, scale)
    if rng.random() < 0.1:
        seen[cv2.blur(rng.random(seen.shape), (3, 3)) > rng.uniform(0.6, 0.75)] = np.nan
    return Shot(np.where(seen > 0, seen, np.nan), np.where(known, truth, np.nan))


def batch(
    rng: np.random.Generator, shots: Sequence[Sequence[np.ndarray]], device: torch.device
) -> list[Tensor]:
    """Each map of the shots as (B, 1, h, w), every shot flipped and turned at random."""
    turned = []
    for shot in shots:
        rows, columns, transposed = rng.choice([-1, 1], 3)
        turned.append([(image.T if transposed > 0 else image)[::rows, ::columns] for image in shot])
    return [torch.from_numpy(np.array(images))[:, None].to(device) for images in zip(*turned, strict=True)]
