"""The 9x9 network that Poggi and Mattoccia use for CCNN (2016) and, wider, for their "+" measures (2017)."""

from __future__ import annotations

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_sr_ros.matching.inputs import StereoFrame
from depth_sr_ros.models.balanced_conv import BalancedConv
from depth_sr_ros.models.bands import Maps, in_bands
from depth_sr_ros.models.runtime import Runner

MARGIN = 4
_BAND_PIXELS = 1 << 15
_NO_DISPARITY = -16.0


class PatchNetwork(nn.Module):
    """(N, 1, H + 8, W + 8) to (N, H, W) logits: four 3x3 layers, two 1x1 layers and one output."""

    def __init__(self, width: int, hidden: int, detail_gain: float = 1, level_gain: float = 1) -> None:
        super().__init__()
        self.first = BalancedConv(width, detail_gain, level_gain)
        self.spatial = nn.ModuleList(nn.Conv2d(width, width, 3) for _ in range(MARGIN - 1))
        self.pointwise = nn.ModuleList([nn.Conv2d(width, hidden, 1), nn.Conv2d(hidden, hidden, 1)])
        self.output = nn.Conv2d(hidden, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.decide(self.describe(self.first(x)))

    def describe(self, x: Tensor) -> Tensor:
        """(N, H, W, width) features from the first layer's output."""
        for layer in self.spatial:
            x = layer(x.relu_())
        return x.relu_().permute(0, 2, 3, 1)

    def decide(self, x: Tensor) -> Tensor:
        for layer in self.pointwise:
            x = F.linear(x, layer.weight.flatten(1), layer.bias).relu_()  # type: ignore
        return F.linear(x, self.output.weight.flatten(1), self.output.bias)[..., 0]

    def logits_at(self, x: Tensor, wanted: Tensor) -> Tensor:
        """The logits of the pixels in the (N, H, W) mask alone, which saves the 1x1 layers elsewhere."""
        with torch.autocast(x.device.type, enabled=False):  # bfloat16 would round disparities
            x = self.first(x)
        features = self.describe(x).flatten(0, 2)
        return self.decide(features.index_select(0, wanted.flatten().nonzero()[:, 0])).float()


def ccnn_network() -> PatchNetwork:
    return PatchNetwork(64, 100, detail_gain=1 / 4, level_gain=1 / 255)


def poster_network() -> PatchNetwork:
    return PatchNetwork(128, 384)


def ccnn_input(frame: StereoFrame) -> np.ndarray:
    """(H + 8, W + 8) float32 disparities above the minimum."""
    return _padded(frame.disparity - np.float32(frame.min_disparity), _NO_DISPARITY)


def poster_input(ranks: np.ndarray) -> np.ndarray:
    """(H + 8, W + 8) float32 of about unit deviation. A pixel without a rank comes last."""
    return _padded(4 * ranks.astype(np.float32) - 2, -2)


def _padded(values: np.ndarray, invalid: float) -> np.ndarray:
    filled = np.where(np.isnan(values), np.float32(invalid), values)
    return cv2.copyMakeBorder(filled, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)


def logits_in_bands(runner: Runner, padded: np.ndarray) -> np.ndarray:
    """(H, W) logits of a patch network, a few rows at a time: its features take up to 3 kB a pixel."""

    def logits(rows: slice) -> Maps:  # the padding is each band's halo
        return {"logits": runner(x=padded[None, None, rows.start : rows.stop + 2 * MARGIN])["logits"][0]}

    shape = len(padded) - 2 * MARGIN, padded.shape[1]
    return in_bands(logits, shape, _BAND_PIXELS, halo=0, alignment=4 * MARGIN)["logits"]
