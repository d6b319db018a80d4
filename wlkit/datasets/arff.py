"""Reading Mulan's and MEKA's ARFF files, dense or sparse."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from scipy import sparse

from wlkit._util import limits
from wlkit._util.checks import first_few, warn
from wlkit.datasets import reading

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.+)", re.I)
FIELD = re.compile(rf"(?:^|,)((?:{QUOTED}|[^,])*)")
# To Weka a comma is one more kind of space, a brace stands alone, and % begins a comment.
TOKEN = re.compile(rf"{QUOTED}|[{{}}]|%.*|[^\s,{{}}%]+")
WEIGHT = re.compile(r"(?<=[^\s,])[\s,]*\{\s*[\d.]+\s*\}$")
NUMERIC = ("numeric", "real", "integer")
YES_OR_NO = {"0": 0, "1": 1, "-1": 0, "no": 0, "yes": 1, "false": 0, "true": 1, "n": 0, "y": 1}
YES_OR_NO |= {"+1": 1, "0.0": 0, "1.0": 1}


@dataclass(frozen=True)
class Attribute:
    name: str
    values: dict[str, int] | None = None  # of a nominal attribute, with their positions
    usable: bool = True  # strings and dates are not

    def number(self, field: str) -> float:
        """A nominal value is given as its position."""
        if field == "?":
            return np.nan
        if not self.usable:
            return 0.0
        return float(_unquote(field)) if self.values is None else self.values[_unquote(field)]


def read_mulan(paths: Sequence[Path]) -> tuple[Any, pd.DataFrame]:
    """Features and labels from the ARFF files, one under another, and the XML file given last."""
    return read_arff(paths[:-1], paths[-1])


def read_arff(
    paths: Sequence[Path],
    labels: Path | int | None,
    encoding: str | None = None,
    weak: bool = False,
) -> tuple[Any, pd.DataFrame]:
    """`labels` is an XML file, or counts the first (if negative, the last) attributes.

    With `weak`, they are given as weak labels, in which a ? is unknown.
    """
    parts = [_parse(_text_of(path, encoding)) for path in paths]
    (relation, attributes, _), blocks = parts[0], [part[2] for part in parts]
    table = sparse.vstack(blocks, "csc") if sparse.issparse(blocks[0]) else np.vstack(blocks)
    is_label = _find_labels([attribute.name for attribute in attributes], relation, labels)
    limits.check_shape(table.shape[0], int(is_label.sum()))
    Y = {
        attributes[j].name: _label(attributes[j], table[:, [j]], weak)
        for j in np.flatnonzero(is_label)
    }
    features = [attributes[j] for j in np.flatnonzero(~is_label)]
    return _features(features, table[:, ~is_label]), pd.DataFrame(Y)


def _text_of(path: Path, encoding: str | None) -> str:
    return reading.decode(reading.read_bytes(path), encoding).text


def _parse(text: str) -> tuple[str, list[Attribute], Any]:
    numbered = enumerate((line.strip() for line in re.split(r"\r\n?|\n", text)), 1)
    lines = ((number, line) for number, line in numbered if line.strip(", ") and line[0] != "%")
    relation = ""
    attributes: list[Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            return relation, attributes, _rows(list(lines), attributes)
        if line.lower().startswith("@relation"):
            relation = line
        elif attribute := _attribute(line):
            attributes.append(attribute)
        else:
            raise ValueError(
                f"Line {number} is not an ARFF declaration: {line[:60]!r}. Correct it."
            )
    raise ValueError("It has no @data line. Check that it is a whole ARFF file.")


def _attribute(line: str) -> Attribute | None:
    if not (match := ATTRIBUTE.match(line)):
        return None
    name, kind = _unquote(match[1]), match[2]
    if kind.startswith("{") and "}" in kind:
        tokens = _tokens(kind)
        listed = tokens[1 : tokens.index("}")] if "}" in tokens else []
        if "," in kind and "%" not in kind[kind.index("}") :]:  # then a value may hold a space
            listed = [*filter(None, _fields(kind[1 : kind.rindex("}")]))]
        values = dict.fromkeys(map(_unquote, listed))
        return Attribute(name, {value: position for position, value in enumerate(values)})
    if kind.lower().startswith((*NUMERIC, "string", "date")):
        return Attribute(name, usable=kind.lower().startswith(NUMERIC))
    return None


def _rows(lines: list[tuple[int, str]], attributes: list[Attribute]) -> Any:
    if not lines:
        raise ValueError("It has no rows under @data. Check that it is a whole ARFF file.")
    limits.check_limit(len(lines), limits.ROWS, "rows")
    rows = [np.array(_row(*line, attributes)).reshape(-1, 2) for line in lines]
    if any(line.endswith("}") and WEIGHT.search(line[-40:]) for _, line in lines):
        warn("Some rows have a weight, such as {5}. It is ignored, so every row counts alike.")
    columns, values = np.concatenate(rows).T
    starts, shape = np.cumsum([0, *map(len, rows)]), (len(rows), len(attributes))
    with np.errstate(over="ignore"):
        table = sparse.csr_matrix((values.astype(np.float32), columns.astype(int), starts), shape)
    return table if lines[0][1].startswith("{") else table.toarray()


def _row(number: int, line: str, attributes: list[Attribute]) -> list[tuple[int, float]]:
    """Most rows are fields between commas, which is quick to read. Any other is read as by Weka."""
    try:
        return list(_entries(number, line, attributes))
    except ValueError as error:
        tokens = _tokens(line)
        if tokens[-3:-2] == ["{"] and tokens[-1] == "}" and len(tokens) > 3:
            tokens = tokens[:-3]  # the row's weight
        tidy = ",".join(tokens)
        if tokens[:1] == ["{"] and tokens[-1] == "}" and len(tokens) % 2 == 0:
            pairs = zip(tokens[1:-1:2], tokens[2:-1:2], strict=True)
            tidy = "{" + ",".join(map(" ".join, pairs)) + "}"
        try:
            return list(_entries(number, tidy, attributes))
        except ValueError:
            raise error from None


def _entries(number: int, line: str, attributes: list[Attribute]) -> Iterator[tuple[int, float]]:
    pairs: list[Any]
    if line.startswith("{") and line.endswith("}"):
        pairs = [field.split(maxsplit=1) for field in _fields(line[1:-1]) if field]
    elif len(pairs := list(enumerate(_fields(line)))) != len(attributes):
        raise ValueError(
            f"Line {number} has {len(pairs):,} values for {len(attributes):,} attributes. "
            "Correct or remove it."
        )
    seen = set()
    for pair in pairs:
        try:
            column, field = int(pair[0]), pair[1]
            if column < 0 or column in seen:
                raise IndexError(column)
            seen.add(column)
            yield column, attributes[column].number(field)
        except (ValueError, LookupError):
            raise ValueError(
                f"Line {number} has {' '.join(map(str, pair))[:60]!r} (attribute and value, "
                "counting from 0), which the declarations do not allow. Correct it."
            ) from None


def _find_labels(names: list[str], relation: str, labels: Path | int | None) -> np.ndarray:
    if len(set(names)) < len(names):
        twice = pd.Index(names)[pd.Index(names).duplicated()].tolist()
        raise ValueError(f"More than one attribute is named {first_few(twice)}. Rename them.")
    if isinstance(labels, Path):
        try:
            elements = ElementTree.parse(labels).iter()
        except (ElementTree.ParseError, LookupError) as error:
            raise ValueError(f"{labels.name} is not valid XML ({error}). Correct it.") from None
        wanted = {_unescape(e.attrib["name"]) for e in elements if "name" in e.attrib}
        if unknown := sorted(wanted.difference(names)):
            raise ValueError(
                f"{labels.name} names labels that are not attributes: {first_few(unknown)}. "
                "Give the right XML file as labels=."
            )
        is_label = np.array([name in wanted for name in names], bool)
    else:
        if labels is None and not (match := re.search(r"-C\s+(-?\d{1,9})", relation)):
            raise ValueError(
                "Nothing says which attributes are labels. Put Mulan's XML file beside it, or "
                "give labels=6 for the first six, or labels=-6 for the last six."
            )
        count = int(match[1]) if labels is None and match else labels or 0
        is_label = np.zeros(len(names), bool)
        is_label[slice(count) if count >= 0 else slice(count, None)] = True
    if is_label.all() or not is_label.any():
        raise ValueError(
            f"{is_label.sum()} of its {len(names)} attributes would be labels. Check labels=."
        )
    return is_label


def _label(attribute: Attribute, column: Any, weak: bool) -> np.ndarray:
    values = np.ravel(column.toarray() if sparse.issparse(column) else column)
    is_given = ~np.isnan(values)
    if not (weak or is_given.all()):
        raise ValueError(
            f"Row {is_given.argmin() + 1} has no value for the label {attribute.name!r}, so these "
            "are weak labels. Give weak=True, to read each ? as unknown."
        )
    codes, places = np.unique(values[is_given], return_inverse=True)
    declared = list(attribute.values or ())
    used = [declared[int(code)] if declared else f"{code:g}" for code in codes]
    allowed = declared or used
    is_yes_or_no = all(value.lower() in YES_OR_NO for value in allowed)
    if not attribute.usable or not is_yes_or_no or {"-1", "0"} <= set(used):
        raise ValueError(
            f"The target {attribute.name!r} takes the values {first_few(allowed)}, so the data is "
            "multi-target, not multi-label. Recode each target as 0 or 1, or check labels=."
        )
    answers = np.array([YES_OR_NO[value.lower()] for value in used], np.int8)[places]
    label = np.zeros(len(values), np.int8)
    label[is_given] = 2 * answers - 1 if weak else answers
    return label


def _features(attributes: list[Attribute], table: Any) -> Any:
    """A nominal attribute with more than two values becomes a column for each, in its place."""
    if unusable := [attribute.name for attribute in attributes if not attribute.usable]:
        warn(f"Strings and dates are left out: {first_few(unusable)}.")
    if len(unusable) == len(attributes):
        raise ValueError("It has no numeric or nominal features. Save it as CSV for read_table.")
    if unusable or any(len(attribute.values or ()) > 2 for attribute in attributes):
        columns, blocks = sparse.csc_matrix(table), []
        for j, attribute in enumerate(attributes):
            if (width := len(attribute.values or ())) > 2:
                codes = columns[:, [j]].toarray().ravel()
                rows = np.flatnonzero(~np.isnan(codes))
                ones = (np.ones(len(rows)), (rows, codes[rows].astype(int)))
                blocks.append(sparse.csc_matrix(ones, (len(codes), width)))
            elif attribute.usable:
                blocks.append(columns[:, [j]])
        wide = sparse.hstack(blocks, dtype=np.float32)
        table = wide if sparse.issparse(table) else wide.toarray()
    return table.tocsr() if sparse.issparse(table) else table


def _tokens(line: str) -> list[str]:
    return [token for token in TOKEN.findall(line) if token[0] != "%"]


def _fields(line: str) -> list[str]:
    fields = FIELD.findall(line) if "'" in line or '"' in line else line.split(",")
    return [field.strip() for field in fields]


def _unquote(field: str) -> str:
    quoted = len(field) > 1 and field[0] == field[-1] and field[0] in "'\""
    return _unescape(field[1:-1] if quoted else field)


def _unescape(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name) if "\\" in name else name
