"""The accuracy and reliability figures of docs/physics.md and docs/panels.md. In full it takes minutes.

    python benchmarks/hand_trials.py [TRIES]

TRIES is for each control, with a tenth as many minutes of flailing. It is 5 by default, and 100 for the docs.
"""

import sys
from pathlib import Path

import _timing  # noqa: F401

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from support.hand_runs import POSTURES, Push, flail, tracking_error
from support.trials import TRIED, hold_tool, try_control

WRISTS = {
    "still": None,
    "A-Frame controller": "hands/aframe_vr/tracked-recording.json",
    "Beat Saber": "hands/beat_saber/sample1_first40s.csv",
}


def hands(minutes):
    for name, file in WRISTS.items():
        print(f"Fingertip error, wrist {name}: {1000 * tracking_error(file):.2f} mm RMS")
    for posture in POSTURES:
        push, slap = Push(posture), Push(posture)
        push.move(0.4, 1.0)
        push.move(0.0, 1.0)
        slap.move(0.42, 0.14)
        slap.move(0.0, 0.3)
        print(
            f"{posture}: 10 cm in, {1000 * max(push.depths):.2f} mm deep at most, "
            f"jitter {1000 * push.jitter():.4f} mm; "
            f"slap at {max(slap.speeds):.1f} m/s, {1000 * max(slap.depths):.2f} mm deep"
        )
    wrist, tool, overshoot, end = flail(0, 60 * minutes)
    print(
        f"Flailing for {minutes:g} min: wrist to {wrist:.1f} m/s, tool to {tool:.1f} m/s, controls "
        f"{100 * overshoot:.0f} % of their travel past a stop; "
        f"the hands end {1000 * end:.2f} mm from their targets"
    )


def controls(tries):
    for kind, name in TRIED.items():
        results = [try_control(seed, name)[:2] for seed in range(tries)]
        worked, tripped = sum(bool(ok) for ok, _ in results), sum(bool(moved) for _, moved in results)
        print(f"{kind:<24} worked {worked} of {tries}, tripped a neighbour in {tripped}", flush=True)
    slips = [hold_tool(seed) for seed in range(max(tries // 5, 1))]
    print(f"A tool waved for 30 s, {len(slips)} times: it shifts by {1000 * max(slips):.1f} mm at most")


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    hands(count / 10)
    controls(count)
