"""Messages built the way drivers build them, independently of the package's encoders."""

import gzip
import struct

import cv2
import numpy as np

from depth_sr_ros.messages.types import (
    CameraInfo,
    CompressedImage,
    DisparityImage,
    Header,
    Image,
    RegionOfInterest,
    Time,
)


def header(second=1):
    return Header(Time(second, 500), "optical")


def as_bytes(data):
    return np.frombuffer(bytes(data), np.uint8)


def image(pixels, encoding, second=1, padding=0, big_endian=False):
    height, width = pixels.shape[:2]
    ordered = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(
        as_bytes(ordered.tobytes()).reshape(height, -1), [(0, 0), (0, padding)], constant_values=171
    )
    return Image(header(second), height, width, encoding, int(big_endian), rows.shape[1], rows.ravel())


def pixels_of(message, dtype):
    return np.frombuffer(message.data, dtype).reshape(message.height, message.width, -1).squeeze(2)


def points_of(cloud):
    return np.frombuffer(cloud.data, np.float32).reshape(cloud.height, cloud.width, 4)[..., :3]


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def rvl(counts):
    nibbles = []

    def put(number):
        while number > 7:
            nibbles.append(number & 7 | 8)
            number >>= 3
        nibbles.append(number)

    values, previous, at = counts.astype(np.int16).ravel().tolist(), 0, 0
    while at < len(values):
        start = next((index for index in range(at, len(values)) if values[index]), len(values))
        end = next((index for index in range(start, len(values)) if not values[index]), len(values))
        put(start - at)
        put(end - start)
        for value in values[start:end]:
            put(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
        at = end
    digits = "".join(f"{nibble:x}" for nibble in nibbles) + "0" * (-len(nibbles) % 8)
    words = [int(digits[at : at + 8], 16) for at in range(0, len(digits), 8)]
    return struct.pack(f"<II{len(words)}I", counts.shape[1], counts.shape[0], *words)


def compressed(form, data):
    return CompressedImage(header(), form, as_bytes(data))


def zstd_transport(raw):
    fields = raw.height, raw.width, raw.is_bigendian, raw.step, len(raw.encoding)
    return compressed(
        "zstd", struct.pack("<IIBII", *fields) + raw.encoding.encode() + gzip.compress(raw.data)
    )


def tiff(pixels):
    return cv2.imencode(".tiff", pixels)[1].tobytes()


def compressed_depth(form, body, a=np.nan, b=-3e30):
    return compressed(form, struct.pack("<iff", 0, a, b) + body)


def quantised(metres, codec, depth_max=10.0, z0=100.0):
    a = z0 * (z0 + 1)
    b = 1 - a / depth_max
    counts = np.where(metres < depth_max, a / metres + b, 0).astype(np.uint16)
    return compressed_depth(f"32FC1; compressedDepth {codec.__name__}", codec(counts), a, b)


def info(height, width, focal=50.0, centre=None, tx=0.0, d=(0.0,) * 5, model="plumb_bob", **more):
    cx, cy = centre or ((width - 1) / 2, (height - 1) / 2)
    k = np.array([focal, 0, cx, 0, focal, cy, 0, 0, 1.0])
    p = np.array([focal, 0, cx, tx, 0, focal, cy, 0, 0, 0, 1.0, 0])
    return CameraInfo(header(0), height, width, model, np.array(d), k, np.eye(3).ravel(), p, **more)


def disparity(pixels, second=1, low=0.0, high=15.0, window=None, f=50.0, t=0.1, step=1 / 16):
    inner = image(pixels.astype(np.float32), "32FC1")
    inner.header = Header()
    return DisparityImage(header(second), inner, f, t, window or RegionOfInterest(), low, high, step)


def box_scene(height=24, width=32):
    """uint16 millimetres: a box before a slanted wall, with a hole."""
    millimetres = np.tile(np.linspace(2500, 3000, width).astype(np.uint16), (height, 1))
    millimetres[height // 4 : height // 2, width // 4 : width // 2] = 900
    millimetres[-6:-3, -8:-4] = 0
    return millimetres


def stereo_pair(shift=5, height=48, width=96, seed=0):
    texture = np.random.default_rng(seed).integers(0, 256, (height, width + shift), dtype=np.uint8)
    texture = cv2.GaussianBlur(texture, (0, 0), 0.8)
    return texture[:, :width].copy(), texture[:, shift:].copy()
