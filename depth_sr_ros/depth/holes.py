"""Holes in numpy frames."""

from __future__ import annotations

import numpy as np
from scipy import ndimage


def filled_from_nearest(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(h, w) `image` with each pixel outside `known` set to its nearest known one, or 1 if none is."""
    if known.all():
        return image
    if not known.any():
        return np.ones_like(image)
    nearest = ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
    return image[tuple(nearest)]
