"""The two places where the RealSense SDK's own recordings state their depth unit."""

from __future__ import annotations

import re
import struct
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress

from depth_sr_ros.files.bags.types import Serialised, deserialise
from depth_sr_ros.messages.limits import UNIT_LIMITS

_UNIT_OPTION = re.compile(r"(.*/)option/Depth[ _]Units/value")
_LENGTH, _FLOAT = struct.Struct("<I"), struct.Struct("<f")
# A ROS 1 Image is three fields of variable length: frame_id, encoding and data. These bytes precede each.
_BYTES_BEFORE_FIELDS = (12, 8, 5)


def _unit(value: float) -> float | None:
    rounded = float(f"{value:.6g}")  # 0.001 is 0.0010000000475 as a float32
    return rounded if UNIT_LIMITS[0] <= rounded <= UNIT_LIMITS[1] else None


def split_appended_unit(image: bytes) -> tuple[bytes, float | None]:
    """A ROS 1 Image without the float32 that the SDK appends undeclared, and that unit if it is one."""
    end = 0
    with suppress(struct.error):
        for fixed in _BYTES_BEFORE_FIELDS:
            end += fixed + _LENGTH.size + _LENGTH.unpack_from(image, end + fixed)[0]
        if len(image) == end + _FLOAT.size:
            return image[:end], _unit(*_FLOAT.unpack_from(image, end))
    return image, None


def depth_stream_of(topic: str) -> str | None:
    """If `topic` is a sensor's unit option, how the names of that sensor's depth topics start."""
    found = _UNIT_OPTION.fullmatch(topic)
    return f"{found[1]}Depth_" if found else None


class UnitHistory:
    """The unit option's values over time. They are Float32 in .bag files and String in .db3 files."""

    def __init__(self, messages: Iterable[tuple[int, Serialised]], msgtype: str) -> None:
        self._changes: list[tuple[int, float]] = []
        for time, data in messages:
            with suppress(ValueError, TypeError, KeyError, AttributeError):
                if unit := _unit(float(deserialise(data, msgtype).data)):
                    self._changes.append((time, unit))

    def at(self, time: int) -> float | None:
        """Metres per count at `time` nanoseconds."""
        latest = bisect_right(self._changes, time, key=lambda change: change[0]) - 1
        return self._changes[max(latest, 0)][1] if self._changes else None
