"""How fast is a table read, beside pandas? How does that grow?

Times are the least of five rounds. Memory is a fresh process's peak beyond its imports. Fails
outside the limits below. About a minute.
"""

import multiprocessing
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlkit import datasets
from wlkit._util.memory import peak_bytes

ROWS, COLUMNS = 10_000, 50
MOST_SLOWER = 10
# With five columns, checking each row in Python outweighs the cells, and pandas reads ISO in C.
MOST_SLOWER_IF_NARROW = 30
MOST_GROWTH = 16  # for ten times the rows, whose cells no longer fit the processor's cache
DATES = {"ISO dates": "%Y-%m-%d %H:%M:%S", "day-first dates": "%d/%m/%Y %H:%M"}


def numbers(path: Path, rows: int, columns: int = COLUMNS) -> Path:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, columns)).round(4)).add_prefix("x")
    table.assign(tag=rng.choice(list("abcde"), rows)).to_csv(path, index=False)
    return path


def dated(path: Path, form: str) -> Path:
    table = pd.read_csv(numbers(path, 5 * ROWS, 3))
    table["when"] = pd.date_range("2020-01-01", periods=len(table), freq="37min").strftime(form)
    table.to_csv(path, index=False)
    return path


def read(path: Path) -> None:
    datasets.read_table(path, present="tag")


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

    others: dict[str, Any] = {"200 × 5,000": (numbers(folder / "wide.csv", 200, 5000), pd.read_csv)}
    for name, form in DATES.items():
        peer = partial(pd.read_csv, parse_dates=["when"], dayfirst=form.startswith("%d"))
        others[name] = dated(folder / f"{name}.csv", form), peer
    for name, (path, peer) in others.items():
        ours = least(read, path)
        slower = ours / least(peer, path)
        print(f"{name}: {ours:.2f} s, which is {slower:.1f} times pandas.read_csv")
        failures.append(slower > (MOST_SLOWER_IF_NARROW if name == "ISO dates" else MOST_SLOWER))
    return sum(failures)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
