"""The pyramid: halve the frame, let the CNN take out its waves, solve, and go back up."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_sr_ros.depth.pyramid.cues import CUE_CHANNELS, Cues, describe_blocks
from depth_sr_ros.depth.pyramid.levels import Blocks, as_blocks, interleaved, quartered
from depth_sr_ros.depth.solver import solve
from depth_sr_ros.depth.unet import HalfSizeBranch, conv, residuals


class Estimate(NamedTuple):
    """What the CNN says of each 2x2 block, as (B, 1, h, w)."""

    level: Tensor  # inverse depth without its noise; 0 in holes
    noise: Tensor  # the deviation of the readings, waves included, as a share of the depth
    scatter: Tensor  # likewise, but in foliage it is large where `noise` is 0: nothing there is a veil
    edge_jump: Tensor  # the step to a neighbour, as a share of the depth, at which an edge has even odds
    tolerance: Tensor  # deviations from the surface at which a reading starts to count as detail


def link_weights(level: Tensor, edge_jump: Tensor) -> tuple[Tensor, Tensor]:
    """The probability of no edge on the links to the right and downwards; about 0 at a hole.

    The odds of an edge are (jump / edge_jump)^4.
    """
    per_jump = (level * edge_jump).clamp_min(1e-30).reciprocal()
    # The limit keeps the powers finite, and clear of the denormal numbers that CPUs are slow on.
    right = (level.diff(dim=3) * per_jump[..., :-1]).clamp(-1e4, 1e4).square()
    down = (level.diff(dim=2) * per_jump[..., :-1, :]).clamp(-1e4, 1e4).square()
    one = level.new_ones([1])
    return one.addcmul(right, right).reciprocal(), one.addcmul(down, down).reciprocal()


class PyramidNet(nn.Module):
    """Serves scales 1 and 2 with the same weights: a camera with this many pixels resolves no more."""

    def __init__(self, scale: int, widths: list[int], blocks: list[int], sweeps: int = 3) -> None:
        """`widths` are the channels at 1/4, 1/8 and 1/16 size; `blocks` counts those of the last two."""
        super().__init__()
        self.scale, self.sweeps = scale, sweeps
        self.stride = 16
        self.reach = 64 + 16 * blocks[0] + 32 * blocks[1] + 2 * sweeps  # input pixels
        self.largest_jump = 0.08  # of the depth: a larger step is always likely an edge
        quarter, eighth, sixteenth = widths
        inner = HalfSizeBranch(eighth, sixteenth, residuals(sixteenth, blocks[1]))
        self.body = nn.Sequential(
            nn.Conv2d(CUE_CHANNELS, quarter, 2, 2),
            nn.ReLU(inplace=True),
            HalfSizeBranch(quarter, eighth, inner, residuals(eighth, blocks[0])),
        )
        self.refine = conv(quarter, quarter)
        self.head = nn.Linear(quarter, 4 * 6)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def estimate(self, blocks: Blocks, cues: Cues) -> Estimate:
        features = self.body(cues.channels.contiguous(memory_format=torch.channels_last))
        features = features + self.refine(features)
        count, _, height, width = features.shape
        planes = torch.baddbmm(
            self.head.bias.unsqueeze(1), self.head.weight.expand(count, -1, -1), features.flatten(2)
        ).float()
        planes = interleaved(planes.view(-1, 4, height, width)).view(count, 6, 2 * height, 2 * width)
        wave, ripple, side, noise, jump, tolerance = planes.split(1, 1)
        correction = (wave * cues.relief).addcmul_(ripple, cues.roughness).addcmul_(side, blocks.spread)
        scatter = (noise.clamp(-6.0, 4.0).exp() * cues.roughness).clamp_min(2e-5)
        return Estimate(
            blocks.mean.addcmul(blocks.mean, correction.clamp(-0.2, 0.2)),
            scatter.clamp_max(cues.most_noise),
            scatter,
            (jump.clamp(-4.0, 3.0).exp() * cues.relief).clamp_max(self.largest_jump),
            (tolerance + 1).sigmoid() * 3.5,
        )

    def restored(self, blocks: Blocks, estimate: Estimate, quarters: Tensor) -> Tensor:
        """(B, 4, h, w) inverse depth: the smooth `quarters`, or the reading where it stands out of them."""
        per_deviation = (estimate.noise.detach() * blocks.mean).clamp_min(1e-30).reciprocal()
        detail = blocks.readings - quarters
        kept = (-estimate.tolerance).addcmul(detail.abs(), per_deviation).clamp(0.0, 1.0)
        return torch.lerp(quarters, blocks.readings, kept)

    def forward(self, metres: Tensor, scale: int = 1, with_edges: bool = False) -> list[Tensor]:
        """(h, w) metres to their noise, their scatter, the depth and, if asked, the edge probability.

        The last two are (scale h, scale w), and left out at scale 0. Holes come out as any value.
        """
        height, width = metres.shape
        if height % self.stride + width % self.stride > 0:
            metres = F.pad(metres, (0, -width % self.stride, 0, -height % self.stride))
        blocks = as_blocks(metres[None, None])
        estimate = self.estimate(blocks, describe_blocks(blocks))
        noises = [
            _repeated(each)[0, 0, :height, :width].contiguous() for each in (estimate.noise, estimate.scatter)
        ]
        if scale == 0:
            return noises
        right, down = link_weights(estimate.level, estimate.edge_jump)
        level = solve(estimate.level, right, down, self.sweeps, 1.0)
        # The mean of inverse depth lies nearer than the mean of depth, by the variance. We take the middle.
        level.addcmul_(level * estimate.noise, estimate.noise, value=-0.5)
        inverse = interleaved(self.restored(blocks, estimate, quartered(level, right, down)))
        maps: list[Tensor] = []
        if scale == 2 or with_edges:
            edge_jump = _repeated((4 * estimate.noise).clamp(0.02, self.largest_jump))
            if scale == 2:
                right, down = link_weights(inverse, edge_jump)
                inverse = interleaved(quartered(inverse, right, down))
            if with_edges:
                maps.append(_edge_map(inverse, edge_jump if scale == 1 else _repeated(edge_jump)))
        maps.insert(0, inverse.reciprocal_())
        return noises + [each[0, 0, : scale * height, : scale * width].contiguous() for each in maps]


def _repeated(image: Tensor) -> Tensor:
    return torch.stack([image, image], -1).flatten(-2).unsqueeze(3).expand(-1, -1, -1, 2, -1).flatten(2, 3)


def _edge_map(inverse: Tensor, edge_jump: Tensor) -> Tensor:
    """Probability that an edge parts each pixel from its right or lower neighbour; 0 beside a hole."""
    right, down = link_weights(inverse, edge_jump)
    valid = inverse.sign()
    edges = F.pad((1 - right).mul_(valid[..., 1:]), (0, 1))
    edges[..., :-1, :].clamp_min_((1 - down).mul_(valid[..., 1:, :]))
    return edges.mul_(valid)
