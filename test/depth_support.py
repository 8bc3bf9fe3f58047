"""Frames with a known answer, for the depth properties."""

import cv2
import numpy as np
from hypothesis import strategies as st

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.simulation.large_cameras import waves
from depth_sr_ros.simulation.showcase import room, walking_pose

SMALL, LARGE = (120, 160), (480, 848)
seeds = st.integers(0, 2**32 - 1)
ranges = st.floats(0.2, 12)
noise_levels = st.sampled_from([0.0005, 0.001, 0.002, 0.005, 0.01, 0.02])


def intrinsics(shape):
    height, width = shape
    return (
        0.5 * width + 60 * (width < 400),
        0.5 * width + 60 * (width < 400),
        width / 2 - 0.5,
        height / 2 - 0.5,
    )


def walk(shape, count, speed=1.0):
    """The true frames of a hand-held camera at 30 Hz, and its 4x4 poses."""
    lens = Lens.ideal(intrinsics(shape), shape)
    rays = np.dstack([lens.x, lens.y, np.ones(shape, np.float32)])
    poses = [walking_pose(speed * frame) for frame in range(count)]
    return [room(rays, pose) for pose in poses], poses


def unit_noise(rng, shape, wavy=False):
    """White, or a stereo camera's waves with a little white in them."""
    white = rng.standard_normal(shape, np.float32)
    return 0.98 * waves(rng, shape, 3 if shape[1] > 400 else 1.5) + 0.2 * white if wavy else white


def noisy(metres, deviation, rng, wavy=False):
    """`deviation` is a share of the depth."""
    return np.float32(metres * (1 + deviation * unit_noise(rng, metres.shape, wavy)))


def blocks(depth, shape):
    """(h, w, scale^2): the outputs of each input pixel."""
    scale = len(depth) // shape[0]
    return depth.reshape(shape[0], scale, shape[1], scale).transpose(0, 2, 1, 3).reshape(*shape, -1)


def small_things(shape, rng):
    """Masks of thin lines, 3x3 patches, wider patches and lone pixels, each in its own quarter."""
    height, width = shape
    masks = {name: np.zeros(shape, np.uint8) for name in ("line", "patch", "wide patch", "pixel")}
    top, left = height // 2, width // 2
    for start, lean in zip(range(10, left - 25, 27), np.resize([0, 9, 0, -5], 100), strict=False):
        cv2.line(masks["line"], (start, 4), (start + int(lean), top - 12), 1)
    masks["line"][top - 5, 4 : left - 4] = 1
    for y in range(6, top - 12, 21):
        for x in range(6, left - 12, 21):
            masks["patch"][y : y + 3, left + x : left + x + 3] = 1
            masks["pixel"][top + y, x] = 1
    for y in range(6, top - 20, 45):
        for x in range(6, left - 20, 37):
            side = rng.integers(4, 17)
            masks["wide patch"][top + y : top + y + side, left + x : left + x + side] = 1
    return {name: mask > 0 for name, mask in masks.items()}


def with_things(metres, masks, deviation):
    """The scene with each thing at the faintest height that must survive, and those heights."""
    heights = sum(mask * (7 if name == "pixel" else 5) for name, mask in masks.items()) * deviation * metres
    return metres - heights, heights


def heights_kept(depth, wall, heights, masks):
    """Each thing's mean height as a share of the true one. A dropped pixel counts as lost."""
    nearest = np.fmin.reduce(blocks(depth, wall.shape), 2)
    return {
        name: np.nan_to_num((wall - nearest)[mask] / heights[mask]).mean().round(2)
        for name, mask in masks.items()
    }
