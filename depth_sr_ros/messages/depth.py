"""Depth images (REP 117 and 118) to metres and back."""

from __future__ import annotations

import numpy as np
from numba import njit

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.compressed import decompress_depth
from depth_sr_ros.messages.images import decode_image, encode_image
from depth_sr_ros.messages.types import Header, Image, Message, is_compressed

DEPTH_ENCODINGS = ("16UC1", "mono16", "32FC1")
MILLIMETRE = 0.001
_SATURATED = 65535


def decode_depth(
    message: Message, unit: float = MILLIMETRE, byte_order: str = "auto"
) -> tuple[np.ndarray, str]:
    """An Image or CompressedImage as new (H, W) float32 metres, and the encoding that it had.

    No reading is NaN; -Inf (too close) and +Inf (too far) stay. `unit` is the metres per count of
    16-bit images. Float images are always in metres.
    """
    if is_compressed(message):
        pixels, encoding = decompress_depth(message)
    elif message.encoding in DEPTH_ENCODINGS:
        pixels, encoding = decode_image(message, byte_order)[..., 0], message.encoding
    else:
        raise InputError(
            f"a depth image must be 16UC1, mono16 or 32FC1, not {message.encoding[:40]!r}; "
            "is this the camera's colour or infrared topic?"
        )
    metres = pixels.astype(np.float32)
    if encoding == "32FC1":
        metres[(pixels <= 0) & (pixels != -np.inf)] = np.nan
    else:
        # Dividing rounds as a driver's own millimetres / 1000 does, so both encodings agree exactly.
        metres /= np.float32(1 / unit)
        metres[(pixels == 0) | (pixels == _SATURATED)] = np.nan
    return metres, encoding


def encode_depth(
    metres: np.ndarray, header: Header, encoding: str = "32FC1", unit: float = MILLIMETRE
) -> Image:
    """(H, W) metres as an Image. What is invalid or does not fit becomes 0 in 16 bits, never in float."""
    metres = np.ascontiguousarray(metres, np.float32)
    pixels = np.empty(metres.shape, np.float32 if encoding == "32FC1" else np.uint16)
    if encoding == "32FC1":
        _to_floats(metres.ravel(), pixels.ravel())
    else:
        _to_counts(metres.ravel(), np.float32(1 / unit), pixels.ravel())
    return encode_image(pixels, header, encoding)


@njit(cache=True, nogil=True)
def _to_floats(metres: np.ndarray, floats: np.ndarray) -> None:
    for at in range(len(metres)):
        value = metres[at]
        floats[at] = value if (value > 0) | (value == -np.inf) else np.float32(np.nan)


@njit(cache=True, nogil=True)
def _to_counts(metres: np.ndarray, counts_per_metre: np.float32, counts: np.ndarray) -> None:
    for at in range(len(metres)):
        count = np.rint(metres[at] * counts_per_metre)
        counts[at] = np.int32(count if (count > 0) & (count < _SATURATED) else np.float32(0))
