"""Bags as recorders other than rosbag2 write them, built from their formats alone."""

import struct

import numpy as np
from bag_support import TYPES, camera_info, header
from rosbags import rosbag1
from rosbags.convert.converter import migrate_message
from rosbags.typesys import Stores, get_typestore

from depth_sr_ros.files.bags.packing import zstd
from depth_sr_ros.messages.images import encode_image

NOETIC = get_typestore(Stores.ROS1_NOETIC)
MCAP_MAGIC = b"\x89MCAP0\r\n"
SENSOR = "/device_0/sensor_0"


def as_ros1(message):
    name = message.__msgtype__
    return bytes(NOETIC.serialize_ros1(migrate_message(TYPES, NOETIC, name, name, {}, message), name))


def wall(index, counts):
    return encode_image(np.full((24, 32), counts, np.uint16), header(index), "mono16")


def write_realsense(path, frames, options=(), option_name="Depth_Units"):
    """`frames` are (counts, appended unit or None), one a second; `options` are (second, unit)."""
    with rosbag1.Writer(path) as writer:

        def connect(topic, msgtype):
            return writer.add_connection(f"{SENSOR}/{topic}", msgtype, typestore=NOETIC)

        info = camera_info(0)
        info.header.frame_id, info.distortion_model, info.p, info.r = (
            "",
            "Brown Conrady",
            0 * info.p,
            0 * info.r,
        )
        writer.write(connect("Depth_0/info/camera_info", info.__msgtype__), 1, as_ros1(info))
        if options:
            option = connect(f"option/{option_name}/value", "std_msgs/msg/Float32")
        for second, unit in options:
            writer.write(option, second * 10**9 + 1, struct.pack("<f", unit))
        images = connect("Depth_0/image/data", "sensor_msgs/msg/Image")
        for second, (counts, unit) in enumerate(frames):
            appended = b"" if unit is None else struct.pack("<f", unit)
            writer.write(images, second * 10**9 + 2, as_ros1(wall(second, counts)) + appended)
    return path


def sized(*parts):
    raw = [part.encode() if isinstance(part, str) else part for part in parts]
    return b"".join(struct.pack("<I", len(part)) + part for part in raw)


def record(opcode, content):
    return struct.pack("<BQ", opcode, len(content)) + content


def mcap_bytes(channels, chunks, indexed=True, pack=zstd.compress):
    """A channel is (topic, encoding, type, schema encoding, schema); a chunk, [(channel, time, data)]."""
    declared = b""
    for key, (topic, encoding, *schema) in enumerate(channels, 1):
        declared += record(3, struct.pack("<H", key) + sized(*schema))
        declared += record(4, struct.pack("<HH", key, key) + sized(topic, encoding, b""))
    content, summary = MCAP_MAGIC + record(1, sized("", "test")) + declared, declared
    for messages in chunks:
        plain = b"".join(
            record(5, struct.pack("<HIQQ", at + 1, 0, time, time) + data) for at, time, data in messages
        )
        times, packed = [time for _, time, _ in messages], pack(plain)
        span = struct.pack("<QQ", min(times), max(times))
        chunk = record(
            6,
            span
            + struct.pack("<QI", len(plain), 0)
            + sized("zstd")
            + struct.pack("<Q", len(packed))
            + packed,
        )
        sizes = struct.pack("<QQ", len(packed), len(plain))
        summary += record(
            8, span + struct.pack("<QQIQ", len(content), len(chunk), 0, 0) + sized("zstd") + sizes
        )
        content += chunk
    keys = [at + 1 for messages in chunks for at, _, _ in messages]
    summary += record(
        11, bytes(42) + sized(b"".join(struct.pack("<HQ", key, keys.count(key)) for key in set(keys)))
    )
    content += record(15, bytes(4))
    footer = record(2, struct.pack("<QQI", len(content) * indexed, 0, 0))
    return content + summary * indexed + footer + MCAP_MAGIC
