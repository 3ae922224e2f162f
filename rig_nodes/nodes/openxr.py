"""Head, controllers, tracked hands and Vive trackers from an OpenXR runtime."""

import math
import os
import time
from typing import Any

import numpy as np

from rig_nodes.devices.latest import Sample
from rig_nodes.formats.operator import load_operator
from rig_nodes.kinematics.hands import HandFitter
from rig_nodes.model.human import SIDES
from rig_nodes.ros.node import RigNode
from rig_nodes.ros.run import run
from rig_nodes.ros.sources import SamplePublisher, device_module

_SECONDS_BETWEEN_TRIES = 3.0


def _fitters() -> dict[str, HandFitter]:
    operator = load_operator()
    return {side: HandFitter(operator, side) for side in SIDES}


def warm_up() -> None:
    _fitters()["l"].angles(np.random.default_rng(0).random((26, 3)))


class OpenXr(RigNode):
    def __init__(self) -> None:
        super().__init__("openxr")
        os.environ.setdefault("XR_LOADER_DEBUG", "none")  # or it repeats its complaints with every try
        self._device = device_module("openxr_session", "pyopenxr")
        self._fitters = _fitters()
        self._output = SamplePublisher(self, "trackers", "gloves", "controllers")
        self._session: Any = None
        self._tried_at = -math.inf
        self.timer(self.rate("rate", 90.0, "Polls of the runtime"), self._poll, wall=True)

    def _poll(self) -> None:
        try:
            if self._session is None:
                if time.monotonic() - self._tried_at < _SECONDS_BETWEEN_TRIES:
                    return
                self._tried_at = time.monotonic()
                self._session = self._device.Session(self._fitters)
                self.problem("runtime", None)
                self.get_logger().info("connected to the OpenXR runtime")
            stamp, sample = self.now(), self._session.poll()
        except self._device.RuntimeLost as error:
            stamp, sample, self._session = self.now(), Sample(), None
            self.problem("runtime", f"waiting for an OpenXR runtime with a headset: {error}")
        self.health.values["tracked"] = " ".join(sample.trackers)
        self._output.publish(stamp, sample)

    def close(self) -> None:
        self._output.publish(self.now(), Sample())
        if self._session:
            self._session.close()


def main() -> None:
    run(OpenXr)


if __name__ == "__main__":
    main()
