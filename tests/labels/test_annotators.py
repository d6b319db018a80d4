"""Annotators who are not fair: by an object's size or place, co-occurrence, or a given matrix."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from archives import synthetic_benchmark

import wlkit
from wlkit import datasets, experiments, labels

pytestmark = pytest.mark.filterwarnings("ignore:This copy of")
MANY = 20_000


def shares(weak):
    return pytest.approx(np.abs(np.asarray(weak)).mean(axis=0), abs=0.012)


def test_each_row_follows_its_own_weights_and_one_without_any_is_fair():
    Y = pd.DataFrame(np.tile([1, 1, 0], (2 * MANY, 1)), columns=list("abc"))
    weights = pd.DataFrame(np.repeat([[9, 1, 3], [5, 0, 0]], MANY, axis=0), columns=list("cba"))
    weak = labels.single_positive(Y, weights=weights, random_state=0)
    assert shares(weak[:MANY]) == [0.75, 0.25, 0] and shares(weak[MANY:]) == [0.5, 0.5, 0]


def test_by_cooccurrence_a_usual_companion_is_seldom_named():
    Y = np.repeat([[1, 0, 0], [1, 1, 0], [1, 0, 1]], [MANY, 6000, 2000], axis=0)
    weak = labels.complementary(Y, weights="co-occurrence", random_state=0)
    assert shares(weak[:MANY]) == [0, 0.25, 0.75] and not (weak * Y).any()


def test_a_matrix_is_followed_wrong_answers_and_all():
    names = list("abc")
    matrix = pd.DataFrame([[0.1, 0.6, 0.3], [0.5, 0, 0.5], [0.2, 0.8, 0]], names, names)
    Y = pd.DataFrame(np.repeat([[1, 0, 0], [1, 1, 0]], MANY, axis=0), columns=names)
    weak = labels.complementary(Y, transition=matrix.iloc[::-1, [1, 2, 0]] * 7, random_state=0)
    assert shares(weak[:MANY]) == [0.1, 0.6, 0.3]
    assert shares(weak[MANY:]) == [0.05 / 0.45, 0, 0.4 / 0.45]
    assert weak.equals(labels.complementary(Y, transition=matrix.to_numpy(), random_state=0))


def test_crowd_workers_matrix_gives_their_share_of_wrong_answers(real_data):
    matrix = pd.read_csv(Path(real_data, "clcifar10_human_choice.csv"), index_col=0)
    Y = pd.DataFrame(np.tile(np.eye(10, dtype=int), (3000, 1)), columns=matrix.columns)
    weak = labels.complementary(Y, transition=matrix, random_state=0)
    assert -(weak * Y).sum(axis=1).mean() == pytest.approx(0.039, abs=0.004)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transition": np.ones((2, 2))}, r"shape \(3, 3\)"),
        ({"transition": -np.ones((3, 3))}, "0 or more"),
        ({"transition": np.diag([1, 0, 1])}, "Row 1"),
        ({"transition": np.ones((3, 3)), "weights": [1, 1, 1]}, "not both"),
        ({"weights": "size"}, "co-occurrence"),
        ({"weights": np.ones((5, 3))}, r"shape \(3, 3\)"),
    ],
)
def test_a_wrong_annotator_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        labels.complementary(np.eye(3), **options)


def test_vocs_boxes_by_hand_for_any_of_its_rows(real_data):
    data = datasets.load("voc2007")
    row = [source.name for source in data.X.sources].index("000006.jpg")
    size, place = (datasets.object_weights(data.take([0, row]), by) for by in ("size", "location"))
    # Its one plant runs from (187, 135) to (282, 242), in a photo of 500 × 375.
    assert size.loc[1, "pottedplant"] == 96 * 108
    assert place.loc[1, "pottedplant"] == pytest.approx(1 / math.hypot(250 - 234, 187.5 - 188))
    assert (datasets.object_weights(data, "size") > 0).astype("int8").equals(data.Y)


def test_cocos_sizes_are_its_masks_areas(real_data):
    data = datasets.load("coco2014")
    sizes = datasets.object_weights(data.split()[0], "size")
    records = json.loads(Path(real_data, "coco/annotations/instances_train2014.json").read_bytes())
    areas = [thing["area"] for thing in records["annotations"] if thing["category_id"] == 1]
    assert sizes["person"].sum() == pytest.approx(sum(areas))
    assert (datasets.object_weights(data, "location") > 0).astype("int8").equals(data.Y)


def test_missing_boxes_are_named(easy, tmp_path):
    with pytest.raises(ValueError, match="has no boxes"):
        datasets.object_weights(easy, "size")
    with pytest.raises(ValueError, match="boxes of voc2012 cannot be read"):
        datasets.object_weights(synthetic_benchmark("voc2012", tmp_path, 4, 2), "size")


def test_compare_divides_a_table_of_weights_with_the_rows(easy, monkeypatch):
    seen, learn = [], wlkit.LabelFrequency.learn
    monkeypatch.setattr(
        wlkit.LabelFrequency,
        "learn",
        lambda m, X, weak: (seen.append((X, weak)), learn(m, X, weak)),
    )
    data = replace(easy, X=np.arange(len(easy))[:, None])
    favourite = (easy.Y * np.random.default_rng(0).random(easy.Y.shape)).to_numpy().argmax(axis=1)
    weights = np.eye(5)[favourite]
    experiments.compare({"floor": wlkit.LabelFrequency()}, data, "present", [3], weights=weights)
    ((X, weak),) = seen
    assert np.array_equal(weak, weights[X[np.arange(len(X))].int().flatten()])
