format: panel
version: 1
name: pump
urdf: pump.urdf
position: [0.45, 0, 1.05]
facing: [-0.6, 0, 0.8]
up: [0, 0, 1]
controls:
  motor: {kind: toggle, joint: motor_switch, label: MOTOR, states: [off, on], start: on, force: 3}
  throttle: {kind: lever, label: THROTTLE, start: 0.5}
outputs:
  running: {kind: lamp, at: [-0.1, 0.11], size: 0.02, color: [0, 1, 0], label: RUN, shows: motor}
  speed: {kind: gauge, link: plate, at: [0.1, 0.13, 0], range: [0, 3000], unit: rpm, alarm: [2500, 3000], shows: throttle}
  note: {kind: display, at: [0, -0.15], size: [0.2, 0.04], text: Ready, text_height: 0.01}
labels:
  - {text: PUMP, at: [-0.1, 0.17], height: 0.015}
