import re
import signal
import sys

import pytest
from driver_messages import box_scene, compressed_depth, image, info, rvl

pytest.importorskip("rclpy")
from rclpy.qos import ReliabilityPolicy

from depth_sr_ros.demo.loopback import node_command, private_environment
from depth_sr_ros.messages.types import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, POINT_CLOUD
from depth_sr_ros.nodes.conversion import to_ros
from depth_sr_ros.nodes.health import ERROR

FAULTY_NODE = """
import sys, threading
from depth_sr_ros.models.devices import warn_once
from depth_sr_ros.nodes.main import run
from depth_sr_ros.pipelines.depth import DepthPipeline

def poison(*_):
    DepthPipeline.warm_up = poison
    raise RuntimeError("CUDA error: an illegal memory access was encountered")

def hang(*_):
    warn_once("the GPU is gone")
    threading.Event().wait()

DepthPipeline.process = {fault}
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
    node.process.send_signal(signal.SIGTERM)
    assert node.process.wait(60) == 0
    assert "Traceback" not in node.log


def test_camera_infos_are_found_beside_remapped_images_unless_they_are_remapped_too(network):
    rules = ["left/image_rect:=/l/image", "right/image_rect:=r/image", "right/camera_info:=right/camera_info"]
    command = node_command("stereo_matcher_node", network.namespace, {"disparities": 16})
    node = network.spawn(
        [*command, *(word for rule in rules for word in ("-r", rule))],
        FASTRTPS_DEFAULT_PROFILES_FILE="",
        FASTDDS_BUILTIN_TRANSPORTS="DEFAULT",
    )
    network.wait_ready(node)
    node.stop()
    read = re.search("reading (.*)", node.log)[1].replace(network.namespace, "~").split(", ")
    assert set(read) == {"/l/image", "/l/camera_info", "~/r/image", "~/right/camera_info"}
    assert "profile for large messages is not loaded: your FASTDDS_BUILTIN_TRANSPORTS" in node.log


def test_ctrl_c_while_loading_exits_cleanly(network):
    node = network.start("stereo_confidence_node", {"tresholdd": 1})
    network.wait(lambda: "did you mean" in node.log, "the node to begin loading")
    node.process.send_signal(signal.SIGINT)
    assert node.process.wait(60) == 0
    assert "Traceback" not in node.log


def faulty_node(client, fault):
    arguments = node_command("depth_sr_node", client.namespace, {"scale": 2, "stale_after": 0.5})[3:]
    node = client.spawn([sys.executable, "-c", FAULTY_NODE.format(fault=fault), *arguments])
    client.wait_ready(node)
    client.listen("upsampled/image", IMAGE)
    return node, client.publisher("image", IMAGE)


def test_a_hung_worker_is_an_error_and_does_not_keep_the_node_from_stopping(client, diagnosis):
    node, publisher = faulty_node(client, "hang")
    timer = client.node.create_timer(0.1, lambda: publisher.publish(to_ros(image(box_scene(), "16UC1"))))
    status = diagnosis(lambda status: "hung" in status["message"])
    client.node.destroy_timer(timer)
    assert (status["level"], status["last fallback"]) == (ERROR, "the GPU is gone")
    assert node.stop(signal.SIGTERM) == 0
    assert node.log.count("the GPU is gone") == 1


def test_a_poisoned_device_ends_the_node_instead_of_silencing_it(client):
    node, publisher = faulty_node(client, "poison")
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
