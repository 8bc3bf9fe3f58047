"""Matching the messages of several topics by their header stamps."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection
from statistics import median_low
from typing import NamedTuple

from depth_sr_ros.messages.types import Message, stamp_of

QUEUE_SIZE = 10
_SHARE_OF_PERIOD, _LONGEST_AUTOMATIC = 0.1, 5_000_000  # nanoseconds
_PERIODS_KEPT = 9


class Stamped(NamedTuple):
    stamp: int  # nanoseconds
    message: Message


class Pairer:
    """Bounded queues that evict by arrival, not by stamp, so that a looping bag cannot jam them.

    Stamps match within `tolerance` seconds. None is a tenth of the frame period, and at most 5 ms.
    """

    def __init__(self, queue_size: int = QUEUE_SIZE, tolerance: float | None = None) -> None:
        self.queue_size, self._given = queue_size, tolerance
        self._queues: dict[str, deque[Stamped]] = defaultdict(deque)
        self._last_stamps: dict[str, int] = {}
        self._periods: deque[int] = deque(maxlen=_PERIODS_KEPT)
        self._yet_to_jump: set[str] = set()

    @property
    def tolerance(self) -> float:
        """In nanoseconds. It stays under half the period, or neighbouring frames would match."""
        period = median_low(self._periods) if self._periods else float("inf")
        if self._given is None:
            return min(_SHARE_OF_PERIOD * period, _LONGEST_AUTOMATIC)
        return min(round(self._given * 1e9), period / 2 - 0.5)

    def add(self, topic: str, message: Message) -> None:
        stamp = stamp_of(message)
        step = stamp - self._last_stamps.get(topic, stamp)
        if step < 0:
            self._follow_jump(topic)
        elif step > 0:
            self._periods.append(step)
        self._last_stamps[topic] = stamp
        queue = self._queues[topic]
        queue.append(Stamped(stamp, message))
        if len(queue) > self.queue_size:
            queue.popleft()

    def take(self, topics: Collection[str]) -> dict[str, Message] | None:
        """The oldest messages with matching stamps on all of `topics`. Whatever came before is dropped."""
        queues, tolerance = [self._queues[topic] for topic in topics], self.tolerance
        while all(queues):
            newest = max(queue[0].stamp for queue in queues)
            passed = [queue for queue in queues if _is_passed(queue, newest, tolerance)]
            if not passed:
                self._yet_to_jump -= set(topics)
                return {topic: self._queues[topic].popleft().message for topic in topics}
            for queue in passed:
                queue.popleft()
        return None

    def _follow_jump(self, topic: str) -> None:
        # The first topic to jump back clears every queue; the others must keep what it sent since.
        if topic in self._yet_to_jump:
            self._queues[topic].clear()
        else:
            self._queues.clear()
            self._yet_to_jump = set(self._last_stamps)
        self._yet_to_jump.discard(topic)


def _is_passed(queue: deque[Stamped], stamp: int, tolerance: float) -> bool:
    """Whether the queue's first message is too old for `stamp`, or its second fits as well."""
    gap = stamp - queue[0].stamp
    return gap > tolerance or (len(queue) > 1 and abs(stamp - queue[1].stamp) <= gap)
