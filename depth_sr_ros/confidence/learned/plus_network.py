"""The shipped "+" network: local consistency for any confidence map, over a wide area and at little cost."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_sr_ros.confidence.fused.disparity_cues import squashed
from depth_sr_ros.kernels import inlined, serial


class PlusNetwork(nn.Module):
    """(N, 4, H, W) from `plus_input` to (N, H, W) logits. A U-Net whose finest level is at half size."""

    def __init__(self, widths: Sequence[int] = (16, 32, 48, 64)) -> None:
        super().__init__()
        self.stem = nn.Conv2d(4, widths[0], 6, 2, 2)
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
        # A camera may know what its disparity does not show, so the map's own log-odds always count.
        return logits.add_(((2.04 + inputs[:, 0]) / (2.04 - inputs[:, 0])).log_(), alpha=0.25)


def plus_input(ranks: np.ndarray, disparity: np.ndarray, multiple: int = 16) -> np.ndarray:
    """(H', W', 4) float32, mirrored out to a multiple.

    It holds the centred rank, where there is none, and the disparity's steps across and down.
    """
    margins = [(1, -size % multiple) for size in ranks.shape]
    ranks, disparity = (np.pad(values, margins, mode="symmetric") for values in (ranks, disparity))
    inputs = np.empty((ranks.shape[0] - 1, ranks.shape[1] - 1, 4), np.float32)
    _fill(ranks, disparity, inputs)
    return inputs


@inlined
def _step(difference: float) -> np.float32:
    return squashed(difference, 2) if difference == difference else np.float32(0)


@serial
def _fill(ranks: np.ndarray, disparity: np.ndarray, inputs: np.ndarray) -> None:
    for y in range(len(inputs)):
        for x in range(inputs.shape[1]):
            rank, own = ranks[y + 1, x + 1], disparity[y + 1, x + 1]
            inputs[y, x, 0] = 4 * rank - 2 if rank == rank else 0
            inputs[y, x, 1] = rank != rank
            inputs[y, x, 2] = _step(own - disparity[y + 1, x])
            inputs[y, x, 3] = _step(own - disparity[y, x + 1])
