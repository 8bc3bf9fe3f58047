#!/usr/bin/env python3
"""Publish a noisy box before a wall on `image` and `camera_info`, and a stereo pair, as a driver would.

The tests and the other scripts start this on their private networks.
"""

import argparse
import itertools
import time
from dataclasses import replace

import numpy as np
import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy

from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.depth import DEPTH_ENCODINGS, encode_depth
from depth_sr_ros.messages.images import encode_image
from depth_sr_ros.messages.types import CAMERA_INFO, IMAGE, Header, Time
from depth_sr_ros.nodes.conversion import ros_class, to_ros


def faulty(image, rng):
    faults = [{"encoding": "rgb8"}, {"data": image.data[:-7]}, {"width": 0}, {"height": 10**6}, {"step": 1}]
    return replace(image, **faults[rng.integers(len(faults))])


def frames(args):
    rng = np.random.default_rng(args.seed)
    width, height, encoding = *args.size, "16UC1"
    for index in itertools.islice(itertools.count(), args.count):
        if args.unruly and index % 20 == 0:
            width, height = (int(rng.integers(1, side + 1)) for side in args.size)
            encoding = DEPTH_ENCODINGS[rng.integers(len(DEPTH_ENCODINGS))]
        metres = 3 + 0.01 * rng.standard_normal((height, width), np.float32)
        metres[height // 3 : height // 2, width // 3 : width // 2] -= 2
        header = Header(Time(index), "camera")
        image = encode_depth(metres, header, encoding)
        info = encode_camera(Camera.pinhole(height, width, width, width, width / 2, height / 2), header)
        texture = rng.integers(0, 256, (height, width + 4), np.uint8)
        left, right = (encode_image(view, header, "mono8") for view in (texture[:, :-4], texture[:, 4:]))
        if args.unruly and rng.random() < 0.1:
            image, left = faulty(image, rng), faulty(left, rng)
        yield {"camera_info": info, "image": image, "left/image_rect": left, "right/image_rect": right}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("namespace")
    parser.add_argument("--size", type=int, nargs=2, default=(64, 48), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--rate", type=float, default=5, help="frames a second")
    parser.add_argument("--count", type=int, help="frames to send (default: no end)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--best-effort", action="store_true")
    parser.add_argument("--unruly", action="store_true", help="mix in bad frames, sizes and encodings")
    args = parser.parse_args()

    rclpy.init(args=[])
    node = rclpy.create_node("fake_camera", namespace=args.namespace)
    reliability = ReliabilityPolicy.BEST_EFFORT if args.best_effort else ReliabilityPolicy.RELIABLE
    qos = QoSProfile(depth=10, reliability=reliability)
    topics = {"camera_info": CAMERA_INFO} | dict.fromkeys(
        ("image", "left/image_rect", "right/image_rect"), IMAGE
    )
    publishers = {topic: node.create_publisher(ros_class(kind), topic, qos) for topic, kind in topics.items()}
    while not publishers["image"].get_subscription_count():
        time.sleep(0.1)
    for frame in frames(args):
        time.sleep(1 / args.rate)
        for topic, message in frame.items():
            publishers[topic].publish(to_ros(message))
    rclpy.spin(node)  # a reliable publisher must live on to repair what was lost


if __name__ == "__main__":
    main()
