<?xml version="1.0"?>
<!-- The pieces that the operator is put together from. Limits are in degrees. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <!-- `effort` is a rough adult maximum in N m, by which loads are coloured. -->
  <xacro:macro name="hinge" params="name parent child axis limits xyz:='0 0 0' rpy:='0 0 0' effort:=^|200">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <axis xyz="${axis}"/>
      <limit lower="${radians(limits[0])}" upper="${radians(limits[1])}" effort="${effort}" velocity="30"/>
    </joint>
  </xacro:macro>

  <!-- A hinge whose link, `<name>_axis`, only carries the next hinge of the same anatomical joint. -->
  <xacro:macro name="gimbal" params="name parent axis limits xyz:='0 0 0' rpy:='0 0 0' effort:=^|200">
    <xacro:hinge name="${name}" parent="${parent}" child="${name}_axis" axis="${axis}" limits="${limits}"
                 xyz="${xyz}" rpy="${rpy}"/>
    <link name="${name}_axis"/>
  </xacro:macro>

  <xacro:macro name="landmark" params="name parent xyz">
    <joint name="${name}_mount" type="fixed">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${xyz}"/>
    </joint>
    <link name="${name}"/>
  </xacro:macro>

  <!-- `radii` are the radii of gyration about x, y and z, in percent of `length`. -->
  <xacro:macro name="inertial" params="kg xyz length radii">
    <inertial>
      <origin xyz="${xyz}"/>
      <mass value="${kg}"/>
      <inertia ixx="${kg * (radii[0] * length / 100) ** 2}" iyy="${kg * (radii[1] * length / 100) ** 2}"
               izz="${kg * (radii[2] * length / 100) ** 2}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <!-- An upright segment whose upper end is at z = `top`. -->
  <xacro:macro name="segment" params="link part length radii top:=0">
    <link name="${link}">
      <xacro:inertial kg="${segments[part][0] * percent}" xyz="0 0 ${top - length * segments[part][1] / 100}"
                      length="${length}" radii="${radii}"/>
    </link>
  </xacro:macro>
</robot>
