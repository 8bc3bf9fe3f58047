import signal
import sys

import pytest
from driver_messages import box_scene, compressed_depth, image, info, png, rvl

pytest.importorskip("rclpy")
from rclpy.qos import ReliabilityPolicy

from depth_sr_ros.demo.loopback import node_command, private_environment
from depth_sr_ros.messages.types import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, POINT_CLOUD
from depth_sr_ros.nodes.conversion import to_ros

POISONED_AFTER_WARM_UP = """
import sys
from depth_sr_ros.depth.upsampler import Upsampler
from depth_sr_ros.nodes.main import run

def fail(*_, **__):
    Upsampler.warm_up = fail
    raise RuntimeError("CUDA error: an illegal memory access was encountered")

Upsampler.__call__ = fail
run(sys.argv[1])
"""


@pytest.mark.parametrize(
    ("executable", "parameters", "cause"),
    [
        ("depth_sr_node", {"scale": 3}, "scale must be auto, 1, 2 or 4, not 3"),
        ("depth_sr_node", {"device": "cuda:99"}, "device is cuda:99"),
        ("stereo_confidence_node", {"threshold": 7}, "threshold must be"),
        ("stereo_matcher_node", {"disparities": "many"}, "disparities must be"),
    ],
)
def test_a_bad_parameter_stops_the_start_by_name(network, executable, parameters, cause):
    node = network.start(executable, parameters)
    assert node.process.wait(120) == 1
    assert cause in node.log and "Traceback" not in node.log


def test_a_damaged_params_file_is_named(network, tmp_path):
    params = tmp_path / "robot.yaml"
    params.write_text("scale: 2\n")
    node = network.spawn(
        [*node_command("depth_sr_node", network.namespace, {}), "--params-file", str(params)]
    )
    assert node.process.wait(120) == 1
    assert "robot.yaml" in node.log and "Traceback" not in node.log


def test_a_preset_with_compression_and_qos_overrides_then_sigterm(client):
    parameters = {
        "camera": "ifm",
        "image_transport": "compressedDepth",
        "input_reliability": "best_effort",
        f"qos_overrides.{client.namespace}/upsampled/edges.publisher.reliability": "best_effort",
        "scael": 2,
    }
    node = client.start("depth_sr_node", parameters)
    client.wait_ready(node)
    topic = "/ifm3d/camera/distance/compressedDepth"
    sent = [
        (client.publisher("/ifm3d/camera/camera_info", CAMERA_INFO), info(24, 32)),
        (
            client.publisher(topic, COMPRESSED_IMAGE),
            compressed_depth("16UC1; compressedDepth rvl", rvl(box_scene())),
        ),
    ]
    (cloud,) = client.exchange(sent, [client.listen("upsampled/points", POINT_CLOUD)], 0.3)
    assert cloud.width == 128
    assert "did you mean scale?" in node.log
    endpoints = [
        *client.node.get_subscriptions_info_by_topic(topic),
        *client.node.get_publishers_info_by_topic(f"{client.namespace}/upsampled/edges"),
        *client.node.get_publishers_info_by_topic(f"{client.namespace}/upsampled/points"),
    ]
    reliable = [endpoint.qos_profile.reliability == ReliabilityPolicy.RELIABLE for endpoint in endpoints]
    assert reliable == [False, False, True]

    large = compressed_depth("16UC1; compressedDepth png", png(box_scene(1500, 2000)))
    client.exchange(sent, [client.listen("upsampled/image", IMAGE)], 0.3)
    sent[1][0].publish(to_ros(large))
    client.spin(0.2)
    node.process.send_signal(signal.SIGTERM)
    assert node.process.wait(2) == 0
    assert "Traceback" not in node.log


def test_ctrl_c_while_loading_exits_cleanly(network):
    node = network.start("stereo_confidence_node", {"tresholdd": 1})
    network.wait(lambda: "did you mean" in node.log, "the node to begin loading")
    node.process.send_signal(signal.SIGINT)
    assert node.process.wait(10) == 0
    assert "Traceback" not in node.log


def test_a_poisoned_device_ends_the_node_instead_of_silencing_it(client):
    arguments = node_command("depth_sr_node", client.namespace, {"scale": 2})[3:]
    node = client.spawn([sys.executable, "-c", POISONED_AFTER_WARM_UP, *arguments])
    client.wait_ready(node)
    publisher = client.publisher("image", IMAGE)
    client.listen("upsampled/image", IMAGE)
    client.wait(
        lambda: publisher.publish(to_ros(image(box_scene(), "16UC1"))) or node.process.poll(), "its exit", 30
    )
    assert node.process.returncode == 1
    assert "skipped a frame: RuntimeError: CUDA error" in node.log


def test_the_private_network_drops_every_way_to_a_robot():
    robot = {
        "ROS_DOMAIN_ID": "220",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "ROS_STATIC_PEERS": "robot",
        "ROS_DISCOVERY_SERVER": "robot",
        "FASTRTPS_DEFAULT_PROFILES_FILE": "robot.xml",
        "RMW_IMPLEMENTATION": "rmw_zenoh_cpp",
    }
    for _ in range(100):
        private = private_environment(robot)
        assert not private.items() & robot.items()
        assert private["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
