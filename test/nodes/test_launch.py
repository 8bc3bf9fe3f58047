import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from driver_messages import box_scene, image, info, pixels_of, points_of, stereo_pair

from depth_sr_ros import InputError
from depth_sr_ros.messages.types import CAMERA_INFO, IMAGE, POINT_CLOUD
from depth_sr_ros.nodes.environment import config_file
from depth_sr_ros.nodes.launch_plan import misspelt_arguments, parse_arguments, plan_nodes, rviz_remappings


def plan(**texts):
    return plan_nodes(parse_arguments(texts))


def test_one_topic_argument_is_enough():
    (depth,) = plan(image="/tof/depth/image_raw", scale="")
    assert dict(depth.remappings) == {
        "image": "/tof/depth/image_raw",
        "camera_info": "/tof/depth/camera_info",
    }
    assert depth.parameters == []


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


@pytest.mark.parametrize(
    ("line", "started"),
    [
        ("", "depth stereo"),
        ("device:=cpu namespace:=robot use_sim_time:=true", "depth stereo"),
        ("image:=/tof/depth device:=cpu", "depth"),
        ("camera:=realsense", "depth"),
        ("scale:=2", "depth"),
        ("image:=/tof/depth confidence:=true", "depth stereo"),
        ("image:=/tof/depth threshold:=0.5", "depth stereo"),
        ("disparity:=/stereo/disparity", "stereo"),
        ("matcher:=true rviz:=true", "depth stereo"),
        ("matcher:=true depth:=true", "depth stereo"),
        ("confidence:=false", "depth"),
        ("depth:=false", "stereo"),
        ("depth:=false scale:=2", "stereo"),
    ],
)
def test_only_the_nodes_that_the_arguments_are_for_start(line, started):
    plans = plan(**dict(word.split(":=") for word in line.split()))
    assert [node.executable.partition("_")[0] for node in plans] == started.split()


def test_a_params_file_asks_for_a_node_only_by_changing_its_settings(tmp_path):
    assert len(plan(image="/tof/depth", params_file=str(config_file("params.yaml")))) == 1
    file = tmp_path / "robot.yaml"
    file.write_bytes(
        "\ufeffrobot:\r\n  stereo_confidence_node:\r\n    ros__parameters: {matcher: true}".encode()
    )
    assert len(plan(image="/tof/depth", params_file=str(file))) == 2
    file.write_text("a: [")
    with pytest.raises(InputError, match=r"robot\.yaml is not YAML"):
        plan(params_file=str(file))


@pytest.mark.parametrize(
    ("namespace", "topic"), [("", "depth/image"), ("a", "depth/image"), ("a", "/a/depth/image")]
)
def test_the_stereo_nodes_depth_is_read_raw_whatever_the_cameras_send(namespace, topic):
    pair = {"left": "/l/image", "right": "/r/image", "matcher": "true", "image_transport": "compressed"}
    depth, stereo = plan(**pair, namespace=namespace, image=topic)
    assert dict(depth.remappings)["camera_info"] == topic.replace("image", "camera_info")
    assert [node.parameters[0]["image_transport"] for node in (depth, stereo)] == ["raw", "compressed"]


@pytest.mark.parametrize("argument", [{"scale": "3"}, {"camera": "webcam"}, {"params_file": "/no/such.yaml"}])
def test_a_bad_argument_is_refused_by_name(argument):
    with pytest.raises(InputError, match=next(iter(argument))):
        plan(**argument)


def test_rviz_shows_the_presets_topic():
    assert rviz_remappings({"camera": "depthai"}) == [("image", "/oak/stereo/image_raw")]


def test_a_near_miss_is_pointed_out_and_a_parents_arguments_are_not():
    names = ["sclae", "Image", "scale", "use_namespace", "camera_name", "map", "autostart", "ros_namespace"]
    assert misspelt_arguments(names) == [
        "the launch argument sclae does not exist and is ignored; did you mean scale?",
        "the launch argument Image does not exist and is ignored; did you mean image?",
    ]


def test_our_defaults_do_not_reach_a_later_include():
    pytest.importorskip("launch_ros")
    from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction

    from launch import LaunchDescription, LaunchService

    seen = {}
    ours = IncludeLaunchDescription(
        str(Path(__file__).parents[2] / "launch/pipeline.launch.py"),
        launch_arguments={"depth": "false", "confidence": "false"}.items(),
    )
    later = DeclareLaunchArgument("params_file", default_value="nav2.yaml")
    look = OpaqueFunction(function=lambda context: seen.update(context.launch_configurations))
    service = LaunchService()
    service.include_launch_description(LaunchDescription([ours, later, look]))
    assert service.run() == 0
    assert seen == {"depth": "false", "confidence": "false", "params_file": "nav2.yaml"}


@pytest.fixture
def ros2_launch(client):
    if not shutil.which("ros2"):
        pytest.skip("no ros2 command: source a ROS 2 install")
    if subprocess.run(["ros2", "pkg", "prefix", "depth_sr_ros"], capture_output=True).returncode:
        pytest.skip("ros2 does not know this package: colcon build it and source the workspace")

    def start(arguments):
        words = [f"{name}:={value}" for name, value in ({"namespace": client.namespace} | arguments).items()]
        launch = client.spawn(
            ["ros2", "launch", "--noninteractive", "depth_sr_ros", "pipeline.launch.py", *words]
        )
        client.wait_ready(launch)
        return launch

    return start


def test_one_line_leads_from_a_stereo_pair_to_cleaned_depth(client, ros2_launch):
    launch = ros2_launch(
        {"matcher": "true", "disparities": 16, "left": "l/image", "right": "r/image", "image": "depth/image"}
    )
    left, right = stereo_pair()
    sent = [
        (client.publisher("l/camera_info", CAMERA_INFO), info(48, 96)),
        (client.publisher("r/camera_info", CAMERA_INFO), info(48, 96, tx=-5)),
        (client.publisher("l/image", IMAGE), image(left, "mono8")),
        (client.publisher("r/image", IMAGE), image(right, "mono8")),
    ]
    inboxes = [client.listen("depth/image", IMAGE), client.listen("upsampled/points", POINT_CLOUD)]
    depth, cloud = client.exchange(sent, inboxes, 2)
    assert np.nanmedian(points_of(cloud)[..., 2]) == pytest.approx(
        np.nanmedian(pixels_of(depth, "f4")), rel=0.02
    )
    assert launch.stop() == 0


def test_ros2_launch_serves_depth_and_a_stereo_pair(client, ros2_launch, tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text("/**:\n  ros__parameters:\n    scale: 4\n    cloud_stride: 2\n")
    arguments = {"image": "tof/depth", "params_file": params, "scale": 2}
    arguments |= {"matcher": "true", "disparities": 16, "left": "l/image", "right": "r/image"}
    launch = ros2_launch(arguments)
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
