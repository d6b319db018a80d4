"""The made-up spreadsheet of lesson 14."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from wlkit.labels import single_positive

WORDS = {
    "account": "password login email profile locked reset username code",
    "billing": "invoice charged card payment receipt twice price fee",
    "damage": "broken cracked dented torn leaking scratched box faulty",
    "delivery": "parcel late courier tracking address lost arrived waiting",
    "returns": "refund return exchange size label cancel swap unwanted",
}
FILLER = "hello please help my order the is and wrong again today thanks café still why"
SHARES = (0.15, 0.25, 0.12, 0.3, 0.18)


def help_desk(path: str | os.PathLike[str], rows: int = 1500) -> pd.DataFrame:
    """Write a new, messy CSV file of made-up messages with one topic each. Return the truth."""
    rng, names = np.random.default_rng(0), list(WORDS)
    truth = pd.DataFrame(0, [f"T{i + 1:04}" for i in range(rows)], names, np.int8)
    messages = []
    for ticket in truth.index:
        topics = rng.choice(names, rng.choice([1, 2, 3], p=[0.5, 0.4, 0.1]), False, SHARES)
        truth.loc[ticket, topics] = 1
        words = [w for t in topics for w in rng.choice(WORDS[t].split(), rng.integers(1, 4), False)]
        words += [*rng.choice(FILLER.split(), 3, False)]
        stray = rng.choice(WORDS[rng.choice(names)].split())
        if rng.random() < 0.4:
            words.append(stray)
        messages.append(" ".join(rng.permutation(words)))
    tag = single_positive(truth, random_state=0).idxmax(axis=1)
    typed = [rng.choice([t, t, t, t.title(), f"{t.upper()} "]) for t in tag]
    table = pd.DataFrame(
        {
            "message": messages,
            "amount": rng.lognormal(3 + 0.5 * truth["billing"], 0.6).round(2),
            "channel": rng.choice(["chat", "phone", "web form"], rows),
            "topic": pd.Series(typed, truth.index).mask(rng.random(rows) < 0.05),
            "team": tag.map(lambda name: f"desk {'ABCDE'[names.index(name)]}"),
        }
    )
    table.loc[rng.random(rows) < 0.15, "amount"] = np.nan
    table.loc[tag.index[tag == "billing"][-2:], "topic"] = "biling"
    body = table.to_csv(sep=";", decimal=",", index_label="ticket", lineterminator="\r\n")
    with Path(path).open("x", encoding="cp1252", newline="") as file:
        file.write(f"Help desk – messages\r\n\r\n{body}")
    return truth
