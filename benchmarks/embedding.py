"""How fast is text embedded, beside the bare encoder? And a fit on arxiv, once it is embedded?

The first is over three alternating rounds, each with an empty cache. Its limit is for short texts,
where both do the same work: the bare encoder truncates a long text, and wlkit reads all of it.
The second has a fresh process, and includes opening the encoder. Fails outside the limits below.
About five minutes on two cores, after the ten that arxiv's embeddings take once.
"""

import multiprocessing
import sys
import tempfile
import time
from typing import Any

import numpy as np
from arxiv import BACKBONE
from extraction import seconds
from folds import gigabytes

import wlkit
from wlkit.encoders.sentences import SentenceEncoder
from wlkit.experiments import records

COUNT, SHARE, MOST_SECONDS, MOST_GIGABYTES = 384, 0.9, 60, 2


def share_of_bare_speed(encoder: Any, kind: str, texts: list[str]) -> float:
    def bare() -> None:
        encoder.encode(texts, device="cpu", show_progress_bar=False)

    def ours() -> None:
        with tempfile.TemporaryDirectory() as cache:
            wlkit.extract_features(texts, BACKBONE, device="cpu", cache=cache, progress=False)

    alone, whole = np.median([[seconds(bare), seconds(ours)] for _ in range(3)], axis=0)
    print(f"{kind}: {len(texts) / whole:.0f} a second, {alone / whole:.0%} of the bare encoder")
    return alone / whole


def one_fit() -> tuple[float, float]:
    data, start = wlkit.datasets.load("arxiv"), time.perf_counter()
    wlkit.AutoLearner(backbone=BACKBONE, random_state=0).fit(data.X, data.weak)
    return time.perf_counter() - start, gigabytes()


def main() -> int:
    print(records.environment()["hardware"])
    texts = wlkit.datasets.load("arxiv").X["text"].tolist()
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        fresh.apply(wlkit.extract_features, (texts, BACKBONE))
        took, memory = fresh.apply(one_fit)
    print(f"a fit on {len(texts):,} rows from cached embeddings: {took:.0f} s, {memory:.2f} GB")

    encoder = SentenceEncoder(BACKBONE).network
    tokens = encoder.tokenizer(texts, verbose=False)["input_ids"]
    short = [text for i, text in enumerate(texts) if len(tokens[i]) <= encoder.max_seq_length]
    share_of_bare_speed(encoder, "texts of any length", texts[:COUNT])
    share = share_of_bare_speed(encoder, "short texts", short[:COUNT])
    return [share >= SHARE, took <= MOST_SECONDS, memory <= MOST_GIGABYTES].count(False)


if __name__ == "__main__":
    sys.exit(main())
