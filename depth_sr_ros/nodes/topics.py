"""Which topics a node reads, given those that the user named. The launch file and the nodes share this."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from depth_sr_ros.pipelines.cameras import info_topic_beside, is_compressed_topic

INFO_OF = {
    "image": "camera_info",
    "left/image_rect": "left/camera_info",
    "right/image_rect": "right/camera_info",
}
_RULE = re.compile(r"(?:\w+:)?(?:rostopic://)?(?!__)([\w/~]+):=")


def remapped_names(command: Sequence[str]) -> list[str]:
    """The topic names that a command line's rules, such as `-r image:=/cam/image_raw`, remap."""
    rules = [_RULE.match(word) for option, word in pairwise(command) if option in ("-r", "--remap")]
    return [rule[1] for rule in rules if rule]


def with_infos(named: Mapping[str, str]) -> dict[str, str]:
    """`named`, topics by input name, and the CameraInfo beside each camera image unless that is named too."""
    beside = {info: info_topic_beside(named[image]) for image, info in INFO_OF.items() if image in named}
    return beside | dict(named)


def by_transport(name: str, topic: str, transport: str) -> str:
    """The subtopic on which the input `name` comes with this `image_transport`."""
    if name not in INFO_OF or transport == "raw" or is_compressed_topic(topic):
        return topic
    if transport == "compressedDepth" and name != "image":  # it carries nothing but depth
        transport = "compressed"
    return f"{topic}/{transport}"
