"""The topic and setting options that `replay` and `evaluate bag` share."""

from __future__ import annotations

import argparse
import difflib
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from depth_sr_ros.cli.setting_options import add_setting_options, given_settings
from depth_sr_ros.errors import InputError
from depth_sr_ros.pipelines.settings import ALL_SETTINGS, NODE_SETTINGS, ConfidenceSettings, DepthSettings

if TYPE_CHECKING:
    from depth_sr_ros.files.params import Parameter

_TOPICS = {
    "depth": "depth images, raw or compressed",
    "camera_info": "the depth camera's CameraInfo (default: the one beside --depth)",
    "disparity": "a DisparityImage to rate",
    "cost_volume": "its cost volume (default: the one beside --disparity)",
    "left": "rectified left images, to match and rate",
    "right": "rectified right images (default: named like --left)",
    "external_confidence": "a confidence image, for --measure external+",
}
_DEPTH_NODES = ("depth_sr_node",)
_STEREO_NODES = ("stereo_confidence_node", "stereo_matcher_node")
_ROS_PARAMETERS = ("use_sim_time", "qos_overrides.", "start_type_description_service")


def _namespace(text: str) -> str:
    if not re.fullmatch(r"(/[A-Za-z_]\w*)*/?", "/" + text.removeprefix("/"), re.ASCII):
        raise argparse.ArgumentTypeError(f"must be a ROS namespace such as /front, not {text!r}")
    return text.strip("/")


def add_bag_options(parser: argparse.ArgumentParser, without: tuple[str, ...] = ()) -> None:
    """`without` names the settings that have no effect on this command."""
    topics = parser.add_argument_group(
        "topics", "Found in the bag by default. Naming one runs only its pipeline."
    )
    for name, meaning in _TOPICS.items():
        if name not in without:
            spellings = [f"--{name.replace('_', '-')}", *["--topic"] * (name == "depth")]
            topics.add_argument(*spellings, metavar="TOPIC", help=meaning)
    group = parser.add_argument_group(
        "settings", "The nodes' parameters. An option overrules the params file."
    )
    group.add_argument("--params-file", type=Path, metavar="FILE", help="the nodes' ROS 2 params file")
    group.add_argument(
        "--namespace", type=_namespace, help="of the nodes, for the params file and the results"
    )
    names = [*DepthSettings.declared(), *ConfidenceSettings.declared()]
    add_setting_options(group, [name for name in names if name not in without])  # type: ignore[arg-type]


def chosen_topics(args: argparse.Namespace) -> dict[str, str]:
    return {name: topic for name in _TOPICS if (topic := getattr(args, name, None))}


def chosen_settings(args: argparse.Namespace) -> tuple[DepthSettings, ConfidenceSettings]:
    depth, stereo = _file_values(args.params_file, args.namespace) if args.params_file else ({}, {})
    given = given_settings(args)
    return DepthSettings.from_values(depth | given), ConfidenceSettings.from_values(stereo | given)


def _file_values(path: Path, namespace: str | None) -> list[dict[str, Any]]:
    from depth_sr_ros.files.params import for_nodes, read_params

    parameters = read_params(path)
    groups = [for_nodes(parameters, nodes, namespace) for nodes in (_DEPTH_NODES, _STEREO_NODES)]
    if parameters and not any(groups):
        sections = ", ".join(dict.fromkeys(each.section for each in parameters))
        raise InputError(f"{path} has no section for /** or {', '.join(NODE_SETTINGS)}; it has {sections}")
    for each in parameters:
        if each.name not in ALL_SETTINGS and any(each in group for group in groups):
            _object_to(each, path)
    return [
        {each.name: _parsed(each, path) for each in group if each.name in ALL_SETTINGS} for group in groups
    ]


def _parsed(parameter: Parameter, path: Path) -> Any:
    try:
        return ALL_SETTINGS[parameter.name].parse(parameter.name, parameter.value)
    except InputError as error:
        raise InputError(f"{path}, line {parameter.line}: {error}") from error


def _object_to(unknown: Parameter, path: Path) -> None:
    if unknown.name.startswith(_ROS_PARAMETERS):
        return
    close = difflib.get_close_matches(unknown.name.lower(), ALL_SETTINGS, 1, cutoff=0.75)
    complaint = f"{path}, line {unknown.line}: there is no setting {unknown.name!r}"
    complaint += f"; did you mean {close[0]}?" if close else ""
    if unknown.node in NODE_SETTINGS:
        raise InputError(complaint)
    print(f"warning: {complaint}", file=sys.stderr)  # under a wildcard, it may be another node's
