"""sensor_msgs/Image to numpy and back."""

from __future__ import annotations

import re

import cv2
import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.compressed import decode_picture
from depth_sr_ros.messages.limits import MAX_CHANNELS, check_size
from depth_sr_ros.messages.types import Header, Image, Message, is_compressed

_ELEMENTS = {"8U": "u1", "16U": "u2", "32F": "f4"}
_ELEMENT_NAMES = {np.dtype(code): name for name, code in _ELEMENTS.items()}
_NAMED_LAYOUTS = {
    "mono8": "8UC1",
    "mono16": "16UC1",
    "rgb8": "8UC3",
    "bgr8": "8UC3",
    "rgba8": "8UC4",
    "bgra8": "8UC4",
    "yuv422": "8UC2",
    "yuv422_yuy2": "8UC2",
}
_TO_GREY = {
    "rgb8": cv2.COLOR_RGB2GRAY,
    "bgr8": cv2.COLOR_BGR2GRAY,
    "8UC3": cv2.COLOR_BGR2GRAY,
    "rgba8": cv2.COLOR_RGBA2GRAY,
    "bgra8": cv2.COLOR_BGRA2GRAY,
    "yuv422": cv2.COLOR_YUV2GRAY_UYVY,
    "yuv422_yuy2": cv2.COLOR_YUV2GRAY_YUY2,
}
_GREY = ("mono8", "mono16", "8UC1", "16UC1")


def decode_image(message: Message, byte_order: str = "auto") -> np.ndarray:
    """An Image's pixels as (H, W, channels) in native byte order; a view of the message if possible.

    `byte_order` is "little" or "big" to overrule the message's `is_bigendian`.
    """
    layout = re.fullmatch(
        r"(8U|16U|32F)C([1-9][0-9]{0,8})", _NAMED_LAYOUTS.get(message.encoding, message.encoding)
    )
    if layout is None:
        raise InputError(f"the image encoding {message.encoding[:40]!r} is not supported")
    height, width, step, channels = message.height, message.width, message.step, int(layout[2])
    check_size(height, width)
    if channels > MAX_CHANNELS:
        raise InputError(f"the image has {channels} channels, over the limit of {MAX_CHANNELS}")
    big_endian = message.is_bigendian if byte_order == "auto" else byte_order == "big"
    element = np.dtype((">" if big_endian else "<") + _ELEMENTS[layout[1]])
    pixel_bytes = channels * element.itemsize
    described = f"{width}x{height} {message.encoding} image"
    if step < width * pixel_bytes:
        raise InputError(f"step is {step}, but a row of a {described} takes {width * pixel_bytes} bytes")
    if len(message.data) != height * step:
        raise InputError(
            f"the buffer holds {len(message.data)} bytes, but a {described} with step {step} "
            f"takes {height * step}"
        )
    strides = (step, pixel_bytes, element.itemsize)
    pixels = np.ndarray((height, width, channels), element, message.data, strides=strides)
    return np.require(pixels, _ELEMENTS[layout[1]], ["C_CONTIGUOUS", "ALIGNED"])


def encode_image(pixels: np.ndarray, header: Header, encoding: str | None = None) -> Image:
    """An Image that shares memory with uint8, uint16 or float32 `pixels`, (H, W) or (H, W, channels)."""
    height, width = pixels.shape[:2]
    data = np.ascontiguousarray(pixels).reshape(-1).view(np.uint8)
    encoding = encoding or f"{_ELEMENT_NAMES[pixels.dtype]}C{pixels.size // (height * width)}"
    return Image(header, height, width, encoding, 0, len(data) // height, data)


def decode_grey(message: Message, byte_order: str = "auto") -> np.ndarray:
    """A camera's Image or CompressedImage as (H, W) uint8 or uint16 brightness."""
    if is_compressed(message):
        return decode_picture(message)
    if message.encoding in _TO_GREY:
        return cv2.cvtColor(decode_image(message, byte_order), _TO_GREY[message.encoding])
    if message.encoding not in _GREY:
        known = ", ".join([*_GREY, *_TO_GREY])
        raise InputError(f"a stereo image must be one of {known}, not {message.encoding[:40]!r}")
    return decode_image(message, byte_order)[..., 0]


def decode_costs(message: Message, byte_order: str = "auto") -> np.ndarray:
    """A cost volume, sent as an Image of 8UC<D>, 16UC<D> or 32FC<D>, as (H, W, D)."""
    if message.encoding in _NAMED_LAYOUTS:
        raise InputError(f"a cost volume must be 8UC<D>, 16UC<D> or 32FC<D>, not {message.encoding}")
    return decode_image(message, byte_order)


def decode_map(message: Message, byte_order: str = "auto") -> np.ndarray:
    """A one-channel Image as a new (H, W) float32 array."""
    pixels = decode_image(message, byte_order)
    if pixels.shape[2] != 1:
        raise InputError(f"the image must have one channel, but it is {message.encoding}")
    return pixels[..., 0].astype(np.float32)
