"""The "clean" model: it undoes an antialiased bicubic shrink, as the literature's tables assume."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_sr_ros.depth.cues import CUE_REACH, DescribedFrame
from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.depth.resampling import shrink_tensor
from depth_sr_ros.depth.unet import Head, Residual, UNet
from depth_sr_ros.depth.windows import max3


class Correction(nn.Module):
    """Revises the features, given how far their estimate is from explaining the input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.read, self.revise = nn.Conv2d(2, width, 3, padding=1, bias=False), Residual(width)

    def forward(self, features: Tensor, misfit: Tensor) -> Tensor:
        cues = torch.cat([(4 * misfit).tanh(), (32 * misfit).tanh()], 1)
        return self.revise(features + self.read(cues.contiguous(memory_format=torch.channels_last)))


class CleanNet(EdgeGuidedNet):
    """Blends a near and a far surface by their probability, which gives the lowest RMSE."""

    def __init__(
        self,
        scale: int,
        widths: list[int],
        blocks: list[int],
        corrections: int,
        sweeps: int = 4,
        smoothness: float = 1.0,
    ) -> None:
        super().__init__(scale, sweeps, smoothness)
        self.parts = [scale**2, scale**2, scale**2, 1]
        self.body = UNet(widths, blocks)
        self.reach = CUE_REACH + self.body.reach + 5 * corrections + sweeps
        self.head = Head(widths[0], 2 * widths[0], sum(self.parts))
        self.corrections = nn.ModuleList(Correction(widths[0]) for _ in range(corrections))

    def blended(self, features: Tensor, frame: DescribedFrame) -> tuple[Tensor, Tensor]:
        near, far, side, sensitivity = self.head(features).split(self.parts, 1)
        offsets = torch.lerp(near - 0.4, far + 0.4, (4 * side).sigmoid())
        return frame.depth.addcmul(offsets, frame.contrast, value=0.5), sensitivity

    def estimate(self, frame: DescribedFrame) -> tuple[Tensor, Tensor]:
        features = self.body(frame.cues)
        # The shrink reaches two pixels, so the misfit means nothing that close to a hole.
        trust = (1 - max3(max3(1 - frame.valid))) / frame.contrast
        for correction in self.corrections:
            blocks = self.blended(features, frame)[0].clamp(-40.0, 40.0)
            explained = shrink_tensor(F.pixel_shuffle(blocks.exp(), self.scale), self.scale)
            features = correction(features, (frame.depth - explained.clamp_min(1e-20).log()) * trust)
        return self.blended(features, frame)
