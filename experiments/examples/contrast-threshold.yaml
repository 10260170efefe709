title: The contrast threshold for a Gabor's tilt, on a staircase

apparatus: {tracker: optional}

parameters:
  eccentricity: 5 deg

staircases:
  contrast:
    start: 0.3
    step: 1.25
    scale: log
    lowest: 0.002
    highest: 1
    down: 3
    correct: correct
    per: frequency

design:
  instructions: Keep looking at the cross. Press the left or right arrow for the way that the stripes lean.
  practice: 4
  blocks: 2
  factors:
    frequency: [1 cpd, 4 cpd]
    lean: [left, right]
    side: [-1, 1]
  repeats: 8

stimuli:
  cross: {type: cross, size: 0.5 deg, role: fixation}
  patch:
    type: gabor
    size: 4 deg
    at: [side * eccentricity, 0]
    frequency: frequency
    contrast: contrast
    rotation: 45 deg if lean == left else -45 deg
  wrong: {type: beep, frequency: 220 Hz, if: not correct}

trial:
  wait:
    show: [cross]
    until:
      - {after: 600 ms}
  flash:
    show: [cross, patch]
    until:
      - {gaze_leaves: cross, radius: 2 deg, fail: broke_fixation}
      - {missed_refresh: true, fail: missed_refresh}
      - {after: 100 ms}
  answer:
    show: [cross]
    until:
      - {key: [left, right]}
  feedback:
    show: [cross, wrong]
    until:
      - {after: 300 ms}

record:
  correct: answer.key == lean if feedback.reached else none
  response_time: answer.latency

observer:
  answer: lean
  strength: contrast / (0.03 if frequency == 1 cpd else 0.06)

analysis: {factors: [frequency], displays: 0}

describe:
  task: Participants held fixation and reported which way the stripes of a brief peripheral patch leaned.
  values: {frequency: spatial frequency, lean: tilt}
  levels: {side: {-1: left, 1: right}}
  states: {wait: fixation period, flash: stimulus period, answer: response period, feedback: feedback}
  stimuli: {cross: fixation cross, wrong: error signal}
  phrases: {not correct: the answer was wrong}
