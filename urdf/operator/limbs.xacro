<?xml version="1.0"?>
<!-- Arms and legs. `s` is 1 on the left and -1 on the right. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="arm" params="side s">
    <xacro:property name="inner" value="${0.1 * shoulder_width}"/>
    <xacro:gimbal name="${side}_collar_protraction" parent="torso" xyz="0 ${s * inner} ${shoulder_height}"
                  axis="0 0 ${-s}" limits="${-25, 30}"/>
    <xacro:hinge name="${side}_collar_elevation" parent="${side}_collar_protraction_axis" child="${side}_collar"
                 axis="${s} 0 0" limits="${-15, 45}"/>
    <link name="${side}_collar"/>

    <!--
      Three hinges lock where the arm lies along the first one's axis. That axis is level and diagonal, so
      the lock is across the throat and far behind the back: not in a hanging, raised, forward or T arm.
    -->
    <xacro:property name="effort" value="80"/>
    <xacro:gimbal name="${side}_shoulder_elevation" parent="${side}_collar"
                  xyz="0 ${s * (shoulder_width / 2 - inner)} 0" axis="${s * sqrt(0.5)} ${-sqrt(0.5)} 0"
                  limits="${-65, 190}"/>
    <xacro:gimbal name="${side}_shoulder_swing" parent="${side}_shoulder_elevation_axis"
                  axis="${-s * sqrt(0.5)} ${-sqrt(0.5)} 0" limits="${-80, 80}"/>
    <xacro:hinge name="${side}_shoulder_twist" parent="${side}_shoulder_swing_axis" child="${side}_shoulder"
                 axis="0 0 ${-s}" limits="${-135, 135}"/>
    <xacro:segment link="${side}_shoulder" part="upper_arm" length="${upper_arm}" radii="${28.5, 26.9, 15.8}"/>

    <xacro:hinge name="${side}_elbow_flexion" parent="${side}_shoulder" child="${side}_elbow"
                 xyz="0 0 ${-upper_arm}" axis="0 -1 0" limits="${0, 155}" effort="70"/>
    <xacro:segment link="${side}_elbow" part="forearm" length="${forearm}" radii="${27.6, 26.5, 12.1}"/>
    <xacro:hinge name="${side}_forearm_pronation" parent="${side}_elbow" child="${side}_forearm"
                 xyz="0 0 ${-forearm / 2}" axis="0 0 ${-s}" limits="${-100, 100}" effort="12"/>
    <link name="${side}_forearm"/>

    <!-- From the wrist on, x runs toward the fingertips and z toward the thumb side. -->
    <xacro:gimbal name="${side}_wrist_flexion" parent="${side}_forearm" xyz="0 0 ${-forearm / 2}"
                  rpy="0 ${pi / 2} 0" axis="0 0 ${-s}" limits="${-85, 85}" effort="15"/>
    <xacro:hinge name="${side}_wrist_deviation" parent="${side}_wrist_flexion_axis" child="${side}_wrist"
                 axis="0 -1 0" limits="${-45, 30}" effort="15"/>
    <xacro:hand side="${side}" s="${s}"/>
  </xacro:macro>

  <xacro:macro name="leg" params="side s">
    <!-- Flexion comes first, so that the lock lies beyond the widest abduction and not in a squat. -->
    <xacro:gimbal name="${side}_hip_flexion" parent="body" xyz="0 ${s * hip_width / 2} 0" axis="0 -1 0"
                  limits="${-45, 140}"/>
    <xacro:gimbal name="${side}_hip_abduction" parent="${side}_hip_flexion_axis" axis="${s} 0 0"
                  limits="${-35, 75}"/>
    <xacro:hinge name="${side}_hip_rotation" parent="${side}_hip_abduction_axis" child="${side}_hip"
                 axis="0 0 ${-s}" limits="${-70, 50}" effort="80"/>
    <xacro:segment link="${side}_hip" part="thigh" length="${thigh}" radii="${32.9, 32.9, 14.9}"/>

    <xacro:hinge name="${side}_knee_flexion" parent="${side}_hip" child="${side}_knee" xyz="0 0 ${-thigh}"
                 axis="0 1 0" limits="${0, 160}"/>
    <xacro:segment link="${side}_knee" part="shank" length="${shank}" radii="${25.5, 24.9, 10.3}"/>

    <xacro:gimbal name="${side}_ankle_flexion" parent="${side}_knee" xyz="0 0 ${-shank}" axis="0 -1 0"
                  limits="${-70, 45}"/>
    <xacro:gimbal name="${side}_ankle_inversion" parent="${side}_ankle_flexion_axis" axis="${-s} 0 0"
                  limits="${-25, 35}" effort="50"/>
    <xacro:hinge name="${side}_ankle_rotation" parent="${side}_ankle_inversion_axis" child="${side}_ankle"
                 axis="0 0 ${-s}" limits="${-30, 30}" effort="50"/>

    <!-- The toes take a tenth of the foot's mass; the rest is placed to keep the whole foot's centre. -->
    <xacro:property name="kg" value="${segments['foot'][0] * percent}"/>
    <xacro:property name="heel" value="${-0.24 * foot}"/>
    <link name="${side}_ankle">
      <xacro:inertial kg="${0.9 * kg}" length="${foot}" radii="${12.4, 21.4, 22.9}"
                      xyz="${heel + foot * (segments['foot'][1] / 100 - 0.085) / 0.9} 0 ${-0.5 * ankle_height}"/>
    </link>
    <xacro:landmark name="${side}_heel" parent="${side}_ankle" xyz="${heel} 0 ${-ankle_height}"/>
    <xacro:hinge name="${side}_toes_extension" parent="${side}_ankle" child="${side}_toes"
                 xyz="${heel + 0.74 * foot} 0 ${-0.7 * ankle_height}" axis="0 -1 0" limits="${-30, 70}" effort="40"/>
    <link name="${side}_toes">
      <xacro:inertial kg="${0.1 * kg}" xyz="${0.11 * foot} 0 0" length="${foot}" radii="${9, 7, 11}"/>
    </link>
    <xacro:landmark name="${side}_toe_tip" parent="${side}_toes" xyz="${0.26 * foot} 0 ${-0.3 * ankle_height}"/>
  </xacro:macro>
</robot>
