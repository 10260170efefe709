"""Bogadhi, Montagnini and Masson (2013): pursuit of a tilted bar that briefly vanishes."""
