"""What to tell the user when no frame comes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rclpy.node import Node

from depth_sr_ros.messages.types import COMPRESSED_IMAGE, DISPARITY_IMAGE, IMAGE
from depth_sr_ros.nodes.subscriptions import AdaptiveSubscription

_LISTED = 12
_DEPTH_NAME = re.compile("depth|distance")


def explain_silence(node: Node, awaited: Sequence[AdaptiveSubscription]) -> str:
    missing = [source for source in awaited if not source.has_publisher]
    topics = " and ".join(source.topic for source in missing or awaited)
    if not missing:
        unmatched = ", or their stamps never match" if len(awaited) > 1 else ""
        lossy = (
            ""
            if all(source.is_reliable for source in awaited)
            else "; best-effort can lose every large frame"
        )
        return f"waiting for {topics}: a publisher exists, but no message comes{unmatched}{lossy}"
    if missing[0].message_type == DISPARITY_IMAGE:
        kind, types = "disparity", {DISPARITY_IMAGE}
    else:
        kind, types = "depth and other image", {IMAGE, COMPRESSED_IMAGE}
    own = {publisher.topic_name for publisher in node.publishers}
    found = [
        topic
        for topic, topic_types in node.get_topic_names_and_types()
        if types.intersection(topic_types) and topic not in own and node.count_publishers(topic)
    ]
    found.sort(key=lambda topic: (not _DEPTH_NAME.search(topic), topic))
    listing = ", ".join(found[:_LISTED]) or "none"
    return f"waiting for {topics}, which nobody publishes; {kind} topics that exist: {listing}"
