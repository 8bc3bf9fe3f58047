"""A small model of a costmap: 5 cm cells on a floor plane, marked by any point over 3 cm above it."""

import numpy as np

CELL, THRESHOLD, HIGHEST, RANGE = 0.05, 0.03, 2.0, 4.0


def _listed(points):
    points = points.reshape(-1, points.shape[-1])[:, :3]
    return points[points[:, 2] < RANGE]


def floor_plane(organised):
    """The 4x4 from the camera to the floor's frame, z up, fitted to the lower rows of an organised cloud."""
    points, rng = _listed(organised[len(organised) * 2 // 3 :: 4, ::4]), np.random.default_rng(0)
    trials = [points[rng.integers(len(points), size=3)] for _ in range(60)]
    normals = [np.linalg.lstsq(three, np.ones(3), rcond=None)[0] for three in trials]
    best = max(normals, key=lambda normal: np.count_nonzero(abs(points @ normal - 1) < 0.01))
    floor = points[abs(points @ best - 1) < 0.02]
    normal = np.linalg.lstsq(floor, np.ones(len(floor)), rcond=None)[0]
    up = -normal / np.linalg.norm(normal)
    right = np.cross([0, 0, 1], up) / np.linalg.norm(np.cross([0, 0, 1], up))
    return np.array([[*right, 0], [*np.cross(up, right), 0], [*up, 1 / np.linalg.norm(normal)], [0, 0, 0, 1]])


def _cells(points, plane, lowest, highest):
    x, y, height = plane[:3, :3] @ _listed(points).T + plane[:3, 3:]
    chosen = (height > lowest) & (height < highest)
    return set(map(tuple, np.unique(np.floor(np.c_[x, y][chosen] / CELL).astype(int), axis=0).tolist()))


def marked_cells(points, plane):
    return _cells(points, plane, THRESHOLD, HIGHEST)


def false_cells(marked, truth, plane):
    """How many `marked` cells the true cloud shows as floor, with nothing on them or on a neighbour."""
    near_something = {
        (x + dx, y + dy) for x, y in marked_cells(truth, plane) for dx in (-1, 0, 1) for dy in (-1, 0, 1)
    }
    return len(marked & _cells(truth, plane, -THRESHOLD, THRESHOLD) - near_something)
