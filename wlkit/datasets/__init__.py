"""Data with true labels: made on the spot, or a benchmark by name."""

from wlkit.datasets.catalogue import NAMES, load
from wlkit.datasets.collages import digits
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.files import DataUnavailableError
from wlkit.datasets.planar import circles, discs
from wlkit.images import ImageSet

__all__ = [
    "NAMES",
    "DataUnavailableError",
    "Dataset",
    "ImageSet",
    "circles",
    "digits",
    "discs",
    "load",
]
