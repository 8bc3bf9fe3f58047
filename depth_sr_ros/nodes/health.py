"""What a node counts, and the diagnostic status that follows from it. No rclpy."""

from __future__ import annotations

import re
import statistics
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

OK, WARN, ERROR, STALE = range(4)  # diagnostic_msgs' levels
_WINDOW = 3.0  # seconds over which rates and recent trouble are judged
_SAMPLE = 10  # frames; a share of fewer says nothing, so a slow stream is judged over a longer time
_MISSING_SHARE = 0.25
_MISSING_FRAMES = 3  # fewer may just be waiting for their partners
_HUNG = 3  # times the longest of the last frames
_THROTTLE = 10.0
_THROTTLED_KINDS = 32


class Status(NamedTuple):
    level: int
    message: str
    values: dict[str, str]


class Event(NamedTuple):
    time: float
    kind: str
    value: float


class Health:
    """Runs on the steady clock, so that it goes stale under paused simulated time too."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started = clock()
        self._frame_times: deque[float] = deque(maxlen=3)
        self._busy_since: float | None = None
        self._work_times: deque[float] = deque([0.0], maxlen=_SAMPLE)
        self._totals: Counter[str] = Counter()
        self._events: deque[Event] = deque(maxlen=4096)
        self._last_text = {"error": "", "warning": "", "lost": ""}
        self._logged: dict[str, float] = {}

    def count(self, event: str, value: float = 0.0) -> None:
        """`event` is received, paired, dropped or published; the last has its latency as `value`."""
        now = self._clock()
        self._totals[event] += 1
        self._events.append(Event(now, event, value))
        if event == "paired":
            self._frame_times.append(now)

    def lose(self, topic: str, messages: int) -> None:
        """Count messages that were sent on `topic` and never came."""
        self._totals["lost"] += messages
        self._events.append(Event(self._clock(), "lost", messages))
        self._last_text["lost"] = topic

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

    @contextmanager
    def computing(self) -> Iterator[None]:
        """Surrounds the work on one frame."""
        self._busy_since = started = self._clock()
        try:
            yield
        finally:
            self._work_times.append(self._clock() - started)
            self._busy_since = None

    @property
    def silence(self) -> float:
        """Seconds since the last complete frame, or since the start."""
        return self._clock() - (self._frame_times[-1] if self._frame_times else self._started)

    def is_just_slow(self, stale_after: float) -> bool:
        """Whether frames keep coming, only less often than `stale_after` expects."""
        gaps = [later - earlier for earlier, later in pairwise(list(self._frame_times))]
        return bool(gaps) and min(gaps) > stale_after and self.silence < 2 * max(gaps)

    def status(self, stale_after: float, subscribed: bool = True) -> Status:
        """`subscribed` says whether any output has a subscriber now."""
        now, events = self._clock(), self._events.copy()
        start = self._window_start(stale_after)
        window = [event for event in events if event.time >= start]
        recent = Counter(event.kind for event in window)
        latencies = [1000 * event.value for event in window if event.kind == "published"] or [0.0]
        span = max(now - start, 1e-3)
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
            "frames lost": str(totals["lost"]),
            "bad frames": str(totals["error"]),
            "last error": self._last_text["error"],
        }
        missing = self._missing_frames(events)
        level, message = (
            self._hung(stale_after)
            or self._stale(stale_after, missing)
            or self._flowing(recent, missing, subscribed)
        )
        return Status(level, message, values)

    def _window_start(self, stale_after: float) -> float:
        """Three seconds ago; or, so that a slow stream's verdict holds between frames, its last but one."""
        now = self._clock()
        frames = list(self._frame_times)[-2:]
        is_live = frames and now - frames[-1] <= stale_after
        # The frame before a long break says nothing about the stream since.
        earlier = [when for when in frames if is_live and frames[-1] - when <= stale_after]
        return max(min([now - _WINDOW, *earlier]), self._started)

    def _hung(self, stale_after: float) -> tuple[int, str] | None:
        since = self._busy_since
        busy = 0.0 if since is None else self._clock() - since
        if busy <= max(stale_after, _HUNG * max(self._work_times.copy())):
            return None
        return ERROR, f"the worker may be hung: it has been on one frame for {busy:.0f} s"

    def _stale(self, stale_after: float, missing: str) -> tuple[int, str] | None:
        if self._frame_times and self.silence <= stale_after:
            return None
        remark = missing
        if self.is_just_slow(stale_after):
            period = self._frame_times[-1] - self._frame_times[-2]
            remark = (
                remark or f"frames come every {period:.1f} s; raise stale_after if the camera is that slow"
            )
        return STALE, f"no input for {self.silence:.0f} s" + (f" ({remark})" if remark else "")

    def _flowing(self, recent: Counter[str], missing: str, subscribed: bool) -> tuple[int, str]:
        if recent["error"]:
            return WARN if recent["published"] else ERROR, self._last_text["error"]
        if missing:
            return WARN, missing
        if recent["warning"]:
            return WARN, self._last_text["warning"]
        if recent["dropped"]:
            return WARN, "frames come faster than they are computed; the newest is served"
        return OK, "running" if subscribed else "idle: no output has a subscriber"

    def _missing_frames(self, events: Sequence[Event]) -> str:
        """What to say if many of the recent frames never reach the worker; else nothing."""
        arrivals = [event.time for event in events if event.kind == "received"]
        if not arrivals:
            return ""
        start = min(arrivals[-1] - _WINDOW, arrivals[-_SAMPLE:][0])
        sample = [event for event in events if event.time >= start]
        counts = Counter(event.kind for event in sample)
        received, lost = counts["received"], sum(event.value for event in sample if event.kind == "lost")
        if _is_many(lost, lost + received):
            return (
                f"{100 * lost / (lost + received):.0f} % of the frames are lost on the way from "
                f"{self._last_text['lost']}; make its driver reliable, or give it our Fast DDS profile"
            )
        unpaired = received - counts["paired"]
        if _is_many(unpaired, received):
            return (
                f"{100 * unpaired / received:.0f} % of the frames go unpaired: no input matches their stamp"
            )
        return ""


def _is_many(missing: float, total: float) -> bool:
    return missing >= _MISSING_FRAMES and missing > _MISSING_SHARE * total
