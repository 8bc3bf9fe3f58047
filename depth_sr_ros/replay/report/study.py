"""What the depth and the stereo study share: sampling a bag's frames, and keeping a few to show."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from depth_sr_ros.files.bags.reader import Bag, Topic
from depth_sr_ros.messages.pairing import Pairer
from depth_sr_ros.messages.types import Message
from depth_sr_ros.replay.jobs import Job
from depth_sr_ros.replay.run import entries_with_progress

if TYPE_CHECKING:
    from depth_sr_ros.pipelines.base import Frame

OURS = "depth_sr_ros"  # among the methods compared
WORST_KEPT = 3


@dataclass(frozen=True)
class Scored:
    """One frame's figures, and the arrays from which its pictures are drawn."""

    figures: dict[str, Any]
    maps: dict[str, np.ndarray]
    badness: float


def mean(values: Iterable[float]) -> float:
    """Of the values that are not NaN; NaN if there is none."""
    known = [value for value in values if not math.isnan(value)]
    return sum(known) / len(known) if known else math.nan


class Study(ABC):
    """Scores some of a bag's frames. Only a few frames' arrays are kept."""

    middle: Scored

    def __init__(self, job: Job, truth: Topic | None) -> None:
        self.job, self.truth = job, truth
        self.frames: list[dict[str, Any]] = []
        self.worst: list[Scored] = []

    @abstractmethod
    def run(self, bag: Bag) -> None:
        """Raises InputError if no frame can be scored."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The figures over all frames."""

    def keep(self, scored: Scored, in_first_half: bool) -> None:
        if not self.frames or in_first_half:
            self.middle = scored
        self.frames.append(scored.figures)
        self.worst = sorted([*self.worst, scored], key=lambda each: -each.badness)[:WORST_KEPT]

    def as_json(self) -> dict[str, Any]:
        return {
            "topics": {name: topic.name for name, topic in self.job.sources.items()},
            "truth_topic": self.truth.name if self.truth else None,
            "device": str(self.job.pipeline.device),
            "frames_in_bag": self.job.main_topic.count,
            "frames_scored": len(self.frames),
            "frames_skipped": self.job.skipped,
            "warnings": self.job.warnings(),
            **self.summary(),
            "frames": self.frames,
        }


class FrameByFrameStudy(Study):
    """Scores at most `most` frames, each by itself, spread evenly over the bag."""

    def __init__(self, job: Job, truth: Topic | None, most: int) -> None:
        super().__init__(job, truth)
        self._count = min(job.main_topic.count, truth.count if truth else job.main_topic.count)
        self._stride = math.ceil(self._count / most)

    @abstractmethod
    def score(self, frame: Frame, truth: Message | None) -> Scored:
        """Raises InputError for a frame that cannot be scored."""

    def run(self, bag: Bag) -> None:
        start = None
        for index, (time, frame, truth) in enumerate(self._with_truth(bag)):
            start = time if start is None else start
            if index % self._stride == 0:
                with self.job.attempt():
                    scored = self.score(frame, truth)
                    scored.figures.update(stamp_ns=self.job.stamp_of(frame), seconds=(time - start) / 1e9)
                    self.keep(scored, index <= self._count // 2)
        if not self.frames:
            self.job.fail_for_lack_of_frames(*[self.truth] if self.truth else [])

    def _with_truth(self, bag: Bag) -> Iterator[tuple[int, Frame, Message | None]]:
        pairer = Pairer()
        for name, item in self._arrivals(bag):
            pairer.add(name, item)
            if pair := pairer.take(["frame", "truth"] if self.truth else ["frame"]):
                yield pair["frame"].time, pair["frame"].frame, pair.get("truth")

    def _arrivals(self, bag: Bag) -> Iterator[tuple[str, Message]]:
        def stamped(frames: Iterable[tuple[int, Frame]]) -> Iterator[tuple[str, Message]]:
            for time, frame in frames:
                header = frame[self.job.pipeline.required[0]].header
                yield "frame", SimpleNamespace(header=header, time=time, frame=frame)

        topics = {*self.job.sources.values(), *([self.truth] if self.truth else [])}
        for entry in entries_with_progress(bag, topics):
            yield from stamped(self.job.frames(entry))
            if entry.topic is self.truth and (message := self.job.decoded(entry)):
                yield "truth", message
        yield from stamped(self.job.last_frames())
