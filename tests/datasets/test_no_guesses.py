"""What a table or an annotation file states is used, and what it leaves open is not guessed."""

import json
import struct
import zlib

import numpy as np
import pandas as pd
import pytest
from helpers import small
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import wlkit
from wlkit import datasets, labels
from wlkit.datasets import read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_text(text.replace(" / ", "\n"), "utf-8")
        return read_table(tmp_path / "t.csv", **{"present": "tag"} | options)

    return read


# Tables


@pytest.mark.parametrize("first", ["2026-03-04", "2026/03/04", "Wed, 2026-03-04 00:00"])
def test_a_date_that_begins_with_its_year_has_its_month_next(first, read):
    X, _ = read(f'opened,closed,tag / "{first}",31/01/2026,a / 02/01/2026,2026-02-11,b')
    assert X.astype(str).to_numpy().tolist() == [
        ["2026-03-04", "2026-01-31"],
        ["2026-01-02", "2026-02-11"],
    ]


def test_real_dates_are_never_swapped(tmp_path):
    days = pd.to_datetime(["2026-03-04", "2026-11-02"])
    table = pd.DataFrame({"opened": days, "closed": ["31/01/2026", "15/02/2026"]})
    table.to_excel(tmp_path / "t.xlsx", index=False)
    for source in (table, tmp_path / "t.xlsx"):
        assert read_table(source, dayfirst=True).X["opened"].tolist() == days.tolist()


@pytest.mark.parametrize("first", ["Start Date", "Response ID"])
def test_a_first_row_is_data_whatever_it_says(first, read):
    assert read(f"field,tag / {first},a / Name,b").X["field"].tolist() == [first, "Name"]


@pytest.mark.parametrize("tag", ["sum", "Total"])
def test_a_last_row_with_such_a_tag_is_a_total_only_if_it_adds_up(tag, read):
    assert tag in read(f"tag,x,y / a,1,2.5 / b,3,4 / {tag},5,6.5").weak
    with pytest.warns(UserWarning, match="Row 4 looks like a total"):
        assert list(read(f"tag,x,y / a,1,2.5 / b,3,4 / {tag},4,6.5").weak) == ["a", "b"]


@pytest.mark.parametrize(
    "tags", [("asp.net", "asp.net-mvc", "mvc"), ("Action", "Action & Adventure", "Adventure")]
)
def test_a_compound_tag_is_one_where_the_cells_show_their_separator(tags, read):
    weak = read(f'x,tag / 1,"{tags[0]}, {tags[2]}" / 2,{tags[1]}').weak
    assert tuple(weak) == tags and weak.to_numpy().tolist() == [[1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize("joined", ["cat,dog", "cat dog"])
def test_from_tags_stops_at_joined_tags_unless_they_are_listed(joined):
    with pytest.raises(ValueError, match="list the labels as names"):
        labels.from_tags(["cat", "dog", joined])
    assert joined in labels.from_tags(["cat", "dog", joined], names=["cat", "dog", joined])
    assert joined in labels.from_tags([["cat", "dog"], [joined]])


@pytest.mark.slow
@pytest.mark.parametrize("key", ["an", "auto"])
@pytest.mark.parametrize(("then", "now"), [("{} kg", "{} lb"), ("${}", "€{}"), ("{}", "{}%")])
def test_a_column_in_another_unit_is_refused_even_in_one_row(key, then, now, read, tmp_path):
    rows = " / ".join(f"{then.format(x)},{'ab'[x > 65]}" for x in range(45, 85))
    small(key).fit(*read(f"amount,tag / {rows}")).save(tmp_path / "model")
    model = wlkit.load(tmp_path / "model")
    with pytest.raises(ValueError, match=r"Column 'amount' has the unit .* in training it had"):
        model.predict(read(f"amount,tag / {now.format(70)},a").X)
    for cell in (then.format(70_000), 70):
        assert len(model.predict(read(f"amount,tag / {cell},a").X)) == 1


@pytest.fixture(scope="module")
def shops():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"revenue": rng.lognormal(7, 2, 300), "minutes": rng.uniform(1, 9, 300)})
    weak = labels.from_tags(np.where(X["revenue"] > 1000, "large", "small"))
    gaps = X.assign(minutes=X["minutes"].where(X.index % 2 == 0))
    return [(small(key).fit(table, weak), table) for key, table in (("an", X), ("auto", gaps))]


@pytest.mark.slow
@given(st.sampled_from(["revenue", "minutes"]), st.integers(0, 299), st.integers(1, 100))
def test_a_rows_prediction_is_the_same_in_any_batch(shops, order, start, size):
    for model, X in shops:
        batch = X.sort_values(order)[start : start + size]
        whole = model.decision_function(X)[batch.index]
        assert model.decision_function(batch) == pytest.approx(whole, rel=1e-4, abs=1e-4)
        assert np.array_equal(model.predict(batch), model.predict(X)[batch.index])


# Annotations


def image(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (4, 4)).save(path)


def xml(path, label):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<annotation><object><name>{label}</name></object></annotation>")


def coco(path, *entries, names=("bus", "tram", "cup"), judged=True):
    """Each entry is an image's fields and its one label."""
    records = {"categories": [{"id": j + 1, "name": name} for j, name in enumerate(names)]}
    records["images"] = [{"id": i} | fields for i, (fields, _) in enumerate(entries)]
    if judged:
        numbers = [names.index(label) + 1 for _, label in entries]
        records["annotations"] = [{"image_id": i, "category_id": c} for i, c in enumerate(numbers)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(records))


def labels_by_image(data, root):
    paths = [path.relative_to(root).as_posix() for path in data.X.sources]
    return {p: list(data.Y.columns[row == 1]) for p, row in zip(paths, data.Y.values, strict=True)}


@pytest.mark.parametrize(
    ("images", "notes"), [("JPEGImages/{}", "Annotations/{}"), ("{}/images", "{}/xml")]
)
def test_two_images_of_one_name_keep_their_own_labels(images, notes, tmp_path):
    for site, label in (("north", "fox"), ("south", "deer")):
        image(tmp_path / images.format(site) / "001.jpg")
        xml(tmp_path / notes.format(site) / "001.xml", label)
    assert labels_by_image(datasets.read(tmp_path), tmp_path) == {
        f"{images.format('north')}/001.jpg": ["fox"],
        f"{images.format('south')}/001.jpg": ["deer"],
    }
    xml(tmp_path / "001.xml", "owl")
    with pytest.raises(ValueError, match="may describe any of"):
        datasets.read(tmp_path)


@pytest.mark.parametrize("names", [("frame7.png", "frame7.png"), ("a/frame7.png", "b/frame7.png")])
def test_two_entries_for_one_image_stop_the_reading(names, tmp_path):
    image(tmp_path / "frame7.png")
    coco(tmp_path / "a.json", ({"file_name": names[0]}, "bus"), ({"file_name": names[1]}, "tram"))
    with pytest.raises(ValueError, match=r"both name the image 'frame7\.png'"):
        datasets.read(tmp_path / "a.json")


def test_a_part_that_nobody_judged_is_left_out(tmp_path):
    for part in ("train", "val", "test"):
        image(tmp_path / f"{part}.png")
        coco(
            tmp_path / f"{part}.json", ({"file_name": f"{part}.png"}, "bus"), judged=part != "test"
        )
    parts = [list(labels_by_image(part, tmp_path)) for part in datasets.read(tmp_path).split()]
    assert parts == [["train.png"], ["val.png"]]


def test_cocos_own_folder(tmp_path):
    for part, label in (("train2017", "bus"), ("val2017", "cup")):
        image(tmp_path / part / "1.jpg")
        notes, fields = tmp_path / "annotations", {"file_name": "1.jpg"}
        coco(notes / f"instances_{part}.json", (fields, label))
        coco(notes / f"person_keypoints_{part}.json", (fields, "person"), names=["person"])
    parts = [labels_by_image(part, tmp_path) for part in datasets.read(tmp_path).split()]
    assert parts == [{"train2017/1.jpg": ["bus"]}, {"val2017/1.jpg": ["cup"]}]


@pytest.mark.parametrize(
    "place", [{"file_name": "train2017/1.jpg"}, {"coco_url": "http://example.org/train2017/1.jpg"}]
)
def test_lvis_gives_weak_labels_and_no_true_ones(place, tmp_path):
    image(tmp_path / "train2017" / "1.jpg")
    entry = place | {"neg_category_ids": [2]}, "cup"
    coco(file := tmp_path / "lvis.json", entry, names=["cup", "fork", "plate"])
    images, weak = datasets.read(file, weak=True)
    assert weak.to_dict("records") == [{"cup": 1, "fork": -1, "plate": 0}] and len(images) == 1
    with pytest.raises(ValueError, match="Give weak=True"):
        datasets.read(file)


def test_vocs_lists_may_name_their_images_with_a_suffix(tmp_path):
    (tmp_path / "ImageSets" / "Main").mkdir(parents=True)
    for name, part in (("1", "val"), ("2", "train")):
        image(tmp_path / "JPEGImages" / f"{name}.jpg")
        xml(tmp_path / "Annotations" / f"{name}.xml", "fox")
        (tmp_path / "ImageSets" / "Main" / f"{part}.txt").write_text(f"{name}.jpg\n")
    assert datasets.read(tmp_path).in_test.tolist() == [True, False]


def test_a_yolo_folder_is_refused_by_name(tmp_path):
    image(tmp_path / "images" / "1.jpg")
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels" / "1.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    with pytest.raises(ValueError, match="YOLO"):
        read_table(tmp_path)


@pytest.mark.parametrize("word", ["None", "NULL"])
def test_the_report_names_a_word_that_was_read_as_no_tag(word):
    table = pd.DataFrame({"x": range(6), "pain": ["Mild", "Severe", word] * 2})
    assert f"Read as no tag: '{word}'" in str(wlkit.review.report(*read_table(table, "pain")))
    X, weak = read_table(table, "pain", labels=["Mild", "Severe", word])
    assert weak[word].sum() == 2 and "no tag:" not in str(wlkit.review.report(X, weak))


def deep_colour_png(value):
    """Pillow cannot write one."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(struct.pack(">BHHH", 0, value, value, value)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def test_deep_colour_that_would_be_read_as_black_is_refused(tmp_path):
    for value in (1023, 4095, 40_000):
        (tmp_path / f"{value}.png").write_bytes(deep_colour_png(value))
    images = wlkit.datasets.ImageSet(tmp_path / f"{value}.png" for value in (1023, 4095, 40_000))
    with pytest.raises(ValueError, match=r"(?s)2 of 3 images.*1023.*nearly black"):
        images.check()
    assert images[2].getpixel((0, 0)) == (40_000 >> 8,) * 3


@pytest.mark.parametrize("word", ["today", "now"])
def test_a_word_among_dates_is_not_taken_for_the_time_of_reading(word):
    table = pd.DataFrame({"day": ["2026-01-30", "2026-02-01", word], "tag": ["a", "b", "a"]})
    with pytest.raises(ValueError, match=f"{word}.*other cells are dates"):
        read_table(table, present="tag")
