"""A table for reading, written as CSV, Markdown or LaTeX. Names in it stay text."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from wlkit._util.files import replacing
from wlkit.datasets.tables.writer import disarmed

SUFFIXES = (".csv", ".md", ".tex")
LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "•": r"$\bullet$", "◦": r"$\circ$", "↑": r"$\uparrow$", "↓": r"$\downarrow$"}
    | {"α": r"$\alpha$", "β": r"$\beta$", "Δ": r"$\Delta$", "λ": r"$\lambda$", "τ": r"$\tau$"}
)
BOLD = re.compile(r"\*\*(\d\.\d{3}(?: ± \d\.\d{3})?)\*\*(.*)")  # a figure, and what follows it
MOST_ROWS_ON_A_PAGE = 45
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
    plain = shown.map(lambda cell: BOLD.sub(r"\1\2", cell) if isinstance(cell, str) else cell)
    return plain.map(disarmed).rename(columns=disarmed).to_csv(index=False, lineterminator="\n")


def markdown(shown: pd.DataFrame) -> str:
    table = shown.map(_in_markdown).rename(columns=_in_markdown)
    text = table.to_markdown(index=False, disable_numparse=True)
    return f"{_in_markdown(shown.attrs['caption'])}\n\n{text}\n"


def latex(shown: pd.DataFrame) -> str:
    """A `longtable`, since a table can run over several pages."""
    if shown.attrs.get("has_sections"):
        return _booktabs(shown)
    style = shown.style.hide().format(_in_latex).format_index(_in_latex, axis="columns")
    return style.to_latex(environment="longtable", caption=_in_latex(shown.attrs["caption"]))


def _booktabs(shown: pd.DataFrame) -> str:
    """The first column divides the rows into sections. Those that fill a page start a new table."""

    def line(cells: Iterable[object]) -> str:
        return " & ".join(map(_in_latex, cells)) + r" \\"

    width, sections = shown.shape[1] - 1, []
    for heading, rows in shown.groupby(shown.iloc[:, 0], sort=False):
        title = rf"\multicolumn{{{width}}}{{l}}{{\emph{{{_in_latex(heading)}}}}} \\"
        *figures, ranks, counts = map(line, rows.to_numpy()[:, 1:])
        sections.append([r"\midrule", title, *figures, r"\addlinespace", ranks, counts])

    lines, each = (
        [r"% Needs \usepackage{booktabs, graphicx}"],
        max(1, MOST_ROWS_ON_A_PAGE // len(sections[0])),
    )
    for start in range(0, len(sections), each):
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_in_latex(shown.attrs['caption'])}}}",
        ]
        lines += [
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        ]
        lines += [rf"\begin{{tabular}}{{{'l' * width}}}", r"\toprule", line(shown.columns[1:])]
        lines += [row for section in sections[start : start + each] for row in section]
        lines += [r"\bottomrule", r"\end{tabular}}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _in_markdown(cell: object) -> str:
    text = " ".join(str(cell).split())
    if found := BOLD.fullmatch(text):
        return f"**{found[1]}** {_in_markdown(found[2])}".strip()
    return MARKDOWN.sub(r"\\\g<0>", text)


def _in_latex(cell: object) -> str:
    text = " ".join(str(cell).split())
    if found := BOLD.fullmatch(text):
        return rf"\textbf{{\boldmath {_in_latex(found[1])}}} {_in_latex(found[2])}".strip()
    return text.translate(LATEX)
