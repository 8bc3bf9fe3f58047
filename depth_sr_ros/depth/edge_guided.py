"""The path that "sensor" and "clean" share: CNN estimate, edge weights, TV solve."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_sr_ros.depth.cues import DescribedFrame, describe, validity
from depth_sr_ros.depth.solver import solve
from depth_sr_ros.depth.windows import block_rows


class EdgeGuidedNet(nn.Module):
    """Subclasses give `estimate`."""

    def __init__(self, scale: int, sweeps: int, smoothness: float) -> None:
        super().__init__()
        self.scale, self.sweeps, self.smoothness = scale, sweeps, float(smoothness)
        self.largest_threshold = 0.02  # of log depth: a larger jump is always likely an edge
        self.stride = 4  # of the CNN's coarsest level
        self.reach = 0  # input pixels over which the result can depend on the input
        # Holes sit at this log depth: so far off that no link reaches them, and exp() is infinite.
        self.hole = 3e4
        # Weights fall with the fourth power of the jump: to about 1e-25 at a hole, but not below 1e-20 at
        # the highest true edge. So this tells the two apart.
        self.hole_weight = 1e-24

    def estimate(self, frame: DescribedFrame) -> tuple[Tensor, Tensor]:
        """Log depth per output pixel, (B, scale^2, h, w), and the (B, 1, h, w) edge sensitivity."""
        raise NotImplementedError

    def unfolded(self, blocks: Tensor, frame: DescribedFrame) -> Tensor:
        """(B, scale^2, h, w) to (B, 1, scale h, scale w), kept near the input's range, holes marked."""
        margin, away = 0.015, (1 - frame.valid) * self.hole
        lowest = torch.addcmul(away, frame.lowest - margin, frame.valid)
        highest = torch.addcmul(away, frame.highest + margin, frame.valid)
        return F.pixel_shuffle(blocks.clamp(lowest, highest), self.scale)

    def link_weights(self, target: Tensor, sensitivity: Tensor) -> tuple[Tensor, Tensor]:
        """Smoothness times the probability of no edge, on links to the right and downwards.

        The odds of an edge are (jump / threshold)^4, and the CNN sets the threshold.
        Reading the jump from the estimate itself means that no link can bridge two surfaces.
        """
        inverse_threshold = (1 + sensitivity.clamp_max(6.0).exp()) / (
            self.largest_threshold * self.smoothness**0.25
        )
        gain = block_rows(inverse_threshold, self.scale).expand(-1, -1, -1, self.scale, -1).flatten(2, 3)
        floor = target.new_full([1], 1 / self.smoothness)
        right = target.diff(dim=3).mul_(gain[..., :-1]).square_()
        down = target.diff(dim=2).mul_(gain[..., :-1, :]).square_()
        return floor.addcmul(right, right).reciprocal_(), floor.addcmul(down, down).reciprocal_()

    def edge_map(self, right: Tensor, down: Tensor) -> Tensor:
        """Probability that an edge parts each pixel from its right or lower neighbour; 0 at holes."""
        kept = F.pad(F.threshold(right, self.hole_weight, self.smoothness), (0, 1), value=self.smoothness)
        kept[..., :-1, :].clamp_max_(F.threshold(down, self.hole_weight, self.smoothness))
        return torch.rsub(kept, 1.0, alpha=1 / self.smoothness)

    def forward(self, metres: Tensor, with_edges: bool = False) -> list[Tensor]:
        """(h, w) metres to (scale h, scale w) metres and, if asked, the edge probability.

        Holes come out as NaN, except that infinities stay what they were.
        """
        height, width = metres.shape
        padded = F.pad(metres, (0, -width % self.stride, 0, -height % self.stride))[None, None]
        frame = describe(padded)
        blocks, sensitivity = self.estimate(frame)
        target = self.unfolded(blocks, frame)
        right, down = self.link_weights(target, sensitivity)
        depth = solve(target, right, down, self.sweeps, self.smoothness).exp_()
        depth.unflatten(2, (-1, self.scale)).mul_(block_rows(hole_marks(padded), self.scale))
        outputs = [depth]
        if with_edges:
            outputs.append(self.edge_map(right, down))
        return [output[0, 0, : height * self.scale, : width * self.scale].contiguous() for output in outputs]


def hole_marks(metres: Tensor) -> Tensor:
    """Factors that carry holes over to the output: 1 where valid, infinities as they are, else NaN."""
    marks = torch.where(metres.isinf(), metres, float("nan"))
    return torch.where(validity(metres) > 0, 1.0, marks)
