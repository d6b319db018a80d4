"""Marking a class's notebooks. Each runs in a kernel that is kept in a folder of its own."""

from collections.abc import Collection
from pathlib import Path

import joblib
import psutil
from tqdm import tqdm

from wlkit.course.grading.inbox import File, files_in
from wlkit.course.grading.kernel import Desk
from wlkit.course.grading.results import Result, read, results_of
from wlkit.course.grading.students import Student, as_handed_in, students_of

KERNEL_BYTES = 2**30


def grade(
    inbox: Path, means: str | None, time_limit: float = 300, skipped: Collection[Path] = ()
) -> dict[Student, list[Result]]:
    """Each student's results: one for each lesson in each of their files.

    `means` is from `confinement.choose_means`. With None, the notebooks have the caller's rights.
    """
    files = files_in(inbox, skipped)
    if not files:
        raise FileNotFoundError(f"There are no notebooks in {inbox}. Put the submissions there.")
    readings = {file.path: read(file) for file in files}
    owners = students_of({path: set(lessons) for path, (lessons, _) in readings.items()})
    theirs: dict[Student, list[File]] = {}
    for file in files:
        theirs.setdefault(owners[file.path], []).append(file)

    jobs = []
    for own in theirs.values():
        beside = {as_handed_in(f.path): f.content for f in own if f.content is not None}
        has_a_notebook = any(file.cells for file in own)
        for file in own:
            if file.content is None or not has_a_notebook:
                desk = Desk(means, beside, as_handed_in(file.path).rpartition("/")[0])
                jobs.append(
                    joblib.delayed(results_of)(file, *readings[file.path], desk, time_limit)
                )

    kernels = max(1, min(joblib.cpu_count(), psutil.virtual_memory().available // KERNEL_BYTES))
    parallel = joblib.Parallel(kernels, backend="threading", batch_size=1, return_as="generator")
    by_student: dict[Student, list[Result]] = {}
    for results in tqdm(parallel(jobs), total=len(jobs), unit="file"):
        by_student.setdefault(owners[results[0].file], []).extend(results)
    return dict(sorted(by_student.items(), key=lambda item: (item[0].name.casefold(), item[0].id)))
