"""The bicubic resampling of the literature's tables: MATLAB's `imresize`, but for the border."""

from __future__ import annotations

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def shrink(image: Tensor, scale: int) -> Tensor:
    """(B, 1, H, W) to 1 / scale of its size, antialiased."""
    size = [image.shape[2] // scale, image.shape[3] // scale]
    return F.interpolate(image, size, mode="bicubic", antialias=True)


def enlarge(image: np.ndarray, scale: int) -> np.ndarray:
    """(h, w) float to (scale h, scale w)."""
    size = [image.shape[0] * scale, image.shape[1] * scale]
    # Only with `antialias` does torch use MATLAB's kernel (a = -0.5).
    return F.interpolate(torch.tensor(image)[None, None], size, mode="bicubic", antialias=True)[0, 0].numpy()
