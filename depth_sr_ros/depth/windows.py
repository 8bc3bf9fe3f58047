"""Sums and maxima over small windows. Shifted views beat torch's pooling on few channels."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor


def shifted(image: Tensor) -> list[Tensor]:
    """Nine views of (..., h, w), one per 3x3 neighbour in reading order, 0 outside the image."""
    height, width = image.shape[-2], image.shape[-1]
    padded = F.pad(image, (1, 1, 1, 1))
    return [padded[..., k // 3 : k // 3 + height, k % 3 : k % 3 + width] for k in range(9)]


def sum3(image: Tensor) -> Tensor:
    """3x3 sum of (..., h, w), 0 outside the image."""
    padded = F.pad(image, (1, 1, 1, 1))
    rows = (padded[..., :-2, :] + padded[..., 1:-1, :]).add_(padded[..., 2:, :])
    return (rows[..., :-2] + rows[..., 1:-1]).add_(rows[..., 2:])


def max3(image: Tensor) -> Tensor:
    """3x3 maximum of (..., h, w)."""
    padded = F.pad(image, (1, 1, 1, 1), value=-1e30)
    rows = torch.maximum(padded[..., :-2, :], padded[..., 1:-1, :]).clamp_min_(padded[..., 2:, :])
    return torch.maximum(rows[..., :-2], rows[..., 1:-1]).clamp_min_(rows[..., 2:])


def block_rows(coarse: Tensor, scale: int) -> Tensor:
    """(B, 1, h, w) to (B, 1, h, 1, scale w), since broadcasting over short blocks is slow."""
    return torch.stack([coarse for _ in range(scale)], -1).flatten(-2).unsqueeze(3)
