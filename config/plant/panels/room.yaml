format: panel
version: 1
urdf: ../../../urdf/plant/room.urdf.xacro

outputs:
  room_light_1: &light {kind: lamp, link: ceiling, at: [-0.1, 0], size: [0.2, 4.6], color: [1, 1, 0.96]}
  room_light_2: {<<: *light, at: [-1.2, 0]}
  room_light_3: {<<: *light, at: [-2.3, 0]}
  room_exit: {kind: display, link: exit, at: [0, 2.26], size: [0.34, 0.16], text: EXIT, text_height: 0.08}
