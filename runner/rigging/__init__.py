"""Making, checking and measuring a rig: what `oculab rig` does."""
