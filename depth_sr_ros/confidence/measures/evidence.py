"""What the measures read from one frame, each piece worked out once and only when asked for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depth_sr_ros.confidence.measures.curves import Curves, Minima, RightView
from depth_sr_ros.matching.census import CENSUS_BITS, census_costs, census_transform
from depth_sr_ros.matching.inputs import StereoFrame
from depth_sr_ros.matching.winners import winners
from depth_sr_ros.models.bands import bands

_WINDOW = 5
_WORST_SELF_COST = CENSUS_BITS * _WINDOW**2
_BAND_CELLS = 1 << 23


class Evidence:
    """Give one of these to several measures and they share their passes over the volume."""

    def __init__(self, frame: StereoFrame) -> None:
        self.frame = frame
        self.maps: dict[Hashable, np.ndarray] = {}

    @cached_property
    def curves(self) -> Curves:
        assert self.frame.costs is not None
        return Curves(self.frame.costs, self.frame.min_disparity)

    @property
    def levels(self) -> int:
        assert self.frame.costs is not None
        return self.frame.costs.shape[2]

    @property
    def images(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.frame.left is not None and self.frame.right is not None
        return self.frame.left, self.frame.right

    @cached_property
    def minima(self) -> Minima:
        return self.curves.minima()

    @cached_property
    def right_view(self) -> RightView:
        return self.curves.right_view()

    @cached_property
    def match(self) -> tuple[np.ndarray, np.ndarray]:
        """Each winner's flat index in the right image, clamped to its row, and whether it lies inside."""
        height, width = self.frame.disparity.shape
        column = np.arange(width) - self.frame.min_disparity - self.minima.best_level.astype(np.intp)
        clamped = column.clip(0, width - 1)
        return clamped + width * np.arange(height)[:, None], clamped == column

    def at_match(self, right_map: np.ndarray) -> np.ndarray:
        return right_map.take(self.match[0])

    @property
    def reach(self) -> int:
        """How far each way an image is matched to itself."""
        return max((self.levels - 1) // 2, 1)

    def self_matches(self, image: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Bands of the image's AD-CENSUS costs against itself: channel reach + k compares x with x - k."""
        bits = census_transform(image)
        for band in bands(image.shape, _BAND_CELLS // self.levels, _WINDOW // 2):
            # One spare level keeps the usual counts a multiple of the vector width.
            costs = census_costs(bits[band.read], bits[band.read], 2 * self.reach + 2, -self.reach, _WINDOW)
            yield band.rows, costs[band.kept]

    def distinctiveness(self, image: np.ndarray) -> np.ndarray:
        """(H, W) lowest cost, in [0, 1], of each pixel against the others nearby on its row."""
        lowest = np.empty(image.shape, np.float32)
        for rows, costs in self.self_matches(image):
            costs[..., self.reach] = costs[..., -1] = _WORST_SELF_COST
            lowest[rows] = np.take_along_axis(costs, winners(costs).astype(np.intp)[..., None], 2)[..., 0]
        return lowest / _WORST_SELF_COST


@dataclass(frozen=True)
class Measure:
    """Called with a frame's evidence, it gives (H, W) float32 in [0, 1]; larger is more confident."""

    name: str
    needs: frozenset[str]  # out of "costs", "images" and "confidence"
    compute: Callable[[Evidence], np.ndarray]
    identity: Hashable = None  # equal for measures that give the same map; by default, `compute`

    def __call__(self, evidence: Evidence) -> np.ndarray:
        key = self.identity or self.compute
        if key not in evidence.maps:
            evidence.maps[key] = self.compute(evidence).astype(np.float32, copy=False).clip(0, 1)
        return evidence.maps[key]
