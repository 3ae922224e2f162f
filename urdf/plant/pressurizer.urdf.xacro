<?xml version="1.0"?>
<!-- The pressurizer's heaters and spray. -->
<robot name="pressurizer" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="furniture.xacro"/>

  <xacro:cabinet>
    <shapes><xacro:frame x="0" y="1.63" width="1.16" height="0.6"/></shapes>
  </xacro:cabinet>
  <xacro:annunciator/>
  <xacro:bench>
    <shapes>
      <xacro:frame x="-0.235" y="0" width="0.45" height="0.38"/>
      <xacro:frame x="0.235" y="0" width="0.45" height="0.38"/>
    </shapes>
  </xacro:bench>
  <xacro:toggle name="heaters" parent="bench" x="-0.235" y="-0.09"/>
  <xacro:lever name="spray" parent="bench" x="0.235" y="-0.04" color="${cold}"/>
</robot>
