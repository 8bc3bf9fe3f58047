"""The inputs that join a frame if they are there, and that no frame is ever lost for."""

from __future__ import annotations

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Collection

from depth_sr_ros.messages.pairing import Pairer, Stamped
from depth_sr_ros.messages.types import Message, stamp_of

LONGEST_WAIT = 1.0  # seconds


class Companions:
    """Keeps recent messages by input name, and finds those of a frame. `pairer` gives the limits.

    One thread may add while another waits. A thread that adds never waits, since nothing could come.
    """

    def __init__(self, pairer: Pairer) -> None:
        self._pairer = pairer
        self._queues: dict[str, deque[Stamped]] = defaultdict(deque)
        self._changed = threading.Condition()
        self._adding_thread: int | None = None
        self._newest_frame = (0, 0.0)  # its stamp, and when it came
        self._tolerance = pairer.tolerance
        self._late: set[str] = set()  # not waited for until they keep up again

    def add(self, name: str, message: Message) -> None:
        stamp = stamp_of(message)
        with self._changed:
            queue = self._queues[name]
            if queue and stamp < queue[-1].stamp:
                queue.clear()
            queue.append(Stamped(stamp, message))
            if len(queue) > self._pairer.queue_size:
                queue.popleft()
            newest, arrived = self._newest_frame
            if abs(stamp - newest) <= self._tolerance and time.monotonic() - arrived < LONGEST_WAIT:
                self._late.discard(name)
            self._changed.notify_all()

    def announce(self, stamp: int) -> None:
        """Say that the frame of `stamp` has come. That ends the wait of the one before it."""
        with self._changed:
            before = self._newest_frame[0]
            for queue in self._queues.values():
                if stamp < before and queue and queue[-1].stamp > (stamp + before) // 2:
                    queue.clear()  # the clock has jumped back, and this input has yet to follow
            self._newest_frame, self._tolerance = (stamp, time.monotonic()), self._pairer.tolerance
            self._adding_thread = threading.get_ident()
            self._changed.notify_all()

    def is_overtaken(self, stamp: int) -> bool:
        """Whether another frame has come since that of `stamp`."""
        return self._newest_frame[0] != stamp

    def may_come(self, name: str, stamp: int) -> bool:
        """Whether the input has yet to reach `stamp`."""
        queue = self._queues[name]
        return not queue or queue[-1].stamp < stamp - self._tolerance

    def take(self, names: Collection[str], stamp: int, sources: Collection[str]) -> dict[str, Message]:
        """The messages of `stamp`. Those with a source that kept up are awaited until the next frame."""
        with self._changed:
            awaited = [name for name in names if name in sources and name not in self._late]
            self.wait(
                lambda: self.is_overtaken(stamp) or not any(self.may_come(name, stamp) for name in awaited),
                self._newest_frame[1] + LONGEST_WAIT,
            )
            self._late |= {name for name in awaited if self.may_come(name, stamp)}
            found = {name: message for name in names if (message := self.find(name, stamp)) is not None}
            self._late -= found.keys()
            for queue in (self._queues[name] for name in names):
                while queue and queue[0].stamp <= stamp + self._tolerance:
                    queue.popleft()
            return found

    def find(self, name: str, stamp: int) -> Message | None:
        with self._changed:
            fitting = (
                each for each in reversed(self._queues[name]) if abs(each.stamp - stamp) <= self._tolerance
            )
            return next((each.message for each in fitting), None)

    def wait(self, until: Callable[[], bool], deadline: float) -> None:
        """`deadline` is on the monotonic clock."""
        if self._adding_thread not in (None, threading.get_ident()):
            with self._changed:
                self._changed.wait_for(until, deadline - time.monotonic())
