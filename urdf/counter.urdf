<?xml version="1.0"?>
<!-- The props of the jaco scene, in `world`: a table 0.9 m high, and a jar of 250 g that stands loose on it. -->
<robot name="counter">
  <material name="oak"><color rgba="0.76 0.62 0.44 1"/></material>
  <material name="steel"><color rgba="0.36 0.39 0.44 1"/></material>
  <material name="jam"><color rgba="0.72 0.13 0.16 1"/></material>
  <material name="glass"><color rgba="0.78 0.88 0.9 1"/></material>
  <material name="label"><color rgba="0.96 0.93 0.84 1"/></material>

  <link name="table">
    <visual><origin xyz="0.72 0.12 0.88"/><geometry><box size="0.7 1.2 0.04"/></geometry><material name="oak"/></visual>
    <visual><origin xyz="0.72 0.12 0.83"/><geometry><box size="0.62 1.12 0.06"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.43 -0.42 0.4"/><geometry><box size="0.04 0.04 0.8"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.43 0.66 0.4"/><geometry><box size="0.04 0.04 0.8"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="1.01 -0.42 0.4"/><geometry><box size="0.04 0.04 0.8"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="1.01 0.66 0.4"/><geometry><box size="0.04 0.04 0.8"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0.72 0.12 0.88"/><geometry><box size="0.7 1.2 0.04"/></geometry></collision>
    <collision><origin xyz="0 0 -0.1"/><geometry><box size="20 20 0.2"/></geometry></collision>
  </link>

  <joint name="jar" type="floating">
    <parent link="table"/>
    <child link="jar"/>
    <origin xyz="0.66 -0.2 0.975"/>
  </joint>
  <link name="jar">
    <visual><geometry><cylinder radius="0.033" length="0.15"/></geometry><material name="glass"/></visual>
    <visual><origin xyz="0 0 -0.012"/><geometry><cylinder radius="0.0333" length="0.114"/></geometry><material name="jam"/></visual>
    <visual><origin xyz="0 0 -0.022"/><geometry><cylinder radius="0.0336" length="0.05"/></geometry><material name="label"/></visual>
    <collision><geometry><cylinder radius="0.033" length="0.15"/></geometry></collision>
    <inertial>
      <origin xyz="0 0 -0.01"/>
      <mass value="0.25"/>
      <inertia ixx="0.00045" iyy="0.00045" izz="0.00016" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
</robot>
