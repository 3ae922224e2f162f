format: rig_nodes arm
version: 1
urdf: arm.urdf
base: foot
tool: tip
home: [0, 0.2, 1.5708, 0.1]
tool_at_home: [0.3, 0.28, 0.3]
speed: [0.5, 0.1, 0.5, 0.5]
acceleration: [5, 1, 5, 5]
following_error: [0.1, 0.02, 0.1, 0.1]
tool_speed: 0.2
workspace: {lowest: [-0.8, -0.8, 0.05], highest: [0.8, 0.8, 0.6]}
table: 0
margin: 0.02
gripper: {joints: [jaw], open: 0.03, closed: 0, seconds: 1}
capsules:
  - {on: wrist, from: [0.3, 0.28, 0.36], to: [0.3, 0.28, 0.3], radius: 0.04}
