"""sensor_msgs/PointCloud2. An organised cloud is laid out as depth_image_proc's."""

from __future__ import annotations

import numpy as np
from numba import njit

from depth_sr_ros.messages.camera import Camera
from depth_sr_ros.messages.rays import pixel_rays
from depth_sr_ros.messages.types import Header, PointCloud2, PointField


def depth_to_points(
    metres: np.ndarray,
    camera: Camera,
    geometry: str = "rectified",
    stride: int = 1,
    reach: tuple[float, float] = (0.0, np.inf),
) -> np.ndarray:
    """(H, W, 4) float32 x, y, z in metres and PCL's padding, for every `stride`th pixel of (H, W) `metres`.

    Points are NaN where the depth is invalid or outside `reach`. See `pixel_rays` for `geometry`.
    """
    if metres.shape != (camera.height, camera.width):
        raise ValueError(f"depth of shape {metres.shape} is not from a {camera.width}x{camera.height} camera")
    rays = pixel_rays(camera, geometry, stride)
    points = np.empty((*rays.shape[:2], 4), np.float32)
    limits = np.finfo(np.float32)
    nearest, farthest = np.clip(reach, limits.tiny, limits.max).astype(np.float32)
    values = np.ascontiguousarray(metres[::stride, ::stride], np.float32)
    _project(values.ravel(), rays.ravel(), nearest, farthest, points.ravel())
    return points


def encode_cloud(points: np.ndarray, header: Header) -> PointCloud2:
    """The message for what `depth_to_points` returns, or for a list of (n, 3) finite float32 points."""
    listed = points.ndim == 2
    height, width = (1, len(points)) if listed else points.shape[:2]
    step = points.shape[-1] * points.itemsize
    fields = [PointField(name, 4 * index, PointField.FLOAT32, 1) for index, name in enumerate("xyz")]
    data = points.reshape(-1).view(np.uint8)
    return PointCloud2(header, height, width, fields, False, step, step * width, data, listed)


@njit(cache=True, nogil=True)
def _project(
    values: np.ndarray, rays: np.ndarray, nearest: np.float32, farthest: np.float32, points: np.ndarray
) -> None:
    for at in range(len(values)):
        value = values[at] if (values[at] >= nearest) & (values[at] <= farthest) else np.float32(np.nan)
        points[4 * at] = value * rays[3 * at]
        points[4 * at + 1] = value * rays[3 * at + 1]
        points[4 * at + 2] = value * rays[3 * at + 2]
        points[4 * at + 3] = 0
