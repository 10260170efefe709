title: A target that steps while the eye is in flight

parameters:
  eccentricity: 10 deg

design:
  instructions: Look at the dot, and follow it with your eyes when it jumps. A beep tells you to get ready.
  blocks: 3
  factors:
    step: [-2 deg, 0 deg, 2 deg]   # Negative is back toward the centre.
    side: [-1, 1]
  repeats: 8
  draw:
    foreperiod: uniform(700 ms, 1200 ms)

stimuli:
  start: {type: circle, size: 0.5 deg, role: fixation}
  ready: {type: beep, frequency: 660 Hz, duration: 60 ms}
  first: {type: circle, size: 0.5 deg, at: [side * eccentricity, 0], role: goal}
  second: {type: circle, size: 0.5 deg, at: [side * (eccentricity + step), 0], role: goal}

trial:
  fixate:
    show: [start]
    until:
      - {gaze_on: start, radius: 1.5 deg, for: 300 ms}
      - {after: 5 s, fail: no_fixation}
  hold:
    show: [start, ready]
    until:
      - {blink: true, fail: blink}
      - {gaze_leaves: start, radius: 1.5 deg, fail: broke_fixation}
      - {after: foreperiod}
  go:
    show: [first]
    until:
      - {blink: true, fail: blink}
      # `method: adaptive` finds the onset about 7 ms sooner, but also fires on microsaccades.
      - {saccade_starts: {method: threshold, distance: 1 deg, speed: 30 deg/s, earliest: 80 ms}}
      - {after: 500 ms, fail: too_slow}
  flight:
    show: [second]
    until:
      - {blink: true, fail: blink}
      - {missed_refresh: true, fail: late_step}
      - {saccade_ends: {speed: 30 deg/s}, if: flight.latency < 0 ms, fail: late_step}
      - {saccade_ends: {speed: 30 deg/s}, if: go.amplitude < eccentricity / 2, fail: too_short}
      - {saccade_ends: {speed: 30 deg/s}}
      - {after: 300 ms, fail: lost_samples}
  correct:
    show: [second]
    until:
      - {after: 600 ms}

record:
  final_position: side * x(correct.gaze)
  latency: go.latency
  step_delay: flight.start - go.start - go.latency   # From the saccade's onset to the step on the screen.
  gain: side * x(go.landing) / eccentricity

analysis: {factors: [step]}

describe:
  task: Participants followed a dot with a saccade. While the eye was in flight, the dot could step again.
  values: {step: outward step}
  levels: {side: {-1: left, 1: right}}
  states: {fixate: fixation check, hold: foreperiod, go: target display, flight: saccade, correct: last display}
  stimuli: {start: fixation point, ready: warning signal, first: target, second: stepped target}
  phrases: {flight.latency < 0 ms: the step had not yet appeared}
