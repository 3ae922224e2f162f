format: panel
version: 1
urdf: ../../../urdf/plant/overview.urdf.xacro
position: [0.137, -2.101, 0]
facing: [-0.5, 0.866, 0]

outputs:
  mimic_power: &figure {kind: display, link: vessels, at: [-0.42, -0.02], size: [0.16, 0.06], text_height: 0.028}
  mimic_pressure: {<<: *figure, at: [-0.02, 0.215], size: [0.18, 0.06]}
  mimic_hot_leg: {<<: *figure, at: [0.19, 0.12]}
  mimic_cold_leg: {<<: *figure, at: [0.33, -0.31]}
  mimic_flow: {<<: *figure, at: [-0.27, -0.31]}
  mimic_pump_a: &pump {kind: lamp, link: mimic, at: [0.05, -0.16, 0.002], size: 0.06, color: [0.2, 1, 0.3]}
  mimic_pump_b: {<<: *pump, at: [0.05, -0.32, 0.002]}
  radiation: {kind: gauge, at: [-0.25, 1.15], size: 0.24, label: CONTAINMENT, range: [0, 10], unit: µSv/h, alarm: [2, 10]}
  alarm_radiation: {kind: lamp, at: [0.22, 1.17], size: [0.3, 0.15], text: RADIATION HIGH, color: [1, 0.25, 0.2]}

labels:
  - {text: PRIMARY LOOP, link: header, height: 0.07}
  - {text: REACTOR, link: vessels, at: [-0.42, 0.07], height: 0.022}
  - {text: PRESSURIZER, link: vessels, at: [-0.02, 0.28], height: 0.017}
  - {text: STEAM, link: vessels, at: [0.42, 0.13], height: 0.02}
  - {text: GENERATOR, link: vessels, at: [0.42, 0.09], height: 0.016}
  - {text: PUMP A, link: mimic, at: [0.05, -0.1], height: 0.02}
  - {text: PUMP B, link: mimic, at: [0.05, -0.38], height: 0.02}
  - {text: ILLUSTRATIVE MODEL, link: mimic, at: [-0.37, 0.38], height: 0.022}
  - {text: Not a real plant, link: mimic, at: [-0.37, 0.34], height: 0.018}
