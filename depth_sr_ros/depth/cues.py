"""What the edge CNN sees: differences of log depth, so it is blind to range and unit."""

from typing import NamedTuple

import torch
from torch import Tensor

from depth_sr_ros.depth.windows import max3, shifted, sum3

CUE_CHANNELS = 16
CUE_REACH = 3  # pixels


class DescribedFrame(NamedTuple):
    """A low-resolution frame and its local statistics, in log metres, (B, 1, h, w) unless stated."""

    depth: Tensor  # 0 in holes
    valid: Tensor  # 1 or 0
    present: Tensor  # (B, 9, h, w): `valid` of each 3x3 neighbour, 0 outside the frame
    lowest: Tensor  # of the valid pixels within two pixels
    highest: Tensor
    rise: Tensor  # above the nearest valid pixel within one pixel
    contrast: Tensor  # the largest step to a neighbour
    relief: Tensor  # typical size of the steps nearby, edges capped
    noise: Tensor  # about the deviation of white noise in the pixels around; edges and lines add nothing
    cues: Tensor  # (B, CUE_CHANNELS, h, w)


def validity(metres: Tensor) -> Tensor:
    """1 where depth is finite and above 0, else 0."""
    return metres.nan_to_num(0.0, 0.0, 0.0).clamp_min_(0.0).sign_()


def describe(metres: Tensor) -> DescribedFrame:
    """From (B, 1, h, w) metres, where NaN, infinities and values up to 0 are holes."""
    valid = validity(metres)
    depth = metres.nan_to_num(1.0, 1.0, 1.0).clamp_min_(1e-30).log_().mul_(valid)
    present = torch.cat(shifted(valid), 1)
    steps = torch.cat(shifted(depth), 1).sub_(depth).mul_(present).mul_(valid)

    behind, ahead = steps[:, :4], steps[:, 5:]
    rise = steps.amin(1, keepdim=True).neg_()
    contrast = torch.maximum(steps.amax(1, keepdim=True), rise)
    extremes = max3(max3(torch.cat([-depth, depth], 1).add_(valid - 1, alpha=1e3)))
    lowest, highest = -extremes[:, :1], extremes[:, 1:]

    # Along an edge or a line one of the four second differences vanishes; in noise none does.
    roughness = (behind + ahead.flip(1)).abs_().amin(1, keepdim=True)
    sums = sum3(sum3(torch.cat([contrast.clamp_max(0.05), roughness.clamp_max_(0.03), valid], 1)))
    means = sums[:, :2] / sums[:, 2:].clamp_min(1.0)
    relief, noise = means[:, :1] + 0.001, means[:, 1:]

    contrast = contrast + 0.002
    place = (depth - lowest) / (highest - lowest).abs_().add_(0.002)
    cues = [
        behind / contrast,
        ahead / contrast,
        (ahead / relief).clamp_(-2.0, 2.0),
        contrast.log().mul_(0.5).add_(2.0),
        (noise + 0.0003).log_().mul_(0.5).add_(3.0),
        place.mul_(2.0).sub_(1.0).mul_(valid),
        valid,
    ]
    # A lone obstacle must not pass as noise because of the noise that it adds itself.
    noise = noise.sub(roughness, alpha=1 / 7).clamp_min_(0.0)
    return DescribedFrame(
        depth, valid, present, lowest, highest, rise, contrast, relief, noise, torch.cat(cues, 1)
    )
