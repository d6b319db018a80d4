"""Photos that stay on disk until they are needed. Nothing here needs PyTorch."""

from wlkit.images.imageset import ImageSet

__all__ = ["ImageSet"]
