"""One tagged table in every layout and format, and what labelling tools export."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pytest
from helpers import assert_ours, damaged
from PIL import Image

import wlkit
from wlkit import datasets, labels, review
from wlkit._util import limits
from wlkit.cli import main
from wlkit.datasets import read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
NAMES = ["café", "dent", "hot rod", "退款"]


def saved(suffix, writer, **options):
    def save(frame, folder):
        getattr(frame, writer)(path := folder / f"t{suffix}", **options)
        return path

    return save


FORMATS = {
    "DataFrame": lambda frame, _: frame,
    "nullable": lambda frame, _: frame.convert_dtypes(),
    "polars": lambda frame, _: polars.from_pandas(frame),
    "csv": saved(".csv", "to_csv", index=False),
    "european": saved(".csv", "to_csv", index=False, sep=";", decimal=","),
    "tsv.gz": saved(".tsv.gz", "to_csv", index=False, sep="\t"),
    "xlsx": saved(".xlsx", "to_excel", index=False),
    "parquet": saved(".parquet", "to_parquet"),
    "json": saved(".json", "to_json", orient="records"),
    "json by column": saved(".json", "to_json"),
    "json split": saved(".json", "to_json", orient="split"),
    "json table": saved(".json", "to_json", orient="table"),
    "jsonl by another name": saved(".txt", "to_json", orient="records", lines=True),
    "jsonl": saved(".jsonl", "to_json", orient="records", lines=True),
}


def layouts(X, weak):
    """Each layout of one table, with its arguments and the weak labels that it holds."""

    def tags(kind):
        return [list(weak.columns[row == kind]) for row in weak.to_numpy()]

    present = weak.clip(0)
    both = {"present": "yes", "absent": "no"}
    yield X.assign(yes=tags(1), no=tags(-1)), both, weak
    yield X.assign(yes=[*map("; ".join, tags(1))], no=[*map("|".join, tags(-1))]), both, weak
    for yes, no in ((1, 0), (1, None), ("Yes", "no"), ("x", ""), (True, False)):
        ticks = present.map(lambda mark, yes=yes, no=no: yes if mark else no)
        yield X.join(ticks), {"present": NAMES}, present
    yield X.join(weak.replace({0: np.nan, -1: 0})), {"present": NAMES, "absent": NAMES}, weak
    yield X.join(weak), {"present": NAMES}, weak
    yield X.assign(tag=tags(1)).explode("tag", ignore_index=True), {"present": "tag"}, present
    long = weak.rename_axis(columns="tag").stack().rename("sure").reset_index(1).query("sure != 0")
    long = X.join(long.replace({"sure": {-1: 0}})).reset_index(drop=True)
    yield long, {"present": "tag", "verdict": "sure"}, weak


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("seed", range(2))
def test_a_random_table_comes_back_from_every_layout_and_format(form, seed, tmp_path):
    rng, n = np.random.default_rng(seed), 12
    notes = ["a, b", 'say "hi"', "two\nlines", "naïve; 50%", None]
    X = pd.DataFrame({"id": [f"{i:03}" for i in rng.permutation(n)]}).assign(
        size=np.where(np.arange(n) == 3, np.nan, rng.normal(0, 50, n).round(2)),
        count=rng.integers(0, 5000, n),
        note=rng.choice(np.array(notes), n),
    )
    weak = pd.DataFrame(rng.choice([-1, 0, 0, 1], (n, 4)), columns=NAMES)
    weak.iloc[:4] = 2 * np.eye(4, dtype=int) - 1
    for frame, options, expected in layouts(X, weak):
        got = read_table(FORMATS[form](frame, tmp_path), id="id", **options)
        assert list(got.X) == ["size", "count", "note"] and list(got.weak) == NAMES
        assert got.X.index.tolist() == got.weak.index.tolist() == X["id"].tolist()
        assert np.array_equal(got.X[["size", "count"]], X[["size", "count"]], equal_nan=True)
        assert got.X["note"].fillna("").tolist() == X["note"].fillna("").tolist()
        assert np.array_equal(got.weak, expected), options


def labels_of(*cells, **options):
    frame = pd.DataFrame({"x": range(len(cells)), "tag": pd.Series(cells, dtype=object)})
    return list(read_table(frame, present="tag", **options).weak)


@pytest.mark.parametrize(
    "cell",
    [
        *(
            '{"choices": ["a", "b"]}',
            "{'choices': ['a', 'b']}",
            "('a', 'b')",
            "{'a', 'b'}",
            "{a,b}",
        ),
        *('c("a", "b")', "[np.str_('a'), np.str_('b')]", "a，b", "a、b", "a؛ b", "(a, b)"),
        *('{"a": true, "b": 1, "c": 0}', '[[0, 2, "a"], [4, 9, "b"]]', '[{"labels": ["a", "b"]}]'),
        *({"a", "b"}, ("a", "b"), np.array(["a", "b"]), [{"name": "a"}, {"name": "b"}]),
    ],
    ids=range(18),
)
def test_several_tags_in_a_cell(cell):
    assert labels_of("('a',)", cell) == ["a", "b"]


def test_a_label_with_a_mark_in_it_can_stay_whole():
    assert labels_of("文化、体育", labels=["文化、体育", "x"]) == ["文化、体育", "x"]
    assert labels_of("文化、体育", tag_separators=",") == ["文化、体育"]
    whole = ["1) intro", "C#", "cat (big)", "hot dog", "men's", "R&D", "students'", "TCP/IP"]
    assert labels_of(*whole) == whole
    assert labels_of("rust", "rust scab", tag_separators=" ") == ["rust", "scab"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["rust", "scab", "rust scab"], "joined by ' '.*tag_separators=' '"),
        (["a#b", "a", "c"], "tag_separators='#'"),
        (["a", "b", "a/b"], "tag_separators='/'"),
        (["a b", "a c", "b c", "a b c", "c a"], "tag_separators=' '"),
        (["Food (hot, cold", "x"], "scraps"),
        (["['a', 'b'", "x"], "scraps"),
        (["soup", "Soup!"], "only by a last mark"),
        (["#a #b", "#c"], "tag_separators=' '"),
        (["<a><b>", "<c>"], "tag_separators='<>'"),
        ([0, 1, 1], r"present=\['dent'"),
        (["yes", "no"], "verdict="),
    ],
)
def test_doubtful_labels_are_refused_with_the_option(cells, message):
    with pytest.raises(ValueError, match=message):
        labels_of(*cells)


def test_from_tags_splits_nothing_but_gives_the_hint():
    with pytest.raises(ValueError, match=r"str.split\(','\)"):
        labels.from_tags(["cat", "cat, dog"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"present": ["tag", "sure"]}, "Row 0 has 'cat' in column 'tag'.*not in a list"),
        ({"present": "tag", "verdict": "size"}, "'1.5' in column 'size'"),
        ({"absent": "tag", "verdict": "sure"}, "as present"),
        ({"present": []}, "is empty"),
        ({"present": "box"}, "Row 0, column 'box': The tags cannot be found"),
    ],
)
def test_a_wrong_layout_is_named(options, message):
    frame = pd.DataFrame({"size": [1.5], "tag": ["cat"], "sure": [1], "box": [{"w": 3}]})
    with pytest.raises(ValueError, match=message):
        read_table(frame, **options)


def test_a_frame_keeps_its_index_and_its_vectors_and_objects_are_spread():
    frame = pd.DataFrame({"v": [[1, 2], [3, 4]], "meta": [{"w": 5}, None], "tag": [1, 7]}, [9, 4])
    before, (X, weak) = frame.copy(), read_table(frame, present="tag")
    assert X.fillna(0).to_dict("index")[9] == {"v.0": 1, "v.1": 2, "meta.w": 5}
    assert weak.index.tolist() == [9, 4] and list(weak) == ["1", "7"] and frame.equals(before)
    assert read_table(frame.rename_axis("n"), present="tag", id="n").X.index.tolist() == ["9", "4"]


def test_odd_but_sound_values(tmp_path):
    assert labels_of("[4 5]", "(4,)") == ["4", "5"]
    assert read_table(pd.DataFrame({"wait": pd.to_timedelta([2], "min")})).X["wait"][0] == 120
    (path := tmp_path / "t.jsonl").write_text('{"x": "cut \\ud83d", "tag": [{"name": "a"}]}')
    X, weak = read_table(path, present="tag")
    assert X["x"].tolist() == ["cut ?"] and list(weak) == ["a"]


def photo(path, shade=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (4, 4), shade).save(path)
    return path


@pytest.mark.parametrize("id", [None, "image"])
def test_a_row_for_each_tag_gives_one_item_for_each_photo(id, tmp_path):
    paths = [photo(tmp_path / name) for name in ("a.png", "b.jfif")]
    (tmp_path / "t.csv").write_text("image,label\na.png,cat\nb.jfif,dog\na.png,dog\n")
    X, weak = read_table(tmp_path / "t.csv", present="label", id=id)
    assert X["image"].tolist() == paths and weak.to_numpy().tolist() == [[1, 1], [0, 1]]
    review.draw_audit(X, tmp_path / "audit.csv", 2)
    assert len(review.drawn_rows(tmp_path / "audit.csv", X)) == 2


def test_repeated_sentences_are_doubted_and_merged_by_id():
    frame = pd.DataFrame({"text": ["it is far too late"] * 2 + ["so it goes on"], "tag": [*"abb"]})
    with pytest.raises(ValueError, match="id='text'"):
        read_table(frame, present="tag")
    X, weak = read_table(frame, present="tag", id="text")
    assert X["text"].tolist() == ["it is far too late", "so it goes on"] and weak["b"].all()


@pytest.mark.parametrize(
    ("paths", "tags"),
    [
        (["train/cat", "train/dog", "test/cat"], ["cat", "dog", "cat"]),
        (["pets/Training Set/cat", "pets/valid/dog", "pets/test"], ["cat", "dog", None]),
        (["seg_train/seg_train/train", "seg_test/seg_test/bus"], ["train", "bus"]),
        (["train/steam", "bus/red"], ["train", "bus"]),
    ],
)
def test_folders_that_split_the_photos_are_not_tags(paths, tags, tmp_path):
    files = [photo(tmp_path / path / "1.png", shade) for shade, path in enumerate(paths)]
    weak = read_table(tmp_path).weak.loc[[f.relative_to(tmp_path).as_posix() for f in files]]
    assert [row.idxmax() if row.any() else None for _, row in weak.iterrows()] == tags


def test_label_studios_three_exports_and_doccanos(tmp_path):
    image = "/data/upload/1/0a1b2c3d-{}.png"
    paths = [photo(tmp_path / "images" / f"{name}.png") for name in "ab"]
    flat = pd.DataFrame({"image": map(image.format, "ab"), "id": [5, 6], "annotator": 1})
    flat = flat.assign(annotation_id=[1, 2], lead_time=[2.5, 3.1], created_at="2026-01-02T03:04Z")
    flat["pet"] = ["cat", {"choices": ["cat", "dog"]}]
    flat.to_json(tmp_path / "min.json", orient="records")
    flat.assign(pet=["cat", json.dumps(flat["pet"][1])]).to_csv(tmp_path / "flat.csv", index=False)

    def said(*choices, **about):
        return {"result": [{"from_name": "pet", "value": {"choices": choices}}], **about}

    answers = [[said("cat"), said("fox", was_cancelled=True)], [said("cat"), said("dog")]]
    tasks = [
        {"id": 5, "data": {"image": name}, "annotations": done, "predictions": [said("owl")]}
        for name, done in zip(flat["image"], answers, strict=True)
    ]
    (tmp_path / "full.json").write_text(json.dumps(tasks))
    for name in ("min.json", "flat.csv", "full.json"):
        X, weak = read_table(tmp_path / name, present="pet")
        assert X.to_dict("list") == {"image": paths}
        assert weak.to_dict("list") == {"cat": [1, 1], "dog": [0, 1]}

    lines = [{"id": i, "text": "so", "label": t, "Comments": []} for i, t in enumerate([["a"], []])]
    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.warns(UserWarning, match="empty.*'Comments'"):
        X, weak = read_table(tmp_path / "all.jsonl", present="label", id="id")
    assert list(X) == ["text"] and weak.to_dict("list") == {"a": [1, 0]}


def coco(folder, truth):
    categories = [{"id": 0, "name": "pets", "supercategory": "none"}]
    categories += [
        {"id": i, "name": n, "supercategory": "pets"} for i, n in ((7, "dog"), (1, "cat"))
    ]
    records = {
        "categories": categories,
        "images": [{"id": 10 - i, "file_name": name} for i, name in enumerate(truth)],
        "annotations": [
            {"image_id": 10 - i, "category_id": {"cat": 1, "dog": 7}[tag]}
            for i, tags in enumerate(truth.values())
            for tag in tags
        ],
    }
    (folder / "_annotations.coco.json").write_text(json.dumps(records))


def voc(folder, truth):
    part, hard = "<part><name>head</name></part>", "<name>dog</name><difficult>1</difficult>"
    for name, tags in truth.items():
        things = [hard, *(f"<name>{tag}</name>{part}" for tag in tags)]
        body = "".join(f"<object>{thing}</object>" for thing in things)
        xml = f'<?xml version="1.0" encoding="utf-8"?><annotation>{body}</annotation>'
        (folder / name).with_suffix(".xml").write_text(xml)


def roboflow(folder, truth):
    rows = [f"{n}, {int(not t)}, {int('cat' in t)}, {int('dog' in t)}" for n, t in truth.items()]
    (folder / "_classes.csv").write_text("\n".join(["filename, Unlabeled, cat, dog", *rows]))


@pytest.mark.parametrize("export", [coco, voc, roboflow])
def test_photos_with_annotations_give_a_dataset_with_its_split(export, tmp_path):
    parts = {"train": {"a.png": ["cat", "dog", "cat"], "b.png": []}, "test": {"a.png": ["dog"]}}
    for part, truth in parts.items():
        for name in truth:
            photo(tmp_path / part / name)
        export(tmp_path / part, truth)
    train, test = datasets.read(tmp_path).split()
    assert train.Y.to_dict("list") == {"cat": [1, 0], "dog": [1, 0]}
    assert test.Y.to_numpy().tolist() == [[0, 1]] and [*test.X.sources] == [tmp_path / "test/a.png"]
    with pytest.raises(ValueError, match=r"with datasets\.read"):
        read_table(tmp_path)
    (tmp_path / "train" / "b.png").unlink()
    with pytest.raises(ValueError, match=r"b\.(png|xml)"):
        datasets.read(tmp_path)


def test_the_official_layouts_read_as_ones_own_agree_with_the_benchmarks(real_data):
    for name, path in (("voc2007", "VOCdevkit/VOC2007"), ("coco2014", "coco")):
        with pytest.warns(UserWarning, match="This copy of"):
            theirs = datasets.load(name)
        ours = datasets.read(Path(real_data, path))
        for a, b in zip(theirs.split(), ours.split(), strict=True):
            a, b = (d.Y.set_axis(d.X.sources).sort_index() for d in (a, b))
            assert a.equals(b.loc[a.index]) and not b.drop(a.index).any(axis=None)
    with pytest.raises(ValueError, match=r"with datasets\.read"):
        read_table(Path(real_data, "VOCdevkit/VOC2007"))


@pytest.mark.slow
def test_the_commands_take_columns_and_verdicts(easy, tmp_path):
    weak = labels.single_positive(easy.Y, random_state=0)[:100]
    X = pd.DataFrame(easy.X[:100, :5]).add_prefix("x")
    X.join(weak).to_parquet(tmp_path / "wide.parquet")
    X.assign(tag=weak.idxmax(axis=1), sure=["no", *["yes"] * 99]).to_json(tmp_path / "long.json")
    options = {
        "wide.parquet": ["--present-columns", *weak],
        "long.json": ["--present", "tag", "--verdict", "sure"],
    }
    for name, tags in options.items():
        table, model, out = (str(tmp_path / each) for each in (name, "model", "p.csv"))
        assert main(["fit", table, *tags, "--out", model, "--time-budget", "1"]) == 0
        assert main(["predict", model, table, "--out", out, "--missing", f"{out}.csv"]) == 0
        assert wlkit.load(model).label_names_ == list(weak) and list(wlkit.load(model).kinds_) == [
            *X
        ]


@pytest.mark.parametrize("form", ["json", "jsonl", "json by column", "json split", "parquet"])
def test_damage_gives_a_table_or_one_of_our_errors(form, tmp_path):
    frame = pd.DataFrame({"x": [1.5, 2], "m": [{"a": "b"}, None], "tag": [["a", "b"], ["a"]]})
    path, refused = FORMATS[form](frame, tmp_path), 0
    for spoiled in damaged(path.read_bytes(), 150):
        path.write_bytes(spoiled)
        try:
            with warnings.catch_warnings(action="ignore"):
                X, weak = read_table(path, present="tag")
            assert X.index.equals(weak.index)
        except ValueError as error:
            assert_ours(error, path)
            refused += 1
    assert 0 < refused < 150


@pytest.mark.parametrize("form", ["DataFrame", "csv", "tsv.gz", "parquet", "json", "jsonl"])
def test_too_many_rows_are_refused_but_lines_inside_a_cell_do_not_count(
    form, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "ROWS", 200)
    frame = pd.DataFrame({"note": ['a\n"b"\n\nc'] * 400, "tag": "a"})
    assert len(read_table(FORMATS[form](frame[:200], tmp_path), present="tag").X) == 200
    for rows in (201, 400):
        with pytest.raises(ValueError, match="more than 200 rows"):
            read_table(FORMATS[form](frame[:rows], tmp_path), present="tag")
