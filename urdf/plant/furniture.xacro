<?xml version="1.0"?>
<!-- What the control room is built of. A cabinet's origin is on the floor, so `y` on its face is a height. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="../panel/parts.xacro"/>
  <xacro:property name="enamel" value="0.66 0.78 0.72 1"/>
  <xacro:property name="deep_green" value="0.3 0.42 0.39 1"/>
  <xacro:property name="ivory" value="0.88 0.87 0.8 1"/>
  <xacro:property name="night" value="0.08 0.1 0.13 1"/>
  <xacro:property name="hot" value="0.85 0.22 0.15 1"/>
  <xacro:property name="cold" value="0.15 0.45 0.85 1"/>
  <xacro:property name="amber" value="0.95 0.7 0.1 1"/>

  <!-- A box or a cylinder that is only drawn. -->
  <xacro:macro name="block" params="xyz size color rpy:='0 0 0'">
    <xacro:solid color="${color}" xyz="${xyz}" rpy="${rpy}" touch="false"><box size="${size}"/></xacro:solid>
  </xacro:macro>
  <xacro:macro name="rod" params="xyz radius length color rpy:='0 0 0'">
    <xacro:solid color="${color}" xyz="${xyz}" rpy="${rpy}" touch="false">
      <cylinder radius="${radius}" length="${length}"/>
    </xacro:solid>
  </xacro:macro>

  <!-- A flat line between two points of a face, level or upright, as on a mimic diagram. -->
  <xacro:macro name="line" params="x0 y0 x1 y1 color width:=0.014">
    <xacro:block xyz="${(x0 + x1) / 2} ${(y0 + y1) / 2} 0" color="${color}"
                 size="${fabs(x1 - x0) + width} ${fabs(y1 - y0) + width} 0.001"/>
  </xacro:macro>

  <xacro:macro name="frame" params="x y width height color:=${deep_green}">
    <xacro:property name="left" value="${x - width / 2}"/>
    <xacro:property name="low" value="${y - height / 2}"/>
    <xacro:line x0="${left}" y0="${low}" x1="${left + width}" y1="${low}" color="${color}" width="0.004"/>
    <xacro:line x0="${left}" y0="${low + height}" x1="${left + width}" y1="${low + height}" color="${color}" width="0.004"/>
    <xacro:line x0="${left}" y0="${low}" x1="${left}" y1="${low + height}" color="${color}" width="0.004"/>
    <xacro:line x0="${left + width}" y0="${low}" x1="${left + width}" y1="${low + height}" color="${color}" width="0.004"/>
  </xacro:macro>

  <!-- A link fixed to another, with its own shapes. Lettering on it takes its ink from the first one's colour. -->
  <xacro:macro name="piece" params="name xyz parent:=panel rpy:='0 0 0' **shapes">
    <joint name="${name}" type="fixed">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${xyz}" rpy="${rpy}"/>
    </joint>
    <link name="${name}"><xacro:insert_block name="shapes"/></link>
  </xacro:macro>

  <!-- One section of the board, 1.3 m wide: the links `panel` and `header`. -->
  <xacro:macro name="cabinet" params="**shapes">
    <link name="panel">
      <xacro:solid color="${enamel}" xyz="0 1.17 -0.15"><box size="1.3 2.34 0.3"/></xacro:solid>
      <xacro:block xyz="0 0.05 0" size="1.3 0.1 0.02" color="${charcoal}"/>
      <xacro:block xyz="-0.642 1.2 0" size="0.016 2.3 0.024" color="${deep_green}"/>
      <xacro:block xyz="0.642 1.2 0" size="0.016 2.3 0.024" color="${deep_green}"/>
      <xacro:insert_block name="shapes"/>
    </link>
    <xacro:piece name="header" xyz="0 2.42 0.03">
      <shapes><xacro:block xyz="0 0 -0.17" size="1.3 0.17 0.34" color="${night}"/></shapes>
    </xacro:piece>
  </xacro:macro>

  <!-- The sloping desk of a section, 0.91 to 1.29 m above the floor: the link `bench`. -->
  <xacro:macro name="bench" params="**shapes">
    <xacro:piece name="bench" xyz="0 1.1 0.167" rpy="${radians(-42)} 0 0">
      <shapes>
        <xacro:solid color="${ivory}" xyz="0 0 -0.01"><box size="1.29 0.5 0.02"/></xacro:solid>
        <xacro:solid color="${deep_green}" xyz="0 0 -0.15"><box size="1.28 0.49 0.26"/></xacro:solid>
        <xacro:rod xyz="0 -0.25 -0.008" radius="0.016" length="1.29" rpy="0 ${pi / 2} 0" color="${charcoal}"/>
        <xacro:insert_block name="shapes"/>
      </shapes>
    </xacro:piece>
    <xacro:piece name="pedestal" xyz="0 0.47 0.24">
      <shapes>
        <xacro:block xyz="0 0 -0.12" size="1.27 0.74 0.24" color="${deep_green}"/>
        <xacro:block xyz="0 -0.42 -0.14" size="1.27 0.1 0.2" color="${charcoal}"/>
        <xacro:block xyz="-0.275 -0.03 0" size="0.52 0.6 0.012" color="${enamel}"/>
        <xacro:block xyz="0.275 -0.03 0" size="0.52 0.6 0.012" color="${enamel}"/>
        <xacro:block xyz="-0.05 0.08 0.01" size="0.012 0.11 0.02" color="${charcoal}"/>
        <xacro:block xyz="0.05 0.08 0.01" size="0.012 0.11 0.02" color="${charcoal}"/>
      </shapes>
    </xacro:piece>
  </xacro:macro>

  <!-- The dark field that carries a section's alarm windows: the link `alarms`. -->
  <xacro:macro name="annunciator">
    <xacro:piece name="alarms" xyz="0 2.11 0.03">
      <shapes><xacro:block xyz="0 0 -0.015" size="1.16 0.2 0.03" color="${night}"/></shapes>
    </xacro:piece>
  </xacro:macro>
</robot>
