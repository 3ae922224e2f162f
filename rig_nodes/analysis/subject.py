"""Any recording as a motion with mass: a person's, or a robot's with its URDF."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rig_nodes.analysis.solve import Progress, held_motion, solve_performance
from rig_nodes.analysis.study import stature
from rig_nodes.dynamics.bodies import require_mass
from rig_nodes.formats.avatar import is_operator
from rig_nodes.formats.bag_files import is_bag
from rig_nodes.formats.robots import robot_namespace
from rig_nodes.formats.urdf import load_urdf, parse_urdf
from rig_nodes.kinematics.poses import link_poses
from rig_nodes.model.errors import InputError
from rig_nodes.model.human import SIDES
from rig_nodes.model.motion import JointTrack, Motion
from rig_nodes.model.skeleton import ROOT_JOINT, Inertial, Skeleton
from rig_nodes.tracking.marker_motion import marker_motion
from rig_nodes.tracking.mocap import Actor
from rig_nodes.tracking.options import ReadOptions
from rig_nodes.tracking.performance import read_performance

_AT_ONCE = 1024
_LIMB_JOINTS = [f"{side}_{link}" for side in SIDES for link in ("knee", "ankle", "elbow", "wrist")]


@dataclass(frozen=True, eq=False)
class Subject:
    motion: Motion
    misses: JointTrack | None = None  # m between links and where motion capture has them
    legs_measured: bool = True  # or else made up to go with a head and hands
    free_to_pass_limits: bool = True  # or else solved within them, with no `misses` to show the strain


def read_subject(
    path: str | Path,
    options: ReadOptions,
    notes: list[str],
    urdf: str | Path | None = None,
    markers: str | Path | None = None,
    progress: Progress | None = None,
) -> Subject:
    """Read and solve a recording. For a person, `urdf` is the operator with other inertials."""
    model = None if urdf is None else load_urdf(urdf)
    if model is not None:
        _require_mass(model, urdf)
    if Path(path).suffix.lower() == ".trc":
        subject = Subject(marker_motion(path, options, notes, markers, progress), free_to_pass_limits=False)
    elif markers is not None:
        raise InputError(f"{path}: a marker mapping is for TRC files; leave out --markers")
    else:
        robot = None if model is None or is_operator(model) else model
        namespace = robot_namespace(path, robot.joint_names) if robot and is_bag(path) else None
        performance = read_performance(path, options, notes, namespace)
        states, trackers = performance.joint_states, performance.trackers
        if states is not None and (trackers is None or robot):
            options.refuse(path, "height", "calibrate")
            floating = f"{ROOT_JOINT}/rot_w" in states.names
            if urdf is None and not performance.description:
                raise InputError(
                    f"{path}: it has joint states but no robot description; give one with --urdf"
                )
            source = f"{path}, recorded description"
            model = (
                load_urdf(urdf, floating) if urdf else parse_urdf(performance.description, floating, source)
            )
            _require_mass(model, urdf or source)
            motion = _robot_motion(model, states, str(path), notes)
            return Subject(_weighed(motion, model, options.mass))
        motion = solve_performance(performance, path, options, progress)
        legs = trackers is not None and {"l_foot", "r_foot"} <= set(trackers.roles)
        if not legs:
            notes.append("the feet are not tracked: the legs are estimated, and the floor is not checked")
        misses = _misses(performance.actor, motion) if performance.actor else None
        subject = Subject(motion, misses, legs, misses is not None)

    if model is not None and not is_operator(model):
        raise InputError(f"{urdf}: this is not the operator, and {path} records a person; leave out --urdf")
    if model is not None:
        size = stature(subject.motion.skeleton) / stature(model)
        if abs(size - 1) > 0.01:
            notes.append(f"scaled the inertials of {urdf} to the person's size, by {size:.2f}")
        motion = _with_equipment(subject.motion, model, urdf)
        return replace(subject, motion=_weighed(motion, model, options.mass, size))
    if options.mass is None:
        notes.append(f"took the person's mass as {subject.motion.skeleton.mass:.4g} kg (override with mass)")
    return subject


def _require_mass(skeleton: Skeleton, source: object) -> None:
    try:
        require_mass(skeleton)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _with_equipment(motion: Motion, model: Skeleton, source: object) -> Motion:
    """Return the motion with the links that a model adds to its skeleton, such as a backpack."""
    links = list(motion.skeleton.links)
    index = {link.name: i for i, link in enumerate(links)}
    for link in (link for link in model.links if link.name not in index):
        if link.joint.kind != "fixed" or link.parent < 0:
            raise InputError(
                f"{source}: no recording of a person moves the link '{link.name}'; "
                "fix it to one of the operator's links"
            )
        index[link.name] = len(links)
        links.append(replace(link, parent=index[model.link_names[link.parent]]))
    return Motion(Skeleton(motion.skeleton.name, links), motion.times, motion.q)


def _weighed(motion: Motion, model: Skeleton, mass: float | None, size: float = 1.0) -> Motion:
    """Return the motion with the inertials of a model's links of the same names, at another mass and size."""
    given = {link.name: link.inertial for link in model.links}
    factor = (mass or model.mass) / model.mass
    parts = [given.get(name, Inertial()) for name in motion.skeleton.link_names]
    links = [
        replace(
            link, inertial=Inertial(factor * part.mass, size * part.center, factor * size**2 * part.inertia)
        )
        for link, part in zip(motion.skeleton.links, parts, strict=True)
    ]
    return Motion(Skeleton(motion.skeleton.name, links), motion.times, motion.q)


def _robot_motion(robot: Skeleton, states: JointTrack, source: str, notes: list[str]) -> Motion:
    """A joint that a message lacks is interpolated, since a held value would look like a stop and a jerk."""
    seen = np.isfinite(states.positions) & np.isin(states.names, robot.joint_names)
    shared = [name for name, known in zip(states.names, seen.any(axis=0), strict=True) if known]
    if not shared:
        raise InputError(
            f"{source}: none of its joints ({', '.join(states.names[:8])}) is in the URDF "
            f"({', '.join(robot.joint_names[:8])}); give this robot's own URDF"
        )
    if absent := [name for name in robot.joint_names if name not in shared]:
        notes.append(f"held {len(absent)} joints that it does not record at rest: {', '.join(absent[:8])}")
    times, columns = states.times[seen.any(axis=1)], []
    for values, known in zip(states.positions.T[seen.any(axis=0)], seen.T[seen.any(axis=0)], strict=True):
        whole = known.sum() == len(times)
        columns.append(
            values[known] if whole else np.interp(times, states.times[known], np.unwrap(values[known]))
        )
    return held_motion(robot, JointTrack(times, shared, np.column_stack(columns)))


def _misses(actor: Actor, motion: Motion) -> JointTrack:
    links = [motion.skeleton.link_index(name) for name in _LIMB_JOINTS]
    misses = np.empty((len(motion.times), len(links)))
    for start in range(0, len(misses), _AT_ONCE):
        frames = slice(start, start + _AT_ONCE)
        fitted = link_poses(motion.skeleton, motion.q[frames])[..., :3, 3][:, links]
        captured = np.stack([actor.links[name][frames, :3] for name in _LIMB_JOINTS], axis=1)
        misses[frames] = np.linalg.norm(fitted - captured, axis=2)
    return JointTrack(motion.times, _LIMB_JOINTS, misses)
