"""The paradigm language: from YAML text to a checked `Paradigm`."""
