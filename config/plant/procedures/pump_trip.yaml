# Emergency: the duty pump stops at full power. Shut the reactor down, and restore the flow.
format: procedure
version: 1
title: Coolant pump A trips
deadline: 180
faults: {pump_a_trip: 3}
free: [acknowledge, lamp_test]

steps:
  - text: Acknowledge the alarm
    do: {acknowledge: pressed}
    when: {alarm_pump_a: on}
    within: 15
  - text: Open the trip cover
    do: {trip_cover: open}
  - text: Trip the reactor
    do: {trip: pressed}
    within: 15
  - any_order:
      - text: Switch pump A off
        do: {pump_a: off}
      - text: Start the oil pump
        do: {oil_pump: on}
      - text: Turn SPEED B to full
        do: {speed_b: high}
  - text: Start pump B once its oil is ready
    do: {pump_b: on}
    when: {oil_pressure: {above: 2.5}}
  - text: Open valve B until the flow is back
    do: {valve_b: open}
    until: {flow: {above: 90}}
    within: 40
    by: colleague
  - text: Open the spray until pressure is under 14.5 MPa
    do: {spray: high}
    until: {pressure: {below: 14.5}}
  - text: Close the spray
    do: {spray: low}
    within: 20
  - text: Watch the hot leg stay under 315 °C
    until: {hot_leg: {below: 315}}
    hold: 3

forbidden:
  - text: The heaters were switched on while the core was not cooled
    do: {heaters: on}
    when: {pump_b_speed: {below: 50}}
  - text: The relief valve lifted
    when: {relief_open: on}
  - text: The coolant boiled in the core
    when: {subcooling: {below: 0}}
    fatal: true
