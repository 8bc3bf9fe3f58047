"""The settings of the depth node."""

from __future__ import annotations

from dataclasses import dataclass

from depth_sr_ros.errors import InputError
from depth_sr_ros.pipelines.cameras import CAMERAS
from depth_sr_ros.pipelines.declaration import setting
from depth_sr_ros.pipelines.settings.common import PipelineSettings


@dataclass(frozen=True)
class DepthSettings(PipelineSettings):
    scale: int | str = setting(
        "auto",
        "Enlargement; auto is the largest that keeps the output within 2.1 megapixels.",
        choices=("auto", 1, 2, 4),
    )
    model: str = setting("sensor", "The depth model: sensor, clean, paper or a model file.")
    camera: str = setting("none", "Preset for a driver's topic and geometry.", choices=("none", *CAMERAS))
    depth_unit: float = setting(
        0.001, "One count of 16-bit depth, in and out. Float depth is in metres.", limits=(1e-6, 1), unit="m"
    )
    geometry: str = setting(
        "auto",
        "What pixels mean to the cloud: rectified (Z, by P), distorted (Z, by K and D) or radial (distance "
        "along the ray, by K and D). auto is the preset's; else rectified if D is zero, R is a rotation or "
        "the topic is named as rectified; else distorted.",
        choices=("auto", "rectified", "distorted", "radial"),
    )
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
