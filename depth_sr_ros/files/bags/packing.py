"""Decompression within limits, so that a small file cannot fill the memory or the disk."""

from __future__ import annotations

import bz2
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame

from depth_sr_ros.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_UNPACKED_BYTES = 512 << 20  # of one message or chunk; a float cost volume of 1280x720x128 fits
MAX_FILE_RATIO = 1000  # for a file that unpacks to more than that; camera data shrinks 2 to 20 times
_KEPT_WHILE_MEASURING = 32 << 20
_STEP = 1 << 20
_OPENERS: dict[str, Any] = {"zstd": zstd.open, "lz4": lz4.frame.open, "bz2": bz2.open}


def _pieces(source: BinaryIO, compression: str) -> Iterator[bytes]:
    """Raises EOFError, after the pieces that are whole, if the data is cut off or damaged."""
    with _OPENERS[compression](source) as stream:
        try:
            while piece := stream.read1(_STEP):
                yield piece
        except (zstd.ZstdError, RuntimeError, OSError) as error:  # zstd's, lz4's and bz2's
            raise EOFError(f"its {compression} data does not unpack") from error


def unpack(data: bytes | memoryview, compression: str, cut_off: bool = False) -> bytes:
    """A message or chunk, decompressed. With `cut_off`, as much as there is of one that ends early."""
    if compression in ("", "none"):
        return bytes(data)
    if compression not in _OPENERS:
        raise InputError(f"the compression {compression[:20]!r} is not known")
    # The sizes in headers may be absent or false, so large data is measured before it is kept.
    size, kept = 0, []
    try:
        for piece in _pieces(io.BytesIO(data), compression):
            size += len(piece)
            if size > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"it unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB, the limit for a message"
                )
            if size <= _KEPT_WHILE_MEASURING:
                kept.append(piece)
    except EOFError:
        if not cut_off:
            raise
    if size <= _KEPT_WHILE_MEASURING:
        return b"".join(kept)
    with _OPENERS[compression](io.BytesIO(data)) as stream:
        return stream.read(size)


def unpack_file(packed: Path, plain: Path) -> bool:
    """Decompress a zstd file. Returns whether it was whole."""
    most = max(MAX_UNPACKED_BYTES, MAX_FILE_RATIO * packed.stat().st_size)
    with packed.open("rb") as source, plain.open("wb") as target:
        try:
            for piece in _pieces(source, "zstd"):
                if target.tell() > most:
                    raise InputError(
                        f"{packed} unpacks to over {MAX_FILE_RATIO} times its size, the limit; "
                        "if it is sound, unpack it with `zstd -d`"
                    )
                target.write(piece)
        except EOFError:
            return False
    return True
