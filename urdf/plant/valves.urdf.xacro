<?xml version="1.0"?>
<!-- The pumps' discharge valves, and the spanner. -->
<robot name="valves" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="furniture.xacro"/>

  <xacro:macro name="riser" params="x">
    <xacro:rod xyz="${x} 0.9 -0.02" radius="0.04" length="1.6" rpy="${pi / 2} 0 0" color="${cold}"/>
    <xacro:rod xyz="${x} 1.03 -0.02" radius="0.055" length="0.025" rpy="${pi / 2} 0 0" color="${steel}"/>
    <xacro:rod xyz="${x} 1.41 -0.02" radius="0.055" length="0.025" rpy="${pi / 2} 0 0" color="${steel}"/>
  </xacro:macro>

  <xacro:cabinet>
    <shapes>
      <xacro:riser x="-0.1"/>
      <xacro:riser x="0.32"/>
      <xacro:rod xyz="0.245 1.7 -0.02" radius="0.04" length="0.77" rpy="0 ${pi / 2} 0" color="${cold}"/>
    </shapes>
  </xacro:cabinet>
  <xacro:piece name="bodies" xyz="0.11 1.24 0.04">
    <shapes><xacro:solid color="${ivory}" xyz="0 0 -0.02"><box size="0.74 0.3 0.04"/></xacro:solid></shapes>
  </xacro:piece>
  <xacro:valve name="valve_a" parent="bodies" x="-0.21" y="-0.02" turns="1.5"/>
  <xacro:valve name="valve_b" parent="bodies" x="0.21" y="-0.02" turns="1.5"/>
  <xacro:tool name="spanner" x="-0.46" y="1.02"/>
</robot>
