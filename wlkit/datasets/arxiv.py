"""arXiv papers, whose primary category is a single positive that people chose."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wlkit.datasets.dataset import Dataset
from wlkit.labels import from_tags

DESCRIPTIONS = {  # the 14 commonest categories in these files
    "cs.AI": "artificial intelligence",
    "cs.CL": "computational linguistics and natural language processing",
    "cs.CR": "cryptography and security",
    "cs.CV": "computer vision and pattern recognition",
    "cs.CY": "computers and society",
    "cs.GR": "computer graphics",
    "cs.HC": "human-computer interaction",
    "cs.IR": "information retrieval",
    "cs.LG": "machine learning",
    "cs.MM": "multimedia",
    "cs.RO": "robotics",
    "cs.SD": "sound and music computing",
    "eess.AS": "audio and speech processing",
    "eess.IV": "image and video processing",
}


def read_arxiv(paths: Sequence[Path]) -> Dataset:
    """A paper's first category is its tag, and all its categories together are its truth."""
    papers: dict[str, tuple[str, list[str]]] = {}
    for path in paths:
        for paper in map(json.loads, path.read_bytes().splitlines()):
            text = " ".join(f"{paper['title']}. {paper['summary']}".split())
            papers.setdefault(paper["id"], (text, paper["categories"]))  # some are listed again

    texts, categories = [], []
    for text, listed in papers.values():
        if listed[0] in DESCRIPTIONS:
            texts.append(text)
            categories.append([name for name in listed if name in DESCRIPTIONS])
    return Dataset(
        pd.DataFrame({"text": texts}),
        from_tags(categories, names=DESCRIPTIONS).astype(np.int8),
        "arxiv",
        weak=from_tags([listed[0] for listed in categories], names=DESCRIPTIONS),
        descriptions=dict(DESCRIPTIONS),
    )
