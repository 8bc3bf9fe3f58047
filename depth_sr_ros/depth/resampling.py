"""The bicubic resampling of the literature's tables: MATLAB's `imresize`, mirrored at the border."""

from __future__ import annotations

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def _resized(image: Tensor, size: list[int]) -> Tensor:
    # Only with `antialias` does torch use MATLAB's kernel (a = -0.5), when enlarging too.
    return F.interpolate(image, size, mode="bicubic", antialias=True)


def shrink_tensor(image: Tensor, scale: int) -> Tensor:
    """(B, 1, H, W) to 1 / scale of its size. At the border the kernel is cut off, not mirrored."""
    return _resized(image, [image.shape[2] // scale, image.shape[3] // scale])


def shrink(image: np.ndarray, scale: int) -> np.ndarray:
    """(scale h, scale w) float to (h, w), antialiased."""
    padded = torch.from_numpy(np.pad(image, 2 * scale, mode="symmetric"))
    return shrink_tensor(padded[None, None], scale)[0, 0, 2:-2, 2:-2].contiguous().numpy()


def enlarge(image: np.ndarray, scale: int) -> np.ndarray:
    """(h, w) float to (scale h, scale w)."""
    padded, margin = torch.from_numpy(np.pad(image, 2, mode="symmetric")), 2 * scale
    enlarged = _resized(padded[None, None], [side * scale for side in padded.shape])
    return enlarged[0, 0, margin:-margin, margin:-margin].contiguous().numpy()


def repeat(image: np.ndarray, scale: int) -> np.ndarray:
    """(h, w) to (scale h, scale w) by nearest neighbour."""
    return image.repeat(scale, 1).repeat(scale, 0)
