"""The paper's steps in order: bicubic, Canny, CNN, refinement, exact solve."""

from __future__ import annotations

import cv2
import numpy as np
import torch

from depth_sr_ros.depth.edge_guided import hole_marks
from depth_sr_ros.depth.holes import filled_from_nearest
from depth_sr_ros.depth.paper.edges import holes_filled, network_input, reconnected, without_ringing
from depth_sr_ros.depth.paper.exact_solver import solve_exactly
from depth_sr_ros.depth.paper.network import MARGIN, PaperNet
from depth_sr_ros.depth.resampling import enlarge, repeat
from depth_sr_ros.models.bands import Maps, in_bands
from depth_sr_ros.models.runtime import Runner

SMOOTHNESS = 10  # the paper's lambda
EDGE_PROBABILITY = 0.25
BAND_PIXELS = 1 << 17


def bicubic_step(metres: np.ndarray, valid: np.ndarray, scale: int) -> np.ndarray:
    """The enlarged (scale h, scale w) metres, holes filled. Ringing is limited, or it could reach 0."""
    filled, window = filled_from_nearest(metres, valid), np.ones((5, 5), np.uint8)
    lowest, highest = cv2.erode(filled, window) * 0.92, cv2.dilate(filled, window) * 1.08
    return enlarge(filled, scale).clip(repeat(lowest, scale), repeat(highest, scale))


def smoothed(bicubic: np.ndarray, edges: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Equation 8. An edge pixel cuts its links to the right and downwards, and a hole all of its own."""
    weight = SMOOTHNESS * (valid & ~edges)
    return solve_exactly(bicubic, weight[:, :-1] * valid[:, 1:], weight[:-1] * valid[1:]).astype(np.float32)


class PaperMethod:
    def __init__(self, network: PaperNet, device: torch.device) -> None:
        self._scale = network.scale
        self._runner = Runner(network, device, ["edges"], fixed_work=False)

    def __call__(self, metres: np.ndarray, with_edges: bool) -> Maps:
        marks = hole_marks(torch.from_numpy(metres)).numpy()
        bicubic = bicubic_step(metres, marks == 1, self._scale)
        maps = network_input(bicubic, self._scale)
        probability = in_bands(
            lambda rows: self._runner(maps=maps[:, rows]), bicubic.shape, BAND_PIXELS, MARGIN, 2
        )["edges"]
        low_quality = without_ringing(maps[0] > 0, bicubic, self._scale)
        high_quality = probability > EDGE_PROBABILITY
        refined = holes_filled(reconnected(high_quality, low_quality, self._scale))
        marks = repeat(marks, self._scale)
        valid = marks == 1
        depth = np.where(valid, smoothed(bicubic, refined, valid), marks)
        if not with_edges:
            return {"depth": depth}
        stages = {"low_quality": low_quality, "cnn": high_quality, "refined": refined}
        pictures = {name: (stage & valid).astype(np.float32) for name, stage in stages.items()}
        return {"depth": depth, "edges": np.maximum(probability, refined) * valid, **pictures}
