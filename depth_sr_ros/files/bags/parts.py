"""The files that make up a bag, each opened in the best way that its state allows."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import yaml
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection

from depth_sr_ros.atomic import note_input
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags.mcap import IndexedMcap, scan_mcap
from depth_sr_ros.files.bags.packing import unpack, unpack_file
from depth_sr_ros.files.bags.scans import Record, has_write_ahead_log, scan_ros1, scan_sqlite3
from depth_sr_ros.files.formats import BAG_SUFFIXES, files_in, is_bag

Note = Callable[[str], None]
_SCANS = {".mcap": scan_mcap, ".db3": scan_sqlite3, ".bag": scan_ros1}
_ROS1_COMPRESSIONS = {function: name for name, function in rosbag1.reader.decompressors.items()}


def list_parts(path: Path, note: Note) -> list[Path]:
    """The bag's files in recording order."""
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not is_bag(path):
        raise InputError(f"{path} is not a bag: expected a .mcap, .db3 or .bag file, or a folder of them")
    if path.is_file():
        return [path]
    present = files_in(path, BAG_SUFFIXES)
    if all(".bag" in part.suffixes for part in present):
        return present
    try:
        metadata = yaml.safe_load((path / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
        listed = [path / Path(name).name for name in metadata["relative_file_paths"]]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        note(f"{path} has no readable metadata.yaml, so its recording may have been cut off")
        # A recorder that is stopped while it compresses a file leaves both forms.
        return [part for part in present if part.with_suffix("") not in present]
    for part in listed:
        if not part.is_file():
            note(f"{part} is missing from the bag")
    return [part for part in listed if part.is_file()] or present


class Part:
    """One bag file. Damage ends its messages early, and is told to `note`."""

    def __init__(self, path: Path, resources: ExitStack, note: Note) -> None:
        note_input(path)
        self._name, self._resources, self._note = path.name, resources, note
        self._path = self._decompressed(path) if path.suffix.lower() in (".zstd", ".zst") else path
        self.suffix = Path(self._path.name.lower().removesuffix(".active")).suffix
        if self.suffix == ".db3":
            self._path = self._whole_pages(self._path)
        self._indexed = self._open_index()
        self.connections = list(self._indexed.connections) if self._indexed else self._count_by_scanning()

    def records(self, connections: Collection[Connection]) -> Iterator[Record]:
        if not connections:
            return
        wanted = {connection.id for connection in connections}
        records = self._indexed.messages(connections) if self._indexed else _SCANS[self.suffix](self._path)
        yield from (record for record in self._until_damage(records) if record[0].id in wanted)

    def _until_damage(self, records: Iterator[Record]) -> Iterator[Record]:
        try:
            yield from records
        except Exception as error:  # damaged bytes surface as any error of any decoder
            self._note_damage(error)

    def _note_damage(self, error: Exception) -> None:
        self._note(f"{self._name} is cut off or damaged ({str(error).rstrip('.')})")

    def _scratch(self, name: str) -> Path:
        return Path(self._resources.enter_context(tempfile.TemporaryDirectory())) / name

    def _whole_pages(self, path: Path) -> Path:
        """sqlite3 pads a cut page with zeros, and would give messages that were never recorded."""
        with path.open("rb") as file:
            page = int.from_bytes(file.read(18)[16:], "big")
        size = path.stat().st_size
        if not page or size % page == 0:
            return path
        self._note(f"{self._name} is cut off or damaged (it ends in the middle of a page)")
        trimmed = shutil.copyfile(path, self._scratch(path.name))
        os.truncate(trimmed, size - size % page)
        return trimmed

    def _decompressed(self, path: Path) -> Path:
        plain = self._scratch(path.stem)
        if not unpack_file(path, plain):
            self._note(f"{path.name} is cut off or damaged (it does not decompress to its end)")
        return plain

    def _open_index(self) -> IndexedMcap | rosbag1.Reader | rosbag2.Reader | None:
        if has_write_ahead_log(self._path):
            return None  # rosbags would pass over the log in silence
        try:
            if self.suffix == ".mcap":
                return IndexedMcap(self._path, self._note_damage)
            reader = rosbag1.Reader(self._path) if self.suffix == ".bag" else rosbag2.Reader(self._path)
            reader.open()
        except PermissionError:
            raise
        except Exception:  # the scan finds out what is wrong, if anything is
            return None
        self._resources.callback(reader.close)
        if isinstance(reader, rosbag1.Reader):
            for position, chunk in reader.chunks.items():
                bounded = partial(unpack, compression=_ROS1_COMPRESSIONS[chunk.decompressor])
                reader.chunks[position] = chunk._replace(decompressor=bounded)
        return reader

    def _count_by_scanning(self) -> list[Connection]:
        found, counts = {}, Counter[int]()
        for connection, _, _ in self._until_damage(_SCANS[self.suffix](self._path)):
            found[connection.id] = connection
            counts[connection.id] += 1
        return [connection._replace(msgcount=counts[key]) for key, connection in found.items()]
