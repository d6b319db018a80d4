"""Figures with controls. Make one the last line of a notebook cell to show it."""

import lazy_loader

# The names are in __init__.pyi. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
