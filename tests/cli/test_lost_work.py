"""Outputs that cannot be written, kills, and interruptions."""

import os
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from helpers import small
from sklearn.model_selection import GridSearchCV

import wlkit
from wlkit import experiments, labels, review
from wlkit._util.files import replacing
from wlkit.cli import main
from wlkit.datasets import read_table

KILLED = """
import os, pathlib, sys
from wlkit._util.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    os._exit(9)
"""


@pytest.mark.parametrize("out", ["t.csv/model", "x" * 300], ids=["under a file", "too long"])
def test_an_output_that_cannot_be_written_is_refused_before_the_work(
    out, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(wlkit.AutoLearner, "fit", lambda *_: pytest.fail("it was fitted"))
    wlkit.course.help_desk("t.csv", rows=30)
    for command in (["fit", "t.csv", "--present", "topic"], ["reproduce", "nmcb", "--quick"]):
        assert main([*command, "--out", out]) == 2
        assert "cannot be written" in capsys.readouterr().err
    assert main(["predict", "t.csv", "t.csv", "--out", "p.xls"]) == 2
    assert "cannot write p.xls" in capsys.readouterr().err and os.listdir() == ["t.csv"]


@pytest.mark.parametrize(
    ("suffix", "reader"),
    [
        (".xlsx", pd.read_excel),
        (".parquet", pd.read_parquet),
        (".json", pd.read_json),
        (".jsonl", lambda path: pd.read_json(path, lines=True)),
        (".tsv", lambda path: pd.read_csv(path, sep="\t")),
        (".csv.gz", pd.read_csv),
    ],
)
def test_a_table_is_written_in_the_format_of_its_name(suffix, reader, tmp_path):
    table = pd.DataFrame(
        {"note": ["é, b", "=1+1"], "p": [0.25, None]}, pd.Index([*"uv"], name="id")
    )
    review.write_csv(table, path := tmp_path / f"t{suffix}")
    assert reader(path).iloc[0].to_dict() == {"id": "u", "note": "é, b", "p": 0.25}
    assert read_table(path, id="id").X["note"].tolist() == ["é, b", "=1+1"]
    if suffix == ".xlsx":
        assert openpyxl.load_workbook(path).active["B3"].data_type == "s"


def test_an_audit_can_be_an_excel_sheet(tmp_path):
    rows = review.draw_audit(pd.DataFrame({"x": range(9)}), path := tmp_path / "audit.xlsx", 2)
    pd.read_excel(path).assign(**{"all true labels": ["a", "none"]}).to_excel(path, index=False)
    assert review.read_audit(path, ["a", "b"])["a"].to_dict() == {rows[0]: 1, rows[1]: 0}


def test_what_a_kill_leaves_is_cleared_and_nothing_else_is(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "model.safetensors"], check=False)
    (abandoned,) = tmp_path.iterdir()
    (theirs := tmp_path / ".notes.csv").touch()
    for path in (abandoned, theirs):
        os.utime(path, (0, 0))
    with replacing(tmp_path / "a.csv") as live:
        review.write_csv(pd.DataFrame({"x": [1]}), tmp_path / "b.csv")
        assert set(tmp_path.glob(".*")) == {live, theirs}


def test_an_interruption_stops_a_search_and_a_comparison(easy, monkeypatch):
    def stop(model):
        if model.epoch_ == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(wlkit.AN, "end_epoch", stop)
    weak = labels.single_positive(easy.Y, random_state=0)
    with pytest.raises(KeyboardInterrupt):
        GridSearchCV(small("an"), {"lr": [0.1, 0.01]}, cv=2).fit(easy.X, weak)
    with pytest.raises(KeyboardInterrupt):
        experiments.compare({"an": small("an")}, easy, "present")
