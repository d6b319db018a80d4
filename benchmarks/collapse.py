"""Does MIME's network still tell images apart after its first steps, at each rate for its head?

It takes the full tier's recipe on VOC2007, with batches of eight to spare a CPU. Before each step
it measures how much a label's logit varies over four other images; at 0, every image gets the same
answer. The backbone's rate is always the released program's. About five minutes on one core.
"""

from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import wlkit
from wlkit._util.files import DATA
from wlkit.encoders.pixels import Pixels
from wlkit.experiments import records

SIZES, HEAD_RATES, BACKBONE_RATE = (64, 448), (1e-3, 1e-4), 1e-4
STEPS, BATCH, WATCHED = 4, 8, 4


def spreads(size: int, rate: float) -> list[float]:
    train, _ = wlkit.datasets.load("voc2007").split()
    train = train.take(np.arange(WATCHED + BATCH * (STEPS + 1)))
    weak = wlkit.labels.single_positive(train.Y, random_state=0)
    model = wlkit.experiments.recipe("mime", "voc2007", "mime")
    model.set_params(validation_fraction=0, progress=False, random_state=0)
    model.set_params(lr=rate, backbone_rate=BACKBONE_RATE / rate, image_size=size)
    model.set_params(batch_size=BATCH, micro_batch=4)
    epochs, found = model.fit_epochs(train.X[WATCHED:], weak[WATCHED:]), []
    watched = Pixels(train.X[:WATCHED], size)

    def watch(*_: Any) -> None:
        model.network_.eval()
        model.bottleneck_.eval()
        found.append(float(model.score_rows(watched).std(axis=0).mean()))
        model.network_.train()
        model.bottleneck_.train()
        if len(found) > STEPS:
            raise KeyboardInterrupt

    model.begin_step = watch
    with suppress(KeyboardInterrupt):
        next(epochs)
    return found


def main() -> None:
    table = pd.DataFrame(
        {"image_size": size, "head_rate": rate, "steps": steps, "spread": spread}
        for size, rate in product(SIZES, HEAD_RATES)
        for steps, spread in enumerate(spreads(size, rate))
    )
    records.write(table, DATA / "results" / "collapse.csv", "python benchmarks/collapse.py")
    print(table.pivot(index=["image_size", "head_rate"], columns="steps", values="spread"))


if __name__ == "__main__":
    main()
