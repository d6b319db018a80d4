import numpy as np
import pytest

import wlkit
from wlkit import datasets, experiments


@pytest.fixture(params=["synthetic_trees", "swiss_trees"])
def trees(request):
    if request.param == "swiss_trees":
        request.getfixturevalue("real_data")
    return datasets.load(request.param)


@pytest.mark.slow
def test_the_sightings_have_one_label_each_and_no_truth(trees):
    sightings, surveys = trees.split()
    assert (sightings.X.shape, surveys.X.shape) == ((35_105, 15), (10_013, 15))
    assert list(sightings.X) == list(surveys.X) and list(surveys.X)[-2:] == ["x", "y"]
    assert sightings.Y is None and (sightings.weak.sum(axis=1) == 1).all()
    assert list(sightings.weak) == list(surveys.Y) and surveys.Y.shape[1] == 30
    assert np.unique(surveys.Y).tolist() == [0, 1] and surveys.cardinality > 1.5


@pytest.mark.slow
def test_compare_trains_on_the_sightings_and_tests_on_the_surveys(trees):
    models = {"AN": wlkit.AN(epochs=2, batch_size=256), "floor": "frequency"}
    an, floor = experiments.compare(models, trees, "observed", [0])["mean_average_precision"]
    assert floor == pytest.approx(trees.Y.to_numpy().mean()) and an > 2 * floor
    for methods, kind in ((["an"], "present"), (["supervised"], "observed")):
        with pytest.raises(ValueError, match="no true labels"):
            experiments.compare(methods, trees, kind, [0])
