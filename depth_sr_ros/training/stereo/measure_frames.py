"""The matched frames that a measure is trained on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from depth_sr_ros.confidence.measures.evidence import Evidence
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.stereo_sets import PairFiles, StereoPair
from depth_sr_ros.matching.inputs import StereoFrame, checked_frame
from depth_sr_ros.matching.matcher import Matcher
from depth_sr_ros.training.stereo.matches import (
    MATCHER_SHARES,
    VOLUME_MATCHER_SHARES,
    draw_match,
    draw_matcher,
)
from depth_sr_ros.training.stereo.pairs import PairSource, split_sources

_VARIED_FRAMES, _VALIDATION_FRAMES = 900, 12
_SHIPPED_TOLERANCES = (1, 3)
_LEAST_RIGHT_SHARE, _TRIES = 0.45, 8


class Labelled(NamedTuple):
    evidence: Evidence
    labels: np.ndarray  # (H, W) float16 share of the tolerances that the disparity meets; NaN where unknown

    @property
    def right_share(self) -> float:
        """The mean of the known labels, kept off 0 and 1."""
        known = self.labels[np.isfinite(self.labels)]
        return float(np.clip(known.sum(dtype=np.float64) / max(known.size, 1), 0.02, 0.98))


class Frames(NamedTuple):
    """`size` frames, made on demand. Each depends only on its index."""

    size: int
    load: Callable[[int], Labelled]
    facts: dict[str, object]  # for the model file
    validation: Frames | None = None


def varied_frames(files: Sequence[PairFiles], seed: int, needs_costs: bool, mostly_right: bool) -> Frames:
    """What "fused" trains on: generated pairs and variations of `files`, through many matchers.

    `mostly_right` avoids bad frames. They teach a model that sees little context to distrust good cues.
    """
    shares = VOLUME_MATCHER_SHARES if needs_costs else MATCHER_SHARES

    def frames(source: PairSource, size: int) -> Frames:
        def load(index: int) -> Labelled:
            rng = np.random.default_rng([index, seed, 0, 1])
            method = draw_matcher(rng, shares)
            for _ in range(_TRIES):
                frame = _labelled(*draw_match(rng, source, method, not mostly_right), _SHIPPED_TOLERANCES)
                if not mostly_right or frame.right_share >= _LEAST_RIGHT_SHARE:
                    break
            return frame

        return Frames(size, load, {"data": ["generated pairs", *(pair.name for pair in files)]})

    training, validation = split_sources(files, seed)
    return frames(training, _VARIED_FRAMES)._replace(validation=frames(validation, _VALIDATION_FRAMES))


def plain_frames(files: Sequence[PairFiles], matcher: str, tolerance: float, device: str = "auto") -> Frames:
    """What the papers train on: the pairs as they are, through one matcher."""
    if not files:
        raise InputError("the poster's recipe needs pairs with ground truth: give --data")
    facts = {"data": [pair.name for pair in files], "matcher": matcher, "tolerance": tolerance}
    return Frames(len(files), lambda index: matched(files[index].read(), matcher, tolerance, device), facts)


def matched(pair: StereoPair, matcher: str, tolerance: float, device: str = "auto") -> Labelled:
    match = Matcher(pair.disparities, matcher, device=device)(pair.left, pair.right)
    return _labelled(checked_frame(*match, left=pair.left, right=pair.right), pair.truth, [tolerance])


def _labelled(frame: StereoFrame, truth: np.ndarray, tolerances: Sequence[float]) -> Labelled:
    error = np.abs(frame.disparity - truth)
    met = np.mean([error <= tolerance for tolerance in tolerances], 0, np.float32)
    return Labelled(Evidence(frame), np.where(np.isfinite(error), met, np.nan).astype(np.float16))
