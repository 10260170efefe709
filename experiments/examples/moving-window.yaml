title: A window that follows gaze over a picture

parameters:
  picture: landscape.png   # Beside this file. `picture: [a.jpg, b.jpg]` under `factors` shows several.
  viewing_time: 6 s

design:
  instructions: Explore each picture. You will only see the part that you are looking at.
  factors:
    window: [3 deg, 6 deg, 12 deg]
  repeats: 5

stimuli:
  cross: {type: cross, size: 0.6 deg, role: fixation}
  photo: {type: image, file: "{picture}", width: 24 deg, height: 22 deg}
  peephole: {type: aperture, size: window, at: gaze}
  left_half: {type: area, width: 12 deg, height: 22 deg, at: [-6 deg, 0]}

trial:
  fixate:
    show: [cross]
    until:
      - {gaze_on: cross, radius: 2 deg, for: 300 ms}
      - {after: 5 s, fail: no_fixation}
  view:
    show: [photo, left_half, peephole]
    until:
      - {after: viewing_time}

record:
  share_left: left_half.dwell / view.duration

describe:
  task: Participants explored a picture through a window that followed their gaze.
  values: {window: size of the window, share_left: share of time on the left half}
  states: {fixate: fixation check, view: viewing period}
  stimuli: {cross: fixation cross, photo: scene, peephole: aperture}
