"""The settings of every node that publishes a cloud."""

from __future__ import annotations

import math
from dataclasses import dataclass

from depth_sr_ros.errors import InputError
from depth_sr_ros.pipelines.declaration import Settings, setting


@dataclass(frozen=True)
class CloudSettings(Settings):
    cloud_stride: int = setting(
        1, "The cloud takes every nth output pixel along each axis.", limits=(1, 64), live=True
    )
    min_range: float = setting(
        0.0, "Nearer depth is left out of the cloud.", limits=(0, 10_000), unit="m", live=True
    )
    max_range: float = setting(
        0.0, "Farther depth is left out of the cloud; 0 is no limit.", limits=(0, 10_000), unit="m", live=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.max_range <= self.min_range:
            raise InputError(f"max_range ({self.max_range:g}) must be above min_range ({self.min_range:g})")

    @property
    def reach(self) -> tuple[float, float]:
        """The nearest and farthest depth of the cloud, in metres."""
        return self.min_range, self.max_range or math.inf
