"""The three ways in which depth models are scored. docs/results.md describes them."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from depth_sr_ros.depth.holes import filled_from_nearest
from depth_sr_ros.depth.resampling import repeat, shrink
from depth_sr_ros.errors import InputError
from depth_sr_ros.scoring.depth_baselines import Upsample
from depth_sr_ros.scoring.depth_metrics import DepthErrors, depth_errors, ssim
from depth_sr_ros.simulation.reference_cameras import REFERENCE_CAMERAS

BORDER = 8
SMALLEST_SIDE = 32
# Chen and Jung state no unit for the scans; this factor reproduces their bicubic row for scan 42.
SCAN_LEVELS_PER_UNIT = 122.84
_INSIDE = np.s_[BORDER:-BORDER, BORDER:-BORDER]


def _cropped(image: np.ndarray, scale: int) -> np.ndarray:
    if min(image.shape) < SMALLEST_SIDE:
        raise InputError(
            f"a {image.shape[1]}x{image.shape[0]} image is too small: {SMALLEST_SIDE} a side is the least"
        )
    return image[: image.shape[0] // scale * scale, : image.shape[1] // scale * scale]


def _rmse_and_ssim(result: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    return float(np.sqrt(np.mean((result - truth)[_INSIDE] ** 2))), ssim(result[_INSIDE], truth[_INSIDE])


def table_scores(upsample: Upsample, levels: np.ndarray, scale: int) -> tuple[float, float]:
    """(RMSE in grey levels, SSIM) after a bicubic shrink. Level v is fed as 2 - v / 255 metres."""
    truth = _cropped(levels, scale).astype(np.float64)
    metres = (2 - shrink(truth, scale) / 255).astype(np.float32)
    return _rmse_and_ssim(
        np.round((2 - upsample(metres, scale).astype(np.float64)) * 255).clip(0, 255), truth
    )


def scan_scores(
    upsample: Upsample, scan: np.ndarray, scale: int, shrunk: bool = False
) -> tuple[float, float]:
    """(RMSE, SSIM) in Chen and Jung's units.

    The input is point-sampled, as the published one is, or else `shrunk` as in `table_scores`.
    """
    truth = _cropped(scan, scale)
    small = shrink(truth, scale) if shrunk else truth[scale // 2 :: scale, scale // 2 :: scale]
    result = upsample(small.astype(np.float32), scale)
    return _rmse_and_ssim(result.astype(np.float64) * SCAN_LEVELS_PER_UNIT, truth * SCAN_LEVELS_PER_UNIT)


def camera_scores(upsample: Upsample, scenes: Iterable[np.ndarray], camera: str, scale: int) -> DepthErrors:
    """Mean errors on scenes in metres (NaN unknown), seen through one of the reference cameras."""
    rng, rows = np.random.default_rng(0), []
    for scene in (_cropped(scene, scale) for scene in scenes):
        known = np.isfinite(scene)
        truth = filled_from_nearest(scene, known)
        seen = REFERENCE_CAMERAS[camera](truth, scale, rng)
        result, scored = upsample(seen, scale), np.pad(known[_INSIDE], BORDER)
        if not scored.any():
            continue
        # Dropping a pixel gains nothing: it is scored as the input above it.
        dropped = ~np.isfinite(result)
        errors = depth_errors(np.where(dropped, repeat(seen, scale), result), truth, scale, scored)
        rows.append(errors._replace(dropped_percent=100 * dropped[scored].mean()))
    if not rows:
        raise InputError("the depth images hold no valid pixel to score")
    return DepthErrors(*np.mean(rows, 0).tolist())
