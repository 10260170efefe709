extends: saccade-target-middle
title: Saccades to a target or to the middle, at five stimulus contrasts
reference: Aagten-Murphy and Bays (2017), Experiment 2

design:
  factors:
    separation: [30 deg, 60 deg]
    contrast: [0.11, 0.19, 0.33, 0.56, 0.95]
    colour_pair: null
  exclude: null
  repeats: 7
  balance:
    colour_pair: {permutations: [red, blue, green, yellow], take: 2}
  draw:
    contrast: null
    cue_colour: colour_pair[0] if task == STT else choice(without([red, blue, green, yellow], colour_pair))

describe:
  phrases:
    choice(without([red, blue, green, yellow], colour_pair)): a colour that neither stimulus had
