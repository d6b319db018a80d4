"""The playground's annotator, against counts of what it really tags."""

import numpy as np
import pytest

from wlkit.experiments.boundaries.engine import BoundaryRun
from wlkit.experiments.boundaries.settings import PRESETS
from wlkit.widgets import boundary_playground


@pytest.mark.parametrize(("bias", "mistakes"), [(0, 0), (0.9, 0), (1, 0), (0.5, 0.2), (0, 0.6)])
def test_tau_is_the_least_share_of_tags_that_a_present_label_gets(bias, mistakes):
    problem = PRESETS["neglect"].changed(points=20_000, bias=bias, mistakes=mistakes).problem
    truth, tags = problem.train.Y.to_numpy(), problem.weak["present"].to_numpy()
    shares = [
        tags[(truth == labels).all(axis=1)].mean(axis=0)[labels == 1].min()
        for labels in np.unique(truth, axis=0)
    ]
    assert problem.tau == pytest.approx(min(shares), abs=0.025)
    assert tags[truth == 0].sum() / tags.sum() == pytest.approx(mistakes, abs=1e-4)


def test_wrong_pseudo_labels_are_mimes_targets_that_differ_from_the_truth():
    settings = PRESETS["neglect"].changed(mistakes=0.1, epochs=50, mime__warmup_epochs=10)
    run = BoundaryRun(settings).train()
    trace, tags = run.traces["mime"], run.problem.weak["present"].to_numpy() == 1
    targets = tags | trace.model.updater_.promoted.numpy().astype(bool)
    assert (targets != tags).any()
    wrong = np.mean(targets != run.problem.train.Y.to_numpy())
    assert trace.wrong_pseudo_labels(trace.frames[-1]) == pytest.approx(wrong)


@pytest.mark.parametrize("setting", [{"bias": -0.1}, {"bias": 2}, {"mistakes": 1.5}])
def test_a_share_outside_0_to_1_is_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        boundary_playground(**setting)
