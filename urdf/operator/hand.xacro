<?xml version="1.0"?>
<!--
  A hand, flat at zero. Each bone runs along its x axis, and the palm faces -y on the left and +y on the right.
  Lengths are in millimetres of a hand 187 mm long, and masses are shares of the hand's.
-->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="mm" value="${hand / 187}"/>
  <xacro:property name="hand_kg" value="${segments['hand'][0] * percent}"/>

  <!-- The physical hand rounds each cylinder's ends, so the last bone's stops one radius short of the tip. -->
  <xacro:macro name="phalanx" params="link length share radius last:=0">
    <link name="${link}">
      <xacro:inertial kg="${share * hand_kg}" xyz="${length * mm / 2} 0 0" length="${length * mm}"
                      radii="${20, 32, 32}"/>
      <collision>
        <origin xyz="${(length - last * radius) * mm / 2} 0 0" rpy="0 ${pi / 2} 0"/>
        <geometry><cylinder radius="${radius * mm}" length="${(length - last * radius) * mm}"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <xacro:macro name="finger" params="name x z bones side:=^ s:=^">
    <xacro:property name="f" value="${side}_${name}"/>
    <xacro:property name="effort" value="3"/>
    <xacro:gimbal name="${f}_spread" parent="${side}_wrist" xyz="${x * mm} 0 ${z * mm}" axis="0 -1 0"
                  limits="${-30, 30}"/>
    <xacro:hinge name="${f}_mcp" parent="${f}_spread_axis" child="${f}_proximal" axis="0 0 ${-s}"
                 limits="${-30, 95}"/>
    <xacro:phalanx link="${f}_proximal" length="${bones[0]}" share="0.02" radius="9.5"/>
    <xacro:hinge name="${f}_pip" parent="${f}_proximal" child="${f}_intermediate" xyz="${bones[0] * mm} 0 0"
                 axis="0 0 ${-s}" limits="${-5, 115}" effort="2"/>
    <xacro:phalanx link="${f}_intermediate" length="${bones[1]}" share="0.012" radius="8.5"/>
    <xacro:hinge name="${f}_dip" parent="${f}_intermediate" child="${f}_distal" xyz="${bones[1] * mm} 0 0"
                 axis="0 0 ${-s}" limits="${-10, 90}" effort="1"/>
    <xacro:phalanx link="${f}_distal" length="${bones[2]}" share="0.008" radius="8" last="1"/>
    <xacro:landmark name="${f}_tip" parent="${f}_distal" xyz="${bones[2] * mm} 0 0"/>
  </xacro:macro>

  <!-- Spread swings the thumb about the hand's long axis, which also turns its pad to face the fingers. -->
  <xacro:macro name="thumb" params="side:=^ s:=^">
    <xacro:property name="f" value="${side}_thumb"/>
    <xacro:property name="effort" value="4"/>
    <xacro:property name="curl" value="0 ${cos(radians(25))} ${-s * sin(radians(25))}"/>
    <xacro:gimbal name="${f}_spread" parent="${side}_wrist" xyz="${24 * mm} ${-s * 8 * mm} ${20 * mm}"
                  axis="${s} 0 0" limits="${-20, 110}"/>
    <xacro:hinge name="${f}_cmc" parent="${f}_spread_axis" child="${f}_metacarpal" rpy="0 ${radians(-40)} 0"
                 axis="0 1 0" limits="${-35, 30}"/>
    <xacro:phalanx link="${f}_metacarpal" length="45" share="0.06" radius="13"/>
    <xacro:hinge name="${f}_mcp" parent="${f}_metacarpal" child="${f}_proximal" xyz="${45 * mm} 0 0"
                 axis="${curl}" limits="${-20, 70}"/>
    <xacro:phalanx link="${f}_proximal" length="33" share="0.025" radius="10"/>
    <xacro:hinge name="${f}_ip" parent="${f}_proximal" child="${f}_distal" xyz="${33 * mm} 0 0"
                 axis="${curl}" limits="${-25, 90}" effort="2"/>
    <xacro:phalanx link="${f}_distal" length="28" share="0.015" radius="9" last="1"/>
    <xacro:landmark name="${f}_tip" parent="${f}_distal" xyz="${28 * mm} 0 0"/>
  </xacro:macro>

  <xacro:macro name="hand" params="side s">
    <!-- The palm is placed to keep the flat hand's centre where de Leva has it. -->
    <link name="${side}_wrist">
      <xacro:inertial kg="${0.74 * hand_kg}" xyz="${hand * (segments['hand'][1] / 100 - 0.138) / 0.74} 0 0"
                      length="${hand}" radii="${15, 22, 18}"/>
      <collision>
        <origin xyz="${42 * mm} 0 ${-4 * mm}"/>
        <geometry><box size="${76 * mm} ${24 * mm} ${72 * mm}"/></geometry>
      </collision>
    </link>
    <xacro:thumb/>
    <xacro:finger name="index" x="88" z="25" bones="${42, 25, 22}"/>
    <xacro:finger name="middle" x="90" z="4" bones="${46, 28, 23}"/>
    <xacro:finger name="ring" x="85" z="-16" bones="${43, 27, 23}"/>
    <xacro:finger name="little" x="77" z="-35" bones="${34, 20, 21}"/>
  </xacro:macro>
</robot>
