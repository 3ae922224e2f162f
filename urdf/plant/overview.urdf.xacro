<?xml version="1.0"?>
<!-- A mimic diagram of the loop, and the radiation monitor. -->
<robot name="overview" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="furniture.xacro"/>

  <xacro:cabinet>
    <shapes>
      <xacro:frame x="-0.3" y="0.52" width="0.56" height="0.72"/>
      <xacro:frame x="0.3" y="0.52" width="0.56" height="0.72"/>
    </shapes>
  </xacro:cabinet>
  <xacro:piece name="mimic" xyz="0 1.85 0.02">
    <shapes>
      <xacro:block xyz="0 0 -0.01" size="1.18 0.86 0.02" color="${night}"/>
      <xacro:line x0="-0.34" y0="0.06" x1="0.36" y1="0.06" color="${hot}"/>
      <xacro:line x0="-0.02" y0="0.07" x1="-0.02" y1="0.16" color="${hot}"/>
      <xacro:line x0="0.42" y0="-0.05" x1="0.42" y1="-0.24" color="${cold}"/>
      <xacro:line x0="0.42" y0="-0.24" x1="0.2" y1="-0.24" color="${cold}"/>
      <xacro:frame x="0.05" y="-0.24" width="0.3" height="0.16" color="${cold}"/>
      <xacro:line x0="-0.1" y0="-0.24" x1="-0.42" y1="-0.24" color="${cold}"/>
      <xacro:line x0="-0.42" y0="-0.24" x1="-0.42" y1="-0.12" color="${cold}"/>
      <xacro:line x0="0.42" y0="0.36" x1="0.56" y1="0.36" color="${ivory}"/>
      <xacro:line x0="0.42" y0="0.36" x1="0.42" y1="0.3" color="${ivory}"/>
    </shapes>
  </xacro:piece>
  <xacro:piece name="vessels" parent="mimic" xyz="0 0 0.008">
    <shapes>
      <xacro:block xyz="-0.42 0.02 -0.004" size="0.18 0.2 0.008" color="${steel}"/>
      <xacro:rod xyz="-0.42 0.12 -0.004" radius="0.09" length="0.007" color="${steel}"/>
      <xacro:rod xyz="-0.42 -0.08 -0.004" radius="0.09" length="0.007" color="${steel}"/>
      <xacro:block xyz="0.42 0.1 -0.004" size="0.16 0.28 0.008" color="${steel}"/>
      <xacro:rod xyz="0.42 0.24 -0.004" radius="0.08" length="0.007" color="${steel}"/>
      <xacro:rod xyz="0.42 -0.04 -0.004" radius="0.08" length="0.007" color="${steel}"/>
      <xacro:block xyz="-0.02 0.24 -0.004" size="0.2 0.16 0.008" color="${steel}"/>
    </shapes>
  </xacro:piece>
</robot>
