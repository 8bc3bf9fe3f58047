"""The stored values of a picture or array file, whose format is told by its content."""

from __future__ import annotations

import os
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path

import cv2
import numpy as np

from depth_sr_ros.atomic import note_input
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.formats import UNREADABLE
from depth_sr_ros.messages.limits import MAX_FILE_PIXELS, check_size
from depth_sr_ros.messages.pictures import decode_pixels
from depth_sr_ros.models import npz

_PFM_HEADER = re.compile(rb"P([Ff])\s+(\d{1,9})\s+(\d{1,9})\s+([-+]?)[\d.eE+-]+[ \t]*\r?\n")
_EXR_START = b"\x76\x2f\x31\x01"
_MAX_EXR_BYTES = 1 << 30  # OpenEXR reads every channel of every part
_MAX_PICTURE_BYTES = 16 * MAX_FILE_PIXELS  # four channels of floats, uncompressed
_LARGEST_MATRIX = 4  # an array with a side this short, beside a larger one, is a pose or a camera matrix


def read_array(path: Path | str, flags: int = cv2.IMREAD_UNCHANGED, what: str = "") -> np.ndarray:
    """The values of a picture, PFM, EXR, NPY or NPZ file. `flags` are those of cv2.imread.

    Of several arrays or channels, the one named like `what` is taken, such as "depth".
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path} does not exist" if not path.exists() else f"{path} is not a file")
    if path.suffix.lower() in UNREADABLE:
        raise InputError(f"{path} {UNREADABLE[path.suffix.lower()]}")
    note_input(path)
    try:
        array = _decode(path, flags, what)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (PermissionError, MemoryError, ImportError):
        raise
    except Exception as error:  # damaged bytes surface as any error of any parser
        raise InputError(f"{path} is damaged or cut off, or is not an array of numbers") from error
    if array.dtype.kind not in "uif" or not array.size:
        raise InputError(f"{path} holds {array.size} values of type {array.dtype}, not an array of numbers")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _decode(path: Path, flags: int, what: str) -> np.ndarray:
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(np.lib.format.MAGIC_PREFIX):
        # Mapped, so that a header which promises too much fails without allocating it.
        mapped = np.lib.format.open_memmap(path, mode="r")
        _check_shape(mapped.shape)
        return np.array(mapped)
    if start.startswith(b"PK"):
        return _from_npz(path, what)
    if start.startswith(_EXR_START):
        return _from_exr(path, what)
    if path.stat().st_size > _MAX_PICTURE_BYTES:
        raise InputError(f"it is over {_MAX_PICTURE_BYTES >> 20} MiB, the limit for a picture")
    if start.startswith((b"Pf", b"PF")):
        return _from_pfm(path.read_bytes())
    return decode_pixels(path.read_bytes(), flags, MAX_FILE_PIXELS)


def _check_shape(shape: tuple[int, ...]) -> None:
    height, width, *_ = [*sorted(shape, reverse=True), 1, 1]
    check_size(height, width, MAX_FILE_PIXELS)


def _from_pfm(content: bytes) -> np.ndarray:
    """Only the sign of the header's scale is used. OpenCV divides by it, which spoils Middlebury's files."""
    header = _PFM_HEADER.match(content)
    if header is None:
        raise InputError("its PFM header is damaged or cut off")
    width, height, channels = int(header[2]), int(header[3]), 3 if header[1] == b"F" else 1
    check_size(height, width, MAX_FILE_PIXELS)
    count = height * width * channels
    if len(content) - header.end() < 4 * count:
        raise InputError(f"it is cut off: its header promises {width}x{height} pixels")
    values = np.frombuffer(content, "<f4" if header[4] == b"-" else ">f4", count, header.end())
    return values.reshape((height, width, 3) if channels == 3 else (height, width))[::-1].astype(np.float32)


def _from_npz(path: Path, what: str) -> np.ndarray:
    with zipfile.ZipFile(path) as archive:
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise InputError("it is a zip archive or a torch file, not numpy's NPZ")
        members = npz.members(archive)
        maps = [
            name
            for name, member in members.items()
            if len(members) == 1 or sum(side > _LARGEST_MATRIX for side in member.shape) >= 2
        ]
        exact = [name for name in members if what and name.lower() == what]
        chosen = exact or [name for name in maps if what and what in name.lower()] or maps
        if len(chosen) != 1:
            names = ", ".join(list(members)[:10]) or "none"
            raise InputError(f"it is not clear which of its arrays ({names}) is the {what or 'one to read'}")
        member = members[chosen[0]]
        _check_shape(member.shape)
        npz.check_unpacked_size([member.entry], path)
        return npz.read_member(archive, member)


def _from_exr(path: Path, what: str) -> np.ndarray:
    import OpenEXR  # OpenCV's wheels read EXR only behind a switch, and no longer do from version 5

    with _library_silenced():
        size = 0
        for part in OpenEXR.File(str(path), header_only=True).parts:
            first, last = (corner.astype(np.int64) for corner in part.header["dataWindow"])
            width, height = (last - first + 1).tolist()
            check_size(height, width, MAX_FILE_PIXELS)
            size += 4 * height * width * len(part.header["channels"])
        if size > _MAX_EXR_BYTES:
            raise InputError(f"its channels take over {_MAX_EXR_BYTES >> 30} GiB, the limit")
        parts = OpenEXR.File(str(path), separate_channels=True).parts
    planes = {name: each.pixels for part in parts for name, each in part.channels.items()}
    # Renderers name a pass as in ViewLayer.Depth.Z; its channels repeat one another.
    named = [name for name in planes if what and what in name.lower()]
    plain_z = [name for name in planes if name == "Z" and what == "depth"]
    chosen = [name for name in named or plain_z or planes if name.rpartition(".")[2] != "A"]
    # Some tools put the values in one colour, and leave the others black.
    chosen = [name for name in chosen if planes[name].any()] or chosen[:1]
    if len({name.rpartition(".")[0] for name in chosen}) != 1:
        names = ", ".join(list(planes)[:10])
        raise InputError(f"it is not clear which of its channels ({names}) is the {what or 'one to read'}")
    return np.dstack([planes[name] for name in chosen]) if len(chosen) > 1 else planes[chosen[0]]


@contextmanager
def _library_silenced() -> Iterator[None]:
    """OpenEXR prints its own lines about a damaged file, from Python and from C."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere, redirect_stdout(StringIO()):
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
