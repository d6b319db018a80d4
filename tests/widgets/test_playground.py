"""The playground's engine, and the kernel's half of its view. test_canvas.py has the rest."""

import base64
import gc
import io
import json
import math
import random
import threading
import weakref
import xml.etree.ElementTree as ET

import matplotlib
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import opened_by
from matplotlib.image import imread
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import wlkit
from wlkit.experiments import boundary_study
from wlkit.experiments.boundaries import regions, rules
from wlkit.experiments.boundaries.engine import BoundaryRun, Trace
from wlkit.experiments.boundaries.problem import make_problem
from wlkit.experiments.boundaries.settings import PRESETS, Settings
from wlkit.plots import decision_boundary
from wlkit.widgets import boundary_playground
from wlkit.widgets.playground import canvas, controls, recipe

QUICK = {"epochs": 20, "width": 16, "points": 100}
ODD = ["<b>x</b>", "a $_$ b", "_</script>"]


class Browser:
    """Stands in for kernel.js: it sends commands, returns tickets and keeps what arrives."""

    def __init__(self, playground):
        self.playground, self.tickets, self.frames = playground, [], {}
        playground.canvas.send = self.receive
        self.do("hello")

    def receive(self, reply):
        self.reply = json.loads(json.dumps(reply, allow_nan=False))
        if "scene" in reply:
            self.scene, self.frames = self.reply["scene"], {}
        self.frames |= {(f["method"], f["index"]): f for f in reply.get("frames", [])}
        self.tickets += reply["tickets"]

    def do(self, action, value=None, key=None, slices=math.inf):
        command = {"action": action, "key": key, "value": value}
        self.playground.answer({"id": "1", "commands": [command]})
        self.first_reply = self.reply
        while self.tickets and (slices := slices - 1) >= 0:
            self.playground.answer({"ticket": self.tickets.pop(0)})

    def move(self, key, value, slices=math.inf):
        self.do("move", value, key, slices)

    @property
    def status(self):
        return self.reply["progress"]["status"]

    @property
    def controls(self):
        return {c["key"]: c for group in self.scene["groups"] for c in group["controls"]}


class Noisy(wlkit.ComplementaryLearner):
    """It draws on every global generator."""

    jitter: float = 0.1

    def loss(self, batch):
        shake = torch.randn_like(batch.x) + np.random.normal() + random.random()  # noqa: NPY002
        return {"gdf": wlkit.losses.gdf(self.network_(batch.x + self.jitter * shake), batch.absent)}


class Broken(wlkit.AN):
    def loss(self, batch):
        if batch.epoch == 5:
            raise KeyError("<i>oops</i>")
        return super().loss(batch)


class WithInit(wlkit.AN):
    def __init__(self, gain=2.0):
        super().__init__()
        self.gain = gain


def pixels(widget):
    return imread(io.BytesIO(widget.picture.value))


def unpacked(text, kind):
    return np.frombuffer(base64.b64decode(text), kind)


@pytest.fixture
def playground():
    return boundary_playground(**QUICK)


@pytest.fixture
def browser(playground):
    return Browser(playground)


@pytest.fixture
def tiny_slices(monkeypatch):
    monkeypatch.setattr(canvas, "SLICE_SECONDS", 0)
    monkeypatch.setattr(canvas, "FIRST_SLICE_SECONDS", 0)


@pytest.fixture
def trained(monkeypatch):
    """The model of every epoch that is trained."""
    calls, advance = [], Trace.advance
    monkeypatch.setattr(Trace, "advance", lambda trace: (calls.append(trace.model), advance(trace)))
    return calls


@pytest.fixture
def weather():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({ODD[0]: 1.7e9 + rng.uniform(0, 1e4, 200), ODD[1]: rng.uniform(0, 1e-4, 200)})
    late, high = X[ODD[0]] > 1.7e9 + 5e3, X[ODD[1]] > 5e-5
    return X, pd.DataFrame(dict(zip(ODD, (late, high, ~late & ~high), strict=True)))


def test_boundary_length_on_known_shapes():
    x, y = regions.grid(regions.COARSE).T
    for inside, length, tolerance in [(x**2 + y**2 < 1, 2 * math.pi, 0.02), (x > 0, 3, 0.07)]:
        answers = regions.as_map(inside[:, None].astype(int))
        assert regions.length(answers) == pytest.approx(length, rel=tolerance)


def test_the_bayes_values_of_the_circles():
    from scipy import optimize, stats

    def gap(r, a, b):  # the distance of a shaken point from the centre follows Rice's law
        return stats.rice.pdf(r, a / 0.2, scale=0.2) - stats.rice.pdf(r, b / 0.2, scale=0.2)

    radii = [optimize.brentq(gap, a, b, (a, b)) for a, b in ((0.2, 0.65), (0.65, 1))]
    bayes = make_problem("circles", 400, 20_000, 0.2, 0).bayes
    assert bayes.length == pytest.approx(2 * math.pi * sum(radii), rel=0.01)
    assert bayes.accuracy == pytest.approx(0.769, abs=0.01)


@pytest.mark.slow
def test_it_starts_from_the_papers_settings_and_repeats_the_recorded_run():
    settings, model = Settings(), Settings().model("nmcb")
    assert (settings.points, settings.test_points) == (400, 200)
    assert (len(model.hidden), model.lr, model.weight_decay) == (3, 0.1, 0.001)
    then = wlkit.experiments.recorded("circles").query("preset == 'paper' and seed == 0")
    now = boundary_study("paper", [0], test_points=2000)
    assert now["method"].tolist() == then["method"].tolist()
    # Processors round differently, and CCMN magnifies that until its learning rate falls.
    gaps = abs(now["accuracy"] - then["accuracy"].to_numpy())
    assert gaps[now["epoch"] <= 8].max() < 0.002 and gaps.mean() < 0.003
    assert gaps[(now["method"] != "ccmn") | (now["epoch"] > 100)].max() < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("method", wlkit.METHODS)
@pytest.mark.parametrize("shape", ["circles", "discs"])
def test_any_method_can_be_picked_and_its_rule_is_named(method, shape):
    other = "an" if method == "gdf" else "gdf"
    settings = Settings(methods=(other, method), shape=shape, **QUICK)
    run = BoundaryRun(settings).train()
    trace = run.traces[method]
    assert len(run.series(method)) == len(run.epochs) and not trace.error
    own, named = (trace.map(trace.frames[-1], rule) for rule in ("default", trace.own_rule))
    assert own.shape == (regions.FINE, regions.FINE) and np.array_equal(own, named)
    for _, group in controls.groups(settings):
        for control in (c for c in group if c.key.startswith(f"{method}__")):
            assert len(control.values) > 1
            for value in control.values:
                settings.changed(**{control.key: value})


def test_slices_give_the_numbers_of_a_plain_fit_and_disturb_nobody(tiny_slices):
    def states():
        legacy = np.random.get_state()  # noqa: NPY002
        return random.getstate(), legacy[1].tolist(), legacy[2], torch.get_rng_state().tolist()

    methods = ["nmcb", "mime", "lift", Noisy()]
    browser = Browser(playground := boundary_playground(methods=methods, **QUICK))
    browser.move("seed", 3, slices=0)
    slices = 0
    while browser.tickets:
        torch.rand(3), np.random.rand(), random.random()  # noqa: NPY002
        before = states()
        playground.answer({"ticket": browser.tickets.pop(0)})
        assert states() == before
        slices += 1
    assert slices > 60
    assert playground.table().equals(boundary_study("paper", [3], methods=methods, **QUICK))
    run = playground.run
    for method, kind in (("nmcb", "absent"), ("mime", "present"), ("lift", "absent")):
        plain = run.settings.model(method).fit(run.problem.train.X, run.problem.weak[kind])
        assert np.array_equal(
            plain.decision_function(run.problem.test.X), run.traces[method].frames[-1].test
        )


def test_the_view_is_sent_the_real_answers_and_probabilities(browser):
    browser.do("preset", "promotion")
    trace, frame = browser.playground.run.traces["mime"], browser.frames[1, 25]
    cells = np.repeat(unpacked(frame["sets"], "<u4"), unpacked(frame["counts"], "<u2"))
    direct = (trace.model.decision_function(regions.grid(regions.FINE)) > 0) @ [1, 2, 4]
    assert np.mean(cells == direct) > 0.99
    chances = torch.tensor(trace.model.decision_function(trace.problem.train.X)).sigmoid()
    assert np.allclose(unpacked(frame["points"], "u1") / 255, chances.ravel(), atol=0.002)
    added = trace.model.pseudo_labels_.to_numpy() - trace.problem.weak["present"].to_numpy()
    assert np.array_equal(unpacked(frame["promoted"], "<u4"), added @ [1, 2, 4]) and added.any()
    assert browser.frames[0, 25]["promoted"] is None


def test_the_latest_move_wins_and_old_tickets_train_nothing(browser, tiny_slices, trained):
    for seed in range(1, 11):
        browser.move("seed", seed, slices=0)
    browser.move("seed", 11)
    assert {model.random_state for model in trained} == {11} and browser.status.startswith("Done.")


def test_stop_and_go_on(browser, tiny_slices, trained):
    browser.move("seed", 1, slices=30)
    browser.do("stop")
    count = len(trained)
    assert browser.status.startswith("Stopped at epoch") and "epoch=" in browser.playground.code
    browser.do("go on")
    assert 0 < count < len(trained) == 3 * 21
    assert browser.playground.table().equals(boundary_study("paper", [1], **QUICK))


def test_stop_does_not_wait_for_a_method_without_epochs(browser, monkeypatch):
    release, fit = threading.Event(), wlkit.LIFT.fit
    monkeypatch.setattr(wlkit.LIFT, "fit", lambda *given: (release.wait(60), fit(*given)))
    browser.move("method 4", "lift", slices=8)
    browser.do("stop")
    assert browser.status.startswith("Stopped")
    release.set()
    browser.do("go on")
    assert len(browser.frames) == 4 * 20


@pytest.mark.slow
def test_repeating_uses_what_is_on_screen_and_says_how_far_it_got(browser, tiny_slices):
    playground = browser.playground
    browser.move("noise", 0.1, slices=3)
    browser.do("stop")
    browser.do("repeat", slices=0)
    while playground.session.finished_seeds < 2:
        playground.answer({"ticket": browser.tickets.pop(0)})
    browser.do("stop")
    assert (
        browser.status.startswith("Stopped after 2 of 5 seeds") and "repeats=2" in playground.code
    )
    assert playground.table().equals(boundary_study("paper", [0, 1], noise=0.1, **QUICK))
    browser.do("go on")
    assert browser.status.startswith("Done: 5 of 5")
    assert browser.reply["progress"]["methods"][0]["remark"].startswith("5 seeds: 0.")


def test_only_what_a_change_affects_is_trained_again(browser, trained):
    browser.move("nmcb__beta", 5.0)
    assert {type(model) for model in trained} == {wlkit.NMCB}
    assert "nmcb__beta=5.0" in browser.playground.code
    trained.clear()
    browser.move("nmcb__beta", 1.0)
    before = browser.playground.table()
    browser.move("rule", "p > 0.5")
    assert not trained and not browser.playground.table().equals(before)
    assert [m["rule"] for m in browser.reply["progress"]["methods"]] == ["p > 0.5"] * 3


@pytest.mark.slow
def test_every_control_changes_the_result_and_the_line_repeats_it():
    start = {"methods": ["nmcb", "mime"], "shape": "discs", "optimizer": "adam", "lr": 0.01}
    browser = Browser(playground := boundary_playground(**start, **QUICK))
    changes = {
        "mime__promotion_threshold": 0.3, "mime__beta": 1.0, "mime__warmup_epochs": 10,
        "mime__code_size": 2, "nmcb__beta": 20.0, "nmcb__ramp": 0.0, "nmcb__alpha": 8.0,
        "bias": 0.9, "mistakes": 0.2,
        "nmcb__correlation": False, "points": 50, "test_points": 500, "noise": 0.1, "seed": 3,
        "width": 32, "lr": 0.03, "optimizer": "sgd", "weight_decay": 0.01, "epochs": 50,
        "shape": "circles", "rule": "p > 0.5", "method 1": "gdf", "method 3": "an",
        "method 4": "wan", "method 2": "em",
    }  # fmt: skip
    assert set(changes) == set(browser.controls)
    for key, value in changes.items():
        before = playground.table()
        browser.move(key, value)
        assert not playground.table().equals(before), key
        assert value in browser.controls[key]["values"] and browser.controls[key]["value"] == value
        if key == "nmcb__correlation":
            assert opened_by(playground.code, {}).table().equals(playground.table())
    browser.do("paint", [[0.5, -1.25, 3]])
    browser.do("repeat")
    browser.do("look", {"epoch": 8, "show": "where GDF and AN disagree"})
    assert "\n" not in playground.code and str(playground) == playground.code
    assert np.array_equal(pixels(opened_by(playground.code, {})), pixels(playground))
    line, names = browser.reply["progress"]["line"], {}
    exec(line.replace("; ", "; again = ", 1), names)
    assert names["again"].code == playground.code


@pytest.mark.slow
@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_sets_everything_the_seed_too(name, browser):
    browser.move("seed", 4)
    browser.do("preset", name, slices=0)
    assert browser.playground.run.settings == PRESETS[name]
    assert browser.reply["progress"]["line"].endswith("()" if name == "paper" else f"({name!r})")


@pytest.mark.slow
def test_promotion_leads_and_runaway_collapses():
    """benchmarks/discs.py records fifty other seeds."""
    last = {
        preset: boundary_study(preset, range(100, 105)).query("epoch == 100")
        for preset in ("promotion", "runaway")
    }
    means = {preset: rows.groupby("method")["accuracy"].mean() for preset, rows in last.items()}
    assert means["promotion"]["mime"] > means["promotion"]["an"] + 0.05
    assert means["runaway"]["mime"] < means["runaway"]["an"] - 0.25


def test_trouble_is_shown_and_the_controls_live_on(browser):
    browser.move("method 3", "")
    browser.move("method 1", "")
    assert "different methods" in browser.status and browser.reply["progress"]["trouble"]
    browser.do("stop")
    assert browser.controls["method 1"]["value"] == "ccmn" and browser.status.startswith("Done")
    browser.move("method 1", "gdf")
    assert browser.playground.run.settings.methods == ("gdf", "ccmn")
    wild = Browser(boundary_playground(lr=1e4, repeats=2, **QUICK))
    assert "CCMN" in wild.status and "diverged" in wild.reply["progress"]["methods"][0]["remark"]
    assert pixels(wild.playground).size


def test_an_interrupt_stops_the_first_run_and_going_on_gives_the_same_numbers(monkeypatch):
    def interrupt(model, optimizer, done):
        if done == 7:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(wlkit.GDF, "begin_step", interrupt)
        browser = Browser(boundary_playground(**QUICK))
    assert browser.status == "Stopped at epoch 7 of 20."
    browser.do("go on")
    assert browser.playground.table().equals(boundary_study("paper", [0], **QUICK))


def test_own_methods_keep_their_settings_and_a_broken_one_stops_nobody():
    mine = Noisy(jitter=0.3, lr=0.05)
    methods = {"mine": mine, "broken": Broken, "plain": "gdf", "cautious": wlkit.MIME(beta=0.5)}
    browser = Browser(playground := boundary_playground(methods=methods, **QUICK))
    counts = playground.table().groupby("method", sort=False).size().to_dict()
    assert counts == {"mine": 20, "broken": 4, "plain": 20, "cautious": 20, "bayes": 20}
    assert browser.reply["progress"]["methods"][1]["remark"] == "KeyError: '<i>oops</i>'"
    model = playground.run.traces["mine"].model
    assert (model.lr, model.hidden, model.jitter) == (0.05, (16,) * 3, 0.3)
    assert browser.controls["cautious__beta"]["value"] == 0.5 and not hasattr(mine, "network_")
    browser.move("mine__jitter", 1.0)
    again = opened_by(playground.code, {"Noisy": Noisy, "Broken": Broken})
    assert again.table().equals(playground.table()) and again.run.traces["mine"].model.jitter == 1
    browser.do("preset", "failure", slices=0)
    assert "mine" in browser.controls["method 1"]["values"]
    with pytest.raises(KeyError, match="oops"):
        boundary_study(methods=methods, **QUICK)


@pytest.mark.slow
def test_a_subclass_follows_its_parents_sliders_and_a_built_in_estimator_does_not():
    class Mine(wlkit.MIME):
        beta: float = 0.5

    class Theirs(wlkit.NMCB):
        pass

    methods = [Mine(), Theirs(), wlkit.MIME(promotion_threshold=0.8)]
    changes = {"nmcb__beta": 5.0, "mime__beta": 0.1, "mime__code_size": 4, "epochs": 30}
    browser = Browser(playground := boundary_playground("promotion", methods=methods, **changes))
    mine, theirs, built_in = (trace.model for trace in playground.run.traces.values())
    assert (mine.promotion_threshold, mine.code_size, mine.beta, theirs.beta) == (0.6, 4, 0.5, 5)
    assert built_in.promotion_threshold == 0.8
    assert browser.reply["progress"]["methods"][0]["remark"] == "adam at 0.01."
    assert (
        opened_by(playground.code, {"Mine": Mine, "Theirs": Theirs})
        .table()
        .equals(playground.table())
    )


def test_numpys_numbers_and_a_users_module_give_a_line_that_runs():
    network = torch.nn.Linear(2, 3)
    methods = ["mime", wlkit.AN(network=network, lr=np.float32(0.5))]
    numbers = {"seed": np.int64(2), "lr": np.float64(0.01), "mime__beta": np.float32(0.5)}
    playground = Browser(boundary_playground(methods=methods, **numbers, **QUICK)).playground
    assert opened_by(playground.code, {"network": network}).table().equals(playground.table())
    assert len(boundary_study(seeds=np.arange(2), **QUICK)) == 2 * 4 * 20


def test_a_column_of_classes_is_read_and_an_outlier_is_named():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    X.loc[0, "b"] = 1e4
    with pytest.warns(UserWarning, match="extreme values of 'b'"):
        playground = boundary_playground(data=(X, pd.DataFrame(["x", "y", "z"] * 20)), **QUICK)
    assert playground.run.problem.labels == ["x", "y", "z"]


def test_a_list_names_estimators_by_their_class():
    class Plain(wlkit.Learner):
        def loss(self, batch):
            return wlkit.losses.gdf(self.network_(batch.x), batch.absent)

    table = boundary_playground(
        methods=[wlkit.AN(), wlkit.AN(lr=1), Plain(), "gdf"], **QUICK
    ).table()
    assert table["method"].unique().tolist() == ["AN", "AN 2", "Plain", "gdf", "bayes"]


@pytest.mark.slow
def test_own_data_in_any_units_and_any_container(weather):
    X, Y = weather
    settings = {"methods": ["supervised", "epr"], "optimizer": "adam", "lr": 0.03, "width": 16}
    browser = Browser(playground := boundary_playground(data=(X, Y), **settings))
    table = playground.table()
    assert set(table["method"]) == {"supervised", "epr"} and browser.scene["bayes"] == []
    assert table.query("method == 'supervised'")["accuracy"].iloc[-1] > 0.8
    assert "points" not in browser.controls and browser.scene["features"] == ODD[:2]
    shown = unpacked(browser.scene["points"], "<f4").reshape(-1, 2)
    units = browser.scene["middle"] + browser.scene["unit"] * shown
    assert np.abs(units[:, :1] - X[ODD[0]].to_numpy()).min(axis=1).max() < 0.01
    assert opened_by(playground.code, {}).table().equals(table)
    for data in [
        wlkit.datasets.Dataset(X, Y),
        (X.to_numpy().tolist(), Y.to_numpy()),
        (sparse.csr_matrix(X.to_numpy()), Y.astype(int)),
    ]:
        assert boundary_playground(data=data, **settings).table().equals(table)


def test_one_class_a_row_and_twenty_labels():
    X = np.random.default_rng(0).normal(size=(400, 2)) * [1, 0]  # one feature never varies
    browser = Browser(boundary_playground(data=(X, np.arange(400) % 20), rule="p > 0.5", **QUICK))
    colours = [key["colour"] for key in browser.scene["keys"]]
    assert len(set(colours)) == len(colours) == 22 and pixels(browser.playground).size
    assert "data=(X, Y)" in browser.playground.code


@pytest.mark.slow
def test_painting_on_a_blank_sheet():
    browser = Browser(playground := boundary_playground(shape="blank", methods=["an", "gdf"]))
    assert "paint" in browser.status and playground.table().empty and pixels(playground).size
    for label, x in ((1, -1), (2, 1)):
        browser.do("paint", [[x, y / 10, label] for y in range(-10, 10)])
    assert playground.table().query("method == 'an'")["accuracy"].iloc[-1] == 1
    assert browser.scene["measure"] == "accuracy on the painted points"
    browser.move("shape", "discs", slices=0)
    assert browser.scene["painted"] == [] and browser.scene["bayes"]
    browser.do("paint", [[0, 0, 1]], slices=0)
    assert browser.scene["bayes"] == []


def test_exports_keep_names_as_text(weather, tmp_path):
    methods = {ODD[0]: "an", ODD[1]: "mime", ODD[2]: Broken()}
    playground = boundary_playground(data=weather, methods=methods, **QUICK)
    starts = {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml", "HTML": b"<!doctype"}
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        for suffix, start in starts.items():
            playground.save(tmp_path / "new" / f"a.{suffix}")
            assert (tmp_path / "new" / f"a.{suffix}").read_bytes().startswith(start)
    texts = [e.text for e in ET.parse(tmp_path / "new" / "a.svg").iterfind(".//{*}text")]
    assert all(texts.count(name) >= 3 for name in ODD)
    page = (tmp_path / "new" / "a.HTML").read_text(encoding="utf-8")
    assert page.count("</script>") == 1 and "<b>x" not in page and "http" not in page
    with pytest.raises(ValueError, match=r"\.png, \.svg, \.pdf or \.html"):
        playground.save(tmp_path / "a.gif")


def test_the_picture_view_is_the_same_picture_with_no_controls(playground):
    picture = boundary_playground(view="picture", **QUICK)
    assert np.array_equal(pixels(picture), pixels(playground)) and not picture.children
    assert picture.code.endswith("view='picture')")


def test_a_line_shared_after_stop_trains_no_further(browser, tiny_slices, trained):
    browser.move("epochs", 1000, slices=30)
    browser.do("stop")
    epoch = browser.playground.run.epoch
    trained.clear()
    again = opened_by(browser.playground.code, {})
    assert again.run.epoch == epoch and len(trained) == 3 * epoch
    assert again.table().equals(browser.playground.table())


def test_a_methods_own_rate_is_shown_and_two_of_a_kind_have_two_titles():
    browser = Browser(boundary_playground(methods=["an", "gdf"], an__lr=0.001, **QUICK))
    assert browser.controls["an__lr"]["value"] == 0.001
    assert browser.reply["progress"]["methods"][0]["remark"] == "sgd at 0.001."
    browser = Browser(boundary_playground(methods=["an", wlkit.AN(lr=0.003)], **QUICK))
    assert len({method["title"] for method in browser.scene["methods"]}) == 2


def test_the_promotion_preset_leaves_methods_for_absent_labels_their_own_rule():
    browser = Browser(boundary_playground("promotion", methods=["an", "gdf"], **QUICK))
    an, gdf = browser.reply["progress"]["methods"]
    assert (an["rule"], gdf["rule"]) == ("p > 0.5", "top fifth of the range")


THREE = np.eye(3)[np.arange(30) % 3]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"nosie": 1}, "Each setting must be one of"),
        ({"methods": ["gdf"]}, "two to four"),
        ({"methods": ["gdf", "gdf"]}, "two to four"),
        ({"methods": ["gdf", LogisticRegression()]}, "a wlkit estimator"),
        ({"methods": {"bayes": "gdf", "b": "an"}}, "another name"),
        ({"points": 10**9}, "at most 20000"),
        ({"lr": -1}, "lr must be"),
        ({"preset": "x"}, "preset must be"),
        ({"view": "svg"}, "view must be"),
        ({"show": "x"}, "probability of inner"),
        ({"mime__treshold": 1}, "promotion_threshold"),
        ({"mime__promotion_threshold": 2}, "below 1"),
        ({"painted": [(9, 0, 1)]}, "A painted place"),
        ({"data": (np.zeros((30, 3)), THREE)}, "projection"),
        ({"data": wlkit.datasets.digits(20)}, "projection"),
        ({"data": (np.full((30, 2), np.nan), THREE)}, "row 0, column 0"),
        ({"data": (np.zeros((30, 2)), -THREE)}, "weak labels will not do"),
        ({"data": (np.zeros((29, 2)), THREE)}, "29 rows but Y has 30"),
        ({"data": (np.zeros((30, 2)), np.arange(30))}, "at most 20"),
        ({"data": (np.zeros((3, 2)), THREE[:3])}, "8 to 20,000 points"),
        ({"data": np.zeros((30, 2))}, "a pair"),
        ({"data": (np.zeros((30, 2)), ["a", "b", None] * 10)}, "no class in row 2"),
        ({"data": (np.zeros((30, 2)), [["a"], ["a", "b"]] * 15)}, "from_tags"),
        ({"methods": ["gdf", WithInit()]}, "hides Learner's settings"),
    ],
)
def test_bad_settings_are_refused_at_once(bad, message):
    with pytest.raises(ValueError, match=message):
        boundary_playground(**bad)


def test_the_rules_on_a_row_worked_by_hand():
    logits = torch.tensor([[0.8, 0.6, 0.1]]).logit().numpy()
    assert [int(rule(logits).sum()) for rule in rules.RULES.values()] == [2, 1, 1, 2, 2, 1]


def test_decision_boundary_draws_any_fitted_model_in_its_own_units(weather):
    X, Y = weather
    ours = make_pipeline(StandardScaler(), wlkit.Supervised(lr=0.03, random_state=0))
    figure = decision_boundary(ours.fit(X, wlkit.labels.full(Y)), X, Y)
    (image,) = figure.axes[0].images
    assert image.get_extent()[0] < X[ODD[0]].min() < X[ODD[0]].max() < image.get_extent()[1]
    orange, sky = (
        0.55 + 0.45 * np.array(matplotlib.colors.to_rgb(c)) for c in ("#E69F00", "#56B4E9")
    )
    assert np.allclose(image.get_array()[20, -20], orange)  # late, and not high
    assert np.allclose(image.get_array()[-20, 20], sky)
    assert len(figure.legends[0].texts) >= 4 and figure._repr_png_()

    classes = np.where(Y[ODD[0]], "late", "early")
    theirs = make_pipeline(StandardScaler(), LogisticRegression()).fit(X.to_numpy(), classes)
    for truth, entries in ((None, ["early", "late", "a row of X"]), (classes, ["early", "late"])):
        texts = decision_boundary(theirs, X.to_numpy(), truth).legends[0].texts
        assert [text.get_text().strip() for text in texts] == entries
    with pytest.raises(ValueError, match="another order"):
        decision_boundary(ours, X, Y[ODD[::-1]])
    with pytest.raises(ValueError, match="projection"):
        decision_boundary(ours, np.zeros((5, 3)))


def test_another_method_may_take_the_name_mime():
    playground = boundary_playground(methods={"mime": wlkit.AN(), "gdf": "gdf"}, **QUICK)
    assert opened_by(playground.code, {}).table().equals(playground.table())


def test_a_preset_trains_on_a_painted_sheet():
    browser = Browser(playground := boundary_playground(shape="blank", methods=["an", "gdf"]))
    browser.do("paint", [[-1, 0, 1], [1, 0, 2]], slices=0)
    browser.do("preset", "promotion", slices=0)
    assert playground.run.settings.methods == ("an", "mime")
    assert len(playground.run.problem.train) == 2


def test_the_browser_takes_over_a_renamed_method_and_replays_one_that_it_lacks():
    renamed = boundary_playground(methods={"Ours": "nmcb", "GDF": "gdf"}, Ours__beta=5.0, epochs=3)
    start = recipe.start(renamed.run.settings)
    assert start["state"]["methods"] == ("nmcb", "gdf") and start["state"]["nmcb__beta"] == 5
    assert (
        "leaves out" not in start["notice"] and '"hasOneEpoch": true' in renamed.without_a_kernel()
    )
    other = boundary_playground(methods=["wan", "an"], epochs=3)
    assert '"hasOneEpoch": false' in other.without_a_kernel()


def test_a_closed_playground_is_freed():
    playground = boundary_playground(epochs=2)
    reference = weakref.ref(playground)
    playground.close()
    del playground
    gc.collect()
    assert reference() is None
