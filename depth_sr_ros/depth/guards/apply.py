"""The guards, in their order."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.depth.guards.obstacles import restore_obstacles
from depth_sr_ros.depth.guards.seams import smooth_seams
from depth_sr_ros.depth.guards.strays import settle_strays
from depth_sr_ros.depth.guards.veils import remove_veils
from depth_sr_ros.depth.inverse import inverse_depth


def apply_guards(metres: np.ndarray, noise: np.ndarray, scatter: np.ndarray, depth: np.ndarray) -> None:
    """Correct a network's (scale h, scale w) `depth` in place.

    `metres` is its (h, w) input, and `noise` and `scatter` are the pyramid's estimates for it. All are
    C-contiguous float32. Afterwards holes are NaN, or the infinity that they were.
    """
    inverse = inverse_depth(metres, margin=1)
    settle_strays(metres, inverse, noise, depth)
    smooth_seams(noise, depth)
    remove_veils(inverse, scatter, depth)
    restore_obstacles(inverse, noise, depth)
