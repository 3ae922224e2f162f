<?xml version="1.0"?>
<!-- The jet pack's hand controller, on two struts from the suit's chest. -->
<robot name="controller" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="../panel/parts.xacro"/>

  <xacro:plate width="0.4" height="0.27" depth="0.05" color="0.8 0.81 0.82 1"/>
  <xacro:toggle name="pwr" x="-0.16" y="-0.075" color="0.85 0.2 0.15 1"/>
  <xacro:toggle name="mode" x="-0.095" y="-0.075"/>
  <xacro:toggle name="disp" x="-0.03" y="-0.075"/>
  <xacro:button name="rtrn" x="0.035" y="-0.075" color="0.95 0.65 0.1 1"/>
  <xacro:joystick name="stick" x="0.135" y="-0.06" axes="4"/>
  <xacro:button name="hold" parent="stick_grip" x="0" y="0" radius="0.012" color="0.1 0.65 0.25 1"/>

  <joint name="struts" type="fixed">
    <parent link="panel"/>
    <child link="struts"/>
    <origin xyz="0 -0.125 -0.03" rpy="0.45 0 0"/>
  </joint>
  <link name="struts">
    <xacro:solid color="${steel}" xyz="-0.08 0 0.15" touch="false"><cylinder radius="0.012" length="0.3"/></xacro:solid>
    <xacro:solid color="${steel}" xyz="0.08 0 0.15" touch="false"><cylinder radius="0.012" length="0.3"/></xacro:solid>
  </link>
</robot>
