<?xml version="1.0"?>
<!-- A practice panel with one control of every kind. -->
<robot name="bench" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="$(find rig_nodes)/urdf/panel/parts.xacro"/>

  <xacro:plate width="1.1" height="0.8"/>
  <xacro:button name="start" x="-0.15" y="0.12" color="0.1 0.6 0.2 1"/>
  <xacro:button name="stop" x="-0.1" y="0.12"/>
  <xacro:toggle name="power" x="-0.03" y="0.12"/>
  <xacro:toggle name="mode" x="0.025" y="0.12"/>
  <xacro:knob name="speed" x="0.13" y="0.12"/>
  <xacro:knob name="range" x="0.24" y="0.12" sweep="90"/>
  <xacro:lever name="brake" x="0.4" y="0.12"/>
  <xacro:door name="cabinet" x="-0.39" y="0.12"/>
  <xacro:button name="trip" x="-0.39" y="0.12"/>
  <xacro:valve name="feed" x="-0.25" y="-0.18"/>
  <xacro:joystick name="stick" x="0.02" y="-0.13" axes="4"/>
  <xacro:button name="hold" parent="stick_grip" x="0" y="0" radius="0.012"/>
  <xacro:tool name="spanner" x="0.3" y="-0.33"/>
</robot>
