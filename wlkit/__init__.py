"""Multi-label learning from weak labels: a course, and the small library behind it.

`__init__.pyi` lists the public names. Each is imported when first used, because importing PyTorch
takes seconds.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
