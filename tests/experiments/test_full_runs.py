"""`reproduce` on photos: its recipes, rehearsals, changed settings, devices and long runs."""

import json
import shlex
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from archives import synthetic_benchmark
from helpers import ROOT
from photos import coloured

import wlkit
from wlkit import cli, datasets
from wlkit._util import devices, gpu_check
from wlkit.cli.parser import parser_of_every_command
from wlkit.datasets import downloads
from wlkit.datasets.image_benchmarks import IMAGE_BENCHMARKS
from wlkit.experiments import gpus, reproduce, results_table, runner
from wlkit.experiments.papers import costs, job, long_runs, protocols, tiers
from wlkit.experiments.papers.dry_run import LABELS
from wlkit.experiments.papers.planning import Request
from wlkit.experiments.trial import CHOICES

pytestmark = pytest.mark.filterwarnings("ignore:This copy of")
ONCE = {"trials": 1, "jobs": 1}
FULL = {"datasets": "voc2012", "device": "cpu", **ONCE}


@pytest.fixture
def squares(monkeypatch):
    """Made photos in place of every image benchmark, and a cheap backbone at every tier."""
    data, candidates = replace(coloured(40), in_test=np.arange(40) >= 30), tiers.settings_to_try
    cheap = {"network": "test_resnet", "pretrained": False, "image_size": 32, "batch_size": 8}

    def cheaply(paper, tier, *rest):
        changes = {"epochs": 2} | (cheap if tier != "frozen" else {})
        return [settings and settings | changes for settings in candidates(paper, tier, *rest)]

    monkeypatch.setattr(protocols.datasets, "load", lambda name: replace(data, name=name))
    monkeypatch.setattr(
        protocols, "extract_features", lambda X, **_: np.stack(list(X)).mean((1, 2)) / 99
    )
    monkeypatch.setattr(tiers, "settings_to_try", cheaply)
    protocols.prepared.cache_clear()
    yield
    protocols.prepared.cache_clear()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:warmup_epochs")
@pytest.mark.parametrize("tier", ["frozen", "full"])
@pytest.mark.parametrize(("paper", "name"), [("mime", "voc2012"), ("nmcb", "voc2007")])
def test_every_method_runs_at_a_tier_and_the_table_names_it(squares, paper, name, tier):
    results = reproduce(paper, datasets=name, frozen=tier == "frozen", device="cpu", **ONCE)
    number = "1" if paper == "mime" else "2"
    left_out = {"an+attention"} if tier == "frozen" else set(tiers.NEED_FEATURES)
    assert results.attrs["failures"] == [] and set(results["table"]) == {number}
    assert set(results["method"]) == set(protocols.TABLES[paper][number].variants) - left_out
    assert f"{tier.title()} tier" in results_table(results, number).attrs["caption"]
    sizes = [len(part) for part in protocols.split(paper, datasets.load(name), 0)]
    assert sizes == ([24, 6, 10] if paper == "mime" else [30, 10, 10])


def test_a_long_run_estimates_its_time_and_resumes_within_a_run(
    squares, tmp_path, monkeypatch, capsys
):
    command = [
        "reproduce",
        "mime",
        "--datasets",
        "voc2012",
        "--methods",
        "mime",
        "--small",
        "--trials",
        "1",
        "--out",
    ]
    assert cli.main([*command, str(tmp_path / "whole")]) == 0
    assert capsys.readouterr().out.startswith("From a few timed steps")
    steps = []

    def stop_once(model, optimizer, done):
        if model.checkpoint is None:  # the trial that estimates the time
            return
        steps.append(done)
        if done == 1 and steps.count(1) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(wlkit.MIME, "begin_step", stop_once)
    assert [cli.main([*command, str(tmp_path / "cut")]) for _ in "ab"] == [130, 0]
    assert steps.count(0) == 1 and not list((tmp_path / "cut" / "checkpoints").iterdir())
    (whole,), (cut,) = (
        runner.read_store(tmp_path / n / "runs.jsonl").values() for n in ("whole", "cut")
    )
    assert all(whole[name] == cut[name] for name in (*CHOICES, "mislabelled"))
    assert str(tmp_path) not in json.dumps(cut)


def planned(paper, dataset, settings=None, tier="full"):
    """For each row of the table, the jobs of its first trial."""
    request = Request(paper, [], [dataset], [], False, tier, 1, False, settings or {}, True, False)
    return {cell[2]: jobs for cell, jobs in request.plan(None).items()}


@pytest.mark.parametrize("name", ["mime-small", "nmcb-small", "mime-frozen", "nmcb-frozen"])
def test_the_cheaper_tiers_keep_the_keys_of_their_stored_runs(name):
    runs = runner.read_store(ROOT / f"data/results/voc-{name}/runs.jsonl")
    paper, tier = name.split("-")
    jobs = [one for jobs in planned(paper, "voc2007", tier=tier).values() for one in jobs]
    first = {key: run for key, run in runs.items() if run["split"] == 0}
    (contents,) = {run["contents"] for run in first.values()}
    assert first.keys() <= {replace(one, contents=contents).key for one in jobs}


@pytest.mark.filterwarnings("ignore:This is the NUS-WIDE")
@pytest.mark.parametrize("name", IMAGE_BENCHMARKS)
def test_made_archives_read_as_their_benchmark(name, tmp_path, monkeypatch):
    monkeypatch.setenv("WLKIT_CACHE", str(tmp_path))
    train, test = synthetic_benchmark(name, tmp_path, 3, 2).split()
    assert (train.Y.shape, test.Y.shape) == ((3, LABELS[name]), (2, LABELS[name]))
    assert train.Y.any(axis=1).all() and test.X[1].size == (640, 427)
    assert len({*train.X.digests(), *test.X.digests()}) == 5


@pytest.mark.slow
def test_a_rehearsal_needs_no_data_and_leaves_the_real_run_alone(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("WLKIT_DATA", raising=False)
    monkeypatch.setenv("WLKIT_CACHE", str(tmp_path / "cache"))
    out = tmp_path / "out"
    command = (
        "reproduce mime --datasets cub --methods mime frequency --rehearse --set micro_batch=2"
    )
    smaller = ["image_size=64", "network=resnet18.tv_in1k"]
    assert cli.main([*command.split(), *smaller, "--out", str(out)]) == 0
    said = capsys.readouterr().out
    assert all(words in said for words in ("peak memory, host", "images a second", "meaningless"))
    assert [path.name for path in out.iterdir()] == ["rehearsal"]
    assert not list(out.rglob("runs.jsonl")) and not list((tmp_path / "cache").iterdir())
    table = pd.read_csv(out / "rehearsal" / "table-1.csv")
    assert table["dataset"].str.contains("meaningless").all() and table["published"].isna().all()
    (cost,) = json.loads((out / "rehearsal" / "results.json").read_bytes())["rehearsal"]
    ours = psutil.Process().memory_info().rss  # which grows with the tests that ran before
    assert 5e8 < cost["host_bytes"] - ours < 3e9 and cost["checkpoint_bytes"] > 2e8
    assert cost["runs"] == 5 and cost["seconds_for_a_run"] > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"datasets": "scene", "rehearse": True}, "use --quick"),
        ({"rehearse": True, "frozen": True}, "use --quick"),
        ({"rehearse": True, "scheduler": "tcp://127.0.0.1:1"}, "without a scheduler"),
        ({"settings": {"micro_bach": 2}}, "Did you mean micro_batch"),
        ({"settings": {"micro_batch": 0}}, "micro_batch"),
        ({"settings": {"precision": "half"}}, "precision must be one of"),
        ({"settings": {"network": "resnet51"}}, "not a backbone"),
        ({"settings": {"random_state": 1}}, "--trials"),
        ({"settings": {"device": "cuda"}}, "--device"),
        ({"device": ["cpu", "cuda:99"]}, "cuda:99"),
        ({"device": "gpu"}, "cannot be used here"),
    ],
)
def test_a_wrong_request_is_refused_before_any_data_is_read(options, message, monkeypatch):
    monkeypatch.setattr(protocols.datasets, "load", lambda _: pytest.fail("data was read"))
    with pytest.raises(ValueError, match=message):
        reproduce("mime", **{"datasets": "coco2014"} | options)


def test_only_settings_that_shape_the_result_change_a_runs_key():
    usual = planned("mime", "voc2012")
    lighter = planned("mime", "voc2012", {"micro_batch": 2, "checkpoint_minutes": 60})
    changed = planned("mime", "voc2012", {"code_size": 8})
    for name, (one, *_) in usual.items():
        assert lighter[name][0].key == one.key
        assert (changed[name][0].key == one.key) == (name != "mime")
    assert lighter["an"][0].resources == {"micro_batch": 2, "checkpoint_minutes": 60}
    assert len({one.key for one in planned("mime", "voc2012", {"lr": 0.1})["wan"]}) == 1
    frozen = [planned("mime", "voc2007", s, "frozen")["an"][0] for s in ({}, {"image_size": 64})]
    assert frozen[1].extraction == {"image_size": 64} and frozen[0].key != frozen[1].key


def test_changes_are_in_the_caption_and_in_a_command_that_repeats_them(tmp_path):
    command = "reproduce nmcb --quick --table 6 --methods nmcb alpha=0.2 --trials 1 --jobs 1"
    changes = "--set alpha=0.7 lr_drops=(0.5,) --set correlation=false epochs=2 --no-clean"
    assert cli.main([*command.split(), *changes.split(), "--out", str(tmp_path)]) == 0
    runs = runner.read_store(tmp_path / "runs.jsonl").values()
    assert sorted(run["settings"]["alpha"] for run in runs) == [0.2, 0.7]
    assert all(run["settings"]["correlation"] is False and "clean" not in run for run in runs)
    table = (tmp_path / "table-6.md").read_text("utf-8")
    assert "CHANGED from that protocol: alpha=0.7" in table and "clean" not in table
    assert r"lr\_drops" in (tmp_path / "table-6.tex").read_text("utf-8")
    again = shlex.split(json.loads((tmp_path / "results.json").read_bytes())["command"])[1:]
    assert not parser_of_every_command().parse_args(again).clean
    before = (tmp_path / "runs.jsonl").read_bytes()
    assert cli.main([*again, "--out", str(tmp_path)]) == 0
    assert (tmp_path / "runs.jsonl").read_bytes() == before


def test_after_memory_runs_out_the_advice_keeps_the_checkpoint(squares, tmp_path, monkeypatch):
    loss, epochs = wlkit.AN.loss, []

    def hungry(model, batch):
        if batch.epoch == 2 and len(batch) > 4:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        epochs.extend([batch.epoch] if model.checkpoint else [])
        return loss(model, batch)

    monkeypatch.setattr(wlkit.AN, "loss", hungry)
    with pytest.warns(UserWarning, match="--set micro_batch"):
        reproduce("mime", methods="an", out=tmp_path, **FULL)
    epochs.clear()
    results = reproduce("mime", methods="an", out=tmp_path, settings={"micro_batch": 4}, **FULL)
    assert results.attrs["failures"] == [] and set(epochs) == {2}


def long_job(method="an", split=0, folder=None, **changes):
    settings = {"network": "test_resnet", "pretrained": False, "image_size": 32, "batch_size": 8}
    settings |= {"epochs": 8, "lr": 0.03, "validation_fraction": 0.3} | changes
    one = job.Job("mime", "voc2012", split, method, settings, tier="full", checkpoints=folder)
    return one, replace(coloured(70), name="voc2012", in_test=np.arange(70) >= 57)


@pytest.mark.slow
def test_a_long_run_scores_the_test_photos_once_for_each_choice_and_agrees_with_every_epoch(
    monkeypatch,
):
    score, sizes, apart = wlkit.Learner.decision_function, [], 0
    monkeypatch.setattr(
        wlkit.Learner, "decision_function", lambda m, X: (sizes.append(len(X)), score(m, X))[1]
    )
    for split in range(4):
        one, data = long_job(split=split)
        every_epoch = job.arrange(one, data).run()
        sizes.clear()
        record = one.perform(data)
        assert {choice: record[choice] for choice in CHOICES} == {
            choice: every_epoch[choice] for choice in CHOICES
        }
        epochs = {record[choice]["epoch"] for choice in CHOICES}
        assert sizes.count(13) == len(epochs)
        apart += record["clean"]["epoch"] not in (8, record["weak"]["epoch"])
    assert apart  # some clean choice came from its file


def test_a_finished_run_leaves_only_its_notes_and_is_not_trained_again(tmp_path, monkeypatch):
    one, data = long_job(folder=tmp_path)
    (tmp_path / f".{one.key}.{'0' * 32}.safetensors").write_text("half a file")
    first = one.perform(data)
    assert [path.name for path in tmp_path.iterdir()] == [f"{one.key}.json"]
    monkeypatch.setattr(wlkit.AN, "loss", lambda *_: pytest.fail("it trained again"))
    assert one.perform(data)["clean"] == first["clean"]


@pytest.mark.parametrize("notes", ["version 1", "without their weights"])
def test_older_or_orphaned_notes_still_resume(notes, tmp_path):
    one, data = long_job(folder=tmp_path, epochs=3)
    epochs = long_runs.LongRun(job.arrange(one, data), tmp_path, one.key).epochs()
    next(epochs)
    epochs.close()
    (tmp_path / f"{one.key}.clean-1.safetensors").unlink()
    best = {"criterion": 2, "epoch": 1}
    scored = best | {"average_precision": 0.5}
    old = {"format_version": 1, "weak": scored, "clean": scored}
    content = old if notes == "version 1" else {"format_version": 2, "clean": best}
    (tmp_path / f"{one.key}.json").write_text(json.dumps(content))
    record, unbroken = one.perform(data), long_job(epochs=3)[0].perform(data)
    assert record["last"] == unbroken["last"]
    assert record["clean"] == (scored if notes == "version 1" else unbroken["clean"])


def test_lagc_stops_when_its_second_stage_has_stalled(monkeypatch):
    monkeypatch.setattr(wlkit.training.loop, "validate", lambda model: ({}, model.epoch_ == 1))
    monkeypatch.setitem(tiers.PATIENCE, "lagc", 2)
    one, data = long_job("lagc", epochs=10, lr=0.001)
    record = one.perform(data)
    assert (record["weak"]["epoch"], record["last"]["epoch"]) == (1, 8)  # the stage starts at 6


def test_the_estimate_counts_every_pass_over_the_photos():
    sizes, rows = costs.Sizes(1000, 250, 500), planned("mime", "voc2012")
    ten_epochs = 10 * (100 + 250) + 3 * 500
    assert costs.images_for(rows["an"][0], sizes) == (9000, ten_epochs)
    assert costs.images_for(rows["mime"][0], sizes) == (9000, ten_epochs + 9 * 1000)
    assert costs.images_for(rows["em-apl"][0], sizes) == (9000, ten_epochs + 5 * 1000)
    without_clean = replace(rows["an"][0], choices=("last", "weak"))
    assert costs.images_for(without_clean, sizes) == (9000, 10 * 100 + 2 * 500)


def test_each_card_has_one_run_at_a_time():
    these, busy, used, lock = gpus.GPUs(("meta:0", "meta:1")), [], [], threading.Lock()

    def work(_):
        with these.claim() as name:
            with lock:
                assert name not in busy
                busy.append(name)
                used.append(name)
            while len(set(used)) < 2:  # both gpus are put to work
                time.sleep(0.01)
            time.sleep(0.05)
            busy.remove(name)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert len(used) == 8


def test_several_devices_give_the_results_of_one(real_data, tmp_path):
    options = {"datasets": "voc2012", "methods": "an", "trials": 2}
    options["settings"] = {"network": "test_resnet", "pretrained": False, "image_size": 32}
    two = reproduce("mime", device=["cpu", "cpu:0"], out=tmp_path, **options)
    used = {
        run["resources"]["device"] for run in runner.read_store(tmp_path / "runs.jsonl").values()
    }
    assert used <= {"cpu", "cpu:0"}
    assert runner.Machines(devices=["cpu", "cpu:0"]).processes_for([long_job()[0]]) == 2
    with pytest.warns(UserWarning, match="name more in --device"):
        one = reproduce("mime", device="cpu", jobs=2, **options)
    assert np.allclose(one["average_precision"], two["average_precision"], atol=0.01)


def test_frozen_features_are_made_once_and_memory_limits_the_workers(real_data, monkeypatch):
    calls = []
    monkeypatch.setattr(
        protocols, "extract_features", lambda X, **k: calls.append(k) or np.ones((len(X), 3))
    )
    options = {"datasets": "voc2012", "methods": "an", "frozen": True, "trials": 1, "jobs": 2}
    settings = {"backbone": "no worker could load this"}
    assert reproduce("mime", settings=settings, **options).attrs["failures"] == []
    assert [call["backbone"] for call in calls] == [settings["backbone"]]
    monkeypatch.setattr(runner, "effective_n_jobs", lambda _: 64)
    monkeypatch.setattr(runner.psutil, "virtual_memory", lambda: SimpleNamespace(available=3e9))
    assert (
        runner.Machines().processes_for(planned("mime", "voc2012", settings, "frozen")["an"]) == 4
    )
    protocols.prepared.cache_clear()


@pytest.mark.parametrize(
    ("driver", "build", "sees_card", "cause", "remedy"),
    [
        (None, "13.0", False, "no NVIDIA driver", "Change runtime type"),
        ("nvidia-smi", None, False, "built without CUDA", "pytorch.org"),
        ("nvidia-smi", "13.0", False, "CUDA 13.0 finds no GPU", "driver is probably too old"),
        ("nvidia-smi", "13.0", True, "no kernel image", "supports older GPUs"),
    ],
)
def test_a_full_run_with_no_gpu_says_why_before_it_downloads(
    driver, build, sees_card, cause, remedy, tmp_path, monkeypatch
):
    def too_old(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(gpu_check.shutil, "which", lambda _: driver)
    monkeypatch.setattr(torch.version, "cuda", build)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: sees_card)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch, "ones", too_old)
    monkeypatch.setattr(downloads, "download", lambda *_: pytest.fail("it downloaded"))
    monkeypatch.setenv("WLKIT_DATA", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (6, 1))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_120"])
    with pytest.raises(ValueError, match=f"{cause}.*{remedy}.*--device cpu"):
        reproduce("mime", datasets="coco2014")
    if sees_card:
        with pytest.warns(UserWarning, match="Using the CPU"):
            assert devices.best_device() == "cpu"
    else:  # the doctor counts only a card that goes unused as a problem
        assert [bool(advice) for *_, advice in gpu_check.findings()] == [driver is not None]


def test_with_its_data_at_hand_a_full_run_only_warns(real_data, monkeypatch):
    monkeypatch.setattr(gpu_check, "why_no_gpu", lambda: gpu_check.GPUProblem("none", "Get one."))
    with pytest.warns(UserWarning, match="Going on with the CPU"):
        assert len(reproduce("mime", datasets="voc2012", methods="frequency", **ONCE)) == 3


def test_the_kernel_check_passes_where_kernels_run():
    assert gpu_check.gpu_problem("cpu") is None
