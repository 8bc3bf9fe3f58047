"""Random outlines and smooth fields, from which depth scenes and stereo pairs are generated."""

from __future__ import annotations

import cv2
import numpy as np


def smooth_noise(rng: np.random.Generator, size: int, cells: int) -> np.ndarray:
    """(size, size) float32 of about unit deviation, varying over `cells` cells a side."""
    grid = rng.standard_normal((cells, cells)).astype(np.float32)
    return cv2.resize(grid, (size, size), interpolation=cv2.INTER_CUBIC)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def shape_mask(rng: np.random.Generator, size: int) -> np.ndarray:
    """(size, size) uint8, 1 inside a random box, pole, ellipse, polygon, grating, hoop or blob."""
    mask = np.zeros((size, size), np.uint8)
    centre, radius = rng.uniform(0, size, 2), size * log_uniform(rng, 0.035, 0.5)
    angle = rng.uniform(0, 180) if rng.random() < 0.55 else 90 * rng.integers(2) + rng.normal(0, 4)

    def fill(corners: np.ndarray) -> None:
        cv2.fillPoly(mask, [(corners * 16).astype(np.int32)], 1, shift=4)

    def bar(middle: np.ndarray, width: float, length: float) -> None:
        fill(cv2.boxPoints((tuple(middle), (width, length), angle)))

    kind = rng.choice(
        ["box", "pole", "ellipse", "polygon", "grating", "hoop", "blob"],
        p=[0.25, 0.18, 0.13, 0.14, 0.04, 0.06, 0.2],
    )
    if kind == "box":
        bar(centre, *(2 * radius * rng.uniform(0.2, 1.5, 2)))
    elif kind == "pole":
        bar(centre, rng.uniform(1, 9), size * rng.uniform(0.2, 1.5))
    elif kind in ("ellipse", "hoop"):
        thickness = -1 if kind == "ellipse" else int(rng.integers(2, 10))
        cv2.ellipse(mask, (tuple(centre), tuple(2 * radius * rng.uniform(0.3, 1, 2)), angle), 1, thickness)
    elif kind == "polygon":
        turns = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 9)))
        reach = radius * rng.uniform(0.4, 1.4, (len(turns), 1))
        fill(centre + reach * np.c_[np.cos(turns), np.sin(turns)])
    elif kind == "grating":
        pitch, share = rng.uniform(8, 30), rng.uniform(0.15, 0.7)
        across = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
        for index in range(rng.integers(3, 8)):
            bar(centre + index * pitch * across, share * pitch, 2 * radius)
    else:
        y, x = np.ogrid[:size, :size]
        distance = np.hypot(x - centre[0], y - centre[1]) / radius
        mask[distance + 0.3 * smooth_noise(rng, size, int(rng.integers(5, 32))) < 1] = 1
    return mask
