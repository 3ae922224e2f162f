<?xml version="1.0"?>
<!-- The two coolant pumps. -->
<robot name="pumps" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="furniture.xacro"/>

  <xacro:cabinet>
    <shapes><xacro:frame x="0" y="1.63" width="1.16" height="0.6"/></shapes>
  </xacro:cabinet>
  <xacro:annunciator/>
  <xacro:bench>
    <shapes>
      <xacro:frame x="-0.33" y="0" width="0.26" height="0.38"/>
      <xacro:frame x="0.14" y="0" width="0.64" height="0.38"/>
    </shapes>
  </xacro:bench>
  <xacro:toggle name="pump_a" parent="bench" x="-0.33" y="-0.09"/>
  <xacro:toggle name="oil_pump" parent="bench" x="-0.06" y="-0.09"/>
  <xacro:knob name="speed_b" parent="bench" x="0.14" y="-0.07" sweep="180"/>
  <xacro:toggle name="pump_b" parent="bench" x="0.34" y="-0.09"/>
</robot>
