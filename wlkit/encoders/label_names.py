"""The labels' names as vectors, in the space in which a backbone embeds the rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from wlkit._util.checks import first_few, warn
from wlkit.encoders import hub
from wlkit.encoders.extraction import embed_texts, items_at_once

# A dual encoder learned from captions, so a bare name is put into a few, and their mean is taken.
CAPTIONS = ("a photo of a {}.", "a photo with a {} in it.", "there is a {} in the scene.")


def name_vectors(
    labels: Sequence[Any], described: Mapping[Any, str], backbone: hub.Name, kind: str
) -> np.ndarray:
    """A row of length 1 for each label, or of zeros if its name is a code with no description.

    `kind` is "photo" or "text". A description is read as it is written.
    """
    wordings: dict[int, list[str]] = {}
    for j, (label, is_code) in enumerate(zip(labels, are_codes(labels), strict=True)):
        name = str(label).replace("_", " ")
        if label in described:
            wordings[j] = [described[label]]
        elif not is_code:
            wordings[j] = [text.format(name) for text in CAPTIONS] if kind == "photo" else [name]
    texts = [text for several in wordings.values() for text in several]
    if not texts:
        return np.zeros((len(labels), 0), np.float32)
    found = normalize(embed_texts(texts, backbone, items_at_once()))
    vectors = np.zeros((len(labels), found.shape[1]), np.float32)
    np.add.at(vectors, [j for j, several in wordings.items() for _ in several], found)
    return normalize(vectors)


def are_codes(labels: Sequence[Any]) -> list[bool]:
    """Whether each name has no letters, or differs from another only by its number, as Class7."""
    letters = [re.sub(r"[\W\d_]+", "", str(label)).casefold() for label in labels]
    numbered = [any(map(str.isdigit, str(label))) for label in labels]
    counts = Counter(stem for stem, has_number in zip(letters, numbered, strict=True) if has_number)
    return [
        not stem or (has_number and counts[stem] > 1)
        for stem, has_number in zip(letters, numbered, strict=True)
    ]


def by_label(descriptions: Any, labels: Sequence[Any]) -> dict[Any, str]:
    """The descriptions that are not blank. They come by name, or as a list in the labels' order."""
    if descriptions is None:
        return {}
    if isinstance(descriptions, pd.Series):
        descriptions = descriptions.to_dict()
    if not isinstance(descriptions, Mapping):
        if len(descriptions) != len(labels):
            raise ValueError(
                f"descriptions has {len(descriptions)} items, but there are {len(labels)} labels. "
                "Give one for each, or a dict by name."
            )
        descriptions = dict(zip(labels, descriptions, strict=True))
    texts = {_folded(name): text for name, text in descriptions.items()}
    exact = {str(name): text for name, text in descriptions.items()}
    found = {label: exact.get(str(label), texts.get(_folded(label))) for label in labels}

    known = set(map(_folded, labels))
    unknown = [name for name in descriptions if _folded(name) not in known]
    lacking = [label for label in labels if _folded(label) not in texts]
    if unknown and lacking:
        message = (
            f"descriptions names {first_few(unknown)}, but not the labels {first_few(lacking)}. "
            "Check the spelling."
        )
        if len(lacking) == len(labels):
            raise ValueError(message)
        warn(message)
    return {label: text for label, text in found.items() if isinstance(text, str) and text.strip()}


def check_descriptions(descriptions: Any) -> None:
    if descriptions is None or descriptions is False:
        return
    texts = descriptions.values() if isinstance(descriptions, Mapping) else descriptions
    is_listed = isinstance(descriptions, Mapping | pd.Series | list | tuple)
    if not is_listed or not all(isinstance(t, str) or pd.isna(t) is True for t in texts):
        raise ValueError(
            "descriptions must be a dict of texts by label, such as {'cs.CV': 'computer vision'}, "
            "or a list of texts. False leaves the names unread."
        )


def storable_descriptions(descriptions: Any) -> Any:
    """The same descriptions in the types that JSON has, whose keys are text."""
    if isinstance(descriptions, Mapping | pd.Series):
        return {str(name): text for name, text in descriptions.items() if isinstance(text, str)}
    if isinstance(descriptions, list | tuple):
        return [text if isinstance(text, str) else "" for text in descriptions]
    return descriptions


def _folded(name: Any) -> str:
    return " ".join(str(name).casefold().split())
