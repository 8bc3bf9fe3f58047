"""What pipeline.launch.py starts for its arguments. Kept apart so that it is tested without `launch`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from depth_sr_ros.errors import InputError
from depth_sr_ros.pipelines.cameras import CAMERAS, info_topic_beside
from depth_sr_ros.pipelines.declaration import Setting, spelled
from depth_sr_ros.pipelines.settings import ALL_SETTINGS, NODE_SETTINGS, StreamSettings


def _text(description: str) -> Setting:
    return Setting("", description, str)


def _switch(default: bool, description: str) -> Setting:
    return Setting(default, description, bool, choices=(True, False))


LAUNCH_ARGUMENTS = {
    "image": _text("The depth image topic."),
    "camera_info": _text("Its CameraInfo topic; by default the one beside it."),
    "disparity": _text("The DisparityImage topic."),
    "cost_volume": _text("The cost volume topic."),
    "left": _text("The left rectified image topic; its CameraInfo is read beside it."),
    "right": _text("The right rectified image topic; its CameraInfo is read beside it."),
    "external_confidence": _text("The confidence image that the measure external+ refines."),
    "namespace": _text("The namespace of the nodes and their outputs."),
    "params_file": _text("A parameter file. Launch arguments win over it."),
    "use_sim_time": _switch(False, "Follow /clock."),
    "depth": _switch(True, "Start depth_sr_node."),
    "confidence": _switch(True, "Start stereo_confidence_node."),
    "respawn": _switch(False, "Restart a node that exits. Otherwise its exit ends the launch."),
    "rviz": _switch(False, "Show input and output side by side in RViz."),
}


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


def plan_nodes(given: Mapping[str, Any]) -> list[NodePlan]:
    files = [Path(given["params_file"]).expanduser()] if "params_file" in given else []
    if files and not files[0].is_file():  # launch_ros would only warn, and run on the defaults
        raise InputError(f"params_file {files[0]} does not exist")
    plans = []
    for switch, executable, topics in (
        ("depth", "depth_sr_node", _depth_topics(given)),
        ("confidence", "stereo_confidence_node", _stereo_topics(given)),
    ):
        names = [*NODE_SETTINGS[executable].declared(), *StreamSettings.declared(), "use_sim_time"]
        values = {name: given[name] for name in names if name in given}
        if given.get(switch, True):
            parameters: list[str | dict[str, Any]] = [*map(str, files), *([values] if values else [])]
            plans.append(NodePlan(executable, parameters, list(topics.items())))
    return plans


def _depth_topics(given: Mapping[str, Any]) -> dict[str, str]:
    beside = {"camera_info": info_topic_beside(given["image"])} if "image" in given else {}
    return beside | {name: given[name] for name in ("image", "camera_info") if name in given}


def _stereo_topics(given: Mapping[str, Any]) -> dict[str, str]:
    topics = {
        name: given[name] for name in ("disparity", "cost_volume", "external_confidence") if name in given
    }
    for side in ("left", "right"):
        if side in given:
            topics |= {
                f"{side}/image_rect": given[side],
                f"{side}/camera_info": info_topic_beside(given[side]),
            }
    return topics


def rviz_remappings(given: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Points the RViz configuration's `image` at the depth node's input."""
    preset = CAMERAS.get(given.get("camera", ""))
    return [("image", given.get("image", preset.topic if preset else "image"))]
