"""How fast is a table read, beside pandas? How does that grow, and how soon is too much refused?

Times are the least of five rounds. Memory is a fresh process's peak beyond its imports. Fails
outside the limits below. About a minute.
"""

import multiprocessing
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlkit import datasets
from wlkit.experiments.papers.memory import peak_bytes

ROWS, COLUMNS = 10_000, 50
MOST_SLOWER, MOST_GROWTH, MOST_SECONDS, MOST_MEGABYTES = 10, 12, 2, 300
ARFF = b"@relation 'r -C 1'\n@attribute y {0,1}\n@attribute x real\n@data\n"
TOO_LONG = {  # a header, and a row that is repeated six million times
    "short.csv": (b"x,tag\n", b"1,a\n"),
    "quoted.csv": (b"x,tag\n", b'"a longer line of text, which makes the file 400 MB in all",a\n'),
    "lines.jsonl": (b"", b'{"x": 1, "tag": "a"}\n'),
    "rows.arff": (ARFF, b"1,2\n"),
    "rows.svm": (b"", b"1 1:2\n"),
}


def numbers(path: Path, rows: int) -> Path:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, COLUMNS)).round(4)).add_prefix("x")
    table.assign(tag=rng.choice(list("abcde"), rows)).to_csv(path, index=False)
    return path


def read(path: Path) -> None:
    if path.suffix in (".arff", ".svm"):
        datasets.read(path)
    else:
        datasets.read_table(path, present="tag")


def refuse(path: Path) -> None:
    with suppress(ValueError):
        read(path)
        raise AssertionError(f"{path.name} was not refused")


def cost_here(work: Callable[..., Any], *arguments: Any) -> tuple[float, float]:
    before, start = peak_bytes(), time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start, (peak_bytes() - before) / 1e6


def cost(work: Callable[..., Any], *arguments: Any) -> tuple[float, float]:
    """Seconds and megabytes."""
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        return fresh.apply(cost_here, (work, *arguments))


def least(work: Callable[[Path], Any], path: Path) -> float:
    return min(timeit.repeat(lambda: work(path), "import gc; gc.enable()", number=1, repeat=5))


def main(folder: Path) -> int:
    small, large = numbers(folder / "a.csv", ROWS), numbers(folder / "b.csv", 10 * ROWS)
    memory = cost(read, large)[1] / cost(read, small)[1]
    ours = least(read, small)
    slower, growth = ours / least(pd.read_csv, small), least(read, large) / ours
    print(f"{ROWS:,} × {COLUMNS}: {ours:.2f} s, which is {slower:.1f} times pandas.read_csv")
    print(f"ten times the rows: {growth:.1f} times the time, and {memory:.1f} times the memory")
    failures = [slower > MOST_SLOWER, growth > MOST_GROWTH, memory > MOST_GROWTH]

    for name, (header, row) in TOO_LONG.items():
        with (folder / name).open("wb") as file:
            file.writelines([header, *[row * 100_000] * 60])
        seconds, megabytes = cost(refuse, folder / name)
        print(f"{name} is refused in {seconds:.2f} s and {megabytes:.0f} MB")
        failures.append(seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES)
    return sum(failures)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
