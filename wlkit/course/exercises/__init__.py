"""Every exercise of the course. Its name is that of the variable that holds the answer."""

from wlkit.course.exercise import Exercise
from wlkit.course.exercises import absent, basics, present, theorems

EXERCISES: dict[str, Exercise] = (
    basics.EXERCISES | absent.EXERCISES | present.EXERCISES | theorems.EXERCISES
)
