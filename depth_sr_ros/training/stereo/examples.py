"""The fused network's training examples: cues and labels, kept as bytes and made on first use."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from depth_sr_ros.confidence.fused.cues import ALL_CUES, FROM_COSTS, PLAIN_CUES, CueSource, frame_cues
from depth_sr_ros.confidence.fused.network import TOLERANCES
from depth_sr_ros.confidence.thin_objects import thin_objects
from depth_sr_ros.matching.inputs import StereoFrame
from depth_sr_ros.training.stereo.matches import (
    HAZARD_MATCHER_SHARES,
    IMAGE_MATCHER_SHARES,
    MATCHER_SHARES,
    draw_match,
    draw_matcher,
    matched_frame,
)
from depth_sr_ros.training.stereo.pairs import PairSource

CUE_STEP = 1 / 32
_CROP = 128
_VOLUME_WITHHELD = 0.12
# Without the images most hazards cannot be seen, and would teach only doubt.
_HAZARD_SHARE, _PLAIN_HAZARD_SHARE = 0.55, 0.08
_THIN_WEIGHT = 4  # for right and wrong pixels alike: as if thin objects were that much more common
_AIMED_CROPS = 0.7


@dataclass(frozen=True)
class Example:
    cues: np.ndarray  # (H/2, W, 2, cues) as frame_cues lays them out, 0 if absent; int8 in units of CUE_STEP
    right: np.ndarray  # (H/2, W, 2, tolerances) bool
    weights: np.ndarray  # (H/2, W, 2, 1) uint8, 0 where the disparity or the truth is unknown
    hazards: np.ndarray | None = None  # (N, 2) places in these arrays that lie on a hazard


class ExamplePool:
    """`size` examples of about 1.5 MB each. Each depends only on the seed and its index."""

    def __init__(self, source: PairSource, size: int, seed: int, with_images: bool) -> None:
        self._source, self._seed, self._with_images = source, seed, with_images
        self._examples: list[Example | None] = [None] * size

    def __getitem__(self, index: int) -> Example:
        example = self._examples[index] or self._drawn(np.random.default_rng([index, self._seed, 0, 1]))
        self._examples[index] = example
        return example

    def batch(self, rng: np.random.Generator, count: int) -> Example:
        """Crops of random examples, stacked along a first axis."""
        examples = [self[index] for index in rng.integers(len(self._examples), size=count)]
        crops = [(example, _crop(rng, example)) for example in examples]
        cues = np.stack([example.cues[crop] for example, crop in crops])
        cues[rng.random(count) < _VOLUME_WITHHELD, ..., FROM_COSTS] = 0
        right = np.stack([example.right[crop] for example, crop in crops])
        return Example(cues, right, np.stack([example.weights[crop] for example, crop in crops]))

    def _drawn(self, rng: np.random.Generator) -> Example:
        if rng.random() < (_HAZARD_SHARE if self._with_images else _PLAIN_HAZARD_SHARE):
            pair, hazards = self._source.draw_hazard(rng)
            frame = matched_frame(rng, pair, draw_matcher(rng, HAZARD_MATCHER_SHARES))
            return _example(frame, pair.truth, self._with_images, hazards)
        method = draw_matcher(rng, IMAGE_MATCHER_SHARES if self._with_images else MATCHER_SHARES)
        with torch.autocast("cpu", enabled=False):  # MC-CNN's costs are those that users get
            return _example(*draw_match(rng, self._source, method), self._with_images)


def _crop(rng: np.random.Generator, example: Example) -> tuple[slice, slice]:
    size = np.array([_CROP // 2, _CROP])
    spare = example.right.shape[:2] - size
    corner = rng.integers(spare + 1)
    if example.hazards is not None and len(example.hazards) and rng.random() < _AIMED_CROPS:
        corner = (rng.choice(example.hazards) - rng.integers(size)).clip(0, spare)
    return slice(corner[0], corner[0] + size[0]), slice(corner[1], corner[1] + size[1])


def _example(
    frame: StereoFrame, truth: np.ndarray, with_images: bool, hazards: np.ndarray | None = None
) -> Example:
    # Most of the margin that OpenCV's matchers leave empty would teach nothing.
    start = max(int(np.isfinite(frame.disparity).any(0).argmax()) - 16, 0)
    start = min(start, truth.shape[1] - _CROP)

    def laid_out(pixels: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(pixels.reshape(-1, 2, *pixels.shape[1:]).swapaxes(1, 2)[:, start:])

    error = np.abs(frame.disparity - truth)[..., None]
    weights = np.isfinite(error) * np.where(thin_objects(truth), _THIN_WEIGHT, 1).astype(np.uint8)[..., None]
    source = CueSource.of(frame, with_images)
    present = np.rint(frame_cues(source)[:, start:] / CUE_STEP).clip(-127, 127)
    cues = np.zeros((*present.shape[:3], ALL_CUES if with_images else PLAIN_CUES), np.int8)
    cues[..., source.present] = present
    places = None if hazards is None else np.argwhere(hazards[::2, start:])[::7].astype(np.int16)
    return Example(cues, laid_out(error <= TOLERANCES), laid_out(weights), places)
