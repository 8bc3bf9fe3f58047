"""What pipeline.launch.py starts for its arguments. Kept apart so that it is tested without `launch`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from depth_sr_ros.errors import InputError
from depth_sr_ros.nodes.spelling import near_misses
from depth_sr_ros.nodes.topics import with_infos
from depth_sr_ros.pipelines.cameras import CAMERAS
from depth_sr_ros.pipelines.declaration import Setting, spelled
from depth_sr_ros.pipelines.settings import ALL_SETTINGS, NODE_SETTINGS, StreamSettings


def _text(description: str) -> Setting:
    return Setting("", description, str)


def _switch(default: bool, description: str) -> Setting:
    return Setting(default, description, bool, choices=(True, False))


def _node_switch(description: str) -> Setting:
    return Setting("auto", description, bool, choices=("auto", True, False))


LAUNCH_ARGUMENTS = {
    "image": _text("The depth image topic; depth/image is the stereo node's."),
    "camera_info": _text("Its CameraInfo topic; by default the one beside it."),
    "disparity": _text("The DisparityImage topic."),
    "cost_volume": _text("The cost volume topic."),
    "left": _text("The left rectified image topic; its CameraInfo is read beside it."),
    "right": _text("The right rectified image topic; its CameraInfo is read beside it."),
    "external_confidence": _text("The confidence image that the measure external+ refines."),
    "namespace": _text("The namespace of the nodes and their outputs."),
    "params_file": _text("A parameter file. Launch arguments win over it."),
    "use_sim_time": _switch(False, "Follow /clock."),
    "depth": _node_switch("Start depth_sr_node. auto does, unless only stereo arguments are given."),
    "confidence": _node_switch(
        "Start stereo_confidence_node. auto does, unless only depth arguments are given."
    ),
    "respawn": _switch(False, "Restart a node that exits. Otherwise its exit ends the launch."),
    "rviz": _switch(False, "Show input and output side by side in RViz."),
}


@dataclass(frozen=True)
class _Launchable:
    executable: str
    topics: dict[str, str]  # the input that each launch argument remaps

    @property
    def settings(self) -> list[str]:
        return [*NODE_SETTINGS[self.executable].declared(), *StreamSettings.declared(), "use_sim_time"]

    @property
    def arguments(self) -> set[str]:
        return {*self.settings, *self.topics}


_NODES = {
    "depth": _Launchable("depth_sr_node", {"image": "image", "camera_info": "camera_info"}),
    "confidence": _Launchable(
        "stereo_confidence_node",
        {"left": "left/image_rect", "right": "right/image_rect"}
        | {name: name for name in ("disparity", "cost_volume", "external_confidence")},
    ),
}
_STEREO_DEPTH = "depth/image"
# The stereo node's output is plain and correctly flagged, whatever its cameras send.
_READING_STEREO_DEPTH = {"image_transport": "raw", "byte_order": "auto"}


@dataclass(frozen=True)
class NodePlan:
    executable: str
    parameters: list[str | dict[str, Any]]  # files and values, the later winning
    remappings: list[tuple[str, str]]


def launch_arguments() -> dict[str, str]:
    """Every argument's description. Each setting of the nodes is an argument too."""
    return {
        name: f"{declared.description} Default: {spelled(declared.default)}."
        if declared.default != ""
        else declared.description
        for name, declared in (LAUNCH_ARGUMENTS | ALL_SETTINGS).items()
    }


def parse_arguments(texts: Mapping[str, str]) -> dict[str, Any]:
    """The typed value of each argument that is not empty. Raises InputError for a bad one."""
    declared = LAUNCH_ARGUMENTS | ALL_SETTINGS
    return {name: declared[name].parse(name, text) for name, text in texts.items() if text}


def misspelt_arguments(names: Iterable[str]) -> list[str]:
    """A warning for each name that is no argument of ours but is close to one."""
    return near_misses("launch argument", names, LAUNCH_ARGUMENTS | ALL_SETTINGS)


def plan_nodes(given: Mapping[str, Any]) -> list[NodePlan]:
    files = [Path(given["params_file"]).expanduser()] if "params_file" in given else []
    in_file = set(_changed_settings(_read_params(files[0]))) if files else set()
    started = _started_nodes(given, in_file)
    plans = []
    for switch in started:
        node = _NODES[switch]
        values = {name: given[name] for name in node.settings if name in given}
        if switch == "depth" and "confidence" in started and _reads_stereo_depth(given):
            values |= {
                name: x for name, x in _READING_STEREO_DEPTH.items() if name in given or name in in_file
            }
        topics = with_infos({name: given[key] for key, name in node.topics.items() if key in given})
        parameters: list[str | dict[str, Any]] = [*map(str, files), *([values] if values else [])]
        plans.append(NodePlan(node.executable, parameters, list(topics.items())))
    return plans


def _started_nodes(given: Mapping[str, Any], in_file: Iterable[str]) -> list[str]:
    """A node on auto is left out if the arguments are for the other one, and nothing is meant for it."""
    started = []
    for switch, other in (("depth", "confidence"), ("confidence", "depth")):
        own, others = _NODES[switch].arguments, _NODES[other].arguments
        is_meant = (own - others) & {*given, *in_file} or (switch == "depth" and given.get("rviz"))
        other_is_meant = (others - own) & given.keys() and given.get(other) is not False
        choice = given.get(switch, "auto")
        if choice is True or (choice == "auto" and (is_meant or not other_is_meant)):
            started.append(switch)
    return started


def _reads_stereo_depth(given: Mapping[str, Any]) -> bool:
    namespace = PurePosixPath("/", given.get("namespace", ""))
    return namespace / given.get("image", "image") == namespace / _STEREO_DEPTH


def _read_params(file: Path) -> object:
    if not file.is_file():  # launch_ros would only warn, and run on the defaults
        raise InputError(f"params_file {file} does not exist")
    try:
        return yaml.load(file.read_bytes(), yaml.BaseLoader)  # every value as text
    except yaml.YAMLError as error:
        raise InputError(f"params_file {file} is not YAML: {' '.join(str(error).split())}") from error


def _changed_settings(section: object) -> Iterator[str]:
    """Our settings that a parameter file moves off their defaults, for whichever node."""
    for name, value in section.items() if isinstance(section, dict) else ():
        if isinstance(value, dict):
            yield from _changed_settings(value)
        elif name in ALL_SETTINGS:
            with contextlib.suppress(InputError):  # another program's, or the node will refuse it
                if ALL_SETTINGS[name].parse(name, value) != ALL_SETTINGS[name].default:
                    yield name


def rviz_remappings(given: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Points the RViz configuration's `image` at the depth node's input."""
    preset = CAMERAS.get(given.get("camera", ""))
    return [("image", given.get("image", preset.topic if preset else "image"))]
