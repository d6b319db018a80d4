"""An audit's sheet finds its rows again, whatever has happened to the table or to the sheet."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import precision_score, recall_score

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


@pytest.mark.slow
def test_the_commands_calibrate_a_table_that_was_sorted(X, tmp_path, monkeypatch):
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


def album(folder):
    """Dark cats and light dogs, as a folder and as a table."""
    paths = [f"{('cat', 'dog')[i % 2]}/{('cat', 'dog')[i % 2]}{i}.png" for i in range(12)]
    for i, path in enumerate(paths):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (9, 6), (i, 0, 200 * (i % 2))).save(folder / path)
    table = pd.DataFrame({"image": paths, "tag": [path[:3] for path in paths]})
    table.to_csv(folder / ".pets.csv", index=False)


@pytest.mark.parametrize("how", [None, {"present": "tag"}, {"present": "tag", "id": "image"}])
def test_an_audit_of_images_hides_their_tags_and_finds_them_after_a_move(how, tmp_path):
    def read(folder):
        return wlkit.datasets.read_table(folder / ".pets.csv" if how else folder, **how or {})

    album(folder := tmp_path / "pets")
    review.draw_audit(read(folder).X, path := folder / ".audit.csv", 8, random_state=0)
    assert not any(word in path.read_text() for word in ("cat", "dog", "pets"))
    sheet = pd.read_csv(path)
    blues = [Image.open(folder / name).getpixel((0, 0))[2] for name in sheet.iloc[:, -1]]
    sheet["all true labels"] = ["dog" if blue > 100 else "cat" for blue in blues]
    sheet.to_csv(path, index=False)

    X, weak = read(moved := folder.rename(tmp_path / "moved"))
    assert len(X) == 12  # the copies are no part of the data
    Y = review.read_audit(moved / ".audit.csv", weak.columns, X=X[::-1])
    assert len(Y) == 8 and Y.to_numpy().tolist() == weak[::-1].iloc[Y.index].to_numpy().tolist()


def test_a_sheet_with_the_images_own_paths_is_still_read(tmp_path):
    album(tmp_path / "pets")
    X, weak = wlkit.datasets.read_table(tmp_path / "pets")
    sheet = {
        "audit position": [7, 2],
        "all true labels": ["dog", "cat"],
        "photo": X.sources[[7, 2]],
    }
    pd.DataFrame(sheet).to_csv(tmp_path / "audit.csv", index=False)
    Y = review.read_audit(tmp_path / "audit.csv", weak.columns, X=X[::-1])
    assert Y.idxmax(axis=1).to_dict() == {4: "dog", 9: "cat"}


@pytest.mark.parametrize("seed", range(3))
def test_an_audits_precision_and_recall_are_those_of_scikit_learn(seed):
    truth, yes = (np.random.default_rng(seed).random((2, 80, 5)) < 0.3).astype(int)
    table = review.audit(truth, predictions=yes)
    for name, score in (("precision", precision_score), ("recall", recall_score)):
        estimate, low, high, _ = table.loc[name]
        assert estimate == pytest.approx(score(truth, yes, average="micro"))
        assert low < estimate < high < low + 0.25
    assert review.audit(truth, predictions=truth).loc["precision", "low"] == 1
    assert "precision" not in review.audit(truth, predictions=0 * yes).index
