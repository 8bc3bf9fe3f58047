"""Encoded pictures, from messages and files alike, checked before OpenCV allocates anything for them."""

from __future__ import annotations

import io
import struct
import warnings
import zlib

import cv2
import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.limits import MAX_PIXELS, check_size

PNG_START = b"\x89PNG\r\n\x1a\n"
JPEG_START = b"\xff\xd8"
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_CHUNK_HEAD = struct.Struct(">I4s")  # a PNG chunk's length and type; its data and a checksum follow
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT", b"IEND")
_TIFF_SIZE_TAGS, _TIFF_TILE_TAGS = (257, 256), (323, 322)  # height, width
_OTHER_FORMATS = ("JPEG", "PPM", "BMP", "WEBP", "JPEG2000")


def decode_pixels(data: bytes, flags: int = cv2.IMREAD_UNCHANGED, most: int = MAX_PIXELS) -> np.ndarray:
    """(H, W) or (H, W, channels) pixels of a PNG, TIFF, JPEG, PGM or the like.

    `flags` are those of cv2.imread. A picture of over `most` pixels is refused.
    """
    if data.startswith(PNG_START):
        data = _sound_png(data, most)
    else:
        for height, width in _claimed_sizes(data):
            check_size(height, width, most)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError("the picture is damaged or cut short")
    return pixels


def _sound_png(data: bytes, most: int) -> bytes:
    """Only the chunks that hold pixels. OpenCV believes any chunk's length, and unpacks text chunks too."""
    view, at, kind = memoryview(data), len(PNG_START), b""
    kept = [view[:at]]
    while kind != b"IEND":
        length, kind = _CHUNK_HEAD.unpack_from(data, at) if at + _CHUNK_HEAD.size <= len(data) else (0, b"")
        end = at + _CHUNK_HEAD.size + length + 4
        if end > len(data):
            raise InputError("the PNG is damaged or cut short")
        if kind == b"IHDR" and length >= 8:
            width, height = struct.unpack_from(">II", data, at + _CHUNK_HEAD.size)
            check_size(height, width, most)
        if kind in _PIXEL_CHUNKS:
            # libpng checks this too, but says so on stderr, for every frame.
            if zlib.crc32(view[at + 4 : end - 4]) != int.from_bytes(view[end - 4 : end], "big"):
                raise InputError("the PNG is damaged: it fails its checksum")
            kept.append(view[at:end])
        at = end
    return b"".join(kept)


def _claimed_sizes(data: bytes) -> list[tuple[int, int]]:
    """Height and width of the picture and, in a tiled TIFF, of a tile."""
    from PIL import Image, TiffImagePlugin, UnidentifiedImageError  # most cameras never need it

    stream = io.BytesIO(data)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if not data.startswith(TIFF_STARTS):
                return [Image.open(stream, formats=_OTHER_FORMATS).size[::-1]]
            # By its tags, since Pillow opens no TIFF of doubles.
            tags = TiffImagePlugin.ImageFileDirectory_v2(data[: 16 if b"+" in data[:4] else 8])
            stream.seek(tags.next)
            tags.load(stream)
            pairs = [_TIFF_SIZE_TAGS, *([_TIFF_TILE_TAGS] if _TIFF_TILE_TAGS[0] in tags else [])]
            return [(int(tags[height]), int(tags[width])) for height, width in pairs]
    except Image.DecompressionBombError as error:
        raise InputError("the image claims hundreds of megapixels, far over the limit") from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"the data ({len(data)} bytes) is cut short, or is not a PNG, TIFF, PGM or other known picture"
        ) from error
    except Exception as error:  # a damaged header surfaces as any error of any parser
        raise InputError("the picture is damaged or cut short") from error
