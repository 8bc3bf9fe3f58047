"""Real nodes in child processes, on a private network that cannot reach a robot.

The demo, the benchmark, the tests and the reliability scripts all talk to the nodes through this.
"""

from __future__ import annotations

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import is_dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.types import Message
from depth_sr_ros.nodes.conversion import ros_class, to_ros
from depth_sr_ros.nodes.environment import PROFILE_VARIABLES, large_message_environment

PATIENCE = 180.0  # seconds; a first start compiles kernels
_PRIVATE_DOMAINS = range(215, 233)  # valid on Linux, and far from the low numbers that robots use
_WAYS_OUT = (
    *PROFILE_VARIABLES,
    "FASTDDS_BUILTIN_TRANSPORTS",
    "FASTDDS_ENVIRONMENT_FILE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
)


def private_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """`environment` with DDS held to loopback, on a domain other than the one that it names."""
    private = {name: value for name, value in environment.items() if name not in _WAYS_OUT}
    domains = [str(domain) for domain in _PRIVATE_DOMAINS if str(domain) != environment.get("ROS_DOMAIN_ID")]
    private |= {
        "ROS_DOMAIN_ID": secrets.choice(domains),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "SKIP_DEFAULT_XML_FILE": "1",
    }
    if not find_spec("rclpy.event_handler"):  # Humble, which knows no discovery range
        private["ROS_LOCALHOST_ONLY"] = "1"
    return private | large_message_environment(private)


def node_command(executable: str, namespace: str, parameters: Mapping[str, Any]) -> list[str]:
    return [sys.executable, "-m", "depth_sr_ros.nodes", executable, *ros_arguments(namespace, parameters)]


def ros_arguments(namespace: str, parameters: Mapping[str, Any]) -> list[str]:
    rules = {"__ns": namespace, "/diagnostics": f"{namespace}/diagnostics"}
    command = ["--ros-args"]
    for name, target in rules.items():
        command += ["-r", f"{name}:={target}"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
    return command


class Child:
    """A process whose output is kept."""

    def __init__(self, command: Sequence[str], log: Path, environment: Mapping[str, str]) -> None:
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def stop(self, number: int = signal.SIGINT) -> int:
        """End it, and return its exit status."""
        self.process.send_signal(number)
        try:
            return self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()


class Loopback:
    """A client node in a random namespace, and the children that it starts there."""

    def __init__(self, context: rclpy.Context, cleanup: ExitStack) -> None:
        self.namespace = f"/private_{secrets.token_hex(6)}"
        self.node = rclpy.create_node(
            "client",
            namespace=self.namespace,
            context=context,
            use_global_arguments=False,
            start_parameter_services=False,
        )
        cleanup.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        cleanup.callback(self._executor.shutdown)
        self._cleanup = cleanup
        self._logs = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))

    def spawn(self, command: Sequence[str], **environment: str) -> Child:
        log = self._logs / f"{secrets.token_hex(6)}.txt"
        child = Child(command, log, {**os.environ, "ROS_LOG_DIR": str(self._logs), **environment})
        self._cleanup.callback(child.stop)
        return child

    def start(self, executable: str, parameters: Mapping[str, Any]) -> Child:
        return self.spawn(node_command(executable, self.namespace, parameters))

    def wait_ready(self, child: Child) -> None:
        """Wait until a node has its models warm. Raises InputError with its last words if it exits."""
        self.wait(lambda: "ready on" in child.log or child.process.poll() is not None, "the node's start")
        if child.process.poll() is not None:
            last_words = child.log.strip().rpartition("\n")[2]
            raise InputError(f"the node exited with status {child.process.returncode}: {last_words}")

    def publisher(self, topic: str, message_type: str, qos: QoSProfile | int = 5) -> Publisher:
        """A publisher, once a subscriber has matched it."""
        publisher = self.node.create_publisher(ros_class(message_type), topic, qos)
        self.wait(publisher.get_subscription_count, f"a subscriber to {topic}")
        return publisher

    def listen(self, topic: str, message_type: str, keep: int | None = None) -> deque[Message]:
        """The last `keep` messages of a topic. They arrive during `wait` and `spin`."""
        inbox: deque[Message] = deque(maxlen=keep)
        self.node.create_subscription(
            ros_class(message_type), topic, lambda message: inbox.append(message), 5
        )
        return inbox

    def exchange(
        self,
        sent: Sequence[tuple[Publisher, Message]],
        inboxes: Sequence[deque[Message]],
        retry: float = PATIENCE,
    ) -> list[Message]:
        """Publish and return the answer on each inbox. Publishes again every `retry` seconds.

        A node computes only for subscribers that it has discovered, so a first exchange needs a `retry`.
        """
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            for inbox in inboxes:
                inbox.clear()
            for publisher, message in sent:
                publisher.publish(to_ros(message) if is_dataclass(message) else message)
            if self.spin(retry, until=lambda: all(inboxes)):
                return [inbox[-1] for inbox in inboxes]
        raise TimeoutError(f"the node gave no answer in {PATIENCE:.0f} s")

    def wait(self, until: Callable[[], object], what: str, seconds: float = PATIENCE) -> None:
        if not self.spin(seconds, until):
            raise TimeoutError(f"waited {seconds:.0f} s for {what}")

    def spin(self, seconds: float, until: Callable[[], object] = bool) -> bool:
        """Receive for `seconds`, or until `until()` holds. Returns whether it did."""
        deadline = time.monotonic() + seconds
        while not until():
            left = deadline - time.monotonic()
            if left <= 0:
                return False
            self._executor.spin_once(timeout_sec=min(left, 0.05))
        return True


@contextmanager
def loopback() -> Iterator[Loopback]:
    """A private network for the block. Every child has ended when it is left."""
    with ExitStack() as cleanup:
        cleanup.enter_context(patch.dict(os.environ, private_environment(os.environ), clear=True))
        context = rclpy.Context()
        context.init(args=[], initialize_logging=False)
        cleanup.callback(context.try_shutdown)
        yield Loopback(context, cleanup)
