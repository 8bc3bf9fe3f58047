"""A broad family of simulated depth cameras. Every call draws a new camera."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.simulation.shapes import log_uniform, smooth_noise


def random_camera(rng: np.random.Generator, scene: np.ndarray, scale: int) -> np.ndarray:
    """What a camera reads from a square `scene` in metres: 1 / scale of its size, NaN in holes."""
    reflectance = random_reflectance(rng, scene)
    if rng.random() < 0.5:
        depth, reflectance = _mixed(rng, scene, reflectance, scale)
        disparity_steps = rng.random() < 0.08
    else:
        depth, reflectance = _sampled(rng, scene, reflectance, scale)
        disparity_steps = rng.random() < 0.65
    clean = depth
    if disparity_steps:
        depth = _in_disparity_steps(rng, depth)
    elif rng.random() < 0.85:
        depth = _noisy(rng, depth, reflectance)
    if rng.random() < 0.12:  # far outliers only: a near one may be an obstacle
        thrown = rng.random(depth.shape) < log_uniform(rng, 0.001, 0.015)
        depth = np.where(thrown, depth * (1 + np.exp(rng.uniform(-3, 0.5, depth.shape))), depth)
    if rng.random() < 0.35:
        depth = np.round(depth, 3)
    return np.where(random_holes(rng, clean), np.nan, depth).astype(np.float32)


def random_reflectance(rng: np.random.Generator, scene: np.ndarray) -> np.ndarray:
    """Varies with depth, so that it differs between surfaces, and across the image."""
    if rng.random() < 0.55:
        return np.ones_like(scene)
    by_surface = np.tanh(2 * np.sin(np.log(scene) * rng.uniform(2, 12) + rng.uniform(0, 7)))
    painted = np.tanh(3 * smooth_noise(rng, len(scene), int(rng.integers(2, 8))))
    return np.exp(rng.uniform(0, 1.0) * by_surface + rng.uniform(0, 1.5) * painted)


def _mixed(
    rng: np.random.Generator, scene: np.ndarray, reflectance: np.ndarray, scale: int
) -> tuple[np.ndarray, np.ndarray]:
    """Time of flight mixes surfaces by returned light; a resampled image mixes them by area."""
    blur = rng.uniform(0.15, 0.9) * scale if rng.random() < 0.4 else 0

    def gathered(image: np.ndarray) -> np.ndarray:
        image = cv2.GaussianBlur(image, (0, 0), blur) if blur else image
        return cv2.resize(image, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)

    light = reflectance / scene**2 if rng.random() < 0.85 else np.ones_like(scene)
    return gathered(light * scene) / gathered(light), gathered(reflectance)


def _sampled(
    rng: np.random.Generator, scene: np.ndarray, reflectance: np.ndarray, scale: int
) -> tuple[np.ndarray, np.ndarray]:
    """One surface per pixel, from a point next to its centre; matching can fray the outlines."""
    size = len(scene) // scale
    points = np.mgrid[:size, :size] * scale + (scale - rng.integers(2, size=(2, 1, 1))) // 2
    if rng.random() < 0.15:
        fraying = rng.uniform(0.1, 0.5) * scale * rng.standard_normal(points.shape)
        points = (points + fraying.round().astype(int)).clip(0, len(scene) - 1)
    return scene[tuple(points)], reflectance[tuple(points)]


def _unit_noise(rng: np.random.Generator, size: int) -> np.ndarray:
    white = rng.standard_normal((size, size), np.float32)
    if rng.random() < 0.72:
        return white
    field = cv2.GaussianBlur(
        rng.standard_normal((size, size), np.float32), (0, 0), log_uniform(rng, 0.5, 2.5)
    )
    share = rng.random() ** 2 / 2
    return (1 - share) ** 0.5 * field / field.std() + share**0.5 * white


def _noisy(rng: np.random.Generator, depth: np.ndarray, reflectance: np.ndarray) -> np.ndarray:
    by_range = (depth / np.median(depth)) ** rng.choice([-1, 0, 0, 0, 1, 1.5])
    deviation = log_uniform(rng, 0.001, 0.016) * by_range / np.sqrt(reflectance)
    return depth * (1 + np.minimum(deviation, 0.05) * _unit_noise(rng, len(depth)))


def _in_disparity_steps(rng: np.random.Generator, depth: np.ndarray) -> np.ndarray:
    gain = np.median(depth) / log_uniform(rng, 0.002, 0.02)
    steps = gain / depth + rng.uniform(0, 0.8) * rng.random() ** 0.5 * _unit_noise(rng, len(depth))
    return gain / np.maximum(steps.round(), 1)


def random_holes(rng: np.random.Generator, depth: np.ndarray) -> np.ndarray:
    """The mask of the pixels of a square scene at which a camera reads nothing."""
    size, holes = len(depth), np.zeros(depth.shape, bool)
    if rng.random() < 0.55:
        return holes
    grain = rng.standard_normal(depth.shape)
    if rng.random() < 0.45:  # the projector's shadow beside each near object
        for shift in range(1, rng.integers(2, 7)):
            holes[:, shift:] |= depth[:, shift:] > depth[:, :-shift] * (1 + 0.04 * shift)
    if rng.random() < 0.3:  # the camera's own filter at edges
        square = np.ones((3, 3), np.uint8)
        jump = cv2.dilate(depth, square) / cv2.erode(depth, square)
        holes |= (jump > 1 + log_uniform(rng, 0.05, 0.4)) & (grain > rng.uniform(-2, 1))
    if rng.random() < 0.6:  # dark or shiny patches
        holes |= smooth_noise(rng, size, int(rng.integers(3, 14))) + rng.uniform(
            0, 0.5
        ) * grain > rng.uniform(0.4, 2)
    if rng.random() < 0.3:
        holes |= rng.random(depth.shape) < log_uniform(rng, 0.003, 0.3)
    return holes
