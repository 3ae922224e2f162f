format: calibration
version: 1
height: 1.68
mass: 61.5
sex: female
lengths: {upper_arm: 0.27, forearm: 0.24}
mounts:
  head:
    position: [0.084, 0.0, 0.052]
    quaternion: [0.0, 0.0, 0.0, 1.0]
  pelvis:
    position: [-0.12, 0.0, 0.09]
    quaternion: [0.0, 0.0, 0.707107, 0.707107]
