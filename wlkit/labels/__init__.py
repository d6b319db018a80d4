"""Weak labels: building them from tags, and simulating them from true labels.

Weak labels are a table of int8 with a row for each example and a column for each label:
1 is known to be present, -1 is known to be absent, and 0 is unknown.
"""

from wlkit.labels.encoding import ABSENT, PRESENT, UNKNOWN
from wlkit.labels.simulation import complementary, full, single_positive
from wlkit.labels.tags import from_tags

__all__ = ["ABSENT", "PRESENT", "UNKNOWN", "complementary", "from_tags", "full", "single_positive"]
