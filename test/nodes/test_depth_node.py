"""One real depth node serves every test here, under simulated time that never ticks."""

import itertools
import sys
import time

import numpy as np
import pytest
from driver_messages import box_scene, header, image, info, pixels_of, points_of

pytest.importorskip("rclpy")
from parameter_calls import describe_parameters, set_parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

from depth_sr_ros.messages.types import CAMERA_INFO, IMAGE, POINT_CLOUD, header_of
from depth_sr_ros.nodes.conversion import ros_class, to_ros
from depth_sr_ros.nodes.health import OK, STALE
from depth_sr_ros.pipelines.depth import DEPTH, EDGES, INFO, POINTS, DepthPipeline
from depth_sr_ros.pipelines.settings import DepthSettings, StreamSettings

FRAME = image(box_scene(), "16UC1")
RETRY = 0.3
# Stock Fast DDS loses the large frames, and the small ones between them show the gaps.
LOSSY_DRIVER = """
import itertools, sys, time, rclpy, rclpy.qos
from sensor_msgs.msg import Image
rclpy.init()
node = rclpy.create_node("driver", namespace=sys.argv[1])
publisher = node.create_publisher(Image, "image", rclpy.qos.qos_profile_sensor_data)
frames = [Image(height=side, width=side, step=2 * side, encoding="16UC1") for side in (8, 3000, 3000)]
for frame in frames:
    frame.data.frombytes(bytes(frame.height * frame.step))
for frame in itertools.cycle(frames):
    publisher.publish(frame)
    time.sleep(0.05)
"""


@pytest.fixture(scope="module", autouse=True)
def node(network):
    node = network.start(
        "depth_sr_node", {"scale": 4, "threads": 1, "use_sim_time": True, "stale_after": 1.5}
    )
    network.wait_ready(node)
    return node


def test_silence_is_explained_with_the_topics_that_exist(client, node, diagnosis):
    client.node.create_publisher(ros_class(IMAGE), "tof/depth_raw", 1)
    status = diagnosis(lambda status: "tof/depth_raw" in status["message"])
    assert status["level"] == STALE
    assert f"waiting for {client.namespace}/image, which nobody publishes" in node.log
    assert f"that exist: {client.namespace}/tof/depth_raw" in node.log


def test_the_node_publishes_what_its_pipeline_computes(client, node):
    pipeline = DepthPipeline(DepthSettings(scale=4))
    pipeline.feed("camera_info", info(24, 32))
    expected = pipeline.feed("image", FRAME)
    inboxes = [client.listen(name, pipeline.outputs[name]) for name in (DEPTH, INFO, EDGES, POINTS)]
    sent = [
        (client.publisher("camera_info", CAMERA_INFO), info(24, 32)),
        (client.publisher("image", IMAGE), FRAME),
    ]
    depth, camera, edges, cloud = client.exchange(sent, inboxes, RETRY)
    assert all(header_of(message) == header() for message in (depth, camera, edges, cloud))
    assert camera == to_ros(expected[INFO])
    np.testing.assert_allclose(pixels_of(depth, np.uint16), pixels_of(expected[DEPTH], np.uint16), atol=1)
    np.testing.assert_allclose(pixels_of(edges, "f4"), pixels_of(expected[EDGES], "f4"), atol=1e-3)
    np.testing.assert_allclose(points_of(cloud), points_of(expected[POINTS]), atol=1e-3)
    assert f"ready on {pipeline.device}" in node.log


def test_a_best_effort_driver_connects_beside_a_reliable_one(client):
    reliable = client.publisher("image", IMAGE)
    best_effort = client.publisher("image", IMAGE, qos_profile_sensor_data)
    inbox = client.listen(DEPTH, IMAGE)
    assert client.exchange([(best_effort, FRAME)], [inbox], RETRY)[0].width == 128
    client.spin(0.2)
    assert client.exchange([(reliable, image(box_scene(12, 16), "16UC1"))], [inbox], RETRY)[0].width == 64


def test_camera_info_latched_once_is_used(client):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    client.node.create_publisher(ros_class(CAMERA_INFO), "camera_info", latched).publish(
        to_ros(info(9, 11, 77))
    )
    sent = [(client.publisher("image", IMAGE), image(np.ones((9, 11), np.float32), "32FC1"))]
    (camera,) = client.exchange(sent, [client.listen(INFO, CAMERA_INFO)], RETRY)
    assert (camera.width, camera.k[0]) == (44, 308)


def test_large_frames_from_a_stock_reliable_publisher_all_arrive(client, fake_camera, diagnosis):
    client.node.create_publisher(ros_class(IMAGE), "image", 1)
    before = diagnosis()
    options = ["--size", "1280", "960", "--count", "8", "--rate", "4"]
    camera = client.spawn([*fake_camera, *options], FASTRTPS_DEFAULT_PROFILES_FILE="")
    after = diagnosis(lambda status: int(status["frames received"]) == int(before["frames received"]) + 8)
    camera.stop()
    # Nobody read an output meanwhile, so nothing was computed.
    assert after["frames published"] == before["frames published"]
    assert after["message"].startswith("idle")


def test_bad_frames_get_one_error_and_the_next_is_served(client, node, diagnosis):
    publisher, inbox = client.publisher("image", IMAGE), client.listen(DEPTH, IMAGE)
    client.exchange([(publisher, FRAME)], [inbox], RETRY)
    for _ in range(10):
        publisher.publish(to_ros(image(np.zeros((4, 4, 3), np.uint8), "rgb8")))
        client.spin(0.05)
    assert int(diagnosis(lambda status: "rgb8" in status["last error"])["bad frames"]) > 1
    assert client.exchange([(publisher, FRAME)], [inbox])[0].width == 128
    assert node.log.count("skipped a frame: a depth image must be") == 1


def test_under_overload_the_newest_frame_wins_and_drops_are_counted(client, diagnosis):
    publisher, inbox = client.publisher("image", IMAGE, 30), client.listen(DEPTH, IMAGE)
    client.exchange([(publisher, FRAME)], [inbox], RETRY)
    dropped = int(diagnosis()["frames dropped"])
    inbox.clear()
    for message in [to_ros(image(box_scene(240, 320), "16UC1", second)) for second in range(2, 32)]:
        publisher.publish(message)
        time.sleep(0.001)
    client.wait(lambda: inbox and inbox[-1].header.stamp.sec == 31, "the last frame")
    assert len(inbox) < 20
    assert all(a.header.stamp.sec < b.header.stamp.sec for a, b in itertools.pairwise(inbox))
    assert int(diagnosis()["frames dropped"]) > dropped


def test_diagnostics_follow_the_stream_and_go_stale_on_the_steady_clock(client, diagnosis):
    publisher = client.publisher("image", IMAGE)
    client.listen(DEPTH, IMAGE)
    timer = client.node.create_timer(0.1, lambda: publisher.publish(to_ros(FRAME)))
    status = diagnosis(lambda status: status["level"] == OK and status["message"] == "running")
    client.node.destroy_timer(timer)
    assert all(
        float(status[key]) > 0 for key in ("input rate (Hz)", "output rate (Hz)", "median latency (ms)")
    )
    assert status["device"].startswith(("cpu", "cuda"))
    assert "no message comes" in diagnosis(lambda status: status["level"] == STALE)["message"]


def test_frames_lost_by_a_best_effort_driver_are_reported(client, diagnosis):
    camera = client.spawn(
        [sys.executable, "-c", LOSSY_DRIVER, client.namespace], FASTRTPS_DEFAULT_PROFILES_FILE=""
    )
    status = diagnosis(lambda status: "lost on the way" in status["message"])
    camera.stop()
    assert status["level"] != OK and int(status["frames lost"]) >= 3


def test_every_parameter_is_described(client):
    declared = DepthSettings.declared() | StreamSettings.declared()
    descriptors = describe_parameters(client, "depth_sr_node", list(declared))
    for setting, descriptor in zip(declared.values(), descriptors, strict=True):
        assert (descriptor.description, descriptor.read_only) == (setting.description, not setting.live)
        assert descriptor.additional_constraints == setting.allowed
        if setting.limits:
            (limits,) = descriptor.integer_range or descriptor.floating_point_range
            assert (limits.from_value, limits.to_value) == setting.limits


def test_live_parameters_take_effect_and_bad_changes_are_refused(client):
    sent = [
        (client.publisher("camera_info", CAMERA_INFO), info(24, 32)),
        (client.publisher("image", IMAGE), FRAME),
    ]
    assert set_parameter(client, "depth_sr_node", "max_range", 2).successful
    assert "max_range" in set_parameter(client, "depth_sr_node", "min_range", 3.0).reason
    assert "max_range" in set_parameter(client, "depth_sr_node", "max_range", "far").reason
    assert not set_parameter(client, "depth_sr_node", "model", "clean").successful
    assert not set_parameter(client, "depth_sr_node", "scale", 3).successful
    (cloud,) = client.exchange(sent, [client.listen(POINTS, POINT_CLOUD)], RETRY)
    assert set_parameter(client, "depth_sr_node", "max_range", 0.0).successful
    assert 0.8 < np.nanmax(points_of(cloud)[..., 2]) <= 2
