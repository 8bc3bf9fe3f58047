"""The step from depth to a cloud, for every pipeline that has one."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.camera import Camera
from depth_sr_ros.messages.cloud import depth_to_points, encode_cloud
from depth_sr_ros.messages.types import Header
from depth_sr_ros.pipelines.base import Outputs, Warn
from depth_sr_ros.pipelines.settings.cloud import CloudSettings


def cloud_output(
    name: str,
    metres: np.ndarray,
    camera: Camera,
    geometry: str,
    header: Header,
    settings: CloudSettings,
    warn: Warn,
) -> Outputs:
    """The output `name` from (H, W) `metres`; or nothing and a warning, if the lens model is not known."""
    try:
        points = depth_to_points(metres, camera, geometry, settings.cloud_stride, settings.reach)
    except InputError as error:
        warn(f"{error}; {name} is left out")
    else:
        yield name, encode_cloud(points, header)
