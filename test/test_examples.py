import re
import runpy

import numpy as np
import pytest
from support.data import ROOT


def run(name):
    return runpy.run_path(str(ROOT / "examples" / name))


def test_the_posed_arm_is_at_kinovas_home():
    hand = run("01_pose_an_arm.py")["world_from_hand"]
    np.testing.assert_allclose(hand[:3, 3], [0.2127, -0.2566, 0.5070], atol=2e-4)


def test_the_box_costs_its_weight_times_the_arm():
    result = run("02_hold_a_box.py")
    reach = (0.163 + 0.147 + 0.107 * 90 / 187) * 1.8
    assert result["loaded"][-1] - result["empty"][-1] == pytest.approx(98.1 * reach, rel=0.01)


def test_the_twisted_tube_pinches_to_the_cosine_of_half_the_twist(capsys):
    run("03_twist_a_tube.py")
    assert re.findall(r"[\d.]+", capsys.readouterr().out) == [f"{np.cos(np.radians(75)):.3f}", "1.000"]
