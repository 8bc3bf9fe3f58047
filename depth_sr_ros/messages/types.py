"""The ROS 2 messages that pipelines produce, as plain dataclasses with the ROS field names.

rosbags serialises these as they are, and the nodes copy them into rclpy's classes. Decoders read
fields by name only, so they take these, rclpy's and rosbags' (ROS 1 included) alike.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

import numpy as np

Message: TypeAlias = Any

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
DISPARITY_IMAGE = "stereo_msgs/msg/DisparityImage"


@dataclass
class Time:
    __msgtype__: ClassVar[str] = "builtin_interfaces/msg/Time"
    sec: int = 0
    nanosec: int = 0


@dataclass
class Header:
    __msgtype__: ClassVar[str] = "std_msgs/msg/Header"
    stamp: Time = field(default_factory=Time)
    frame_id: str = ""


@dataclass
class Image:
    __msgtype__: ClassVar[str] = IMAGE
    header: Header
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: np.ndarray


@dataclass
class CompressedImage:
    __msgtype__: ClassVar[str] = COMPRESSED_IMAGE
    header: Header
    format: str
    data: np.ndarray


@dataclass
class RegionOfInterest:
    __msgtype__: ClassVar[str] = "sensor_msgs/msg/RegionOfInterest"
    x_offset: int = 0
    y_offset: int = 0
    height: int = 0
    width: int = 0
    do_rectify: bool = False


@dataclass
class CameraInfo:
    __msgtype__: ClassVar[str] = CAMERA_INFO
    header: Header
    height: int
    width: int
    distortion_model: str
    d: np.ndarray
    k: np.ndarray
    r: np.ndarray
    p: np.ndarray
    binning_x: int = 0
    binning_y: int = 0
    roi: RegionOfInterest = field(default_factory=RegionOfInterest)


@dataclass
class PointField:
    __msgtype__: ClassVar[str] = "sensor_msgs/msg/PointField"
    FLOAT32: ClassVar[int] = 7
    name: str
    offset: int
    datatype: int
    count: int


@dataclass
class PointCloud2:
    __msgtype__: ClassVar[str] = POINT_CLOUD
    header: Header
    height: int
    width: int
    fields: list[PointField]
    is_bigendian: bool
    point_step: int
    row_step: int
    data: np.ndarray
    is_dense: bool


@dataclass
class DisparityImage:
    __msgtype__: ClassVar[str] = DISPARITY_IMAGE
    header: Header
    image: Image
    f: float
    t: float
    valid_window: RegionOfInterest
    min_disparity: float
    max_disparity: float
    delta_d: float


def header_of(message: Message) -> Header:
    stamp = message.header.stamp
    return Header(Time(stamp.sec, stamp.nanosec), message.header.frame_id)


def stamp_of(message: Message) -> int:
    """The header's stamp in nanoseconds."""
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def field_of(message: Message, name: str) -> Any:
    """A field that ROS 1 spells in capitals: CameraInfo's d, k, r and p, and DisparityImage's t."""
    return getattr(message, name if hasattr(message, name) else name.upper())


def is_compressed(message: Message) -> bool:
    return hasattr(message, "format")
