"""Data: made on the spot, a benchmark by name, or the user's own files."""

from wlkit.datasets.benchmark_formats import read
from wlkit.datasets.boxes import object_weights
from wlkit.datasets.catalogue import NAMES, load
from wlkit.datasets.collages import digits
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.downloads import DataUnavailableError
from wlkit.datasets.planar import circles, discs
from wlkit.datasets.tables.reader import Table, read_table
from wlkit.encoders.image_set import ImageSet

__all__ = [
    "NAMES",
    "DataUnavailableError",
    "Dataset",
    "ImageSet",
    "Table",
    "circles",
    "digits",
    "discs",
    "load",
    "object_weights",
    "read",
    "read_table",
]
