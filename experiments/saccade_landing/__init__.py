"""Aagten-Murphy and Bays (2017): where saccades land between a target and a distractor."""
