"""The settings of the depth node."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.limits import UNIT_LIMITS
from depth_sr_ros.pipelines.cameras import CAMERAS
from depth_sr_ros.pipelines.declaration import setting
from depth_sr_ros.pipelines.settings.cloud import CloudSettings
from depth_sr_ros.pipelines.settings.common import PipelineSettings


@dataclass(frozen=True)
class DepthSettings(CloudSettings, PipelineSettings):
    scale: int | str = setting(
        "auto",
        "Enlargement; auto is the largest that keeps the output within 1,000,000 pixels.",
        choices=("auto", 1, 2, 4),
        live=True,
    )
    temporal: bool = setting(
        True, "Average frames along the camera's motion, which is tracked from depth alone.", live=True
    )
    output_encoding: str = setting(
        "same",
        "Of upsampled/image: the input's, or 32FC1. Whole millimetres bring terraces back at close range.",
        choices=("same", "32FC1"),
        live=True,
    )
    model: str = setting("sensor", "The depth model: sensor, clean, paper or a model file.")
    camera: str = setting(
        "none", "Preset for a driver's topic, geometry and unit.", choices=("none", *CAMERAS)
    )
    depth_unit: float | str = setting(
        "auto",
        "One count of 16-bit depth. auto reads the unit that a recording states, else the preset's, else "
        "millimetres, and writes millimetres. A number holds for the output too, unless there is an offset.",
        kind=float,
        limits=UNIT_LIMITS,
        choices=("auto",),
        unit="m",
    )
    depth_offset: float | str = setting(
        "auto",
        "Added to every reading of 16-bit depth. auto is the preset's, or else 0.",
        kind=float,
        limits=(-100, 100),
        choices=("auto",),
        unit="m",
    )
    float_unit: float | str = setting(
        "auto",
        "What 1.0 means in float depth: 0.001 for millimetres. auto is metres, and refuses a frame whose "
        "median is over 150. Float output is always in metres.",
        kind=float,
        limits=UNIT_LIMITS,
        choices=("auto",),
        unit="m",
    )
    geometry: str = setting(
        "auto",
        "How pixels become points. rectified: the image has no lens distortion, and holds depth along the "
        "optical axis. distorted: it holds the same depth, but still has the distortion that CameraInfo "
        "describes. radial: it has that distortion, and holds the distance from the camera to each point. "
        "auto takes the preset's. With no preset it takes distorted if CameraInfo has distortion, unless "
        "that is a stereo camera's or the topic's name has the word rect; otherwise rectified.",
        choices=("auto", "rectified", "distorted", "radial"),
    )
    intrinsics: str = setting(
        "",
        "Four numbers in the input's pixels, FX FY CX CY, for an undistorted camera whose CameraInfo is "
        "missing or wrong. They take its place.",
        takes_list=True,
    )
    trust_camera_info: bool = setting(
        False,
        "Use the CameraInfo even if it seems to belong to another resolution or camera, as for an image "
        "that was cropped far off its centre.",
        live=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.pinhole()

    def pinhole(self) -> tuple[float, ...]:
        """`intrinsics` as (fx, fy, cx, cy); empty if there are none."""
        try:
            numbers = tuple(map(float, re.findall(r"[^\s,\[\]()]+", self.intrinsics)))
        except ValueError:
            numbers = (math.nan,)
        if numbers and not (len(numbers) == 4 and all(map(math.isfinite, numbers)) and min(numbers[:2]) > 0):
            raise InputError(
                f"intrinsics must be FX FY CX CY, with FX and FY above 0, not {self.intrinsics!r}"
            )
        return numbers
