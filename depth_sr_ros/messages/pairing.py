"""Matching the messages of several topics by their header stamps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from depth_sr_ros.messages.types import Message, stamp_of

QUEUE_LENGTH = 5


class Pairer:
    """Bounded queues that evict by arrival, not by stamp, so that a looping bag cannot jam them."""

    def __init__(self) -> None:
        self._queues: dict[str, dict[int, Message]] = defaultdict(dict)
        self._last_stamps: dict[str, int] = {}
        self._yet_to_jump: set[str] = set()

    def add(self, topic: str, message: Message) -> None:
        stamp = stamp_of(message)
        if stamp < self._last_stamps.get(topic, stamp):
            self._follow_jump(topic)
        self._last_stamps[topic] = stamp
        queue = self._queues[topic]
        queue[stamp] = message
        if len(queue) > QUEUE_LENGTH:
            del queue[next(iter(queue))]

    def take(self, topics: Collection[str]) -> dict[str, Message] | None:
        """The newest messages with one stamp on all of `topics`. Whatever came before them is dropped."""
        shared = set.intersection(*(set(self._queues[topic]) for topic in topics))
        if not shared:
            return None
        stamp = max(shared)
        matched = {topic: self._queues[topic][stamp] for topic in topics}
        for topic, queue in self._queues.items():
            self._queues[topic] = {later: message for later, message in queue.items() if later > stamp}
        self._yet_to_jump -= set(topics)
        return matched

    def _follow_jump(self, topic: str) -> None:
        # The first topic to jump back clears every queue; the others must keep what it sent since.
        if topic in self._yet_to_jump:
            self._queues[topic].clear()
        else:
            self._queues.clear()
            self._yet_to_jump = set(self._last_stamps)
        self._yet_to_jump.discard(topic)
