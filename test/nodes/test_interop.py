"""ROS's own readers, wherever they import, must understand what the nodes publish."""

import numpy as np
import pytest
from driver_messages import header, info

pytest.importorskip("rclpy")
from depth_sr_ros.messages.camera import decode_camera
from depth_sr_ros.messages.cloud import depth_to_points, encode_cloud
from depth_sr_ros.messages.depth import decode_depth, encode_depth
from depth_sr_ros.nodes.conversion import to_ros

METRES = np.float32([[2, np.nan, 1.5], [0.5, 3, 4]])


@pytest.mark.parametrize("encoding", ["16UC1", "mono16", "32FC1"])
def test_cv_bridge_reads_our_depth_and_we_read_its(encoding):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    pixels = bridge.imgmsg_to_cv2(to_ros(encode_depth(METRES, header(), encoding)))
    np.testing.assert_array_equal(pixels, METRES if encoding == "32FC1" else np.nan_to_num(METRES) * 1000)
    np.testing.assert_array_equal(decode_depth(bridge.cv2_to_imgmsg(pixels, encoding))[0], METRES)


def test_sensor_msgs_py_reads_our_cloud():
    reader = pytest.importorskip("sensor_msgs_py.point_cloud2")
    cloud = to_ros(encode_cloud(depth_to_points(METRES, decode_camera(info(2, 3, 2, (1, 0)))), header()))
    points = reader.read_points(cloud, ["x", "y", "z"], skip_nans=True)
    assert points.tolist() == [(-1, 0, 2), (0.75, 0, 1.5), (-0.25, 0.25, 0.5), (0, 1.5, 3), (2, 2, 4)]
