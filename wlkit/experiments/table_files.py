"""A table for reading, written as CSV, Markdown or LaTeX. Names in it stay text."""

import re
from pathlib import Path

import pandas as pd

from wlkit._util.files import replacing
from wlkit.datasets.tables.writer import disarmed

SUFFIXES = (".csv", ".md", ".tex")
LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "•": r"$\bullet$", "◦": r"$\circ$"}
    | {"α": r"$\alpha$", "β": r"$\beta$", "Δ": r"$\Delta$", "λ": r"$\lambda$", "τ": r"$\tau$"}
)
MARKDOWN = re.compile(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])")  # _ inside a word is safe


def write(shown: pd.DataFrame, path: Path) -> None:
    """Write in the format that the suffix names."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"Cannot write {path.name}. End its name in {', '.join(SUFFIXES)}.")
    text = {".csv": csv, ".md": markdown, ".tex": latex}[suffix](shown)
    with replacing(path) as scratch:
        # Excel needs the byte-order mark to read ± in a CSV file.
        scratch.write_text(text, encoding="utf-8-sig" if suffix == ".csv" else "utf-8")


def csv(shown: pd.DataFrame) -> str:
    return shown.map(disarmed).to_csv(index=False, lineterminator="\n")


def markdown(shown: pd.DataFrame) -> str:
    def escaped(cell: object) -> str:
        return MARKDOWN.sub(r"\\\g<0>", " ".join(str(cell).split()))

    table = shown.map(escaped).to_markdown(index=False, disable_numparse=True)
    return f"{escaped(shown.attrs['caption'])}\n\n{table}\n"


def latex(shown: pd.DataFrame) -> str:
    """A `longtable`, since a table can run over several pages."""

    def escaped(cell: object) -> str:
        return " ".join(str(cell).split()).translate(LATEX)

    style = shown.style.hide().format(escaped).format_index(escaped, axis="columns")
    return style.to_latex(environment="longtable", caption=escaped(shown.attrs["caption"]))
