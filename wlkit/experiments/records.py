"""The figures that the papers published, and the runs that this project has recorded."""

import json
import os
import platform
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from wlkit import __version__
from wlkit._util.checks import check_choice
from wlkit._util.files import DATA, replacing

FORMAT_VERSION = 1


def published() -> pd.DataFrame:
    """The papers' result tables, with one figure in each row."""
    return pd.read_csv(DATA / "published.csv")


def published_later() -> pd.DataFrame:
    """The later methods' figures, each with its source and the paper whose protocol it follows."""
    return pd.read_csv(DATA / "published-later.csv")


def recorded(name: str, history: bool = False) -> pd.DataFrame:
    """One of our recorded runs. Its `attrs` give the command and the hardware.

    For a run on images, `history=True` gives a row for each epoch in place of the results.
    """
    paths = {path.stem: path for path in DATA.glob("results/*.csv")}
    paths |= {path.parent.name: path for path in DATA.glob("results/*/results.csv")}
    check_choice("name", name, sorted(paths))
    results = read(paths[name])
    if not history:
        return results
    if not (file := paths[name].with_name("history.csv")).exists():
        raise ValueError(f"{name} has no history. Leave out history=True.")
    epochs = pd.read_csv(file)
    epochs.attrs = results.attrs
    return epochs


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype={"table": str})
    table.attrs = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    return table


def write(table: pd.DataFrame, path: Path, command: str, **notes: Any) -> None:
    """Write `table` as CSV, and beside it a JSON file that says how it was made."""
    about = {"format_version": FORMAT_VERSION, "command": command, **notes, **environment()}
    with replacing(path) as scratch:
        table.to_csv(scratch, index=False, float_format="%.5g", lineterminator="\n")
    with replacing(path.with_suffix(".json")) as scratch:
        scratch.write_text(json.dumps(about, indent=2) + "\n", encoding="utf-8")


def device_name(device: Any) -> str:
    kind = torch.device(device).type
    return torch.cuda.get_device_name(device) if kind == "cuda" else kind


def environment() -> dict[str, str]:
    versions = f"Python {platform.python_version()}, torch {torch.__version__}"
    return {
        "hardware": f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}",
        "software": f"wlkit {__version__}, {versions}",
    }
