"""One view of every kind of bag: ROS 2 topics with serialised ROS 2 messages."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.convert.converter import LATCH
from rosbags.interfaces import Connection, ConnectionExtRosbag1, MessageDefinition, Qos

from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags import realsense
from depth_sr_ros.files.bags.packing import unpack
from depth_sr_ros.files.bags.parts import Part, list_parts
from depth_sr_ros.files.bags.types import Ros1Converter, Serialised, describe, deserialise, standard_types
from depth_sr_ros.messages.types import IMAGE

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
Convert = Callable[[Serialised], Serialised]


@dataclass(eq=False)
class Topic:
    """A topic, with all that is needed to write it to another bag."""

    name: str
    msgtype: str
    definition: MessageDefinition
    digest: str
    serialization: str = "cdr"
    qos: list[Qos] = field(default_factory=list)
    count: int = 0

    @property
    def is_ros(self) -> bool:
        """False for the protobuf, JSON and other channels that an MCAP file may hold too."""
        return self.serialization == "cdr"


class Entry(NamedTuple):
    topic: Topic
    time: int  # of recording, in nanoseconds
    data: Serialised
    depth_unit: float | None = None  # metres per count, where the recording states it

    def message(self) -> Any:
        """The deserialised message. Raises InputError if it is damaged."""
        message = deserialise(self.data, self.topic.msgtype)
        if self.depth_unit:
            message.depth_unit = self.depth_unit  # see messages.units.stated_unit
        return message


def _decompressed(data: Serialised) -> Serialised:
    # CDR starts with a zero byte, so this needs no metadata.yaml, which a cut-off bag lacks.
    return unpack(data, "zstd") if data[:4] == _ZSTD_MAGIC else data


class Bag(ExitStack):
    """An open bag, for a `with` block. What could not be read is described in `problems`."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.problems: list[str] = []
        self._topics: dict[tuple[str, str], Topic] = {}
        self._converter = Ros1Converter()
        self._units: dict[Topic, realsense.UnitHistory] = {}
        with ExitStack() as resources:
            self._parts = [Part(part, resources, self._note) for part in list_parts(path, self._note)]
            self._routes = [self._routes_of(part) for part in self._parts]
            if not any(topic.count for topic in self.topics):
                raise InputError("; ".join([f"{path} holds no readable message", *self.problems]))
            self._units = self._read_units()
            self.push(resources.pop_all())
        self.is_sqlite3 = self._parts[0].suffix == ".db3"

    @property
    def topics(self) -> list[Topic]:
        return list(self._topics.values())

    def entries(self, topics: Collection[Topic] | None = None) -> Iterator[Entry]:
        """The messages of `topics`, or of all topics, in recording order and in constant memory."""
        for part, routes in zip(self._parts, self._routes, strict=True):
            readable = [connection for connection in part.connections if connection.id in routes]
            wanted = [each for each in readable if topics is None or routes[each.id][0] in topics]
            for connection, time, data in part.records(wanted):
                topic, convert = routes[connection.id]
                unit = self._units[topic].at(time) if topic in self._units else None
                if topic.msgtype == IMAGE and isinstance(connection.ext, ConnectionExtRosbag1):
                    data, appended = realsense.split_appended_unit(data)
                    unit = appended or unit
                try:
                    entry = Entry(topic, time, convert(data), unit)
                except Exception as error:  # damaged bytes surface as any error of any decoder
                    cause = f" ({error})" if isinstance(error, InputError) else ""
                    self._note(f"damaged messages on {topic.name} are left out{cause}")
                    continue
                yield entry

    def _read_units(self) -> dict[Topic, realsense.UnitHistory]:
        units: dict[Topic, realsense.UnitHistory] = {}
        for option in self.topics:
            if stream := realsense.depth_stream_of(option.name):
                stated = ((each.time, each.data) for each in self.entries([option]))
                history = realsense.UnitHistory(stated, option.msgtype)
                units |= {topic: history for topic in self.topics if topic.name.startswith(stream)}
        return units

    def _note(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    def _routes_of(self, part: Part) -> dict[int, tuple[Topic, Convert]]:
        routes = {}
        for connection in part.connections:
            try:
                routes[connection.id] = self._add(connection)
            except Exception:  # a damaged definition fails anywhere in rosbags' parser and code generator
                self._note(f"{connection.topic} is left out: its message definition cannot be parsed")
        return routes

    def _add(self, connection: Connection) -> tuple[Topic, Convert]:
        name, extra = connection.topic, connection.ext
        if isinstance(extra, ConnectionExtRosbag1):
            name = "/" + name.lstrip("/")
            msgtype, convert = self._converter(connection)
            topic = Topic(name, msgtype, *describe(msgtype, self._converter.store))
            profiles = LATCH if extra.latching or name == "/tf_static" else []
        else:
            msgtype, convert, profiles = connection.msgtype, _decompressed, extra.offered_qos_profiles
            described = connection.msgdef, connection.digest
            if not connection.msgdef.data and msgtype in standard_types().fielddefs:
                described = describe(msgtype, standard_types())
            topic = Topic(name, msgtype, *described, extra.serialization_format)
        topic = self._topics.setdefault((name, msgtype), topic)
        topic.qos += [profile for profile in profiles if profile not in topic.qos]
        topic.count += connection.msgcount
        return topic, convert
