"""One node class serves all three executables: it connects a pipeline to ROS."""

from __future__ import annotations

import logging
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.types import COMPRESSED_IMAGE, IMAGE, Message
from depth_sr_ros.nodes.conversion import ros_class, to_ros
from depth_sr_ros.nodes.health import STALE, Health
from depth_sr_ros.nodes.parameters import declare_settings, misspelt_parameters, on_change
from depth_sr_ros.nodes.subscriptions import AdaptiveSubscription
from depth_sr_ros.nodes.topics import by_transport, remapped_names, with_infos
from depth_sr_ros.nodes.waiting import explain_silence
from depth_sr_ros.nodes.worker import Worker
from depth_sr_ros.pipelines.cameras import CAMERAS, is_compressed_topic
from depth_sr_ros.pipelines.settings import NODE_SETTINGS, StreamSettings

if TYPE_CHECKING:
    from depth_sr_ros.pipelines.base import Frame, Pipeline

_LOOK_AROUND = 0.2  # seconds between looks at the publishers, and at the stop signal
_REPORT = 1.0
_OUTPUT_HISTORY = 2


class LogForwarder(logging.Handler):
    """Hands the library's warnings, such as that it has given up on the GPU, to ROS's log."""

    def __init__(self, log: Callable[[str], object]) -> None:
        super().__init__(logging.WARNING)
        self.last = ""
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        self.last = record.getMessage()
        self._log(self.last)


class PipelineNode(Node):
    """The executor's thread receives and pairs; a worker computes and publishes the newest frame."""

    _pipeline: Pipeline

    def __init__(self, executable: str) -> None:
        super().__init__(executable, automatically_declare_parameters_from_overrides=True)
        self._executable = executable
        self._inputs: dict[str, AdaptiveSubscription] = {}
        self._outputs: dict[str, Publisher] = {}
        self._publishing = threading.Lock()
        self._explained = ""
        self._health = Health()
        self._fallbacks = LogForwarder(self.get_logger().warning)
        logging.getLogger("depth_sr_ros").addHandler(self._fallbacks)

    def serve(self, stopped: Callable[[], bool]) -> None:
        """Run until `stopped()`. Raises InputError for bad parameters, or what broke the worker."""
        self._settings = declare_settings(self, NODE_SETTINGS[self._executable])
        self._stream = declare_settings(self, StreamSettings)
        for warning in misspelt_parameters(self):
            self.get_logger().warning(warning)
        self._worker: Worker[tuple[Frame, float]] = Worker(self._load, self._compute)
        while not self._worker.ready.wait(_LOOK_AROUND):
            self._worker.check()
            if stopped():
                return
        self._connect()
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        while not stopped():
            executor.spin_once()
            self._worker.check()

    def close(self) -> None:
        self._publishing.acquire(timeout=1)  # never released: the worker must not publish again
        self.destroy_node()

    def _load(self) -> None:
        # Imported here, so that signals and bad parameters need not wait for torch.
        from depth_sr_ros.models.devices import unusable_gpu_warning
        from depth_sr_ros.pipelines.catalogue import open_pipeline

        self._pipeline = open_pipeline(self._settings, self._warn)
        if self._settings.device == "auto" and (warning := unusable_gpu_warning()):
            self.get_logger().warning(warning)
        self._pipeline.warm_up()

    def _connect(self) -> None:
        self._health = Health()
        for name, message_type in self._pipeline.outputs.items():
            self._outputs[name] = self.create_publisher(
                ros_class(message_type),
                name,
                QoSProfile(depth=_OUTPUT_HISTORY),  # a fresh one, since overrides change it in place
                qos_overriding_options=QoSOverridingOptions.with_default_policies(),
            )
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        for name, topic in self._input_topics().items():
            message_type = self._pipeline.inputs[name]
            compressed = message_type == IMAGE and is_compressed_topic(topic)
            self._inputs[name] = AdaptiveSubscription(
                self,
                topic,
                COMPRESSED_IMAGE if compressed else message_type,
                partial(self._receive, name),
                self._stream.input_reliability,
                self._health.lose if name == self._pipeline.required[0] else None,
            )
        self._follow_publishers()
        on_change(self, self._change_settings)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_LOOK_AROUND, self._follow_publishers, clock=steady)
        self.create_timer(_REPORT, self._report, clock=steady)
        topics = ", ".join(source.topic for source in self._inputs.values())
        self.get_logger().info(f"ready on {self._pipeline.device}, reading {topics}")

    def _input_topics(self) -> dict[str, str]:
        expand = partial(self.resolve_topic_name, only_expand=True)
        resolved = {name: self.resolve_topic_name(name) for name in self._pipeline.inputs}
        # A rule that maps a name to its usual topic leaves no trace in ROS, but is the user's word too.
        ruled = set(map(expand, remapped_names(sys.argv)))
        named = {name: topic for name, topic in resolved.items() if topic != expand(name) or topic in ruled}
        if preset := CAMERAS.get(getattr(self._settings, "camera", "")):
            named.setdefault("image", preset.topic)
        topics = resolved | with_infos(named)
        return {name: by_transport(name, topics[name], self._stream.image_transport) for name in resolved}

    def _change_settings(self, values: dict[str, Any]) -> None:
        settings, stream = (
            replace(group, **{name: values[name] for name in values.keys() & group.declared()})
            for group in (self._settings, self._stream)
        )
        self._pipeline.change_settings(settings)
        self._settings = settings  # type: ignore[assignment]
        self._stream = stream  # type: ignore[assignment]

    def _follow_publishers(self) -> None:
        for source in self._inputs.values():
            source.follow_publishers()
        sources = {name: source.topic for name, source in self._inputs.items() if source.has_publisher}
        if sources != self._pipeline.sources:
            self._pipeline.connect(sources)

    def _receive(self, name: str, message: Message) -> None:
        if name == self._pipeline.required[0]:
            self._health.count("received")
            if not all(self._inputs[other].has_publisher for other in (name, *self._pipeline.optional)):
                self._follow_publishers()  # a source that has just appeared changes how this frame is read
        self._offer(self._pipeline.accept(name, message))

    def _offer(self, frame: Frame | None) -> None:
        if frame:
            self._health.count("paired")
            if self._worker.offer((frame, time.monotonic())):
                self._health.count("dropped")

    def _wanted(self) -> list[str]:
        return [name for name, output in self._outputs.items() if output.get_subscription_count()]

    def _compute(self, job: tuple[Frame, float]) -> None:
        frame, arrived = job
        with self._publishing:
            wanted = self._wanted()
        if wanted:
            with self._health.computing():
                self._publish_outputs(frame, wanted, arrived)

    def _publish_outputs(self, frame: Frame, wanted: list[str], arrived: float) -> None:
        published = False
        try:
            for name, message in self._pipeline.process(frame, wanted):
                with self._publishing:
                    self._outputs[name].publish(to_ros(message))
                published = True
        except InputError as error:
            self._skip(str(error))
        except Exception as error:
            self._skip(traceback.format_exception_only(error)[0].strip())
            # A CUDA error poisons the process. Then this raises too, and the node exits for a restart.
            self._pipeline.warm_up()
        if published:
            self._health.count("published", time.monotonic() - arrived)

    def _skip(self, cause: str) -> None:
        if self._health.note("error", cause):
            self.get_logger().error(f"skipped a frame: {cause}")

    def _warn(self, text: str) -> None:
        if self._health.note("warning", text):
            self.get_logger().warning(text)

    def _report(self) -> None:
        stale_after = self._stream.stale_after
        level, message, values = self._health.status(stale_after, bool(self._wanted()))
        explanation = ""
        if (
            level == STALE
            and self._health.silence > stale_after
            and not self._health.is_just_slow(stale_after)
        ):
            joined = [name for name in self._pipeline.optional if self._inputs[name].has_publisher]
            awaited = [self._inputs[name] for name in (*self._pipeline.required, *joined)]
            explanation = explain_silence(self, awaited)
            message = f"{message}: {explanation}"
            if explanation != self._explained:
                self.get_logger().warning(explanation)
        self._explained = explanation
        device = str(self._pipeline.device)
        status = DiagnosticStatus(
            level=bytes([level]), name=self.get_fully_qualified_name(), message=message, hardware_id=device
        )
        values |= {"device": device, "last fallback": self._fallbacks.last} | self._pipeline.diagnostics()
        status.values = [KeyValue(key=key, value=value) for key, value in values.items()]
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
