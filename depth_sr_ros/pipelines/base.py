"""What the three pipelines share: messages in, frames, messages out."""

from __future__ import annotations

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Generic, TypeVar

import cv2
import numba
import torch

from depth_sr_ros.messages.pairing import Pairer
from depth_sr_ros.messages.types import CAMERA_INFO, Message, stamp_of
from depth_sr_ros.pipelines.companions import LONGEST_WAIT, Companions
from depth_sr_ros.pipelines.settings import PipelineSettings

Frame = dict[str, Message]  # the messages of one stamp, by input name
Outputs = Iterator[tuple[str, Message]]
Warn = Callable[[str], object]
SettingsT = TypeVar("SettingsT", bound=PipelineSettings)

_UNDISCOVERED_WAIT = 0.25  # seconds for a first CameraInfo whose publisher is not known yet


class Pipeline(ABC, Generic[SettingsT]):
    """Live nodes and bag replay both run these, so they cannot differ.

    `accept` is cheap, and may run in one thread while `process` runs in another. `process` belongs in
    the thread that built the pipeline, since thread counts are kept per thread.
    """

    inputs: dict[str, str]  # name -> message type; image inputs also take a CompressedImage
    outputs: dict[str, str]
    required: tuple[str, ...]  # the inputs that make a frame; the first gives outputs their header
    optional: tuple[str, ...] = ()  # joined to the frame if they come in time
    device: torch.device

    def __init__(self, settings: SettingsT, warn: Warn | None = None, pairer: Pairer | None = None) -> None:
        self.settings = settings
        self.warn = warn or logging.getLogger("depth_sr_ros").warning
        self.sources: dict[str, str] = {}
        self._infos: dict[str, Message] = {}
        self.pairer = pairer or Pairer()
        self._companions = Companions(self.pairer)
        self._awaited_infos: set[str] = set()
        if settings.threads:
            torch.set_num_threads(settings.threads)
            cv2.setNumThreads(settings.threads)
            numba.set_num_threads(min(settings.threads, numba.config.NUMBA_NUM_THREADS))

    def connect(self, sources: Mapping[str, str]) -> None:
        """Say which inputs have a source now, and its topic."""
        self.sources = dict(sources)

    def accept(self, name: str, message: Message) -> Frame | None:
        """Take a message for the input `name`. Returns the frame that it completes, if any."""
        if name in self.required:
            self.pairer.add(name, message)
            return self._complete_frame()
        if self.inputs[name] == CAMERA_INFO:
            self._infos[name] = message
        self._companions.add(name, message)
        return None

    def may_still_get(self, frame: Frame) -> list[str]:
        """The optional inputs with a source that have yet to reach this frame's stamp."""
        stamp = stamp_of(frame[self.required[0]])
        return [
            name for name in self.optional if name in self.sources and self._companions.may_come(name, stamp)
        ]

    def joined(self, frame: Frame) -> Frame:
        """`frame` with the optional inputs of its stamp, and the CameraInfos of its stamp or else the latest.

        While another thread accepts, this waits for an input that has kept up so far, though never beyond
        the next frame's arrival.
        """
        stamp = stamp_of(frame[self.required[0]])
        found = self._companions.take(
            [name for name in self.optional if name not in frame], stamp, self.sources
        )
        infos = {
            name: self._companions.find(name, stamp) or info for name, info in self._infos.copy().items()
        }
        return infos | found | frame

    def await_infos(self, frame: Frame, names: Collection[str]) -> None:
        """Give each CameraInfo one moment to come, since drivers send it just after their first image."""
        start, missing = time.monotonic(), set(names) - self._awaited_infos
        self._awaited_infos |= missing
        stamp, companions = stamp_of(frame[self.required[0]]), self._companions
        companions.wait(
            lambda: missing <= self._infos.keys() or companions.is_overtaken(stamp),
            start + _UNDISCOVERED_WAIT,
        )
        announced = missing & self.sources.keys()
        companions.wait(lambda: announced <= self._infos.keys(), start + LONGEST_WAIT)

    @abstractmethod
    def process(self, frame: Frame, wanted: Collection[str]) -> Outputs:
        """Yield each `wanted` output as soon as it is ready. A bad frame raises InputError."""

    @abstractmethod
    def warm_up(self) -> None:
        """Run everything once, so that the first frame waits for no compiler."""

    def change_settings(self, settings: SettingsT) -> None:
        """Use these from the next frame on. Raises InputError, and keeps the old ones, if it cannot."""
        self.settings = settings

    def diagnostics(self) -> dict[str, str]:
        """What this pipeline adds to its node's diagnostic values, by name."""
        return {}

    def feed(self, name: str, message: Message, wanted: Collection[str] | None = None) -> dict[str, Message]:
        """`accept` and `process` in one call. `wanted` defaults to all outputs."""
        frame = self.accept(name, message)
        return dict(self.process(frame, self.outputs if wanted is None else wanted)) if frame else {}

    def _complete_frame(self) -> Frame | None:
        frame = self.pairer.take(self.required)
        if frame:
            self._companions.announce(stamp_of(frame[self.required[0]]))
        return frame
