"""The built-in studies: one folder each, with its YAML, stimulus generator and observer."""
