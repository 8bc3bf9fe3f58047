"""The figures of one sample of a bag, for every method."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from depth_sr_ros.depth.motion.warping import Places, places
from depth_sr_ros.depth.resampling import repeat
from depth_sr_ros.depth.thinning import at_input_size
from depth_sr_ros.replay.report.depth_samples import FLICKER_FRAMES, RAW, Sample
from depth_sr_ros.replay.report.study import mean
from depth_sr_ros.scoring.camera_errors import (
    change_between,
    comparable,
    mean_of,
    surface_errors,
    veil_percent,
)
from depth_sr_ros.scoring.depth_metrics import depth_errors
from depth_sr_ros.scoring.pictures import guessed_intrinsics
from depth_sr_ros.scoring.references import SKIPPED, fused, views

LEAST_LATER = 20  # frames that must follow a sample, and be tracked, for it to have a reference
RANGES = {
    "under 1 m": (0, 1),
    "1 to 2 m": (1, 2),
    "2 to 3 m": (2, 3),
    "3 to 5 m": (3, 5),
    "over 5 m": (5, np.inf),
}
_LEAST_SCORED = 0.1  # of the valid pixels within range
_LEAST_IN_RANGE = 0.01  # of the scored pixels
_STILL_PIXELS = 1.5


class Reference(NamedTuple):
    metres: np.ndarray
    camera_still: bool = False


def own_reference(sample: Sample, reach: tuple[float, float]) -> Reference | None:
    """From the frames after the sample, which no method has seen. None if too few of them can be tracked."""
    raw, lens = sample.results[RAW][-1], sample.lens
    if lens is None:
        return None
    tracked = [(view, pose) for view, pose in views(raw, sample.later, lens) if view.any()]
    if len(tracked) < LEAST_LATER:
        return None
    metres, within = fused([view for view, _ in tracked[SKIPPED:]]), _within(raw, reach)
    if not mean_of(comparable(raw, metres)[np.isfinite(within)]) > _LEAST_SCORED:
        return None
    inverse, moved = lens.inverse_depth(raw), []
    for _, pose in tracked[::5]:
        there, here = (places(inverse, lens, motion) for motion in (pose, np.eye(4)))
        moved.append(np.median(np.hypot(there.column - here.column, there.row - here.row)[inverse > 0]))
    return Reference(metres, bool(max(moved) < _STILL_PIXELS))


def plain_figures(sample: Sample, reach: tuple[float, float]) -> dict[str, dict[str, float]]:
    """What needs no reference, at the input's size and within `reach`."""
    raws = sample.results[RAW][-FLICKER_FRAMES:]
    moves = [_earlier_places(sample, *pair) for pair in pairwise(raws)]
    raws = [_within(raw, reach) for raw in raws]
    figures = {}
    for name, results in sample.results.items():
        results = [at_size(result, len(raws[-1])) for result in results[-FLICKER_FRAMES:]]
        changes = (
            change_between(*each) for each in zip(pairwise(results), pairwise(raws), moves, strict=True)
        )
        seen = np.isfinite(raws[-1])
        figures[name] = {
            "flicker_mm": 1000 * mean(changes),
            "veil_percent": veil_percent(np.where(seen, results[-1], np.nan)),
            "dropped_percent": 100 * mean_of(np.isnan(results[-1][seen])),
        }
    return figures


def accuracy_figures(
    sample: Sample, reference: np.ndarray, reach: tuple[float, float], is_truth: bool
) -> dict[str, dict[str, float]]:
    """Against (scale h, scale w) `reference`, within `reach`."""
    raw, reference = sample.results[RAW][-1], _within(reference, reach)
    scale = len(reference) // len(raw)
    centre = np.array([0, 0, 0.5, 0.5])
    intrinsics = (
        (sample.lens.pinhole if sample.lens else guessed_intrinsics(raw.shape)) + centre
    ) * scale - centre
    raw = repeat(raw, scale)
    scored = comparable(raw, reference)
    ranges = reference[scored]
    figures = {}
    for name, results in sample.results.items():
        result = at_size(results[-1], len(reference))
        errors = surface_errors(result, raw, reference, scored, intrinsics)
        figures[name] = {"error_percent": errors.depth_percent, "normal_degrees": errors.normal_degrees}
        for title, (near, far) in RANGES.items():
            chosen = (ranges >= near) & (ranges < far)
            enough = mean_of(chosen) > _LEAST_IN_RANGE
            figures[name][f"error_mm {title}"] = (
                1000 * mean_of((errors.shares * ranges)[chosen]) if enough else np.nan
            )
        if is_truth:
            whole = depth_errors(np.where(np.isnan(result), raw, result), reference, scale)
            figures[name] |= {
                "mae_mm": whole.mae_mm,
                "rmse_mm": whole.rmse_mm,
                "flying_percent": whole.flying_percent,
            }
    return figures


def _within(metres: np.ndarray, reach: tuple[float, float]) -> np.ndarray:
    return np.where((metres >= reach[0]) & (metres <= reach[1]), metres, np.float32(np.nan))


def at_size(metres: np.ndarray, height: int) -> np.ndarray:
    """(h, w) metres, shrunk or repeated by a whole factor to `height` rows."""
    if len(metres) > height:
        return at_input_size(metres, len(metres) // height)
    return repeat(metres, height // len(metres))


def _earlier_places(sample: Sample, before: np.ndarray, now: np.ndarray) -> Places | None:
    if sample.lens is None:
        return None
    ((_, pose),) = views(now, [before], sample.lens)
    there = places(sample.lens.inverse_depth(now), sample.lens, np.linalg.inv(pose))
    return there if sample.lens.z is None else there._replace(depth=there.depth / sample.lens.z)
