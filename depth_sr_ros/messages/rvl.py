"""Wilson's run-length, variable-length (RVL) depth code, as compressedDepth carries it."""

from __future__ import annotations

import struct

import numpy as np
from numba import njit

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.limits import check_size

_SIZE = struct.Struct("<II")  # width, height
_DAMAGED = -1


def decode_rvl(data: bytes) -> np.ndarray:
    """(H, W) uint16 from the size and the 32-bit words that follow it."""
    if len(data) < _SIZE.size:
        raise InputError("the RVL image is cut short")
    width, height = _SIZE.unpack_from(data)
    check_size(height, width)
    words = np.frombuffer(data, "<u4", (len(data) - _SIZE.size) // 4, _SIZE.size)
    pixels = np.zeros(height * width, np.uint16)
    if not _fill(words.astype(np.uint32), pixels):
        raise InputError(f"the {width}x{height} RVL image is damaged or cut short")
    return pixels.reshape(height, width)


@njit(cache=True, inline="always")
def _read_number(words: np.ndarray, nibble: int) -> tuple[int, int]:
    """The number that starts at index `nibble`, and the index after it."""
    number = shift = 0
    while nibble < 8 * len(words) and shift < 33:
        code = np.int64(words[nibble >> 3]) >> (28 - 4 * (nibble & 7))
        nibble += 1
        number |= int(code & 7) << shift
        if not code & 8:
            return number, nibble
        shift += 3
    return _DAMAGED, nibble


@njit(cache=True, nogil=True)
def _fill(words: np.ndarray, pixels: np.ndarray) -> bool:
    nibble = at = value = 0
    while at < len(pixels):
        zeros, nibble = _read_number(words, nibble)
        run, nibble = _read_number(words, nibble)
        if zeros == _DAMAGED or run == _DAMAGED or at + zeros + run > len(pixels):
            return False
        at += zeros
        for _ in range(run):
            zigzag, nibble = _read_number(words, nibble)
            if zigzag == _DAMAGED:
                return False
            value = (value + ((zigzag >> 1) ^ -(zigzag & 1))) & 0xFFFF
            pixels[at] = value
            at += 1
    return True
