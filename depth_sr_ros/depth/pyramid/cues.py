"""What the pyramid's CNN sees: differences over their own local size, so it is blind to range and unit."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from depth_sr_ros.depth.pyramid.levels import Blocks
from depth_sr_ros.depth.windows import sum3

CUE_CHANNELS = 11


class Cues(NamedTuple):
    """(B, 1, h, w) maps at the size of the blocks, whose sides are multiples of 4."""

    relief: Tensor  # the usual step to a neighbour nearby, as a share of the depth
    roughness: Tensor  # the usual bend nearby, likewise: a slope adds nothing to it
    most_noise: Tensor  # the largest deviation that can be believed here, likewise
    channels: Tensor  # (B, CUE_CHANNELS, h, w)


def _squashed(values: Tensor, knee: Tensor, knees: float) -> Tensor:
    return values / values.abs().add_(knee, alpha=knees)


def _around(values: Tensor, count: Tensor) -> Tensor:
    """The mean of each channel over 12x12 blocks, at a quarter of their size."""
    return sum3(F.avg_pool2d(values, 4)) / count


def _enlarged(values: Tensor) -> Tensor:
    return F.interpolate(values, scale_factor=4.0, mode="bilinear")


def _most_noise(closest_pair: Tensor, broken: Tensor, mixed: Tensor) -> Tensor:
    """Foliage looks like strong noise. There only the closest readings tell the noise, or nothing does.

    `broken` and `mixed` are the shares of the blocks around that lie at an edge, and that hold one.
    """
    in_clutter = 1.2 * closest_pair * ((0.6 - mixed) / 0.15).clamp(0.0, 1.0)
    return (in_clutter + 0.4 * (0.45 - broken).clamp_min(0.0)).clamp(2e-5, 0.08)


def describe_blocks(blocks: Blocks) -> Cues:
    valid = blocks.counted.clamp_max(1.0)
    level, present = F.pad(blocks.mean, (1, 1, 1, 1)), F.pad(valid, (1, 1, 1, 1))
    per_depth = valid / blocks.mean.clamp_min(1e-30)
    in_row = present[..., 1:-1, 1:] * present[..., 1:-1, :-1]
    in_column = present[..., 1:, 1:-1] * present[..., :-1, 1:-1]
    across, along = level[..., 1:-1, :].diff(dim=3).mul_(in_row), level[..., 1:-1].diff(dim=2).mul_(in_column)
    bend = across.diff(dim=3).mul_(in_row[..., 1:]).mul_(in_row[..., :-1])
    bend.addcmul_(along.diff(dim=2).mul_(in_column[..., 1:, :]), in_column[..., :-1, :]).mul_(per_depth)
    steps = torch.cat([across[..., 1:], along[..., 1:, :]], 1).mul_(per_depth)

    # A mean of roots lets edges count for little.
    bend_size = bend.abs()
    sizes = [steps.abs().sum(1, keepdim=True), bend_size, blocks.closest_pair]
    roots = torch.cat(sizes, 1).clamp_max_(0.1).sqrt_()
    count = sum3(F.avg_pool2d(valid, 4)).clamp_min_(0.01)
    usual = _around(roots, count).square_().add_(1e-4)
    broken = (bend_size - 0.1).sign_().clamp_min_(blocks.mixed)
    most_noise = _most_noise(usual[:, 2:], _around(broken, count), _around(blocks.mixed, count))
    relief, roughness = _enlarged(usual[:, :2]).split(1, 1)
    logs = usual.log()
    scales = torch.cat(
        [logs[:, :1] - logs[:, 1:2], 0.6 * logs[:, 1:2] + 3.3, 0.7 * (logs[:, 2:] - logs[:, 1:2]) + 1], 1
    )
    # On a floor the slope is many times the waves, which show only once it is taken off.
    limit = 2 * relief
    ripples = (steps - _enlarged(_around(steps.clamp(-limit, limit), count))).mul_(valid)
    channels = [
        _squashed(steps, relief, 3.0).mul_(4.0),
        _squashed(ripples, roughness, 4.0).mul_(4.0),
        _squashed(bend, roughness, 3.0).mul_(3.0),
        (blocks.spread / (blocks.spread + roughness)).mul_(3.0).sub_(1.5),
        (blocks.closest_pair / blocks.closest_pair.add(roughness, alpha=0.2)).mul_(3.0).sub_(1.0),
        blocks.counted.mul(0.5).sub_(2.0),
        _enlarged(scales),
    ]
    return Cues(relief, roughness, F.interpolate(most_noise, scale_factor=4.0), torch.cat(channels, 1))
