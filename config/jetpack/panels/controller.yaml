# The hand controller. The frame `world` rides on the suit, so this place is in front of the chest.
format: panel
version: 1
urdf: ../../../urdf/jetpack/controller.urdf.xacro
position: [0.48, 0, 1.2]
facing: [-0.8, 0, 0.6]

controls:
  pwr: {kind: toggle, label: PWR, states: [off, on]}
  mode: {kind: toggle, label: MODE, states: [tran, rot]}
  disp: {kind: toggle, label: DISP, states: [tanks, nav]}
  rtrn: {kind: button, label: RTRN}
  stick:
    kind: joystick
    axes: {x: stick_x, y: stick_y, pull: stick_pull, twist: stick_twist}
  hold: {kind: button, force: 0.8}

outputs:
  procedure_now: {kind: display, at: [0, 0.105], size: [0.38, 0.036], text_height: 0.011, color: [1, 0.85, 0.4]}
  screen: {kind: display, at: [-0.085, 0.042], size: [0.21, 0.066], text_height: 0.015}
  thr: {kind: lamp, at: [0.07, 0.035], size: 0.022, label: THR, color: [1, 0.12, 0.1]}
  aah: {kind: lamp, at: [0.13, 0.035], size: 0.022, label: AAH, color: [0.15, 1, 0.25]}
