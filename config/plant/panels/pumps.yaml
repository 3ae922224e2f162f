format: panel
version: 1
urdf: ../../../urdf/plant/pumps.urdf.xacro
position: [1.025, 1.213, 0]
facing: [-0.866, -0.5, 0]

controls:
  pump_a: {kind: toggle, label: PUMP A, start: on}
  oil_pump: {kind: toggle, label: OIL PUMP}
  speed_b: {kind: knob, label: SPEED B, start: 0.5}
  pump_b: {kind: toggle, label: PUMP B}

outputs:
  alarm_pump_a: &alarm {kind: lamp, link: alarms, at: [-0.42, 0], size: [0.26, 0.15], text: PUMP A TRIPPED, color: [1, 0.25, 0.2]}
  alarm_pump_b: {<<: *alarm, at: [-0.14, 0], text: PUMP B TRIPPED}
  alarm_low_flow: {<<: *alarm, at: [0.14, 0], text: COOLANT FLOW LOW, color: [1, 0.75, 0.15]}
  alarm_hot_leg: {<<: *alarm, at: [0.42, 0], text: HOT LEG TEMP HIGH, color: [1, 0.75, 0.15]}
  flow: {kind: gauge, at: [-0.36, 1.76], size: 0.22, label: COOLANT FLOW, range: [0, 150], unit: "%", alarm: [0, 70]}
  hot_leg: {kind: gauge, at: [0, 1.76], size: 0.22, label: HOT LEG, range: [260, 360], unit: °C, alarm: [328, 360]}
  cold_leg: {kind: gauge, at: [0.36, 1.76], size: 0.22, label: COLD LEG, range: [260, 360], unit: °C}
  pump_a_speed: {kind: gauge, at: [-0.36, 1.46], size: 0.19, label: PUMP A SPEED, range: [0, 100], unit: "%"}
  oil_pressure: {kind: gauge, at: [0, 1.46], size: 0.19, label: PUMP B OIL, range: [0, 5], unit: bar, alarm: [0, 2.5]}
  pump_b_speed: {kind: gauge, at: [0.36, 1.46], size: 0.19, label: PUMP B SPEED, range: [0, 100], unit: "%"}
  pump_a_stopped: &stopped {kind: lamp, link: bench, at: [-0.38, 0.06], size: 0.03, label: STOPPED, color: [1, 0.2, 0.15]}
  pump_a_running: &running {kind: lamp, link: bench, at: [-0.28, 0.06], size: 0.03, label: RUNNING, color: [0.2, 1, 0.3]}
  oil_ready: {<<: *running, at: [-0.06, 0.06], label: OIL READY}
  pump_b_stopped: {<<: *stopped, at: [0.29, 0.06]}
  pump_b_running: {<<: *running, at: [0.39, 0.06]}
  procedure_now_pumps: {kind: display, at: [0, 2.275], size: [1.16, 0.1], text_height: 0.035, color: [1, 0.8, 0.25]}

labels:
  - {text: COOLANT PUMPS, link: header, height: 0.07}
  - {text: DUTY PUMP A, link: bench, at: [-0.33, 0.16], height: 0.018}
  - {text: STANDBY PUMP B, link: bench, at: [0.14, 0.16], height: 0.018}
