"""The shipped "+" network: local consistency for any confidence map, over a wide area and at little cost."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn


class PlusNetwork(nn.Module):
    """(N, 2, H, W) from `plus_input` to (N, H, W) logits. A U-Net whose finest level is at half size."""

    def __init__(self, widths: Sequence[int] = (16, 32, 48, 64)) -> None:
        super().__init__()
        self.stem = nn.Conv2d(2, widths[0], 6, 2, 2)
        self.shrink = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(widths))
        self.encode = nn.ModuleList(nn.Conv2d(b, b, 3, 1, 1) for b in widths[1:])
        rising = list(pairwise(widths))[::-1]
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in rising)
        self.decode = nn.ModuleList(nn.Conv2d(a, a, 3, 1, 1) for a, _ in rising)
        # For each of the four pixels: an offset, and a gain on its own rank.
        self.head = nn.Conv2d(widths[0], 8, 3, 1, 1)

    def forward(self, inputs: Tensor) -> Tensor:
        x = self.stem(inputs).relu_()
        skips = []
        for shrink, encode in zip(self.shrink, self.encode):  # noqa: B905 (TorchScript has no strict)
            skips.append(x)
            x = shrink(x).relu_()
            x = x + encode(x).relu_()
        for narrow, decode in zip(self.narrow, self.decode):  # noqa: B905
            skip = skips.pop()
            x = decode(skip + F.interpolate(narrow(x), skip.shape[2:], mode="nearest")).relu_()
        terms = F.pixel_shuffle(self.head(x), 2).float()
        logits = 3 * torch.addcmul(terms[:, 0], terms[:, 1], inputs[:, 0])
        if self.training:
            return logits
        # Trained on maps of every quality, the network trusts the best ones too little.
        return logits.add_(((2.04 + inputs[:, 0]) / (2.04 - inputs[:, 0])).log_(), alpha=0.25)


def plus_input(ranks: np.ndarray, multiple: int = 16) -> np.ndarray:
    """(H', W', 2) float32, mirrored out to a multiple: the centred rank, and where there is none."""
    padded = np.pad(ranks, [(0, -size % multiple) for size in ranks.shape], mode="symmetric")
    missing = np.isnan(padded)
    inputs = np.empty((*padded.shape, 2), np.float32)
    inputs[..., 0], inputs[..., 1] = np.where(missing, 0, 4 * padded - 2), missing
    return inputs
