"""Signs that a table was not read as it was meant."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

import pandas as pd

from wlkit._util.checks import first_few, warn
from wlkit.datasets.tables.headers import as_string, fold
from wlkit.datasets.tables.layouts import AGAINST, NO, YES

WESTERN = "\x80-\x9f¡-ÿŒœŠšŸŽžƒˆ˜†‡‰‹›€™‚„"  # what Windows-1252 makes of other scripts' bytes
GARBLED = re.compile(
    "|".join(
        [
            f"[{WESTERN}]{{3}}",
            rf"(?<!\S)[{WESTERN}]{{2}}(?!\S)",  # a word with no plain letter
            r"[^\W\d][¡-©¬-³µ¶¸¹¼-¿ƒˆ˜†‡‰][^\W\d]|[¡-©¬-¹¼-¿]{2}|´[À-ÿ]",  # a sign inside a word
            f"[ÃÐ][{WESTERN}]|â€",  # UTF-8, in a file that is not all UTF-8
        ]
    )
)
VERDICTS = {"sure", "verdict", "confidence", "present", "answer", "correct", "verified"}
SAMPLE = 2000


def doubt_letters(texts: Iterable[Any], encoding: str | None) -> None:
    """`encoding` is the one that was guessed, if any was."""
    if encoding is None or encoding.startswith(("utf", "ascii")):
        return
    odd = [text[:30] for text in texts if isinstance(text, str) and not text.isascii()]
    if encoding in ("cp1252", "windows-1252"):  # a few accents are what that is for
        odd = [text for text in odd if GARBLED.search(text)]
    if odd:
        warn(
            f"The file was read as {encoding}, which gives {first_few(odd, 3)}. If that is "
            "garbled, give its encoding, such as encoding='cp1251' or 'gbk' (--encoding). If it "
            "mixes UTF-8 with another, correct it and save it as UTF-8."
        )


def words_of(X: pd.DataFrame, weak: pd.DataFrame) -> list[Any]:
    """The labels, the columns' names, and a sample of the text."""
    columns = (column for _, column in X.items() if column.dtype == "string")
    return [*weak, *X, *(cell for column in columns for cell in islice(column, SAMPLE))]


def doubt_repeats(X: pd.DataFrame) -> None:
    """Whole sentences that repeat are probably one item, with a row for each tag."""
    texts = [name for name, column in X.items() if column.dtype == "string"]
    sample = X[:SAMPLE]
    for name in texts:
        if sample[name].str.count(" ").fillna(0).median() >= 3 and sample.duplicated().mean() > 0.2:
            warn(
                "Many rows repeat another's features. If they are one item with a row for each "
                f"tag, give id={name!r} (--id) to merge them."
            )
            return


def doubt_verdicts(X: pd.DataFrame) -> None:
    """A column that says whether each tag holds must not pass for a feature."""
    for name in (name for name in X if fold(name) in VERDICTS):
        answers = set(map(fold, map(as_string, X[name].dropna().unique())))
        if answers <= YES | NO | AGAINST and answers - YES:
            warn(
                f"Column {name!r} is read as a feature, so every tag counts as present. If it says "
                f"whether the tag holds, give verdict={name!r} (--verdict); if not, name its kind."
            )
