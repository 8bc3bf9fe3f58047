"""The pipelines' plain messages as rclpy's."""

from __future__ import annotations

from dataclasses import is_dataclass
from functools import cache
from importlib import import_module

import numpy as np

from depth_sr_ros.messages.types import Message


@cache
def ros_class(message_type: str) -> type:
    """The rclpy class of a type such as "sensor_msgs/msg/Image"."""
    package, _, name = message_type.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def to_ros(message: Message) -> Message:
    converted = ros_class(message.__msgtype__)()
    _fill(converted, message)
    return converted


def _fill(target: Message, source: Message) -> None:
    for name, value in vars(source).items():
        if name == "data":
            target.data.frombytes(value.data)  # assigning would check every byte in Python
        elif is_dataclass(value):
            _fill(getattr(target, name), value)
        elif isinstance(value, list):
            setattr(target, name, [to_ros(item) for item in value])
        else:
            setattr(target, name, value.tolist() if isinstance(value, np.ndarray) else value)
