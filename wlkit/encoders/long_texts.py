"""An encoder reads a limited number of tokens, so a longer text is read in pieces."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

SPARE = 0.9  # of the room: a piece may take a few more tokens when it stands alone


def embed_whole(
    texts: list[str], embed: Callable[[list[str]], np.ndarray], tokenizer: Any, room: int
) -> np.ndarray:
    """The mean of each text's pieces, at their mean length. `room` is a number of tokens."""
    pieces = [_pieces(text, tokenizer, room) for text in texts]
    vectors = embed([piece for several in pieces for piece in several])
    starts = np.cumsum([0, *map(len, pieces)])[:-1]
    whole = vectors[starts]
    for row in (row for row, several in enumerate(pieces) if len(several) > 1):
        own = vectors[starts[row] : starts[row] + len(pieces[row])]
        mean = own.mean(axis=0)
        whole[row] = mean * np.linalg.norm(own, axis=1).mean() / np.linalg.norm(mean)
    return whole


def _pieces(text: str, tokenizer: Any, room: int) -> list[str]:
    """As few pieces of equal length as will fit."""
    tokens = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    if len(tokens) <= room:
        return [text]
    count = math.ceil(len(tokens) / (SPARE * room))
    return [tokenizer.decode(piece) for piece in np.array_split(tokens, count)]
