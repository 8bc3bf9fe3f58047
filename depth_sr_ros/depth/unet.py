"""The convolutional body of the edge CNN."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from depth_sr_ros.depth.cues import CUE_CHANNELS


def conv(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = conv(width, width), nn.Conv2d(width, width, 3, padding=1)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x)).add_(x)


def residuals(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*[Residual(width) for _ in range(count)])


class HalfSizeBranch(nn.Module):
    """Adds what `inner` computes at half resolution. Height and width must be even."""

    def __init__(self, outer: int, width: int, *inner: nn.Module) -> None:
        super().__init__()
        self.path = nn.Sequential(
            conv(outer, width, 2), *inner, nn.Conv2d(width, 4 * outer, 1), nn.PixelShuffle(2)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.path(x).add_(x)


class UNet(nn.Module):
    """Cues to (B, widths[0], h, w) features; h and w are multiples of 4."""

    def __init__(self, widths: list[int], blocks: list[int]) -> None:
        """`blocks` counts the residual blocks of five stages: full, half, quarter, half, full size."""
        super().__init__()
        full, half, quarter = widths
        strides = (1, 2, 4, 2, 1)
        self.reach = 7 + sum(2 * stride * count for stride, count in zip(strides, blocks, strict=True))
        inner = HalfSizeBranch(half, quarter, residuals(quarter, blocks[2]))
        self.layers = nn.Sequential(
            conv(CUE_CHANNELS, full),
            residuals(full, blocks[0]),
            HalfSizeBranch(full, half, residuals(half, blocks[1]), inner, residuals(half, blocks[3])),
            residuals(full, blocks[4]),
        )

    def forward(self, cues: Tensor) -> Tensor:
        return self.layers(cues.contiguous(memory_format=torch.channels_last))


class Head(nn.Module):
    """Features to (B, outputs, h, w) float32 with contiguous rows, on which per-pixel maths is fastest."""

    def __init__(self, width: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Conv2d(width, hidden, 1), nn.ReLU(inplace=True))
        self.last = nn.Linear(hidden, outputs)

    def forward(self, features: Tensor) -> Tensor:
        # One product per image row: whole planes can lie a multiple of 4 kB apart, and evict each other.
        rows = self.hidden(features).transpose(1, 2).flatten(0, 1)
        planes = torch.baddbmm(self.last.bias.unsqueeze(1), self.last.weight.expand(len(rows), -1, -1), rows)
        return planes.unflatten(0, (len(features), -1)).transpose(1, 2).float()
