# A practice panel with one control and one output of every kind.
format: panel
version: 1
urdf: bench.urdf.xacro
position: [0.55, 0, 1.25]
facing: [-1, 0, 0]

controls:
  start: {kind: button, label: START}
  stop: {kind: button, label: STOP}
  power: {kind: toggle, label: POWER, states: [off, on]}
  mode: {kind: toggle, label: MODE, states: [hand, off, auto], start: off}
  speed: {kind: knob, label: SPEED}
  range: {kind: knob, label: RANGE, states: [low, mid, high]}
  brake: {kind: lever, label: BRAKE}
  cabinet: {kind: door, label: TRIP CABINET}
  trip: {kind: button, label: TRIP}
  feed: {kind: valve, label: FEED}
  stick:
    kind: joystick
    label: STICK
    axes: {x: stick_x, y: stick_y, pull: stick_pull, twist: stick_twist}
  hold: {kind: button, force: 0.8}
  spanner: {kind: tool}

outputs:
  powered: {kind: lamp, at: [-0.2, 0.3], label: POWER, color: [0.1, 0.9, 0.2], shows: power}
  alarm: {kind: lamp, at: [-0.115, 0.3], size: [0.08, 0.045], text: FLOW HIGH, color: [1, 0.1, 0.1]}
  flow: {kind: gauge, at: [0.02, 0.295], label: FLOW, range: [0, 80], unit: kg/s, alarm: [60, 80], shows: feed}
  message: {kind: display, at: [0.3, 0.3], size: [0.3, 0.08], text: Ready}

labels:
  - {text: PRACTICE PANEL, at: [-0.39, 0.35], height: 0.022}
