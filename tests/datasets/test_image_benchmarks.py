"""The image benchmarks' layouts and downloads, and real fine-tuning on their samples."""

import hashlib
import http.server
import json
import os
import shutil
import ssl
import subprocess
import sys
import tarfile
import threading
import time
import urllib.request
import zipfile
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from helpers import weak_for
from photos import coloured

import wlkit
from wlkit import datasets
from wlkit._util import archives
from wlkit.datasets import DataUnavailableError, downloads
from wlkit.datasets.downloads import Source
from wlkit.experiments.papers import tiers
from wlkit.training import loop
from wlkit.training.inputs import batches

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
    with pytest.raises(ValueError, match="lacks attributes of image 2"):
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
            host.may_answer.wait(120)
            self.wfile.write(host.content[start : 100 if len(host.asked) == 1 else None])

        def log_message(self, *_):
            pass

    host = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    host.content, host.asked, host.honours_range = cub_archive.read_bytes(), [], True
    host.may_answer = threading.Event()
    host.may_answer.set()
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
    assert not list((tmp_path / "cache").glob("CUB*"))
    monkeypatch.setattr(downloads.shutil, "disk_usage", lambda _: type("Disk", (), {"free": 9}))
    with pytest.raises(DataUnavailableError, match="larger disk"):
        datasets.load("cub")
    monkeypatch.setenv("WLKIT_OFFLINE", "1")
    with pytest.raises(DataUnavailableError, match=r"(?s)forbids.*by hand.*CUB\.tgz"):
        datasets.load("cub")
    assert len(server.asked) == 2


def test_two_processes_that_download_one_archive_both_get_it_whole(server, tmp_path):
    server.asked = [0]  # so that no answer is cut
    server.may_answer.clear()
    code = f"""
from wlkit import datasets
from wlkit.datasets.downloads import Source
datasets.downloads.sources_of = lambda _: {list(downloads.sources_of("cub"))}
print(datasets.load("cub").X.check())
"""
    command, options = [sys.executable, "-u", "-c", code], {"stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as first:
        while len(server.asked) < 2 and first.poll() is None:
            time.sleep(0.05)
        with subprocess.Popen(command, **options) as second:
            assert any("Waiting for it" in line for line in second.stdout)
            server.may_answer.set()
            digests = {process.stdout.read().split()[-1] for process in (first, second)}
    assert (first.returncode, second.returncode, len(server.asked)) == (0, 0, 2)
    assert digests == {datasets.load("cub", folder=tmp_path / "birds").X.check()}


def test_a_kept_download_serves_a_new_computer(server, tmp_path, monkeypatch):
    server.asked = [0]
    monkeypatch.setenv("WLKIT_KEEP", str(tmp_path / "drive"))
    datasets.load("cub")
    shutil.rmtree(tmp_path / "cache")
    monkeypatch.setenv("WLKIT_OFFLINE", "1")
    assert len(datasets.load("cub")) == 3 and len(server.asked) == 2
    assert (tmp_path / "cache" / "CUB.tgz").read_bytes() == server.content
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "drive" / "CUB.tgz").write_bytes(server.content[:99])
    with pytest.raises(DataUnavailableError, match=r"drive.CUB\.tgz has the wrong checksum"):
        datasets.load("cub")


def test_a_full_drive_does_not_cost_the_download(server, tmp_path, monkeypatch):
    server.asked = [0]
    monkeypatch.setenv("WLKIT_KEEP", str(tmp_path / "drive"))
    free = {"drive": 9, "cache": 10**9}
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free[path.name]))
    with pytest.warns(UserWarning, match="no copy is kept.*WLKIT_KEEP"):
        assert len(datasets.load("cub")) == 3


def test_a_download_trusts_certifis_roots_where_python_has_none(server, monkeypatch):
    server.asked, contexts, urlopen = [0], [], urllib.request.urlopen
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
    monkeypatch.setattr(
        urllib.request, "urlopen", lambda *a, **k: (contexts.append(k["context"]), urlopen(*a))[1]
    )
    datasets.load("cub")
    assert contexts[0].cert_store_stats()["x509_ca"] > 50


def test_sixteen_threads_read_a_zip_with_extra_fields(tmp_path):
    """CI gives Python 3.12.3 as WLKIT_ZIP_PYTHON, whose own zipfile gets this wrong."""
    code = f"""
import random, runpy, struct, sys, zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
contents = {{f"{{n}}.jpg": random.randbytes(3000 + n) for n in range(500)}}
with zipfile.ZipFile("photos.zip", "w") as archive:
    for name, content in contents.items():
        entry = zipfile.ZipInfo(name)
        entry.extra = struct.pack("<HHBI", 0x5455, 5, 1, 0)
        archive.writestr(entry, content)
members = runpy.run_path({archives.__file__!r})["members"](Path("photos.zip"))
sys.setswitchinterval(1e-6)
with ThreadPoolExecutor(16) as pool:
    right = pool.map(lambda name: members[name].read_bytes() == contents[name], [*contents] * 20)
    print(sum(right))
"""
    python = os.environ.get("WLKIT_ZIP_PYTHON", sys.executable)
    assert int(subprocess.check_output([python, "-c", code], cwd=tmp_path)) == 10_000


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
    run, watched = model._state, model.network_.body.model.layer2[0].conv1.weight
    before, model.epoch_ = watched.clone(), model.epochs
    (batch,) = batches(model, [np.arange(2)])
    model._set_training(True)
    loop.step(model, batch)
    terms = run.means.result()
    assert batch.x.shape == (2, 3, 448, 448) and not torch.equal(watched, before)
    assert np.isfinite(list(terms.values())).all() and len(terms) == (3 if key == "lagc" else 2)
    assert all(weight.grad is not None for weight in model.parameters())
