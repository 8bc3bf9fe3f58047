"""The "sensor" model: each output pixel picks a near or a far surface, so none flies between."""

from typing import NamedTuple

import torch
from torch import Tensor

from depth_sr_ros.depth.cues import CUE_REACH, DescribedFrame
from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.depth.unet import Head, UNet
from depth_sr_ros.depth.windows import max3, shifted


class Surfaces(NamedTuple):
    near: Tensor  # (B, 1, h, w) log depth
    far: Tensor
    side: Tensor  # (B, scale^2, h, w) logit of "this output pixel is on the far surface"
    detail: Tensor  # (B, scale^2, h, w) to add to either surface, in units of the frame's relief
    sensitivity: Tensor  # (B, 1, h, w)


class SensorNet(EdgeGuidedNet):
    """The CNN does not regress the surfaces: it says which measured neighbours to average for each.

    That keeps a surface exact beside a step of any height, and gives holes no weight at all.
    """

    lean: Tensor

    def __init__(
        self,
        scale: int,
        widths: list[int],
        blocks: list[int],
        hops: int = 3,
        sweeps: int = 4,
        smoothness: float = 1.0,
    ) -> None:
        super().__init__(scale, sweeps, smoothness)
        self.hops = hops
        self.parts = [18, 2, scale**2, scale**2, 1]
        self.body = UNet(widths, blocks)
        self.reach = CUE_REACH + self.body.reach + hops + sweeps
        self.head = Head(widths[0], 2 * widths[0], sum(self.parts))
        # Starts the two surfaces apart, so that each takes on its role.
        self.register_buffer("lean", torch.tensor([-1.0, 1.0]).view(1, 2, 1, 1), persistent=False)

    def surfaces(self, frame: DescribedFrame) -> Surfaces:
        logits, offsets, side, detail, sensitivity = self.head(self.body(frame.cues)).split(self.parts, 1)
        absent = (frame.present - 1).mul_(1e3).unsqueeze(1)
        kernels = absent.add(logits.unflatten(1, (2, 9)), alpha=4.0).softmax(2).unbind(2)
        both = frame.depth
        for _ in range(self.hops):
            neighbours = shifted(both)
            both = kernels[0] * neighbours[0]
            for k in range(1, 9):
                both.addcmul_(kernels[k], neighbours[k])
        both = both.addcmul(frame.relief, offsets + 0.2 * self.lean, value=0.5)
        return Surfaces(both[:, :1], both[:, 1:], side, detail, sensitivity)

    def picked(self, surfaces: Surfaces, frame: DescribedFrame) -> Tensor:
        """(B, scale^2, h, w) log depth."""
        on_far = surfaces.side.detach().sign().clamp_min_(0.0)
        blocks = surfaces.near.addcmul(on_far, surfaces.far - surfaces.near)
        return outside_gaps(blocks.addcmul_(surfaces.detail, frame.relief, value=0.5), frame)

    def estimate(self, frame: DescribedFrame) -> tuple[Tensor, Tensor]:
        surfaces = self.surfaces(frame)
        return with_obstacles_restored(self.picked(surfaces, frame), frame), surfaces.sensitivity


def outside_gaps(blocks: Tensor, frame: DescribedFrame) -> Tensor:
    """Where the readings nearby lie on just two surfaces, move what lies between onto the closer one."""
    middle, half = (frame.lowest + frame.highest) / 2, (frame.highest - frame.lowest) / 2
    # Slope, noise or a third surface puts readings between the extremes, and narrows the gap.
    inwards = max3((half - (frame.depth - middle).abs_()).mul_(frame.valid))
    offsets = blocks - middle
    return offsets.abs().clamp_min(half - 2 * inwards - 0.012).copysign(offsets.detach()) + middle


def obstacle_shortfall(blocks: Tensor, frame: DescribedFrame) -> Tensor:
    """How far beyond the noise each locally nearest reading was pushed back; 0 for other pixels."""
    slack = frame.noise * 5 + 0.015
    nearest = (slack - frame.rise).sign_().clamp_min_(0.0) * frame.valid
    return (blocks.amin(1, keepdim=True) - frame.depth - slack).clamp_min(0.0) * nearest


def with_obstacles_restored(blocks: Tensor, frame: DescribedFrame) -> Tensor:
    """Put back any near reading that the CNN dropped, whatever it took the reading for."""
    return blocks.lerp_(frame.depth, obstacle_shortfall(blocks, frame).sign_())
