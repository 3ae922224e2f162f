# Kinova Gen3 with seven joints and a Robotiq 2F-85. docs/arm.md has the format.
format: rig_nodes arm
version: 1
base: base_link
tool: end_effector_link
home: [0, 0.26, 3.14, -2.27, 0, 0.96, 1.57]
tool_at_home: [0.456, 0.002, 0.434]
speed: [0.55, 0.55, 0.55, 0.55, 0.85, 0.85, 0.85]
acceleration: [5, 5, 5, 5, 8, 8, 8]
tool_speed: 0.25
workspace: {lowest: [0.05, -0.7, 0.03], highest: [0.85, 0.7, 1.0]}
table: 0
gripper: {joints: [robotiq_85_left_knuckle_joint], open: 0, closed: 0.78, seconds: 1.6}
# Tubes from joint to joint, and one around the open gripper.
capsules:
  - {on: base, from: [0.0, 0.0, 0.02], to: [0.0, 0.0, 0.126], radius: 0.055}
  - {on: joint_1, from: [0.0, -0.001, 0.186], to: [0.0, -0.005, 0.285], radius: 0.06}
  - {on: joint_2, from: [0.0, -0.005, 0.285], to: [0.046, -0.011, 0.459], radius: 0.06}
  - {on: joint_3, from: [0.062, -0.011, 0.517], to: [0.108, -0.005, 0.691], radius: 0.06}
  - {on: joint_4, from: [0.108, -0.005, 0.691], to: [0.211, 0.0, 0.545], radius: 0.06}
  - {on: joint_5, from: [0.245, 0.001, 0.496], to: [0.289, 0.002, 0.434], radius: 0.05}
  - {on: joint_6, from: [0.289, 0.002, 0.434], to: [0.365, 0.002, 0.434], radius: 0.05}
  - {on: joint_7, from: [0.425, 0.002, 0.434], to: [0.486, 0.002, 0.434], radius: 0.06}
  - {on: joint_7, from: [0.526, 0.002, 0.434], to: [0.576, 0.002, 0.434], radius: 0.08}
