"""The image benchmarks' layouts and downloads, and real fine-tuning on their samples."""

import hashlib
import http.server
import json
import shutil
import tarfile
import threading
import zipfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from helpers import weak_for
from photos import coloured

import wlkit
from wlkit import cli, datasets
from wlkit.datasets import DataUnavailableError, downloads
from wlkit.datasets.downloads import Source
from wlkit.experiments import reproduce, results_table
from wlkit.reproduction import grid, job, protocols, tiers
from wlkit.training.batches import batches

pytestmark = pytest.mark.filterwarnings("ignore:This copy of")


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".jpg"):
            coloured(1).X[0].save(root / name)
        else:
            (root / name).write_text(text)
    return root


def make_official(monkeypatch, name, *paths, address="http://127.0.0.1:1"):
    archives = tuple(
        Source(
            f"{address}/{path.name}",
            f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}",
            path.stat().st_size,
        )
        for path in paths
    )
    others = downloads.sources_of
    monkeypatch.setattr(downloads, "sources_of", lambda n: archives if n == name else others(n))


@pytest.fixture
def cub(tmp_path):
    marks = "1 1 0 3 2.7\n1 2 1 3 2.7\n2 1 1 0  1.509\n2 2 0 1 0  1.509\n3 1 1 4 1\n3 2 1 4 1\n"
    files = {"images.txt": "1 a/1.jpg\n2 a/2.jpg\n3 b/3.jpg\n"}
    files |= {"train_test_split.txt": "1 0\n2 1\n3 1\n"}
    files |= {"attributes/image_attribute_labels.txt": marks}
    files |= dict.fromkeys(["images/a/1.jpg", "images/a/2.jpg", "images/b/3.jpg"])
    write(tmp_path / "birds" / "CUB_200_2011", files)
    return write(tmp_path / "birds", {"attributes.txt": "1 wing::red\n2 wing::blue\n"})


@pytest.fixture
def cub_archive(cub, tmp_path, monkeypatch):
    monkeypatch.setenv("WLKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("WLKIT_DATA", raising=False)
    with tarfile.open(tmp_path / "CUB.tgz", "w:gz") as archive:
        archive.add(cub, ".")
    return tmp_path / "CUB.tgz"


@pytest.mark.parametrize("year", [2007, 2012])
def test_voc_has_the_objects_of_its_xml_that_are_not_difficult_or_parts(real_data, year):
    with pytest.warns(UserWarning, match="do not compare with published"):
        data = datasets.load(f"voc{year}")
    assert [len(part) for part in data.split()] == [1000 if year == 2007 else 30] * 2
    for path, (_, row) in zip(data.X.sources, data.Y.iterrows(), strict=True):
        tree = ElementTree.parse(path.parents[1] / "Annotations" / f"{path.stem}.xml")
        easy = {
            o.findtext("name") for o in tree.findall("object") if o.findtext("difficult") != "1"
        }
        assert set(row.index[row == 1]) == easy


def test_coco_maps_its_gapped_ids_and_drops_unlabelled_photos(real_data):
    for _ in ("parsed", "cached"):
        train, test = datasets.load("coco2014").split()
        assert (train.Y.shape, test.Y.shape) == ((114, 80), (300, 80))
    records = json.loads(Path(real_data, "coco/annotations/instances_val2014.json").read_bytes())
    names = {category["id"]: category["name"] for category in records["categories"]}
    ids = [int(path.stem[-12:]) for path in test.X.sources]
    assert ids == sorted(ids, key=str) and 58636 not in ids
    assert {(ids[i], test.Y.columns[j]) for i, j in np.argwhere(test.Y)} == {
        (a["image_id"], names[a["category_id"]]) for a in records["annotations"]
    }
    assert test.X[ids.index(7888)].mode == "RGB"  # its file is grey


def test_archives_read_like_folders(real_data, tmp_path, monkeypatch):
    with tarfile.open(tmp_path / "voc.tar", "w") as archive:
        archive.add(Path(real_data, "VOCdevkit/VOC2012"), "VOCdevkit/VOC2012")
    make_official(monkeypatch, "voc2012", tmp_path / "voc.tar")
    zips = [tmp_path / f"{part}.zip" for part in ("annotations", "train2014", "val2014")]
    for path in zips:
        with zipfile.ZipFile(path, "w") as archive:
            for file in Path(real_data, "coco", path.stem).iterdir():
                archive.write(file, f"{path.stem}/{file.name}")
    make_official(monkeypatch, "coco2014", *zips)
    for name in ("voc2012", "coco2014", "coco2014"):
        packed, plain = datasets.load(name, folder=tmp_path), datasets.load(name)
        assert packed.Y.equals(plain.Y) and packed.X.check() == plain.X.check()
        if name == "coco2014":  # the second time, only the annotations are unpacked
            shutil.unpack_archive(zips[0], tmp_path / "coco")
    with (tmp_path / "voc.tar").open("ab") as file:
        file.write(b"!")
    with pytest.raises(DataUnavailableError, match=r"voc\.tar has the wrong checksum"):
        datasets.load("voc2012", folder=tmp_path)


def test_cub_reads_past_its_malformed_lines(cub, cub_archive, monkeypatch):
    make_official(monkeypatch, "cub", cub_archive)
    for folder in (cub, cub / "CUB_200_2011", cub_archive.parent):
        train, test = datasets.load("cub", folder=folder).split()
        assert train.Y.to_dict("list") == {"wing::red": [1, 1], "wing::blue": [0, 1]}
        assert test.Y.to_numpy().tolist() == [[0, 1]] and test.X[0].size == (16, 16)
    write(cub, {"CUB_200_2011/attributes/image_attribute_labels.txt": "1 1 0 3 1\n1 2 0 3 1"})
    with pytest.raises(ValueError, match="lacks attributes of photo 2"):
        datasets.load("cub", folder=cub)


def test_nuswide_says_which_split_it_is(tmp_path):
    with pytest.raises(DataUnavailableError, match="by hand"):
        datasets.load("nuswide", folder=tmp_path)
    files = {"Concepts81.txt": "lake\r\nsky\r\n", "Flickr/a/1.jpg": None}
    for part in ("Train", "Test"):
        files[f"ImageList/{part}Imagelist.txt"] = "a\\1.jpg\na\\2.jpg\na\\3.jpg\n"
        files[f"Groundtruth/TrainTestLabels/Labels_lake_{part}.txt"] = "-1130179\n0\n1\n"
        files[f"Groundtruth/TrainTestLabels/Labels_sky_{part}.txt"] = "1\n0\n1\n"
    with pytest.warns(UserWarning, match="official lists.*no label: 2"):
        train, _ = datasets.load("nuswide", folder=write(tmp_path, files)).split()
    assert train.Y.to_numpy().tolist() == [[0, 1], [1, 1]] and train.X[0].size == (16, 16)
    for part in ("train", "val"):
        np.save(tmp_path / f"formatted_{part}_images.npy", ["a/1.jpg"])
        np.save(tmp_path / f"formatted_{part}_labels.npy", [[1.0, 0.0]])
    with pytest.warns(UserWarning, match="not the official one"):
        assert len(datasets.load("nuswide", folder=tmp_path)) == 2


@pytest.fixture
def server(cub_archive, monkeypatch):
    """Serves the archive, and cuts the first answer short."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
            start = asked if host.honours_range else 0
            host.asked.append(asked)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(host.content) - start))
            self.end_headers()
            self.wfile.write(host.content[start : 100 if len(host.asked) == 1 else None])

        def log_message(self, *_):
            pass

    host = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    host.content, host.asked, host.honours_range = cub_archive.read_bytes(), [], True
    make_official(monkeypatch, "cub", cub_archive, address=f"http://127.0.0.1:{host.server_port}")
    monkeypatch.setenv("WLKIT_OFFLINE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
    yield host
    host.shutdown()
    host.server_close()


@pytest.mark.parametrize("honours_range", [True, False])
def test_a_download_states_its_size_and_resumes(server, honours_range, capsys):
    server.honours_range = honours_range
    with pytest.raises(DataUnavailableError, match="connection was cut"):
        datasets.load("cub")
    assert len(datasets.load("cub")) == len(datasets.load("cub")) == 3
    assert server.asked == [0, 100] and " GB to " in capsys.readouterr().out


def test_a_download_is_refused_offline_without_room_or_with_a_wrong_checksum(
    server, tmp_path, monkeypatch
):
    server.content, server.asked = b"<html>", [0]
    with pytest.raises(DataUnavailableError, match="wrong checksum"):
        datasets.load("cub")
    assert not list((tmp_path / "cache").iterdir())
    monkeypatch.setattr(downloads.shutil, "disk_usage", lambda _: type("Disk", (), {"free": 9}))
    with pytest.raises(DataUnavailableError, match="larger disk"):
        datasets.load("cub")
    monkeypatch.setenv("WLKIT_OFFLINE", "1")
    with pytest.raises(DataUnavailableError, match=r"(?s)forbids.*by hand.*CUB\.tgz"):
        datasets.load("cub")
    assert len(server.asked) == 2


@pytest.mark.parametrize("name", ["voc2007", "coco2014"])
def test_brief_fine_tuning_on_a_sample_beats_the_floor(real_data, name):
    train, test = datasets.load(name).split()
    train, test = (
        (train.take(slice(400)), test.take(slice(200))) if name == "voc2007" else (test, train)
    )
    weak = weak_for("an", train.Y)
    model = wlkit.WAN(network="resnet18", image_size=64, epochs=3, lr=0.003, random_state=0)
    ours, floor = (
        wlkit.metrics.mean_average_precision(test.Y, m.fit(train.X, weak).decision_function(test.X))
        for m in (model.set_params(validation_fraction=0), wlkit.LabelFrequency())
    )
    assert ours > floor + 0.05


@pytest.mark.parametrize(("paper", "key"), [("mime", "mime"), ("mime", "lagc"), ("nmcb", "nmcb")])
def test_one_step_of_each_full_architecture(real_data, paper, key):
    data = datasets.load("voc2012").take([0, 1])
    (settings,) = tiers.settings_to_try(paper, "full", "voc2012", key, False)
    model = wlkit.METHODS[key](**settings | {"batch_size": 2, "validation_fraction": 0})
    model.fit_epochs(data.X, weak_for(key, data.Y))
    run, watched = model._state.run, model.network_.body.model.layer2[0].conv1.weight
    before, model.epoch_ = watched.clone(), model.epochs
    (batch,) = batches(run.X, run.weak, [np.arange(2)], model._state.device, model)
    model._state.set_training(True)
    terms = wlkit.training.train_epoch(model.loss, run.optimizer, [batch])
    assert batch.x.shape == (2, 3, 448, 448) and not torch.equal(watched, before)
    assert np.isfinite(list(terms.values())).all() and len(terms) == (3 if key == "lagc" else 2)
    assert all(weight.grad is not None for weight in model.parameters())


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
        protocols, "extract_features", lambda X: np.stack(list(X)).mean((1, 2)) / 99
    )
    monkeypatch.setattr(tiers, "settings_to_try", cheaply)
    protocols.prepared.cache_clear()
    yield
    protocols.prepared.cache_clear()


@pytest.mark.filterwarnings("ignore:warmup_epochs")
@pytest.mark.parametrize("tier", ["frozen", "full"])
@pytest.mark.parametrize(("paper", "name"), [("mime", "voc2012"), ("nmcb", "voc2007")])
def test_every_method_runs_at_a_tier_and_the_table_names_it(squares, paper, name, tier):
    results = reproduce(paper, datasets=name, frozen=tier == "frozen", trials=1, jobs=1)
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
    assert capsys.readouterr().out.startswith("From a few timed steps on cpu")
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
        grid.read_store(tmp_path / n / "runs.jsonl").values() for n in ("whole", "cut")
    )
    assert all(whole[name] == cut[name] for name in (*job.CHOICES, "mislabelled"))
    assert str(tmp_path) not in json.dumps(cut)
