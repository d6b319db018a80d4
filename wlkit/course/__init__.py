"""Marking the lessons' exercises, and their made-up material."""

from wlkit.course.made_messages import help_desk
from wlkit.course.marking import Mark, check

__all__ = ["Mark", "check", "help_desk"]
