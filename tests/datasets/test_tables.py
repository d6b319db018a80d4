"""`datasets.read_table`: spreadsheets as people save them, and folders of photos."""

import csv
import io
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import assert_ours, damaged
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from wlkit._util import limits
from wlkit.datasets import read_table

ROWS = [
    ["id", "price", "note", "tag", "not"],
    ["007", 1234.5, "Crème brûlée, cold", "Dessert", "soup"],
    ["a2", None, 'a 9" pie; hot', "Dessert; baked", None],
    ["a3", -0.25, None, None, "Dessert"],
    ["a4", 3, "two\nlines", "soup", None],
]
COLUMNS = {"present": "tag", "absent": "not", "id": "id"}


def as_csv(rows=ROWS, number=str, encoding="utf-8", **dialect):
    cells = [[number(c) if isinstance(c, float) else c for c in row] for row in rows]
    csv.writer(stream := io.StringIO(), **dialect).writerows(cells)
    return stream.getvalue().encode(encoding)


def as_excel(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def european(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return read_table(tmp_path / "t.csv", **options)

    return read


TITLED = [["Menu; spring, 2026"], [], ["tag"], *ROWS]
FORMS = {
    "plain": as_csv(),
    "tabs": as_csv(delimiter="\t", lineterminator="\n"),
    "bars": as_csv(delimiter="|", quoting=csv.QUOTE_ALL),
    "old Mac": as_csv(lineterminator="\n").replace(b"\n", b"\r"),
    "European": as_csv(number=european, delimiter=";", encoding="cp1252"),
    "quoted commas": as_csv(number=european),
    "currency": as_csv(number=lambda value: f"£{value:,}".replace("£-", "−£")),
    "mark": as_csv(encoding="utf-8-sig"),
    "Unicode text": as_csv(delimiter="\t", encoding="utf-16"),
    "sep line": b"sep=;\r\n" + as_csv(delimiter=";"),
    "title": as_csv(TITLED),
    "padded": as_csv([[None, *row, *[None] * (7 - len(row))] for row in [*TITLED, []]]),
    "empty rows": as_csv([part for row in ROWS for part in (row, [], [" "])]),
    "header again": as_csv([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "spelling": as_csv()
    .replace(b"Dessert; baked", b" DESSERT |baked ")
    .replace(b",tag,", b", Tag ,"),
    "list": as_csv().replace(b"Dessert; baked", b"\"['Dessert', 'baked']\""),
    "gaps": as_csv([[c if c is not None else "N/A" for c in row] for row in ROWS]),
    "a row a tag": as_csv([*ROWS, [*ROWS[2][:3], "baked", None]]).replace(b"; baked", b""),
    "Excel": as_excel(notes=[["Read me"]], menu=TITLED),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(form, read):
    X, weak = read(FORMS[form], **COLUMNS)
    assert list(X) == ["price", "note"] and list(X.index) == ["007", "a2", "a3", "a4"]
    assert np.array_equal(X["price"], [1234.5, np.nan, -0.25, 3], equal_nan=True)
    assert X["note"].fillna("").tolist() == [row[2] or "" for row in ROWS[1:]]
    assert list(weak) == ["baked", "Dessert", "soup"] and weak.index.equals(X.index)
    assert weak.to_numpy().tolist() == [[0, 1, -1], [1, 1, 0], [0, -1, 0], [0, 0, 1]]


@pytest.mark.parametrize("form", ["plain", "European", "title", "padded", "tabs", "sep line"])
def test_the_header_is_found_without_names(form, read):
    X, weak = read(FORMS[form])
    assert list(X) == ROWS[0] and weak.shape == (4, 0) and list(X.index) == [1, 2, 3, 4]


WORDS = st.text("abé ,;|\t\"'=", max_size=6).map(lambda text: f"w{text}w")


@given(
    rows=st.lists(
        st.tuples(st.floats(-1e9, 1e9), WORDS, st.sets(st.sampled_from("abc"), min_size=1)),
        min_size=1,
        max_size=6,
    ),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_what_is_written_comes_back(rows, separator, mark, encoding, tmp_path_factory):
    cells = [["x", "text", "tag"], *([x, text, ", ".join(tags)] for x, text, tags in rows)]
    path = tmp_path_factory.mktemp("tables") / "t.csv"
    path.write_bytes(
        as_csv(cells, lambda x: repr(x).replace(".", mark), encoding, delimiter=separator)
    )
    stated = encoding if encoding == "cp1252" else None  # random letters show no language
    X, weak = read_table(path, present="tag", decimal=mark, encoding=stated)
    tags = [set(weak.columns[row == 1]) for row in weak.to_numpy()]
    assert list(zip(X["x"], X["text"], tags, strict=True)) == rows


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("x,tag\n1.500,a", {}, [1.5]),
        ("x;tag\n1.500;a", {"decimal": ","}, [1500]),
        ("x;y;tag\n1.500;2,5;a", {}, [1500]),
        ("x;tag\n1,500;a\n0,125;a", {}, [1.5, 0.125]),
        ("x,tag\n(3),a\n1 000,a\n1E3,a", {}, [-3, 1000, 1000]),
        ("x,tag\n007,a\n12,a", {}, ["007", "12"]),
        ("x,tag\n7,a", {"kinds": {"x": "text"}}, ["7"]),
        ("x,tag\nчай,a".encode("cp1251"), {"encoding": "cp1251"}, ["чай"]),
    ],
)
def test_values(content, options, expected, read):
    assert read(content, present="tag", **options).X["x"].tolist() == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("x;tag\n1.500;a", {}, "Row 2 has '1.500' in column 'x'.*decimal"),
        ('x,tag\n2,a\n"1,500",a', {}, "Row 3 has '1,500' in column 'x'.*decimal"),
        ("x;tag\n1,5;a\n2.5;a", {}, "Row 2 has '1,5' in column 'x'"),
        ("x,tag\n" + "1,a\n" * 5 + "\n1O,a", {}, "Row 8 has '1O' in column 'x'"),
        ("x,tag\n1e99,a", {}, "Row 2 has '1e99'"),
        ("x,tags\n1,a", {}, "no column 'tag'. Its columns are 'x', 'tags'"),
        ("x,tag\n" + "".join(f"{i},a\n{i}.5,a\n<1,a\n" for i in range(20)), {}, "Row 4 has '<1'"),
        ("x,tag\n1,é".encode() + b"\xe9", {}, "cannot be read as text in utf-8.*0xe9.*encoding="),
        ("x,tag\n1,EU\n2,NA", {}, "NA may be a label.*labels="),
        ("x,tag\n1,a,b", {}, "Row 2 has more cells"),
        ('x,tag\n1,a\n"2,a\n3,b', {}, "Row 3 has a quotation mark"),
        ("x,tag\n", {}, "no rows"),
        ("x,tag\n1,\n", {}, "Every cell of tags is empty"),
        ("tag\na\n", {}, "no column of features"),
        ("i,x,tag\n1,1,a\n1,2,a", {"id": "i"}, "Rows 2, 3 share the i '1'"),
        ("i,x,tag\n,1,a", {"id": "i"}, "Row 2 has no 'i'"),
        ("x,tag\nlost.jpg,a", {}, "Row 2 names the image 'lost.jpg'"),
        ("x,tag\n1,c", {"labels": ["a", "b"]}, "not among the labels: 'c'"),
        ("x,tag\n1,a", {"id": "TAG"}, "different columns"),
        ("x,tag\n1,a", {"encoding": "runes"}, "runes"),
        (b"\xd0\xcf\x11\xe0", {}, "Save it as .xlsx"),
        (as_excel(one=ROWS, two=ROWS), {}, "'one', 'two'.*sheet="),
    ],
    ids=range(22),
)
def test_what_is_wrong_or_doubtful_is_named(content, options, message, read):
    with pytest.raises(ValueError, match=message):
        read(content, present="tag", **options)


@pytest.mark.parametrize(
    ("content", "message", "tags"),
    [
        ("x,tag,not\n1,a;b,A", r"both present and absent.*\(1, 'a'\)", [[0, 1]]),
        ("x,tag,not\n1,a,b\nTotal,,", "Row 3 looks like a total", [[1, -1]]),
        (",x,tag,not\n0,1,a,", "without a name", [[1]]),
        ("x,y,tag,not\n1,,a,", "empty.*'y'", [[1]]),
    ],
)
def test_what_is_left_out_is_said(content, message, tags, read):
    with pytest.warns(UserWarning, match=message):
        X, weak = read(content, present="tag", absent="not")
    assert weak.to_numpy().tolist() == tags and X.to_dict("list") == {"x": [1]}


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        ("['Food, drink', \"it's\"]", ["Food, drink", "it's"]),
        ('["caf\\u00e9"]', ["café"]),
        ("['a' 'b']", ["a", "b"]),
        ("[a, b]", ["a", "b"]),
        ("[a], [b]", ["[a]", "[b]"]),
        ("a; #REF!", ["a"]),
    ],
)
def test_cells_of_tags(cell, tags, read):
    rows = [["Grouped by", "tag"], ["x", "y", "tag"], [1, 2, cell], ["X", "Y", "Tag"]]
    assert list(read(as_csv(rows), present="tag").weak) == tags


def test_a_merged_tag_belongs_to_each_of_its_rows(read):
    book = openpyxl.load_workbook(io.BytesIO(as_excel(s=[["x", "tag"], [1, "a"], [2], [3, "b"]])))
    book["s"].merge_cells("B2:B3")
    book.save(stream := io.BytesIO())
    assert read(stream.getvalue(), present="tag").weak["a"].tolist() == [1, 1, 0]


@pytest.mark.parametrize("limit", ["BYTES", "ROWS", "LABELS", "CELLS"])
def test_limits(limit, read, monkeypatch):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(ValueError, match=r"more than 2 .*limit"):
        read(FORMS["plain"], **COLUMNS)


def test_a_workbook_past_the_limit_is_not_called_damaged(read, monkeypatch):
    pd.DataFrame({"x": [1, 2], "tag": ["a", "b"]}).to_excel(stream := io.BytesIO(), index=False)
    monkeypatch.setattr("wlkit._util.limits.TABLE_CELLS", 2)
    with pytest.raises(ValueError, match="more than 2 cells") as caught:
        read(stream.getvalue(), present="tag")
    assert "damaged" not in str(caught.value)


def test_photos_in_a_folder_and_in_a_column(tmp_path, read):
    for name, shade in [("Cat/1.png", 1), ("cat /b/2.PNG", 2), ("dog/copy.png", 1), ("3.png", 3)]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), shade).save(tmp_path / name)
    (tmp_path / "dog" / "._copy.png").write_bytes(b"from a Mac")
    X, weak = read_table(tmp_path)
    assert [X[i].getpixel((0, 0))[0] for i in range(len(X))] == [3, 1, 2]
    assert weak.to_numpy().tolist() == [[0, 0], [1, 1], [1, 0]] and weak.index[1] == "Cat/1.png"
    X, _ = read("photo,tag\nCat\\1.png,a\n,b", present="tag")
    assert X["photo"].tolist() == [tmp_path / "Cat" / "1.png", None]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["plain", "European", "Unicode text", "padded", "Excel"])
@pytest.mark.parametrize("columns", [COLUMNS, {}], ids=["named", "bare"])
def test_damage_gives_a_table_or_one_of_our_errors(form, columns, read, tmp_path):
    refused = 0
    for spoiled in damaged(FORMS[form], 120):
        try:
            with warnings.catch_warnings(action="ignore"):
                X, weak = read(spoiled, **columns)
            assert isinstance(X, pd.DataFrame) and X.index.equals(weak.index)
        except ValueError as error:
            assert_ours(error, tmp_path / "t.csv")
            refused += 1
    assert refused and (refused < 120 or form == "Excel")
