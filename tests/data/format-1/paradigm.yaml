name: format-1
variables: {points: 0}
design:
  factors:
    side: [-1, 1]
  before_block: ''
  draw: {place: 'xy(side * 6 deg, 0)'}
stimuli:
  goal: {type: image, file: dot.png, width: 1 deg, at: place, role: goal}
trial:
  go:
    show: [goal]
    until:
    - {saccade_starts: true}
    - {after: 400 ms, fail: too_slow}
record: {latency: go.latency}
update: {points: points + 1}
observer:
  with: {lapses: 0}
