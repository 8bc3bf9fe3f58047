"""The stream of training pairs: real ones varied, and generated ones, through a simulated camera."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from depth_sr_ros.files.stereo_sets import PairFiles, StereoPair, find_pairs
from depth_sr_ros.simulation.shapes import log_uniform
from depth_sr_ros.simulation.stereo_cameras import photographed
from depth_sr_ros.simulation.stereo_hazards import hazard_scene
from depth_sr_ros.simulation.stereo_scenes import Views, generated_scene, generated_texture

PAIR_SHAPE = (192, 384)
_HAZARD_SHAPE = (144, 352)
_REAL_SHARE = 0.5
_HELD_OUT_EVERY = 9
_GENERATED_TEXTURES = 12


class PairSource:
    """Draws uint8 pairs of `PAIR_SHAPE`. Their truth includes occluded pixels wherever it is known."""

    def __init__(self, files: Sequence[PairFiles] = (), seed: int = 0) -> None:
        mirrored = [view for pair in files if (view := pair.right_view())]
        self.real = [pair.read() for pair in (*files, *mirrored)]
        rng = np.random.default_rng(seed)
        self._textures = [_grey_levels(pair.left) for pair in self.real[:200]]
        self._textures += [generated_texture(rng) for _ in range(_GENERATED_TEXTURES)]

    def draw(self, rng: np.random.Generator, infrared_share: float = 0.08) -> StereoPair:
        if self.real and rng.random() < _REAL_SHARE:
            views = _varied(rng, self.real[rng.integers(len(self.real))])
        else:
            views = generated_scene(rng, self._textures, PAIR_SHAPE, log_uniform(rng, 12, 100))
        needed = np.fmax.reduce(views.truth, None, initial=8) * log_uniform(rng, 0.9, 2.2)
        levels = int(np.clip(16 * np.ceil(needed / 16), 16, 256))
        left, right = photographed(rng, views, infrared=rng.random() < infrared_share)
        return StereoPair(left, right, views.truth, levels, 1)

    def draw_hazard(self, rng: np.random.Generator) -> tuple[StereoPair, np.ndarray]:
        """A smaller generated pair with obstacles that matchers miss, and their (H, W) mask."""
        views, hazards = hazard_scene(rng, self._textures, _HAZARD_SHAPE)
        levels = max(16 * int(views.truth.max() / 16 + 1), int(rng.choice([64, 96, 128])))
        left, right = photographed(rng, views, infrared=rng.random() < 0.03, even_light=rng.random() < 0.7)
        return StereoPair(left, right, views.truth, levels, 1), hazards


def training_and_validation(folders: Sequence[Path], seed: int = 0) -> tuple[PairSource, PairSource]:
    return split_sources([pair for folder in folders for pair in find_pairs(folder)], seed)


def split_sources(files: Sequence[PairFiles], seed: int = 0) -> tuple[PairSource, PairSource]:
    """A source to train on and one to validate on. They share no real scene: every ninth is held out."""
    held_out = files[_HELD_OUT_EVERY // 2 :: _HELD_OUT_EVERY]
    return PairSource([pair for pair in files if pair not in held_out], seed), PairSource(held_out, seed + 1)


def _grey_levels(image: np.ndarray) -> np.ndarray:
    return image.astype(np.float32) * (255 / max(255, int(image.max())))


def _varied(rng: np.random.Generator, pair: StereoPair) -> Views:
    """A zoomed crop, perhaps upside down, whose right view is sheared so that every surface tilts."""
    height, width = PAIR_SHAPE
    rows, columns = pair.truth.shape
    zoom = max(log_uniform(rng, 0.75, 1.35), width / columns, height / rows)
    flip = -1 if rng.random() < 0.25 else 1
    left_edge, top = (
        rng.random() * max(spare, 0) for spare in (columns - width / zoom, rows - height / zoom)
    )
    placing = np.array([[1 / zoom, 0, left_edge], [0, flip / zoom, top + (flip < 0) * (height - 1) / zoom]])

    def cut(image: np.ndarray, matrix: np.ndarray, how: int) -> np.ndarray:
        flags = how | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REFLECT)

    truth = cut(pair.truth, placing, cv2.INTER_NEAREST) * zoom
    tilt = rng.uniform(-0.1, 0.3) if rng.random() < 0.35 else 0.0
    truth += tilt * np.arange(height, dtype=np.float32)[:, None]
    shift = rng.uniform(0.5, 12) - float(np.fmin.reduce(truth, None, initial=100))
    sheared = placing + np.array([[0, tilt, shift], [0, 0, 0]]) / zoom
    left = cut(_grey_levels(pair.left), placing, cv2.INTER_CUBIC)
    return Views(left, cut(_grey_levels(pair.right), sheared, cv2.INTER_CUBIC), truth + shift)
