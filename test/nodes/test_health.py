import threading
import time

import pytest

from depth_sr_ros.nodes.health import ERROR, OK, STALE, WARN, Health
from depth_sr_ros.nodes.worker import Worker


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


def test_rates_latency_and_levels_follow_the_events():
    clock = Clock()
    health = Health(clock)
    assert health.status(2).level == STALE
    for _ in range(40):
        clock.now += 0.125
        health.count("received")
        health.count("paired")
        health.count("published", 0.02)
    clock.now += 0.01
    level, _, values = health.status(2)
    assert (level, values["output rate (Hz)"], values["median latency (ms)"]) == (OK, "8.0", "20.0")
    health.note("error", "too short")
    assert health.status(2)[:2] == (WARN, "too short")
    clock.now += 5
    assert health.status(2).level == STALE
    health.count("paired")
    health.note("error", "too short")
    assert health.status(2).level == ERROR


def stream(health, clock, frames, period, pairs=1, outcome="published"):
    """Frames of which every `pairs`-th is complete."""
    for index in range(frames):
        clock.now += period
        health.count("received")
        if index % pairs == 0:
            health.count("paired")
            with health.computing():
                health.count(outcome) if outcome == "published" else health.note(outcome, "bad")


def test_a_hung_worker_is_no_overload_and_slow_work_is_no_hang():
    clock = Clock()
    health = Health(clock)

    def overload(seconds):
        for _ in range(10 * seconds):
            clock.now += 0.1
            for event in ("received", "paired", "dropped"):
                health.count(event)
        return health.status(2)

    with health.computing():
        assert overload(1).level == WARN
        assert overload(3)[:2] == (ERROR, "the worker may be hung: it has been on one frame for 4 s")
        clock.now += 5
        assert health.status(2).level == ERROR  # also once the input has stopped
    with health.computing():
        assert "faster than they are computed" in overload(9).message


@pytest.mark.parametrize("period", [0.03, 0.5])
def test_a_stream_that_is_mostly_unpaired_or_lost_is_not_ok_until_it_recovers(period):
    clock = Clock()
    health = Health(clock)
    stream(health, clock, 120, period, pairs=3)
    level, message, _ = health.status(2)
    assert level == WARN and "of the frames go unpaired" in message
    for _ in range(120):
        health.lose("/cam/image", 4)
        stream(health, clock, 1, period)
    level, message, values = health.status(2)
    assert (level, values["frames lost"]) == (WARN, "480")
    assert "% of the frames are lost on the way from /cam/image" in message
    stream(health, clock, 120, period)
    health.lose("/cam/image", 1)
    health.count("received")  # its partner is still on the way
    assert health.status(2)[:2] == (OK, "running")


def test_a_slow_cameras_verdict_holds_between_its_frames():
    clock = Clock()
    health = Health(clock)
    stream(health, clock, 3, period=5)
    clock.now += 4.9
    level, message, values = health.status(10)
    assert (level, message, values["output rate (Hz)"]) == (OK, "running", "0.2")
    assert health.status(10, subscribed=False).message.startswith("idle")
    level, message, _ = health.status(2)
    assert level == STALE and "every 5.0 s; raise stale_after" in message
    stream(health, clock, 2, period=5, outcome="error")
    clock.now += 4.9
    assert health.status(10).level == ERROR
    assert health.is_just_slow(2)
    clock.now += 20
    assert not health.is_just_slow(2)


def test_each_kind_of_error_is_logged_once_in_ten_seconds():
    clock = Clock()
    health = Health(clock)
    texts = [
        "the buffer holds 3 bytes",
        "the buffer holds 41 bytes",
        "not 'rgb8'",
        "not 'rgb8'",
        "not '8UC1'",
    ]
    assert [health.note("error", text) for text in texts] == [True, False, True, False, True]
    clock.now += 11
    assert health.note("error", texts[0])


def test_the_worker_skips_to_the_newest_job_and_reports_its_end():
    done, busy, go_on = [], threading.Event(), threading.Event()

    def work(job):
        done.append(job)
        busy.set()
        go_on.wait()
        if job == 4:
            raise RuntimeError("broken")

    worker = Worker(lambda: None, work)
    worker.offer(1)
    busy.wait()
    assert [worker.offer(job) for job in (2, 3, 4)] == [0, 1, 1]
    go_on.set()
    with pytest.raises(RuntimeError, match="broken"):
        for _ in range(1000):
            time.sleep(0.01)
            worker.check()
    assert done == [1, 4]
