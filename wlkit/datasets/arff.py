"""Reading Mulan's ARFF files, dense or sparse, whose labels are named in an XML file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from scipy import sparse

ATTRIBUTE = re.compile(r"""@attribute\s+(?:'((?:\\.|[^'])*)'|"((?:\\.|[^"])*)"|(\S+))""", re.I)


def read_mulan(paths: Sequence[Path]) -> tuple[Any, pd.DataFrame]:
    """Features and labels from the ARFF files, one under another, and the XML file given last."""
    *parts, xml = paths
    elements = ElementTree.parse(xml).iter()
    labels = {_unescape(e.attrib["name"]) for e in elements if "name" in e.attrib}
    tables = [_read_arff(path) for path in parts]
    names, blocks = tables[0][0], [block for _, block in tables]
    values = sparse.vstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)

    is_label = np.array([name in labels for name in names])
    Y = sparse.csr_matrix(values[:, is_label]).toarray()
    return values[:, ~is_label], pd.DataFrame(Y, columns=[name for name in names if name in labels])


def _read_arff(path: Path) -> tuple[list[str], Any]:
    """The attributes' names and their values, all of which must be numbers."""
    lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    lines = [line for line in lines if line and not line.startswith("%")]
    start = next(i for i, line in enumerate(lines) if line.lower() == "@data")
    matches = filter(None, map(ATTRIBUTE.match, lines[:start]))
    names, rows = [_unescape(m[1] or m[2] or m[3]) for m in matches], lines[start + 1 :]
    if not rows[0].startswith("{"):
        return names, np.loadtxt(rows, delimiter=",", dtype=np.float32, ndmin=2)

    pairs = [np.array(row.strip("{}").replace(",", " ").split(), np.float32) for row in rows]
    columns, values = np.concatenate(pairs).reshape(-1, 2).T
    starts = np.cumsum([0] + [len(row) // 2 for row in pairs])
    return names, sparse.csr_matrix((values, columns.astype(int), starts), (len(rows), len(names)))


def _unescape(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name)
