<?xml version="1.0"?>
<robot name="chain" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="rods" default="2"/>
  <xacro:property name="length" value="0.25"/>
  <material name="red"><color rgba="1 0 0 1"/></material>
  <link name="rod_0"/>
  <xacro:macro name="rods" params="count">
    <xacro:if value="${count > 0}">
      <xacro:rods count="${count - 1}"/>
      <link name="rod_${count}">
        <inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="0.5" ixy="0" ixz="0" iyz="0"/></inertial>
        <visual><geometry><cylinder radius="0.02" length="${length}"/></geometry><material name="red"/></visual>
      </link>
      <joint name="bend_${count}" type="revolute">
        <parent link="rod_${count - 1}"/><child link="rod_${count}"/>
        <origin xyz="0 0 ${length}" rpy="0 0 ${pi / 2}"/><axis xyz="0 1 0"/>
        <limit lower="-1" upper="1" effort="5" velocity="2"/><dynamics damping="0.1"/>
      </joint>
    </xacro:if>
  </xacro:macro>
  <xacro:rods count="$(arg rods)"/>
</robot>
