"""The commands of `oculab`. Each imports what is heavy only when it runs."""
