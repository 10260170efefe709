"""The built-in rig files."""
