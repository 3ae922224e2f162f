"""A simulated arm behind the topics of a real one's controllers."""

from functools import partial

from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from rig_nodes.control.controller import Controller
from rig_nodes.formats.arm_messages import read_points
from rig_nodes.formats.arms import load_arm, load_props
from rig_nodes.formats.messages import stamp_of
from rig_nodes.formats.packing import pack_joint_state
from rig_nodes.formats.wrenches import pack_wrench
from rig_nodes.ros import checkpoint
from rig_nodes.ros.arms import ArmSettings
from rig_nodes.ros.markers import MarkerPublisher
from rig_nodes.ros.node import RigNode
from rig_nodes.ros.qos import EVENT
from rig_nodes.ros.run import run
from rig_nodes.ros.stamps import SECOND
from rig_nodes.training.arm.simulation import ArmSimulation


class ArmSim(RigNode):
    def __init__(self) -> None:
        super().__init__("arm_sim", "jaco")
        settings = ArmSettings(self)
        props = load_props(self.parameter("props", "", "A URDF of things to touch, in `world`"))
        self._seconds = settings.seconds
        self._simulation = simulation = ArmSimulation(settings.arm, props)
        self._resume()
        simulation.advance(0.01)
        simulation.contact_wrenches()
        simulation.time = self._published_at = self._seconds()

        self._states = self.publisher(JointState, settings.states)
        self._wrenches = self.publisher(WrenchStamped, "external_wrenches", depth=20)
        self._markers = MarkerPublisher(self, "props")
        kind = Float64MultiArray if settings.streaming else JointTrajectory
        handler = self._on_positions if settings.streaming else self._on_trajectory
        for topic, controller in (
            (settings.commands, simulation.controller),
            (settings.gripper, simulation.fingers),
        ):
            if controller:
                self.subscribe(kind, topic, partial(handler, controller), EVENT, depth=1)
        self.trigger("replace_props", simulation.replace_props)
        self.timer(self.rate("rate", 100.0, "Joint states"), self._publish, wall=settings.wall)
        self.timer(self.rate("display_rate", 30.0, "Props and contact wrenches"), self._show, wall=True)
        self.timer(checkpoint.RATE, self._save, wall=True)

    def _save(self) -> None:
        simulation = self._simulation
        self.checkpoint.save(
            poses=[part.q for part in simulation.world.parts],
            grip=simulation.fingers.sample(simulation.time)[0] if simulation.fingers else None,
        )

    def _resume(self) -> None:
        """Stand where a life before has left off, as a real arm would after its driver's restart."""
        simulation = self._simulation
        if poses := self.checkpoint.get("poses"):
            for part, q in zip(simulation.world.parts, poses, strict=True):
                part.place(q)
            simulation.controller.set_positions(simulation.part.q[simulation.arm.indices])
            if simulation.fingers:
                simulation.fingers.set_positions(self.checkpoint.get("grip"))

    def _on_trajectory(self, controller: Controller, message: JointTrajectory) -> None:
        now, stamp = self._seconds(), stamp_of(message)
        start = now + (stamp - self.now()) / SECOND if stamp else None
        self._simulation.advance(now)
        controller.set_trajectory(now, start, message.joint_names, read_points(message))

    def _on_positions(self, controller: Controller, message: Float64MultiArray) -> None:
        self._simulation.advance(self._seconds())
        controller.set_positions(message.data)

    def _publish(self) -> None:
        simulation, now, stamp = self._simulation, self._seconds(), self.now()
        simulation.advance(now)
        if simulation.time != self._published_at:
            self._published_at, stamp = simulation.time, stamp - round((now - simulation.time) * SECOND)
            self._states.publish(pack_joint_state(max(stamp, 1), *simulation.joint_state()))

    def _show(self) -> None:
        stamp = self.now()
        if self._markers.watched:
            self._markers.publish(stamp, self._simulation.prop_markers())
        if self._wrenches.get_subscription_count():
            for link, wrench in self._simulation.contact_wrenches().items():
                self._wrenches.publish(pack_wrench(stamp, link, wrench))


def warm_up() -> None:
    simulation = ArmSimulation(load_arm("jaco")[0])
    simulation.advance(0.01)
    simulation.contact_wrenches()


def main() -> None:
    run(ArmSim)


if __name__ == "__main__":
    main()
