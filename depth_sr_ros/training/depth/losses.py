"""Losses of the "sensor" and "clean" models, taken after the solver."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from depth_sr_ros.depth.clean_net import CleanNet
from depth_sr_ros.depth.cues import DescribedFrame, describe, validity
from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.depth.sensor_net import SensorNet, obstacle_shortfall
from depth_sr_ros.training.depth.adjoint import DifferentiableSolve

# By scale. The narrow networks neglect faint poles and gentle slopes unless quiet areas count for more.
QUIET_EMPHASIS = {4: 0.0, 2: 0.01, 1: 0.02}


def _solved(net: EdgeGuidedNet, blocks: Tensor, sensitivity: Tensor, frame: DescribedFrame) -> Tensor:
    target = net.unfolded(blocks, frame)
    right, down = net.link_weights(target, sensitivity)
    solution = DifferentiableSolve.apply(target, right, down, net.sweeps, net.smoothness)
    return F.pixel_unshuffle(solution, net.scale)


def _truth_blocks(truth: Tensor, frame: DescribedFrame, scale: int) -> tuple[Tensor, Tensor]:
    """Log depth as (B, scale^2, h, w), and 1 where it is to be scored."""
    blocks = F.pixel_unshuffle(truth, scale)
    return blocks.nan_to_num(1.0).log(), validity(blocks) * frame.valid


def _edge_loss(sensitivity: Tensor, frame: DescribedFrame) -> Tensor:
    """Where the depth error does not care, let the edge threshold rest high: no edge there."""
    return 1e-4 * (F.softplus(sensitivity) * frame.valid).mean()


def _cost(error: Tensor) -> Tensor:
    """Concave, so that being exactly on some surface beats being a little off every one."""
    size = error.abs()
    return 0.5 * size + 0.02 * torch.log1p(size / 0.02)


def sensor_loss(net: SensorNet, seen: Tensor, truth: Tensor) -> Tensor:
    frame = describe(seen)
    truth, scored = _truth_blocks(truth, frame, net.scale)
    # Without this, the noisiest shots would drown out the quiet ones.
    difficulty = ((frame.depth - truth).abs() * scored).mean((1, 2, 3), keepdim=True)
    weight = scored * (0.01 / (difficulty + 0.002)).sqrt()
    weight = weight * (1 + QUIET_EMPHASIS[net.scale] / frame.relief)

    surfaces = net.surfaces(frame)
    blocks = net.picked(surfaces, frame)
    solved = _cost(_solved(net, blocks, surfaces.sensitivity, frame) - truth)
    level = truth.addcmul(surfaces.detail, frame.relief, value=-0.5)
    near, far, side = _cost(surfaces.near - level), _cost(surfaces.far - level), 4 * surfaces.side
    expected = torch.lerp(near, far, side.sigmoid())
    gain = (near - far).detach()
    choice = gain.abs() * F.softplus(-gain.sign() * side)
    erased = obstacle_shortfall(blocks, frame).mean()
    return (
        ((solved + 0.3 * (expected + choice)) * weight).mean()
        + 0.3 * erased
        + _edge_loss(surfaces.sensitivity, frame)
    )


def clean_loss(net: CleanNet, seen: Tensor, truth: Tensor) -> Tensor:
    frame = describe(seen)
    truth, scored = _truth_blocks(truth, frame, net.scale)
    blocks, sensitivity = net.estimate(frame)
    error = (_solved(net, blocks, sensitivity, frame) - truth) * scored
    rmse = (error.square().mean((1, 2, 3)) + 1e-9).sqrt()
    return 0.1 * rmse.sqrt().mean() + _edge_loss(sensitivity, frame) / 10
