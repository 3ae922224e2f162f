"""The moments on a person's back and shoulders: from weight, motion and what the hands touch."""

import numpy as np

from rig_nodes.analysis.exercise import Person
from rig_nodes.dynamics.derivatives import smooth, smooth_state
from rig_nodes.dynamics.inverse import GRAVITY, joint_loads
from rig_nodes.kinematics.poses import link_poses

JOINTS = {"Lower back": "waist", "Left shoulder": "l_shoulder", "Right shoulder": "r_shoulder"}
CUTOFF = 3.0  # Hz
_CONTACT_LIFE = 0.25  # s for which a wrench stands if no other follows
_AT_ONCE = 2048  # frames


def joint_moments(person: Person, weightless: bool = False) -> np.ndarray:
    """Return the (frames, JOINTS) size of each net moment in N m.

    Only what lies beyond a joint bears on it, so the floor's forces need not be known.
    """
    skeleton, times = person.motion.skeleton, person.motion.times
    cutoff = min(CUTOFF, 0.25 / float(np.median(np.diff(times))))
    state = smooth_state(skeleton, times, person.motion.q, cutoff)
    contacts = {
        link: smooth(times, _held(times, *samples), cutoff)[0] for link, samples in person.contacts.items()
    }
    links = [skeleton.link_index(link) for link in JOINTS.values()]
    moments = []
    for start in range(0, len(times), _AT_ONCE):
        frames = slice(start, start + _AT_ONCE)
        q, v, a = state.frames(frames)[:3]
        axes = link_poses(skeleton, q)[..., :3, :3]
        forces = {
            link: (
                local[frames].reshape(-1, 2, 3) @ axes[:, skeleton.link_index(link)].swapaxes(1, 2)
            ).reshape(-1, 6)
            for link, local in contacts.items()
        }
        wrenches = joint_loads(skeleton, q, v, a, links, np.multiply(GRAVITY, not weightless), forces)[1]
        moments.append(np.linalg.norm(wrenches[..., 3:], axis=-1))
    return np.concatenate(moments)


def _held(times: np.ndarray, sample_times: np.ndarray, wrenches: np.ndarray) -> np.ndarray:
    latest = (np.searchsorted(sample_times, times + 1e-6) - 1).clip(0)
    age = times + 1e-6 - sample_times[latest]
    return wrenches[latest] * ((age >= 0) & (age < _CONTACT_LIFE))[:, None]
