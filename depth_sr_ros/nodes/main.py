"""The nodes' executables: start-up, signals and exit."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from depth_sr_ros.errors import InputError
from depth_sr_ros.nodes.environment import large_message_environment
from depth_sr_ros.tuning import keep_freed_memory, tune_libraries

NO_ROS = 'this needs ROS 2: source its setup.bash, or run `pip install ".[ros]"` in the repository'


def depth_sr_node() -> NoReturn:
    run("depth_sr_node")


def stereo_confidence_node() -> NoReturn:
    run("stereo_confidence_node")


def stereo_matcher_node() -> NoReturn:
    run("stereo_matcher_node")


def run(executable: str) -> NoReturn:
    """Serve until SIGINT or SIGTERM (exit status 0) or until the node cannot go on (1)."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    os.environ.update(large_message_environment(os.environ))
    keep_freed_memory()
    tune_libraries()
    status = 1
    try:
        _serve(executable, stopped=lambda: bool(signals))
        status = 0
    except InputError as error:
        print(f"{executable}: error: {error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        advice = NO_ROS if error.name == "rclpy" else "run scripts/install_dependencies.py"
        print(f"{executable}: error: {error}; {advice}", file=sys.stderr)
    except Exception:
        traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    # The worker may be deep in a large frame or a compiler, and a normal exit would wait for it.
    os._exit(status)


def _serve(executable: str, stopped: Callable[[], bool]) -> None:
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from depth_sr_ros.nodes.node import PipelineNode

    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # a params file or a remapping that ROS cannot parse
        raise InputError(" ".join(str(error).split())) from error
    node = PipelineNode(executable)
    try:
        node.serve(stopped)
    finally:
        node.close()
        rclpy.shutdown()
