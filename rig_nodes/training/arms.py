"""The avatar's arms follow the physical hands."""

from collections.abc import Mapping

import numpy as np

from rig_nodes.kinematics.inverse import InverseKinematics
from rig_nodes.model.human import HAND_JOINTS, SIDES
from rig_nodes.model.rotations import matrix_from_quaternion
from rig_nodes.model.skeleton import Skeleton
from rig_nodes.training.hands import PhysicalHand

_ARM = ("_shoulder_", "_elbow_", "_forearm_", "_wrist_")
_WEIGHTS = np.repeat([1 / 0.001, 1 / 0.02], 3)  # one over the error to accept, in m and rad
_EASE = 1 / 0.5  # one over the angle by which a joint readily leaves the tracked pose


class Arms:
    def __init__(self, operator: Skeleton) -> None:
        others = [name for name in operator.joint_names if not any(part in name for part in _ARM)]
        self._solver = InverseKinematics(operator, [f"{side}_wrist" for side in SIDES], locked=others)
        self._solver.stiffness[:] = _EASE
        self._fingers = {
            side: np.array([operator.joint_index(j) for j in HAND_JOINTS[side]]) for side in SIDES
        }

    def follow(self, tracked: np.ndarray, hands: Mapping[str, PhysicalHand]) -> np.ndarray:
        """Return the operator's tracked pose q, with the arms and fingers brought to the physical hands."""
        q, solver = tracked.copy(), self._solver
        for i, side in enumerate(SIDES):
            hand = hands[side]
            solver.weights[i] = _WEIGHTS * hand.tracked
            if hand.tracked:
                pose = hand.part.q
                solver.goals[i, :3, :3], solver.goals[i, :3, 3] = matrix_from_quaternion(pose[3:7]), pose[:3]
                q[self._fingers[side]] = pose[7:]
        solver.rest[:] = tracked
        solver.solve(q, iterations=8, tolerance=1e-3)
        return q
