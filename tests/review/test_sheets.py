"""An audit's sheet finds its rows again, whatever has happened to the table or to the sheet."""

import numpy as np
import pandas as pd
import pytest

import wlkit
from wlkit import review
from wlkit.cli import main

NAMES = ["even", "odd"]
CHANGES = {
    "sorted": lambda X, _: X.sort_values("size"),
    "one row fewer": lambda X, drawn: X.drop(X.index[np.setdiff1d(range(60), drawn)[-3]]),
    "an audited row fewer": lambda X, drawn: X.drop(X.index[drawn[0]]),
}


@pytest.fixture
def X():
    ids = pd.Index([f"{i:03}" for i in range(60)], name="key")
    return pd.DataFrame({"size": np.random.default_rng(0).normal(size=60).round(3)}, ids)


def parity(ids):
    return [NAMES[int(name) % 2] for name in ids]


def filled(path):
    sheet = pd.read_csv(path)  # which turns 007 into 7, as a spreadsheet does
    return sheet.assign(**{"all true labels": parity(sheet["key"])})


@pytest.mark.parametrize("change", CHANGES)
def test_rows_are_matched_by_id(change, X, tmp_path):
    drawn = review.draw_audit(X, path := tmp_path / "audit.csv", 20, random_state=0)
    filled(path).to_csv(path, index=False)
    now = CHANGES[change](X, drawn)
    with pytest.warns(UserWarning, match="has changed"):
        rows = review.drawn_rows(path, now)
    assert set(now.index[rows]) == set(X.index[drawn]) & set(now.index)
    Y = review.read_audit(path, NAMES, X=now)
    assert Y.index.tolist() == rows.tolist()
    assert Y.idxmax(axis=1).tolist() == parity(now.index[Y.index])


def test_without_ids_a_row_that_moved_is_never_given_anothers_labels(tmp_path):
    X = pd.DataFrame({"text": [f"item {i}." for i in range(100)]})
    drawn = review.draw_audit(X[:99], path := tmp_path / "audit.csv", 99, random_state=0)
    with pytest.warns(UserWarning, match="no longer in the table"):
        rows = review.drawn_rows(path, X.drop(95))
    assert rows.tolist() == [row - (row > 95) for row in drawn if row != 95]
    with pytest.warns(UserWarning, match="has changed"):
        assert review.drawn_rows(path, X[::-1]).tolist() == (99 - drawn).tolist()
    with pytest.raises(ValueError, match="cannot be found"):
        review.drawn_rows(path, X + " Again.")


@pytest.mark.parametrize(("columns", "values"), [(8, 5), (12, 2)])
def test_a_sorted_table_of_ratings_gives_the_same_audit(columns, values, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(values, size=(450, columns)) + 1.0).add_prefix("q")
    X["clinic"] = rng.choice(["north", "south", "east"], 450)
    review.draw_audit(X, path := tmp_path / "audit.csv", 100, random_state=0)
    sheet = pd.read_csv(path)
    sheet.assign(**{"all true labels": parity(sheet["q0"])}).to_csv(path, index=False)
    now = X.sort_values("clinic")
    Y = review.read_audit(path, NAMES, X=now)
    assert now.iloc[Y.index].to_numpy().tolist() == sheet[list(X)].to_numpy().tolist()
    assert Y.index.is_unique and Y.idxmax(axis=1).tolist() == parity(now["q0"].iloc[Y.index])


def test_rows_that_only_a_rewritten_column_tells_apart_are_not_guessed(tmp_path):
    X = pd.DataFrame({"day": pd.date_range("2026-01-01", periods=90), "shop": list("abc") * 30})
    review.draw_audit(X, path := tmp_path / "audit.csv", 20, random_state=0)
    pd.read_csv(path).assign(day="#####").to_csv(path, index=False)
    with pytest.raises(ValueError, match="cannot be found"):
        review.drawn_rows(path, X.sort_values("shop"))


def test_a_copy_saved_as_a_workbook_is_read(X, tmp_path):
    review.draw_audit(X, path := tmp_path / "audit.csv", 20, random_state=0)
    sheet = filled(path)
    sheet.to_excel(tmp_path / "audit.xlsx", index=False)
    assert review.read_audit(path, NAMES).idxmax(axis=1).tolist() == parity(sheet["key"])
    sheet.assign(**{"all true labels": "odd"}).to_csv(path, index=False)
    with pytest.raises(ValueError, match="different answers"):
        review.read_audit(path, NAMES)


def test_the_commands_calibrate_a_table_that_was_sorted(X, tmp_path, monkeypatch, recwarn):
    monkeypatch.chdir(tmp_path)
    table = X.assign(parity=[int(name) % 2 for name in X.index], tag=parity(X.index))
    table.to_csv("t.csv")
    tagged = ["t.csv", "--present", "tag", "--id", "key"]
    assert main(["audit", *tagged, "--size", "20", "--out", "audit.csv"]) == 0
    filled("audit.csv").to_csv("audit.csv", index=False)
    assert main(["fit", *tagged, "--leave-out", "audit.csv", "--out", "m"]) == 0
    table.sort_values("size").to_csv("t.csv")
    assert main(["calibrate", "m", "t.csv", "audit.csv", "--out", "c"]) == 0
    assert wlkit.load("c").quality_.loc["hamming_loss", "estimate"] == 0
    assert not any("trained on the audited" in str(each.message) for each in recwarn)
