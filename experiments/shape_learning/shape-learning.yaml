title: Learning a novel shape with a few fixations
reference: Renninger, Verghese and Coughlan (2007)

apparatus:
  # 22 deg wide at 80 cm. The paper gives neither the resolution nor the refresh rate.
  screen: {resolution: [1024, 768], width: 31.1 cm, height: 23.3 cm, distance: 80 cm, refresh: 100 Hz}

parameters:
  block_count: 25           # Over both sessions.
  marker_offset: 5.5 deg
  shape_offset: 4.5 deg
  shape_size: 12.5 deg      # Sizes are the diagonal of the bounding rectangle.
  test_size: 4 deg
  preview_duration: 300 ms
  study_duration: 1200 ms
  objects: none             # A folder of your own drawings, one object in each.
  levels: 5                 # Of difficulty.
  # The paper does not give these.
  added_area: 0.005         # The least share of its area by which a pair differs, up to 0.25. More is easier.
  practice_trials: 0
  marker_size: 0.25 deg
  fixation_window: 1.5 deg
  test_offset: 2.5 deg
  feedback_duration: 500 ms

background: lch(50, 0, 0)
foreground: white

sessions: 2

design:
  instructions:
    - |
      Look at the dot and press the space bar. A shape appears on the other side of the screen.

      Keep looking at the dot until it disappears. Then study the shape: you have about a second.
    - |
      Two small shapes follow. They differ in one place.

      Press the left or the right arrow key for the one that you studied. Take the time you need.
  practice: practice_trials
  blocks: (block_count + 2 - session) // 2   # 13, then 12.
  before_block: Block {block} of {blocks}. Rest for a moment if you like.
  factors:
    level: sequence(1, levels)  # Quantiles of the change between the two shapes; the last is the easiest.
    marker_side: [-1, 1]
  repeats: 2
  draw:
    marker_x: marker_side * marker_offset
    shape_x: -marker_side * shape_offset
    match_side: choice([-1, 1])
  generate:
    - code: oculab.experiments.shape_learning.shapes:shape_pair
      with:
        level: level
        levels: levels
        added_area: added_area
        size: shape_size
        test_size: test_size
        objects: file(objects)
      gives: {studied: array, match: array, foil: array, change: number, added: number, has_addition: number}
  failed_trials: repeat_in_block  # With a new pair.

define:
  correct_key: left if match_side < 0 else right

stimuli:
  marker: {type: circle, size: marker_size, at: [marker_x, 0], role: fixation}
  shape: {type: polygon, points: studied, at: [shape_x, 0]}
  # The pair is centred where the marker was, clear of where the shape was.
  same: {type: polygon, points: match, at: [marker_x + match_side * test_offset, 0]}
  other: {type: polygon, points: foil, at: [marker_x - match_side * test_offset, 0]}
  verdict: {type: text, text: "{'Correct' if correct else 'Wrong'}", at: [marker_x, 0], width: 6 deg}

trial:
  fixate:
    show: [marker]
    until:
      - {key: space, gaze_on: marker, radius: fixation_window, then: preview}
      - {key: space, fail: no_fixation}
  preview:
    show: [marker, shape]
    until:
      - {blink: true, fail: blink}
      - {gaze_leaves: marker, radius: fixation_window, fail: broke_fixation}
      - {after: preview_duration, then: study}
  study:
    show: [shape]
    until:
      - {after: study_duration, then: test}
  test:
    show: [same, other]
    until:
      - {key: [left, right], then: feedback}
  feedback:
    show: [verdict]
    until:
      - {after: feedback_duration}

record:
  response: test.key
  correct: test.key == correct_key if feedback.reached else none
  response_time: test.latency

failure_messages:
  no_fixation: Look at the dot before you press the space bar
  blink: Please do not blink while the dot is there
  broke_fixation: Keep looking at the dot until it disappears

observer:
  code: oculab.experiments.shape_learning.observer:ShapeObserver
  with: {strategy: local, centroid_weight: 0.25, adherence: 0.85}
  answer: correct_key
  strength: 0.4 + 0.75 * level / levels + 10 * added_area  # About 75% correct overall, by default.

analysis: {model: uncertainty}

describe:
  task: >
    Participants studied a novel silhouette for {study_duration}, with free eye movements, and then picked it from a pair
    that differed in one part of the outline.
  values:
    level: level of difficulty
    marker_side: side of the marker
    match_side: side of the studied shape in the test
    block_count: number of blocks
    levels: number of levels of difficulty
    practice_trials: number of practice trials
    added_area: least share of area by which a pair differed
    fixation_window: radius of the fixation window
  levels: {marker_side: &sides {-1: left, 1: right}, match_side: *sides}
  states: {fixate: fixation check, preview: preview, study: study period, test: test, feedback: feedback}
  stimuli: {marker: fixation marker, same: matching shape, other: foil}
  phrases:
    studied: a new silhouette of randomly turned and superimposed objects, with a diagonal of {shape_size}
    match: the same silhouette with a diagonal of {test_size}
    foil: a silhouette of that size that differed from it by one protruding piece
  paper:   # What it does not give is none.
    {viewing_distance: 80 cm, block_count: 25, marker_offset: 5.5 deg, shape_offset: 4.5 deg, shape_size: 12.5 deg,
     test_size: 4 deg, preview_duration: 300 ms, study_duration: 1200 ms, levels: 5, added_area: none, practice_trials: none,
     marker_size: none, fixation_window: none, test_offset: none, feedback_duration: none}
  departures:
    - Each attempt had a newly generated pair of shapes, whereas the paper used one fixed set, made from its own drawings.
    - A trial in which gaze left the marker early was repeated, whereas the paper discarded it afterwards.
    - The paper used a dual Purkinje image tracker and a bite bar.
