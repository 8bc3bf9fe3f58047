"""Confidence maps of many kinds, so that one "+" network learns to refine whatever it is given."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.confidence.learned.windows import window_statistics
from depth_sr_ros.confidence.measures.evidence import Measure
from depth_sr_ros.confidence.measures.formulas import MEASURES
from depth_sr_ros.simulation.shapes import log_uniform
from depth_sr_ros.training.stereo.measure_frames import Labelled

_HAND_CRAFTED_MAPS = 6
_LEARNED_SHARE = 0.15
_COARSE_SHARE = 0.3


def any_maps(rng: np.random.Generator, frame: Labelled, learned: Measure) -> list[np.ndarray]:
    """Some hand-crafted measures if the frame has a volume, and a few maps such as other sources give."""
    maps = [_foreign(rng, frame), _foreign(rng, frame), _with_holes(rng, _foreign(rng, frame), frame)]
    if rng.random() < _LEARNED_SHARE:
        maps += [learned(frame.evidence)] * 3  # it is dear, so each one is used more
    if frame.evidence.frame.costs is not None:
        names = rng.choice(list(MEASURES), _HAND_CRAFTED_MAPS, replace=False)
        maps += [MEASURES[name](frame.evidence) for name in names]
    return maps


def _foreign(rng: np.random.Generator, frame: Labelled) -> np.ndarray:
    kind = rng.choice(["noisy truth", "neighbours", "texture"], p=[0.45, 0.4, 0.15])
    if kind == "noisy truth":
        noise = _blurred(rng, rng.standard_normal(frame.labels.shape, np.float32), 4)
        truth = _blurred(rng, np.nan_to_num(frame.labels.astype(np.float32), nan=0.5), 2)
        values = truth + noise * (log_uniform(rng, 0.1, 1) / noise.std())
    elif kind == "neighbours":
        levels = frame.evidence.frame.disparity - frame.evidence.frame.min_disparity
        window = window_statistics(levels, int(rng.choice([5, 7, 11])))
        values = (window.agreement, window.scattering, -window.variance)[rng.integers(3)]
    else:
        values = _blurred(rng, np.abs(cv2.Sobel(frame.evidence.images[0], -1, 1, 0)), 3)
    if rng.random() < _COARSE_SHARE:  # cameras often report only a few grades
        return np.digitize(values, np.quantile(values[::4, ::4], np.sort(rng.random(rng.integers(1, 8)))))
    return values


def _with_holes(rng: np.random.Generator, values: np.ndarray, frame: Labelled) -> np.ndarray:
    """Cameras drop many of their wrong pixels, and some right ones."""
    noise = _blurred(rng, rng.standard_normal(values.shape, np.float32), 3)
    quality = np.nan_to_num(frame.labels, nan=0.5) + 0.5 * noise / noise.std()
    return np.where(quality < rng.uniform(-0.3, 0.5), np.nan, values)


def _blurred(rng: np.random.Generator, values: np.ndarray, widest: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), log_uniform(rng, 0.3, widest))
