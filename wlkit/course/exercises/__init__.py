"""Every exercise of the course. Its name is that of the variable that holds the answer."""

from wlkit.course.exercise import Exercise
from wlkit.course.exercises import absent, basics, boundaries, later, practice, present, theorems

EXERCISES: dict[str, Exercise] = {
    name: exercise
    for part in (basics, absent, boundaries, present, theorems, practice, later)
    for name, exercise in part.EXERCISES.items()
}
