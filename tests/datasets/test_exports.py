"""What other programs export is read in its one sensible way, or refused with the remedy."""

import json

import numpy as np
import pandas as pd
import pytest

import wlkit
from wlkit import datasets, metrics, review
from wlkit.cli import main
from wlkit.datasets import read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def read(tmp_path):
    def read(text, present=None, name="t.csv", saved_as="utf-8", **options):
        (tmp_path / name).write_text(text.replace(" / ", "\n"), saved_as)
        return read_table(tmp_path / name, present, **options)

    return read


def tags_of(table):
    return [set(table.weak.columns[row == 1]) for row in table.weak.to_numpy()]


def lines(*rows):
    return "\n".join(map(json.dumps, rows))


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("depth\ttag\toccurrenceStatus / 1\tcod\tPRESENT / 2\teel\tABSENT", "occurrenceStatus"),
        ("depth;tag;seen / 1;cod;Detected / 2;eel;Not detected", "seen"),
        ("depth,tag,Presence / 1,cod,1 / 2,eel,0", "Presence"),
        (
            lines(
                {"x": 1, "tag": "cod", "answer": "accept"},
                {"x": 2, "tag": "eel", "answer": "reject"},
                {"x": 3, "tag": "eel", "answer": "ignore"},
            ),
            "answer",
        ),
    ],
    ids=range(4),
)
def test_a_column_that_says_whether_the_tag_holds(text, verdict, read):
    with pytest.raises(ValueError, match=f"verdict='{verdict}'"):
        read(text, "tag")
    weak = read(text, "tag", verdict=verdict).weak
    assert weak.to_numpy().tolist() == [[1, 0], [0, -1], [0, 0]][: len(weak)]
    assert verdict in read(text, "tag", kinds={verdict: "text"}).X


def test_several_columns_of_present_and_absent_are_features(read):
    table = read("fever,cough,tag / present,absent,flu / absent,present,cold", "tag")
    assert list(table.X) == ["fever", "cough"]


@pytest.mark.parametrize(
    "text",
    [
        "text,tag / late box,[1. 0. 0.] / rude and dear,[0. 1. 1.]",
        "text;tag / late box;[1, 0, 0] / rude and dear;[0, 1, 1]",
        "text,tag / late box,[ True False False] / rude and dear,[False  True  True]",
        lines({"text": "late box", "tag": [1.0, 0, 0]}, {"text": "rude", "tag": [0, 1, 1]}),
    ],
    ids=range(4),
)
def test_a_vector_has_a_place_for_each_label(text, read):
    table = read(text, "tag", labels=["late", "rude", "dear"])
    assert tags_of(table) == [{"late"}, {"rude", "dear"}]
    assert tags_of(read(text, "tag")) == [{"0"}, {"1", "2"}]
    with pytest.raises(ValueError, match=r"3 places .* 2 labels"):
        read(text, "tag", labels=["late", "rude"])


@pytest.mark.parametrize(
    ("cells", "options", "tags"),
    [
        (["Esox lucius (Author, 1801)", "eel"], {}, [{"Esox lucius (Author, 1801)"}, {"eel"}]),
        (["Food [hot; cold], tea", "tea"], {}, [{"Food [hot; cold]", "tea"}, {"tea"}]),
        (
            ["Fees, charges", '{"choices": ["Fees, charges", "Cards"]}'],
            {},
            [{"Fees, charges"}, {"Fees, charges", "Cards"}],
        ),
        (["a; b", '["a; b", "a"]'], {}, [{"a; b"}, {"a; b", "a"}]),
        (["[P1]", "P1"], {}, [{"[P1]"}, {"P1"}]),
        (["{x}", "x; y"], {}, [{"{x}"}, {"x", "y"}]),
        (["[P1]", "[P1, P2]"], {}, [{"P1"}, {"P1", "P2"}]),
        (
            ["Cost, Noise, dust or fumes"],
            {"labels": ["Cost", "Noise, dust or fumes"]},
            [{"Cost", "Noise, dust or fumes"}],
        ),
        (["a|b;c|a"], {"labels": ["a", "c", "a|b"]}, [{"a|b", "c", "a"}]),
        (["cod", "cod.", "etc."], {}, [{"cod"}, {"cod"}, {"etc."}]),
        (["cod", "NA", "null"], {}, [{"cod"}, set(), set()]),
        (["EU", "NA"], {"labels": ["EU", "NA"]}, [{"EU"}, {"NA"}]),
        (["EU", "NA"], {"labels": ["EU"]}, [{"EU"}, set()]),
        (["hot", "dog", "hot dog"], {"tag_separators": ","}, [{"hot"}, {"dog"}, {"hot dog"}]),
    ],
    ids=range(14),
)
def test_where_a_tag_ends(cells, options, tags, tmp_path):
    frame = pd.DataFrame({"x": range(len(cells)), "tag": cells})
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_json(tmp_path / "t.json", orient="records")
    for source in (frame, tmp_path / "t.csv", tmp_path / "t.json"):
        assert tags_of(read_table(source, "tag", **options)) == tags


def task(data, **controls):
    results = [{"from_name": name, "value": {"choices": [c]}} for name, c in controls.items()]
    return {"id": 1, "data": data, "annotations": [{"result": results}] if results else []}


@pytest.mark.parametrize(("wanted", "tags"), [("topic", "ab"), ("mood", "yz")])
def test_label_studios_other_controls_are_no_features(wanted, tags, read):
    tasks = [task({"text": "so"}, topic="a", mood="y"), task({"text": "no"}, topic="b", mood="z")]
    table = read(json.dumps(tasks), wanted, "t.json")
    assert list(table.X) == ["text"] and tags_of(table) == [*map(set, tags)]
    with pytest.raises(ValueError, match=r"no column 'kind'.*'topic', 'mood'"):
        read(json.dumps(tasks), "kind", "t.json")


def test_label_studios_csv_cannot_say_which_columns_are_controls(read):
    text = "annotation_id,annotator,lead_time,mood,text,topic / 1,1,2.5,sad,it is late,"
    text += '"Fees, charges" / 2,1,3.5,glad,all is well,Cards'
    with pytest.raises(ValueError, match=r"kinds={'mood': 'ignore'}"):
        read(text, "topic")
    table = read(text, "topic", kinds={"mood": "ignore"})
    assert list(table.X) == ["text"] and tags_of(table) == [{"Fees, charges"}, {"Cards"}]


@pytest.mark.parametrize("name", ["label", "topic"])
def test_a_field_named_like_the_control_is_no_tag(name, read):
    data = {"text": "so", name: "guess"}
    table = read(json.dumps([task(data), task(data, **{name: "real"})]), name, "t.json")
    assert tags_of(table) == [set(), {"real"}] and list(table.X) == ["text"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "2", "2-", "3-"], None),
        (["1", "2", "3", "4+"], None),
        (["1st", "2nd", "3rd"], None),
        (["12A", "14B", "3"], None),
        (["1.2.10", "2.0.11"], None),
        (["63.70 kg", "5 kg", "0"], [63.7, 5, 0]),
        (["1,5km", "20km"], [1.5, 20]),
        (["1 day", "12 days"], [1, 12]),
        (["-3 °C", "20 °C"], [-3, 20]),
        (["EUR 5", "EUR 1,200.50"], [5, 1200.5]),
        (["12%", "0", "7.5 %"], [0.12, 0, 0.075]),
        (["12,50-", "3,00"], [-12.5, 3]),
    ],
    ids=str,
)
def test_numbers_with_a_unit_and_text_that_looks_like_numbers(cells, values):
    assert read_table(pd.DataFrame({"x": cells})).X["x"].tolist() == (values or cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["$10", "¥1000", "10%"],
        ["5 kg", "300 g"],
        ["10%", "12"],
        ["5k", "800"],
    ],
    ids=str,
)
def test_a_column_of_two_units_or_two_kinds_is_refused(cells):
    with pytest.raises(ValueError, match=r"in column 'x'.*kinds={'x': 'text'}"):
        read_table(pd.DataFrame({"x": cells}))
    assert read_table(pd.DataFrame({"x": cells}), kinds={"x": "text"}).X["x"].tolist() == cells


@pytest.mark.parametrize(
    "text",
    [
        'text,tag / "best ever,a / fine,b / good,a / a screen of 15",c / poor,b',
        'tag;text / a;"best / b;fine / a;good / c;15" / b;poor',
        'text,tag / "best ever,a / fine,b / good,a / "worst,c / poor,b',
    ],
    ids=range(3),
)
def test_stray_quotation_marks_never_join_rows(text, read):
    with pytest.raises(ValueError, match="Row 2 has a quotation mark"):
        read(text, "tag")
    assert len(read(text.replace(",", "\t").replace(";", "\t"), "tag").X) == 5


def test_a_letter_in_a_cell_is_not_taken_for_rows(read):
    table = read('text,tag / "Hello, / it is late",a / "Hi, you / bye",b', "tag")
    assert table.X["text"].tolist() == ["Hello,\nit is late", "Hi, you\nbye"]


def test_short_rows_lack_their_empty_cells_unless_they_are_one_broken_row(read):
    assert tags_of(read("x,text,tag / 1,so / 2,no,a / 3", "tag")) == [set(), {"a"}, set()]
    with pytest.raises(ValueError, match="Rows 2 and 3 are short"):
        read("x,text,tag / u,it is / late,a / v,no,b", "tag")


@pytest.mark.parametrize(
    "cells",
    [
        ("2026-03-14", "2026-02-01 09:30"),
        ("2026-03-14T00:00:00Z", "2026-02-01T09:30:00.000+05:30"),
        ("14/03/2026", "01/02/2026 09:30"),
        ("3/14/26", "2/1/26 9:30 AM"),
        ("14.03.2026", "01.02.2026 09:30"),
        ("14/Mar/26 12:00 AM", "01/Feb/26 9:30 AM"),
        ("March 14, 2026", "Sun, 1 Feb 2026 09:30:00 GMT"),
    ],
    ids=str,
)
def test_dates_are_read_in_their_local_time(cells):
    days = read_table(pd.DataFrame({"day": [*cells, "NA"]})).X["day"]
    assert days.tolist() == [pd.Timestamp(2026, 3, 14), pd.Timestamp(2026, 2, 1, 9, 30), pd.NaT]


def test_dates_with_two_readings_or_none_are_refused(read):
    with pytest.raises(ValueError, match=r"Row 2 has '01/02/2026'.*dayfirst="):
        read("day / 01/02/2026")
    assert read("day / 01/02/2026", dayfirst=True).X["day"][1].month == 2
    assert read("day / 01/02/2026", dayfirst=False).X["day"][1].month == 1
    for slip in ("soon", "2026-02-30", "01/31/2026"):
        with pytest.raises(ValueError, match=f"Row 4 has '{slip}'"):
            read(f"day / 14/03/2026 / 15/03/2026 / {slip}", dayfirst=True)


@pytest.mark.slow
@pytest.mark.parametrize("holds", [lambda d: d.month.isin([12, 1, 2]), lambda d: d.weekday >= 5])
def test_a_label_that_depends_on_the_season_or_the_weekday_is_learned(holds, tmp_path):
    rng = np.random.default_rng(0)
    days = pd.Timestamp(2020, 1, 1) + pd.to_timedelta(rng.integers(0, 2000, 600), "D")
    table = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "x": rng.normal(size=600)})
    table = table.assign(tag=np.where(holds(days), "then", "other"))
    table[:400].to_csv(old := tmp_path / "old.csv", index=False)
    assert main(["fit", str(old), "--present", "tag", "--out", str(tmp_path / "m")]) == 0

    model, doubtful = wlkit.load(tmp_path / "m"), days[400:].day <= 12
    table[400:][doubtful].to_csv(tmp_path / "new.csv", index=False)
    X, weak = read_table(tmp_path / "new.csv", "tag", like=model)
    assert metrics.mean_average_precision(weak, model.decision_function(X)) > 0.95
    assert review.report(X, weak).giveaways == []


@pytest.mark.parametrize(
    "text",
    [
        "Summary,Issue key,Labels,Labels / Login hangs,AB-1,auth,ui / Wrong total,AB-2,billing,",
        "labels;Summary;LABELS;Labels / auth;Login page hangs;;ui / ;Wrong total;;billing",
    ],
    ids=range(2),
)
def test_a_repeated_column_of_tags_is_pooled(text, read):
    assert tags_of(read(text, "Labels")) == [{"auth", "ui"}, {"billing"}]


def test_other_repeated_columns_are_read(read):
    X, _ = read("Summary,Labels,Comment,Comment / hangs,a,seen,fixed / slow,b,,", "Labels")
    assert X.fillna("").to_dict("list") == {
        "Summary": ["hangs", "slow"],
        "Comment": ["seen, fixed", ""],
    }
    frame = pd.DataFrame([[1, 2, "a"]], columns=["size", "size", "tag"])
    assert read_table(frame, "tag").X.to_dict("list") == {"size": [1], "size.1": [2]}
    with pytest.raises(ValueError, match="More than one column is named 'key'"):
        read("key,key,x,tag / 1,2,3,a", "tag", id="key")


@pytest.mark.parametrize(
    "header",
    [
        'Q1,Q2 / How old?,What annoys you? / "{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"',
        "Q1,Q2,ResponseId / How old?,What annoys you?,Response ID",
    ],
    ids=range(2),
)
def test_qualtrics_rows_of_header_are_no_answers(header, read):
    ids = ",R_a" * ("ResponseId" in header)
    table = read(f"{header} / 31,noise{ids} / 45,cost{ids}", "Q2")
    assert table.X["Q1"].tolist() == [31, 45] and tags_of(table) == [{"noise"}, {"cost"}]


def test_empty_columns_are_named_in_one_line(read):
    with pytest.warns(UserWarning, match=r"empty.*'c0', 'c1'") as caught:
        read("x,tag," + ",".join(f"c{j}" for j in range(150)) + " / 1,a" + "," * 150, "tag")
    assert len(caught) == 1


@pytest.mark.parametrize("name", ["Corel5k-train-sparse.arff", "Corel5k_500.test.arff"])
def test_mulans_labels_are_found_under_the_plain_name(name, tmp_path):
    arff = "@relation r\n@attribute x real\n@attribute sky {0,1}\n@data\n2.5,1\n"
    (tmp_path / name).write_text(arff)
    (tmp_path / "Corel5k.xml").write_text('<labels><label name="sky"/></labels>')
    assert datasets.read(tmp_path / name).Y.to_dict("list") == {"sky": [1]}


@pytest.mark.parametrize("name", ["annotations.xml", "annotations.txt"])
def test_an_unknown_format_is_told_which_are_read(name, tmp_path):
    (tmp_path / name).write_text('<?xml version="1.0"?><annotations><image id="0"/></annotations>')
    with pytest.raises(ValueError, match=r"wlkit reads ARFF .* COCO"):
        datasets.read(tmp_path / name)
    with pytest.raises(ValueError, match="Give a table as CSV"):
        read_table(tmp_path / name, "tag")
