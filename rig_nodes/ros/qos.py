"""The three kinds of topic, their default QoS, and QoS mismatches in plain words."""

from enum import Enum

from rclpy.qos import (
    DurabilityPolicy,
    QoSPolicyKind,
    QoSProfile,
    ReliabilityPolicy,
    qos_policy_name_from_kind,
)

CHOICES = {
    "reliability": ("reliable", "best_effort", "best_available", "system_default"),
    "durability": ("volatile", "transient_local", "best_available", "system_default"),
    "history": ("keep_last", "keep_all", "system_default"),
    "liveliness": ("automatic", "manual_by_topic", "best_available", "system_default"),
}
NUMBERS = ("depth", "deadline", "lifespan", "liveliness_lease_duration")
OVERRIDABLE = [QoSPolicyKind[name.upper()] for name in (*CHOICES, *NUMBERS)]


class Delivery(Enum):
    """How a topic's messages should travel."""

    STREAM = "the newest sample wins"
    EVENT = "every message arrives"
    LATCHED = "a late subscriber gets the last message"


STREAM, EVENT, LATCHED = Delivery.STREAM, Delivery.EVENT, Delivery.LATCHED


def profile(delivery: Delivery, *, publishing: bool, depth: int | None = None) -> QoSProfile:
    """Return the default QoS. A stream is offered reliable and read best-effort, so anything matches."""
    reliable = publishing or delivery is not STREAM
    return QoSProfile(
        depth=depth or (100 if delivery is EVENT else 1),
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if delivery is LATCHED else DurabilityPolicy.VOLATILE,
    )


def explain_mismatch(topic: str, policy_kind: int, *, publishing: bool) -> str:
    """Say why nothing flows on `topic`, and which parameter of this node would mend it."""
    policy = qos_policy_name_from_kind(policy_kind).removesuffix("_QOS_POLICY").lower()
    cause, offer, request = {
        "reliability": (
            "wants reliable delivery and the publisher is best-effort",
            "reliable",
            "best_effort",
        ),
        "durability": ("wants past messages and the publisher keeps none", "transient_local", "volatile"),
    }.get(policy, (f"wants a stricter {policy} than the publisher offers", "match", "match"))
    side, value = ("publisher", offer) if publishing else ("subscription", request)
    return (
        f"QoS mismatch on {topic}, so no messages flow: the subscriber {cause}. "
        f"Change the other node, or set qos_overrides.{topic}.{side}.{policy} to {value} on this one."
    )
