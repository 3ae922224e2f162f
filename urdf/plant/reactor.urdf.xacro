<?xml version="1.0"?>
<!-- The middle of the board: rods, turbine load, the reactor trip and the procedure. -->
<robot name="reactor" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="furniture.xacro"/>

  <xacro:cabinet>
    <shapes><xacro:block xyz="0 1.96 0" size="1.17 0.71 0.001" color="${charcoal}"/></shapes>
  </xacro:cabinet>
  <xacro:bench>
    <shapes>
      <xacro:frame x="-0.33" y="0" width="0.26" height="0.38"/>
      <xacro:frame x="-0.03" y="0" width="0.3" height="0.38"/>
      <xacro:frame x="0.3" y="0" width="0.32" height="0.38" color="${hot}"/>
    </shapes>
  </xacro:bench>
  <xacro:button name="acknowledge" parent="bench" x="-0.33" y="0.04" radius="0.02" color="${amber}"/>
  <xacro:button name="lamp_test" parent="bench" x="-0.33" y="-0.11" color="0.95 0.95 0.95 1"/>
  <xacro:joystick name="drive" parent="bench" x="-0.03" y="-0.03"/>
  <xacro:door name="trip_cover" parent="bench" x="0.31" y="-0.04" width="0.17" height="0.18" depth="0.03"/>
  <xacro:button name="trip" parent="bench" x="0.32" y="-0.05" radius="0.022"/>
</robot>
