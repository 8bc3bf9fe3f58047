"""MCAP files, with channels of any encoding.

rosbags reads only ROS 2 channels. It and the mcap library both unpack a chunk to any size, and give
nothing of a chunk that is cut off.
"""

from __future__ import annotations

import heapq
import io
import struct
import zlib
from collections.abc import Callable, Collection, Iterator
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rosbags.interfaces import Connection, ConnectionExtRosbag1, ConnectionExtRosbag2, MessageDefinition
from rosbags.rosbag2.storage_mcap import get_qos, read_bytes, read_string
from rosbags.typesys.msg import normalize_msgtype

from depth_sr_ros.files.bags.packing import unpack
from depth_sr_ros.files.bags.scans import NO_DEFINITION, Record, definition_of, size_of

_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _CHUNK_INDEX, _STATISTICS = 2, 3, 4, 5, 6, 8, 11
_PREFIX = struct.Struct("<BQ")  # opcode and length
_ENDING = struct.Struct("<B8xQ12x8s")  # the footer's opcode, where the summary starts, and the magic
_LATCHED = b"latching\1\0\0\0001"  # an entry of a ROS 1 channel's metadata


def _records(stream: BinaryIO, inside_chunk: bool = False) -> Iterator[tuple[int, BinaryIO]]:
    """Each record's opcode and content. A chunk's records come before the chunk itself."""
    end = size_of(stream)
    while stream.tell() < end:
        opcode, length = _PREFIX.unpack(stream.read(_PREFIX.size))
        whole = length <= end - stream.tell()
        if whole or opcode == _CHUNK:
            content = io.BytesIO(stream.read(min(length, end - stream.tell())))
        if opcode == _CHUNK and not inside_chunk:
            (checksum,) = struct.unpack("<24xI", content.read(28))
            compression = read_string(content)
            content.seek(8, io.SEEK_CUR)
            chunk = unpack(content.read(), compression, cut_off=not whole)
            if whole and checksum and zlib.crc32(chunk) != checksum:
                raise ValueError("a chunk fails its checksum")
            yield from _records(io.BytesIO(chunk), inside_chunk=True)
        if not whole:
            raise EOFError("it ends in the middle of a record")
        yield opcode, content


class _Channels(dict[int, Connection]):
    """The channels declared so far, by id."""

    def __init__(self) -> None:
        super().__init__()
        self._schemas: dict[int, tuple[str, MessageDefinition]] = {0: ("", NO_DEFINITION)}

    def read(self, opcode: int, content: BinaryIO) -> None:
        if opcode == _SCHEMA:
            (key,) = struct.unpack("<H", content.read(2))
            name, encoding = read_string(content), read_string(content)
            # Protobuf's and FlatBuffers' schemas are binary, and of no use here.
            self._schemas[key] = name, definition_of(encoding, read_bytes(content).decode(errors="replace"))
        elif opcode == _CHANNEL:
            key, schema = struct.unpack("<HH", content.read(4))
            topic, serialization, metadata = read_string(content), read_string(content), read_bytes(content)
            msgtype, definition = self._schemas[schema]
            extra: ConnectionExtRosbag1 | ConnectionExtRosbag2
            if serialization == "ros1":
                extra = ConnectionExtRosbag1(None, _LATCHED in metadata)
            else:
                extra = ConnectionExtRosbag2(serialization, get_qos(metadata))
            if serialization in ("ros1", "cdr") and msgtype:
                msgtype = msgtype.replace("::", "/")
                msgtype = normalize_msgtype(msgtype) if msgtype.count("/") == 1 else msgtype
            self[key] = Connection(key, topic, msgtype, definition, "", 0, extra, None)

    def message(self, content: BinaryIO) -> Record:
        key, time = struct.unpack("<H4xQ8x", content.read(22))
        return self[key], time, content.read()


def scan_mcap(path: Path) -> Iterator[Record]:
    """The whole messages from front to back, for a file with no usable index. Raises if it ends early."""
    channels = _Channels()
    with path.open("rb") as file:
        if file.read(len(_MAGIC)) != _MAGIC:
            raise ValueError("it is not an MCAP file")
        for opcode, content in _records(file):
            channels.read(opcode, content)
            if opcode == _MESSAGE:
                yield channels.message(content)
            elif opcode == _FOOTER and file.read(len(_MAGIC)) == _MAGIC:
                return
    raise EOFError("it ends without a footer")


class _Chunk(NamedTuple):
    first_time: int
    offset: int
    channels: frozenset[int]  # empty if it was recorded without a message index


class IndexedMcap:
    """Reads only the chunks that hold a wanted channel. Raises if the file has no usable index."""

    def __init__(self, path: Path, note_damage: Callable[[Exception], None]) -> None:
        self._path, self._note_damage = path, note_damage
        self._channels = _Channels()
        self._chunks: list[_Chunk] = []
        counts: dict[int, int] = {}
        for opcode, content in self._summary():
            self._channels.read(opcode, content)
            if opcode == _CHUNK_INDEX:
                first_time, offset = struct.unpack("<Q8xQ8x", content.read(32))
                keys = frozenset(key for (key,) in struct.iter_unpack("<H8x", read_bytes(content)))
                self._chunks.append(_Chunk(first_time, offset, keys))
            elif opcode == _STATISTICS:
                content.seek(42)
                counts = dict(struct.iter_unpack("<HQ", read_bytes(content)))
        if not (self._chunks and counts and counts.keys() <= self._channels.keys()):
            raise ValueError("its summary is not complete")
        self.connections = [
            each._replace(msgcount=counts.get(key, 0)) for key, each in self._channels.items()
        ]

    def messages(self, connections: Collection[Connection]) -> Iterator[Record]:
        """In order of time, though chunks may overlap. A damaged chunk costs only its own messages."""
        wanted, arrivals = {connection.id for connection in connections}, count()
        waiting: list[tuple[int, int, Record]] = []
        with self._path.open("rb") as file:
            for chunk in sorted(self._chunks):
                while waiting and waiting[0][0] <= chunk.first_time:
                    yield heapq.heappop(waiting)[-1]
                if chunk.channels & wanted or not chunk.channels:
                    for record in self._messages_in(file, chunk):
                        if record[0].id in wanted:
                            heapq.heappush(waiting, (record[1], next(arrivals), record))
        yield from (record for *_, record in sorted(waiting))

    def _messages_in(self, file: BinaryIO, chunk: _Chunk) -> Iterator[Record]:
        try:
            file.seek(chunk.offset)
            if file.read(1) != bytes([_CHUNK]):
                raise ValueError("a chunk is not where the index says")
            file.seek(chunk.offset)
            for opcode, content in _records(file):
                if opcode == _CHUNK:
                    return
                if opcode == _MESSAGE:
                    yield self._channels.message(content)
        except Exception as error:  # damaged bytes surface as any error of any decoder
            self._note_damage(error)

    def _summary(self) -> Iterator[tuple[int, BinaryIO]]:
        with self._path.open("rb") as file:
            file.seek(-_ENDING.size, io.SEEK_END)
            opcode, start, magic = _ENDING.unpack(file.read())
            if (opcode, magic) != (_FOOTER, _MAGIC) or not start:
                raise ValueError("it has no summary")
            file.seek(start)
            for opcode, content in _records(file):
                if opcode == _FOOTER:
                    return
                yield opcode, content
