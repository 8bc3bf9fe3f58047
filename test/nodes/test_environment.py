"""When the Fast DDS profile is loaded, and what becomes of a killed node's shared memory."""

import os
import signal
import sys
from pathlib import Path

import pytest

from depth_sr_ros.nodes import environment
from depth_sr_ros.nodes.environment import (
    config_file,
    free_dead_segments,
    large_message_environment,
    reason_against_profile,
)

OURS = str(config_file("fastdds_large_images.xml"))
PARTICIPANT = """
import rclpy, time
rclpy.init()
node = rclpy.create_node("holder")
print("up", flush=True)
time.sleep(600)
"""


@pytest.fixture
def room(monkeypatch):
    monkeypatch.setattr(environment, "_SHARED_MEMORY_NEEDED", 0)


@pytest.mark.parametrize(
    ("distribution", "prefix"),
    [("", "FASTRTPS"), ("humble", "FASTRTPS"), ("jazzy", "FASTRTPS")]
    + [(name, "FASTDDS") for name in ("kilted", "lyrical", "rolling")],
)
def test_each_distribution_gets_its_own_name_for_the_variable(room, distribution, prefix):
    variables = large_message_environment({"ROS_DISTRO": distribution})
    assert variables == {f"{prefix}_DEFAULT_PROFILES_FILE": OURS}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FASTRTPS_DEFAULT_PROFILES_FILE", "mine.xml"),
        ("FASTDDS_DEFAULT_PROFILES_FILE", "mine.xml"),
        ("FASTDDS_BUILTIN_TRANSPORTS", "LARGE_DATA"),
        ("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp"),
    ],
)
def test_the_users_choice_stands_and_is_named(room, name, value):
    assert large_message_environment({name: value}) == {}
    assert name in reason_against_profile({name: value})


def test_our_profile_exported_by_the_user_is_no_objection(room):
    assert reason_against_profile({"FASTRTPS_DEFAULT_PROFILES_FILE": OURS}) is None


def test_too_little_shared_memory_is_named(monkeypatch):
    monkeypatch.setattr(environment, "_SHARED_MEMORY_NEEDED", 1 << 60)
    assert large_message_environment({}) == {}
    assert "/dev/shm has" in reason_against_profile({})


def large_segments(child):
    mapped = {line.split()[-1] for line in Path(f"/proc/{child.process.pid}/maps").read_text().splitlines()}
    locks = [os.path.realpath(each) for each in Path(f"/proc/{child.process.pid}/fd").iterdir()]
    own = [Path(each) for each in mapped if f"{each}_el" in locks]
    return [segment for segment in own if segment.stat().st_size > 100e6]


def test_a_killed_processs_segment_is_freed_and_a_live_ones_is_not(network, monkeypatch):
    if reason := reason_against_profile(os.environ):
        pytest.skip(reason)
    monkeypatch.setattr(environment, "_LOCKING_TIME", 0)
    killed, live = (network.spawn([sys.executable, "-c", PARTICIPANT]) for _ in range(2))
    network.wait(lambda: "up" in killed.log and "up" in live.log, "two participants")
    (dead_segment,), (live_segment,) = large_segments(killed), large_segments(live)
    killed.stop(signal.SIGKILL)
    free_dead_segments()
    assert not dead_segment.exists() and live_segment.exists()
    live.stop(signal.SIGKILL)
    free_dead_segments()
