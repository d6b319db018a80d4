"""Whether a text is Western European. A file's bytes cannot say which old encoding they are in."""

import re

ALPHABETS = (  # the accented letters of French, Spanish, Portuguese, German, Nordic and Italian
    *("àâæçéèêëîïôœùûüÿ", "áéíñóúü", "àáâãçéêíóôõú", "äöüßåé", "æøåéó", "àèéìòóù"),
)
SIGNS = "\xa0\xad‘’‚“”„«»–—…•·´€£¥¢°§©®™±×÷¹²³¼½¾ºªµ¡¿"
MISPLACED = re.compile(
    r"[ìòù][a-z]|õ(?!e)"  # where Italian and Portuguese never have them
    r"|[^\W\d][£¥¢±×÷¹³¼¾ª¡¿·©®][^\W\d]|[¡-©¬-¹¼-¿]{2}|´[à-ÿ]"  # signs inside a word
    r"|[^ -~]{4}"
)
SAMPLE, TOLERATED = 2**20, 0.1  # in characters; the share of foreign names


def garbled_words(text: str) -> list[str]:
    """The words that are of no Western language, unless they are a small share."""
    first = re.search(r"[^\0-\x7f]", text)
    start = max(0, first.start() - 30) if first else len(text)
    words = re.findall(r"[^\0-@\[-`{-\x7f]+", text[start : start + SAMPLE])
    accented = [word for word in dict.fromkeys(words) if not word.isascii()]
    odd = [word[:30] for word in accented if not _is_western(word.lower())]
    return odd if len(odd) > TOLERATED * len(accented) else []


def _is_western(word: str) -> bool:
    letters = {letter for letter in word if not letter.isascii() and letter not in SIGNS}
    has_no_plain_letter = len(letters) > 1 and not re.search("[a-z]", word)
    is_of_one_language = any(letters <= set(alphabet) for alphabet in ALPHABETS)
    return is_of_one_language and not has_no_plain_letter and not MISPLACED.search(word)
