"""The commands neither lose a user's files nor leak their words."""

import os
import resource
import signal
import stat

import openpyxl
import pandas as pd
import pytest
from helpers import SAMPLES, fill_audit, small, weak_for

import wlkit
from wlkit import datasets, experiments
from wlkit.cli import main
from wlkit.course import help_desk

FIT = ["fit", "t.csv", "--present=topic", "--id=ticket", "--kind=team=ignore"]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with a table, a model of it, and a filled audit."""
    folder = tmp_path_factory.mktemp("desk")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        truth = help_desk("t.csv", rows=400)
        assert main([*FIT, "--cardinality=1.6", "--out=model"]) == 0
        assert main(["audit", *FIT[1:], "--size=20", "--out=audit.csv"]) == 0
        fill_audit("audit.csv", truth)
    return folder


@pytest.fixture
def at_desk(desk, monkeypatch):
    monkeypatch.chdir(desk)


@pytest.mark.slow
def test_predict_takes_a_threshold_or_a_number_of_labels(at_desk, tmp_path):
    def predicted(option):
        assert main(["predict", "model", "t.csv", f"--out={tmp_path / 'p.csv'}", option]) == 0
        table = pd.read_csv(tmp_path / "p.csv", index_col=0, keep_default_na=False)
        return table.pop("predicted labels").map(lambda c: c.split("; ") if c else []), table

    answers, scores = predicted("--top=2")
    assert all(a == list(scores.loc[i].nlargest(2).index) for i, a in answers[:20].items())
    answers, scores = predicted("--threshold=0.25")
    assert answers.map(len).equals((scores > 0.25).sum(axis=1))
    for bad in ("--threshold=50", "--top=0"):
        assert main(["predict", "model", "t.csv", "--out=new.csv", bad]) == 2


@pytest.mark.parametrize("column", ["message", "amount"])
@pytest.mark.filterwarnings("ignore:.* rows have no known word")
def test_rows_that_all_lack_a_column_get_the_scores_that_they_get_among_others(column, desk):
    model = wlkit.load(desk / "model")
    X, _ = datasets.read_table(desk / "t.csv", like=model)
    X.assign(**{column: None}).to_csv(desk / "emptied.csv")
    alone = model.decision_function(datasets.read_table(desk / "emptied.csv", like=model).X)
    X.loc[X.index[:30], column] = None
    assert alone[:30] == pytest.approx(model.decision_function(X)[:30], abs=1e-5)


def test_a_column_that_has_lost_its_percent_signs_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [(rate, "high" if rate > 15 else "low") for rate in list(range(1, 31)) * 2]
    (tmp_path / "t.csv").write_text("rate,tag\n" + "".join(f"{r}%,{tag}\n" for r, tag in rows))
    assert main(["fit", "t.csv", "--present=tag", "--out=model"]) == 0
    for cell, status in (("10", 2), ("10%", 0), ("0.1", 2)):
        (tmp_path / "new.csv").write_text("rate,other\n" + f"{cell},a\n" * 4)
        assert main(["predict", "model", "new.csv", "--out=p.csv"]) == status
    assert (
        "Column 'rate' has no unit, but in training it had the unit '%'" in capsys.readouterr().err
    )


def test_a_command_replaces_its_own_kind_of_file_and_no_other(at_desk, desk, capsys):
    predict = ["predict", "model", "t.csv"]
    for name in ("p.csv", "p.xlsx", "p.parquet", "p.json", "p.tsv.gz", "noted.csv", "book.xlsx"):
        for _ in range(2):
            assert main([*predict, f"--out={name}", f"--missing=m{name}"]) == 0
    pd.read_csv("noted.csv").assign(checked="yes").to_csv("noted.csv", index=False)
    for name, edit in (("ticked.csv", {"checked": 1}), ("mended.csv", {"predicted labels": "a"})):
        pd.read_csv("p.csv").assign(**edit).to_csv(name, index=False)
    (desk / "marks.csv").write_text("student,label,score\na,b,0.5\n")
    book = openpyxl.load_workbook("book.xlsx")
    book.create_sheet("mine")
    book.save("book.xlsx")
    wlkit.load("model").save("other")
    (desk / "inbox").mkdir()
    (desk / "mine.csv").write_text("a,b\n1,2\n")

    before = {path: path.read_bytes() for path in desk.iterdir() if path.is_file()}
    for command in [
        *([*predict, f"--out={n}"] for n in ("audit.csv", "other", "noted.csv", "book.xlsx")),
        *([*predict, "--out=new.csv", f"--missing={name}"] for name in ("audit.csv", "p.csv")),
        *([*predict, f"--out={name}"] for name in ("mine.csv", "ticked.csv", "mended.csv")),
        [*predict, "--out=new.csv", "--missing=marks.csv"],
        [*FIT, "--out=audit.csv"],
        ["calibrate", "model", "t.csv", "audit.csv", "--out=p.csv"],
        ["grade", "inbox", "--out=audit.csv"],
        ["grade", "inbox", "--out=new.csv", "--gradebook=mine.csv"],
    ]:
        assert main(command) == 2 and "may hold your work" in capsys.readouterr().err, command
    assert before == {path: path.read_bytes() for path in desk.iterdir() if path.is_file()}
    assert main(["calibrate", "model", "t.csv", "audit.csv", "--unseen", "--out=other"]) == 0


@pytest.mark.parametrize("name", ["results.csv", "results.json", "runs.jsonl", "table-2.tex"])
def test_reproduce_leaves_a_users_file_of_the_same_name(name, tmp_path):
    (tmp_path / name).write_text("a week of work\n")
    with pytest.raises(FileExistsError, match=name):
        experiments.reproduce("nmcb", methods="frequency", quick=True, jobs=1, out=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a week of work\n"]


def test_a_saved_model_holds_no_word_of_its_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        (f"ticket-{i}", f"person{i // 2}@example.org", f"hunter2x {word}", word[0])
        for i, word in enumerate(["zebras", "quokkas"] * 30)
    ]
    pd.DataFrame(rows, columns=["id", "from", "text", "tag"]).to_csv("t.csv", index=False)
    assert main(["fit", "t.csv", "--present=tag", "--id=id", "--out=model"]) == 0
    content = (tmp_path / "model").read_bytes()
    for word in ("ticket-", "person", "example", "hunter2x", "zebras", "quokkas"):
        assert word.encode() not in content


def test_an_older_model_loses_its_words_when_it_is_saved_again(tmp_path):
    old = SAMPLES / "deb7693" / "models" / "command.safetensors"
    wlkit.load(old).save(tmp_path / "model")
    assert b"please" in old.read_bytes() and b"please" not in (tmp_path / "model").read_bytes()


def test_a_replaced_file_keeps_its_mode_and_its_link(easy, tmp_path):
    model = small("an").fit(easy.X, weak_for("an", easy.Y))
    (private := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(private)
    model.save(link)
    assert link.is_symlink() and stat.S_IMODE(private.stat().st_mode) == 0o600
    assert wlkit.load(private).epoch_ == model.epoch_


@pytest.mark.parametrize("name", ["model", "table.csv", "table.parquet"])
def test_a_full_disk_names_the_file(name, easy, tmp_path):
    model = small("an").fit(easy.X, weak_for("an", easy.Y))
    write = model.save if name == "model" else lambda path: wlkit.review.write_csv(table, path)
    table, limits = pd.DataFrame(easy.X), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    with pytest.raises(OSError, match=f"{name} could not be written.*Make room"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
            write(tmp_path / name)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
    assert not os.listdir(tmp_path)
