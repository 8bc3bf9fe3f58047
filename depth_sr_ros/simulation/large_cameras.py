"""Simulated cameras at their own pixel count, with the noise that real ones show there.

Every call draws a new camera. Each says how large its noise is, which the pyramid learns to tell.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from depth_sr_ros.simulation.depth_cameras import random_holes, random_reflectance
from depth_sr_ros.simulation.obstacles import with_obstacles
from depth_sr_ros.simulation.shapes import log_uniform, smooth_noise


class Exposure(NamedTuple):
    """Maps of one size, float32 unless stated."""

    seen: np.ndarray  # metres, NaN in holes
    truth: np.ndarray  # metres, as the camera would read them without noise: its veils are in it
    deviation: np.ndarray  # of the noise, as a share of the depth
    obstacles: np.ndarray  # bool: small things that stand just clear of the noise


def waves(rng: np.random.Generator, shape: tuple[int, ...], width: float, stretch: float = 1.0) -> np.ndarray:
    """(h, w) float32 noise of unit deviation, whose waves are about 5 `width` pixels long."""
    margin = int(3 * width * max(stretch, 1 / stretch)) + 1
    white = rng.standard_normal((shape[0] + 2 * margin, shape[1] + 2 * margin), np.float32)
    field = cv2.GaussianBlur(white, (0, 0), width * stretch, sigmaY=width / stretch)
    field -= rng.uniform(0, 0.9) * cv2.blur(field, (int(6 * width) | 1,) * 2)
    field = field[margin:-margin, margin:-margin]
    return field / np.sqrt(np.mean(field**2))


def _blend(rng: np.random.Generator, size: int, *parts: tuple[float, float]) -> np.ndarray:
    """Unit noise from (amplitude, wave width) parts. A width of 0 is white."""
    stretch, field = log_uniform(rng, 0.65, 1.55), np.zeros((size, size), np.float32)
    for amplitude, width in parts:
        if amplitude and width:
            field += amplitude * waves(rng, field.shape, width, stretch)
        elif amplitude:
            field += amplitude * rng.standard_normal(field.shape, np.float32)
    return field / float(np.linalg.norm([amplitude for amplitude, _ in parts]))


def _sometimes(rng: np.random.Generator, chance: float, low: float, high: float) -> float:
    return log_uniform(rng, low, high) if rng.random() < chance else 0.0


def _matched_outlines(rng: np.random.Generator, scene: np.ndarray) -> np.ndarray:
    """Window matching fattens near things, frays their outlines, and hangs veils behind them."""
    size, inverse = len(scene), 1 / scene
    if rng.random() < 0.5:
        inverse = cv2.dilate(inverse, np.ones((int(rng.integers(2, 6)),) * 2, np.uint8))
    if rng.random() < 0.5:
        y, x = np.indices(scene.shape, np.float32)
        reach, cells = rng.uniform(0.3, 1.5), size // int(rng.integers(3, 9))
        moved = (axis + reach * smooth_noise(rng, size, cells) for axis in (x, y))
        frayed = cv2.remap(inverse, *moved, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        inverse = np.where(np.abs(frayed / inverse - 1) > 0.04, frayed, inverse)
    if rng.random() < 0.7:
        veiled = cv2.GaussianBlur(inverse, (0, 0), log_uniform(rng, 0.6, 2.5))
        jump = cv2.morphologyEx(np.log(inverse), cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))
        inverse = np.where(jump < log_uniform(rng, 0.05, 2), veiled, inverse)
    return 1 / inverse


def _with_folds(rng: np.random.Generator, scene: np.ndarray, deviation: float) -> np.ndarray:
    """Real relief of about the noise's height, as on cloth, over a part of the scene."""
    size = len(scene)
    field = waves(rng, scene.shape, log_uniform(rng, 3, 9), log_uniform(rng, 0.4, 2.5))
    field = np.abs(field) * rng.choice([-1, 1]) if rng.random() < 0.6 else field
    where = (smooth_noise(rng, size, 4) + rng.uniform(-0.5, 1)).clip(0, 1)
    return scene * np.exp(min(log_uniform(rng, 0.7, 5) * deviation, 0.02) * where * field, dtype=np.float32)


def large_camera(rng: np.random.Generator, scene: np.ndarray) -> Exposure:
    """A square `scene` in metres through a stereo, structured-light or ToF camera, or one that filters."""
    size, step = len(scene), 0.0
    kind = rng.choice(["stereo", "pattern", "white", "filtered"], p=[0.4, 0.19, 0.29, 0.12])
    level, by_range = log_uniform(rng, 0.0007, 0.02), rng.uniform(0.7, 1.15)
    unevenness = np.exp(_sometimes(rng, 0.6, 0.1, 0.4) * smooth_noise(rng, size, int(rng.integers(3, 8))))
    if kind == "stereo":
        width = log_uniform(rng, 2, 9) if rng.random() < 0.85 else log_uniform(rng, 0.7, 2)
        finer, longer = (
            (_sometimes(rng, 0.7, 0.1, 0.7), width / 2.5),
            (_sometimes(rng, 0.4, 0.2, 1), 2 * width),
        )
        noise = _blend(rng, size, (1, width), finer, longer, (_sometimes(rng, 0.5, 0.03, 0.4), 0))
        step = _sometimes(rng, 0.7, 0.1, 1.2)
    elif kind == "pattern":
        level, step = log_uniform(rng, 0.0005, 0.008), _sometimes(rng, 0.9, 1, 5)
        longer = _sometimes(rng, 0.5, 0.15, 0.7), log_uniform(rng, 2.5, 8)
        noise = _blend(rng, size, (1, log_uniform(rng, 0.6, 2.2)), longer, (_sometimes(rng, 0.6, 0.1, 1), 0))
    elif kind == "white":
        by_range, step = rng.choice([-1, 0, 0, 0, 0.5, 1, 1]), _sometimes(rng, 0.3, 1, 6)
        noise = _blend(rng, size, (1, 0), (_sometimes(rng, 0.25, 0.2, 2), log_uniform(rng, 0.5, 1.5)))
        level = log_uniform(rng, 0.0004, 0.02)
        unevenness = random_reflectance(rng, scene) ** -0.5
    else:
        level = log_uniform(rng, 0.0001, 0.003) * (rng.random() < 0.75)
        noise = _blend(rng, size, (1, log_uniform(rng, 0.8, 5)), (_sometimes(rng, 0.5, 0.1, 1), 0))

    truth = scene
    if rng.random() < (0.1 if kind == "stereo" else 0.3):
        truth = _with_folds(rng, truth, max(level, 0.001))
    if rng.random() < (0.15 if kind == "white" else 0.75):
        truth = _matched_outlines(rng, truth)
    middle = float(np.median(truth))

    def deviation_of(depth: np.ndarray) -> np.ndarray:
        return np.minimum(level * (depth / middle) ** float(by_range) * unevenness, 0.06)

    obstacles = np.zeros(scene.shape, bool)
    if rng.random() < (0.4 if kind == "white" else 0.3):
        truth, obstacles = with_obstacles(
            rng, truth, np.maximum(deviation_of(truth), 0.0005) * (1 + step / 8)
        )
    deviation = deviation_of(truth)
    inverse = (1 + deviation * noise) / truth
    if quantum := min(step * level, 0.015) / middle:  # disparity comes in whole steps
        phase = rng.random()
        inverse = np.maximum((inverse / quantum + phase).round() - phase, 1) * quantum
        deviation = np.hypot(deviation, quantum * truth / 12**0.5)
    seen = 1 / inverse
    if rng.random() < 0.5:
        seen, deviation = np.round(seen, 3), np.hypot(deviation, 0.001 / truth / 12**0.5)
    seen = np.where(random_holes(rng, truth), np.nan, seen)
    seen, truth, deviation = (np.asarray(image, np.float32) for image in (seen, truth, deviation))
    exposure = Exposure(seen, truth, deviation, obstacles)
    return _aligned(rng, exposure) if kind != "white" and rng.random() < 0.3 else exposure


def _aligned(rng: np.random.Generator, exposure: Exposure) -> Exposure:
    """Drivers align depth to a colour camera by moving whole pixels, which doubles some of them."""
    size, zoom = len(exposure.seen), rng.uniform(1.05, 1.7)
    source = (np.arange(size) / zoom).astype(int)
    seen, truth, deviation, obstacles = (image[np.ix_(source, source)] for image in exposure)
    # The true surface does not repeat: beside edges aside, it is the smooth enlargement.
    at = np.float32((np.arange(size) + 0.5) / zoom - 0.5)
    smooth = cv2.remap(
        exposure.truth, *np.meshgrid(at, at), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return Exposure(
        seen, np.where(np.abs(smooth / truth - 1) < 1.5 * deviation, smooth, truth), deviation, obstacles
    )
