format: panel
version: 1
urdf: ../../../urdf/plant/valves.urdf.xacro
position: [0.137, 2.101, 0]
facing: [-0.5, -0.866, 0]

controls:
  valve_a: {kind: valve, start: open}
  valve_b: {kind: valve}
  spanner: {kind: tool}

outputs:
  valve_a_opening: {kind: gauge, at: [-0.1, 1.88], size: 0.2, label: VALVE A OPEN, range: [0, 100], unit: "%", shows: valve_a}
  valve_b_opening: {kind: gauge, at: [0.32, 1.88], size: 0.2, label: VALVE B OPEN, range: [0, 100], unit: "%", shows: valve_b}
  procedure_now_valves: {kind: display, at: [0, 2.18], size: [1.16, 0.2], text_height: 0.035, color: [1, 0.8, 0.25]}

labels:
  - {text: DISCHARGE VALVES, link: header, height: 0.07}
  - {text: SPANNER, at: [-0.46, 1.14], height: 0.018}
  - {text: VALVE A, link: bodies, at: [-0.21, 0.12], height: 0.02}
  - {text: VALVE B, link: bodies, at: [0.21, 0.12], height: 0.02}
  - {text: ↺ OPEN, link: bodies, at: [0, 0.01], height: 0.016}
  - {text: ↻ CLOSE, link: bodies, at: [0, -0.04], height: 0.016}
