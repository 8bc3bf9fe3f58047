"""The camera's motion between two depth frames, by point-to-plane ICP on small copies of them.

A scene that fixes no pose does no harm, since sliding along a plane changes no depth.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.kernels import prange, serial, threaded

_CELLS_ACROSS = 80
_TOLERANCES = ((0.1, 0.05, 0.03), (0.02, 0.01, 0.01))  # shares of the depth, per step, coarse level first
_JUDGING_TOLERANCE = 0.02
_LEAST_FIT, _LEAST_OVERLAP = 0.6, 0.15
_LONGEST_STEP = 0.4  # by `length_of`: between two frames, more is a cut
_DAMPING = 1e-4  # holds the directions that the scene does not fix
_STILL = 1.05  # standing still explains a frame if its misfit is within this factor of the best motion's


class Level(NamedTuple):
    inverse: np.ndarray  # the mean inverse depth of each cell that lies on one surface; 0 elsewhere
    pinhole: np.ndarray


class Sketch(NamedTuple):
    """What tracking keeps of a frame."""

    levels: tuple[Level, Level]  # coarse, then fine
    usual_depth: float  # metres; 0 if the frame is empty


def cell_size(shape: tuple[int, ...]) -> int:
    return max(2, max(shape) // _CELLS_ACROSS)


def sketch(inverse: np.ndarray, lens: Lens) -> Sketch:
    """From (h, w) float32 inverse depth, 0 in holes."""
    fine = _shrunk(Level(lens.undistorted(inverse), lens.pinhole), cell_size(inverse.shape))
    known = fine.inverse[fine.inverse > 0]
    return Sketch((_shrunk(fine, 2), fine), 1 / float(np.median(known)) if known.size else 0.0)


def register(now: Sketch, other: Sketch, guess: np.ndarray, near: bool = False) -> np.ndarray | None:
    """The 4x4 motion that takes the points of `now` into the view of `other`; None if they do not fit.

    `near` says that the guess is already within a few percent of the depth.
    """
    if not (now.usual_depth and other.usual_depth):
        return None
    motion = guess
    for index in range(near, 2):
        for tolerance in _TOLERANCES[index]:
            sums = _sums(now, other, index, motion, tolerance)
            matrix = sums[:6, :6] + np.eye(6) * (_DAMPING * np.trace(sums[:6, :6]) + 1e-9)
            step = -np.linalg.solve(matrix, sums[:6, 6])
            motion = rigid_motion(step[:3], step[3:] * now.usual_depth) @ motion
    fit, matched, points, misfit = _sums(now, other, 1, motion, _JUDGING_TOLERANCE)[7, :4]
    if not (fit > _LEAST_FIT * matched and matched > _LEAST_OVERLAP * points):
        return None
    _, matched_still, _, misfit_still = _sums(now, other, 1, np.eye(4), _JUDGING_TOLERANCE)[7, :4]
    return np.eye(4) if misfit_still * matched < _STILL * misfit * matched_still else motion


def rigid_motion(turn: np.ndarray, shift: np.ndarray) -> np.ndarray:
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = cv2.Rodrigues(turn)[0], shift
    return motion


def length_of(motion: np.ndarray, usual_depth: float) -> float:
    """Its turn in radians, plus its shift as a share of the usual depth."""
    return float(
        np.linalg.norm(cv2.Rodrigues(motion[:3, :3])[0]) + np.linalg.norm(motion[:3, 3]) / usual_depth
    )


class Tracker:
    """Follows a camera from frame to frame, expecting it to keep its speed."""

    def __init__(self) -> None:
        self._speed = np.zeros((2, 3))  # of turning and of shifting, per second

    def step(self, now: Sketch, before: Sketch, seconds: float) -> np.ndarray | None:
        """As `register`, for frames that lie `seconds` apart."""
        for speed in [self._speed, 0 * self._speed][: 1 + self._speed.any()]:
            motion = register(now, before, rigid_motion(*speed * seconds))
            if motion is not None and length_of(motion, now.usual_depth) < _LONGEST_STEP:
                self._speed = np.array([cv2.Rodrigues(motion[:3, :3])[0].ravel(), motion[:3, 3]]) / seconds
                return motion
        self._speed = np.zeros((2, 3))
        return None


def _shrunk(level: Level, size: int) -> Level:
    cells = np.zeros((len(level.inverse) // size, level.inverse.shape[1] // size), np.float32)
    _cell_means(level.inverse, size, cells)
    centre = np.array([0, 0, 0.5, 0.5])
    return Level(cells, (level.pinhole + centre) / size - centre)


@threaded
def _cell_means(inverse: np.ndarray, size: int, cells: np.ndarray) -> None:
    for row in prange(len(cells)):
        total, squares, count = np.zeros((3, inverse.shape[1]), np.float32)
        for y in range(row * size, (row + 1) * size):
            line = inverse[y]
            for x in range(len(line)):
                total[x] += line[x]
                squares[x] += line[x] * line[x]
                count[x] += np.float32(line[x] > 0)
        for column in range(cells.shape[1]):
            mean = square = known = 0.0
            for x in range(column * size, (column + 1) * size):
                mean, square, known = mean + total[x], square + squares[x], known + count[x]
            if known >= 0.7 * size * size and square * known < mean * mean * (1 + 0.06**2):
                cells[row, column] = mean / known


def _sums(now: Sketch, other: Sketch, index: int, motion: np.ndarray, tolerance: float) -> np.ndarray:
    """Rows 0 to 5 hold the normal equations; row 7 the fit, matched points, all points and misfit."""
    sums, level = np.zeros((8, 8)), now.levels[index]
    _accumulate(
        level.inverse, other.levels[index].inverse, level.pinhole, motion, tolerance, now.usual_depth, sums
    )
    return sums


@serial
def _accumulate(
    now: np.ndarray,
    other: np.ndarray,
    pinhole: np.ndarray,
    motion: np.ndarray,
    tolerance: float,
    unit: float,
    sums: np.ndarray,
) -> None:
    fx, fy, cx, cy = pinhole[0], pinhole[1], pinhole[2], pinhole[3]
    height, width = now.shape
    stride = 2 if width * height > 2000 else 1  # every other cell, as on a chessboard, is plenty
    for y in range(height):
        for x in range(y % stride, width, stride):
            if now[y, x] <= 0:
                continue
            sums[7, 2] += 1
            z, rx, ry = 1 / now[y, x], (x - cx) / fx, (y - cy) / fy
            px = ((motion[0, 0] * rx + motion[0, 1] * ry + motion[0, 2]) * z + motion[0, 3]) / unit
            py = ((motion[1, 0] * rx + motion[1, 1] * ry + motion[1, 2]) * z + motion[1, 3]) / unit
            pz = ((motion[2, 0] * rx + motion[2, 1] * ry + motion[2, 2]) * z + motion[2, 3]) / unit
            u, v = px / pz * fx + cx, py / pz * fy + cy
            if not (pz > 0 and 0.5 <= u < width - 1.5 and 0.5 <= v < height - 1.5):
                continue
            i, j = int(v + 0.5), int(u + 0.5)
            middle, left, right = other[i, j], other[i, j - 1], other[i, j + 1]
            up, down = other[i - 1, j], other[i + 1, j]
            bend = abs(left + right - 2 * middle) + abs(up + down - 2 * middle)
            if min(middle, left, right, up, down) <= 0 or bend > 0.08 * middle:
                continue
            du, dv = (right - left) / 2 * unit, (down - up) / 2 * unit
            there = middle * unit + du * (u - j) + dv * (v - i)
            nx, ny = du * fx, dv * fy
            nz = there - (nx * px + ny * py) / pz
            error = there * pz - 1
            facing = there * there / (nx * nx + ny * ny + nz * nz)
            inlier = 1 / (1 + facing * (error / tolerance) ** 2)
            weight = facing * (inlier / max(1.0, pz)) ** 2  # far readings are noisier
            row = (py * nz - pz * ny, pz * nx - px * nz, px * ny - py * nx, nx, ny, nz, error)
            for a in range(6):
                for b in range(7):
                    sums[a, b] += weight * row[a] * row[b]
            sums[7, 0] += inlier
            sums[7, 1] += 1
            sums[7, 3] += np.sqrt(1 - inlier)
