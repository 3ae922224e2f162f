format: procedure
version: 1
title: Every key of version 1
deadline: 100
pass_mark: 70
penalties: {stray: 10}
faults: {coolant_leak: 5}
free: [lamp_test]
steps:
  - text: Acknowledge
    do: {acknowledge: pressed}
    when: {alarm_low_pressure: on}
    within: 10
  - any_order:
      - {text: Heat, do: {heaters: on}, by: colleague}
      - {text: Set the speed, do: {speed_b: {above: 0.7, below: 0.8}}}
  - text: Wait
    until: {pressure: {above: 15}}
    hold: 2
forbidden:
  - {text: Sprayed, do: {spray: [middle, high]}, when: {pressure: {below: 15}}, penalty: 15}
  - {text: Boiled, when: {subcooling: {below: 0}}, fatal: true}
measures:
  - {text: Time taken, reading: time, best: 10, worst: 50, points: 20}
