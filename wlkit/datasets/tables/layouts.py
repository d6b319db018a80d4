"""Where a table keeps its tags: in one column, in a column for each label, or beside a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import first_few, warn
from wlkit.datasets.tables.headers import as_string, fold
from wlkit.datasets.tables.numbers import GAPS
from wlkit.datasets.tables.tags import split_tags, weak_labels
from wlkit.labels import ABSENT, PRESENT, UNKNOWN
from wlkit.labels.tags import doubt_labels

YES = {"1", "1.0", "1,0", "+1", "yes", "y", "true", "t", "x", "×", "✓", "✔", "☑", "✅"}
NO = {"0", "0.0", "0,0", "no", "n", "false", "f", "☐"}
YES |= {"present", "accept", "positive", "ja", "wahr", "oui", "vrai", "sí", "si", "sim", "是"}
NO |= {"absent", "reject", "negative", "nein", "falsch", "non", "faux", "não", "否"}
AGAINST = {"-1", "-1.0", "-1,0"}  # as wlkit itself writes an absent label
UNSURE = GAPS | {"ignore", "skip", "unknown", "unsure", "maybe"}


@dataclass(frozen=True)
class Layout:
    """The arguments of `read_table` that name the tags. A list names a column for each label."""

    present: Any
    absent: Any
    verdict: Any
    separators: str

    def __post_init__(self) -> None:
        if self.verdict is not None and (
            self.present is None or _is_list(self.present) or self.absent is not None
        ):
            raise ValueError("With verdict, name the one column of tags as present, and no absent.")
        if any(_is_list(names) and not len(names) for names in (self.present, self.absent)):
            raise ValueError("A list of the labels' columns is empty. Name them, or leave it out.")

    @property
    def columns(self) -> list[Any]:
        """A label's column may be in both lists, and any other is named once."""
        present, absent = (_listed(names) for names in (self.present, self.absent))
        if _is_list(self.present) and _is_list(self.absent):
            absent = [name for name in absent if fold(name) not in map(fold, present)]
        return [*present, *absent, *_listed(self.verdict)]

    def read(
        self, cells: pd.DataFrame, position: np.ndarray, index: pd.Index, labels: Any
    ) -> pd.DataFrame:
        """`position` says which of the items in `index` each row of `cells` is about."""
        named = {fold(name): name for name in cells}
        known = set(map(fold, labels or ()))
        tags: dict[int, list[tuple[int, Any]]] = {PRESENT: [], ABSENT: []}
        by_column = []
        for role, names in ((PRESENT, self.present), (ABSENT, self.absent)):
            if _is_list(names):
                for name in (named[fold(name)] for name in names):
                    by_column.append(name)
                    kinds = self._of_a_labels_column(cells[name], role)
                    for kind in (PRESENT, ABSENT):
                        tags[kind] += [(item, name) for item in position[kinds == kind].tolist()]
            elif names is not None:
                kinds = np.full(len(cells), role)
                if self.verdict is not None:
                    kinds = marks(cells[named[fold(self.verdict)]], no=ABSENT)
                split = self._split(cells[named[fold(names)]], known)
                for item, kind, cell in zip(position.tolist(), kinds.tolist(), split, strict=True):
                    if kind != UNKNOWN:
                        tags[kind] += [(item, tag) for tag in cell]

        if self.columns and labels is None and not any(tags.values()):
            raise ValueError("Every cell of tags is empty. Check that you named the right column.")
        if labels is not None or not self.columns:
            return weak_labels(tags, index, labels)
        if by_column:  # a label's column counts though it is never ticked, and keeps its place
            others = sorted({tag for pairs in tags.values() for _, tag in pairs} - {*by_column})
            names = {fold(name): name for name in reversed([*by_column, *others])}
            order = dict.fromkeys(map(fold, [*by_column, *others]))
            return weak_labels(tags, index, [names[key] for key in order])
        weak = weak_labels(tags, index, None)
        self._doubt(weak.columns.tolist())
        return weak

    def _split(self, column: pd.Series, known: set[str]) -> Iterator[list[str]]:
        seen: dict[str, list[str]] = {}  # most cells repeat another
        for row, cell in zip(column.index, column.tolist(), strict=True):
            try:
                if not isinstance(cell, str):
                    yield split_tags(cell, self.separators, known)
                    continue
                if cell not in seen:
                    seen[cell] = split_tags(cell, self.separators, known)
                yield seen[cell]
            except ValueError as error:
                raise ValueError(f"Row {row}, column {column.name!r}: {error}") from None

    def _of_a_labels_column(self, column: pd.Series, role: int) -> np.ndarray:
        """A tick gives the role. A 0 says nothing, unless the column is in both lists."""
        lists = [names for names in (self.present, self.absent) if _is_list(names)]
        if sum(fold(column.name) in map(fold, names) for names in lists) == 2:
            return marks(column, no=ABSENT)
        kinds = marks(column, no=UNKNOWN)
        return kinds if role == PRESENT else ABSENT * np.abs(kinds)

    def _doubt(self, labels: list[str]) -> None:
        if set(map(fold, labels)) <= YES | NO | AGAINST and self.verdict is None:
            warn(
                f"The labels are {first_few(labels)}, so this column may be one label's yes and "
                "no. If so, name every label's column in a list, such as present=['dent', "
                "'scratch'] (--present-columns); or give it as verdict= (--verdict)."
            )
        remedy = "If they are, give tag_separators={} (--tag-separators); if not, list the labels."
        doubt_labels(labels, remedy, self.separators)


def marks(column: pd.Series, no: int) -> np.ndarray:
    """1 for a yes or the column's own name, `no` for a no, -1 for -1, and 0 for a gap."""
    codes, words = pd.factorize(column.map(as_string).to_numpy(object))
    meanings = dict.fromkeys(UNSURE, UNKNOWN) | dict.fromkeys(AGAINST, ABSENT)
    meanings |= dict.fromkeys(NO, no) | dict.fromkeys(YES, PRESENT)
    meanings.setdefault(fold(column.name), PRESENT)
    for code, word in enumerate(words):
        if fold(word) not in meanings:
            raise ValueError(
                f"Row {column.index[np.argmax(codes == code)]} has {word[:60]!r} in column "
                f"{column.name!r}, which should hold yes or no: 1 and 0, x and blank, or the like. "
                "Correct it. If that is a column of tags, give its name alone, and not in a list."
            )
    return np.array([meanings[fold(word)] for word in words], np.int8)[codes]


def _is_list(names: Any) -> bool:
    return pd.api.types.is_list_like(names)


def _listed(names: Any) -> Sequence[Any]:
    if names is None:
        return []
    return list(names) if _is_list(names) else [names]
