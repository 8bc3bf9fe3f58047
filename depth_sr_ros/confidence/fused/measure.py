"""Runs the fused network on whole frames."""

from __future__ import annotations

from functools import cache, partial

import numpy as np
import torch

from depth_sr_ros.confidence.fused.cues import ALL_CUES, CueSource, frame_cues
from depth_sr_ros.confidence.fused.image_cues import clear_blank_runs
from depth_sr_ros.confidence.fused.network import ARCHITECTURE, FusedInference, fused_networks
from depth_sr_ros.matching.inputs import StereoFrame
from depth_sr_ros.models.bands import Maps, in_bands
from depth_sr_ros.models.runtime import Runner
from depth_sr_ros.models.store import Model

_BAND_PIXELS = 1 << 21
_HALO = 96  # rows; about as far as the network looks


class Fused:
    """Gives (H, W) float32: the probability that each valid disparity is within `tolerance` pixels."""

    name, needs = ARCHITECTURE, frozenset[str]()

    def __init__(self, model: Model, tolerance: int, device: torch.device) -> None:
        networks = fused_networks(model)
        self.uses = frozenset({"costs", "images"} if networks.with_images else {"costs"})
        self._stride = max(network.stride for network in (networks.plain, networks.with_images) if network)
        self._runner = cache(partial(_runner, model, tolerance, device))

    def __call__(self, frame: StereoFrame) -> np.ndarray:
        source = CueSource.of(frame, "images" in self.uses)
        maps = in_bands(partial(self._rate, source), frame.disparity.shape, _BAND_PIXELS, _HALO, self._stride)
        confidence = np.ascontiguousarray(maps["confidence"])
        if source.images:
            clear_blank_runs(frame.left, confidence)
        return confidence

    def _rate(self, source: CueSource, rows: slice) -> Maps:
        band = source.band(rows)
        cues = frame_cues(band, self._stride)
        blocks = cues.reshape(1, len(cues), -1, 4 * cues.shape[3]).transpose(0, 3, 1, 2)
        height, width = band.disparity.shape
        return {"confidence": self._runner(source.present)(cues=blocks)["confidence"][:height, :width]}


def _runner(model: Model, tolerance: int, device: torch.device, cues: tuple[int, ...]) -> Runner:
    networks = fused_networks(model)
    network = networks.with_images if networks.with_images and ALL_CUES - 1 in cues else networks.plain
    return Runner(FusedInference(network, tolerance, cues), device, ["confidence"])
