"""The fused network's training examples: cues and labels, kept as bytes and made on first use."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from depth_sr_ros.confidence.fused.cues import ALL_CUES, frame_cues
from depth_sr_ros.confidence.fused.disparity_cues import DISPARITY_CUES
from depth_sr_ros.confidence.fused.network import TOLERANCES
from depth_sr_ros.confidence.thin_objects import thin_objects
from depth_sr_ros.training.stereo.matches import draw_match, draw_matcher
from depth_sr_ros.training.stereo.pairs import PairSource

CUE_STEP = 1 / 32
UNKNOWN, WRONG, RIGHT, RIGHT_AND_THIN = range(4)
_CROP = 128
_VOLUME_WITHHELD = 0.12


@dataclass(frozen=True)
class Example:
    cues: np.ndarray  # (H/2, W, 2, cues) as frame_cues lays them out, int8 in units of CUE_STEP
    labels: np.ndarray  # (H/2, W, 2, tolerances) int8, from UNKNOWN to RIGHT_AND_THIN


class ExamplePool:
    """`size` examples of about 1 MB each. Each depends only on the seed and its index."""

    def __init__(self, source: PairSource, size: int, seed: int) -> None:
        self._source, self._seed = source, seed
        self._examples: list[Example | None] = [None] * size

    def __getitem__(self, index: int) -> Example:
        example = self._examples[index] or _example(
            np.random.default_rng([index, self._seed, 0, 1]), self._source
        )
        self._examples[index] = example
        return example

    def batch(self, rng: np.random.Generator, count: int) -> Example:
        """Crops of random examples, stacked along a first axis."""
        cues = np.zeros((count, _CROP // 2, _CROP, 2, ALL_CUES), np.int8)
        labels = np.empty((count, _CROP // 2, _CROP, 2, len(TOLERANCES)), np.int8)
        for slot, index in enumerate(rng.integers(len(self._examples), size=count)):
            example = self[index]
            rows, columns = example.labels.shape[:2]
            y, x = rng.integers(rows - _CROP // 2 + 1), rng.integers(columns - _CROP + 1)
            crop = slice(y, y + _CROP // 2), slice(x, x + _CROP)
            cues[slot, ..., : example.cues.shape[3]] = example.cues[crop]
            labels[slot] = example.labels[crop]
            if rng.random() < _VOLUME_WITHHELD:
                cues[slot, ..., DISPARITY_CUES:] = 0
        return Example(cues, labels)


def _example(rng: np.random.Generator, source: PairSource) -> Example:
    with torch.autocast("cpu", enabled=False):  # MC-CNN's costs are those that users get
        frame, truth = draw_match(rng, source, draw_matcher(rng))
    # Most of the margin that OpenCV's matchers leave empty would teach nothing.
    start = max(int(np.isfinite(frame.disparity).any(0).argmax()) - 16, 0)
    start = min(start, truth.shape[1] - _CROP)
    error = np.abs(frame.disparity - truth)[..., None]
    right = np.where(thin_objects(truth), RIGHT_AND_THIN, RIGHT)[..., None]
    labels = np.where(np.isnan(error), UNKNOWN, np.where(error <= TOLERANCES, right, WRONG))
    labels = labels.reshape(-1, 2, *labels.shape[1:]).swapaxes(1, 2)[:, start:]
    cues = np.rint(frame_cues(frame)[:, start:] / CUE_STEP).clip(-127, 127)
    return Example(cues.astype(np.int8), labels.astype(np.int8))
