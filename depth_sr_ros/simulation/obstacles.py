"""The things that a filter most easily takes for noise: wires, specks, low patches, meshes and foliage."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.simulation.shapes import log_uniform, shape_mask


def mesh_mask(shape: tuple[int, ...], pitch: float, angle: float, wire: float = 1.0) -> np.ndarray:
    """(h, w) bool: two crossed sets of wires, `pitch` pixels apart along the nearer image axis."""
    y, x = np.indices(shape)
    cosine, sine = np.array([np.cos(angle), np.sin(angle)]) / max(abs(np.cos(angle)), abs(np.sin(angle)))
    places = (cosine * x + sine * y + 0.01, cosine * y - sine * x + 0.01)
    return (places[0] % pitch < wire) | (places[1] % pitch < wire)


def foliage(rng: np.random.Generator, size: int, leaf: float) -> np.ndarray:
    """(size, size) float32 from 0 to 1: flat leaves about `leaf` pixels across, each at its own depth."""
    cells = int(size / leaf) + 1
    levels = int(rng.choice([3, 4, 6, 1000]))
    leaves = (rng.integers(levels, size=(cells, cells)) / (levels - 1)).astype(np.float32)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 90) * rng.integers(2), leaf)
    return cv2.warpAffine(leaves, turn, (size, size), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP)


def studs(rng: np.random.Generator, size: int) -> np.ndarray:
    """(size, size) bool: a field of small patches, as keys or bricks are, in rows or scattered."""
    (rows, columns), gaps = rng.integers(2, 9, 2), rng.integers(3, 14, 2)
    if rng.random() < 0.35:
        seeds = rng.random((size, size)) < 1 / ((rows + gaps[0]) * (columns + gaps[1]))
        return cv2.dilate(seeds.view(np.uint8), np.ones((rows, columns), np.uint8)) > 0
    y, x = np.indices((size, size)) + rng.integers(20, size=(2, 1, 1))
    return (y % (rows + gaps[0]) < rows) & (x % (columns + gaps[1]) < columns)


def with_obstacles(
    rng: np.random.Generator, scene: np.ndarray, deviation: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A square `scene` in metres with such things before it, most of them just clear of `deviation`.

    Also returns the mask of the separate things, which leaves out meshes and foliage.
    """
    size, kind = len(scene), rng.random()
    heights = np.zeros(scene.shape, np.float32)  # in deviations
    region = shape_mask(rng, size) | shape_mask(rng, size) if rng.random() < 0.5 else np.ones_like(heights)
    if kind < 0.22:
        pitch = log_uniform(rng, 3, 16)
        pitch = round(pitch) if rng.random() < 0.6 else pitch
        angle = rng.choice([0, np.pi / 4, rng.uniform(0, np.pi)])
        wires = mesh_mask(scene.shape, pitch, angle, 2 if pitch > 5 and rng.random() < 0.3 else 1)
        heights += wires * region * log_uniform(rng, 5, 20 if rng.random() < 0.7 else 200)
    elif kind < 0.36:
        heights += foliage(rng, size, log_uniform(rng, 1.5, 20)) * region * log_uniform(rng, 30, 1000)
    elif kind < 0.56:
        height = log_uniform(rng, 4.5, 9 if rng.random() < 0.7 else 30)
        heights += studs(rng, size) * region * (height if rng.random() < 0.6 else -height)
    else:
        for _ in range(rng.integers(2, 14)):
            start, end = (tuple(map(int, point)) for point in rng.integers(size, size=(2, 2)))
            height, form = log_uniform(rng, 4.5, 8 if rng.random() < 0.8 else 100), rng.random()
            if form < 0.3:
                end = [end, (start[0], end[1]), (end[0], start[1])][rng.integers(3)]
                cv2.line(heights, start, end, height, int(rng.choice([1, 1, 2, 3, 5])))
            else:
                side = log_uniform(rng, 1 if form < 0.5 else 5, 40)
                rows, columns = (int(side * rng.uniform(0.8, 1.3)) + 1 for _ in range(2))
                if form < 0.8:
                    heights[start[1] : start[1] + rows, start[0] : start[0] + columns] = height
                else:
                    cv2.ellipse(heights, (start, (rows, columns), rng.uniform(0, 180)), height, cv2.FILLED)
    return scene * np.exp(-np.clip(heights * deviation, -1.5, 1.5)), (heights > 0) & (kind >= 0.36)
