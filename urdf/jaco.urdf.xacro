<?xml version="1.0"?>
<!--
  The Kinova JACO j2n6s300: six joints and three fingers. Names, dimensions, limits and masses are those that
  Kinova publishes, so its own description can stand in for this one. The shell comes from jaco/make_shell.py.
  All-zero angles are out of range: joints 2 and 3 at pi stand the arm upright.
-->
<robot name="j2n6s300" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="carbon"><color rgba="0.34 0.35 0.38 1"/></material>
  <material name="plastic"><color rgba="0.72 0.73 0.75 1"/></material>

  <xacro:macro name="shell" params="part material">
    <visual>
      <geometry><mesh filename="package://rig_nodes/urdf/jaco/${part}.stl"/></geometry>
      <material name="${material}"/>
    </visual>
  </xacro:macro>

  <!-- A link collides as one simple solid, and has the inertia of that solid at an even density. -->
  <xacro:macro name="solid" params="kg xyz rpy squares *geometry">
    <collision>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="geometry"/></geometry>
    </collision>
    <inertial>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <mass value="${kg}"/>
      <inertia ixx="${kg * (squares[1] + squares[2])}" iyy="${kg * (squares[0] + squares[2])}"
               izz="${kg * (squares[0] + squares[1])}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="rod" params="kg xyz radius length roll:=0">
    <xacro:solid kg="${kg}" xyz="${xyz}" rpy="${roll} 0 0"
                 squares="${radius ** 2 / 4, radius ** 2 / 4, length ** 2 / 12}">
      <cylinder radius="${radius}" length="${length}"/>
    </xacro:solid>
  </xacro:macro>

  <xacro:macro name="block" params="kg xyz x y z">
    <xacro:solid kg="${kg}" xyz="${xyz}" rpy="0 0 0" squares="${x ** 2 / 12, y ** 2 / 12, z ** 2 / 12}">
      <box size="${x} ${y} ${z}"/>
    </xacro:solid>
  </xacro:macro>

  <!-- Every joint turns about its own z. `limits` are in radians, and a joint without them is continuous. -->
  <xacro:macro name="hinge" params="name parent xyz rpy effort velocity limits:=${()}">
    <joint name="j2n6s300_joint_${name}" type="${'revolute' if limits else 'continuous'}">
      <parent link="j2n6s300_link_${parent}"/>
      <child link="j2n6s300_link_${name}"/>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <axis xyz="0 0 1"/>
      <xacro:if value="${bool(limits)}">
        <limit effort="${effort}" velocity="${velocity}" lower="${limits[0]}" upper="${limits[1]}"/>
      </xacro:if>
      <xacro:unless value="${bool(limits)}"><limit effort="${effort}" velocity="${velocity}"/></xacro:unless>
    </joint>
  </xacro:macro>

  <xacro:macro name="mount" params="name parent child xyz:='0 0 0' rpy:='0 0 0'">
    <joint name="${name}" type="fixed">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}" rpy="${rpy}"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="segment" params="name part ring **body">
    <link name="j2n6s300_link_${name}">
      <xacro:shell part="${part}" material="carbon"/>
      <xacro:shell part="${ring}_ring" material="plastic"/>
      <xacro:insert_block name="body"/>
    </link>
  </xacro:macro>

  <xacro:macro name="finger" params="n xyz rpy">
    <xacro:hinge name="finger_${n}" parent="6" xyz="${xyz}" rpy="${rpy}" effort="2" velocity="1"
                 limits="${0, 1.51}"/>
    <link name="j2n6s300_link_finger_${n}">
      <xacro:shell part="finger" material="plastic"/>
      <xacro:block kg="0.01" xyz="0.022 -0.009 0" x="0.044" y="0.02" z="0.023"/>
    </link>
    <xacro:hinge name="finger_tip_${n}" parent="finger_${n}" xyz="0.044 -0.003 0" rpy="0 0 0" effort="2"
                 velocity="1" limits="${0, 2}"/>
    <link name="j2n6s300_link_finger_tip_${n}">
      <xacro:shell part="finger_tip" material="plastic"/>
      <xacro:block kg="0.01" xyz="0.022 -0.005 0" x="0.044" y="0.011" z="0.022"/>
    </link>
  </xacro:macro>

  <link name="world"/>
  <xacro:mount name="connect_root_and_world" parent="world" child="root"/>
  <link name="root"/>
  <xacro:mount name="j2n6s300_joint_base" parent="root" child="j2n6s300_link_base"/>
  <link name="j2n6s300_link_base">
    <xacro:shell part="base" material="carbon"/>
    <xacro:rod kg="0.46784" xyz="0 0 0.078375" radius="0.04125" length="0.15675"/>
  </link>

  <xacro:hinge name="1" parent="base" xyz="0 0 0.15675" rpy="0 ${pi} 0" effort="40" velocity="${radians(36)}"/>
  <xacro:segment name="1" part="shoulder" ring="big">
    <body><xacro:rod kg="0.7477" xyz="0 0 -0.08" radius="0.04125" length="0.16"/></body>
  </xacro:segment>

  <xacro:hinge name="2" parent="1" xyz="0 0.0016 -0.11875" rpy="${-pi / 2} 0 ${pi}" effort="80"
               velocity="${radians(36)}" limits="${radians(47), radians(313)}"/>
  <xacro:segment name="2" part="upper_arm" ring="big">
    <body><xacro:block kg="0.99" xyz="0 -0.205 -0.0235" x="0.075" y="0.485" z="0.039"/></body>
  </xacro:segment>

  <xacro:hinge name="3" parent="2" xyz="0 -0.41 0" rpy="0 ${pi} 0" effort="40" velocity="${radians(36)}"
               limits="${radians(19), radians(341)}"/>
  <xacro:segment name="3" part="forearm" ring="big">
    <body><xacro:rod kg="0.6763" xyz="0 0.0835 -0.016" radius="0.033" length="0.2475" roll="${pi / 2}"/></body>
  </xacro:segment>

  <xacro:hinge name="4" parent="3" xyz="0 0.2073 -0.0114" rpy="${-pi / 2} 0 ${pi}" effort="20"
               velocity="${radians(48)}"/>
  <xacro:macro name="wrist" params="name next">
    <xacro:segment name="${name}" part="wrist" ring="small">
      <body><xacro:rod kg="0.426367" xyz="0 -0.013 -0.036" radius="0.034" length="0.074" roll="${-pi / 6}"/></body>
    </xacro:segment>
    <xacro:hinge name="${next}" parent="${name}" xyz="0 -0.03703 -0.06414" rpy="${pi / 3} 0 ${pi}" effort="20"
                 velocity="${radians(48)}"/>
  </xacro:macro>
  <xacro:wrist name="4" next="5"/>
  <xacro:wrist name="5" next="6"/>
  <xacro:segment name="6" part="hand" ring="small">
    <body><xacro:rod kg="0.99" xyz="0 0 -0.058" radius="0.044" length="0.116"/></body>
  </xacro:segment>

  <xacro:mount name="j2n6s300_joint_end_effector" parent="j2n6s300_link_6" child="j2n6s300_end_effector"
               xyz="0 0 -0.16" rpy="${pi} 0 ${pi / 2}"/>
  <link name="j2n6s300_end_effector"/>

  <xacro:finger n="1" xyz="0.00279 0.03126 -0.11467" rpy="-1.704787 0.647614 1.673174"/>
  <xacro:finger n="2" xyz="0.02226 -0.02707 -0.11482" rpy="${-pi / 2} 0.649262 -1.386140"/>
  <xacro:finger n="3" xyz="-0.02226 -0.02707 -0.11482" rpy="${-pi / 2} 0.649262 -1.755452"/>
</robot>
