title: The pupil's response to a rare tone

parameters:
  oddballs: 8   # in each block, among four times as many standards

design:
  instructions: Keep your eyes on the cross, and count the high tones.
  blocks: 2
  factors:
    kind: [standard, oddball]
  repeats: oddballs if kind == oddball else 4 * oddballs
  constraints:
    - {kind: kind == oddball, least_gap: 2}
    - {kind: kind == standard, first: 3}
  onsets: {first: 2 s, every: 3 s}

stimuli:
  cross: {type: cross, size: 0.6 deg, role: fixation}
  beep: {type: beep, frequency: 1500 Hz if kind == oddball else 1000 Hz, duration: 100 ms}

# The cross stays between trials, so the light never changes.
trial:
  baseline:
    show: [cross]
    until: [{after: 300 ms}]
  tone:
    show: [cross, beep]
    marker: 2 if kind == oddball else 1
    until: [{after: 500 ms}]
  listen:
    show: [cross]
    until: [{after: 1000 ms}]

record:
  growth: listen.pupil_mean / baseline.pupil_mean - 1

observer:
  pupil: {tone: 0.06 if kind == oddball else 0.01}

analysis:
  factors: [kind]
  measures: [growth]
  displays: 0   # Gaze stays on the cross, so there is no scan path to draw.
  time_courses:
    dilation:
      signal: pupil
      align: tone
      window: [-200 ms, 2500 ms]   # It ends a second after the trial does.
      baseline: [-200 ms, 0 ms]
      means: {peak_dilation: [700 ms, 1200 ms]}

describe:
  task: Participants held fixation and counted the rare tones in a series.
  values: {kind: kind of tone, growth: relative growth of the pupil}
  states: {baseline: baseline, tone: tone period, listen: listening period}
