"""sensor_msgs/CompressedImage as image_transport's `compressed` and `compressedDepth` fill it."""

from __future__ import annotations

import struct

import cv2
import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.limits import check_size
from depth_sr_ros.messages.rvl import decode_rvl
from depth_sr_ros.messages.types import Message

_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PNG_HEADER = struct.Struct(">16xIIBB")  # width, height, bits, colour type
_PNG_GREY = 0
_JPEG_START = b"\xff\xd8"
_JPEG_FRAME_MARKERS = (0xC0, 0xC1, 0xC2)
_QUANTISATION = struct.Struct("<4xff")  # compressedDepth's A and B


def decompress_depth(message: Message) -> tuple[np.ndarray, str]:
    """The (H, W) pixels that were compressed, uint16 or float32 metres, and their encoding."""
    encoding, _, codec = (part.strip() for part in message.format.partition(";"))
    data = bytes(message.data)
    if "jp" in message.format.lower() or data.startswith(_JPEG_START):
        raise InputError("JPEG destroys depth; send it raw, as compressedDepth or as 16-bit PNG")
    if not codec.startswith("compressedDepth"):
        return _decode_png16(data), "mono16" if encoding == "mono16" else "16UC1"
    if encoding not in ("16UC1", "mono16", "32FC1"):
        raise InputError(f"compressedDepth must hold 16UC1, mono16 or 32FC1, not {encoding[:40]!r}")
    method = codec.removeprefix("compressedDepth").strip() or "png"
    if method not in ("png", "rvl"):
        raise InputError(f"compressedDepth must use png or rvl, not {method[:40]!r}")
    body = data[_QUANTISATION.size :]
    counts = decode_rvl(body) if method == "rvl" else _decode_png16(body)
    if encoding != "32FC1":
        return counts, encoding
    return _from_inverse_depth(counts, *_QUANTISATION.unpack_from(data)), encoding


def decode_picture(message: Message) -> np.ndarray:
    """A PNG or JPEG camera image as (H, W) uint8 or uint16 brightness."""
    data = bytes(message.data)
    height, width = _jpeg_size(data) if data.startswith(_JPEG_START) else _png_header(data)[:2]
    check_size(height, width)
    return _decode(data)


def _from_inverse_depth(counts: np.ndarray, a: float, b: float) -> np.ndarray:
    if not (0 < a < np.inf and np.isfinite(b)):
        raise InputError(f"the compressedDepth header is damaged: its quantisation is {a:g}, {b:g}")
    with np.errstate(divide="ignore", over="ignore"):
        metres = np.float32(a) / (counts - np.float32(b))
    metres[counts == 0] = np.nan
    return metres


def _png_header(data: bytes) -> tuple[int, int, int, int]:
    if len(data) < _PNG_HEADER.size or not data.startswith(_PNG_START):
        raise InputError(f"the compressed image is not a PNG ({len(data)} bytes)")
    if data.rfind(b"IEND") < 0:  # libpng would say so too, but on stderr and for every frame
        raise InputError("the PNG is cut short")
    width, height, bits, colour = _PNG_HEADER.unpack_from(data)
    return height, width, bits, colour


def _jpeg_size(data: bytes) -> tuple[int, int]:
    at = len(_JPEG_START)
    while at + 9 <= len(data) and data[at] == 0xFF:
        marker, length, height, width = struct.unpack_from(">xBHxHH", data, at)
        if marker in _JPEG_FRAME_MARKERS:
            return height, width
        at += 2 + length
    raise InputError("the JPEG is damaged: it states no size")


def _decode_png16(data: bytes) -> np.ndarray:
    height, width, bits, colour = _png_header(data)
    check_size(height, width)
    if (bits, colour) != (16, _PNG_GREY):
        kind = "grey" if colour == _PNG_GREY else "colour"
        raise InputError(f"depth needs a 16-bit grey PNG, but this one is {bits}-bit {kind}")
    return _decode(data)


def _decode(data: bytes) -> np.ndarray:
    try:
        pixels = cv2.imdecode(
            np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        )
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError("the compressed image is damaged or cut short")
    return pixels
