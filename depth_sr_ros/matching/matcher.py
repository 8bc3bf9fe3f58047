"""Stereo matching that keeps its cost volume."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from depth_sr_ros.errors import InputError
from depth_sr_ros.matching import inputs
from depth_sr_ros.matching.census import census_costs, census_transform
from depth_sr_ros.matching.census_sgm import census_sgm, order_ratio
from depth_sr_ros.matching.winners import winners
from depth_sr_ros.models.devices import choose_device

METHODS = ("sgm", "ad-census", "mc-cnn")


class Match(NamedTuple):
    disparity: np.ndarray  # (H, W) float32 pixels, NaN where invalid
    costs: np.ndarray  # (H, W, D), lower is better; channel k is disparity min_disparity + k


class Matcher:
    """Matches rectified pairs over `disparities` levels that start at `min_disparity`.

    "sgm" gives sub-pixel disparities; "ad-census" and "mc-cnn" give each pixel's level of lowest cost.
    `model` (a file, else the shipped weights) and `device` serve "mc-cnn"; the others run on the CPU.

    >>> scene = np.random.default_rng(0).integers(0, 256, (40, 87), dtype=np.uint8)
    >>> match = Matcher(disparities=16)(scene[:, :-7], scene[:, 7:])
    >>> round(float(match.disparity[20, 40])), match.costs.shape
    (7, (40, 80, 16))
    """

    def __init__(
        self,
        disparities: int = 128,
        method: str = "sgm",
        min_disparity: int = 0,
        device: str = "auto",
        model: Path | str | None = None,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
        if model and method != "mc-cnn":
            raise InputError(f"a model file serves only the mc-cnn matcher, not {method}")
        self.method = method
        self.disparities = inputs.checked_integer("disparities", disparities, 2, inputs.MAX_LEVELS)
        limit = inputs.MAX_DISPARITY
        self.min_disparity = inputs.checked_integer("min_disparity", min_disparity, -limit, limit)
        self.device = choose_device(device)
        if method == "mc-cnn":
            from depth_sr_ros.matching.mc_cnn import McCnn

            self._mc_cnn = McCnn(model, self.device)
        else:
            self.device = choose_device("cpu")

    def __call__(self, left: ArrayLike, right: ArrayLike) -> Match:
        """Match two (H, W) grey or (H, W, 3) BGR images of any number type, for the left view."""
        left, right = inputs.grey_image("left", left), inputs.grey_image("right", right)
        inputs.require_same_size("left", left, "right", right)
        inputs.require_volume_within_limit(left.shape[0], left.shape[1], self.disparities)
        search = self.disparities, self.min_disparity
        if self.method == "sgm":
            return Match(*census_sgm(left, right, *search))
        if self.method == "mc-cnn":
            costs = self._mc_cnn(left, right, *search)
        else:
            costs = census_costs(census_transform(left), census_transform(right), *search)
        return Match(winners(costs) + self.min_disparity, costs)

    def fits_in_order(self, left: ArrayLike, right: ArrayLike) -> bool:
        """False if two images of one size match better with the cameras exchanged."""
        bits = (
            census_transform(inputs.grey_image("left", left)),
            census_transform(inputs.grey_image("right", right)),
        )
        return order_ratio(*bits, self.disparities, self.min_disparity) >= 1

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first frame does not wait for them."""
        self(*np.zeros((2, 16, 16), np.uint8))
