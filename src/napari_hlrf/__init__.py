"""Paint objects on one frame of a video, and get labels for the rest."""

import lazy_loader

# The names are in __init__.pyi. Each loads on first use, which keeps `hlrf --help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
