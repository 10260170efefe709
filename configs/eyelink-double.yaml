# Rehearse a lab session without a tracker. docs/eyelink.md lists the faults that can be switched on.
name: eyelink-double
description: The EyeLink backend on its test double, in a window, with the simulated observer
display: window
tracker:
  kind: eyelink-double
  double:
    operator: automatic  # With `keyboard`, the set-up screen waits for your keys.
    faults:
      clock_drift: 40
