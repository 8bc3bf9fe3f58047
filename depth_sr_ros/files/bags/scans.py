"""Front-to-back readers for bag files whose index is missing or unusable.

A recorder writes the index last, so a crash or a full disk leaves none, and rosbags refuses the file.
Each scan yields the messages that are whole, then raises if the file ends early.
"""

from __future__ import annotations

import bz2
import io
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame
from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag1,
    ConnectionExtRosbag2,
    MessageDefinition,
    MessageDefinitionFormat,
)
from rosbags.rosbag1.reader import Header, RecordType
from rosbags.rosbag2.metadata import parse_qos
from rosbags.rosbag2.storage_mcap import get_qos, read_bytes, read_exact, read_string
from rosbags.typesys.msg import normalize_msgtype

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Record = tuple[Connection, int, bytes]  # the connection, nanoseconds, and the serialised message
NO_DEFINITION = MessageDefinition(MessageDefinitionFormat.NONE, "")
_FORMATS = {"ros2msg": MessageDefinitionFormat.MSG, "ros2idl": MessageDefinitionFormat.IDL}
_DECOMPRESSORS: dict[str, Any] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
_MAX_CHUNK_BYTES = 2 << 30
_MCAP_FOOTER, _MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 2, 3, 4, 5, 6


def _definition(encoding: str, text: str) -> MessageDefinition:
    return MessageDefinition(_FORMATS[encoding], text) if encoding in _FORMATS and text else NO_DEFINITION


def _unpacked(chunk: bytes, compression: str) -> BinaryIO:
    """As much of a chunk as there is: streaming decompressors accept a cut-off one."""
    if compression in ("", "none"):
        return io.BytesIO(chunk)
    return io.BytesIO(_DECOMPRESSORS[compression]().decompress(chunk, max_length=_MAX_CHUNK_BYTES))


def _size(stream: BinaryIO) -> int:
    position, size = stream.tell(), stream.seek(0, io.SEEK_END)
    stream.seek(position)
    return size


def _mcap_records(stream: BinaryIO) -> Iterator[tuple[int, BinaryIO]]:
    """Each record's opcode and content, with chunks opened."""
    end = _size(stream)
    while stream.tell() < end:
        opcode, length = struct.unpack("<BQ", stream.read(9))
        whole = length <= end - stream.tell()
        content = io.BytesIO(stream.read(min(length, end - stream.tell(), _MAX_CHUNK_BYTES)))
        if opcode == _MCAP_CHUNK:
            content.seek(28)
            compression = read_string(content)
            content.seek(8, io.SEEK_CUR)
            yield from _mcap_records(_unpacked(content.read(), compression))
        if not whole:
            raise EOFError("it ends in the middle of a record")
        yield opcode, content


def scan_mcap(path: Path) -> Iterator[Record]:
    schemas = {0: ("", NO_DEFINITION)}
    channels: dict[int, Connection] = {}
    with path.open("rb") as file:
        if file.read(8) != b"\x89MCAP0\r\n":
            raise ValueError("it is not an MCAP file")
        for opcode, content in _mcap_records(file):
            if opcode == _MCAP_SCHEMA:
                (key,) = struct.unpack("<H", content.read(2))
                schemas[key] = read_string(content), _definition(read_string(content), read_string(content))
            elif opcode == _MCAP_CHANNEL:
                key, schema = struct.unpack("<HH", content.read(4))
                topic, serialization = read_string(content), read_string(content)
                extra = ConnectionExtRosbag2(serialization, get_qos(read_bytes(content)))
                channels[key] = Connection(key, topic, *schemas[schema], "", 0, extra, None)
            elif opcode == _MCAP_MESSAGE:
                key, _, time, _ = struct.unpack("<HIQQ", content.read(22))
                yield channels[key], time, content.read()
            elif opcode == _MCAP_FOOTER:
                return
    raise EOFError("it ends without a footer")


def _ros1_records(stream: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    """Each record's header and data, with chunks opened."""
    end = _size(stream)
    while stream.tell() < end:
        header = Header.read(stream)
        (length,) = struct.unpack("<I", stream.read(4))
        if header.get_uint8("op") != RecordType.CHUNK:
            yield header, read_exact(stream, length)
        else:
            # The chunk that was being written still has the length 0 that it was opened with.
            chunk = stream.read(min(length or end, _MAX_CHUNK_BYTES))
            yield from _ros1_records(_unpacked(chunk, header.get_string("compression")))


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
                definition = _definition("ros2msg", fields.get_string("message_definition"))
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
                name: _definition(encoding, text) for name, encoding, text in database.execute(query)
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


SCANS = {".mcap": scan_mcap, ".db3": scan_sqlite3, ".bag": scan_ros1}
