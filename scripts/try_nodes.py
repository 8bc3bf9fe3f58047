#!/usr/bin/env python3
"""Send a frame through the installed depth and stereo nodes on loopback, check the answers, print the logs.

This imports nothing from the private environment, as the robot's other programs would not.
"""

import argparse
from pathlib import Path

import numpy as np

from depth_sr_ros.demo.loopback import loopback, ros_arguments
from depth_sr_ros.messages.types import CAMERA_INFO, DISPARITY_IMAGE, IMAGE, POINT_CLOUD
from depth_sr_ros.nodes.conversion import ros_class

HEIGHT, WIDTH, MILLIMETRES, SHIFT = 48, 96, 2000, 4


def image(pixels, encoding):
    message = ros_class(IMAGE)(height=HEIGHT, width=WIDTH, encoding=encoding, step=pixels[0].nbytes)
    message.data.frombytes(pixels.tobytes())
    return message


def info(baseline=0.0):
    p = np.array([[100.0, 0, WIDTH / 2, -100 * baseline], [0, 100, HEIGHT / 2, 0], [0, 0, 1, 0]])
    return ros_class(CAMERA_INFO)(height=HEIGHT, width=WIDTH, k=p[:, :3].flatten(), p=p.flatten())


def answer(executable, parameters, frame, topic, message_type):
    with loopback() as network:
        node = network.spawn([str(executable), *ros_arguments(network.namespace, parameters)])
        try:
            network.wait_ready(node)
            types = {name: CAMERA_INFO if name.endswith("info") else IMAGE for name in frame}
            sent = [(network.publisher(name, types[name]), message) for name, message in frame.items()]
            return network.exchange(sent, [network.listen(topic, message_type)], retry=1)[0]
        finally:
            node.stop()
            print(node.log)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the executables: install/depth_sr_ros/lib/depth_sr_ros")
    folder, rng = parser.parse_args().folder, np.random.default_rng(0)

    wall = rng.normal(MILLIMETRES, 5, (HEIGHT, WIDTH)).astype(np.uint16)
    frame = {"camera_info": info(), "image": image(wall, "16UC1")}
    cloud = answer(folder / "depth_sr_node", {}, frame, "upsampled/points", POINT_CLOUD)
    depth = np.frombuffer(cloud.data, np.float32).reshape(-1, cloud.point_step // 4)[:, 2]
    np.testing.assert_allclose(1000 * np.nanmedian(depth), MILLIMETRES, atol=5)

    texture = rng.integers(0, 256, (HEIGHT, WIDTH + SHIFT), np.uint8)
    frame = {"left/camera_info": info(), "right/camera_info": info(0.1)}
    frame["left/image_rect"] = image(texture[:, :-SHIFT], "mono8")
    frame["right/image_rect"] = image(texture[:, SHIFT:], "mono8")
    parameters = {"matcher": True, "disparities": 16}
    kept = answer(folder / "stereo_confidence_node", parameters, frame, "disparity_filtered", DISPARITY_IMAGE)
    np.testing.assert_allclose(np.median(np.frombuffer(kept.image.data, np.float32)), SHIFT, atol=0.25)


if __name__ == "__main__":
    main()
