# A scene of format version 1, with every key that the format has. Later releases must open it.
scene:
  ros__parameters:
    version: 1
    executables:
      /arm/frames: kinematics
    remappings:
      /arm/frames: ["joint_states:=/operator/arm_states"]
    conditions:
      /arm/frames: ["arm:=true"]
    arguments:
      arm: {description: Show the arm, type: flag, default: "false"}
      robot: {description: A URDF file, type: file, sets: [/operator/kinematics.urdf, /arm/frames.urdf]}
      storage: {description: The bag's storage, choices: [mcap, sqlite3], sets: [/operator/recorder.storage]}

/operator/kinematics:
  ros__parameters:
    id: operator
    diagnostics_rate: 5

/operator/recorder:
  ros__parameters:
    storage: mcap

/arm/frames:
  ros__parameters:
    id: arm
