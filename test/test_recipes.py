"""The recipes must fit our nodes, and keep clear of the traps that docs/recipes.md names."""

import math
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from driver_messages import box_scene, image, info

from depth_sr_ros.files.params import for_nodes, read_params
from depth_sr_ros.messages.types import CAMERA_INFO, IMAGE, POINT_CLOUD
from depth_sr_ros.nodes.launch_plan import parse_arguments, plan_nodes
from depth_sr_ros.pipelines.depth import DepthPipeline
from depth_sr_ros.pipelines.settings import DepthSettings

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/recipes.md").read_text("utf-8")
COSTMAPS = yaml.safe_load((ROOT / "config/nav2_costmaps.yaml").read_text())
MOVEIT = yaml.safe_load((ROOT / "config/moveit_sensors_3d.yaml").read_text())
each_costmap = pytest.mark.parametrize("costmap", COSTMAPS)


def section(title):
    return PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0].replace("\\\n", "")


def launch_line(title):
    """The launch file and the arguments of a section's command."""
    file, *words = shlex.split(re.search(r"^ros2 launch depth_sr_ros (.*)", section(title), re.MULTILINE)[1])
    return file, dict(word.split(":=") for word in words)


def depth_settings(arguments):
    """Of the one node that pipeline.launch.py starts for these arguments."""
    (node,) = plan_nodes(parse_arguments(arguments))
    assert node.executable == "depth_sr_node"
    return DepthSettings.from_values(dict(*node.parameters))


def includes(title):
    """The arguments that a section's XML launch file gives to each file that it includes."""
    file, given = launch_line(title)
    root = ElementTree.parse(ROOT / "launch" / file).getroot()
    assert {arg.get("name") for arg in root.findall("arg")} == given.keys()
    return [
        {arg.get("name"): re.sub(r"\$\(var (\w+)\)", lambda m: given[m[1]], arg.get("value")) for arg in each}
        for each in root.iter("include")
    ]


def depth_layer(costmap):
    """The layer, its marking source and its clearing source."""
    parameters = COSTMAPS[costmap][costmap]["ros__parameters"]
    assert parameters["plugins"][-2:] == ["depth_layer", "inflation_layer"]
    layer = parameters["depth_layer"]
    sources = [layer[name] for name in layer["observation_sources"].split()]
    (marking,), (clearing,) = ([each for each in sources if each[job]] for job in ("marking", "clearing"))
    return layer, marking, clearing


def cloud_on(topic, title, metres):
    """The (n, 3) points on `topic` of a 90 degree camera's frame, under a section's command."""
    pipeline = DepthPipeline(depth_settings(launch_line(title)[1]))
    name = topic.removeprefix("/")
    assert name != topic and pipeline.outputs[name] == POINT_CLOUD
    pipeline.feed("camera_info", info(*metres.shape, focal=metres.shape[1] / 2))
    cloud = pipeline.feed("image", image(metres.astype(np.float32), "32FC1"), [name])[name]
    assert cloud.is_dense and cloud.height == 1  # the small cloud, which arrives best-effort
    return np.frombuffer(cloud.data, np.float32).reshape(-1, 3)


@each_costmap
def test_nav2_marks_a_box_and_clears_towards_a_far_wall_and_the_sky(costmap):
    _, marking, clearing = depth_layer(costmap)
    assert marking["topic"] == clearing["topic"]
    metres = np.full((48, 64), np.inf)
    metres[:, 32:], metres[16:26, 40:50] = 8, 1
    right, down, ahead = cloud_on(marking["topic"], "nav2", metres).T
    height = 0.3 - down

    def within_heights(source):
        return (source["min_obstacle_height"] <= height) & (height <= source["max_obstacle_height"])

    marked = within_heights(marking) & (np.hypot(right, ahead) <= marking["obstacle_max_range"])
    assert marked.any() and ahead[marked] == pytest.approx(1, abs=0.05)
    assert within_heights(clearing).all()
    far = ahead > clearing["raytrace_max_range"]
    assert (right[far] < 0).any() and (right[far] > 0).any()


@each_costmap
def test_nav2_can_clear_what_it_marks_but_not_what_slips_out_of_view(costmap):
    layer, marking, clearing = depth_layer(costmap)
    assert marking["obstacle_max_range"] < clearing["raytrace_max_range"]
    assert marking["max_obstacle_height"] <= layer["max_obstacle_height"]
    assert clearing["raytrace_min_range"] > 0.3 / math.sin(math.radians(58 / 2))
    if layer["plugin"].endswith("VoxelLayer"):
        assert layer["z_voxels"] <= 16
        assert layer["origin_z"] + layer["z_voxels"] * layer["z_resolution"] >= layer["max_obstacle_height"]


@each_costmap
def test_nav2_gets_floats_where_it_refuses_whole_numbers(costmap):
    for group in depth_layer(costmap):
        whole = {name for name, value in group.items() if type(value) is int}
        assert whole <= {"z_voxels", "mark_threshold"}


def test_moveit_gets_every_point_and_those_beyond_its_range_too():
    (sensor,) = (MOVEIT[name] for name in MOVEIT["sensors"])
    assert sensor["point_subsample"] == 1
    points = cloud_on(sensor["point_cloud_topic"], "MoveIt", np.full((48, 64), 8))
    assert points[:, 2].min() > sensor["max_range"]


def test_rtabmap_gets_metres_at_the_colour_images_size():
    ours, theirs = includes("rtabmap")
    pipeline = DepthPipeline(depth_settings(ours | {"queue_size": "30"}))  # which both launch files take
    topic = theirs["depth_topic"]
    depth = pipeline.feed("image", image(box_scene(), "mono16"), [topic])[topic]
    assert (depth.height, depth.width, depth.encoding) == (*box_scene().shape, "32FC1")


@pytest.fixture
def two_camera_params(tmp_path):
    file = tmp_path / "cameras.yaml"
    file.write_text(re.search(r"```yaml\n(.*?)```", section("Two cameras"), re.DOTALL)[1])
    return file


def test_each_of_two_cameras_gets_its_own_node_topics_and_settings(two_camera_params):
    scales = {}
    for arguments in includes("Two cameras"):
        namespace = arguments["namespace"]
        (node,) = plan_nodes(parse_arguments(arguments | {"params_file": str(two_camera_params)}))
        assert all(topic.startswith(f"/{namespace}/") for _, topic in node.remappings)
        own = for_nodes(read_params(two_camera_params), [node.executable], namespace)
        assert {each.name for each in own} <= DepthSettings.declared().keys()
        scales[namespace] = DepthSettings.from_values({each.name: each.value for each in own}).scale
    assert scales == {"front": 2, "rear": 1}


def test_switching_to_grasping_changes_the_next_frame():
    pipeline, seen = DepthPipeline(DepthSettings()), []
    for block in re.findall(r"```sh\n(.*?)```", section("Driving and grasping"), re.DOTALL):
        for name, text in re.findall(r"ros2 param set /depth_sr_node (\S+) (\S+)", block):
            assert DepthSettings.declared()[name].live
            pipeline.change_settings(replace(pipeline.settings, **{name: yaml.safe_load(text)}))
        (depth,) = pipeline.feed("image", image(box_scene(), "16UC1"), ["upsampled/image"]).values()
        seen.append((depth.width, depth.encoding))
    assert seen == [(32, "16UC1"), (128, "32FC1")]


@pytest.mark.parametrize(("middleware", "size"), [("fastdds", ">{}<"), ("cyclonedds", '"{}B"')])
def test_the_receivers_ask_for_the_buffer_that_the_page_allows(middleware, size):
    limit = re.search(r"rmem_max=(\d+)", PAGE)[1]
    root = ElementTree.parse(ROOT / f"config/{middleware}_receiver.xml").getroot()
    assert size.format(limit) in ElementTree.tostring(root, "unicode")


def test_ros2_launch_serves_two_cameras_at_once(two_camera_params):
    if not shutil.which("ros2") or subprocess.run(["ros2", "pkg", "prefix", "depth_sr_ros"]).returncode:
        pytest.skip("ros2 does not know this package: colcon build it and source the workspace")
    from depth_sr_ros.demo.loopback import loopback

    file, topics = launch_line("Two cameras")
    words = [f"{name}:={value}" for name, value in (topics | {"params_file": two_camera_params}).items()]
    with loopback() as client:
        launch = client.spawn(["ros2", "launch", "--noninteractive", "depth_sr_ros", file, *words])
        sent, inboxes = [], []
        for (name, topic), millimetres in zip(topics.items(), (1000, 3000), strict=True):
            beside = topic.rpartition("/")[0]
            sent.append((client.publisher(f"{beside}/camera_info", CAMERA_INFO), info(24, 32)))
            sent.append(
                (client.publisher(topic, IMAGE), image(np.full((24, 32), millimetres, "u2"), "16UC1"))
            )
            inboxes.append(client.listen(f"/{name}/upsampled/image", IMAGE))
            inboxes.append(client.listen(f"/{name}/upsampled/obstacles", POINT_CLOUD))
        answers = client.exchange(sent, inboxes, 1)
        assert launch.stop() == 0
    assert [depth.width for depth in answers[::2]] == [64, 32]
    distances = [np.median(np.frombuffer(cloud.data, np.float32)[2::3]) for cloud in answers[1::2]]
    assert distances == pytest.approx([1, 3], rel=0.01)
