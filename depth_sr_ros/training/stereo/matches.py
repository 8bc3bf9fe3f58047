"""Disparity maps and cost volumes as users bring them: from many matchers, and from broken cameras."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from depth_sr_ros.files.stereo_sets import StereoPair
from depth_sr_ros.matching.census_sgm import census_sgm
from depth_sr_ros.matching.inputs import StereoFrame, checked_frame
from depth_sr_ros.matching.matcher import Matcher
from depth_sr_ros.matching.opencv_matchers import block_matching, sgbm
from depth_sr_ros.simulation.stereo_cameras import covered
from depth_sr_ros.training.stereo.pairs import PairSource

MATCHER_SHARES = {
    "ad-census": 0.37,
    "sgbm": 0.32,
    "sgm": 0.2,
    "bm": 0.05,
    "mc-cnn": 0.03,
    "differences": 0.03,
}
VOLUME_MATCHER_SHARES = {"ad-census": 0.68, "sgm": 0.22, "mc-cnn": 0.05, "differences": 0.05}
IMAGE_MATCHER_SHARES = {
    "sgm": 0.52,
    "sgbm": 0.28,
    "ad-census": 0.12,
    "bm": 0.05,
    "mc-cnn": 0.015,
    "differences": 0.015,
}
HAZARD_MATCHER_SHARES = {"sgm": 0.7, "sgbm": 0.22, "ad-census": 0.04, "bm": 0.04}
_FAILURE_SHARE = 0.15
_NO_MATCH_EXISTS = -1e4  # as truth, it makes every disparity wrong


def draw_matcher(rng: np.random.Generator, shares: dict[str, float] = MATCHER_SHARES) -> str:
    return str(rng.choice(list(shares), p=list(shares.values())))


def draw_match(
    rng: np.random.Generator, source: PairSource, method: str, may_fail: bool = True
) -> tuple[StereoFrame, np.ndarray]:
    """A matched pair, with its images and any cost volume, and its (H, W) true disparity.

    With `may_fail`, some pairs come from broken cameras, and those may go through another matcher.
    """
    lowest = int(rng.integers(-16, 12)) if rng.random() < 0.15 else 0
    if rng.random() < _FAILURE_SHARE and may_fail:
        pair, lowest = _failed(rng, source), max(lowest, 0)
        # Semi-global matchers make the smoothest false surfaces.
        method = str(rng.choice([method, "sgm", "sgbm"], p=[0.42, 0.13, 0.45]))
    else:
        pair = source.draw(rng)
    return matched_frame(rng, pair, method, lowest), pair.truth


def matched_frame(rng: np.random.Generator, pair: StereoPair, method: str, lowest: int = 0) -> StereoFrame:
    disparity, costs = _matched(rng, method, pair, lowest)
    if costs is not None and rng.random() < 0.06:
        costs = _with_unknown_costs(rng, costs, lowest)
    if rng.random() < (0.25 if costs is None else 0.04):
        disparity = _without_speckles(rng, disparity)
    return checked_frame(disparity, costs, left=pair.left, right=pair.right, min_disparity=lowest)


def _failed(rng: np.random.Generator, source: PairSource) -> StereoPair:
    # A projector's pattern gives swapped cameras their most convincing false matches.
    pair = source.draw(rng, infrared_share=0.5)
    left, right = pair.left, pair.right
    failure = rng.choice(["swapped", "unrelated", "one covered", "both covered"], p=[0.62, 0.14, 0.13, 0.11])
    if failure == "swapped":
        left, right = right, left
    elif failure == "unrelated":
        right = source.draw(rng).right
    else:
        other = covered(rng, left.shape) if failure == "both covered" else left
        left, right = rng.permutation([other, covered(rng, left.shape)])
    return StereoPair(
        left, right, np.full_like(pair.truth, _NO_MATCH_EXISTS), int(rng.choice([pair.disparities, 128])), 1
    )


def _matched(
    rng: np.random.Generator, method: str, pair: StereoPair, lowest: int
) -> tuple[np.ndarray, np.ndarray | None]:
    if method == "differences":
        costs = _window_differences(rng, pair, lowest)
        return costs.argmin(2) + lowest, costs
    if method == "sgm":  # unchecked, as other people's SGM is
        left, right = pair.left.astype(np.float32), pair.right.astype(np.float32)
        return census_sgm(left, right, pair.disparities, lowest, check_order=False)
    if method not in ("sgbm", "bm"):
        return _matcher(pair.disparities, method, lowest)(pair.left, pair.right)
    # OpenCV leaves as many columns unmatched as there are levels.
    levels = min(pair.disparities, 128)
    if method == "bm":
        block, uniqueness = int(rng.choice([7, 9, 11, 15, 21])), int(rng.integers(5, 20))
        return block_matching(pair.left, pair.right, levels, lowest, block, uniqueness), None
    block = int(rng.choice([3, 5, 7, 9, 15], p=[0.15, 0.55, 0.15, 0.1, 0.05]))
    settings = {}
    if rng.random() < 0.4:
        step = int(rng.choice([8 * block**2, 4 * block**2, 24 * block**2, 200]))
        settings = {
            "P1": step,
            "P2": step * int(rng.integers(2, 6)),
            "uniquenessRatio": int(rng.integers(0, 16)),
            "preFilterCap": int(rng.choice([0, 31, 63])),
            "mode": int(rng.choice([cv2.STEREO_SGBM_MODE_SGBM, cv2.STEREO_SGBM_MODE_SGBM_3WAY])),
        }
    return sgbm(pair.left, pair.right, levels, lowest, block, **settings), None


@lru_cache(64)
def _matcher(levels: int, method: str, lowest: int) -> Matcher:
    return Matcher(levels, method, lowest, device="cpu")


def _window_differences(rng: np.random.Generator, pair: StereoPair, lowest: int) -> np.ndarray:
    """SAD or SSD of high-passed images: unlike census costs, these have a long tail."""
    left, right = (view - cv2.blur(view.astype(np.float32), (9, 9)) for view in (pair.left, pair.right))
    window, power = int(rng.choice([5, 7, 9])), int(rng.integers(1, 3))
    levels = range(lowest, lowest + min(pair.disparities, 96))
    planes = [
        cv2.blur(np.abs(left - np.roll(right, level, 1)) ** power, (window, window)) for level in levels
    ]
    return np.ascontiguousarray(np.moveaxis(np.array(planes), 0, 2))


def _with_unknown_costs(rng: np.random.Generator, costs: np.ndarray, lowest: int) -> np.ndarray:
    """Not finite where a match leaves the right image, and at a few stray levels."""
    costs = costs.astype(np.float32)
    _, width, count = costs.shape
    costs[:, np.arange(width)[:, None] < np.arange(count) + lowest] = np.inf
    costs.ravel()[rng.integers(costs.size, size=int(costs.size * rng.uniform(0, 0.02)))] = np.nan
    return costs


def _without_speckles(rng: np.random.Generator, disparity: np.ndarray) -> np.ndarray:
    removed = np.iinfo(np.int16).min
    sixteenths = np.nan_to_num(disparity * 16.0, nan=removed).astype(np.int16)
    cv2.filterSpeckles(sixteenths, int(removed), int(rng.integers(20, 200)), int(rng.integers(4, 64)))
    return np.where(sixteenths == removed, np.nan, disparity)
