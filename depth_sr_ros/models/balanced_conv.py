"""A first layer for inputs whose local detail is far weaker than their level."""

from __future__ import annotations

import torch.nn.functional as F
from torch import Tensor, nn


class BalancedConv(nn.Module):
    """An unpadded 3x3 convolution of one channel, with a gain on each kernel's mean and one on the rest.

    It can express just what a plain convolution can, and trains much faster on images and disparities.
    """

    def __init__(self, width: int, detail_gain: float, level_gain: float) -> None:
        super().__init__()
        plain = nn.Conv2d(1, width, 3)
        self.weight, self.bias = plain.weight, plain.bias
        self.detail_gain, self.level_gain = float(detail_gain), float(level_gain)

    def forward(self, x: Tensor) -> Tensor:
        level = self.weight.mean((2, 3), keepdim=True)
        return F.conv2d(x, self.detail_gain * (self.weight - level) + self.level_gain * level, self.bias)
