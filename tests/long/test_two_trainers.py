"""Whole runs of the browser's trainer beside Python's. It takes about twenty minutes.

Both get the same points. Each draws its own weights, batches and noise.
"""

import numpy as np
import pytest
from lab import QUIET
from playwright.sync_api import sync_playwright

from wlkit.experiments.boundaries.settings import PRESETS
from wlkit.plots.label_sets import set_numbers
from wlkit.widgets.playground import recipe, scripts
from wlkit.widgets.playground.session import Session

ACCURACY = """([job, rule]) => {
    for (const part of [job.train, job.test]) part.x = Float64Array.from(part.x);
    job.test.sets = Uint32Array.from(job.test.sets);
    for (const report of perform(job)) if (report?.frame) return report.frame.marks[rule][0];
}"""


def job_of(run, method):
    problem, kind = run.problem, recipe.IN_THE_BROWSER[method][0]
    state = recipe.start(run.settings)["state"]
    seen = problem.train.Y if kind == "clean" else problem.weak[kind] != 0
    points = {
        name: {"x": np.ravel(part.X).tolist(), "sets": set_numbers(part.Y).tolist()}
        for name, part in (("train", problem.train), ("test", problem.test))
    }
    return points | {
        "method": method,
        "settings": {key.removeprefix(f"{method}__"): value for key, value in state.items()},
        "labels": len(problem.labels),
        "seen": set_numbers(seen).tolist(),
        "kind": kind,
        "mapped": [run.settings.epochs],
    }


@pytest.mark.parametrize("preset", PRESETS)
def test_the_mean_accuracies_agree(preset, chromium):
    session = Session(PRESETS[preset].changed(test_points=2000))
    # Under `runaway`, MIME's deviation over seeds is 0.08. Ten seeds cannot show a gap of 0.02.
    session.seeds = 200 if preset == "runaway" else 10
    session.work()
    in_python, in_browser = {}, {}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.add_script_tag(content=scripts.joined("trainer/worker.js"))
        for method in session.settings.methods:
            jobs = ([job_of(run, method), session.rule(method)] for run in session.runs)
            in_browser[method] = np.mean([page.evaluate(ACCURACY, job) for job in jobs])
            in_python[method] = np.mean([run.series(method)[-1].accuracy for run in session.runs])
    print(preset, in_python, in_browser)
    assert in_browser == pytest.approx(in_python, abs=0.02)
