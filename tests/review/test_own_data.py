"""The report, missing tags, the audit, and `wlkit fit` and `wlkit predict`."""

import csv

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import wlkit
from wlkit import labels, review
from wlkit.cli import main

NAMES = ["=cmd()", "blue", "green", "red", "+tan"]


@pytest.fixture
def sheet(easy):
    truth = easy.Y.set_axis(NAMES, axis=1)[:200]
    table = pd.DataFrame(easy.X[:200, :4].round(2)).add_prefix("x")
    return table.assign(
        item=[f"@{i}" for i in range(200)],
        note=np.where(truth["+tan"], "quite pale", "1"),
        tag=labels.single_positive(truth, random_state=0).idxmax(axis=1),
    ), truth


def test_the_report_by_hand():
    X = pd.DataFrame({"x": [1, 1, 2, 3], "y": [None, None, 1, 1]})
    weak = labels.from_tags(["a", None, "a", None], [None, "a", "b", None], names="abc")
    report = review.report(X, weak)
    assert report.counts.to_dict("list") == {"present": [2, 0, 0], "absent": [1, 1, 0]}
    assert (report.untagged_rows, report.never_tagged) == (1, ["c"])
    assert report.gaps == {"y": 2}
    assert report.contradictions == [(1, "a")] and "Never tagged: 'c'" in str(report)


def test_columns_that_give_the_tag_away_are_found_and_honest_ones_are_not(sheet):
    table, _ = sheet
    leaks = {
        "code": table["tag"].astype("category").cat.codes * 1.5,
        "sorted id": table["tag"].rank(method="first"),
        "sentence": table["item"] + " filed under " + table["tag"].str.upper(),
    }
    X = table.drop(columns="tag").assign(**leaks)
    for weak in (labels.from_tags(table["tag"]), labels.from_tags(absent=table["tag"])):
        assert review.report(X, weak).giveaways == list(leaks)


def test_missing_tags_are_unknown_ranked_and_mostly_true(easy):
    weak = labels.single_positive(easy.Y, random_state=0)
    model = wlkit.Likelihood(cardinality=easy.cardinality, random_state=0).fit(easy.X, weak)
    found = review.missing_tags(model, easy.X, weak, top=50)
    pairs = list(found["label"].items())
    assert len(found) == 50 and found["score"].is_monotonic_decreasing
    assert not any(weak.at[pair] for pair in pairs)
    assert np.mean([easy.Y.at[pair] for pair in pairs]) > 0.9
    assert len(review.missing_tags(model, easy.X, weak, top=10**6)) == 600 * 4
    assert review.missing_tags(model, easy.X, labels.full(easy.Y)).empty
    with pytest.raises(ValueError, match="different orders"):
        review.missing_tags(model, pd.DataFrame(easy.X)[::-1], weak)


def test_an_audit_from_the_sheet_to_its_estimates(sheet, tmp_path):
    (table, truth), path = sheet, tmp_path / "audit.csv"
    rows = review.draw_audit(table.drop(columns="tag"), path, size=30, random_state=0)
    with pytest.raises(FileExistsError):
        review.draw_audit(table, path)
    with pytest.raises(ValueError, match="No row is labelled"):
        review.read_audit(path, NAMES)
    filled = pd.read_csv(path)
    answers = [", ".join(truth.columns[y == 1]).upper() for y in truth.to_numpy()[rows]]
    filled["all true labels"] = [*answers[:28], "None", "?"]
    filled.to_csv(path, sep=";", index=False)
    with pytest.warns(UserWarning, match="1 of 30 rows are blank"):
        Y = review.read_audit(path, NAMES)
    assert Y.index.tolist() == rows[:29].tolist() and not Y.iloc[28].any()
    assert np.array_equal(Y[:28], truth.iloc[rows[:28]])
    scores = np.random.default_rng(0).normal(size=Y.shape)
    expected = wlkit.metrics.report(Y, scores, scores > 0).drop("mean_average_precision")
    right = np.sum((scores > 0) & (Y.to_numpy() == 1))
    expected["precision"], expected["recall"] = right / np.sum(scores > 0), right / Y.sum().sum()
    estimates = review.audit(Y, scores, scores > 0)["estimate"]
    assert estimates.to_dict() == pytest.approx({"cardinality": Y.sum(axis=1).mean(), **expected})


@pytest.mark.parametrize("written", ["316", "316.0", "316,0"])
def test_an_audit_position_may_be_resaved_as_a_decimal(written, tmp_path):
    (path := tmp_path / "audit.csv").write_text(f"audit position;all true labels\n{written};a\n5;b")
    assert review.read_audit(path, ["a", "b"]).index.tolist() == [316, 5]


@pytest.mark.parametrize("written", ["1.000", "3.5", "-1", "5", "5.0"])
def test_an_audit_position_that_is_ambiguous_or_repeated_is_refused(written, tmp_path):
    (path := tmp_path / "audit.csv").write_text(f"audit position;all true labels\n5;b\n{written};a")
    with pytest.raises(ValueError, match="row 3 has been changed"):
        review.read_audit(path, ["a", "b"])


def test_the_audits_intervals_cover_the_truth(easy):
    samples = (easy.Y.sample(100, replace=True, random_state=seed) for seed in range(100))
    found = pd.concat(review.audit(sample, level=0.8) for sample in samples)
    assert (
        0.7
        < np.mean((found["low"] <= easy.cardinality) & (easy.cardinality <= found["high"]))
        < 0.92
    )


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_text_never_becomes_a_formula(tmp_path):
    table = pd.DataFrame({"=a": ["-1+1", " @x", "\tb", "fine"], "n": [-1.5, None, 2, 3]})
    review.write_csv(table, tmp_path / "t.csv")
    expected = [["'=a", "n"], ["'-1+1", "-1.5"], ["' @x", ""], ["'\tb", "2.0"], ["fine", "3.0"]]
    assert cells(tmp_path / "t.csv") == expected


@pytest.mark.slow
def test_fit_and_predict(sheet, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table, truth = sheet
    table.to_csv("t.csv", sep=";", decimal=",", index=False)
    fit = ["fit", "t.csv", "--present", "tag", "--id", "item", "--cardinality", "1.75", "--out"]
    assert main([*fit, "model"]) == 0
    assert "200 rows" in (said := capsys.readouterr().out) and "cross-validation" in said
    assert main(["predict", "model", "t.csv", "--out", "p.csv", "--missing", "m.csv"]) == 0
    written = cells(tmp_path / "p.csv") + cells(tmp_path / "m.csv")
    assert not any(cell.startswith(("=", "+", "@")) for row in written for cell in row)
    scores = pd.read_csv("p.csv", index_col="item").rename(columns=lambda name: name.lstrip("'"))
    assert wlkit.metrics.average_precision(truth, scores[NAMES].to_numpy()) > 0.95

    # New rows: no id or tag, other columns, and a column of text that happens to look like numbers.
    plain = (table["note"] == "1").to_numpy()
    table[plain].drop(columns=["item", "tag"]).iloc[:, ::-1].assign(z="?!").to_csv(
        "n.csv", index=False
    )
    assert main(["predict", "model", "n.csv", "--out", "q.csv"]) == 0
    assert np.allclose(pd.read_csv("q.csv").iloc[:, 2:], scores[plain].iloc[:, 1:], atol=2e-4)

    table.drop(columns="x1").to_csv("less.csv", index=False)
    (tmp_path / "link.csv").hardlink_to("t.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for command, message in [
        ([*fit, "./t.csv"], "is an input"),
        (["fit", "t.csv", "--out", "model"], "--present"),
        (["predict", "model", "t.csv", "--out", "model"], "is an input"),
        (["predict", "model", "t.csv", "--out", "link.csv"], "is an input"),
        (["predict", "model", "t.csv", "--out", "p.csv", "--missing", "p.csv"], "same file"),
        (["predict", "model", "less.csv", "--out", "p.csv"], "no column 'x1'"),
        (["predict", "t.csv", "model", "--out", "p.csv"], "not a wlkit model"),
        (["predict", "model", ".", "--out", "p.csv"], "fitted on a spreadsheet"),
    ]:
        assert main(command) == 2 and message in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_predict_reads_a_doubtful_file_as_the_training_file_was(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = "3,5\tчай\tsmall\n1.510\tчай\tbig\n" * 8
    (tmp_path / "t.tsv").write_text(f"x\tword\ttag\n{rows}", "cp1251")
    assert main(["fit", "t.tsv", "--present", "tag", "--encoding", "cp1251", "--out", "m"]) == 0
    for row, encoding, label, warned in [
        ("1.510\tчай", "cp1251", "big", False),
        ("1.5\tчай", "utf-8", "small", False),
        ("1,5\ttea", "utf-16", "small", True),
    ]:
        (tmp_path / "n.tsv").write_text(f"x\tword\n{row}", encoding)
        assert main(["predict", "m", "n.tsv", "--out", "p.csv"]) == 0
        assert cells(tmp_path / "p.csv")[1][1] == label
        assert ("no known word" in capsys.readouterr().err) == warned


@pytest.mark.slow
def test_fit_and_predict_on_photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, names = np.random.default_rng(0), []
    for i in range(12):
        tag, pixels = ("flat", "noisy")[i % 2], rng.integers(100, 104 + i % 2 * 150, (32, 32, 3))
        (tmp_path / "photos" / tag).mkdir(parents=True, exist_ok=True)
        names.append((f"photos/{tag}/{i}.png", tag))
        Image.fromarray(pixels.astype(np.uint8)).save(names[-1][0])
    pd.DataFrame(names, columns=["file", "tag"]).sort_values("tag").to_csv("t.csv", index=False)
    for source, options in [("photos", []), ("t.csv", ["--present", "tag"])]:
        assert main(["fit", source, *options, "--out", "model"]) == 0
        assert main(["predict", "model", source, "--out", "p.csv"]) == 0
        assert pd.read_csv("p.csv")["predicted labels"].tolist() == ["flat"] * 6 + ["noisy"] * 6
        assert main(["predict", "model", source, "--out", names[0][0]]) == 2
