"""How much arithmetic does each run of the full tier take? It is counted, and nothing is trained.

One step and one scoring pass of each method run on PyTorch's meta device, under its counter of
floating-point operations. LAGC is counted at all its 40 epochs. About two minutes.
"""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.utils.flop_counter import FlopCounterMode

from wlkit._util.files import DATA
from wlkit.datasets import ImageSet
from wlkit.experiments import records
from wlkit.experiments.papers import costs
from wlkit.experiments.papers.dry_run import LABELS
from wlkit.experiments.papers.job import Job
from wlkit.experiments.papers.planning import Request
from wlkit.training import Batch

TABLES = {"mime": ["voc2012", "coco2014"], "nmcb": ["voc2007"]}
ROWS = 8


def operations(job: Job) -> tuple[float, float]:
    """To train on one photo, and to score one."""
    model: Any = job.model()
    shape = (ROWS, 3, model.image_size, model.image_size)
    model.set_params(image_size=32, cardinality=2)
    weak = np.eye(ROWS, LABELS[job.dataset], dtype=np.int8) * (1 if job.paper == "mime" else -1)
    if job.method == "supervised":
        weak = 2 * np.abs(weak) - 1
    model.fit_epochs(ImageSet(np.zeros((ROWS, 1, 1), np.uint8)), weak)
    model.to("meta")
    x, mask = torch.empty(shape, device="meta"), torch.empty(weak.shape, device="meta")
    with FlopCounterMode(display=False) as training:
        terms = model.loss(Batch(x, (x, x), mask, mask, mask[:, 0].long(), model.epochs))
        torch.stack(list(terms.values())).sum().backward()
    with FlopCounterMode(display=False) as scoring:
        model.logits(x)
    return training.get_total_flops() / ROWS, scoring.get_total_flops() / ROWS


def main() -> None:
    rows, counted = [], {}
    for paper, datasets in TABLES.items():
        request = Request(paper, [], datasets, [], False, "full", None, False, {}, True, False)
        for (_, dataset, method, _), jobs in request.plan(None).items():
            for job in (job for job in jobs if job.is_long):
                kind = costs.kind_of_network(job)
                if kind not in counted:
                    counted[kind] = operations(job)
                images = costs.images_for(job, costs.official_sizes(job))
                rows.append([paper, dataset, method, np.dot(images, counted[kind]) / 1e15])
    runs = pd.DataFrame(rows, columns=["paper", "dataset", "method", "petaflop"])
    groups = runs.groupby(["paper", "dataset", "method"], sort=False)["petaflop"]
    table = groups.agg(runs="size", petaflop_a_run="mean").reset_index()
    records.write(table, DATA / "results" / "costs.csv", "python benchmarks/costs.py")
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
