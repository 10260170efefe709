"""The paradigm language, the trial engine, the frame loop, session flow and the command line."""

import lazy_loader

# The names in __init__.pyi load on first use, so that a command pays only for the libraries that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
