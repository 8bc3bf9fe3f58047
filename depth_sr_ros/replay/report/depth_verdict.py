"""The report's answer on depth, in plain sentences."""

from __future__ import annotations

import math
import shlex
from typing import Any

from depth_sr_ros.pipelines.cameras import info_topic_beside
from depth_sr_ros.pipelines.declaration import spelled
from depth_sr_ros.replay.report.depth_samples import BILATERAL, LIBREALSENSE, RAW
from depth_sr_ros.replay.report.depth_study import DepthStudy
from depth_sr_ros.replay.report.study import OURS

_PEERS = {BILATERAL: "a tuned bilateral filter", LIBREALSENSE: "librealsense's filters"}
_LEAST_GAIN = 5  # percent of the error
_NO_ERROR = 0.005  # percent of the depth: rounding alone leaves this much


def removed(summary: dict[str, Any], method: str, figure: str = "error_percent") -> float:
    """The percentage of the raw frames' error that a method removes; negative if it adds some."""
    after, before = (summary["methods"][name][figure] for name in (method, RAW))
    return 100 * (1 - max(after, _NO_ERROR) / max(before, _NO_ERROR))


def has_gain(summary: dict[str, Any]) -> bool:
    return bool(summary["reference"]) and removed(summary, OURS) >= _LEAST_GAIN


def verdict(summary: dict[str, Any]) -> str:
    closing = "To use it:" if has_gain(summary) else "To try it live:"
    return f"{_accuracy(summary)} {_pace(summary)} {closing}"


def launch_line(study: DepthStudy) -> str:
    settings, image = study.pipeline.settings, study.job.main_topic.name
    arguments = {"image": image}
    if (info := study.job.sources.get("camera_info")) and info.name != info_topic_beside(image):
        arguments["camera_info"] = info.name
    for name, declared in settings.declared().items():
        if getattr(settings, name) != declared.default:
            arguments[name] = spelled(getattr(settings, name))
    words = [f"{name}:={value}" for name, value in arguments.items()]
    return shlex.join(["ros2", "launch", "depth_sr_ros", "pipeline.launch.py", *words])


def _accuracy(summary: dict[str, Any]) -> str:
    if not summary["reference"]:
        return f"No accuracy figure can be given, because {summary['why_no_reference']}."
    if math.isnan(summary["methods"][RAW]["error_percent"]):
        return "No accuracy figure can be given, because the depth is nowhere within 5 % of the truth."
    error = "flickering part of the depth error" if summary["camera_still"] else "depth error"
    if not has_gain(summary):
        ours, raw = (summary["methods"][name]["error_percent"] for name in (OURS, RAW))
        return f"No gain on this camera: the {error} is {ours:.2f} % with {OURS}, and {raw:.2f} % without."
    peer = max(
        (name for name in _PEERS if name in summary["methods"]), key=lambda name: removed(summary, name)
    )
    still = "The camera stands still, so only the flickering part of its noise can be measured: "
    return (
        f"{still * summary['camera_still']}{OURS} removes {removed(summary, OURS):.0f} % of "
        f"{'that' if summary['camera_still'] else 'the depth error'}, against "
        f"{max(removed(summary, peer), 0):.0f} % for {_PEERS[peer]}."
    )


def _pace(summary: dict[str, Any]) -> str:
    milliseconds, rate = summary["methods"][OURS]["ms"], summary["rate_hz"]
    taken = f"It takes {milliseconds:.0f} ms a frame on this computer"
    if math.isnan(rate):
        return f"{taken}."
    if milliseconds * rate <= 1000:
        return f"{taken}, which keeps up with the bag's {rate:.3g} frames a second."
    return f"{taken}, which serves only {1000 / milliseconds:.0f} of the bag's {rate:.3g} frames a second."
