"""A misspelt absent tag stops a fit, and a rare label does not."""

import numpy as np
import pandas as pd
import pytest
from helpers import small, weak_for

import wlkit
from wlkit import datasets, experiments, labels
from wlkit.cli import main


@pytest.mark.slow
@pytest.mark.parametrize("key", ["auto", "nmcb", "frequency"])
@pytest.mark.parametrize(
    ("right", "typed", "slips"),
    [("billing", "biling", 1), ("billing", "biling", 8), ("cat", "cta", 2)],
)
def test_a_misspelt_absent_tag_stops_the_fit_until_it_is_settled(key, right, typed, slips, easy):
    tags = weak_for("nmcb", easy.Y).idxmin(axis=1).replace("e", right)
    tags[tags.index[tags == right][:slips]] = typed
    weak = labels.from_tags(absent=tags)
    with pytest.raises(ValueError, match=rf"of '{right}'.*usually_present=\['{typed}'\]"):
        small(key).fit(easy.X, weak)
    assert typed in small(key, usually_present=[typed]).fit(easy.X, weak).label_names_


@pytest.mark.parametrize(
    "names",
    [[f"label{j}" for j in range(8)], ["bird", "sun", "house", "horse", "tree", "car", "person"]],
)
def test_a_skewed_annotator_is_no_misspelling(names):
    tags = np.repeat(names, 256 >> np.arange(len(names)))  # each half as often as the one before
    model = small("gdf", epochs=1).fit(np.arange(len(tags))[:, None], labels.from_tags(absent=tags))
    assert sorted(model.label_names_) == sorted(names)


@pytest.mark.filterwarnings("ignore:.* rows have no")
def test_our_own_biased_simulator_can_be_fitted(real_data):
    data = datasets.load("tmc2007")
    weak = labels.complementary(data.Y, weights="co-occurrence", random_state=0)
    assert len(wlkit.LabelFrequency().fit(data.X, weak).label_names_) == 22


@pytest.mark.slow
def test_the_command_stops_at_a_misspelt_absent_tag_and_the_protocols_go_on(easy, tmp_path, capsys):
    tags = (
        weak_for("nmcb", easy.Y)
        .idxmin(axis=1)
        .replace("e", "billing")
        .mask(np.arange(600) == 7, "biling")
    )
    pd.DataFrame(easy.X).assign(no=tags).to_csv(tmp_path / "t.csv", index=False)
    fit = ["fit", str(tmp_path / "t.csv"), "--absent=no", f"--out={tmp_path / 'model'}"]
    assert main(fit) == 2 and "'biling'" in capsys.readouterr().err
    assert main([*fit, "--usually-present", "Biling", "--time-budget=1"]) == 0
    always = datasets.Dataset(easy.X, easy.Y.assign(always=1))
    results = experiments.reproduce("nmcb", datasets=always, methods="gdf", quick=True, jobs=1)
    assert len(results) and not results.attrs["failures"]
    assert len(experiments.compare({"gdf": small("gdf")}, always, "absent", [0])) == 1


@pytest.mark.slow
def test_among_present_tags_a_label_with_no_tag_is_simply_rare(easy):
    weak = (weak_for("an", easy.Y) + weak_for("nmcb", easy.Y)).assign(unused=0)
    model = wlkit.AutoLearner(cardinality=1.75, random_state=0).fit(easy.X, weak)
    assert not model.predict(easy.X)[:, -1].any()
