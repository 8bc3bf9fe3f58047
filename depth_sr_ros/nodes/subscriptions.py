"""A subscription whose QoS follows what the topic's publishers offer."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Its own module was renamed between Humble and Jazzy; this one has it in both.
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from depth_sr_ros.messages.types import CAMERA_INFO, Message
from depth_sr_ros.nodes.conversion import ros_class

_HISTORY = 3


class AdaptiveSubscription:
    """Reliable while every publisher is, because best-effort loses most large frames; else best-effort.

    CameraInfo is also transient-local while every publisher is, to get one that was latched long ago.
    `on_loss` is given the topic and a number of messages that were sent and never came.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        message_type: str,
        callback: Callable[[Message], None],
        reliability: str,
        on_loss: Callable[[str, int], None] | None = None,
    ) -> None:
        self.topic = topic
        self.message_type = message_type
        self.has_publisher = False
        self.is_reliable = True
        self._node = node
        self._callback = callback
        self._reliability = reliability
        self._on_loss = on_loss
        self._policies: tuple[bool, bool] | None = None
        self._subscription: Subscription | None = None
        self.follow_publishers()

    def follow_publishers(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        offers = [info.qos_profile for info in publishers if info.topic_type == self.message_type]
        self.has_publisher = bool(offers)
        if self._subscription and not offers:
            return  # a driver that restarts will most likely offer the same again
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        if self._reliability != "auto":
            reliable = self._reliability == "reliable"
        latched = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        policies = (reliable, latched and self.message_type == CAMERA_INFO)
        if policies != self._policies:
            self._policies = policies
            self._subscribe(*policies)

    def _subscribe(self, reliable: bool, latched: bool) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self.is_reliable = reliable
        qos = QoSProfile(
            depth=_HISTORY,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        subscribe = partial(
            self._node.create_subscription, ros_class(self.message_type), self.topic, self._callback, qos
        )
        # rclpy's warning of incompatible QoS is only true where the user fixed the reliability.
        events = partial(SubscriptionEventCallbacks, use_default_callbacks=self._reliability != "auto")
        try:
            self._subscription = subscribe(event_callbacks=events(message_lost=self._count_loss))
        except rclpy_implementation.UnsupportedEventTypeError:  # not every middleware tells of losses
            self._subscription = subscribe(event_callbacks=events())

    def _count_loss(self, event: Any) -> None:
        if self._on_loss and event.total_count_change:
            self._on_loss(self.topic, event.total_count_change)
