"""The fused network: a narrow U-Net that starts at half resolution."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_sr_ros.confidence.fused.cues import ALL_CUES
from depth_sr_ros.models.networks import build_network
from depth_sr_ros.models.store import Model

ARCHITECTURE = "fused"
TOLERANCES = (1, 3)
WIDTHS = (16, 32, 32, 64)
_PIXELS = 4  # in one 2x2 block


def _layer(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2), nn.ReLU(inplace=True))


class _Level(nn.Module):
    """Adds to its input what half the resolution, and all levels below that, make of it."""

    def __init__(self, widths: Sequence[int], kernel: int) -> None:
        super().__init__()
        outer, width = widths[:2]
        self.body = nn.Sequential(
            _layer(outer, width, kernel, 2),
            _layer(width, width, 3),
            _Level(widths[1:], 3) if len(widths) > 2 else nn.Identity(),
            _layer(width, width, 3),
            nn.ConvTranspose2d(width, outer, 2, 2),
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.body(features).add_(features)


def _bounded(logits: Tensor) -> Tensor:
    """Within +-12 and still in order, since float32 probabilities beyond that would tie."""
    return logits * torch.rsqrt((logits * logits).mul_(1 / 144).add_(1))


class FusedNetwork(nn.Module):
    """Cues of 2x2 blocks, (N, 4 x cues, h, w), to their logits, (N, 4 x tolerances, h, w).

    `widths` are the channels at half, quarter... resolution. Frames are padded to a multiple of `stride`.
    """

    def __init__(self, widths: Sequence[int] = WIDTHS) -> None:
        super().__init__()
        self.widths, self.stride = list(widths), 2 ** len(widths)
        self.stem = nn.Conv2d(_PIXELS * ALL_CUES, widths[0], 1)
        self.context = _Level(widths, 2)
        self.head = _layer(widths[0], 16, 1)
        self.within_three = nn.Conv2d(16, _PIXELS, 1)
        self.gap = nn.Conv2d(16, _PIXELS, 1)

    def features(self, cues: Tensor) -> Tensor:
        return self.head(self.context(self.stem(cues).relu_()))

    def logits(self, features: Tensor, tolerance: int) -> Tensor:
        """An error within 1 px is never more likely than one within 3."""
        logits = 4 * self.within_three(features).float()
        if tolerance == 1:
            logits = logits - F.softplus(4 * self.gap(features).float())
        return _bounded(logits)

    def forward(self, cues: Tensor) -> Tensor:
        features = self.features(cues)
        return torch.cat([self.logits(features, 1), self.logits(features, 3)], 1)


def fused_network(model: Model) -> FusedNetwork:
    return cast(FusedNetwork, build_network(model, {ARCHITECTURE: FusedNetwork}))


class FusedInference(nn.Module):
    """One use of a trained network, which it takes over: one tolerance, from the first `cues` cues.

    Maps one frame's cues, (1, 4 x cues, h, w), to its (2 h, 2 w) probabilities.
    """

    def __init__(self, network: FusedNetwork, tolerance: int, cues: int) -> None:
        super().__init__()
        self.network, self.tolerance = network, tolerance
        weight = network.stem.weight.detach().unflatten(1, (_PIXELS, ALL_CUES))
        network.stem.weight = nn.Parameter(weight[:, :, :cues].flatten(1, 2).clone())

    def forward(self, cues: Tensor) -> Tensor:
        blocks = self.network.logits(self.network.features(cues), self.tolerance).sigmoid_()[0]
        return blocks.permute(1, 2, 0).reshape(blocks.shape[1], -1, 2).transpose(1, 2).flatten(0, 1)
