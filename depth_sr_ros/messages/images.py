"""sensor_msgs/Image to numpy and back."""

from __future__ import annotations

import re
from contextlib import suppress

import cv2
import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.compressed import decode_picture, inflate, is_zstd, zstd_header
from depth_sr_ros.messages.limits import MAX_CHANNELS, check_size
from depth_sr_ros.messages.types import Header, Image, Message, is_compressed

_ELEMENTS = {"8U": "u1", "8S": "i1", "16U": "u2", "16S": "i2", "32U": "u4", "32S": "i4"}
_ELEMENTS |= {"16F": "f2", "32F": "f4", "64F": "f8"}
_ELEMENT_NAMES = {np.dtype(code): name for name, code in _ELEMENTS.items()}
# OpenCV names a Bayer pattern by its second row, and ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2GRAY,
    "bggr": cv2.COLOR_BayerRG2GRAY,
    "gbrg": cv2.COLOR_BayerGR2GRAY,
    "grbg": cv2.COLOR_BayerGB2GRAY,
}
# In lower case: each name's layout, and the conversion to brightness if it needs one.
_NAMED: dict[str, tuple[str, int | None]] = {
    **dict.fromkeys(("mono8", "y8"), ("8UC1", None)),
    **dict.fromkeys(("mono16", "y16", "z16"), ("16UC1", None)),
    **dict.fromkeys(("yuv422", "uyvy"), ("8UC2", cv2.COLOR_YUV2GRAY_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv", "yuy2"), ("8UC2", cv2.COLOR_YUV2GRAY_YUY2)),
}
for _bits in (8, 16):
    _NAMED |= {
        f"rgb{_bits}": (f"{_bits}UC3", cv2.COLOR_RGB2GRAY),
        f"bgr{_bits}": (f"{_bits}UC3", cv2.COLOR_BGR2GRAY),
        f"rgba{_bits}": (f"{_bits}UC4", cv2.COLOR_RGBA2GRAY),
        f"bgra{_bits}": (f"{_bits}UC4", cv2.COLOR_BGRA2GRAY),
        **{f"bayer_{pattern}{_bits}": (f"{_bits}UC1", code) for pattern, code in _BAYER.items()},
    }
_PLANAR = ("nv12", "nv21", "nv24")  # the brightness plane comes first
_BY_CHANNELS = {1: None, 3: cv2.COLOR_BGR2GRAY, 4: cv2.COLOR_BGRA2GRAY}  # cv_bridge's passthrough


def layout_of(encoding: str) -> tuple[np.dtype, int] | None:
    """The element type and channel count that an encoding names; None if it is not known."""
    name = encoding.strip().lower()
    found = re.fullmatch(r"(\d+[USF])(?:C([1-9][0-9]{0,8})?)?", _NAMED.get(name, (name,))[0].upper())
    return (np.dtype(_ELEMENTS[found[1]]), int(found[2] or 1)) if found and found[1] in _ELEMENTS else None


def stated_encoding(message: Message) -> str:
    """The encoding that an Image or CompressedImage gives for its pixels, without unpacking them."""
    if is_zstd(message):
        with suppress(InputError):
            return zstd_header(message)[0].encoding
    return message.format.partition(";")[0].strip() if is_compressed(message) else message.encoding


def decode_image(message: Message, byte_order: str = "auto") -> np.ndarray:
    """An Image's pixels as (H, W, channels) in native byte order; a view of the message if possible.

    `byte_order` is "little" or "big" to overrule the message's `is_bigendian`.
    """
    if is_compressed(message):
        if not is_zstd(message):
            raise InputError(f"this image must be raw or zstd, not {message.format[:40]!r}")
        message = inflate(message)
    layout = layout_of(message.encoding)
    if layout is None:
        raise InputError(f"the image encoding {message.encoding[:40]!r} is not supported")
    height, width, (native, channels) = message.height, message.width, layout
    check_size(height, width)
    if channels > MAX_CHANNELS:
        raise InputError(f"the image has {channels} channels, over the limit of {MAX_CHANNELS}")
    big_endian = message.is_bigendian if byte_order == "auto" else byte_order == "big"
    element = native.newbyteorder(">" if big_endian else "<")
    pixel_bytes = channels * element.itemsize
    strides = (_row_step(message, width * pixel_bytes), pixel_bytes, element.itemsize)
    pixels = np.ndarray((height, width, channels), element, message.data, strides=strides)
    return np.require(pixels, native, ["C_CONTIGUOUS", "ALIGNED"])


def _row_step(image: Message, row_bytes: int) -> int:
    step, size = image.step, len(image.data)
    if step in (0, image.width) and size == image.height * row_bytes:
        return row_bytes  # left empty, or given in pixels
    described = f"{image.width}x{image.height} {image.encoding} image"
    if step < row_bytes:
        raise InputError(f"step is {step}, but a row of a {described} takes {row_bytes} bytes")
    # A view cut out of a larger image has no padding after its last row.
    if size not in (image.height * step, (image.height - 1) * step + row_bytes):
        raise InputError(
            f"the buffer holds {size} bytes, but a {described} with step {step} takes {image.height * step}"
        )
    return step


def encode_image(pixels: np.ndarray, header: Header, encoding: str | None = None) -> Image:
    """An Image that shares memory with uint8, uint16 or float32 `pixels`, (H, W) or (H, W, channels)."""
    height, width = pixels.shape[:2]
    data = np.ascontiguousarray(pixels).reshape(-1).view(np.uint8)
    encoding = encoding or f"{_ELEMENT_NAMES[pixels.dtype]}C{pixels.size // (height * width)}"
    return Image(header, height, width, encoding, 0, len(data) // height, data)


def decode_grey(message: Message, byte_order: str = "auto") -> np.ndarray:
    """A camera's Image or CompressedImage as (H, W) uint8 or uint16 brightness."""
    if is_zstd(message):
        message = inflate(message)
    if is_compressed(message):
        return decode_picture(message)
    name = message.encoding.strip().lower()
    if name in _PLANAR:
        # Drivers disagree on whether `step` counts the colour planes, but the buffer's size tells.
        step = int(len(message.data) / (3 if name == "nv24" else 1.5)) // max(message.height, 1)
        plane = message.data[: message.height * step]
        message = Image(message.header, message.height, message.width, "mono8", 0, step, plane)
    pixels = decode_image(message, byte_order)
    if pixels.dtype not in (np.uint8, np.uint16) or not (name in _NAMED or pixels.shape[2] in _BY_CHANNELS):
        raise InputError(
            f"a stereo image must be 8- or 16-bit grey, colour, YUV or Bayer, not {message.encoding[:40]!r}"
        )
    conversion = _NAMED[name][1] if name in _NAMED else _BY_CHANNELS[pixels.shape[2]]
    return pixels[..., 0] if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_costs(message: Message, byte_order: str = "auto") -> np.ndarray:
    """A cost volume, sent as an Image of 8UC<D>, 16UC<D> or 32FC<D>, as (H, W, D).

    Other element types, such as OpenCV's 16SC<D> and numpy's 64FC<D>, become float32.
    """
    if (encoding := stated_encoding(message)).strip().lower() in _NAMED:
        raise InputError(f"a cost volume must be 8UC<D>, 16UC<D> or 32FC<D>, not {encoding[:40]!r}")
    costs = decode_image(message, byte_order)
    return costs if costs.dtype in (np.uint8, np.uint16) else costs.astype(np.float32, copy=False)


def decode_map(message: Message, byte_order: str = "auto") -> np.ndarray:
    """A one-channel Image as a new (H, W) float32 array."""
    pixels = decode_image(message, byte_order)
    if pixels.shape[2] != 1:
        raise InputError(f"the image must have one channel, but it is {stated_encoding(message)}")
    return pixels[..., 0].astype(np.float32)
