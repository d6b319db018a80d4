"""Marking a class's notebooks. This runs students' code, and is no sandbox."""

from collections.abc import Collection
from pathlib import Path

import joblib
import psutil
from tqdm import tqdm

from wlkit._util.checks import check_number
from wlkit.course.grading.inbox import files_in
from wlkit.course.grading.results import Result, read, results_of
from wlkit.course.grading.students import Student, students_of

KERNEL_BYTES = 2**30


def grade(
    inbox: Path, time_limit: float = 300, skipped: Collection[Path] = ()
) -> dict[Student, list[Result]]:
    """Each student's results: one for each lesson in each of their files."""
    check_number("The time limit", time_limit, above=0)
    files = files_in(inbox, skipped)
    if not files:
        raise FileNotFoundError(f"There are no notebooks in {inbox}. Put the submissions there.")
    readings = [read(file) for file in files]
    held = {file.path: set(lessons) for file, (lessons, _) in zip(files, readings, strict=True)}
    owners = students_of(held)

    kernels = max(1, min(joblib.cpu_count(), psutil.virtual_memory().available // KERNEL_BYTES))
    jobs = (
        joblib.delayed(results_of)(file, *reading, time_limit)
        for file, reading in zip(files, readings, strict=True)
    )
    marked = joblib.Parallel(kernels, backend="threading", batch_size=1, return_as="generator")(
        jobs
    )
    by_student: dict[Student, list[Result]] = {}
    for results in tqdm(marked, total=len(files), unit="file"):
        by_student.setdefault(owners[results[0].file], []).extend(results)
    return dict(sorted(by_student.items(), key=lambda item: (item[0].name.casefold(), item[0].id)))
