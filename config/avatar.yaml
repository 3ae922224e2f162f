# Trackers and gloves drive a skinned avatar. Each section is a node; docs/scenes.md has the format.
scene:
  ros__parameters:
    version: 1

# Sources. The argument `input` chooses among them.
/operator/replay:
  ros__parameters:
    input: scripted

/operator/openxr:
  ros__parameters:
    rate: 90.0

/operator/osc:
  ros__parameters:
    address: 127.0.0.1

/operator/glove:
  ros__parameters:
    calibration: ""

/operator/poses:
  ros__parameters:
    axes: ros

# The body, and what follows from its pose.
/operator/body:
  ros__parameters:
    calibration: ""

/operator/kinematics:
  ros__parameters:
    id: operator

/operator/skin:
  ros__parameters:
    avatar: ""

/operator/loads:
  ros__parameters:
    load_mass: 0.0

# Started by `web:=` and `record:=`.
/operator/web:
  ros__parameters:
    drive: false

/operator/recorder:
  ros__parameters:
    storage: mcap
