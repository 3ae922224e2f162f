"""Subscriptions that exist only while a browser watches, and that are read once a frame.

They never wake the node. At depth 1 the middleware drops the samples that no frame would have shown.
"""

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from rig_nodes.ros.loop import POLLED, waiting
from rig_nodes.ros.node import RigNode
from rig_nodes.ros.qos import STREAM, Delivery


class Inbox:
    """A set of topics. Their handlers run inside `poll`."""

    def __init__(self, node: RigNode) -> None:
        self._node = node
        self._subscriptions: dict[str, Subscription] = {}
        self._matched: dict[str, dict[str, Any]] = {}

    def __contains__(self, topic: str) -> bool:
        return topic in self._subscriptions

    def open(
        self,
        kind: type,
        topic: str,
        handler: Callable[[Any], None],
        delivery: Delivery | QoSProfile = STREAM,
        *,
        depth: int | None = None,
        raw: bool = False,
    ) -> None:
        """Subscribe as `RigNode.subscribe` does, unless the topic is open already."""
        if topic not in self:
            subscription = self._node.subscribe(kind, topic, handler, delivery, depth=depth, raw=raw)
            subscription.callback_group = POLLED
            self._subscriptions[topic] = subscription

    def match(
        self, kind: type, topic: str, handler: Callable[[Any], None], *, depth: int, raw: bool = False
    ) -> None:
        """Subscribe with the most that all of its publishers offer. Call again as they come and go."""
        publishers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))
        offers = [publisher.qos_profile for publisher in publishers]
        if not offers:
            return
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        wanted = {
            "reliability": ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            "durability": DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        }
        if self._matched.get(topic) != wanted:
            self.close(topic)
            self._matched[topic] = wanted
            self.open(kind, topic, handler, QoSProfile(depth=depth, **wanted), raw=raw)

    def poll(self) -> None:
        for subscription in list(self._subscriptions.values()):
            for _, data in waiting(subscription):
                subscription.callback(data)

    def close(self, topic: str) -> None:
        self._matched.pop(topic, None)
        if subscription := self._subscriptions.pop(topic, None):
            self._node.unsubscribe(topic, subscription)

    def close_all(self) -> None:
        for topic in list(self._subscriptions):
            self.close(topic)
