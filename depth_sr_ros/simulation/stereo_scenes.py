"""Generated stereo scenes: a wall, a floor and shapes, each a textured surface at a known disparity."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from depth_sr_ros.simulation.shapes import log_uniform, shape_mask, smooth_noise

_MARGIN = 2  # around a shape, for its soft outline
_TEXTURE_SIZE = 384

Field = Callable[[tuple[int, ...]], np.ndarray]  # gives float32 values of the shape that is asked for


@dataclass(frozen=True)
class Views:
    """A scene before the camera spoils it. All are (H, W) float32."""

    left: np.ndarray  # grey levels, nominally 0 to 255
    right: np.ndarray
    truth: np.ndarray  # the left view's disparity, occluded pixels included


def generated_texture(rng: np.random.Generator) -> np.ndarray:
    """Square float32 grey: noise in several octaves under overlapping flat patches."""
    size = _TEXTURE_SIZE
    texture = np.zeros((size, size), np.float32)
    for _ in range(int(log_uniform(rng, 2, 60))):
        texture[shape_mask(rng, size) > 0] = rng.normal(0, 30)
    roughness, strength = rng.uniform(0, 0.7), log_uniform(rng, 3, 30)
    for cells in (4, 12, 36, 100, 250):
        texture += strength * (4 / cells) ** roughness * smooth_noise(rng, size, cells)
    return cv2.GaussianBlur(texture + 128, (3, 3), 0.6)


def generated_scene(
    rng: np.random.Generator, textures: Sequence[np.ndarray], shape: tuple[int, int], reach: float
) -> Views:
    """A scene of `shape` (H, W), cut from `textures` (float32 grey), with disparities up to about `reach`."""
    height, width = shape
    # Surfaces run on past the right edge, where only the right camera sees them.
    canvas = Canvas(height, width + int(reach))
    furnish(rng, canvas, textures, width, reach, (4, 36))
    return canvas.views(width)


def furnish(
    rng: np.random.Generator,
    canvas: Canvas,
    textures: Sequence[np.ndarray],
    width: int,
    reach: float,
    shapes: tuple[float, float],
) -> None:
    """Draw a wall, perhaps a floor and a side wall, and shapes in the first `width` columns.

    `shapes` is the range of their number.
    """
    height = len(canvas.truth)
    whole = np.ones(canvas.truth.shape, np.uint8)

    def paint(mask: np.ndarray, middle: float, slopes: np.ndarray | tuple[float, float]) -> None:
        relief = partial(_relief, rng) if rng.random() < 0.45 else None
        canvas.paint(mask, partial(texture_patch, rng, textures), middle, slopes, relief)

    wall = reach * rng.uniform(0.03, 0.4)
    paint(whole, wall, random_slopes(rng) * min(1, wall / 20))
    if rng.random() < 0.65:
        fall = min(rng.uniform(0.05, 0.4), 1.2 * reach / height)
        paint(whole, wall + fall * height * rng.uniform(-0.2, 0.3), (rng.normal(0, 0.02), fall))
    if rng.random() < 0.3:
        rise = rng.choice([-1, 1]) * min(rng.uniform(0.05, 0.3), 1.5 * reach / width)
        paint(whole, wall - abs(rise) * width * rng.uniform(0, 0.3), (rise, 0))
    for _ in range(int(log_uniform(rng, *shapes))):
        mask = shape_mask(rng, max(height, width))[:height, :width]
        if mask.any():
            behind = cv2.mean(canvas.truth[:, :width], mask)[0]
            gap = log_uniform(rng, 1, max(2, 0.7 * reach))
            paint(mask, min(behind + gap, reach * rng.uniform(0.8, 1)), random_slopes(rng))


def random_slopes(rng: np.random.Generator) -> np.ndarray:
    return np.clip(rng.normal(0, [0.09, 0.12]) * rng.random() ** 1.5, -0.35, 0.35)


def texture_patch(
    rng: np.random.Generator, textures: Sequence[np.ndarray], shape: tuple[int, ...]
) -> np.ndarray:
    """Float32 grey of `shape`: a turned and zoomed piece of one of `textures`, at some contrast."""
    source = textures[int(rng.integers(len(textures)))]
    angle = rng.uniform(0, 360) if rng.random() < 0.4 else 90 * rng.integers(4)
    placing = cv2.getRotationMatrix2D((0, 0), float(angle), log_uniform(rng, 0.5, 1.5))
    placing[:, 2] = rng.uniform(0.3, 0.7, 2) * source.shape[::-1] - placing[:, :2] @ shape[::-1] / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(source, placing, shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.06:  # tiles, railings and shutters match in several places
        period = int(rng.integers(5, 40))
        patch = 0.1 * patch + patch[:, np.arange(shape[1]) % period]
    contrast = log_uniform(rng, 0.03, 0.3) if rng.random() < 0.25 else log_uniform(rng, 0.3, 1.4)
    return (patch - patch.mean()) * contrast + rng.uniform(25, 215)


def _relief(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Bumps in disparity, from a gentle curve to foliage."""
    pitch = log_uniform(rng, 6, 120)
    cells = rng.standard_normal((int(shape[0] / pitch) + 2, int(shape[1] / pitch) + 2), np.float32)
    height = min(pitch * rng.uniform(0.01, 0.1), 4)
    return cv2.resize(cells * height, shape[::-1], interpolation=cv2.INTER_CUBIC)


class Canvas:
    """Both views of a scene, and their disparities, while surfaces are drawn into it."""

    def __init__(self, height: int, width: int) -> None:
        self.left, self.right = np.zeros((2, height, width), np.float32)
        self.truth, self._right_truth = np.full((2, height, width), -np.inf, np.float32)

    def views(self, width: int) -> Views:
        return Views(*(np.ascontiguousarray(view[:, :width]) for view in (self.left, self.right, self.truth)))

    def paint(
        self,
        mask: np.ndarray,
        surface: Field,
        middle: float,
        slopes: np.ndarray | tuple[float, float],
        relief: Field | None = None,
    ) -> None:
        """Draw a surface wherever it is nearest in each view.

        `mask` is the share of each left pixel that it covers, and `surface` gives its grey levels. Its
        disparity is a plane through `middle`, with `slopes` across and down, plus `relief`.
        """
        x, y, width, height = cv2.boundingRect((mask > 0).view(np.uint8))
        top, start = max(y - _MARGIN, 0), max(x - _MARGIN, 0)
        cover = mask[top : y + height + _MARGIN, start : x + width + _MARGIN].astype(np.float32)
        cover = cv2.GaussianBlur(cover, (3, 3), 0.45)
        height, width = cover.shape
        across, down = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
        disparity = float(slopes[0]) * (across - width / 2) + (
            float(slopes[1]) * (down - height / 2) + float(middle)
        )
        if relief:
            disparity += relief(cover.shape)
        disparity = np.maximum(disparity, 0.2)
        texture = surface(cover.shape)
        rows = slice(top, top + height)
        _blend(self.left, self.truth, (rows, slice(start, start + width)), texture, cover, disparity)

        first = max(int(start - disparity[:, 0].max()), 0)
        last = int(start + width - disparity[:, -1].min())
        if last <= first:
            return
        columns, lines = np.meshgrid(np.arange(first - start, last - start, dtype=np.float32), down)

        def seen(image: np.ndarray, source: np.ndarray, how: int = cv2.INTER_LINEAR) -> np.ndarray:
            return cv2.remap(image, source, lines, how, borderMode=cv2.BORDER_REPLICATE)

        # Newton's method for the left column that each right pixel shows, with the plane's slope.
        gain = float(1 / (1 - slopes[0]))
        source = columns + float(middle)
        for _ in range(3):
            source += gain * (columns + seen(disparity, source) - source)
        visible = seen(cover, source) * ((source > -1) & (source < width))
        shown = seen(texture, source, cv2.INTER_CUBIC)
        _blend(self.right, self._right_truth, (rows, slice(first, last)), shown, visible, source - columns)


def _blend(
    image: np.ndarray,
    truth: np.ndarray,
    box: tuple[slice, slice],
    texture: np.ndarray,
    cover: np.ndarray,
    disparity: np.ndarray,
) -> None:
    cover = cover * (disparity > truth[box])
    image[box] += cover * (texture - image[box])
    np.copyto(truth[box], disparity, where=cover > 0.5)
