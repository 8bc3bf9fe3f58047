"""Finding a bag's depth, disparity and stereo topics."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags.reader import Bag, Topic
from depth_sr_ros.messages.depth import DEPTH_ENCODINGS, decode_depth
from depth_sr_ros.messages.images import stated_encoding
from depth_sr_ros.messages.types import CAMERA_INFO, COMPRESSED_IMAGE, DISPARITY_IMAGE, IMAGE, Message
from depth_sr_ros.pipelines.cameras import info_topic_beside, without_transport

PICTURES = (IMAGE, COMPRESSED_IMAGE)
_MESSAGES_SAMPLED = 3  # more than one, since the first may be damaged
_SIDES = (("left", "right"), ("infra1", "infra2"), ("cam0", "cam1"), ("Infrared_1", "Infrared_2"))
# Cameras publish these in the same encodings as depth.
_NOT_DEPTH = {"amplitude", "conf", "confidence", "disparity", "edges", "gray", "grey", "infra", "infrared"}
_NOT_DEPTH |= {"intensity", "ir", "mono", "noise", "reflectivity", "status", "thermal"}


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", name.lower())


def _uncompressed_name(topic: Topic) -> str:
    return without_transport(topic.name)


def _names(topics: Sequence[Topic]) -> str:
    return ", ".join(topic.name for topic in topics)


def named_topic(bag: Bag, name: str, msgtypes: Collection[str], option: str) -> Topic:
    """The topic that the user named with `option`. It has messages, of one of `msgtypes`."""
    fitting = [topic for topic in bag.topics if topic.msgtype in msgtypes and topic.count]
    for topic in fitting:
        if topic.name == "/" + name.strip("/"):
            return topic
    kinds = " or ".join(msgtype.rpartition("/")[2] for msgtype in msgtypes)
    choices = f"choose from {_names(fitting)}" if fitting else "it has none"
    raise InputError(f"{option} {name}: {bag.path} has no such topic with {kinds} messages; {choices}")


def only_one(topics: Sequence[Topic], kind: str, option: str) -> Topic | None:
    if len(topics) > 1:
        raise InputError(f"the bag has several {kind} topics; choose one with {option}: {_names(topics)}")
    return topics[0] if topics else None


def nothing_found(bag: Bag, wanted: str, options: str) -> InputError:
    pictures = [topic for topic in bag.topics if topic.msgtype in PICTURES and topic.count]
    hint = f"name one with {options}: {_names(pictures)}" if pictures else "it has no ROS image topics"
    if foreign := [f"{topic.name} ({topic.serialization})" for topic in bag.topics if not topic.is_ros]:
        hint += f"; these are not ROS messages: {', '.join(foreign)}"
    return InputError("; ".join([f"found no {wanted} in {bag.path}", hint, *bag.problems]))


class Survey:
    """The topics of a bag by what they hold, judged from their names and first messages."""

    def __init__(self, bag: Bag, ignoring: Collection[Topic | None] = ()) -> None:
        self._bag = bag
        self._topics = [topic for topic in bag.topics if topic.count and topic not in ignoring]
        raw = {topic.name for topic in self._topics if topic.msgtype == IMAGE}
        self._pictures = [
            topic
            for topic in self._topics
            if topic.msgtype == IMAGE
            or (topic.msgtype == COMPRESSED_IMAGE and _uncompressed_name(topic) not in raw)
        ]

    def depth(self) -> list[Topic]:
        return [topic for topic in self._pictures if self._holds_depth(topic)]

    def disparity(self) -> list[Topic]:
        found = [topic for topic in self._topics if topic.msgtype == DISPARITY_IMAGE]
        return [topic for topic in found if not topic.name.endswith("/disparity_filtered")] or found

    def left_images(self) -> list[Topic]:
        """The left topics of rectified pairs. Matching unrectified images would give wrong depth."""
        return [topic for topic in self._pictures if "rect" in topic.name and self.right_of(topic)]

    def right_of(self, left: Topic) -> Topic | None:
        names = {left.name.replace(this, other) for this, other in _SIDES if this in left.name}
        found = [topic for topic in self._topics if topic.name in names and topic.msgtype in PICTURES]
        # A robot's left and right depth cameras are no stereo pair.
        return next((topic for topic in found if not self._holds_depth(topic)), None)

    def camera_info_of(self, image: Topic) -> Topic | None:
        base = _uncompressed_name(image)
        names = [
            info_topic_beside(base),
            f"{base}/camera_info",
            f"{base.removesuffix('/image/data')}/info/camera_info",  # the RealSense SDK's
        ]
        infos = {topic.name: topic for topic in self._topics if topic.msgtype == CAMERA_INFO}
        return next((infos[name] for name in names if name in infos), None)

    def camera_info_by_frame(self, image: Topic) -> Topic | None:
        """The only CameraInfo topic that names the image's frame, wherever it lies."""
        frames = {message.header.frame_id for message in self._first_messages(image)} - {""}
        found = [
            topic
            for topic in self._topics
            if topic.msgtype == CAMERA_INFO
            and any(message.header.frame_id in frames for message in self._first_messages(topic))
        ]
        return found[0] if len(found) == 1 else None

    def beside(self, topic: Topic, leaf: str, msgtype: str) -> Topic | None:
        """The topic called `leaf` in the namespace of `topic`."""
        name = f"{_uncompressed_name(topic).rpartition('/')[0]}/{leaf}"
        return next((each for each in self._topics if (each.name, each.msgtype) == (name, msgtype)), None)

    def _holds_depth(self, topic: Topic) -> bool:
        words = _words(_uncompressed_name(topic))
        # The last telling word decides: /depth/confidence is not depth, and /ir_camera/depth is.
        telling = [word for word in words if word in _NOT_DEPTH or word in ("depth", "distance")]
        if telling and telling[-1] in _NOT_DEPTH:
            return False
        for message in self._first_messages(topic):
            label = stated_encoding(message)
            if label == "mono16" and not telling and {"left", "right"} & set(words):
                continue  # a stereo camera's image
            if label in DEPTH_ENCODINGS:
                return True
            # Rarer encodings, and formats such as a bare "png", count only under a name that says depth.
            if telling:
                with suppress(InputError):
                    decode_depth(message, float_unit=1)
                    return True
        return False

    def _first_messages(self, topic: Topic) -> Iterator[Message]:
        for entry in islice(self._bag.entries([topic]), _MESSAGES_SAMPLED):
            with suppress(InputError):
                yield entry.message()


def depth_topic(bag: Bag, name: str | None, option: str) -> Topic:
    """The topic called `name`, or else the bag's only depth topic."""
    topic = (
        named_topic(bag, name, PICTURES, option) if name else only_one(Survey(bag).depth(), "depth", option)
    )
    if topic is None:
        raise nothing_found(bag, "depth topic", option)
    return topic
