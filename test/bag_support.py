"""Small bags written with rosbags alone, as other recorders would write them."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.convert.converter import LATCH
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.depth import encode_depth
from depth_sr_ros.messages.images import encode_image
from depth_sr_ros.messages.types import Header, Time

TYPES = get_typestore(Stores.ROS2_JAZZY)
SECOND = 10**9
DEPTH, INFO = "/camera/depth/image_raw", "/camera/depth/camera_info"


def header(index):
    return Header(Time(100 + index, 5), "camera")


def millimetres(index, shape=(24, 32)):
    """A noisy wall, a box that moves with `index`, and a hole."""
    depth = 2000 + np.random.default_rng(index).normal(0, 8, shape)
    depth[6:16, 4 + index % 8 : 14 + index % 8] -= 1000
    depth[18:21, 22:26] = 0
    return depth.astype(np.uint16)


def camera_info(index, shape=(24, 32), baseline=0.0):
    height, width = shape
    camera = Camera.pinhole(height, width, width, width, width / 2 - 0.5, height / 2 - 0.5, baseline)
    return encode_camera(camera, header(index))


def transform():
    make = TYPES.types
    pose = make["geometry_msgs/msg/Transform"](
        make["geometry_msgs/msg/Vector3"](1.0, 2.0, 3.0),
        make["geometry_msgs/msg/Quaternion"](0.0, 0.0, 0.0, 1.0),
    )
    return make["tf2_msgs/msg/TFMessage"](
        [make["geometry_msgs/msg/TransformStamped"](header(0), "lens", pose)]
    )


def depth_recording(frames=4, shape=(24, 32)):
    """(topic, message) in recording order."""
    messages = [("/tf_static", transform())]
    for index in range(frames):
        image = encode_image(millimetres(index, shape), header(index))
        messages += [(INFO, camera_info(index, shape)), (DEPTH, image), ("/tf", transform())]
    return messages


def camera_recording(frames, intrinsics, truths=(), encoding="16UC1"):
    """(topic, message) of frames in metres at 30 Hz. Each CameraInfo follows its image, as drivers' do."""
    messages, camera = [], Camera.pinhole(*frames[0].shape, *intrinsics)
    for index, frame in enumerate(frames):
        stamped = Header(Time(*divmod(100 * SECOND + index * SECOND // 30, SECOND)), "camera")
        messages += [(DEPTH, encode_depth(frame, stamped, encoding)), (INFO, encode_camera(camera, stamped))]
        messages += [("/truth", encode_depth(truth, stamped)) for truth in truths[index : index + 1]]
    return messages


def stereo_pair(index, shape=(48, 96), shift=6):
    scene = np.random.default_rng(index).integers(0, 256, (shape[0], shape[1] + shift), dtype=np.uint8)
    return scene[:, :-shift], scene[:, shift:]


def stereo_recording(frames=2, shape=(48, 96)):
    messages = []
    for index in range(frames):
        for side, image, baseline in zip(("left", "right"), stereo_pair(index, shape), (0, 0.1), strict=True):
            messages.append((f"/stereo/{side}/camera_info", camera_info(index, shape, baseline)))
            messages.append((f"/stereo/{side}/image_rect", encode_image(image, header(index), "mono8")))
    return messages


def write_ros2(path, messages, storage="mcap", compression=None, start=0):
    """A message may be (type, bytes), to write a damaged one. Message n is recorded at second `start` + n."""
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for number, (topic, message) in enumerate(messages, start):
            if not isinstance(message, tuple):
                message = message.__msgtype__, TYPES.serialize_cdr(message, message.__msgtype__)
            if topic not in connections:
                qos = LATCH if topic == "/tf_static" else []
                connections[topic] = writer.add_connection(
                    topic, message[0], typestore=TYPES, offered_qos_profiles=qos
                )
            writer.write(connections[topic], number * SECOND, message[1])
    return path


def write_ros1(path, messages, compression=None):
    from rosbags.convert.converter import migrate_message

    noetic = get_typestore(Stores.ROS1_NOETIC)
    noetic.register({name: body for name, body in TYPES.fielddefs.items() if name.startswith("tf2_msgs")})
    writer = rosbag1.Writer(path)
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
    writer.chunk_threshold = 8000
    with writer:
        connections = {}
        for number, (topic, message) in enumerate(messages):
            msgtype = message.__msgtype__
            if topic not in connections:
                latching = int(topic == "/tf_static")
                connections[topic] = writer.add_connection(
                    topic, msgtype, typestore=noetic, latching=latching
                )
            old = migrate_message(TYPES, noetic, msgtype, msgtype, {}, message)
            writer.write(connections[topic], number * SECOND, noetic.serialize_ros1(old, msgtype))
    return path


def read_back(path):
    """{topic: [(time, bytes, message)]} and {topic: QoS profiles}, as rosbags' own reader sees a bag."""
    topics = {}
    with AnyReader([path]) as reader:
        for connection, time, data in reader.messages():
            topics.setdefault(connection.topic, []).append(
                (time, data, reader.deserialize(data, connection.msgtype))
            )
        return topics, {each.topic: each.ext.offered_qos_profiles for each in reader.connections}
