"""sensor_msgs/CompressedImage as image_transport's `compressed`, `compressedDepth` and `zstd` fill it."""

from __future__ import annotations

import struct
import zlib

import cv2
import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.limits import check_size
from depth_sr_ros.messages.pictures import JPEG_START, PNG_START, TIFF_STARTS, decode_pixels
from depth_sr_ros.messages.rvl import decode_rvl
from depth_sr_ros.messages.types import Image, Message
from depth_sr_ros.messages.units import SATURATED

_QUANTISATION = struct.Struct("<4xff")  # compressedDepth's A and B
_ZSTD_HEADER = struct.Struct("<IIBII")  # height, width, is_bigendian, step, and the encoding's length
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS
_MAX_PIXEL_BYTES = 8
_MAX_ROW_PADDING = 4096


def is_zstd(message: Message) -> bool:
    return getattr(message, "format", "").strip().lower() == "zstd"


def zstd_header(message: Message) -> tuple[Image, int]:
    """The Image that a `zstd` message describes, with no data yet, and where its pixels start."""
    if len(message.data) < _ZSTD_HEADER.size:
        raise InputError("the zstd image is cut short")
    height, width, big_endian, step, length = _ZSTD_HEADER.unpack(bytes(message.data[: _ZSTD_HEADER.size]))
    start = _ZSTD_HEADER.size + length
    encoding = bytes(message.data[_ZSTD_HEADER.size : start]).decode(errors="replace")
    return Image(message.header, height, width, encoding, big_endian, step, np.empty(0, np.uint8)), start


def inflate(message: Message) -> Image:
    """The Image in a message of the `zstd` transport, which in spite of its name uses zlib."""
    image, start = zstd_header(message)
    check_size(image.height, image.width)
    most = image.height * min(
        image.step or _MAX_PIXEL_BYTES * image.width,
        _MAX_PIXEL_BYTES * image.width + min(_MAX_ROW_PADDING, 8 * image.width),
    )
    inflater = zlib.decompressobj(_ZLIB_OR_GZIP)
    try:
        image.data = np.frombuffer(inflater.decompress(bytes(message.data[start:]), most + 1), np.uint8)
    except zlib.error as error:
        raise InputError("the zstd image is damaged") from error
    if not inflater.eof:
        raise InputError("the zstd image is cut short, or holds more than its header says")
    return image


def decompress_depth(message: Message) -> tuple[np.ndarray, str]:
    """The (H, W) pixels of `compressed` or `compressedDepth`, integers or floats, and their stated encoding.

    The content decides between the two, since `format` is often bare or empty.
    """
    encoding, _, codec = (part.strip() for part in message.format.partition(";"))
    data = bytes(message.data)
    body = data[_QUANTISATION.size :]
    if "jp" in message.format.lower() or data.startswith(JPEG_START + b"\xff"):
        raise InputError("JPEG destroys depth; send it raw, as compressedDepth or as 16-bit PNG")
    if data.startswith((PNG_START, *TIFF_STARTS)):
        pixels = _depth_picture(data)
        if encoding == "32FC1" and "compressedDepth" in codec and pixels.dtype.kind != "f":
            raise InputError("the float compressedDepth lacks its header, which says what its counts mean")
        return pixels, encoding
    if not ("compressedDepth" in codec or body.startswith(PNG_START)):
        return _depth_picture(data), encoding
    if encoding not in ("16UC1", "mono16", "32FC1"):
        raise InputError(f"compressedDepth must hold 16UC1, mono16 or 32FC1, not {encoding[:40]!r}")
    method = codec.rpartition("compressedDepth")[2].strip() or "png"
    if method not in ("png", "rvl") and not body.startswith(PNG_START):
        raise InputError(f"compressedDepth must use png or rvl, not {method[:40]!r}")
    counts = decode_rvl(body) if method == "rvl" and not body.startswith(PNG_START) else _depth_picture(body)
    if encoding != "32FC1":
        return counts, encoding
    return _from_inverse_depth(counts, *_QUANTISATION.unpack_from(data)), encoding


def decode_picture(message: Message) -> np.ndarray:
    """A PNG, JPEG or TIFF camera image as (H, W) uint8 or uint16 brightness."""
    pixels = decode_pixels(bytes(message.data), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"a stereo image must have 8 or 16 bits, but this one holds {pixels.dtype}")
    return pixels


def _from_inverse_depth(counts: np.ndarray, a: float, b: float) -> np.ndarray:
    if not (0 < a < np.inf and np.isfinite(b)):
        raise InputError(f"the compressedDepth header is damaged: its quantisation is {a:g}, {b:g}")
    with np.errstate(divide="ignore", over="ignore"):
        metres = np.float32(a) / (counts - np.float32(b))
    # The encoder divides by the depth, so on ARM a hole stored as 0.0 saturates.
    metres[(counts == 0) | (counts == SATURATED)] = np.nan
    return metres


def _depth_picture(data: bytes) -> np.ndarray:
    pixels = decode_pixels(data)
    if pixels.ndim != 2 or pixels.itemsize == 1:
        kind = f"{8 * pixels.itemsize}-bit {'grey' if pixels.ndim == 2 else 'colour'}"
        raise InputError(f"depth needs a 16-bit grey or a float picture, but this one is {kind}")
    return pixels
