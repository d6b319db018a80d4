"""Run one submission's cells in this process, marking as it goes. `grading` starts it.

Its arguments are a JSON file of `cells` and `exercises`, and a file for its progress.
"""

import json
import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

from wlkit.course.marking import mark


def run(cells: list[str], exercises: list[str], progress: Path) -> None:
    """An exercise earns its mark if its variable is right after any cell."""
    shell, waiting = InteractiveShell.instance(), list(exercises)
    with progress.open("a", encoding="utf-8") as log:
        for number, cell in enumerate(cells, 1):
            print("cell", number, file=log, flush=True)
            shell.run_cell(cell, silent=True)  # a cell that raises does not stop the next
            for name in [name for name in waiting if name in shell.user_ns]:
                if mark(name, shell.user_ns[name]):
                    print("right", name, file=log, flush=True)
                    waiting.remove(name)
            if not waiting:
                break
        print("finished", file=log, flush=True)


if __name__ == "__main__":
    run(**json.loads(Path(sys.argv[1]).read_bytes()), progress=Path(sys.argv[2]))
