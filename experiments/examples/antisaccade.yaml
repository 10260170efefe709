title: Pro- and antisaccades, with a gap or an overlap

parameters:
  eccentricity: 8 deg
  gap_duration: 200 ms
  repeats: 10

counterbalance:
  task_order: [[pro, anti, anti, pro], [anti, pro, pro, anti]]

design:
  instructions: Look at the cross. A dot will appear on the left or the right. Move your eyes as fast as you can.
  blocks: 4
  per_block:
    task: task_order[block - 1]
  before_block: "Block {block} of {blocks}: look {'AT' if task == pro else 'AWAY from'} the dot."
  factors:
    fixation: [gap, overlap]
    side: [-1, 1]
  repeats: repeats
  draw:
    foreperiod: uniform(1000 ms, 1500 ms)

define:
  goal_side: side if task == pro else -side

stimuli:
  cross: {type: cross, size: 0.6 deg, role: fixation}
  late_cross: {type: cross, size: 0.6 deg, role: fixation, if: fixation == overlap}
  dot:
    type: circle
    size: 0.6 deg
    at: [side * eccentricity, 0]
    role: "{'goal' if task == pro else 'distractor'}"
  goal: {type: circle, size: 1 deg, at: [goal_side * eccentricity, 0], opacity: 0, role: goal}

trial:
  fixate:
    show: [cross]
    until:
      - {gaze_on: cross, radius: 2 deg, for: 300 ms}
      - {after: 5 s, fail: no_fixation}
  hold:
    show: [cross]
    until:
      - {blink: true, fail: blink}
      - {gaze_leaves: cross, radius: 2 deg, fail: broke_fixation}
      - {after: foreperiod}
  gap:
    show: [late_cross]
    until:
      - {blink: true, fail: blink}
      - {gaze_leaves: cross, radius: 2 deg, fail: broke_fixation}
      - {after: gap_duration}
  go:
    show: [late_cross, dot, goal]
    until:
      - {blink: true, fail: blink}
      - {saccade_starts: {distance: 1.5 deg, speed: 30 deg/s, earliest: 80 ms}}
      - {after: 700 ms, fail: too_slow}
  flight:
    show: [late_cross, dot]
    until:
      - {blink: true, fail: blink}
      - {saccade_ends: {speed: 30 deg/s}}
      - {after: 300 ms, fail: lost_samples}
  land:
    show: [late_cross, dot, goal]
    until:
      - {after: 500 ms}

record:
  latency: go.latency
  amplitude: go.amplitude
  correct: sign(x(go.landing - go.origin)) == goal_side if land.reached else none
  correct_latency: latency if correct else none   # Errors are reflexes, and would pull the mean down.

analysis: {factors: [task, fixation]}

describe:
  task: Participants looked as fast as they could toward a dot (prosaccade) or away from it (antisaccade).
  values: {fixation: fixation condition, side: side of the dot, task_order: order of the tasks,
           correct_latency: latency of correct saccades}
  levels:
    task: {pro: prosaccade, anti: antisaccade}
    task_order: {pro: prosaccade, anti: antisaccade}
    side: {-1: left, 1: right}
  states: {fixate: fixation check, hold: foreperiod, gap: gap period, go: target display, flight: saccade, land: last display}
  stimuli: {cross: fixation cross, late_cross: remaining cross}
