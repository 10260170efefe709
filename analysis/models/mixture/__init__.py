"""The mixture model of saccade landing (Aagten-Murphy and Bays 2017)."""
