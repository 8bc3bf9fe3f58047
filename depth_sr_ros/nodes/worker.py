"""The thread that computes, so that receiving, parameters and diagnostics never wait. No rclpy."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Job = TypeVar("Job")


class Worker(Generic[Job]):
    """Runs `prepare` once, then `work` on the newest job offered. An exception ends it: see `check`."""

    def __init__(self, prepare: Callable[[], None], work: Callable[[Job], None]) -> None:
        self.ready = threading.Event()
        self._prepare = prepare
        self._work = work
        self._offered = threading.Condition()
        self._waiting: list[Job] = []
        self._failure: Exception | None = None
        threading.Thread(target=self._run, name="worker", daemon=True).start()

    def offer(self, job: Job) -> int:
        """Hand over a job. Returns how many waiting ones it displaced."""
        with self._offered:
            displaced, self._waiting = len(self._waiting), [job]
            self._offered.notify()
        return displaced

    def check(self) -> None:
        """Raise what ended the thread, if anything did."""
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        try:
            self._prepare()
            self.ready.set()
            while True:
                self._work(self._next_job())
        except Exception as error:
            self._failure = error

    def _next_job(self) -> Job:
        with self._offered:
            self._offered.wait_for(lambda: self._waiting)
            return self._waiting.pop()
