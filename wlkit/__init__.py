"""Multi-label learning from weak labels: a course, and the small library behind it.

`__init__.pyi` lists the public names. Each is imported when first used, because importing PyTorch
takes seconds.
"""

import warnings

import lazy_loader

# Colab's requests 2.32 warns of any chardet after version 5, though it works with them.
warnings.filterwarnings("ignore", r"urllib3 .* or chardet .* doesn't match a supported version")

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
