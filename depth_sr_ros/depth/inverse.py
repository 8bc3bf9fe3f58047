"""Inverse depth, in which planes are linear and a hole is simply 0."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.kernels import prange, threaded

_LARGEST = np.float32(1e30)


def inverse_depth(metres: np.ndarray, margin: int = 0) -> np.ndarray:
    """(h, w) float32 metres to 1 / metres, with `margin` holes added on each side."""
    inverse = np.empty((len(metres) + 2 * margin, metres.shape[1] + 2 * margin), np.float32)
    if margin:
        inverse[:margin] = inverse[-margin:] = inverse[:, :margin] = inverse[:, -margin:] = 0
    _invert(metres, margin, inverse)
    return inverse


@threaded
def _invert(metres: np.ndarray, margin: int, inverse: np.ndarray) -> None:
    for y in prange(len(metres)):
        source, target = metres[y], inverse[y + margin, margin:]
        for x in range(len(source)):
            value = np.float32(1) / source[x]
            target[x] = value if (value > 0) & (value < _LARGEST) else np.float32(0)
