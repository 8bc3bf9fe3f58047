"""A node's process: start-up, signals and exit."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from depth_sr_ros.dependencies import advice_for
from depth_sr_ros.errors import InputError
from depth_sr_ros.nodes.environment import (
    free_dead_segments,
    large_message_environment,
    reason_against_profile,
)
from depth_sr_ros.tuning import keep_freed_memory, tune_libraries

NO_ROS = 'this needs ROS 2: source its setup.bash, or run `pip install ".[ros]"` in the repository'


def run(executable: str) -> NoReturn:
    """Serve until SIGINT or SIGTERM (exit status 0) or until the node cannot go on (1)."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    free_dead_segments()
    no_profile = reason_against_profile(os.environ)
    os.environ.update(large_message_environment(os.environ))
    keep_freed_memory()
    tune_libraries()
    status = 1
    try:
        _serve(executable, no_profile, stopped=lambda: bool(signals))
        status = 0
    except InputError as error:
        print(f"{executable}: error: {error}", file=sys.stderr)
    except ImportError as error:
        advice = f"{error}; {NO_ROS}" if error.name == "rclpy" else advice_for(error)
        print(f"{executable}: error: {advice}", file=sys.stderr)
    except Exception:
        traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    # The worker may be deep in a large frame or a compiler, and a normal exit would wait for it.
    os._exit(status)


def _serve(executable: str, no_profile: str | None, stopped: Callable[[], bool]) -> None:
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from depth_sr_ros.nodes.node import PipelineNode

    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # a params file or a remapping that ROS cannot parse
        raise InputError(" ".join(str(error).split())) from error
    node = PipelineNode(executable)
    if no_profile:
        node.get_logger().warning(f"the Fast DDS profile for large messages is not loaded: {no_profile}")
    try:
        node.serve(stopped)
    finally:
        node.close()
        rclpy.shutdown()
