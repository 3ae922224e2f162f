<?xml version="1.0"?>
<!-- The room around the board, in the world's axes. It is open at the back, for a camera. -->
<robot name="room" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="furniture.xacro"/>

  <xacro:property name="plaster" value="0.8 0.79 0.74 1"/>

  <xacro:macro name="floor_lines" params="i">
    <xacro:block xyz="-1.2 ${0.6 * i} 0" size="6.4 0.008 0.002" color="0.45 0.47 0.5 1"/>
    <xacro:block xyz="${0.6 * i - 1.2} 0 0" size="0.008 6.6 0.002" color="0.45 0.47 0.5 1"/>
    <xacro:if value="${i != 5}"><xacro:floor_lines i="${i + 1}"/></xacro:if>
  </xacro:macro>

  <xacro:macro name="side_wall" params="y">
    <xacro:block xyz="-1.2 ${y} 1.6" size="6.4 0.1 3.2" color="${plaster}"/>
    <xacro:block xyz="-1.2 ${y} 0.45" size="6.4 0.12 0.9" color="${deep_green}"/>
  </xacro:macro>

  <!-- The wall above a section of the board, and the strip of floor that is kept clear before it. -->
  <xacro:macro name="bay" params="angle">
    <xacro:property name="a" value="${radians(angle)}"/>
    <xacro:block xyz="${2.5 * cos(a) - 1.076} ${2.5 * sin(a)} 2.85" rpy="0 0 ${a}" size="0.02 1.34 0.7"
                 color="${plaster}"/>
    <xacro:block xyz="${1.35 * cos(a) - 1.076} ${1.35 * sin(a)} 0" rpy="0 0 ${a}" size="0.04 0.734 0.004" color="${amber}"/>
  </xacro:macro>

  <link name="panel">
    <xacro:block xyz="-1.2 0 -0.05" size="6.4 6.7 0.1" color="0.6 0.62 0.65 1"/>
    <xacro:floor_lines i="-5"/>
    <xacro:block xyz="2.05 0 1.6" size="0.1 6.7 3.2" color="${plaster}"/>
    <xacro:side_wall y="3.3"/>
    <xacro:side_wall y="-3.3"/>
    <xacro:block xyz="-0.4 0 3.25" size="5 6.7 0.1" color="1 1 1 1"/>
    <xacro:bay angle="-60"/>
    <xacro:bay angle="-30"/>
    <xacro:bay angle="0"/>
    <xacro:bay angle="30"/>
    <xacro:bay angle="60"/>
  </link>

  <xacro:piece name="ceiling" xyz="0 0 3.19" rpy="${pi} 0 0"><shapes/></xacro:piece>

  <xacro:piece name="exit" xyz="-1.5 3.22 0" rpy="${pi / 2} 0 0">
    <shapes>
      <xacro:block xyz="0 1.06 0" size="1.04 2.12 0.03" color="${charcoal}"/>
      <xacro:block xyz="0 1.03 0" size="0.92 2.06 0.05" color="0.35 0.47 0.6 1"/>
      <xacro:block xyz="0 1.55 0" size="0.24 0.44 0.06" color="${night}"/>
      <xacro:block xyz="0 1.02 0.05" size="0.76 0.035 0.03" color="${steel}"/>
      <xacro:rod xyz="0.75 1.05 0.06" radius="0.07" length="0.42" rpy="${pi / 2} 0 0" color="${hot}"/>
      <xacro:block xyz="0.75 1.3 0.06" size="0.09 0.08 0.04" color="${charcoal}"/>
    </shapes>
  </xacro:piece>

  <xacro:macro name="monitor" params="y">
    <xacro:block xyz="0.2 ${y} 1.03" size="0.03 0.5 0.31" color="${charcoal}"/>
    <xacro:block xyz="0.183 ${y} 1.03" size="0.004 0.47 0.28" color="0.1 0.27 0.42 1"/>
    <xacro:block xyz="0.23 ${y} 0.85" size="0.03 0.06 0.2" color="${charcoal}"/>
    <xacro:block xyz="-0.1 ${y} 0.765" size="0.14 0.42 0.015" color="${charcoal}"/>
  </xacro:macro>

  <xacro:piece name="supervisors_desk" xyz="-1.7 2.05 0" rpy="0 0 -0.3">
    <shapes>
      <xacro:block xyz="0 0 0.74" size="0.72 1.4 0.035" color="0.66 0.5 0.34 1"/>
      <xacro:block xyz="0 0.5 0.36" size="0.66 0.36 0.72" color="${deep_green}"/>
      <xacro:block xyz="0 -0.66 0.36" size="0.66 0.04 0.72" color="${deep_green}"/>
      <xacro:monitor y="-0.3"/>
      <xacro:monitor y="0.26"/>
      <xacro:block xyz="-0.62 -0.15 0.47" size="0.44 0.46 0.07" color="${night}"/>
      <xacro:block xyz="-0.86 -0.15 0.78" size="0.05 0.44 0.5" rpy="0 -0.12 0" color="${night}"/>
      <xacro:rod xyz="-0.62 -0.15 0.24" radius="0.025" length="0.44" color="${steel}"/>
      <xacro:rod xyz="-0.62 -0.15 0.03" radius="0.26" length="0.03" color="${charcoal}"/>
    </shapes>
  </xacro:piece>
</robot>
