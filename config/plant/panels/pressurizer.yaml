format: panel
version: 1
urdf: ../../../urdf/plant/pressurizer.urdf.xacro
position: [1.025, -1.213, 0]
facing: [-0.866, 0.5, 0]

controls:
  heaters: {kind: toggle, label: HEATERS, states: [off, auto, on], start: auto}
  spray: {kind: lever, label: SPRAY}

outputs:
  alarm_high_pressure: &alarm {kind: lamp, link: alarms, at: [-0.42, 0], size: [0.26, 0.15], text: PRESSURE HIGH, color: [1, 0.75, 0.15]}
  alarm_low_pressure: {<<: *alarm, at: [-0.14, 0], text: PRESSURE LOW}
  alarm_relief: {<<: *alarm, at: [0.14, 0], text: RELIEF VALVE OPEN, color: [1, 0.25, 0.2]}
  alarm_boiling: {<<: *alarm, at: [0.42, 0], text: NEAR BOILING, color: [1, 0.25, 0.2]}
  pressure: {kind: gauge, at: [-0.34, 1.6], size: 0.36, label: PRESSURE, range: [10, 20], unit: MPa, alarm: [16.2, 20]}
  subcooling: {kind: gauge, at: [0.08, 1.6], size: 0.26, label: MARGIN TO BOILING, range: [0, 60], unit: K, alarm: [0, 8]}
  spray_opening: {kind: gauge, at: [0.41, 1.6], size: 0.22, label: SPRAY, range: [0, 100], unit: "%", shows: spray}
  heating: {kind: lamp, link: bench, at: [-0.235, 0.06], size: 0.03, label: HEATING, color: [1, 0.6, 0.1]}
  procedure_now_pressurizer: {kind: display, at: [0, 2.275], size: [1.16, 0.1], text_height: 0.035, color: [1, 0.8, 0.25]}

labels:
  - {text: PRESSURIZER, link: header, height: 0.07}
  - {text: RAISE PRESSURE, link: bench, at: [-0.235, 0.16], height: 0.018}
  - {text: LOWER PRESSURE, link: bench, at: [0.235, 0.16], height: 0.018}
