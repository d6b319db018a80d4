"""Settings, copies and roles mean the same wherever a method is used."""

import copy

import numpy as np
import pytest
import torch
from helpers import opened_by, small, weak_for
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import wlkit
from wlkit import datasets, experiments, metrics
from wlkit.experiments.papers import changes, tiers
from wlkit.experiments.papers.job import Job
from wlkit.widgets import boundary_playground


def test_the_playground_uses_a_typed_setting_that_equals_the_default():
    class Slow(wlkit.AN):
        lr: float = 0.001

    methods = {"slow": wlkit.AN(lr=0.001), "own": Slow(), "sliders": wlkit.AN()}
    methods["short"] = wlkit.AN(epochs=10, random_state=5)
    playground = boundary_playground("promotion", methods=methods, epochs=20, test_points=100)
    slow, own, sliders, short = playground.run.traces.values()
    assert [trace.model.lr for trace in (slow, own, sliders)] == [0.001, 0.001, 0.01]
    assert not np.allclose(slow.frames[-1].grid, sliders.frames[-1].grid)
    assert (len(short.model.history_), short.model.seed_, len(short.frames)) == (10, 5, 20)
    assert opened_by(playground.code, {"Slow": Slow}).table().equals(playground.table())


def test_so_does_a_protocol(easy):
    methods = {"typed": clone(wlkit.AN(lr=0.001)), "searched": wlkit.AN()}
    options = {"datasets": easy, "table": 2, "quick": True, "trials": 1, "jobs": 1}
    results = experiments.reproduce("mime", methods=methods, **options)
    assert results.groupby("method")["settings"].first().to_dict()["typed"] == ""
    assert results.query("method == 'searched'")["settings"].str.startswith("lr=").all()


@pytest.mark.parametrize(
    "setting", [{"freeze": "nonsense"}, {"image_size": -3}, {"precision": 8}, {"scale": "no"}]
)
def test_a_senseless_setting_is_refused_on_a_table_too(setting, easy):
    with pytest.raises(ValueError, match=next(iter(setting))):
        wlkit.AN(**setting).fit(easy.X, weak_for("an", easy.Y))


def test_smaller_images_get_fixed_batch_normalisation_unless_the_user_says_otherwise():
    (recipe,) = tiers.settings_to_try("mime", "full", "voc2007", "an", False)
    job = Job("mime", "voc2007", 0, "an", recipe, tier="full")
    for changed, freeze in [
        ({"image_size": 64}, "nothing"),
        ({"epochs": 4}, "not-even-norms"),
        ({"image_size": 64, "freeze": "not-even-norms"}, "not-even-norms"),
    ]:
        assert changes.changed(job, changed).model().freeze == freeze


def test_a_copy_is_another_model(easy):
    model = small("an").fit(easy.X, weak_for("an", easy.Y))
    scores, twin = model.decision_function(easy.X), copy.copy(model)
    twin.network_ = torch.nn.Linear(8, 5)
    assert vars(model)["network_"] is not twin.network_
    twin.set_params(random_state=1).fit(easy.X[:99], weak_for("an", easy.Y)[:99])
    assert np.array_equal(model.decision_function(easy.X), scores) and model.n_rows_ == 600


def test_the_floor_keeps_its_role_as_a_class_under_any_name(easy):
    methods = {"base": wlkit.LabelFrequency, "piped": make_pipeline(small("an"))}
    shown = experiments.results_table(experiments.compare(methods, easy, "present", [0, 1]))
    assert shown["method"].tolist() == ["base (floor)", "piped"]


def test_the_floors_map_is_the_labels_prevalence(real_data):
    scene = datasets.load("scene")
    scores = wlkit.LabelFrequency().fit(scene.X, weak_for("an", scene.Y)).decision_function(scene.X)
    assert metrics.mean_average_precision(scene.Y, scores) == pytest.approx(0.179, abs=0.001)


def test_a_dataset_takes_arrays(easy):
    train, test = datasets.Dataset(easy.X.tolist(), easy.Y.to_numpy(), "mine").split(100, 0)
    assert np.array_equal(test.Y, easy.split(100, 0)[1].Y) and train.X.shape == (500, 8)
