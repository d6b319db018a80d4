"""Where a table keeps its tags: in one column, in a column for each label, or beside a verdict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import first_few
from wlkit.datasets.tables import label_studio
from wlkit.datasets.tables.cell_text import as_string, fold
from wlkit.datasets.tables.numbers import GAPS
from wlkit.datasets.tables.tags import (
    NO_TAG_WORDS,
    SEPARATORS,
    as_vectors,
    split_column,
    weak_labels,
)
from wlkit.labels import ABSENT, PRESENT, UNKNOWN

YES = {"1", "1.0", "1,0", "+1", "yes", "y", "true", "t", "x", "×", "✓", "✔", "☑", "✅"}
NO = {"0", "0.0", "0,0", "no", "n", "false", "f", "☐"}
YES |= {"present", "accept", "accepted", "positive", "detected"}
NO |= {"absent", "reject", "rejected", "negative", "not detected"}
YES |= {"ja", "wahr", "oui", "vrai", "sí", "si", "sim", "是"}
NO |= {"nein", "falsch", "non", "faux", "não", "否"}
AGAINST = {"-1", "-1.0", "-1,0"}  # as wlkit itself writes an absent label
UNSURE = GAPS | {"ignore", "skip", "unknown", "unsure", "maybe"}
TICKS = YES | NO | AGAINST
VERDICTS = {"present", "absent", "accept", "reject", "accepted", "rejected", "not detected"}
NAMES_A_VERDICT = re.compile(
    r"^(is.?)?(sure|verdict|confidence|presen(t|ce)|answer|correct|verified|detected)$|^occurrence"
)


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
                    kinds = self._read_label_column(cells[name], role)
                    for kind in (PRESENT, ABSENT):
                        tags[kind] += [(item, name) for item in position[kinds == kind].tolist()]
            elif names is not None:
                kinds = np.full(len(cells), role)
                if self.verdict is not None:
                    kinds = marks(cells[named[fold(self.verdict)]], no=ABSENT)
                column = cells[named[fold(names)]]
                if vectors := as_vectors(column, labels):
                    split, places = vectors
                    by_column += places
                else:
                    split = self._split(column, known, label_studio.is_export(cells))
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
        return weak_labels(tags, index, None)

    def words_read_as_no_tag(self, cells: pd.DataFrame, labels: Any) -> list[str]:
        """Such as "None", which may be a label beside "Mild" and "Severe"."""
        of_tags = {fold(name) for name in (self.present, self.absent) if isinstance(name, str)}
        words = NO_TAG_WORDS - set(map(fold, labels or ()))
        texts = {c for n in cells if fold(n) in of_tags for c in cells[n] if isinstance(c, str)}
        return sorted(text for text in texts if fold(text) in words)

    def _split(self, column: pd.Series, known: set[str], is_label_studios: bool) -> list[list[str]]:
        if is_label_studios and self.separators == SEPARATORS:  # its plain cell is one choice
            return split_column(column, "", known)
        split = split_column(column, self.separators, known)
        labels = sorted({tag for tags in split for tag in tags})
        words = set(map(fold, labels))
        are_ticks = words <= TICKS and words != {"x", "y"}
        if labels and are_ticks and not known and not self.verdict:
            raise ValueError(
                f"The labels would be {first_few(labels)}, so column {column.name!r} may be one "
                "label's yes and no. If so, name every label's column in a list, such as "
                "present=['dent', 'scratch'] (--present-columns), or give it as verdict= "
                "(--verdict). If not, list them as labels= (--labels)."
            )
        return split

    def check_no_verdict(self, X: pd.DataFrame) -> None:
        """A column that says whether each tag holds must not pass for a feature."""
        if not isinstance(self.present, str) or self.absent is not None or self.verdict is not None:
            return
        in_words, by_name = [], []
        for name, dtype in X.dtypes.items():
            if dtype == "string" or NAMES_A_VERDICT.search(fold(name)):
                answers = {fold(as_string(cell)) for cell in X[name].dropna().unique()[:20]}
                if answers <= TICKS | UNSURE and answers - YES - GAPS:
                    if NAMES_A_VERDICT.search(fold(name)):
                        by_name.append(name)
                    elif answers & VERDICTS:
                        in_words.append(name)
        if by_name or len(in_words) == 1:  # several such columns are features, such as symptoms
            name = (by_name or in_words)[0]
            raise ValueError(
                f"Column {name!r} may say whether each row's tag holds. If so, give "
                f"verdict={name!r} (--verdict). If it is a feature, give kinds={{{name!r}: "
                "'text'} (--kind)."
            )

    def _read_label_column(self, column: pd.Series, role: int) -> np.ndarray:
        """A tick gives the role. A 0 says nothing, unless the column is in both lists."""
        lists = [names for names in (self.present, self.absent) if _is_list(names)]
        if sum(fold(column.name) in map(fold, names) for names in lists) == 2:
            return marks(column, no=ABSENT)
        kinds = marks(column, no=UNKNOWN)
        return kinds if role == PRESENT else ABSENT * np.abs(kinds)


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
