"""The paper's two-branch edge classifier."""

from __future__ import annotations

import torch
from torch import Tensor, nn

PATCH = 21
MARGIN = PATCH // 2


def _branch() -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs, kernel in ((1, 32, 5), (32, 64, 5), (64, 128, 3)):
        layers += [nn.Conv2d(inputs, outputs, kernel), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


class PaperNet(nn.Module):
    """Says whether the centre of a 21x21 patch is an edge, from its Canny map and its depth.

    Convolutions with dilation 2 only ever combine pixels of the same row and column parity, so the
    edge branch runs undilated on those sub-grids: the same numbers, a third of the work per patch.
    """

    def __init__(self, scale: int) -> None:
        super().__init__()
        self.scale = scale
        self.edge_branch, self.depth_branch = _branch(), _branch()
        # Fully connected layers, as 1x1 convolutions: torch runs those faster than `Linear`.
        self.classifier = nn.Sequential(
            nn.Conv2d(256, 1024, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(1024, 512, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(512, 2, 1),
        )

    def patch_logits(self, patches: Tensor) -> Tensor:
        """(N, 2, 21, 21) Canny edges and depth to (N, 2) logits of non-edge and edge."""
        # Cropping the depth branch's output to 1x1 leaves only the middle 11x11 of its input in use.
        edges, depth = patches[:, :1, ::2, ::2], patches[:, 1:, 5:-5, 5:-5]
        return self.classify(self.edge_branch(edges).flatten(1), self.depth_branch(depth).flatten(1))

    def classify(self, from_edges: Tensor, from_depth: Tensor) -> Tensor:
        """The two branches' (N, 128) features to (N, 2) logits."""
        column = torch.cat([from_edges, from_depth], 1)[None, :, None].permute(0, 3, 1, 2)
        return self.classifier(column)[0, :, :, 0].t()

    def forward(self, maps: Tensor) -> Tensor:
        """(3, H, W) Canny edges, depth and edge band to (H, W) edge probability, 0 outside the band."""
        height, width = maps.shape[1], maps.shape[2]
        padded = nn.functional.pad(maps[:2, None], (10, 10 + width % 2, 10, 10 + height % 2))
        grids = nn.functional.pixel_unshuffle(padded[:1], 2).transpose(0, 1)
        edges = self.edge_branch(grids.contiguous(memory_format=torch.channels_last)).permute(0, 2, 3, 1)
        depth = self.depth_branch(padded[1:, :, 5:-5, 5:-5])[0].permute(1, 2, 0)
        probability = torch.zeros_like(maps[2])
        for pixels in maps[2].nonzero().split(4096):
            if len(pixels) > 0:
                rows, columns = pixels.unbind(1)
                logits = self.classify(
                    edges[rows % 2 * 2 + columns % 2, rows // 2, columns // 2], depth[rows, columns]
                )
                probability[rows, columns] = logits.softmax(1)[:, 1]
        return probability
