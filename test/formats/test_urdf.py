import numpy as np
import pytest
from support.data import shared_file

import rig_nodes as rig

ARM = """<?xml version="1.0" encoding="UTF-8"?>
<robot name="arm">
  <link name="base"><visual><geometry><mesh filename="meshes/a b.stl"/></geometry></visual></link>
  <link name="tip"><vendor/>
    <collision><geometry><capsule radius="0.1" length="1"/></geometry></collision></link>
  <joint name="swing" type="revolute">
    <parent link="base"/><child link="tip"/><origin xyz="0 0 1"/><axis xyz="0 2 0"/>
    <limit lower="0.5" upper="1"/>
  </joint>
</robot>
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_ordinary_file_loads_in_silence(tmp_path, capfd, encoding):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes/a b.stl").touch()
    (tmp_path / "arm.urdf").write_bytes(ARM.replace("\n", "\r\n").encode(encoding))
    arm = rig.load_urdf(tmp_path / "arm.urdf")
    assert (arm.link_names, arm.joint_names, arm.neutral().tolist()) == (["base", "tip"], ["swing"], [0.5])
    assert arm.links[0].visuals[0].mesh == str(tmp_path / "meshes/a b.stl")
    assert [[shape.kind for shape in link.collisions] for link in arm.links] == [[], ["capsule"]]
    assert rig.link_poses(arm, [np.pi / 2])[1, 2, 0] == pytest.approx(-1)
    assert capfd.readouterr() == ("", "")


def test_xacro_finds_its_package_without_ros():
    folder = shared_file("robots/kinova_description")
    arm = rig.load_urdf(folder / "urdf/j2n6s300_standalone.xacro")
    assert arm.joint_names == rig.load_urdf(folder / "urdf/j2n6s300.urdf").joint_names
    assert arm.links[2].visuals[0].mesh == str((folder / "meshes/base.dae").resolve())


def test_a_misspelt_xacro_argument_is_refused():
    template = shared_file("robots/human_description/urdf/human-tpl.xacro")
    assert "body_ann" in rig.load_urdf(template, arguments={"id": "ann"}).link_names
    with pytest.raises(rig.InputError, match="Did you mean 'height'"):
        rig.load_urdf(template, arguments={"hieght": 1.8})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</robot>", "", "not valid XML"),
        ('"revolute"', '"revolut"', "line 6.*Did you mean 'revolute'"),
        ('child link="tip"', 'child link="top"', "line 6.*Did you mean 'tip'"),
        ('parent link="base"', 'parent link="tip"', "loop"),
        ('xyz="0 0 1"', 'xyz="0 0"', "line 6.*swing"),
        ('xyz="0 0 1"', 'xyz="0 0 nan"', "line 6.*finite"),
        ('xyz="0 0 1"', 'xyz="0 0 0,5"', "line 6.*0,5"),
        ('xyz="0 2 0"', 'xyz="0 0 0"', "line 6.*no direction"),
        ('lower="0.5"', 'lower="2"', "line 6.*not below"),
        ('<limit lower="0.5" upper="1"/>', "", "line 6.*no <limit>"),
        ("</joint>", '<mimic joint="swing"/></joint>', "circle"),
        ("</joint>", '<mimic joint="other"/></joint>', "unknown joint to mimic"),
        ("</robot>", '<link name="loose"/></robot>', "base, loose have no parent"),
        ("</robot>", '<link name="tip"/></robot>', "line 10.*two links"),
        ("<vendor/>", '<inertial><mass value="-1"/></inertial>', "line 4.*mass"),
        ('xyz="0 0 1"', 'xyz="0 0 ${oops}"', "xacro failed.*oops"),
    ],
)
def test_a_wrong_file_is_refused_by_place_and_cause(tmp_path, old, new, message):
    (tmp_path / "arm.urdf").write_text(ARM.replace(old, new))
    with pytest.raises(rig.InputError, match=f"arm.urdf.*{message}"):
        rig.load_urdf(tmp_path / "arm.urdf")
