"""Marking a class's notebooks. Each runs in a kernel that is kept in a folder of its own."""

from collections.abc import Collection, Mapping
from pathlib import Path

import joblib
import psutil
from tqdm import tqdm

from wlkit.course.grading.inbox import File, files_in
from wlkit.course.grading.kernel import Workspace
from wlkit.course.grading.results import Result, read, results_of
from wlkit.course.grading.students import Student, as_handed_in, students_of

KERNEL_BYTES = 2**30


def collect(inbox: Path, skipped: Collection[Path] = ()) -> dict[Student, list[File]]:
    """Each student's files. Nothing is run."""
    files = files_in(inbox, skipped)
    if not files:
        raise FileNotFoundError(f"There are no notebooks in {inbox}. Put the submissions there.")
    owners = students_of({file.path: set(read(file)[0]) for file in files})
    submissions: dict[Student, list[File]] = {}
    for file in files:
        submissions.setdefault(owners[file.path], []).append(file)
    return submissions


def grade(
    submissions: Mapping[Student, list[File]], sandbox: str | None, time_limit: float = 300
) -> dict[Student, list[Result]]:
    """Each student's results: one for each lesson in each of their files.

    `sandbox` is from `confinement.choose_sandbox`. With None, notebooks have the caller's rights.
    """
    owners, jobs = [], []
    for student, files in submissions.items():
        beside = {as_handed_in(f.path): f.content for f in files if f.content is not None}
        has_a_notebook = any(file.cells for file in files)
        for file in files:
            if file.content is None or not has_a_notebook:
                workspace = Workspace(sandbox, beside, as_handed_in(file.path).rpartition("/")[0])
                owners.append(student)
                jobs.append(joblib.delayed(results_of)(file, *read(file), workspace, time_limit))

    kernels = max(1, min(joblib.cpu_count(), psutil.virtual_memory().available // KERNEL_BYTES))
    parallel = joblib.Parallel(kernels, backend="threading", batch_size=1, return_as="generator")
    by_student: dict[Student, list[Result]] = {}
    finished = tqdm(parallel(jobs), total=len(jobs), unit="file")
    for student, results in zip(owners, finished, strict=True):
        by_student.setdefault(student, []).extend(results)
    return dict(sorted(by_student.items(), key=lambda item: (item[0].name.casefold(), item[0].id)))
