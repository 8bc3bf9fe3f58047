"""The settings of every node that publishes a cloud."""

from __future__ import annotations

import math
from dataclasses import dataclass

from depth_sr_ros.errors import InputError
from depth_sr_ros.pipelines.declaration import Settings, setting


@dataclass(frozen=True)
class CloudSettings(Settings):
    cloud_stride: int = setting(
        1, "The full cloud takes every nth output pixel along each axis.", limits=(1, 64), live=True
    )
    min_range: float = setting(
        0.0, "Nearer depth is left out of both clouds.", limits=(0, 10_000), unit="m", live=True
    )
    max_range: float = setting(
        0.0,
        "Farther depth is left out of both clouds; 0 is no limit.",
        limits=(0, 10_000),
        unit="m",
        live=True,
    )
    clear_too_far: bool = setting(
        False,
        "Where the camera reports too far (+Inf), the obstacle cloud gets a point at max_range, so that a "
        "costmap can clear along its ray. Keep the costmap's marking range below max_range.",
        live=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.max_range <= self.min_range:
            raise InputError(f"max_range ({self.max_range:g}) must be above min_range ({self.min_range:g})")
        if self.clear_too_far and not self.max_range:
            raise InputError("clear_too_far needs a max_range at which to put its points")

    @property
    def reach(self) -> tuple[float, float]:
        """The nearest and farthest depth of the cloud, in metres."""
        return self.min_range, self.max_range or math.inf
