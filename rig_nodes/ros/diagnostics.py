"""Rate, age and drops of a node's topics, as a diagnostic status."""

import time
from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue


@dataclass
class Meter:
    """Counts of one input or output. `messages` and `oldest` cover the time since the last report."""

    messages: int = 0
    oldest: int | None = None  # the greatest age on arrival, ns
    drops: int = 0
    last_drop: str = ""
    reported_drops: int = 0
    logged_at: float = -float("inf")

    def note_age(self, age: int) -> None:
        if self.oldest is None or age > self.oldest:
            self.oldest = age


class Health:
    """Everything that one node says about itself on /diagnostics."""

    def __init__(self) -> None:
        self.inputs: dict[str, Meter] = {}
        self.outputs: dict[str, Meter] = {}
        self.values: dict[str, object] = {}
        self.problems: dict[str, str] = {}
        self._since = time.monotonic()

    def status(self, name: str) -> DiagnosticStatus:
        """Return the status since the last call, and start a new period."""
        now = time.monotonic()
        period, self._since = max(now - self._since, 1e-9), now
        values: dict[str, object] = {"drops": sum(meter.drops for meter in list(self.inputs.values()))}
        problems = list(self.problems.values())
        for topic, meter in list(self.inputs.items()):
            values[f"{topic} rate (Hz)"] = f"{meter.messages / period:.1f}"
            if meter.oldest is not None:
                values[f"{topic} age (ms)"] = f"{meter.oldest / 1e6:.1f}"
            values[f"{topic} drops"] = meter.drops
            if meter.drops:
                values[f"{topic} last drop"] = meter.last_drop
            if meter.drops > meter.reported_drops:
                problems.append(f"dropping from {topic}: {meter.last_drop}")
            meter.messages, meter.oldest, meter.reported_drops = 0, None, meter.drops
        for topic, meter in list(self.outputs.items()):
            values[f"{topic} output rate (Hz)"] = f"{meter.messages / period:.1f}"
            meter.messages = 0
        return DiagnosticStatus(
            level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
            name=name,
            message="; ".join(problems) or "ok",
            hardware_id="rig_nodes",
            values=[KeyValue(key=key, value=str(value)) for key, value in {**values, **self.values}.items()],
        )
