"""Generated frames of any size to time on, and the sizes that are timed."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.simulation.large_cameras import waves
from depth_sr_ros.simulation.showcase import room, showcase, walking_pose
from depth_sr_ros.simulation.stereo_scenes import generated_texture

DEPTH_SIZES = ((100, 100), (120, 160), (171, 224), (240, 320), (480, 640), (480, 848), (720, 1280))
# (height, width, scale): a RealSense at both scales, then the other presets' usual sizes.
STREAMS = (
    (480, 848, 1),
    (480, 848, 2),
    (172, 224, 4),
    (240, 320, 2),
    (424, 512, 2),
    (480, 640, 1),
    (576, 640, 1),
    (720, 1280, 1),
)
KITTI = (375, 1242, 128)
STEREO_SIZES = ((240, 320, 32), (480, 640, 64), KITTI, (375, 1242, 256))


@cache
def _room() -> np.ndarray:
    return showcase()[1]


def _room_at(height: int, width: int) -> np.ndarray:
    return cv2.resize(_room(), (width, height), interpolation=cv2.INTER_NEAREST)


def depth_frame(height: int, width: int) -> np.ndarray:
    """(height, width) float32 metres of a room, in whole millimetres, with noise and a tenth in holes."""
    rng = np.random.default_rng(0)
    metres = (_room_at(height, width) * rng.normal(1, 0.005, (height, width))).round(3).astype(np.float32)
    patches = cv2.resize(rng.random((12, 16)), (width, height), interpolation=cv2.INTER_CUBIC)
    metres[patches < np.quantile(patches, 0.1)] = np.nan
    return metres


def intrinsics(height: int, width: int) -> tuple[float, ...]:
    return 0.6 * width, 0.6 * width, width / 2, height / 2


def moving_frames(height: int, width: int, count: int = 6) -> list[np.ndarray]:
    """As `depth_frame`, from a wavy stereo camera that moves out and back, so that the frames can loop."""
    rng, lens = np.random.default_rng(0), Lens.ideal(intrinsics(height, width), (height, width))
    rays, holes = np.dstack([lens.x, lens.y, np.ones_like(lens.x)]), np.isnan(depth_frame(height, width))
    truths = [room(rays, walking_pose(step)) for step in range(count)]
    frames = [
        truth * (1 + 0.003 * truth * waves(rng, truth.shape, 3)) for truth in [*truths, *truths[-2:0:-1]]
    ]
    return [np.where(holes, np.float32(np.nan), frame.round(3)) for frame in frames]


def stereo_pair(height: int, width: int, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """Noisy (height, width) uint8 views of a textured room whose disparities span most of `levels`."""
    rng, metres = np.random.default_rng(0), _room_at(height, width)
    right = cv2.resize(generated_texture(rng), (width, height))
    rows, columns = np.indices((height, width), np.float32)
    left = cv2.remap(right, columns - 0.6 * levels * metres.min() / metres, rows, cv2.INTER_LINEAR)
    left, right = (
        (view + rng.normal(0, 3, view.shape)).clip(0, 255).astype(np.uint8) for view in (left, right)
    )
    return left, right


def rvl_bytes(counts: np.ndarray) -> bytes:
    """(H, W) uint16 in Wilson's RVL coding, to time its decoder on."""
    values = counts.ravel().astype(np.int64)
    deltas = np.diff(values[values > 0], prepend=0)
    bounds = np.flatnonzero(np.diff(np.r_[False, values > 0, False]))
    runs = np.diff(np.r_[0, bounds, len(values), len(values)])[: len(bounds) + 2 * (values[-1] == 0)]
    numbers = np.insert(
        2 * np.abs(deltas) - (deltas < 0), np.repeat(np.cumsum(runs[1::2]) - runs[1::2], 2), runs
    )
    groups = numbers[:, None] >> 3 * np.arange(11)
    nibbles = ((groups & 7) | 8 * (groups > 7))[(groups > 0) | (np.arange(11) == 0)]
    words = np.pad(nibbles, (0, -len(nibbles) % 8)).reshape(-1, 8) @ (1 << np.arange(28, -1, -4))
    return np.r_[counts.shape[::-1], words].astype("<u4").tobytes()
