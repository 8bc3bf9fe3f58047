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
