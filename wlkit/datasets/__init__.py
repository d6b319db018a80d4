"""Data: made on the spot, a benchmark by name, or the user's own files."""

from wlkit.datasets.catalogue import NAMES, load
from wlkit.datasets.collages import digits
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.files import DataUnavailableError
from wlkit.datasets.formats import read
from wlkit.datasets.planar import circles, discs
from wlkit.datasets.tables import Table, read_table
from wlkit.images import ImageSet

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
    "read",
    "read_table",
]
