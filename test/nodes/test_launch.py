import shutil
import subprocess

import pytest
from driver_messages import box_scene, image, info, stereo_pair

from depth_sr_ros import InputError
from depth_sr_ros.messages.types import CAMERA_INFO, IMAGE, POINT_CLOUD
from depth_sr_ros.nodes.environment import large_message_environment
from depth_sr_ros.nodes.launch_plan import parse_arguments, plan_nodes, rviz_remappings


def plan(**texts):
    return plan_nodes(parse_arguments(texts))


def test_one_topic_argument_is_enough():
    depth, confidence = plan(image="/tof/depth/image_raw", scale="")
    assert dict(depth.remappings) == {
        "image": "/tof/depth/image_raw",
        "camera_info": "/tof/depth/camera_info",
    }
    assert (depth.parameters, confidence.parameters, confidence.remappings) == ([], [], [])


def test_arguments_reach_their_nodes_typed_and_after_the_params_file(tmp_path):
    file = tmp_path / "robot.yaml"
    file.touch()
    depth, confidence = plan(
        params_file=str(file),
        scale="2",
        device="cpu",
        use_sim_time="True",
        matcher="true",
        left="/l/image_rect",
    )
    assert depth.parameters == [str(file), {"scale": 2, "device": "cpu", "use_sim_time": True}]
    assert confidence.parameters == [str(file), {"matcher": True, "device": "cpu", "use_sim_time": True}]
    assert dict(confidence.remappings) == {
        "left/image_rect": "/l/image_rect",
        "left/camera_info": "/l/camera_info",
    }


def test_either_node_can_be_left_out():
    assert [node.executable for node in plan(confidence="false")] == ["depth_sr_node"]
    assert [node.executable for node in plan(depth="false")] == ["stereo_confidence_node"]


@pytest.mark.parametrize("argument", [{"scale": "3"}, {"camera": "webcam"}, {"params_file": "/no/such.yaml"}])
def test_a_bad_argument_is_refused_by_name(argument):
    with pytest.raises(InputError, match=next(iter(argument))):
        plan(**argument)


def test_rviz_shows_the_presets_topic():
    assert rviz_remappings({"camera": "depthai"}) == [("image", "/oak/stereo/image_raw")]


def test_the_large_message_profile_never_replaces_the_users(monkeypatch):
    monkeypatch.setattr("depth_sr_ros.nodes.environment._SHARED_MEMORY_NEEDED", 0)
    assert large_message_environment({})["FASTRTPS_DEFAULT_PROFILES_FILE"].endswith(
        "fastdds_large_images.xml"
    )
    assert large_message_environment({"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}) == {}
    assert large_message_environment({"FASTDDS_DEFAULT_PROFILES_FILE": "mine.xml"}) == {}
    monkeypatch.setattr("depth_sr_ros.nodes.environment._SHARED_MEMORY_NEEDED", 1 << 60)
    assert large_message_environment({}) == {}


@pytest.mark.skipif(not shutil.which("ros2"), reason="no ros2 command: source a ROS 2 install")
def test_ros2_launch_serves_depth_and_a_stereo_pair(client, tmp_path):
    if subprocess.run(["ros2", "pkg", "prefix", "depth_sr_ros"], capture_output=True).returncode:
        pytest.skip("ros2 does not know this package: colcon build it and source the workspace")
    params = tmp_path / "params.yaml"
    params.write_text("/**:\n  ros__parameters:\n    scale: 4\n    cloud_stride: 2\n")
    arguments = {"namespace": client.namespace, "image": "tof/depth", "params_file": params, "scale": 2}
    arguments |= {"matcher": "true", "disparities": 16, "left": "l/image", "right": "r/image"}
    words = [f"{name}:={value}" for name, value in arguments.items()]
    launch = client.spawn(
        ["ros2", "launch", "--noninteractive", "depth_sr_ros", "pipeline.launch.py", *words]
    )
    left, right = stereo_pair()
    sent = [
        (client.publisher("tof/camera_info", CAMERA_INFO), info(24, 32)),
        (client.publisher("tof/depth", IMAGE), image(box_scene(), "16UC1")),
        (client.publisher("l/image", IMAGE), image(left, "mono8")),
        (client.publisher("r/image", IMAGE), image(right, "mono8")),
    ]
    outputs = {"upsampled/image": IMAGE, "upsampled/points": POINT_CLOUD, "confidence": IMAGE}
    answers = client.exchange(sent, [client.listen(*output) for output in outputs.items()], 1)
    assert [answer.width for answer in answers] == [64, 32, 96]
    assert launch.stop() == 0
    assert launch.log.count("process has finished cleanly") == 2
