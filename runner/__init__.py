"""The paradigm language, the trial engine, the frame loop, session flow and the command line."""
