"""Front-to-back readers for ROS 1 and sqlite3 bag files whose index is missing or unusable.

A recorder writes the index last, so a crash or a full disk leaves none, and rosbags refuses the file.
Each scan yields the messages that are whole, then raises if the file ends early.
"""

from __future__ import annotations

import io
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag1,
    ConnectionExtRosbag2,
    MessageDefinition,
    MessageDefinitionFormat,
)
from rosbags.rosbag1.reader import Header, RecordType
from rosbags.rosbag2.metadata import parse_qos
from rosbags.rosbag2.storage_mcap import read_exact
from rosbags.typesys.msg import normalize_msgtype

from depth_sr_ros.files.bags.packing import unpack

Record = tuple[Connection, int, bytes]  # the connection, nanoseconds, and the serialised message
NO_DEFINITION = MessageDefinition(MessageDefinitionFormat.NONE, "")
_FORMATS = {
    "ros1msg": MessageDefinitionFormat.MSG,
    "ros2msg": MessageDefinitionFormat.MSG,
    "ros2idl": MessageDefinitionFormat.IDL,
    "omgidl": MessageDefinitionFormat.IDL,
}
_MAX_CHUNK_BYTES = 2 << 30


def definition_of(encoding: str, text: str) -> MessageDefinition:
    return MessageDefinition(_FORMATS[encoding], text) if encoding in _FORMATS and text else NO_DEFINITION


def size_of(stream: BinaryIO) -> int:
    position, size = stream.tell(), stream.seek(0, io.SEEK_END)
    stream.seek(position)
    return size


def _ros1_records(stream: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    """Each record's header and data, with chunks opened."""
    end = size_of(stream)
    while stream.tell() < end:
        header = Header.read(stream)
        (length,) = struct.unpack("<I", stream.read(4))
        if header.get_uint8("op") != RecordType.CHUNK:
            yield header, read_exact(stream, length)
        else:
            # The chunk that was being written still has the length 0 that it was opened with.
            chunk = stream.read(min(length or end, _MAX_CHUNK_BYTES))
            yield from _ros1_records(
                io.BytesIO(unpack(chunk, header.get_string("compression"), cut_off=True))
            )


def scan_ros1(path: Path) -> Iterator[Record]:
    connections: dict[int, Connection] = {}
    with path.open("rb") as file:
        if file.read(13) != b"#ROSBAG V2.0\n":
            raise ValueError("it is not a ROS 1 bag")
        for header, data in _ros1_records(file):
            if header.get_uint8("op") == RecordType.CONNECTION:
                key = header.get_uint32("conn")
                fields = Header.read(io.BytesIO(struct.pack("<I", len(data)) + data))
                msgtype = normalize_msgtype(fields.get_string("type"))
                definition = definition_of("ros1msg", fields.get_string("message_definition"))
                extra = ConnectionExtRosbag1(None, fields.get("latching") == b"1")
                topic = header.get_string("topic")
                connections[key] = Connection(key, topic, msgtype, definition, "", 0, extra, None)
            elif header.get_uint8("op") == RecordType.MSGDATA:
                yield connections[header.get_uint32("conn")], header.get_time("time"), data
    raise EOFError("its index is missing")


def has_write_ahead_log(path: Path) -> bool:
    """Whether a recorder left messages beside this sqlite3 file that it never moved into it."""
    log = path.with_name(f"{path.name}-wal")
    return log.is_file() and log.stat().st_size > 0


def scan_sqlite3(path: Path) -> Iterator[Record]:
    mode = "mode=ro" if has_write_ahead_log(path) else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        database.row_factory = sqlite3.Row
        database.execute("PRAGMA writable_schema=ON")  # opens a file that is shorter than its header says
        definitions = {}
        if database.execute("PRAGMA table_info(message_definitions)").fetchall():
            query = "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions"
            definitions = {
                name: definition_of(encoding, text) for name, encoding, text in database.execute(query)
            }
        topics = {}
        for row in map(dict, database.execute("SELECT * FROM topics")):
            extra = ConnectionExtRosbag2(
                row["serialization_format"], parse_qos(row.get("offered_qos_profiles", ""))
            )
            definition, digest = (
                definitions.get(row["type"], NO_DEFINITION),
                row.get("type_description_hash", ""),
            )
            topics[row["id"]] = Connection(
                row["id"], row["name"], row["type"], definition, digest, 0, extra, None
            )
        # One row a query: a cursor reads ahead, and would lose a whole row to the cut one after it.
        query, last = (
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1",
            -1,
        )
        while message := database.execute(query, (last,)).fetchone():
            last = message["id"]
            yield topics[message["topic_id"]], message["timestamp"], message["data"]
