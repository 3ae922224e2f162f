format: panel
version: 1
urdf: ../../../urdf/plant/reactor.urdf.xacro
position: [1.35, 0, 0]
facing: [-1, 0, 0]

controls:
  acknowledge: {kind: button, label: ACKNOWLEDGE}
  lamp_test: {kind: button, label: LAMP TEST}
  drive: {kind: joystick, axes: {x: drive_x, y: drive_y}}
  trip_cover: {kind: door}
  trip: {kind: button, label: TRIP}

outputs:
  rods: {kind: gauge, at: [-0.4, 1.42], size: 0.19, label: RODS OUT, range: [0, 120], unit: "%"}
  power: {kind: gauge, at: [-0.14, 1.42], size: 0.19, label: POWER, range: [0, 120], unit: "%", alarm: [105, 120]}
  load: {kind: gauge, at: [0.12, 1.42], size: 0.19, label: TURBINE LOAD, range: [0, 120], unit: "%"}
  alarm_reactor_trip: {kind: lamp, at: [0.4, 1.42], size: [0.22, 0.12], text: REACTOR TRIPPED, color: [1, 0.25, 0.2]}
  procedure_steps: {kind: display, at: [0, 2.03, 0.001], size: [1.14, 0.54], text_height: 0.027, color: [0.9, 0.95, 1]}
  procedure_status: {kind: display, at: [0, 1.685, 0.001], size: [1.14, 0.13], text_height: 0.024, color: [1, 0.8, 0.25]}

labels:
  - {text: REACTOR, link: header, height: 0.07}
  - {text: ALARMS, link: bench, at: [-0.33, 0.16], height: 0.018}
  - {text: RODS AND LOAD, link: bench, at: [-0.03, 0.16], height: 0.018}
  - {text: RODS OUT, link: bench, at: [-0.03, 0.07], height: 0.012}
  - {text: RODS IN, link: bench, at: [-0.03, -0.1], height: 0.012}
  - {text: LOAD −, link: bench, at: [-0.12, -0.03], height: 0.012}
  - {text: LOAD +, link: bench, at: [0.06, -0.03], height: 0.012}
  - {text: REACTOR TRIP, link: bench, at: [0.3, 0.16], height: 0.018}
