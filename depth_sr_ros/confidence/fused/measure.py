"""Runs the fused network on whole frames."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch

from depth_sr_ros.confidence.fused.cost_scale import CostScale, cost_scale
from depth_sr_ros.confidence.fused.cues import frame_cues
from depth_sr_ros.confidence.fused.network import FusedInference, fused_network
from depth_sr_ros.matching.inputs import StereoFrame
from depth_sr_ros.models.runtime import Runner
from depth_sr_ros.models.store import Model

_BAND_PIXELS = 1 << 21
_HALO = 96  # rows; a multiple of the network's stride, and about as far as it looks


class Fused:
    """Gives (H, W) float32: the probability that each valid disparity is within `tolerance` pixels."""

    def __init__(self, model: Model, tolerance: int, device: torch.device) -> None:
        self._stride = fused_network(model).stride
        self._runner = cache(partial(_runner, model, tolerance, device))

    def __call__(self, frame: StereoFrame) -> np.ndarray:
        height, width = frame.disparity.shape
        scale = None if frame.costs is None else cost_scale(frame.costs)
        rows = max(_BAND_PIXELS // width // _HALO, 4) * _HALO
        if height <= rows + 2 * _HALO:
            return self._rate(frame, scale)
        confidence = np.empty((height, width), np.float32)
        for top in range(0, height, rows):
            band = slice(max(top - _HALO, 0), top + rows + _HALO)
            costs = None if frame.costs is None else frame.costs[band]
            rated = self._rate(replace(frame, disparity=frame.disparity[band], costs=costs), scale)
            confidence[top : top + rows] = rated[top - band.start :][:rows]
        return confidence

    def _rate(self, frame: StereoFrame, scale: CostScale | None) -> np.ndarray:
        cues = frame_cues(frame, self._stride, scale)
        blocks = cues.reshape(1, len(cues), -1, 4 * cues.shape[3]).transpose(0, 3, 1, 2)
        height, width = frame.disparity.shape
        return self._runner(cues.shape[3])(cues=blocks)["confidence"][:height, :width]


def _runner(model: Model, tolerance: int, device: torch.device, cues: int) -> Runner:
    return Runner(FusedInference(fused_network(model), tolerance, cues), device, ["confidence"])
