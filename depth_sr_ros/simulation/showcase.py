"""A ray-cast room for demos and pictures. No model is trained on it."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.depth.motion.tracking import rigid_motion
from depth_sr_ros.simulation.reference_cameras import time_of_flight

HEIGHT, WIDTH = 120, 160
FOCAL_LENGTH = 140.0  # input pixels
_FLOOR = 0.9  # metres below the camera


def _rotation(axis: int, degrees: float) -> np.ndarray:
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix, angle = np.eye(3), np.radians(degrees)
    matrix[[a, a, b, b], [a, b, a, b]] = np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)
    return matrix


def _box(rays: np.ndarray, centre: np.ndarray, half_size: tuple[float, float, float]) -> np.ndarray:
    axes = np.ascontiguousarray(rays.transpose(2, 0, 1))
    bounds = [
        (centre + sign * np.array(half_size)).astype(np.float32)[:, None, None] / axes for sign in (-1, 1)
    ]
    enter, leave = np.minimum(*bounds).max(0), np.maximum(*bounds).min(0)
    return np.where((enter < leave) & (enter > 0), enter, np.inf)


def _ball(rays: np.ndarray, centre: np.ndarray, radius: float) -> np.ndarray:
    along, squared = rays @ centre, (rays**2).sum(-1)
    discriminant = along**2 - squared * (centre @ centre - radius**2)
    return np.where(discriminant > 0, (along - np.sqrt(np.abs(discriminant))) / squared, np.inf)


def room(rays: np.ndarray, pose: np.ndarray | None = None) -> np.ndarray:
    """(h, w) float32: how many lengths of each of the camera's (h, w, 3) rays lead to the first surface.

    `pose`, 4x4, takes the camera's points to those of the standard view.
    """
    pose = np.eye(4) if pose is None else pose
    to_room = _rotation(0, 12) @ _rotation(1, -28)
    rays, eye = (rays @ pose[:3, :3].T @ to_room).astype(np.float32), pose[:3, 3] @ to_room
    walls = (np.array([3.2, _FLOOR, 3.4]) - eye) / rays
    hits = [np.where(walls > 0, walls, np.inf).min(-1)]
    table = np.array([0.75, 0.3, 2.1]) - eye
    hits.append(_box(rays, table, (0.5, 0.025, 0.3)))
    for across, along in ((-0.45, -0.25), (-0.45, 0.25), (0.45, -0.25), (0.45, 0.25)):
        hits.append(_box(rays, table + np.array([across, 0.3, along]), (0.025, 0.3, 0.025)))
    hits.append(_ball(rays, table + np.array([0.15, -0.185, 0]), 0.16))
    hits.append(_box(rays, table + np.array([-0.25, -0.145, 0]), (0.08, 0.12, 0.08)))
    hits.append(_box(rays, np.array([1.9, 0.68, 1.9]) - eye, (0.22, 0.22, 0.22)))
    hits.append(_ball(rays, np.array([1.15, 0.75, 1.35]) - eye, 0.15))
    hits.append(_box(rays, np.array([2.3, 0.2, 2.6]) - eye, (0.025, 0.7, 0.025)))
    hits.append(_ball(rays, np.array([2.3, -0.55, 2.6]) - eye, 0.17))
    return np.min(hits, 0).astype(np.float32)


def walking_pose(frame: float) -> np.ndarray:
    """The `pose` of a hand-held camera at 30 Hz that walks into the room and turns."""
    return rigid_motion(np.array([0.002, 0.006, 0.001]) * frame, np.array([0.006, -0.002, 0.012]) * frame)


def _room(scale: int) -> np.ndarray:
    y, x = (np.mgrid[: HEIGHT * scale, : WIDTH * scale] + 0.5) / scale
    return room(np.dstack([x - WIDTH / 2, y - HEIGHT / 2, np.full(x.shape, FOCAL_LENGTH)]) / FOCAL_LENGTH)


def showcase(scale: int = 4, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """(seen, truth) in float32 metres: a noisy (120, 160) ToF frame, and the room at `scale` times that."""
    return time_of_flight(_room(4), 4, np.random.default_rng(seed)), _room(scale)
