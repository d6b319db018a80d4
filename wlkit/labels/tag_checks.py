"""Labels that look like a list that was split wrongly, or like several labels joined together."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from wlkit._util.checks import first_few

JOINERS = (*",;|#，；、/+&", " and ", " ", "\t", ":", "_", "-")


BRACKETS = ("()", "[]", "{}", "（）")


SCRAP = re.compile(r"""^["'].*[^"']$|^[^"']+"$|^(['"]).*\1$|['"]\s*:|\w\(['"]""")


def doubt_about(
    names: Iterable[Any], remedy: str, whole: Collection[str] = (), may_join: bool = True
) -> str:
    """A message if labels look like scraps of a list, or like other labels joined together.

    `remedy` has {} where the joining character goes. `whole` are labels, in lower case, that are
    beyond doubt.
    """
    texts = [name for name in names if isinstance(name, str)]
    labels = {name.casefold() for name in texts}
    suspects = [name for name in texts if name.casefold() not in whole]
    if scraps := [name for name in suspects if _is_a_scrap(name)]:
        return (
            f"These labels look like scraps of a list: {first_few(scraps)}. Write each cell as "
            "plain tags or as a whole list, which datasets.read_table takes."
        )
    if twins := [n for n in suspects if n[-1:] in ".!?:" and n[:-1].casefold() in labels]:
        return f"{first_few(twins)} differs from another label only by a last mark. Remove it."
    for joiner, pattern in ((" ", r"#\S+( #\S+)+"), ("<>", r"(<[^<>]+>){2,}")):
        if may_join and (joined := [name for name in suspects if re.fullmatch(pattern, name)]):
            advice = remedy.format(repr(joiner))
            return f"These labels look like several: {first_few(joined)}. {advice}"
    if not may_join:
        return ""
    for joiner in JOINERS:
        if joined := [name for name in _joined_by(joiner, texts) if name.casefold() not in whole]:
            return (
                f"These labels look like other labels joined by {joiner!r}: {first_few(joined)}. "
                f"{remedy.format(repr(joiner))}"
            )
    return ""


def _is_a_scrap(name: str) -> bool:
    is_unpaired = any(name.count(pair[0]) != name.count(pair[1]) for pair in BRACKETS)
    is_whole_list = re.fullmatch(r"""[(\[{]\s*['"].*[)\]}]""", name)
    is_numbered_or_a_smiley = re.match(r"\w{1,2}\) |[:;]-?[()]$", name)
    return bool(
        (is_unpaired and not is_numbered_or_a_smiley) or is_whole_list or SCRAP.search(name)
    )


def _joined_by(joiner: str, names: list[str]) -> list[str]:
    labels = {name.casefold() for name in names}
    bare = {name: re.sub(r"\([^()]*\)", "()", name.casefold()) for name in names}
    split = {name: [part.strip() for part in bare[name].split(joiner)] for name in names}
    several = {name: parts for name, parts in split.items() if len(parts) > 1 and all(parts)}
    distinct = {part for parts in split.values() for part in parts}
    is_punctuation = joiner in ",;|#，；、"
    if 1.5 * len(distinct) < len(labels) and (is_punctuation or joiner == " "):
        return list(several)  # a few words in many combinations
    enough = any if is_punctuation else all
    return [name for name, parts in several.items() if enough(part in labels for part in parts)]
