"""What a node counts, and the diagnostic status that follows from it. No rclpy."""

from __future__ import annotations

import re
import statistics
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

OK, WARN, ERROR, STALE = range(4)  # diagnostic_msgs' levels
_WINDOW = 3.0  # seconds over which rates and recent trouble are judged
_THROTTLE = 10.0
_THROTTLED_KINDS = 32


class Status(NamedTuple):
    level: int
    message: str
    values: dict[str, str]


class Health:
    """Runs on the steady clock, so that it goes stale under paused simulated time too."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started = clock()
        self._last_frame: float | None = None
        self._totals: Counter[str] = Counter()
        self._events: deque[tuple[float, str, float]] = deque(maxlen=4096)
        self._last_text = {"error": "", "warning": ""}
        self._logged: dict[str, float] = {}

    def count(self, event: str, value: float = 0.0) -> None:
        """`event` is received, paired, dropped or published; the last has its latency as `value`."""
        now = self._clock()
        self._totals[event] += 1
        self._events.append((now, event, value))
        if event == "paired":
            self._last_frame = now

    def note(self, event: str, text: str) -> bool:
        """Count an "error" or a "warning". Returns whether it is time to log one of its kind again."""
        self.count(event)
        self._last_text[event] = text
        now, kind = self._clock(), re.sub(r"\b[0-9][0-9x.,]*\b", "", text)
        self._logged = {other: when for other, when in self._logged.items() if now - when < _THROTTLE}
        if kind in self._logged or len(self._logged) >= _THROTTLED_KINDS:
            return False
        self._logged[kind] = now
        return True

    @property
    def silence(self) -> float:
        """Seconds since the last complete frame, or since the start."""
        return self._clock() - (self._last_frame or self._started)

    def status(self, stale_after: float) -> Status:
        now = self._clock()
        events = [(event, value) for when, event, value in self._events.copy() if now - when <= _WINDOW]
        recent = Counter(event for event, _ in events)
        latencies = [1000 * value for event, value in events if event == "published"] or [0.0]
        span = max(min(_WINDOW, now - self._started), 1e-3)
        totals = self._totals
        values = {
            "input rate (Hz)": f"{recent['received'] / span:.1f}",
            "output rate (Hz)": f"{recent['published'] / span:.1f}",
            "median latency (ms)": f"{statistics.median(latencies):.1f}",
            "worst latency (ms)": f"{max(latencies):.1f}",
            "frames received": str(totals["received"]),
            "frames published": str(totals["published"]),
            "frames dropped": str(totals["dropped"]),
            "frames unpaired": str(max(totals["received"] - totals["paired"], 0)),
            "bad frames": str(totals["error"]),
            "last error": self._last_text["error"],
        }
        return Status(*self._verdict(recent, stale_after), values)

    def _verdict(self, recent: Counter[str], stale_after: float) -> tuple[int, str]:
        if self._last_frame is None or self.silence > stale_after:
            return STALE, f"no input for {self.silence:.0f} s"
        if recent["error"]:
            return WARN if recent["published"] else ERROR, self._last_text["error"]
        if recent["warning"]:
            return WARN, self._last_text["warning"]
        if recent["dropped"]:
            return WARN, "frames come faster than they are computed; the newest is served"
        return OK, "running" if recent["published"] else "idle: no output has a subscriber"
