"""Generated depth scenes: walls and layered flat, folded and rounded shapes."""

from __future__ import annotations

import math

import cv2
import numpy as np

from depth_sr_ros.simulation.shapes import log_uniform, shape_mask, smooth_noise


def generated_scene(rng: np.random.Generator, size: int = 256) -> np.ndarray:
    """(size, size) float32 metres with no holes. Built in inverse depth, where planes are linear."""
    x = np.linspace(-0.5, 0.5, size, dtype=np.float32)
    y = x[:, None]
    relief = log_uniform(rng, 0.12, 2.0)
    # A high-resolution camera sees few, gently sloped surfaces in a patch of this size.
    close_up = rng.random() < 0.2
    slant = relief * (log_uniform(rng, 0.1, 1) if close_up else 1) * (rng.random() > 0.07)

    def plane(steepness: float, centre: np.ndarray) -> np.ndarray:
        across, along = (rng.normal(0, steepness, 2) * rng.random() * slant).tolist()
        return across * (x - float(centre[0])) + along * (y - float(centre[1]))

    def grazing(centre: np.ndarray) -> np.ndarray:
        """A floor or a table top: depth changes by up to a tenth from one camera pixel to the next."""
        steepness, angle = log_uniform(rng, 0.6, 7), rng.normal(0, 0.1 if rng.random() < 0.6 else 2)
        return steepness * (
            math.sin(angle) * (x - float(centre[0])) + math.cos(angle) * (y - float(centre[1]))
        )

    def bumps() -> np.ndarray | float:
        if rng.random() < 0.6:
            return 0.0
        cells = int(log_uniform(rng, 3, 12 if close_up else 40))
        return slant * rng.uniform(0, 0.2) / cells * smooth_noise(rng, size, cells)

    walls = [1 + plane(0.4, rng.uniform(-0.3, 0.3, 2)) for _ in range(2)]
    scene = np.maximum(np.maximum(*walls) + bumps(), 0.3)
    if rng.random() < 0.25:
        scene = np.maximum(scene, 1 + grazing(rng.uniform(-0.4, 0.4, 2)) + 2 * bumps())
    for _ in range(rng.integers(0, 5) if close_up else rng.integers(4, 32)):
        mask = shape_mask(rng, size)
        left, top, width, height = cv2.boundingRect(mask)
        centre = np.array([left + width / 2, top + height / 2]) / size - 0.5
        layer = plane(0.35, centre) + bumps()
        finish = rng.random()
        if finish < 0.25:  # folded, like the corner of a box
            layer = np.minimum(layer, plane(0.6, centre) if finish < 0.15 else grazing(centre))
        elif finish < 0.6:  # rounded towards its outline
            inside = np.minimum(cv2.distanceTransform(mask, cv2.DIST_L2, 5), size)
            layer = layer + slant * rng.uniform(0, 0.012) * np.sqrt(cv2.blur(inside, (3, 3)))
        layer = (1 + layer) * (1 + relief * log_uniform(rng, 0.02, 2.0))
        np.maximum(scene, layer, out=scene, where=mask > 0)
    return (log_uniform(rng, 0.6, 7) / scene).astype(np.float32)
