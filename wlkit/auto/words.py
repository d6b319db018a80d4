"""A text as terms. Each is kept as a hash, so that a saved model holds none in plain text."""

import hashlib
import re
import unicodedata
from functools import lru_cache
from typing import Any

MARKS = r"\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0eff"  # vowel signs and such
WORD = re.compile(rf"[\u3040-\u9fff]|(?:[^\W\u3040-\u9fff]|[{MARKS}])+")  # CJK by character
UNSPACED = re.compile(r"[\u0e00-\u109f\u1780-\u17ff]+")  # Thai, Lao, Tibetan, Burmese, Khmer


def terms(cell: Any) -> list[str]:
    """A cell's words, and the cell as a whole if that is short and is not just its one word.

    A script without spaces also gives each run of two and of three characters.
    """
    text = " ".join(unicodedata.normalize("NFKC", str(cell)).casefold().split())
    words = WORD.findall(text)
    if words != [text] and 0 < len(text) <= 50:
        words.append(f"={text}")
    for run in UNSPACED.findall(text):
        words += [f"~{run[i : i + n]}" for n in (2, 3) for i in range(len(run) - n + 1)]
    return words


@lru_cache(maxsize=2**16)
def hashed(term: str) -> int:
    return int.from_bytes(hashlib.sha256(term.encode(errors="replace")).digest()[:7])


def hashed_terms(cell: Any) -> list[int]:
    return list(map(hashed, terms(cell)))
