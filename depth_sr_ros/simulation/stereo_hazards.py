"""Generated obstacles that stereo matchers read as free space: whatever repeats, is plain or is thin."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from depth_sr_ros.simulation.shapes import log_uniform, shape_mask
from depth_sr_ros.simulation.stereo_scenes import Canvas, Views, furnish, random_slopes, texture_patch

Shape = tuple[int, ...]
_NEAREST = 96  # pixels of disparity
_DISTANT_SHARE = 0.4  # of the backgrounds: far scenery, at almost one disparity
_CAMOUFLAGED_SHARE = 0.35  # of the fences


def hazard_scene(
    rng: np.random.Generator,
    textures: Sequence[np.ndarray],
    shape: tuple[int, int],
    kinds: Sequence[str] | None = None,
) -> tuple[Views, np.ndarray]:
    """A scene of `shape` (H, W) with one obstacle of each of `kinds` before it, and the obstacles' mask.

    `kinds` are keys of `HAZARDS`; by default a few are drawn. Disparities stay below about 100.
    """
    height, width = shape
    canvas = Canvas(height, width + _NEAREST)
    if rng.random() < _DISTANT_SHARE:
        scenery, slopes = partial(_scenery, rng, textures), random_slopes(rng) * 0.05
        canvas.paint(np.ones(canvas.truth.shape, np.uint8), scenery, rng.uniform(2, 16), slopes)
    else:
        furnish(rng, canvas, textures, width, log_uniform(rng, 8, 50), (0.5, 12))
    backdrop = canvas.truth.copy()
    if kinds is None:
        shares = [share for _, share in HAZARDS.values()]
        kinds = list(rng.choice(list(HAZARDS), rng.choice([1, 2, 3], p=[0.5, 0.3, 0.2]), p=shares))
    for kind in kinds:
        # A fence that stands a whole number of periods before the background looks painted onto it.
        gap = rng.uniform(10, 60) if kind == "fence" and rng.random() < _CAMOUFLAGED_SHARE else None
        mask = _fence(rng, backdrop.shape, gap) if gap else HAZARDS[kind][0](rng, backdrop.shape)
        if not (behind := backdrop[:, :width][mask[:, :width] > 0.5]).size:
            continue
        disparity = min(np.quantile(behind, 0.9) + rng.uniform(4, rng.choice([20, 60])), _NEAREST)
        slopes = random_slopes(rng) * rng.choice([0.1, 0.5])
        if gap:
            disparity, slopes = min(np.median(behind) + gap + rng.normal(0, 1.2), _NEAREST), slopes * 0.1
        elif rng.random() < 0.35:  # square-on and on whole pixels, a pattern's false matches are perfect
            disparity, slopes = round(disparity), np.zeros(2)
        surface = _repeating if kind == "pattern" else _plain
        canvas.paint(mask, partial(surface, rng, textures), disparity, slopes)
    return canvas.views(width), (canvas.truth > backdrop)[:, :width]


def _angle(rng: np.random.Generator, upright: float, level: float) -> float:
    """Radians from upright. Built things are mostly upright or level, with these shares."""
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)], p=[upright, level, 1 - upright - level])
    return float(angle + rng.normal(0, 0.04) * (rng.random() < 0.35))


def _across(rng: np.random.Generator, shape: Shape, angle: float) -> np.ndarray:
    """Each pixel's signed distance from a line at `angle` through a random point in view."""
    rows = np.arange(shape[0], dtype=np.float32)[:, None] - rng.uniform(0.05, 0.95) * shape[0]
    columns = np.arange(shape[1], dtype=np.float32) - rng.uniform(0.1, 0.95) * (shape[1] - _NEAREST)
    return columns * float(np.cos(angle)) + rows * float(np.sin(angle))


def _strip(distance: np.ndarray, width: float) -> np.ndarray:
    return (width / 2 + 0.5 - np.abs(distance)).clip(0, 1)


def _period(rng: np.random.Generator) -> float:
    period = log_uniform(rng, 6, 64)
    return round(period) if rng.random() < 0.6 else period


def _extent(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    """The whole view, one side of it, or a panel."""
    extent = np.ones(shape, np.float32)
    for angle in rng.permutation([0, 0, np.pi / 2])[: rng.choice(4, p=[0.35, 0.35, 0.15, 0.15])]:
        side = (_across(rng, shape, angle + rng.normal(0, 0.05)) + 0.5).clip(0, 1)
        extent *= max(side, 1 - side, key=lambda part: (part * extent).sum())
    return extent


def _fence(rng: np.random.Generator, shape: Shape, repeat: float | None = None) -> np.ndarray:
    """Railings, slats or, with a second set of bars, a mesh. Rows repeat after `repeat` pixels."""
    period, angle = _period(rng), _angle(rng, 0.5, 0.1)
    if repeat:
        period = max(repeat * abs(np.cos(angle)) / rng.integers(1, int(repeat / 12) + 2), 5)
    width = min(log_uniform(rng, 1.5, 12), 0.6 * period)
    drift = rng.normal(0, 4e-4) * (rng.random() < 0.3)  # perspective
    angles = [angle, rng.choice([-angle, angle + np.pi / 2])] if rng.random() < 0.3 else [angle]
    distances = [_across(rng, shape, each) for each in angles]
    bars = [_strip((each + drift * each**2) % period - period / 2, width) for each in distances]
    return np.maximum.reduce(bars) * _extent(rng, shape)


def _bars(
    rng: np.random.Generator,
    shape: Shape,
    widths: tuple[float, float],
    upright: float,
    level: float,
    most: int,
) -> np.ndarray:
    """Up to `most` bars, straight or sagging, which cross the view or end in it."""
    mask = np.zeros(shape, np.float32)
    for _ in range(int(log_uniform(rng, 1, most + 1))):
        angle = _angle(rng, upright, level)
        along = _across(rng, shape, angle + np.pi / 2)
        sag = rng.normal(0, 6e-4) * (rng.random() < 0.2)
        bar = _strip(_across(rng, shape, angle) + sag * along**2, log_uniform(rng, *widths))
        if rng.random() < 0.3:
            bar *= _strip(along, rng.uniform(60, 400))
        mask = np.maximum(mask, bar)
    return mask


def _panel(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    return shape_mask(rng, shape[1])[: shape[0]]


def _scenery(rng: np.random.Generator, textures: Sequence[np.ndarray], shape: Shape) -> np.ndarray:
    patch = texture_patch(rng, textures, shape)
    return (
        (patch - patch.mean()) * (log_uniform(rng, 15, 80) / (patch.std() + 1e-3)) + rng.uniform(60, 160)
    ).clip(5, 255)


def _plain(rng: np.random.Generator, textures: Sequence[np.ndarray], shape: Shape) -> np.ndarray:
    """One grey, or a faint texture."""
    if rng.random() < 0.7:
        return np.full(shape, rng.uniform(10, 240), np.float32)
    patch = texture_patch(rng, textures, shape)
    return (patch - patch.mean()) * log_uniform(rng, 0.03, 1) + rng.uniform(20, 230)


def _repeating(rng: np.random.Generator, textures: Sequence[np.ndarray], shape: Shape) -> np.ndarray:
    """Wallpaper, tiles, bricks, stripes or a chequerboard, at any angle, perhaps a little stained."""
    period, angle = _period(rng), _angle(rng, 0.7, 0.08)
    size, kind = round(period), rng.choice(["wallpaper", "tiles", "bricks", "stripes", "chequers"])
    rows = shape[0] if kind == "wallpaper" else 1 if kind == "stripes" else int(log_uniform(rng, 4, 48))
    if kind == "chequers":
        tile = np.tile(np.arange(size) < size / 2, (rows, 1)).astype(np.float32)
    elif rng.random() < 0.5:
        tile = texture_patch(rng, textures, (rows, size))
    else:
        tile = cv2.GaussianBlur(
            rng.standard_normal((rows, size), np.float32), (0, 0), log_uniform(rng, 0.5, 3)
        )
    if kind in ("bricks", "chequers"):
        tile = np.concatenate([tile, np.roll(tile, size // 2, 1)])
    tile = (tile - tile.mean()) * (log_uniform(rng, 5, 60) / (tile.std() + 1e-3))
    placing = cv2.getRotationMatrix2D((0, 0), np.degrees(angle), size / period)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pattern = cv2.warpAffine(tile, placing, shape[::-1], flags=flags, borderMode=cv2.BORDER_WRAP)
    return pattern + 0.3 * _plain(rng, textures, shape) + rng.uniform(40, 130)


# Each kind's outline, and its share of the obstacles that are drawn.
HAZARDS: dict[str, tuple[Callable[[np.random.Generator, Shape], np.ndarray], float]] = {
    "pattern": (_extent, 0.17),
    "fence": (_fence, 0.4),
    "bar": (partial(_bars, widths=(5, 40), upright=0.1, level=0.65, most=2), 0.14),
    "wire": (partial(_bars, widths=(1.2, 5), upright=0.05, level=0.25, most=4), 0.15),
    "pole": (partial(_bars, widths=(2, 10), upright=0.9, level=0, most=3), 0.11),
    "panel": (_panel, 0.03),
}
