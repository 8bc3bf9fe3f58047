"""What the three pipelines share: messages in, frames, messages out."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Generic, TypeVar

import cv2
import numba
import torch

from depth_sr_ros.messages.pairing import Pairer
from depth_sr_ros.messages.types import CAMERA_INFO, Message
from depth_sr_ros.pipelines.settings import PipelineSettings

Frame = dict[str, Message]  # the messages of one stamp, by input name
Outputs = Iterator[tuple[str, Message]]
Warn = Callable[[str], object]
SettingsT = TypeVar("SettingsT", bound=PipelineSettings)

_PATIENCE = 3  # frames that wait for an optional input before it counts as silent


class Pipeline(ABC, Generic[SettingsT]):
    """Live nodes and bag replay both run these, so they cannot differ.

    `accept` is cheap, and may run in one thread while `process` runs in another. `process` belongs in
    the thread that built the pipeline, since thread counts are kept per thread.
    """

    inputs: dict[str, str]  # name -> message type; image inputs also take a CompressedImage
    outputs: dict[str, str]
    required: tuple[str, ...]  # the inputs that make a frame; the first gives outputs their header
    optional: tuple[str, ...] = ()  # joined to the frame while they have a source
    device: torch.device

    def __init__(self, settings: SettingsT, warn: Warn | None = None) -> None:
        self.settings = settings
        self.warn = warn or logging.getLogger("depth_sr_ros").warning
        self.sources: dict[str, str] = {}
        self._infos: dict[str, Message] = {}
        self._pairer = Pairer()
        self._frames_since: dict[str, int] = {}
        if settings.threads:
            torch.set_num_threads(settings.threads)
            cv2.setNumThreads(settings.threads)
            numba.set_num_threads(min(settings.threads, numba.config.NUMBA_NUM_THREADS))

    def connect(self, sources: Mapping[str, str]) -> Frame | None:
        """Say which inputs have a source now, and its topic. Returns a frame that need wait no longer."""
        self.sources = dict(sources)
        self._frames_since = {
            name: self._frames_since.get(name, 0) for name in self.optional if name in sources
        }
        return self._complete_frame()

    def accept(self, name: str, message: Message) -> Frame | None:
        """Take a message for the input `name`. Returns the frame that it completes, if any."""
        if self.inputs[name] == CAMERA_INFO:
            self._infos[name] = message
            return None
        if name in self.optional:
            self._frames_since[name] = 0
        elif name == self.required[0]:
            self._frames_since = {other: count + 1 for other, count in self._frames_since.items()}
        self._pairer.add(name, message)
        return self._complete_frame()

    @abstractmethod
    def process(self, frame: Frame, wanted: Collection[str]) -> Outputs:
        """Yield each `wanted` output as soon as it is ready. A bad frame raises InputError."""

    @abstractmethod
    def warm_up(self) -> None:
        """Run everything once, so that the first frame waits for no compiler."""

    def diagnostics(self) -> dict[str, str]:
        """What this pipeline adds to its node's diagnostic values, by name."""
        return {}

    def feed(self, name: str, message: Message, wanted: Collection[str] | None = None) -> dict[str, Message]:
        """`accept` and `process` in one call. `wanted` defaults to all outputs."""
        frame = self.accept(name, message)
        return dict(self.process(frame, self.outputs if wanted is None else wanted)) if frame else {}

    def _complete_frame(self) -> Frame | None:
        awaited = [name for name, count in self._frames_since.items() if count <= _PATIENCE]
        return self._pairer.take([*self.required, *awaited])
