"""Lesson 14 on a student's own file, by changing its one cell."""

import build
import numpy as np
import pandas as pd
import pytest

SOURCE = build.HERE / "src" / "14_your_own_data.py"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(**settings):
    space = {}
    for cell in build.convert(SOURCE).cells:
        if cell.cell_type == "code" and "setup" not in cell.metadata.get("tags", []):
            exec(f"import wlkit\n{cell.source}", space)
        if cell.source.startswith("FILE = None"):
            space |= settings
    return space


def test_it_runs_on_ones_own_file_before_and_after_the_audit(tmp_path, capsys):
    rng = np.random.default_rng(0)
    tag = rng.choice(["fern", "moss", "oak"], 150)
    table = pd.DataFrame({"height": rng.normal(np.char.str_len(tag) * 3), "plant": tag, "bed": tag})
    table.loc[np.flatnonzero(tag == "moss")[0], "plant"] = "mos"
    table.to_excel(tmp_path / "garden.xlsx", index=False)
    before = (tmp_path / "garden.xlsx").read_bytes()
    mine = {"FILE": "garden.xlsx", "COLUMNS": {"present": "plant"}}
    mine |= {"LEAKS": ["bed"], "MISSPELT": {"Mos": "MOSS"}}

    first, folder = run(**mine), tmp_path / "garden-results"
    assert "without an audit" in capsys.readouterr().out and first["weak"].sum().sum() == 150
    predictions = pd.read_csv(folder / "run-1" / "predictions.csv")
    assert len(predictions) == 150 and list(predictions)[-3:] == ["fern", "moss", "oak"]
    assert (predictions["oak"] == (tag == "oak")).mean() > 0.85

    sheet = pd.read_csv(folder / "audit.csv")
    sheet["all true labels"] = tag[sheet["audit position"]]
    sheet.to_csv(folder / "audit.csv", sep=";", index=False)
    typed = (folder / "audit.csv").read_bytes()
    predictions.assign(checked=1).to_csv(folder / "run-1" / "predictions.csv")
    second = run(**mine)
    assert pd.read_csv(folder / "run-1" / "predictions.csv")["checked"].all()
    assert (folder / "audit.csv").read_bytes() == typed and second["cardinality"] == 1
    assert not set(second["training"]) & set(sheet["audit position"])
    assert pd.read_csv(folder / "run-2" / "quality.csv")["rows"].max() == 50
    assert (tmp_path / "garden.xlsx").read_bytes() == before

    sheet.assign(**{"all true labels": "fren"}).to_csv(folder / "audit.csv", index=False)
    assert run(**mine)["Y"] is None and not (folder / "run-3" / "quality.csv").exists()
    with pytest.raises(ValueError, match=r"MISSPELT .* the tags are"):
        run(**mine | {"MISSPELT": {"mose": "moss"}})


def test_the_made_up_truth_never_types_over_an_audit(tmp_path):
    path = tmp_path / run()["sheet"]
    pd.read_csv(path).assign(**{"all true labels": "billing"}).to_csv(path, index=False)
    typed = path.read_bytes()
    assert run()["Y"]["billing"].all() and path.read_bytes() == typed
