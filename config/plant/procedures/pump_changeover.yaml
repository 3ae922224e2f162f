# Normal operation: hand the load from pump A to pump B, so that A can be serviced.
format: procedure
version: 1
title: Change over to pump B
deadline: 240
free: [acknowledge, lamp_test]

steps:
  - text: Drive the rods in until power is under 90 %
    do: {drive/y: negative}
    until: {power: {below: 90}}
    within: 45
  - text: Switch the heaters on
    do: {heaters: on}
  - any_order:
      - text: Start the oil pump
        do: {oil_pump: on}
      - text: Turn SPEED B to full
        do: {speed_b: high}
  - text: Start pump B once its oil is ready
    do: {pump_b: on}
    when: {oil_pressure: {above: 2.5}}
  - text: Open valve B fully
    do: {valve_b: open}
    until: {flow: {above: 110}}
    by: colleague
  - text: Stop pump A
    do: {pump_a: off}
    within: 40
  - any_order:
      - text: Set the heaters back to AUTO
        do: {heaters: auto}
      - text: Close valve A
        do: {valve_a: closed}
        by: colleague
  - text: Take the spanner for the service
    do: {spanner: taken}
    by: colleague

forbidden:
  - text: The spray was opened while the pressure was normal
    do: {spray: [high, middle]}
    when: {pressure: {below: 16.2}}
  - text: The coolant flow was lost
    when: {alarm_low_flow: on}
  - text: The reactor tripped
    when: {reactor_tripped: on}
    fatal: true
