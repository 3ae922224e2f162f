<?xml version="1.0"?>
<!--
  The operator: a human standing with x forward and z up, arms hanging, palms to the thighs.
  `body` is midway between the hips. Equal values on the left and the right give mirrored poses.
  Masses, centres and radii of gyration are de Leva's (1996); the radii are the men's for both sexes.
-->
<robot name="operator" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="height" default="1.75"/>
  <xacro:arg name="mass" default="75"/>
  <xacro:arg name="sex" default="male"/>
  <xacro:property name="height" value="$(arg height)"/>
  <xacro:property name="mass" value="$(arg mass)"/>
  <xacro:property name="sex" value="$(arg sex)"/>

  <!-- Lengths between joint centres, in metres. Zero takes the usual share of the height. -->
  <xacro:arg name="ankle_height" default="0"/>
  <xacro:arg name="shank" default="0"/>
  <xacro:arg name="thigh" default="0"/>
  <xacro:arg name="hip_width" default="0"/>
  <xacro:arg name="lower_trunk" default="0"/>
  <xacro:arg name="mid_trunk" default="0"/>
  <xacro:arg name="upper_trunk" default="0"/>
  <xacro:arg name="neck" default="0"/>
  <xacro:arg name="shoulder_height" default="0"/> <!-- above the torso joint -->
  <xacro:arg name="shoulder_width" default="0"/>
  <xacro:arg name="upper_arm" default="0"/>
  <xacro:arg name="forearm" default="0"/>
  <xacro:property name="ankle_height" value="${float(xacro.arg('ankle_height')) or 0.042 * height}"/>
  <xacro:property name="shank" value="${float(xacro.arg('shank')) or 0.243 * height}"/>
  <xacro:property name="thigh" value="${float(xacro.arg('thigh')) or 0.243 * height}"/>
  <xacro:property name="hip_width" value="${float(xacro.arg('hip_width')) or 0.1 * height}"/>
  <xacro:property name="lower_trunk" value="${float(xacro.arg('lower_trunk')) or 0.075 * height}"/>
  <xacro:property name="mid_trunk" value="${float(xacro.arg('mid_trunk')) or 0.117 * height}"/>
  <xacro:property name="upper_trunk" value="${float(xacro.arg('upper_trunk')) or 0.13 * height}"/>
  <xacro:property name="neck" value="${float(xacro.arg('neck')) or 0.055 * height}"/>
  <xacro:property name="shoulder_height" value="${float(xacro.arg('shoulder_height')) or 0.09 * height}"/>
  <xacro:property name="shoulder_width" value="${float(xacro.arg('shoulder_width')) or 0.204 * height}"/>
  <xacro:property name="upper_arm" value="${float(xacro.arg('upper_arm')) or 0.163 * height}"/>
  <xacro:property name="forearm" value="${float(xacro.arg('forearm')) or 0.147 * height}"/>
  <xacro:property name="skull" value="${0.095 * height}"/>
  <xacro:property name="hand" value="${0.107 * height}"/>
  <xacro:property name="foot" value="${0.15 * height}"/>

  <!-- Per segment: percent of the body's mass, and its centre in percent from the upper end. -->
  <xacro:property name="segments" value="${dict(
    male=dict(head=(6.94, 50.02), upper_trunk=(15.96, 50.66), mid_trunk=(16.33, 45.02),
              lower_trunk=(11.17, 61.15), upper_arm=(2.71, 57.72), forearm=(1.62, 45.74), hand=(0.61, 36.24),
              thigh=(14.16, 40.95), shank=(4.33, 44.59), foot=(1.37, 44.15), total=(100.0, 0)),
    female=dict(head=(6.68, 48.41), upper_trunk=(15.45, 50.50), mid_trunk=(14.65, 45.12),
                lower_trunk=(12.47, 49.20), upper_arm=(2.55, 57.54), forearm=(1.38, 45.59), hand=(0.56, 34.27),
                thigh=(14.78, 36.12), shank=(4.81, 44.16), foot=(1.29, 40.14), total=(99.99, 0)))[sex]}"/>
  <xacro:property name="percent" value="${mass / segments['total'][0]}"/>

  <xacro:include filename="operator/parts.xacro"/>
  <xacro:include filename="operator/hand.xacro"/>
  <xacro:include filename="operator/limbs.xacro"/>

  <!-- A ball joint of the spine: yaw, pitch (positive bends forward) and roll, with limits in degrees. -->
  <xacro:macro name="vertebra" params="link parent z yaw back forward roll">
    <xacro:gimbal name="${link}_yaw" parent="${parent}" xyz="0 0 ${z}" axis="0 0 1" limits="${-yaw, yaw}"/>
    <xacro:gimbal name="${link}_pitch" parent="${link}_yaw_axis" axis="0 1 0" limits="${-back, forward}"/>
    <xacro:hinge name="${link}_roll" parent="${link}_pitch_axis" child="${link}" axis="1 0 0"
                 limits="${-roll, roll}"/>
  </xacro:macro>

  <xacro:segment link="body" part="lower_trunk" top="${lower_trunk}" length="${lower_trunk}"
                 radii="${61.5, 55.1, 58.7}"/>
  <xacro:vertebra link="waist" parent="body" z="${lower_trunk}" yaw="25" back="35" forward="60" roll="30"/>
  <xacro:segment link="waist" part="mid_trunk" top="${mid_trunk}" length="${mid_trunk}"
                 radii="${48.2, 38.3, 46.8}"/>
  <xacro:vertebra link="torso" parent="waist" z="${mid_trunk}" yaw="40" back="30" forward="45" roll="30"/>
  <xacro:segment link="torso" part="upper_trunk" top="${upper_trunk}" length="${upper_trunk}"
                 radii="${50.5, 32.0, 46.5}"/>
  <xacro:vertebra link="neck" parent="torso" z="${upper_trunk}" yaw="40" back="40" forward="45" roll="30"/>
  <!-- De Leva's head includes the neck. These two links together have its mass, centre and inertia. -->
  <xacro:property name="head_kg" value="${segments['head'][0] * percent}"/>
  <xacro:property name="head_center" value="${skull - (skull + neck) * segments['head'][1] / 100}"/>
  <link name="neck">
    <xacro:inertial kg="${0.15 * head_kg}" xyz="0 0 ${neck / 2}" length="${skull + neck}" radii="${17, 17, 15}"/>
  </link>
  <xacro:vertebra link="head" parent="neck" z="${neck}" yaw="50" back="45" forward="35" roll="25"/>
  <link name="head">
    <xacro:inertial kg="${0.85 * head_kg}" xyz="0 0 ${(head_center + 0.15 * neck / 2) / 0.85}"
                    length="${skull + neck}" radii="${28.7, 30.2, 27.6}"/>
  </link>
  <xacro:landmark name="eyes" parent="head" xyz="${0.05 * height} 0 ${0.031 * height}"/>
  <xacro:landmark name="crown" parent="head" xyz="0 0 ${skull}"/>

  <xacro:arm side="l" s="1"/>
  <xacro:arm side="r" s="-1"/>
  <xacro:leg side="l" s="1"/>
  <xacro:leg side="r" s="-1"/>
</robot>
