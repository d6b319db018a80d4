import json
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES
from scipy import stats

import wlkit
from wlkit import cli
from wlkit.experiments import published, reproduce, results_table, runner, table_cells
from wlkit.experiments.methods import seeded
from wlkit.experiments.papers import job, protocols
from wlkit.experiments.trial import CHOICES

QUICK = {"quick": True, "jobs": 1}


@pytest.fixture
def trained(monkeypatch):
    jobs, train = [], job._train
    monkeypatch.setattr(job, "_train", lambda one, data: (jobs.append(one), train(one, data))[1])
    return jobs


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    raise TimeoutError


def test_the_splits_are_the_papers():
    data = wlkit.datasets.Dataset(np.arange(200)[:, None], pd.DataFrame(np.ones((200, 2), int)))
    folds = [protocols.split("nmcb", data, k) for k in range(10)]
    assert sorted(np.concatenate([test.X.ravel() for _, _, test in folds])) == list(range(200))
    for parts in (folds[3][::2], protocols.split("mime", data, 3)):
        assert sorted(np.concatenate([part.X.ravel() for part in parts])) == list(range(200))
    assert [len(part) for part in protocols.split("mime", data, 0)] == [160, 20, 20]


def test_the_label_filter(real_data):
    assert protocols.prepared("nmcb", "rcv1subset1", False).Y.shape == (5815, 15)
    assert protocols.prepared("nmcb", "tmc2007", False).Y.shape == (28596, 22)
    assert protocols.prepared("mime", "rcv1subset1", False).Y.shape == (6000, 101)


def test_the_three_choices_are_what_following_a_fit_gives():
    results = reproduce("nmcb", methods="gdf", **QUICK).query("split == 1").set_index("choice")
    train, _, test = protocols.split("nmcb", protocols.prepared("nmcb", "digits", True), 1)
    model, weak = (
        wlkit.GDF(lr=0.1, epochs=40, random_state=1, scale=False),
        wlkit.labels.complementary(train.Y, random_state=1),
    )
    seen = [
        wlkit.metrics.average_precision(test.Y, m.decision_function(test.X))
        for m in model.fit_epochs(train.X, weak)
    ]
    expected = {"last": seen[-1], "weak": seen[model.epoch_ - 1], "clean": max(seen)}
    assert results["average_precision"].to_dict() == pytest.approx(expected, abs=1e-5)
    assert results["clean_labels"].to_dict() == {"last": False, "weak": False, "clean": True}


def test_methods_share_weak_labels_and_only_the_ceiling_sees_clean_ones(monkeypatch):
    given, check = {}, wlkit.training.Estimator._check_input

    def spy(model, X, n_rows, weak, known):
        given.setdefault(type(model).__name__, (X, weak))
        return check(model, X, n_rows, weak, known)

    monkeypatch.setattr(wlkit.training.Estimator, "_check_input", spy)
    reproduce("nmcb", methods=["fpml", "gdf", "supervised"], **QUICK)
    assert np.array_equal(given["FPML"][0], given["GDF"][0]) and given["FPML"][1].equals(
        given["GDF"][1]
    )
    assert ((given["GDF"][1] != 0).sum(axis=1) == 1).all() and (
        given["Supervised"][1] != 0
    ).all().all()


@pytest.mark.slow
def test_each_choice_picks_settings_by_its_own_criterion(tmp_path):
    results = reproduce("mime", methods="an", table=2, out=tmp_path, **QUICK)
    runs = runner.read_store(tmp_path / "runs.jsonl").values()
    assert len(runs) == 9
    for row in results.itertuples():
        own = [run for run in runs if run["split"] == row.split]
        best = max(own, key=lambda run, choice=row.choice: run[choice]["criterion"])
        assert row.settings == f"lr={best['settings']['lr']}"
    full = protocols.settings_to_try(
        "mime", protocols.TABLES["mime"]["2"], "scene", wlkit.MIME(), True
    )
    assert len(full) == 3 * 2 * 3 * 3


@pytest.mark.slow
def test_only_what_is_missing_is_run_and_other_settings_never_mix_in(tmp_path, trained):
    store = tmp_path / "runs.jsonl"
    first = reproduce("nmcb", methods="gdf", out=tmp_path, **QUICK)
    store.write_bytes(store.read_bytes()[:-40])  # as a kill in mid-write would leave it
    assert reproduce("nmcb", methods="gdf", out=tmp_path, **QUICK).equals(first)
    assert [one.split for one in trained] == [0, 1, 2, 2]
    reproduce("nmcb", methods="gdf", out=tmp_path, full_search=True, **QUICK)
    assert {one.settings["lr"] for one in trained[4:]} == {0.01, 0.001}
    assert (
        reproduce("nmcb", methods="gdf", out=tmp_path, **QUICK).equals(first) and len(trained) == 10
    )


def test_a_failed_run_is_reported_and_loses_no_other(tmp_path, monkeypatch, capsys):
    train = job._train
    monkeypatch.setattr(
        job,
        "_train",
        lambda one, data: 1 / 0 if (one.split, one.method) == (1, "gdf") else train(one, data),
    )
    arguments = [
        "reproduce",
        "nmcb",
        "--quick",
        "--jobs=1",
        f"--out={tmp_path}",
        "--methods",
        "gdf",
        "frequency",
    ]
    assert cli.main(arguments) == 1
    output = capsys.readouterr()
    assert "split 1: ZeroDivisionError" in output.err and "(2 of 3 splits)" in output.out
    monkeypatch.undo()
    assert cli.main(arguments) == 0


@pytest.mark.slow
def test_the_command_resumes_after_a_kill(tmp_path):
    store = tmp_path / "runs.jsonl"
    options = ["--quick", "--jobs=1", f"--out={tmp_path}", "--methods", "gdf", "nmcb", "mae"]
    process = subprocess.Popen([sys.executable, "-m", "wlkit", "reproduce", "nmcb", *options])
    try:
        wait_for(lambda: len(runner.read_store(store)) >= 2)
    finally:
        process.kill()
        process.wait()
    kept = store.read_bytes()
    assert cli.main(["reproduce", "nmcb", *options[2:], "--quick", "--jobs=2"]) == 0
    assert store.read_bytes().startswith(kept) and len(runner.read_store(store)) == 9


@pytest.mark.slow
def test_a_dask_cluster_survives_losing_a_worker(tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    from distributed import Client

    def dask(*arguments):
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local, f"--scheduler-file={file}"]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    file, options = (
        tmp_path / "scheduler.json",
        {"methods": ["gdf", "nmcb", "mae", "l-uw"], "quick": True},
    )
    processes = [
        dask("scheduler", "--port=0"),
        *(dask("worker", "--nthreads=1", "--no-nanny") for _ in "ab"),
    ]
    try:
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        with ThreadPoolExecutor(1) as pool:
            cluster = {"scheduler": address, "device": ["cpu:0", "cpu:1"]}
            running = pool.submit(reproduce, "nmcb", out=tmp_path, **cluster, **options)
            wait_for(lambda: runner.read_store(tmp_path / "runs.jsonl") or running.done())
            assert not running.done(), running.result()
            processes[1].kill()
            results = running.result(240)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert results.attrs["failures"] == []
    runs = runner.read_store(tmp_path / "runs.jsonl").values()
    assert {run["resources"]["device"] for run in runs} <= set(cluster["device"])
    alone = reproduce("nmcb", jobs=1, **options)
    assert np.allclose(results["average_precision"], alone["average_precision"], atol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("paper", protocols.TABLES)
def test_every_table_runs_and_is_exported(paper, tmp_path, monkeypatch):
    def brief(one):
        model = seeded(wlkit.METHODS[one.method](**one.settings), 0)
        return (
            model.set_params(epochs=2, batch_size=512)
            if isinstance(model, wlkit.Learner)
            else model
        )

    monkeypatch.setattr(job.Job, "model", brief)
    monkeypatch.setattr(protocols, "split_count", lambda *_: 2)
    results = reproduce(paper, table="all", out=tmp_path, **QUICK)
    assert results.attrs["failures"] == []
    for number, table in protocols.TABLES[paper].items():
        if number == "1":  # the image sets, which run only when they are named
            assert number not in set(results["table"])
            continue
        assert set(results.loc[results["table"] == number, "method"]) == set(table.variants)
        shown = results_table(results, number)
        assert pd.read_csv(tmp_path / f"table-{number}.csv").shape == shown.shape
        assert (tmp_path / f"table-{number}.md").read_text(encoding="utf-8").count("\n|") == len(
            shown
        ) + 2
        assert (tmp_path / f"table-{number}.tex").read_text(encoding="utf-8").isascii()


@pytest.mark.parametrize("test", ["t", "wilcoxon"])
def test_marks_agree_with_scipy(test):
    rng = np.random.default_rng(0)
    for shift in np.linspace(-1.5, 1.5, 21):
        own, other = pd.Series(rng.normal(shift, 1, 10)), pd.Series(rng.normal(0, 1, 10))
        chance = (stats.ttest_rel if test == "t" else stats.wilcoxon)(own, other).pvalue
        expected = "" if chance >= 0.05 else "•" if own.mean() > other.mean() else "◦"
        assert (
            table_cells.mark(own, other, test, True)
            == table_cells.mark(-own, -other, test, False)
            == expected
        )
    assert table_cells.mark(own, own, test, True) == ""


def test_every_published_figure_belongs_to_a_table_and_they_agree_with_each_other():
    figures = published()
    for (paper, number), rows in figures.groupby(["paper", "table"]):
        table = protocols.TABLES[paper][str(number)]
        assert set(rows["method"]) == set(table.variants) - {*protocols.REFERENCES, "an+attention"}
        assert set(rows["metric"]) == set(table.metrics[:1] if number == 1 else table.metrics)
        assert set(rows["dataset"]) <= set(wlkit.datasets.NAMES)
    assert figures.groupby(["paper", "dataset", "method", "metric"])["mean"].nunique().max() == 1


@pytest.mark.parametrize(
    "bad", [["--table", "9"], ["--methods", "mime"], ["--datasets", "x"], ["--jobs=0"]]
)
def test_a_bad_option_is_refused_before_anything_is_written(bad, tmp_path, capsys):
    assert cli.main(["reproduce", "nmcb", f"--out={tmp_path / 'new'}", *bad]) == 2
    assert "must be" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_store_of_format_one_still_opens():
    (record,) = runner.read_store(SAMPLES / "runs-v1.jsonl").values()
    assert record["method"] == "lift" and set(CHOICES) <= set(record)


def test_a_caption_names_faulty_data_and_failed_runs():
    results = wlkit.experiments.recorded("nmcb")
    caption = results_table(results).attrs["caption"]
    assert "rcv1subset4 is faulty" in caption and "FAILED" not in caption
    results = results.query("dataset == 'tmc2007'")
    results.attrs["failures"] = ["gdf diverged"]
    caption = results_table(results).attrs["caption"]
    assert "FAILED runs" in caption and "faulty" not in caption


def test_an_empty_list_of_methods_is_not_taken_for_all_of_them():
    with pytest.raises(ValueError, match="methods is empty"):
        reproduce("mime", methods=[], quick=True)
