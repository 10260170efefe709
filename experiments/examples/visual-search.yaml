title: Search for a T among Ls, by set size and target presence

parameters:
  repeats: 8

design:
  instructions: Look at the cross. Then search for a T among the Ls. Press J if there is one, and F if there is none.
  practice: 4
  blocks: 2
  factors:
    set_size: [4, 8, 12]
    target: [present, absent]
  repeats: repeats
  constraints:
    - {same: target, longest_run: 4}
  draw:
    turns: shuffled(sequence(0, 11))
  positions:
    places: {count: set_size, spacing: 3 deg, width: 22 deg, height: 16 deg, keep_out: [{radius: 3 deg}]}

define:
  is_target: index == 0 and target == present

stimuli:
  cross: {type: cross, size: 0.5 deg, role: fixation}
  letters:
    type: text
    text: "{'T' if is_target else 'L'}"
    height: 1 deg
    areas: []         # They are not words to be read.
    copies: set_size
    at: places[index]
    rotation: turns[index] * 90 deg
    role: "{'goal' if is_target else 'distractor'}"
  around: {type: area, width: 2 deg, copies: set_size, at: "places[index]"}   # For the tables of fixations.

trial:
  fixate:
    show: [cross]
    until:
      - {gaze_on: cross, radius: 2 deg, for: 500 ms}
      - {after: 5 s, fail: no_fixation}
  search:
    show: [letters, around]
    until:
      - {key: [f, j]}
      - {after: 10 s, fail: too_slow}

record:
  correct: search.key == (j if target == present else f)
  response_time: search.latency if correct else none

observer:
  search: 150 ms    # For each item, until it finds the T.
  answer: j if target == present else f

analysis:
  factors: [set_size, target]
  measures: [response_time, correct, saccade_count]
  slopes: {set_size: item}

describe:
  task: Participants searched an array of letters, and reported whether the target was among them.
  values: {target: target presence, turns: orientation of each letter}
  states: {fixate: fixation check, search: search period}
  stimuli: {letters: search array, around: set of interest areas}
