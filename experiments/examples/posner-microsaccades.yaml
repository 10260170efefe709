title: Spatial cueing, and the microsaccades that follow the cue

parameters:
  eccentricity: 8 deg
  repeats: 5

design:
  instructions: Keep looking at the cross. The arrow mostly points to where a dot will appear. Press Space when it does.
  blocks: 2
  factors:
    side: [left, right]   # Where the arrow points.
  conditions:
    - {validity: valid}
    - {validity: valid}
    - {validity: valid}
    - {validity: invalid}
  repeats: repeats
  draw:
    foreperiod: uniform(600 ms, 900 ms)
    interval: uniform(900 ms, 1300 ms)

define:
  cued: 0 deg if side == right else 180 deg
  dot_side: (1 if side == right else -1) * (1 if validity == 'valid' else -1)

stimuli:
  cross: {type: cross, size: 0.4 deg, role: fixation}
  arrow:
    type: polygon
    points: [[-0.3 deg, 0.35 deg], [0.4 deg, 0 deg], [-0.3 deg, -0.35 deg]]
    rotation: cued
    role: fixation
  dot: {type: circle, size: 0.5 deg, at: [dot_side * eccentricity, 0]}

trial:
  fixate:
    show: [cross]
    until:
      - {gaze_on: cross, radius: 2 deg, for: 200 ms}
      - {after: 5 s, fail: no_fixation}
  hold:
    show: [cross]
    until:
      - {gaze_leaves: cross, radius: 2 deg, fail: broke_fixation}
      - {after: foreperiod}
  cue:
    show: [arrow]
    until:
      - {blink: true, fail: blink}
      - {gaze_leaves: arrow, radius: 2 deg, fail: broke_fixation}
      - {after: interval}
  target:
    show: [arrow, dot]
    until:
      - {key: space}
      - {after: 1500 ms, fail: too_slow}

record:
  response_time: target.latency

observer:
  delay: 0 ms if validity == 'valid' else 40 ms
  microsaccades: {cue: cued}

analysis:
  factors: [validity]
  measures: [response_time]
  displays: 0
  time_courses:
    rate:
      signal: microsaccade_rate
      align: cue
      window: [-400 ms, 800 ms]
      bin: 50 ms
      baseline: [-400 ms, 0 ms]
      factors: []
    direction:
      signal: microsaccade_direction
      toward: side
      align: cue
      window: [-400 ms, 800 ms]
      bin: 50 ms
      factors: []

describe:
  task: Participants held fixation and responded to a peripheral dot, whose side was cued by a central arrow.
  values: {side: cued side, validity: validity of the cue}
  states: {fixate: fixation check, hold: foreperiod, cue: cue period, target: target display}
