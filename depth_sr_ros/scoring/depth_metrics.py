"""How far a depth map is from the truth."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

FLYING_TOLERANCE = 0.03


class DepthErrors(NamedTuple):
    mae_mm: float
    rmse_mm: float
    flying_percent: float  # over 3 % away from every true depth nearby
    dropped_percent: float  # left invalid where the truth is known


def depth_errors(
    result: np.ndarray, truth: np.ndarray, reach: int, scored: np.ndarray | None = None
) -> DepthErrors:
    """Compare (H, W) metres, NaN invalid, where the truth is known and within the mask `scored`.

    A flying pixel matches no true depth within `reach` pixels. With nothing to compare, all are NaN.
    """
    known = np.isfinite(truth) if scored is None else np.isfinite(truth) & scored
    compared = known & np.isfinite(result)
    if not compared.any():
        return DepthErrors(np.nan, np.nan, np.nan, 100.0 if known.any() else np.nan)
    relative = result[compared].astype(np.float64) / truth[compared] - 1
    error = 1000 * np.abs(relative * truth[compared])
    rows, columns = (index[np.abs(relative) > FLYING_TOLERANCE] for index in compared.nonzero())
    padded = np.pad(truth, reach, mode="edge")
    for y, x in np.ndindex(2 * reach + 1, 2 * reach + 1):
        matched = np.abs(result[rows, columns] / padded[rows + y, columns + x] - 1) <= FLYING_TOLERANCE
        rows, columns = rows[~matched], columns[~matched]
    return DepthErrors(
        float(error.mean()),
        float(np.sqrt(np.mean(error**2))),
        100 * len(rows) / len(error),
        float(100 * (1 - len(error) / known.sum())),
    )


def ssim(result: np.ndarray, truth: np.ndarray) -> float:
    """Structural similarity (Wang et al. 2004) of (H, W) grey levels from 0 to 255."""

    def mean(image: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(image.astype(np.float64), (11, 11), 1.5)[5:-5, 5:-5]

    a, b = mean(result), mean(truth)
    variances = mean(result**2 + truth**2) - a**2 - b**2
    covariance = mean(result * truth) - a * b
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    return float(np.mean((2 * a * b + c1) * (2 * covariance + c2) / ((a**2 + b**2 + c1) * (variances + c2))))
