"""Viewing pictures under four tasks, rating them, and judging scan paths (Greene, Liu and Wolfe 2012)."""
