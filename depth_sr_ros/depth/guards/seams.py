"""Smooths away the seams between a network's blocks, which normals would show as a grid."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.kernels import inlined, prange, serial, threaded

_LARGEST_SEAM = np.float32(1.5)  # deviations by which a pixel may differ from the mean of a pair around it


def smooth_seams(noise: np.ndarray, depth: np.ndarray) -> None:
    """As `apply_guards`. A pixel moves towards pairs of opposite neighbours, so a plane stays in place."""
    scale = len(depth) // len(noise)
    across = np.empty_like(depth)
    _smooth(depth, noise, scale, False, across)
    _smooth(across, noise, scale, True, depth)


@threaded
def _smooth(source: np.ndarray, noise: np.ndarray, scale: int, downwards: bool, target: np.ndarray) -> None:
    for y in prange(len(noise)):
        gates = np.empty(source.shape[1], np.float32)
        for k in range(scale):
            for x in range(noise.shape[1]):
                gates[x * scale + k] = noise[y, x]
        for line in range(y * scale, (y + 1) * scale):
            _smooth_row(source, gates, np.intp(line), min(scale, 2), downwards, target[line])


@serial
def _smooth_row(
    source: np.ndarray, noise: np.ndarray, y: int, reach: int, downwards: bool, target: np.ndarray
) -> None:
    row, share = source[y], np.float32(1 / (2 * reach + 1))
    for x in range(len(row)):
        target[x] = row[x]
    for step in range(1, reach + 1):
        if not downwards:
            _add_pull(row[step:], row, row[2 * step :], noise[step:], share, target[step:])
        elif step <= y < len(source) - step:
            _add_pull(row, source[y - step], source[y + step], noise, share, target)


@inlined
def _add_pull(
    own: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    noise: np.ndarray,
    share: np.float32,
    target: np.ndarray,
) -> None:
    for x in range(len(after)):
        bend = before[x] + after[x] - own[x] - own[x]  # not finite beside a hole
        target[x] += (
            share * bend if abs(bend) < (_LARGEST_SEAM + _LARGEST_SEAM) * noise[x] * own[x] else np.float32(0)
        )
