"""A subscription whose QoS follows what the topic's publishers offer."""

from __future__ import annotations

from collections.abc import Callable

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
    """

    def __init__(
        self, node: Node, topic: str, message_type: str, callback: Callable[[Message], None], reliability: str
    ) -> None:
        self.topic = topic
        self.message_type = message_type
        self.has_publisher = False
        self._node = node
        self._callback = callback
        self._reliability = reliability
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
        qos = QoSProfile(
            depth=_HISTORY,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        # rclpy's warning of incompatible QoS is only true where the user fixed the reliability.
        events = SubscriptionEventCallbacks(use_default_callbacks=self._reliability != "auto")
        self._subscription = self._node.create_subscription(
            ros_class(self.message_type), self.topic, self._callback, qos, event_callbacks=events
        )
