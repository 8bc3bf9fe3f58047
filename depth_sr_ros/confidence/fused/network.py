"""The fused networks: narrow U-Nets that start at half resolution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_sr_ros.confidence.fused.cues import ALL_CUES, PLAIN_CUES
from depth_sr_ros.models.networks import build_network
from depth_sr_ros.models.store import Model

ARCHITECTURE = "fused"
TOLERANCES = (1, 3)
WIDTHS, IMAGE_WIDTHS = (16, 32, 32, 64), (24, 32, 32, 64)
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

    def __init__(self, widths: Sequence[int], cues: int) -> None:
        super().__init__()
        self.widths, self.stride = list(widths), 2 ** len(widths)
        self.stem = nn.Conv2d(_PIXELS * cues, widths[0], 1)
        self.context = _Level(widths, 2)
        self.head = _layer(widths[0], widths[0], 1)
        self.within_three = nn.Conv2d(widths[0], _PIXELS, 1)
        self.gap = nn.Conv2d(widths[0], _PIXELS, 1)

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


class FusedNetworks(nn.Module):
    """One network for frames without their images and, unless `image_widths` is None, one for frames with.

    Most hazards show only in the images. One network for both would learn to doubt every frame without them.
    """

    def __init__(
        self, widths: Sequence[int] = WIDTHS, image_widths: Sequence[int] | None = IMAGE_WIDTHS
    ) -> None:
        super().__init__()
        self.plain = FusedNetwork(widths, PLAIN_CUES)
        self.with_images = FusedNetwork(image_widths, ALL_CUES) if image_widths else None

    def config(self) -> dict[str, list[int] | None]:
        return {
            "widths": self.plain.widths,
            "image_widths": self.with_images.widths if self.with_images else None,
        }

    def add_image_network(self) -> None:
        """One that starts by rating as the plain one does: it gives its added cues and channels no weight."""
        self.with_images = FusedNetwork([IMAGE_WIDTHS[0], *self.plain.widths[1:]], ALL_CUES)
        known = self.plain.state_dict()
        stem = known["stem.weight"].unflatten(1, (_PIXELS, PLAIN_CUES))
        known["stem.weight"] = F.pad(stem, (0, 0, 0, 0, 0, ALL_CUES - PLAIN_CUES)).flatten(1, 2)
        for name, weights in self.with_images.state_dict().items():
            weights[: len(known[name])] = 0
            weights[tuple(map(slice, known[name].shape))] = known[name]


def fused_networks(model: Model) -> FusedNetworks:
    return cast(FusedNetworks, build_network(_migrated(model), {ARCHITECTURE: FusedNetworks}))


def _migrated(model: Model) -> Model:
    """A file without `image_widths` holds the plain network alone, under bare names."""
    if "image_widths" in model.config:
        return model
    weights = {f"plain.{name}": array for name, array in model.weights.items()}
    return replace(model, config=model.config | {"image_widths": None}, weights=weights)


class FusedInference(nn.Module):
    """One use of a trained network, which it takes over: one tolerance, from those `cues` only.

    Maps one frame's cues, (1, 4 x cues, h, w), to its (2 h, 2 w) probabilities.
    """

    def __init__(self, network: FusedNetwork, tolerance: int, cues: Sequence[int]) -> None:
        super().__init__()
        self.network, self.tolerance = network, tolerance
        weight = network.stem.weight.detach().unflatten(1, (_PIXELS, -1))
        network.stem.weight = nn.Parameter(weight[:, :, list(cues)].flatten(1, 2).clone())

    def forward(self, cues: Tensor) -> Tensor:
        blocks = self.network.logits(self.network.features(cues), self.tolerance).sigmoid_()[0]
        return blocks.permute(1, 2, 0).reshape(blocks.shape[1], -1, 2).transpose(1, 2).flatten(0, 1)
