title: Judging a viewer's task from their scan path
reference: Greene, Liu and Wolfe (2012), Experiment 4

apparatus:
  screen: {resolution: [1280, 1024], width: 40 cm, height: 30 cm, distance: 57.4 cm, refresh: 85 Hz}
  tracker: optional

parameters:
  study: none               # A recorded yarbus or yarbus-long study. Without one, scan paths are simulated.
  simulated_viewing: 10 s
  paths_per_task: 25
  picture_size: 24 deg

background: lch(50, 0, 0)
time_limit: 60 min          # The paper sets none.

per_participant:
  path_order: floor(uniform(0, 1000000000))

design:
  instructions:
    - |
      Other people looked at these pictures, each time with one of four tasks.

      Memory: memorise the picture.
      Decade: tell when it was taken.
      People: tell how well the people know each other.
      Wealth: tell how wealthy the people are.
    - |
      A dot shows where their eyes rested, and a line how they moved.

      Click on the task that you think they had. You will not be told whether you were right.
  before_block: ""
  factors:
    task: [memory, decade, people, wealth]
    path: sequence(1, paths_per_task)
  generate:
    - code: oculab.experiments.yarbus.scan_paths:scan_path
      with: {task: task, number: path, order: path_order, study: file(study), viewing: simulated_viewing}
      gives: {picture: array, image: text, viewer: text, viewing_time: ms, simulated_path: number}
  pilot_only:
    - if: simulated_path
      because: The scan paths are not people's. Give a study of real viewers with --set study=FOLDER.

stimuli:
  scan_path: {type: image, pixels: picture, width: picture_size, height: picture_size}
  memory_button:
    type: group
    at: [-15 deg, 5 deg]
    parts: [&frame {type: rectangle, width: 4.5 deg, height: 2.5 deg, line_width: 0.08 deg}, {type: text, text: Memory}]
  decade_button: {type: group, at: [15 deg, 5 deg], parts: [*frame, {type: text, text: Decade}]}
  people_button: {type: group, at: [-15 deg, -5 deg], parts: [*frame, {type: text, text: People}]}
  wealth_button: {type: group, at: [15 deg, -5 deg], parts: [*frame, {type: text, text: Wealth}]}

trial:
  # So that a double click cannot answer the next picture too.
  pause:
    until:
      - {after: 400 ms}
  judge:
    show: [scan_path, memory_button, decade_button, people_button, wealth_button]
    until:
      - {click: [memory_button, decade_button, people_button, wealth_button]}

record:
  response: >-
    memory if judge.clicked == 'memory_button' else decade if judge.clicked == 'decade_button'
    else people if judge.clicked == 'people_button' else wealth if judge.clicked == 'wealth_button' else none
  correct: response == task
  response_time: judge.latency

observer:
  code: oculab.experiments.yarbus.observers:JudgingObserver
  with: {insight: 0}

analysis: {model: decode, study: judges}

describe:
  task: Participants saw pictures with another viewer's scan path drawn on them, and chose the task that the viewer had.
  values: {task: viewer's task, path: scan path, path_order: choice of scan paths, paths_per_task: number of scan paths of each task}
  states: {pause: pause, judge: judgement}
  phrases: {picture: "a picture within {picture_size}, with dots for fixations and lines for saccades"}
  paper: {paths_per_task: 25}
  departures:
    - Each task was shown equally often, whereas the paper drew its scan paths at random.
