"""MC-CNN's fast architecture (Zbontar and LeCun 2016): costs from the cosine of learned 9x9 features."""

from __future__ import annotations

from pathlib import Path
from typing import cast

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_sr_ros.models.balanced_conv import BalancedConv
from depth_sr_ros.models.bands import bands
from depth_sr_ros.models.networks import build_network
from depth_sr_ros.models.runtime import Runner
from depth_sr_ros.models.store import load_model, shipped

ARCHITECTURE = "mc-cnn"
WORST_COST = 60000
_BAND_PIXELS = 1 << 16
_TILE = 32  # left pixels per matrix product


class PatchFeatures(nn.Module):
    """(N, 1, H + 2 margin, W + 2 margin) standardised grey to (N, H, W, width) unit vectors."""

    def __init__(self, layers: int = 4, width: int = 64) -> None:
        super().__init__()
        self.margin = layers
        self.first = BalancedConv(width, detail_gain=8, level_gain=0.2)
        self.rest = nn.ModuleList(nn.Conv2d(width, width, 3) for _ in range(layers - 1))

    def forward(self, images: Tensor) -> Tensor:
        return self._describe(self.first(images))

    def in_training(self, images: Tensor) -> Tensor:
        """As a call, with the first layer in float32: bfloat16 would round faint texture."""
        with torch.autocast(images.device.type, enabled=False):
            x = self.first(images)
        return self._describe(x)

    def _describe(self, x: Tensor) -> Tensor:
        for layer in self.rest:
            x = layer(x.relu_())
        return F.normalize(x.permute(0, 2, 3, 1).float(), dim=3)


def standardised(image: np.ndarray, margin: int) -> np.ndarray:
    """(H + 2 margin, W + 2 margin) float32 of mean 0 and deviation 1, from (H, W) grey."""
    mean, deviation = (float(value.item()) for value in cv2.meanStdDev(image))
    grey = (image.astype(np.float32) - mean) / (deviation or 1)
    return cv2.copyMakeBorder(grey, margin, margin, margin, margin, cv2.BORDER_REPLICATE)


class McCnn:
    """Matching costs from a model file, or from the shipped weights if `model` is None."""

    def __init__(self, model: Path | str | None, device: torch.device) -> None:
        stored = load_model(model or shipped("mc_cnn"), "matching")
        network = build_network(stored, {ARCHITECTURE: PatchFeatures})
        self._margin = cast(PatchFeatures, network).margin
        self._runner = Runner(_Costs(network), device, ["costs"], fixed_work=False)

    def __call__(
        self, left: np.ndarray, right: np.ndarray, levels: int, min_disparity: int = 0
    ) -> np.ndarray:
        """(H, W, levels) uint16 (1 - cosine) / 2 in units of 1 / WORST_COST, from two (H, W) grey images.

        A match that falls outside the right image has the worst cost.
        """
        (height, width), margin = left.shape, self._margin
        images = np.stack([standardised(view, margin) for view in (left, right)])[:, None]
        costs = np.empty((height, width, levels), np.uint16)
        for rows, _, _ in bands(left.shape, _BAND_PIXELS, halo=0, alignment=2 * margin):
            band = images[:, :, rows.start : rows.stop + 2 * margin]  # the padding is its halo
            costs[rows] = self._runner(images=band, levels=levels, min_disparity=min_disparity)["costs"]
        source = np.arange(width)[:, None] - min_disparity - np.arange(levels)
        outside = (source < 0) | (source >= width)
        for x in np.flatnonzero(outside.any(1)):
            costs[:, x, outside[x]] = WORST_COST
        return costs


class _Costs(nn.Module):
    """A padded pair, (2, 1, h, w), to (H, W, levels) costs: the diagonals of one matrix product per tile."""

    def __init__(self, features: nn.Module) -> None:
        super().__init__()
        self.features, self.tile, self.half_cost = features, _TILE, WORST_COST / 2

    def forward(self, images: Tensor, levels: int, min_disparity: int) -> Tensor:
        left, right = self.features(images[:1])[0], self.features(images[1:])[0]
        height, width, _ = left.shape
        costs = left.new_empty((height, width, levels))
        middle = left.new_full([1], self.half_cost + 0.5)  # the half makes truncation round
        for start in range(0, width, self.tile):
            tile = left[:, start : start + self.tile]
            count = tile.shape[1]
            nearest = start + count - 1 - min_disparity
            columns = torch.arange(nearest, nearest - count - levels + 1, -1, device=left.device)
            candidates = right.index_select(1, columns.clamp(0, width - 1))
            products = torch.baddbmm(middle, tile, candidates.transpose(1, 2), alpha=-self.half_cost)
            span = len(columns)
            costs[:, start : start + count] = products.as_strided(
                (height, count, levels), (count * span, span - 1, 1), count - 1
            )
        return costs
