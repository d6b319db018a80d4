"""Cases in which default settings must give the right result, or stop."""

import copy
import os
import resource
import signal
import stat

import numpy as np
import openpyxl
import pandas as pd
import pytest
import torch
from helpers import SAMPLES, fill_audit, opened_by, small, weak_for
from PIL import Image
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from texts import MINILM, messages, tiny_dual_encoder

import wlkit
from wlkit import datasets, experiments, labels, metrics
from wlkit.cli import main
from wlkit.course import help_desk, made_messages
from wlkit.encoders import feature_cache
from wlkit.experiments.papers import changes, tiers
from wlkit.experiments.papers.job import Job
from wlkit.labels.ranking import reciprocal_ranks
from wlkit.training.loop import validate
from wlkit.widgets import boundary_playground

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


# Predictions


@pytest.mark.parametrize(("name", "gain"), [("yeast", 0.25), ("digits", 0.15), ("scene", -0.03)])
def test_with_no_cardinality_it_finds_as_many_labels_as_there_are(name, gain, real_data):
    train, test = datasets.load(name).split(random_state=0)
    weak = labels.single_positive(train.Y, random_state=0)
    model = wlkit.AutoLearner(random_state=0).fit(train.X, weak)
    scores = model.decision_function(test.X)
    top_label = scores == scores.max(axis=1, keepdims=True)
    assert metrics.f1(test.Y, model.decide(scores)) > metrics.f1(test.Y, top_label) + gain


def test_likelihood_finds_several_labels_too(easy):
    model = wlkit.Likelihood(random_state=0).fit(easy.X, weak_for("an", easy.Y))
    assert metrics.f1(easy.Y, model.predict(easy.X)) > 0.9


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


# The choice of epoch


def test_reciprocal_ranks_by_hand():
    scores = np.array([[4.0, 3, 2, 1]] * 3 + [[0, 0, 0, 0]] * 2)
    weak = np.array([[0, 1, 0, 0], [0, 0, 0, -1], [1, -1, 1, 0], [1, 0, 0, 0], [0, -1, 0, 0]])
    expected = [1 / 2, 3 / 4, (1 + 1 / 2 + 1 / 2) / 3, 1 / 4, 0]
    assert reciprocal_ranks(weak, scores) == pytest.approx(expected)


def test_a_later_epoch_is_kept_unless_it_is_clearly_worse():
    weak, scores = np.tile([1, 0], (100, 1)), np.tile([[1.0, 0], [0, 1]], (50, 1))
    for highest, is_kept in [(0.7, True), (0.756, True), (0.757, False)]:  # 0.75 ± 0.025
        figures, verdict = validate(weak, scores, [{"reciprocal_rank": highest}])
        assert (figures["reciprocal_rank"], verdict) == (0.75, is_kept)


# Text


def test_an_encoder_reads_past_a_long_preamble():
    rng, topics = np.random.default_rng(0), list(made_messages.WORDS)[:3]
    preamble = " ".join(
        rng.choice(["this", "message", "is", "confidential", "and", "we", "thank", "you"], 260)
    )
    tags = rng.choice(topics, 90)
    words = [" ".join(rng.choice(made_messages.WORDS[tag].split(), 8)) for tag in tags]
    X, weak = pd.DataFrame({"text": [f"{preamble} {w}" for w in words]}), labels.from_tags(tags)
    model = wlkit.AutoLearner(backbone=MINILM, random_state=0).fit(X[:60], weak[:60])
    assert metrics.one_error(weak[60:], model.decision_function(X[60:])) == 0


def test_a_dual_encoder_reads_the_end_of_a_long_text_too(tmp_path):
    texts = [f"{'hello please ' * 40} {word}" for word in ("parcel", "refund")]
    first, second = wlkit.extract_features(texts, tiny_dual_encoder(tmp_path / "model"))
    assert not np.allclose(first, second, atol=1e-3) and np.linalg.norm(first) == pytest.approx(1)


@pytest.mark.parametrize("empty_share", [0, 0.05])
@pytest.mark.parametrize("columns", [["message"], ["message", "amount", "channel"]])
def test_a_text_with_no_known_word_gets_the_base_rates(columns, empty_share, tmp_path):
    X, Y = messages(tmp_path)
    X = X[columns].assign(message=X["message"].mask(np.arange(300) < 300 * empty_share))
    model = wlkit.AutoLearner(cardinality=1.6, random_state=0).fit(X, weak_for("an", Y))
    model.save(tmp_path / "model")
    new = X[100:160].assign(message=["", "zzz qqq", "где моя посылка"] * 20, amount=20.0)
    with pytest.warns(UserWarning, match="60 of 60 rows have no known word in column 'message'"):
        p = 1 / (1 + np.exp(-wlkit.load(tmp_path / "model").decision_function(new)))
    assert p.mean(axis=0) == pytest.approx(Y.mean().to_numpy(), abs=0.12) and p.max() < 0.65


def test_in_a_pipeline_such_a_text_gets_the_mean_counts():
    X = pd.DataFrame({"a": ["red", "red", "blue", "blue"], "b": ["up", "down", "up", "down"]})
    encoder = wlkit.TableEncoder().fit(X)
    with pytest.warns(UserWarning, match="1 of 2 rows have no known word"):
        rows = encoder.transform(pd.DataFrame({"a": ["pink", "red"], "b": ["up", None]}))
    assert rows.toarray().tolist() == [[0.5, 0.5, 0, 1], [0, 1, 0.5, 0.5]]


def test_a_cell_that_is_often_empty_is_learned_from():
    tags = np.array(["bug", "question"] * 50)
    X = pd.DataFrame({"error": np.where(tags == "bug", "it failed", None)})
    model = wlkit.AutoLearner(random_state=0).fit(X, labels.from_tags(tags))
    assert model.predict(X[:2]).tolist() == [[1, 0], [0, 1]]


# Users' work and secrets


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


# Labels


@pytest.mark.parametrize("key", ["auto", "nmcb", "frequency"])
@pytest.mark.parametrize(
    ("right", "typed", "slips"),
    [("billing", "biling", 1), ("billing", "biling", 8), ("cat", "cta", 2)],
)
def test_a_misspelt_absent_tag_stops_the_fit_until_it_is_settled(key, right, typed, slips, easy):
    tags = weak_for("nmcb", easy.Y).idxmin(axis=1).replace("e", right)
    tags[tags.index[tags == right][:slips]] = typed
    weak = labels.from_tags(absent=tags)
    with pytest.raises(ValueError, match=rf"of '{right}'.*usually_present=\['{typed}'\]"):
        small(key).fit(easy.X, weak)
    assert typed in small(key, usually_present=[typed]).fit(easy.X, weak).label_names_


@pytest.mark.parametrize(
    "names",
    [[f"label{j}" for j in range(8)], ["bird", "sun", "house", "horse", "tree", "car", "person"]],
)
def test_a_skewed_annotator_is_no_misspelling(names):
    tags = np.repeat(names, 256 >> np.arange(len(names)))  # each half as often as the one before
    model = small("gdf", epochs=1).fit(np.arange(len(tags))[:, None], labels.from_tags(absent=tags))
    assert sorted(model.label_names_) == sorted(names)


@pytest.mark.filterwarnings("ignore:.* rows have no")
def test_our_own_biased_simulator_can_be_fitted(real_data):
    data = datasets.load("tmc2007")
    weak = labels.complementary(data.Y, weights="co-occurrence", random_state=0)
    assert len(wlkit.LabelFrequency().fit(data.X, weak).label_names_) == 22


def test_the_command_stops_at_a_misspelt_absent_tag_and_the_protocols_go_on(easy, tmp_path, capsys):
    tags = (
        weak_for("nmcb", easy.Y)
        .idxmin(axis=1)
        .replace("e", "billing")
        .mask(np.arange(600) == 7, "biling")
    )
    pd.DataFrame(easy.X).assign(no=tags).to_csv(tmp_path / "t.csv", index=False)
    fit = ["fit", str(tmp_path / "t.csv"), "--absent=no", f"--out={tmp_path / 'model'}"]
    assert main(fit) == 2 and "'biling'" in capsys.readouterr().err
    assert main([*fit, "--usually-present", "Biling", "--time-budget=1"]) == 0
    always = datasets.Dataset(easy.X, easy.Y.assign(always=1))
    results = experiments.reproduce("nmcb", datasets=always, methods="gdf", quick=True, jobs=1)
    assert len(results) and not results.attrs["failures"]
    assert len(experiments.compare({"gdf": small("gdf")}, always, "absent", [0])) == 1


def test_among_present_tags_a_label_with_no_tag_is_simply_rare(easy):
    weak = (weak_for("an", easy.Y) + weak_for("nmcb", easy.Y)).assign(unused=0)
    model = wlkit.AutoLearner(cardinality=1.75, random_state=0).fit(easy.X, weak)
    assert not model.predict(easy.X)[:, -1].any()


# Settings


def test_the_playground_uses_a_typed_setting_that_equals_the_default():
    class Slow(wlkit.AN):
        lr: float = 0.001

    methods = {"slow": wlkit.AN(lr=0.001), "own": Slow(), "sliders": wlkit.AN()}
    methods["short"] = wlkit.AN(epochs=10, random_state=5)
    playground = boundary_playground("promotion", methods=methods, epochs=20, test_points=100)
    slow, own, sliders, short = playground.run.traces.values()
    assert [trace.model.lr for trace in (slow, own, sliders)] == [0.001, 0.001, 0.01]
    assert not np.allclose(slow.frames[-1].grid, sliders.frames[-1].grid)
    assert (len(short.model.history_), short.model.seed_, len(short.frames)) == (10, 5, 20)
    assert opened_by(playground.code, {"Slow": Slow}).table().equals(playground.table())


def test_so_does_a_protocol(easy):
    methods = {"typed": clone(wlkit.AN(lr=0.001)), "searched": wlkit.AN()}
    options = {"datasets": easy, "table": 2, "quick": True, "trials": 1, "jobs": 1}
    results = experiments.reproduce("mime", methods=methods, **options)
    assert results.groupby("method")["settings"].first().to_dict()["typed"] == ""
    assert results.query("method == 'searched'")["settings"].str.startswith("lr=").all()


@pytest.mark.parametrize(
    "setting", [{"freeze": "nonsense"}, {"image_size": -3}, {"precision": 8}, {"scale": "no"}]
)
def test_a_senseless_setting_is_refused_on_a_table_too(setting, easy):
    with pytest.raises(ValueError, match=next(iter(setting))):
        wlkit.AN(**setting).fit(easy.X, weak_for("an", easy.Y))


def test_smaller_images_get_fixed_batch_normalisation_unless_the_user_says_otherwise():
    (recipe,) = tiers.settings_to_try("mime", "full", "voc2007", "an", False)
    job = Job("mime", "voc2007", 0, "an", recipe, tier="full")
    for changed, freeze in [
        ({"image_size": 64}, "nothing"),
        ({"epochs": 4}, "not-even-norms"),
        ({"image_size": 64, "freeze": "not-even-norms"}, "not-even-norms"),
    ]:
        assert changes.changed(job, changed).model().freeze == freeze


# Objects


def test_a_copy_is_another_model(easy):
    model = small("an").fit(easy.X, weak_for("an", easy.Y))
    scores, twin = model.decision_function(easy.X), copy.copy(model)
    twin.network_ = torch.nn.Linear(8, 5)
    assert vars(model)["network_"] is not twin.network_
    twin.set_params(random_state=1).fit(easy.X[:99], weak_for("an", easy.Y)[:99])
    assert np.array_equal(model.decision_function(easy.X), scores) and model.n_rows_ == 600


def test_the_floor_keeps_its_role_as_a_class_under_any_name(easy):
    methods = {"base": wlkit.LabelFrequency, "piped": make_pipeline(small("an"))}
    shown = experiments.results_table(experiments.compare(methods, easy, "present", [0, 1]))
    assert shown["method"].tolist() == ["base (floor)", "piped"]


def test_the_floors_map_is_the_labels_prevalence(real_data):
    scene = datasets.load("scene")
    scores = wlkit.LabelFrequency().fit(scene.X, weak_for("an", scene.Y)).decision_function(scene.X)
    assert metrics.mean_average_precision(scene.Y, scores) == pytest.approx(0.179, abs=0.001)


def test_a_dataset_takes_arrays(easy):
    train, test = datasets.Dataset(easy.X.tolist(), easy.Y.to_numpy(), "mine").split(100, 0)
    assert np.array_equal(test.Y, easy.split(100, 0)[1].Y) and train.X.shape == (500, 8)


def test_one_item_reads_one_file_of_a_large_cache(tmp_path, monkeypatch):
    for shard in range(20):
        feature_cache.write(tmp_path / "net", [f"item {shard}"], np.full((1, 3), shard))
    read, asked = np.lib.npyio.NpzFile.__getitem__, []
    monkeypatch.setattr(
        np.lib.npyio.NpzFile, "__getitem__", lambda f, key: asked.append(key) or read(f, key)
    )
    assert feature_cache.Extraction(["item 7"], 3, tmp_path, "net").features.tolist() == [[7] * 3]
    assert asked.count("features") == 1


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
