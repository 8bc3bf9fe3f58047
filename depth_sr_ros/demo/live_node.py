"""Publish-to-receive times of the real nodes."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from depth_sr_ros.demo.loopback import Loopback, loopback
from depth_sr_ros.messages.types import Message, stamp_of
from depth_sr_ros.nodes.conversion import to_ros

_RETRY = 1.0


class LiveNode:
    """A node that answers one frame at a time. `example` is a frame, as messages by input name."""

    def __init__(self, network: Loopback, example: Mapping[str, Message], outputs: Mapping[str, str]) -> None:
        self._network = network
        self._publishers = {name: network.publisher(name, sent.__msgtype__) for name, sent in example.items()}
        self._inboxes = {name: network.listen(name, kind, keep=1) for name, kind in outputs.items()}
        self._stamp = 0
        network.wait(lambda: self._first_answer(example), "the node's first answer")

    def __call__(self, frame: Mapping[str, Message]) -> tuple[dict[str, Message], float]:
        """The outputs for `frame`, and the seconds from publishing it until the last had come."""
        started = self._publish(frame)
        self._network.wait(self._answered, "the node's answer")
        return {name: inbox[0] for name, inbox in self._inboxes.items()}, time.perf_counter() - started

    def _first_answer(self, frame: Mapping[str, Message]) -> bool:
        # The node skips outputs whose subscriber it has not discovered yet.
        self._publish(frame)
        return self._network.spin(_RETRY * self._stamp, self._answered)

    def _publish(self, frame: Mapping[str, Message]) -> float:
        self._stamp += 1
        messages = {name: to_ros(message) for name, message in frame.items()}
        for message in messages.values():
            message.header.stamp.sec, message.header.stamp.nanosec = 0, self._stamp
        started = time.perf_counter()
        for name, message in messages.items():
            self._publishers[name].publish(message)
        return started

    def _answered(self) -> bool:
        return all(inbox and stamp_of(inbox[0]) == self._stamp for inbox in self._inboxes.values())


@contextmanager
def live_node(
    executable: str, parameters: Mapping[str, Any], example: Mapping[str, Message], outputs: Mapping[str, str]
) -> Iterator[LiveNode]:
    """Start `executable` on loopback. `outputs` gives the type of each topic to subscribe to."""
    with loopback() as network:
        network.wait_ready(network.start(executable, parameters))
        yield LiveNode(network, example, outputs)
