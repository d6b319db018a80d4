"""Image sets, their views, and cached features."""

import io
import os
import shutil
import tarfile
import zipfile
from contextlib import nullcontext
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
import torch
from helpers import SAMPLES
from photos import coloured
from PIL import Image

import wlkit
from wlkit import datasets
from wlkit._util import archives
from wlkit._util.devices import working_on
from wlkit._util.files import visible_files
from wlkit.datasets import ImageSet
from wlkit.encoders import feature_cache
from wlkit.encoders.pixels import Augmentation, Pixels
from wlkit.networks import Backbone

CHEAP = {"backbone": "resnet10t", "pretrained": False, "image_size": 32}


@pytest.fixture
def files(tmp_path):
    (tmp_path / "photos").mkdir()
    paths = [tmp_path / "photos" / f"{i}.bmp" for i in range(7)]
    for path, image in zip(paths, coloured(7).X, strict=True):
        image.save(path)
    return paths


@pytest.fixture
def seen(monkeypatch):
    """The number of photos in each pass through a backbone, leaving out the trial of one."""
    counts, forward = [], Backbone.forward

    def counting(network, pixels):
        counts.extend([len(pixels)] * torch.is_inference_mode_enabled())
        return forward(network, pixels)

    monkeypatch.setattr(Backbone, "forward", counting)
    return counts


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "expected"),
    [
        ("L", 100, "JPEG", (100, 100, 100)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
        ("RGB", (1, 2, 3), "PNG", (1, 2, 3)),
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
        ("I;16", 100 * 256, "PNG", (100, 100, 100)),
        ("1", 1, "PNG", (255, 255, 255)),
    ],
)
def test_any_mode_under_any_suffix_opens_in_rgb(tmp_path, mode, colour, kind, expected):
    Image.new(mode, (8, 6), colour).save(tmp_path / "a.jpg", kind)
    assert ImageSet([tmp_path / "a.jpg"])[0].getpixel((3, 3)) == pytest.approx(expected, abs=2)


def test_a_phones_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (8, 4)).save(tmp_path / "a.jpg", exif=exif)
    assert ImageSet([tmp_path / "a.jpg"])[0].size == (4, 8)


def test_every_unreadable_photo_is_named_before_training(files):
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (99, 99), np.uint8)).save(
        whole := io.BytesIO(), "JPEG"
    )
    files[2].write_bytes(whole.getvalue()[:2000])
    files[4].write_text("<html>")
    files[6].unlink()
    weak = wlkit.labels.single_positive(coloured(7).Y)
    with pytest.raises(ValueError, match=r"(?s)3 of 7 images.*2\.bmp.*4\.bmp.*6\.bmp"):
        wlkit.AN(network="resnet18").fit_epochs(ImageSet(files), weak)


def test_an_image_set_is_indexed_like_an_array_and_suits_scikit_learn(files):
    from sklearn.model_selection import train_test_split

    images = ImageSet(files)
    assert images[[5, 1]].sources.tolist() == [files[5], files[1]]
    assert [len(part) for part in train_test_split(images, test_size=2)] == [5, 2]
    for bad in ("a folder", [np.zeros((4, 4))], [None]):
        with pytest.raises(ValueError, match=r"Give a list|must be a path"):
            ImageSet(bad)


def test_archives_are_read_in_place_and_write_nothing(files, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(files[0], "x/0.bmp")
        archive.writestr("../escaped", "!")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(files[1], "../escaped")
        archive.add(files[0], "./x/0.bmp")
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(files[2])
        archive.addfile(link)
    before = set(tmp_path.parent.rglob("*"))
    for name in ("a.zip", "a.tar"):
        found = archives.members(tmp_path / name)
        assert "link" not in found
        assert ImageSet([found["x/0.bmp"]])[0].tobytes() == ImageSet(files)[0].tobytes()
    assert set(tmp_path.parent.rglob("*")) == before


def test_views_depend_on_the_seed_the_epoch_and_the_row_alone():
    photos, cpu = Pixels(coloured(12).X, 16), torch.device("cpu")

    def served(rows, epoch=1, flip=True):
        how = Augmentation(("weak", "strong"), flip, 0, epoch)
        return next(photos.serve([np.array(rows)], cpu, how))

    everything, plain = served(range(12)), photos[np.arange(12)]
    assert torch.equal(everything[0][[7, 3]], served([7, 3])[0])
    assert not torch.equal(everything[0], served(range(12), epoch=2)[0])
    assert all(not torch.equal(weak, strong) for weak, strong in zip(*everything, strict=True))
    mirrored = (everything[0] == plain.flip(3)).flatten(1).all(1)
    assert 0 < mirrored.sum() < 12 and torch.equal(everything[0][~mirrored], plain[~mirrored])
    assert torch.equal(served(range(12), flip=False)[0], plain)


def test_features_are_timms_own(files):
    import timm

    reference = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    mean, std = (torch.tensor(reference.pretrained_cfg[k])[:, None, None] for k in ("mean", "std"))
    pixels = torch.tensor(np.stack([Image.open(path) for path in files])).permute(0, 3, 1, 2) / 255
    expected = reference((pixels - mean) / std).detach()
    ours = wlkit.extract_features(files, backbone="resnet18", image_size=16, cache=False)
    assert np.allclose(ours, expected, atol=1e-4) and ours.dtype == np.float32


def test_the_cache_follows_content_and_settings_and_not_names(files, tmp_path, seen):
    def extract(paths, **changes):
        seen.clear()
        return wlkit.extract_features(paths, cache=tmp_path / "cache", **CHEAP | changes)

    first = extract(files)
    moved = shutil.copy(files[3], tmp_path / "moved.bmp")
    assert np.array_equal(extract([moved, files[0], moved]), first[[3, 0, 3]]) and not seen

    status = files[0].stat()
    coloured(1, seed=5).X[0].save(files[0])  # the same size, and then the same date
    os.utime(files[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not np.allclose(extract(files)[0], first[0]) and sum(seen) == 1
    for change in ({"image_size": 48}, {"backbone": "resnet18"}):
        extract(files, **change)
        assert sum(seen) == 7


def test_extraction_resumes_and_mends_a_damaged_cache(files, tmp_path, seen, monkeypatch):
    monkeypatch.setattr(feature_cache, "SHARD", 2)
    expected = wlkit.extract_features(files, cache=False, batch_size=2, **CHEAP)
    good = files[5].read_bytes()
    files[5].write_bytes(good[:99])
    with pytest.raises(ValueError, match=r"5\.bmp"):
        wlkit.extract_features(files, cache=tmp_path / "cache", **CHEAP)
    files[5].write_bytes(good)
    next((tmp_path / "cache").rglob("*.npz")).write_bytes(b"PK")
    seen.clear()
    assert np.allclose(wlkit.extract_features(files, cache=tmp_path / "cache", **CHEAP), expected)
    assert sum(seen) == 5


def test_a_feature_cache_of_format_one_still_opens():
    digests = ImageSet([np.zeros((2, 2), np.uint8)]).digests()
    found = feature_cache.Extraction(digests, 3, SAMPLES, "features-v1")
    assert found.features.tolist() == [[1, 2, 3]] and not found.missing


@pytest.mark.parametrize("deterministic", [False, True])
def test_the_users_cudnn_settings_stay(deterministic, monkeypatch):
    cudnn = torch.backends.cudnn
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(cudnn, "deterministic", deterministic)
    monkeypatch.setattr(cudnn, "allow_tf32", False)
    with working_on(torch.device("cuda")):
        assert cudnn.deterministic == deterministic != cudnn.benchmark and not cudnn.allow_tf32
    assert not cudnn.benchmark


def test_files_are_in_one_order_on_every_system(tmp_path, monkeypatch):
    for name in ("a/1.png", "B/1.png", "a/Z.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setattr(Path, "relative_to", lambda path, _: PureWindowsPath(*path.parts[-2:]))
    assert [p.as_posix() for p in visible_files(tmp_path)] == ["B/1.png", "a/1.png", "a/Z.png"]


def test_an_opened_image_is_upright_and_a_white_shape_shows(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # turned by a quarter
    Image.new("RGB", (8, 4)).save(tmp_path / "turned.jpg", exif=exif)
    for colour in ("white", "black"):
        shape = Image.new("RGBA", (4, 4))
        shape.paste(colour, (0, 0, 2, 4))
        shape.save(tmp_path / f"{colour}.png")
    for source in (lambda name: tmp_path / name, lambda name: Image.open(tmp_path / name)):
        images = datasets.ImageSet(map(source, ["turned.jpg", "white.png", "black.png"]))
        assert images[0].size == (4, 8)
        assert np.asarray(images[1])[0, :, 0].tolist() == [255, 255, 0, 0]
        assert np.asarray(images[2])[0, :, 0].tolist() == [0, 0, 255, 255]
