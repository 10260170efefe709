title: Saccades to a target, or to the middle between two stimuli
reference: Aagten-Murphy and Bays (2017), Experiment 1

apparatus:
  screen: {resolution: [1280, 1024], width: 40 cm, height: 30 cm, distance: 60 cm, refresh: 85 Hz}

parameters:
  block_count: 10
  eccentricity: 8 deg
  stimulus_size: 1 deg      # The paper does not give it.
  fixation_window: 1.5 deg
  break_distance: 1 deg     # A fast movement breaks fixation once it covers this. 0 deg is the literal rule.
  deadline: 400 ms
  feedback_duration: 750 ms

colours:
  red: lch(50, 50, 25)
  blue: lch(50, 50, 280)
  green: lch(50, 50, 170)
  yellow: lch(50, 50, 100)
background: lch(50, 0, 0)

sessions: 2
counterbalance:
  task_order: [[STT, STM], [STM, STT]]
per_session:
  task: task_order[session - 1]

calibration: {points: 13}

design:
  instructions:
    - |
      Look at the disc in the centre. It will take on a colour. Keep looking at it, and do not blink.

      When it disappears, look as fast as you can at {goal_in_words}. Try to start within 200 ms.
    - |
      A bar then appears. Point it with the mouse at where you were meant to look, and click.

      You will be told how fast your eyes started and how far they went. They should go {eccentricity} degrees.
  blocks: block_count
  before_block: |
    Block {block} of {blocks}. Rest for a moment if you like.

    Look at {goal_in_words}.
  factors:
    separation: [none, 15 deg, 30 deg, 45 deg, 60 deg, 75 deg]
    colour_pair: {permutations: [red, blue, green, yellow], take: 2}
  exclude: task == STM and separation == none
  draw:
    contrast: 0.33
    angle: uniform(0 deg, 360 deg)
    side: choice([-1, 1])   # 1 puts the distractor anticlockwise of the target.
    cue_colour: colour_pair[0]
    foreperiod: uniform(1500 ms, 2000 ms)
    bar_start: uniform(0 deg, 360 deg)
  failed_trials: repeat_in_block

define:
  goal_in_words: >-
    'the object that has the same colour' if task == STT
    else 'the point midway between the two objects, whatever their colours'
  bar_angle: direction(mouse) if report.mouse_moved else bar_start
  reported_angle: direction(report.mouse) if report.mouse_moved else bar_start

stimuli:
  marker:
    type: group
    role: fixation
    parts: &fixation_patch   # Its contrast is constant, so that it gives nothing away about the trial.
      - {type: noise, size: stimulus_size, contrast: 0.33, tones: 3}
      - &ring {type: circle, size: stimulus_size, line_width: 0.12 * stimulus_size}
      - &dot {type: circle, size: 0.2 * stimulus_size}
  cue: {type: group, role: fixation, colour: cue_colour, parts: *fixation_patch}
  target:
    type: group
    role: target
    at: polar(eccentricity, angle)
    colour: colour_pair[0]
    parts: &patch
      - {type: noise, size: stimulus_size, contrast: contrast, tones: 3}
      - *ring
      - *dot
  distractor:
    type: group
    role: distractor
    at: polar(eccentricity, angle + side * separation)
    colour: colour_pair[1]
    parts: *patch
  bar:
    type: line
    to: polar(10 deg, bar_angle)
  reported_bar:
    type: line
    to: polar(10 deg, reported_angle)
  saccade_feedback:
    type: text
    at: polar(3.5 deg, reported_angle + 180 deg)
    height: 0.5 deg
    text: "Latency {latency:.0f} ms\nSize {amplitude:.1f} deg"

trial:
  fixate:
    show: [marker]
    until:
      - {gaze_on: marker, radius: fixation_window, for: 200 ms if trial == 1 else 500 ms, then: hold}
      - {after: 5 s, fail: no_fixation}
  hold:
    show: [cue]
    until:
      - {blink: true, fail: blink}
      - {gap: 10 ms, fail: lost_samples}
      - {gaze_leaves: cue, radius: fixation_window, fail: broke_fixation}
      - {saccade_starts: {distance: break_distance, speed: 30 deg/s}, fail: broke_fixation}
      - {after: foreperiod, then: go}
  go:
    show: [target, distractor]
    until:
      - {blink: true, fail: blink}
      - {gap: 10 ms, fail: lost_samples}
      # A saccade that began before this state's first refresh fails as too_early.
      - {saccade_starts: {distance: 1.5 deg, from: cue.at, speed: 30 deg/s}, then: flight}
      - {after: deadline, fail: too_slow}
  flight:
    until:
      - {blink: true, fail: blink}
      - {gap: 10 ms, fail: lost_samples}
      - {saccade_ends: {speed: 30 deg/s}, if: go.amplitude < eccentricity / 2, fail: too_short}
      - {saccade_ends: {speed: 30 deg/s}, then: report}
      - {after: 300 ms, fail: lost_samples}
  report:
    show: [bar]
    until:
      - {click: true, then: feedback}
  feedback:
    show: [target, distractor, reported_bar, saccade_feedback]
    until:
      - {after: feedback_duration}

record:
  latency: go.latency
  detected: go.detected
  amplitude: go.amplitude
  landing: side * wrap(direction(go.landing) - angle)
  report: side * wrap(reported_angle - angle) if feedback.reached else none

failure_messages:
  blink: Please do not blink until your eyes have moved
  broke_fixation: Keep looking at the centre
  too_early: Too early
  too_slow: Too slow
  too_short: Move your eyes all the way

observer:
  code: oculab.experiments.saccade_landing.observer:LandingObserver

analysis: {model: mixture}
