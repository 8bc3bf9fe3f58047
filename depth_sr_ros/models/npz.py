"""NPZ archives, read with no unpickling and with no more memory than their size accounts for."""

from __future__ import annotations

import math
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from depth_sr_ros.errors import InputError

MAX_BYTES = 2 << 30
_ALWAYS_ALLOWED_BYTES = 64 << 20
_MAX_RATIO = 100  # weights shrink a few times at most, and cost volumes about ten


class Member(NamedTuple):
    entry: zipfile.ZipInfo
    shape: tuple[int, ...]


def check_unpacked_size(entries: list[zipfile.ZipInfo], file: Path) -> None:
    unpacked = sum(each.file_size for each in entries)
    most = min(MAX_BYTES, max(_ALWAYS_ALLOWED_BYTES, _MAX_RATIO * file.stat().st_size))
    if unpacked > most:
        raise InputError(f"it unpacks to {unpacked >> 20} MiB, over the limit of {most >> 20} for its size")


def members(archive: zipfile.ZipFile) -> dict[str, Member]:
    """The arrays by name, from their headers alone. A damaged archive raises any kind of error."""
    found = {}
    for entry in archive.infolist():
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("it is not compressed as numpy does it")  # zipfile unpacks the others unbounded
        with archive.open(entry) as stream:
            is_first_version = np.lib.format.read_magic(stream) == (1, 0)
            read_header = (
                np.lib.format.read_array_header_1_0
                if is_first_version
                else np.lib.format.read_array_header_2_0
            )
            shape, _, dtype = read_header(stream)
        if math.prod(shape) * max(dtype.itemsize, 1) > entry.file_size:
            raise InputError(
                f"{entry.filename[:40]} claims the shape {shape}, but has {entry.file_size} bytes"
            )
        found[entry.filename.removesuffix(".npy")] = Member(entry, shape)
    return found


def read_member(archive: zipfile.ZipFile, member: Member) -> np.ndarray:
    with archive.open(member.entry) as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)
