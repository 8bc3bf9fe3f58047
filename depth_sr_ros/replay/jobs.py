"""A node's pipeline wired to the topics of a bag."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags.reader import Bag, Entry, Topic
from depth_sr_ros.files.bags.topics import PICTURES, Survey, named_topic, nothing_found, only_one
from depth_sr_ros.messages.types import CAMERA_INFO, DISPARITY_IMAGE, IMAGE, Message, stamp_of
from depth_sr_ros.pipelines.cameras import CAMERAS
from depth_sr_ros.pipelines.settings import ConfidenceSettings, DepthSettings

if TYPE_CHECKING:
    from depth_sr_ros.pipelines.base import Frame, Pipeline

Sources = dict[str, Topic]  # by the pipeline's input name
_TYPES = {"camera_info": [CAMERA_INFO], "disparity": [DISPARITY_IMAGE]}
_LEFT, _RIGHT = "left/image_rect", "right/image_rect"
_OPTIONS = {_LEFT: "--left", _RIGHT: "--right"}
_REASONS_KEPT = 5
_QUEUE_BYTES, _LONGEST_QUEUE = 1 << 30, 10_000  # of one topic's messages that wait for their partners
_MOST_HELD = 100  # frames that wait for an optional input


class Choice(NamedTuple):
    """The inputs of each pipeline; empty for one that is not to run."""

    depth: Sources
    stereo: Sources


def _option(name: str) -> str:
    return _OPTIONS.get(name, f"--{name.replace('_', '-')}")


def choose_sources(
    bag: Bag,
    names: Mapping[str, str],
    depth: DepthSettings,
    stereo: ConfidenceSettings,
    ignoring: Collection[Topic | None] = (),
) -> Choice:
    """The topics to process: those in `names`, by option, or with none named, all that the bag offers."""
    named = {
        role: named_topic(bag, name, _TYPES.get(role, PICTURES), _option(role))
        for role, name in names.items()
    }
    survey = Survey(bag, [*ignoring, named.get("external_confidence")])
    everything = not named.keys() & {"depth", "disparity", "left"}
    choice = Choice(
        _depth_sources(survey, named, depth) if everything or "depth" in named else {},
        _stereo_sources(survey, named, stereo) if everything or named.keys() & {"disparity", "left"} else {},
    )
    if not any(choice):
        raise nothing_found(
            bag, "depth, disparity or rectified stereo topics", "--depth, or --left and --right"
        )
    return choice


def _present(sources: Mapping[str, Topic | None]) -> Sources:
    return {name: topic for name, topic in sources.items() if topic}


def _depth_sources(survey: Survey, named: Sources, settings: DepthSettings) -> Sources:
    image = named.get("depth")
    if image is None:
        found, preset = survey.depth(), CAMERAS.get(settings.camera)
        of_preset = [topic for topic in found if preset and topic.name.startswith(preset.topic)]
        image = only_one(of_preset or found, "depth", "--depth")
    if image is None:
        return {}
    info = named.get("camera_info") or survey.camera_info_of(image) or survey.camera_info_by_frame(image)
    return _present({"image": image, "camera_info": info})


def _stereo_sources(survey: Survey, named: Sources, settings: ConfidenceSettings) -> Sources:
    disparity, left = named.get("disparity"), named.get("left")
    if not (disparity or left or settings.matcher):
        disparity = only_one(survey.disparity(), "disparity", "--disparity")
    if not left:
        lefts = survey.left_images()
        left = None if disparity and len(lefts) > 1 else only_one(lefts, "left image", "--left")
    if not (disparity or left):
        return {}
    right = named.get("right") or (survey.right_of(left) if left else None)
    volume = named.get("cost_volume") or (
        survey.beside(disparity, "cost_volume", IMAGE) if disparity else None
    )
    sources = {
        "disparity": disparity,
        "cost_volume": volume,
        "external_confidence": named.get("external_confidence"),
    }
    for side, image in {"left": left, "right": right}.items():
        sources |= {
            f"{side}/image_rect": image,
            f"{side}/camera_info": image and survey.camera_info_of(image),
        }
    return _present(sources)


def start_job(bag: Bag, sources: Sources, settings: DepthSettings | ConfidenceSettings) -> Job:
    from depth_sr_ros.pipelines.catalogue import (
        open_pipeline,  # not above: a wrong topic need not wait for torch
    )

    if isinstance(settings, ConfidenceSettings):
        settings = replace(settings, matcher="disparity" not in sources)
    return Job(bag, open_pipeline(settings), sources)


def start_jobs(bag: Bag, choice: Choice, *settings: DepthSettings | ConfidenceSettings) -> list[Job]:
    """A job for each chosen pipeline. `settings` are the depth's, then the stereo's."""
    return [start_job(bag, sources, each) for sources, each in zip(choice, settings, strict=True) if sources]


class Job:
    """Turns a bag's entries into a pipeline's frames, and counts what goes wrong."""

    def __init__(self, bag: Bag, pipeline: Pipeline[Any], sources: Sources) -> None:
        for name in pipeline.required:
            if name not in sources:
                raise InputError(f"these settings need a {name} topic; name it with {_option(name)}")
        self.pipeline, self._bag_problems = pipeline, bag.problems
        self.sources = {name: topic for name, topic in sources.items() if name in pipeline.inputs}
        self.main_topic = sources[pipeline.required[0]]
        self.done = self._seen = self.skipped = 0
        self._reasons: Counter[str] = Counter()
        self._held: deque[tuple[int, Frame]] = deque()
        self._unread = {name: topic.count for name, topic in self.sources.items()}
        pipeline.warn = self._note
        pipeline.connect({name: topic.name for name, topic in self.sources.items()})
        largest = 1
        for name, topic in self.sources.items():
            for first in islice(bag.entries([topic]), 1):
                largest = max(largest, len(first.data))
                if topic.msgtype == CAMERA_INFO:
                    with suppress(InputError):
                        pipeline.accept(name, first.message())
        # A recorder may write one topic long after another, and nothing here is in a hurry.
        pairer = pipeline.pairer
        pairer.queue_size = max(pairer.queue_size, min(_QUEUE_BYTES // largest, _LONGEST_QUEUE))

    def frames(self, entry: Entry) -> Iterator[tuple[int, Frame]]:
        """The frames that are due once `entry` is read, each with its time of recording.

        Drivers send a CameraInfo just after its image, and a live node has it by the end of its
        computation. So a frame is held here until a message of another stamp follows, and for as long as
        an optional input of its stamp may still come.
        """
        self._seen += entry.topic is self.main_topic
        for name in [name for name, topic in self.sources.items() if topic is entry.topic]:
            if (message := self.decoded(entry)) is not None:
                info_stamp = stamp_of(message) if entry.topic.msgtype == CAMERA_INFO else None
                while self._held and self._is_due(self._held[0][1], info_stamp):
                    yield self._released()
                if frame := self.pipeline.accept(name, message):
                    self._held.append((entry.time, frame))
            self._unread[name] -= 1

    def decoded(self, entry: Entry) -> Message | None:
        """The entry's message; None, and counted, if it is damaged."""
        try:
            return entry.message()
        except InputError as error:
            self.skipped += entry.topic is self.main_topic
            self._note(str(error))
            return None

    def last_frames(self) -> Iterator[tuple[int, Frame]]:
        """The frames still waiting at the bag's end."""
        while self._held:
            yield self._released()

    def stamp_of(self, frame: Frame) -> int:
        return stamp_of(frame[self.pipeline.required[0]])

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Count the frame that the block works on: as done, or as bad if it raises InputError."""
        try:
            yield
        except InputError as error:
            self.skipped += 1
            self._note(f"bad frame: {error}")
        else:
            self.done += 1

    def fail_for_lack_of_frames(self, *partners: Topic) -> NoReturn:
        topics = [*(self.sources[name] for name in self.pipeline.required), *partners]
        names = " and ".join(topic.name for topic in topics)
        otherwise = "their stamps never match" if len(topics) > 1 else "none has valid depth"
        reason = next(iter([*self._reasons, *self._bag_problems]), otherwise)
        raise InputError(f"no frame of {names} could be used: {reason}")

    def warnings(self) -> list[str]:
        return [f"{self.main_topic.name}: {reason} ({count}x)" for reason, count in self._reasons.items()]

    def summary(self) -> str:
        unpaired = self._seen - self.done - self.skipped
        text = f"{self.main_topic.name}: {self.done} frames processed, {self.skipped} bad frames skipped"
        return text + (f", {unpaired} without a partner of a matching stamp" if unpaired else "")

    def _is_due(self, frame: Frame, info_stamp: int | None) -> bool:
        if (
            info_stamp is not None
            and abs(info_stamp - self.stamp_of(frame)) <= self.pipeline.pairer.tolerance
        ):
            return False
        if len(self._held) >= min(self.pipeline.pairer.queue_size, _MOST_HELD):
            return True
        return not any(self._unread[name] for name in self.pipeline.may_still_get(frame))

    def _released(self) -> tuple[int, Frame]:
        time, frame = self._held.popleft()
        return time, self.pipeline.joined(frame)

    def _note(self, reason: str) -> None:
        known = reason in self._reasons or len(self._reasons) < _REASONS_KEPT
        self._reasons[reason if known else "other faults"] += 1
