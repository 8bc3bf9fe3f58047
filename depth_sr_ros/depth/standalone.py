"""A depth model as `depth-sr export` writes it."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from depth_sr_ros.depth.catalogue import depth_network
from depth_sr_ros.depth.edge_guided import hole_marks
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.store import Model


class _PyramidDepth(nn.Module):
    def __init__(self, pyramid: nn.Module, scale: int) -> None:
        super().__init__()
        self.pyramid, self.scale = pyramid, scale

    def forward(self, metres: Tensor) -> list[Tensor]:
        marks = hole_marks(metres).repeat_interleave(self.scale, 0).repeat_interleave(self.scale, 1)
        return [torch.where(marks == 1, self.pyramid(metres, self.scale)[2], marks)]


class Standalone(nn.Module):
    def __init__(self, model: Model, scale: int) -> None:
        super().__init__()
        if model.architecture == "paper":
            raise InputError("the paper's method needs OpenCV and scipy, so it cannot be exported")
        network, self.scale = depth_network(model), scale
        self.network = _PyramidDepth(network, scale) if model.architecture == "pyramid" else network

    def forward(self, metres: Tensor) -> Tensor:
        """(h, w) metres to (scale h, scale w) float32 metres; holes as in `Upsampler`."""
        if metres.dim() != 2 or metres.numel() == 0:
            raise ValueError("depth must be a non-empty (height, width) tensor of metres")
        return self.network(metres.detach().float())[0]
