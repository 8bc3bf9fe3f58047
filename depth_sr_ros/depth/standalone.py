"""The depth model as `depth-sr export` writes it."""

from __future__ import annotations

from torch import Tensor, nn

from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.depth.methods import depth_network
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.store import Model


class Standalone(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        network = depth_network(model)
        if not isinstance(network, EdgeGuidedNet):
            raise InputError("the paper's method needs OpenCV and scipy, so it cannot be exported")
        self.network, self.scale = network, network.scale

    def forward(self, metres: Tensor) -> Tensor:
        """(h, w) metres to (scale h, scale w) float32 metres; holes as in `Upsampler`."""
        if metres.dim() != 2 or metres.numel() == 0:
            raise ValueError("depth must be a non-empty (height, width) tensor of metres")
        return self.network(metres.detach().float(), False)[0]
