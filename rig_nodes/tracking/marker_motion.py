"""Optical markers to the operator's motion."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from rig_nodes.dynamics.derivatives import smooth
from rig_nodes.model.errors import InputError
from rig_nodes.model.motion import Motion
from rig_nodes.model.rotations import rotation_about
from rig_nodes.tracking.marker_fit import MarkerModel, MarkerSolver, fit_markers
from rig_nodes.tracking.marker_trials import CURE, SHORT_GAP, first_few, read_trial
from rig_nodes.tracking.options import ReadOptions

_FADE = 0.1  # s
_ASTRAY, _HOPELESS = 0.04, 0.06  # m from the model, for one marker and for the typical one
# A chest that no marker shows stays upright, and does not share the jolts of the pelvis.
_UPRIGHT, _STEADY, _CHEST_CUTOFF = 1 / math.radians(2), 1 / 0.003, 1.5  # per rad, per m, Hz


def marker_motion(
    path: str | Path,
    options: ReadOptions,
    notes: list[str],
    mapping: str | Path | None = None,
    progress: Callable[[float], None] | None = None,
) -> Motion:
    """Read a TRC file and pose the operator on it. What was assumed, filled or left out goes to `notes`."""
    options.refuse(path, "axes", "calibrate")
    if options.trackers:
        raise InputError(f"{path}: markers are fitted directly, with no trackers; leave out 'trackers'")
    trial = read_trial(path, options, notes, mapping)
    try:
        model = fit_markers(trial.markers, trial.places, trial.size, options.proportions(trial.size))
        _judge(model, trial.names, notes)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    trial.markers[..., 2] -= model.floor
    return Motion(model.operator, trial.times, _follow(model, trial.times, trial.markers, notes, progress))


def _judge(model: MarkerModel, names: list[str], notes: list[str]) -> None:
    if np.median(model.strays) > _HOPELESS:
        raise InputError(f"no human pose fits the markers; check left and right and the unit, or {CURE}")
    if astray := [name for name, stray in zip(names, model.strays, strict=True) if stray > _ASTRAY]:
        notes.append(
            f"these markers do not move with their places, and count for little: {first_few(astray)}"
        )


def _follow(
    model: MarkerModel,
    times: np.ndarray,
    markers: np.ndarray,
    notes: list[str],
    progress: Callable[[float], None] | None,
) -> np.ndarray:
    """Return the pose of each frame. A marker fades out before a gap and in after it, so nothing jumps."""
    weights = np.empty(markers.shape[:2], np.float32)
    for k, missing in enumerate(np.isnan(markers[..., 0]).T):
        gaps = np.concatenate([[-np.inf], times[missing], [np.inf]])
        following = np.searchsorted(gaps, times)
        distance = np.minimum(gaps[following] - times, times - gaps[following - 1])
        weights[:, k] = np.minimum(distance / _FADE, 1.0) / model.strays[k]
    solver, count = MarkerSolver(model, ["torso"]), len(model.links)
    q, squares = np.empty((len(times), model.operator.nq)), np.zeros(count)
    fresh = np.diff(times, prepend=-np.inf) > SHORT_GAP
    chest = np.zeros((len(times), 2))
    legs_only = not any(link.endswith(("torso", "collar", "shoulder", "head")) for link in model.links)
    solver.weights[count, 3:5] = _UPRIGHT * legs_only
    for steadied in range(1 + (legs_only and len(times) > 2)):
        if steadied:
            notes.append(
                "no markers above the waist: took the trunk as upright and steady, the arms as hanging"
            )
            chest, solver.weights[count, :2] = smooth(times, chest, _CHEST_CUTOFF)[0], _STEADY
        squares[:] = 0.0
        for i in range(len(times)):
            solver.aim(markers[i], weights[i])
            q[i] = solver.first_pose(markers[i], weights[i]) if fresh[i] else q[i - 1]
            if legs_only:
                solver.goals[count, :3, :3] = rotation_about(2, 2 * math.atan2(q[i, 5], q[i, 6]))
                solver.goals[count, :2, 3] = chest[i]
            solver.solve(q[i], 100 if fresh[i] else 8, 3e-4)
            chest[i] = solver.poses[solver.links[count], :2, 3]
            squares += (solver.errors[:count, :3] ** 2).sum(axis=1)
            if progress and i % 512 == 0:
                progress((steadied + i / len(times)) / (1 + legs_only))
    miss = np.sqrt(squares.sum() / np.count_nonzero(weights))
    notes.append(f"fitted {count} markers to within {1000 * miss:.0f} mm RMS")
    return q
