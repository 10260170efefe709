"""Rigs, geometry, scenes, displays and trackers. PsychoPy and pylink load only when one is opened."""
