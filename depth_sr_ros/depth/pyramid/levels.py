"""Going down a level and back up. All maps hold inverse depth, which is linear on a plane; 0 is a hole."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor


class Blocks(NamedTuple):
    """A frame as 2x2 blocks. Maps are (B, 1, h, w) unless stated; differences are shares of the depth."""

    readings: Tensor  # (B, 4, h, w), in reading order
    mean: Tensor  # of the readings on the block's nearest surface
    counted: Tensor  # the number of those readings
    mixed: Tensor  # 1 where the block has a reading on another surface too, else 0
    spread: Tensor  # from the nearest of them to the farthest
    closest_pair: Tensor  # the smallest difference between two readings: noise, even in a fine mesh


def corners_of(image: Tensor) -> Tensor:
    """(B, 1, 2 h, 2 w) to (B, 4, h, w)."""
    return torch.cat([image[..., k // 2 :: 2, k % 2 :: 2] for k in range(4)], 1)


def as_blocks(metres: Tensor, same_surface: float = 0.1) -> Blocks:
    """From (B, 1, 2 h, 2 w) metres, where NaN, infinities and values up to 0 are holes."""
    readings = corners_of(metres).reciprocal_().nan_to_num_(0.0, 0.0, 0.0).clamp_min_(0.0)
    nearest = readings.amax(1, keepdim=True)
    shares = readings * nearest.clamp_min(1e-30).reciprocal_()
    counted = (shares - (1 - same_surface)).clamp_min_(0.0).sign_()
    behind = counted.addcmul(counted, shares, value=-1.0)
    count = counted.sum(1, keepdim=True)
    mean = nearest.addcmul(nearest, behind.sum(1, keepdim=True).div_(count.clamp_min(1.0)), value=-1.0)
    mixed = (shares * (1 - counted)).amax(1, keepdim=True).sign_()
    a, b, c, d = shares.split(1, 1)
    closest = (a - b).abs_()
    for first, second in [(a, c), (a, d), (b, c), (b, d), (c, d)]:
        closest.clamp_max_((first - second).abs_())
    return Blocks(readings, mean, count, mixed, behind.amax(1, keepdim=True), closest)


def quartered(level: Tensor, right: Tensor, down: Tensor) -> Tensor:
    """(B, 1, h, w) to the (B, 4, h, w) values at its pixels' quarters, along the surface's own slope.

    `right`, (B, 1, h, w - 1), and `down`, (B, 1, h - 1, w), weigh the links: about 0 across an edge.
    """
    rise, weight = F.pad(level.diff(dim=3) * right, (1, 1)), F.pad(right, (1, 1))
    across = (rise[..., 1:] + rise[..., :-1]) / (weight[..., 1:] + weight[..., :-1]).clamp_min(0.02)
    rise, weight = F.pad(level.diff(dim=2) * down, (0, 0, 1, 1)), F.pad(down, (0, 0, 1, 1))
    along = (rise[:, :, 1:] + rise[:, :, :-1]) / (weight[:, :, 1:] + weight[:, :, :-1]).clamp_min(0.02)
    rows = [level.add(along, alpha=-0.25), level.add(along, alpha=0.25)]
    return torch.cat([rows[k // 2].add(across, alpha=k % 2 / 2 - 0.25) for k in range(4)], 1)


def interleaved(quarters: Tensor) -> Tensor:
    """(B, 4, h, w) to (B, 1, 2 h, 2 w). Strided copies are several times faster than `pixel_shuffle`."""
    count, _, height, width = quarters.shape
    image = quarters.new_empty([count, 1, 2 * height, 2 * width])
    for k in range(4):
        image[:, 0, k // 2 :: 2, k % 2 :: 2] = quarters[:, k]
    return image
