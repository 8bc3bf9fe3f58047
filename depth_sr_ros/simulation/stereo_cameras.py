"""What real stereo cameras do to a scene. Without it, a network trained indoors fails outdoors."""

from __future__ import annotations

import cv2
import numpy as np

from depth_sr_ros.simulation.shapes import log_uniform, smooth_noise
from depth_sr_ros.simulation.stereo_scenes import Views


def photographed(
    rng: np.random.Generator, views: Views, infrared: bool, even_light: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Left and right uint8 images with shadows, blown highlights, blur, noise and imperfect rectification.

    `even_light` leaves out the shadows, by which even a plain surface can be matched.
    """
    left, right = _with_projected_dots(rng, views) if infrared else (views.left, views.right)
    if rng.random() < 0.5:
        right = _misaligned(rng, right)
    if not even_light:
        light = np.exp(_field(rng, left.shape, 5) * rng.uniform(0, 0.5) + rng.uniform(-0.8, 0.6))
        left, right = left * _seen_from_left(light, views.truth), right * light
    blur, noise = rng.uniform(0.1, 0.85), rng.uniform(0.2, 1.55) ** 2
    if rng.random() < 0.06:
        noise *= 3
    grain, gloss = rng.uniform(0.1, 0.7), log_uniform(rng, 0.003, 0.06)
    if even_light and rng.random() < 0.5:
        gloss = 0
    images = []
    for view in (left, right):
        sheen = 1 + gloss * _field(rng, left.shape, int(rng.integers(3, 24)))
        image = cv2.GaussianBlur(view, (5, 5), blur * rng.uniform(0.85, 1.15)) * sheen
        speckle = cv2.GaussianBlur(rng.standard_normal(left.shape, np.float32), (3, 3), grain)
        image = image * rng.uniform(0.9, 1.1) + speckle * (noise / speckle.std())
        images.append(image.clip(0, 255).astype(np.uint8))
    return images[0], images[1]


def covered(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """What a camera gives with its lens covered or dazzled: a level, perhaps with a glow and noise."""
    level = rng.choice([0, 255, rng.uniform(0, 40), rng.uniform(0, 255)])
    glow = _field(rng, shape, 3) * rng.choice([0, rng.uniform(0, 10)])
    noise = rng.standard_normal(shape, np.float32) * rng.choice([0, log_uniform(rng, 0.2, 6)], p=[0.3, 0.7])
    return (level + glow + noise).clip(0, 255).astype(np.uint8)


def _field(rng: np.random.Generator, shape: tuple[int, ...], cells: int) -> np.ndarray:
    return cv2.resize(smooth_noise(rng, 64, cells), shape[::-1])


def _seen_from_left(light: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Light cast from beside the right camera: each left pixel is lit as its match is."""
    rows, columns = np.indices(light.shape, np.float32)
    known = np.isfinite(truth)
    disparity = np.where(known, truth, truth[known].sum() / max(known.sum(), 1)).astype(np.float32)
    return cv2.remap(light, columns - disparity, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _misaligned(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    rows, columns = np.indices(image.shape, np.float32)
    rows += _field(rng, image.shape, 2) * log_uniform(rng, 0.08, 0.6)
    return cv2.remap(image, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _scattered_dots(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    spots = rng.random(shape, np.float32) < log_uniform(rng, 0.01, 0.12)
    return cv2.GaussianBlur(spots.astype(np.float32), (7, 7), rng.uniform(0.6, 1.3))


def _lattice_dots(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """A small tile repeated through a distorting lens, as real projectors do. It matches in many places."""
    size = int(log_uniform(rng, 5, 64))
    tile = np.zeros((size, size), np.float32)
    tile.flat[rng.integers(size**2, size=int(size**2 * rng.uniform(0.02, 0.08)) + 1)] = 1
    tiles = cv2.GaussianBlur(np.tile(tile, (3, 3)), (7, 7), rng.uniform(0.7, 1.3))[size:-size, size:-size]
    turn = np.exp(1j * rng.uniform(0, np.pi) * rng.choice([0.02, 1])) * rng.uniform(0.8, 1.2)
    bend = (_field(rng, shape, 3) + 1j * _field(rng, shape, 3)) * rng.uniform(3, 16)
    rows, columns = np.indices(shape)
    place = ((columns + 1j * rows) * turn + bend).astype(np.complex64)
    dots = cv2.remap(
        tiles, place.real.copy(), place.imag.copy(), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
    )
    laser_speckle = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (5, 5), 1.2)
    return dots * np.exp(laser_speckle * rng.uniform(0.5, 2.5))


def _with_projected_dots(rng: np.random.Generator, views: Views) -> tuple[np.ndarray, np.ndarray]:
    dots = (_lattice_dots if rng.random() < 0.65 else _scattered_dots)(rng, views.left.shape)
    dots *= log_uniform(rng, 0.1, 1) / dots.std()
    left_dots = _seen_from_left(dots, views.truth)
    ambient = rng.uniform(0.2, 0.6)
    return ambient * (views.left + 20) * (1 + left_dots), ambient * (views.right + 20) * (1 + dots)
