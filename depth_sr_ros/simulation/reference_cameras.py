"""Two fixed, simple cameras, for scoring and for the demo. Training draws from a wider family."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

_FOCAL_TIMES_BASELINE = 43.5  # pixel metres, as in a first-generation Kinect


def time_of_flight(truth: np.ndarray, scale: int, rng: np.random.Generator) -> np.ndarray:
    """Mixes the surfaces in each pixel by returned light, and adds 0.5 % noise."""
    blocks = truth.reshape(truth.shape[0] // scale, scale, -1, scale)
    depth = (1 / blocks).sum((1, 3)) / (1 / blocks**2).sum((1, 3))
    return (depth * (1 + 0.005 * rng.standard_normal(depth.shape))).astype(np.float32)


def structured_light(truth: np.ndarray, scale: int, rng: np.random.Generator) -> np.ndarray:
    """Samples one point per pixel, adds 0.03 px of disparity noise, and rounds to 1/8 px."""
    disparity = _FOCAL_TIMES_BASELINE / truth[scale // 2 :: scale, scale // 2 :: scale]
    disparity = disparity + 0.03 * rng.standard_normal(disparity.shape)
    return (_FOCAL_TIMES_BASELINE / (np.maximum(np.round(disparity * 8), 1) / 8)).astype(np.float32)


# Each maps (scale h, scale w) true metres without holes to the (h, w) metres that it reads.
REFERENCE_CAMERAS: dict[str, Callable[[np.ndarray, int, np.random.Generator], np.ndarray]] = {
    "ToF": time_of_flight,
    "structured light": structured_light,
}
