import numpy as np
from support.commands import assert_refused, rig
from support.data import shared_file
from support.mocap import JOINTS, true_joints


def test_a_clip_becomes_a_table_of_link_positions(tmp_path):
    result = rig("solve", shared_file("mocap/cmu/12_01.bvh"), "-o", tmp_path / "walk.csv")
    assert result.returncode == 0, result.stderr
    assert "took the unit as cmu" in result.stderr
    table = np.genfromtxt(tmp_path / "walk.csv", delimiter=",", names=True)
    solved = np.array([[table[f"{link}_{axis}"] for axis in "xy"] for link in JOINTS]).transpose(2, 0, 1)
    assert np.abs(solved - true_joints("12_01", table["time"])[..., :2]).mean() < 0.01


def test_a_filmed_hand_moves_only_its_own_fingers(tmp_path):
    assert (
        rig(
            "solve", shared_file("hands/mediapipe/human_joint_right.csv"), "-o", tmp_path / "h.csv"
        ).returncode
        == 0
    )
    table = np.genfromtxt(tmp_path / "h.csv", delimiter=",", names=True)
    assert len(table) == 621
    assert np.ptp(table["r_index_tip_z"]) > 0.04
    assert np.ptp(table["l_index_tip_z"]) < 0.002


def test_bad_input_gets_one_line_and_no_output(tmp_path):
    clip = shared_file("mocap/pybvh/bvh_test2.bvh")
    assert_refused(rig("solve", tmp_path / "none.bvh", "-o", tmp_path / "o.csv"), "none.bvh", "no such file")
    assert_refused(rig("solve", clip, "-o", tmp_path / "o.fbx"), "o.fbx", ".glb")
    assert_refused(rig("solve", clip, "-o", tmp_path / "o.csv", "--height", "175"), "metres")
    assert not list(tmp_path.iterdir())
