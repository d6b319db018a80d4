"""Marking the lessons' exercises."""

from wlkit.course.marking import Mark, check

__all__ = ["Mark", "check"]
