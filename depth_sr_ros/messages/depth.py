"""Depth images (REP 117 and 118) to metres and back."""

from __future__ import annotations

import numpy as np
from numba import njit

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.compressed import decompress_depth, is_zstd
from depth_sr_ros.messages.images import decode_image, encode_image, layout_of, stated_encoding
from depth_sr_ros.messages.types import Header, Image, Message, is_compressed
from depth_sr_ros.messages.units import MILLIMETRE, SATURATED, implausible_median, stated_unit, to_metres

DEPTH_ENCODINGS = ("16UC1", "mono16", "32FC1")


def decode_depth(
    message: Message,
    unit: float | None = None,
    byte_order: str = "auto",
    *,
    offset: float = 0.0,
    float_unit: float | None = None,
) -> tuple[np.ndarray, str]:
    """An Image or CompressedImage as new (H, W) float32 metres, and the nearest of DEPTH_ENCODINGS.

    No reading is NaN; -Inf (too close) and +Inf (too far) stay. An integer count is `offset` + count x
    `unit` metres; by default the unit is the one that the recording states, or else a millimetre.
    A float is `float_unit` metres; by default one, and floats that look like millimetres are refused.
    """
    pixels, encoding = _stored_depth(message, byte_order)
    if pixels.dtype.kind != "f":
        metres = to_metres(pixels, unit or stated_unit(message), offset)
        return metres, "32FC1" if pixels.itemsize > 2 else "mono16" if encoding == "mono16" else "16UC1"
    metres = to_metres(pixels, float_unit)
    if float_unit is None and (median := implausible_median(metres)):
        raise InputError(
            f"the float depth lies around {median:.0f}, too far to be taken for metres; "
            "set float_unit (--unit in training) to 0.001 for millimetres, or to 1 for metres"
        )
    return metres, "32FC1"


def _stored_depth(message: Message, byte_order: str) -> tuple[np.ndarray, str]:
    if is_compressed(message) and not is_zstd(message):
        return decompress_depth(message)
    encoding = stated_encoding(message)
    layout = layout_of(encoding)
    if layout is None or layout[0].itemsize == 1 or layout[1] != 1 or "bayer" in encoding.lower():
        raise InputError(
            f"a depth image must be 16UC1, mono16, 32FC1 or another single channel of 16 bits or more, "
            f"not {encoding[:40]!r}; is this the camera's colour or infrared topic?"
        )
    return decode_image(message, byte_order)[..., 0], encoding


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
        counts[at] = np.int32(count if (count > 0) & (count < SATURATED) else np.float32(0))
