"""What a biased or a careless annotator does to the label "top" on the discs.

The presets of the discs were chosen on seeds below 10, so these are seeds 10 to 19. Writes
data/results/neglect.csv. Fails unless, at every seed, MIME finds less of the label in the overlaps
under the preset's bias than with none. About a minute on two cores.
"""

import sys
from itertools import product

import pandas as pd
from joblib import Parallel, delayed

from wlkit.experiments import records, summary
from wlkit.experiments.boundaries.engine import BoundaryRun
from wlkit.experiments.boundaries.settings import PRESETS

SEEDS = range(10, 20)
BIASES, MISTAKES = (0.0, 0.5, 0.7, 0.9, 0.99, 1.0), (0.2,)


def one_run(bias: float, mistakes: float, seed: int) -> pd.DataFrame:
    settings = PRESETS["neglect"].changed(bias=bias, mistakes=mistakes, seed=seed)
    run = BoundaryRun(settings).train()
    truth = run.problem.test.Y
    has_it, is_alone = truth["top"] == 1, truth.sum(axis=1) == 1
    rows = []
    for method, trace in run.traces.items():
        last = trace.frames[-1]
        found = trace.answers(last.test, settings.rule)[:, 0]
        rows.append(
            {
                "method": method,
                "tau": run.problem.tau,
                "in overlaps": found[has_it & ~is_alone].mean(),
                "alone": found[has_it & is_alone].mean(),
                "wrong pseudo-labels": trace.wrong_pseudo_labels(last),
            }
        )
    return pd.DataFrame(rows).assign(bias=bias, mistakes=mistakes, seed=seed)


def main() -> int:
    runs = [*product(BIASES, [0.0], SEEDS), *product([0.0], MISTAKES, SEEDS)]
    table = pd.concat(Parallel(-1)(delayed(one_run)(*run) for run in runs))
    records.write(table, records.DATA / "results" / "neglect.csv", "python benchmarks/neglect.py")
    measures = ["tau", "in overlaps", "alone", "wrong pseudo-labels"]
    print(summary(table, *measures, by=["mistakes", "bias", "method"]).to_string())
    mime = table.query("method == 'mime' and mistakes == 0")
    found = mime.pivot(index="seed", columns="bias", values="in overlaps")
    least_fall = (found[0.0] - found[PRESETS["neglect"].bias]).min()
    print(f"The least fall in the overlaps, over the seeds: {least_fall:.2f}")
    return int(least_fall <= 0)


if __name__ == "__main__":
    sys.exit(main())
