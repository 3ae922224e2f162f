<?xml version="1.0"?>
<!-- Plain URDF, with shapes unlike the ready-made ones: a round toggle, and a sliding lever with a ball. -->
<robot name="pump">
  <link name="plate">
    <collision><origin xyz="0 0 -0.002"/><geometry><box size="0.4 0.4 0.004"/></geometry></collision>
  </link>
  <joint name="motor_switch" type="revolute">
    <parent link="plate"/><child link="stem"/>
    <origin xyz="-0.1 0 0"/><axis xyz="0 1 0"/><limit lower="-0.4" upper="0.4" effort="1" velocity="1"/>
  </joint>
  <link name="stem">
    <collision><origin xyz="0 0 0.018"/><geometry><cylinder radius="0.004" length="0.036"/></geometry></collision>
  </link>
  <joint name="throttle" type="prismatic">
    <parent link="plate"/><child link="slide"/>
    <origin xyz="0.1 -0.1 0"/><axis xyz="0 1 0"/><limit lower="0" upper="0.12" effort="1" velocity="1"/>
  </joint>
  <link name="slide">
    <collision><origin xyz="0 0 0.02"/><geometry><cylinder radius="0.004" length="0.04"/></geometry></collision>
    <collision><origin xyz="0 0 0.05"/><geometry><sphere radius="0.016"/></geometry></collision>
  </link>
</robot>
