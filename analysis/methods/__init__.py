"""The draft of a study's methods section. docs/methods.md describes it."""

import lazy_loader

# The replay page borrows this package's words, and needs none of the draft's libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
