"""From tags to a table of weak labels, and doubts about the labels that come out."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wlkit._checks import first_few, warn
from wlkit._encoding import ABSENT, PRESENT

Places = Mapping[int, Iterable[tuple[int, int]]]  # for each kind, pairs of a row and a column
JOINERS = (*",;|#，；、/+&", " and ", " ", "\t", ":", "_", "-")
BRACKETS = ("()", "[]", "{}", "（）")
SCRAP = re.compile(r"""^["'].*[^"']$|^[^"']+"$|^(['"]).*\1$|['"]\s*:|\w\(['"]""")


def build(places: Places, index: Any, names: Sequence[Any]) -> tuple[pd.DataFrame, list[tuple]]:
    """The weak labels, and each row and label that is both present and absent, and so unknown."""
    weak = np.zeros((len(index), len(names)), np.int8)
    present, absent = (
        np.array(list(places.get(kind, ())), int).reshape(-1, 2) for kind in (PRESENT, ABSENT)
    )
    weak[*present.T] = PRESENT
    both = np.unique(absent[weak[*absent.T] == PRESENT], axis=0)
    weak[*absent.T] = ABSENT
    weak[*both.T] = 0
    table = pd.DataFrame(weak, index, list(names), copy=False)
    rows = table.index[both[:, 0]].tolist()
    return table, [(row, names[j]) for row, j in zip(rows, both[:, 1], strict=True)]


def doubt_labels(names: Iterable[Any], remedy: str, already_split: Collection[str] = ()) -> None:
    """Warn if labels look like scraps of a list, or like other labels joined together.

    `remedy` has {} where the joining character goes.
    """
    texts = [name for name in names if isinstance(name, str)]
    if scraps := [name for name in texts if _is_a_scrap(name)]:
        warn(
            f"These labels look like scraps of a list: {first_few(scraps)}. Write each cell as "
            "plain tags or as a whole list, which datasets.read_table takes. If a label has a "
            "comma in it, give that function other tag_separators (--tag-separators)."
        )
        return
    labels = {name.casefold() for name in texts}
    if twins := [name for name in texts if name[-1:] in ".!?:" and name[:-1].casefold() in labels]:
        warn(
            f"These labels differ from another only by a last mark: {first_few(twins)}. Remove it."
        )
    for joiner, pattern in ((" ", r"#\S+( #\S+)+"), ("<>", r"(<[^<>]+>){2,}")):
        if joined := [name for name in texts if re.fullmatch(pattern, name)]:
            advice = remedy.format(repr(joiner))
            warn(f"These labels look like several: {first_few(joined)}. {advice}")
            return
    for joiner in (joiner for joiner in JOINERS if joiner not in already_split):
        if joined := _joined_by(joiner, texts):
            warn(
                f"These labels look like other labels joined by {joiner!r}: {first_few(joined)}. "
                f"{remedy.format(repr(joiner))}"
            )
            return


def _is_a_scrap(name: str) -> bool:
    is_unpaired = any(name.count(pair[0]) != name.count(pair[1]) for pair in BRACKETS)
    is_whole_list = re.fullmatch(r"""[(\[{]\s*['"].*[)\]}]""", name)
    is_numbered_or_a_smiley = re.match(r"\w{1,2}\) |[:;]-?[()]$", name)
    return bool(
        (is_unpaired and not is_numbered_or_a_smiley) or is_whole_list or SCRAP.search(name)
    )


def _joined_by(joiner: str, names: list[str]) -> list[str]:
    labels = {name.casefold() for name in names}
    split = {name: [part.strip() for part in name.casefold().split(joiner)] for name in names}
    several = {name: parts for name, parts in split.items() if len(parts) > 1 and all(parts)}
    distinct = {part for parts in split.values() for part in parts}
    is_punctuation = joiner in ",;|#，；、"
    if 1.5 * len(distinct) < len(labels) and (is_punctuation or joiner == " "):
        return list(several)  # a few words in many combinations
    enough = any if is_punctuation else all
    return [name for name, parts in several.items() if enough(part in labels for part in parts)]
