"""Writes a ROS 2 bag that appears whole or not at all."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection, ConnectionExtRosbag2, MessageDefinitionFormat
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.rosbag2.metadata import dump_qos_v8

from depth_sr_ros.atomic import atomic_output, refuse_existing
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags.reader import Entry, Topic
from depth_sr_ros.files.bags.types import describe, serialise, standard_types
from depth_sr_ros.files.formats import BAG_SUFFIXES

_METADATA_VERSION = 8  # version 9 spells QoS in a way that Humble cannot read


class BagWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[tuple[str, str], Connection] = {}

    def declare(self, topic: Topic) -> Connection:
        """List `topic` in the bag, even if no message follows."""
        key = topic.name, topic.msgtype
        if key not in self._connections:
            self._connections[key] = self._connect(topic)
        return self._connections[key]

    def copy(self, entry: Entry) -> None:
        self._writer.write(self.declare(entry.topic), entry.time, entry.data)

    def write(self, name: str, time: int, message: Any) -> None:
        """Add a message of a standard type, recorded at `time` nanoseconds."""
        msgtype = message.__msgtype__
        if (name, msgtype) not in self._connections:
            self.declare(Topic(name, msgtype, *describe(msgtype, standard_types())))
        self._writer.write(self._connections[name, msgtype], time, serialise(message))

    def _connect(self, topic: Topic) -> Connection:
        # Not Writer.add_connection: it demands a hash, and Humble's bags have none for a robot's own types.
        writer, definition = self._writer, topic.definition
        assert writer.storage
        if definition.format == MessageDefinitionFormat.NONE:
            definition = definition._replace(format=MessageDefinitionFormat.MSG)
        number, extra = len(writer.connections) + 1, ConnectionExtRosbag2(topic.serialization, topic.qos)
        connection = Connection(number, topic.name, topic.msgtype, definition, topic.digest, 0, extra, writer)
        if all(other.msgtype != topic.msgtype for other in writer.connections):
            writer.storage.add_msgtype(connection)
        writer.storage.add_connection(connection, dump_qos_v8(topic.qos))
        writer.connections.append(connection)
        writer.counts[number] = 0
        return connection


def sqlite3_can_write(path: Path) -> bool:
    """rosbags hands the path to sqlite3 as a URI, where these characters would name another file."""
    return not set("?#%") & set(str(path))


def check_bag_output(path: Path, overwrite: bool) -> None:
    """Raise unless a bag may be written at `path`. Only a folder with nothing but a bag is replaced."""
    refuse_existing(path, overwrite)
    if path.is_file():
        raise InputError(f"{path} is a file, but the output is a ROS 2 bag, which is a folder")
    if path.is_dir():
        inside = list(path.iterdir())
        own = [file for file in inside if file.name.endswith(BAG_SUFFIXES) and file.is_file()]
        if inside and {*own, path / "metadata.yaml"} != set(inside):
            raise InputError(f"{path} holds more than a ROS 2 bag, so --overwrite leaves it alone")


@contextmanager
def write_bag(path: Path, storage: str = "mcap", overwrite: bool = False) -> Iterator[BagWriter]:
    """A new bag folder at `path`, with "mcap" or "sqlite3" storage."""
    check_bag_output(path, overwrite)
    if storage == "sqlite3" and not sqlite3_can_write(path):
        raise InputError(f"a sqlite3 bag's path cannot hold ?, # or %; rename {path} or pass --storage mcap")
    plugin = StoragePlugin[storage.upper()]
    try:
        with (
            atomic_output(path, overwrite) as draft,
            Writer(draft, version=_METADATA_VERSION, storage_plugin=plugin) as writer,  # type: ignore[arg-type]
        ):
            yield BagWriter(writer)
    except sqlite3.OperationalError as error:  # such as a full disk
        raise InputError(f"cannot write {path}: {error}") from error
