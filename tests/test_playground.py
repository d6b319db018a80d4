import io
import math

import numpy as np
import pytest
from matplotlib.image import imread

import wlkit
from wlkit.playground import regions
from wlkit.playground.engine import BoundaryRun, Trace, make_problem
from wlkit.playground.settings import PRESETS, Settings
from wlkit.widgets import boundary_playground

QUICK = {"epochs": 20, "width": 16, "points": 100}


def pixels(widget):
    return imread(io.BytesIO(widget.picture.value))


@pytest.fixture
def playground():
    return boundary_playground(**QUICK)


@pytest.fixture
def recorded_frames(monkeypatch):
    calls, record = [], Trace.record
    monkeypatch.setattr(Trace, "record", lambda t, test: (calls.append(t.model), record(t, test)))
    return calls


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
    problem = make_problem("circles", 400, 20_000, 0.2, 0)
    assert problem.bayes_length == pytest.approx(2 * math.pi * sum(radii), rel=0.01)
    assert problem.bayes_accuracy == pytest.approx(0.769, abs=0.01)


def test_it_starts_from_the_papers_settings():
    settings = Settings()
    model = settings.model("nmcb")
    assert (settings.points, settings.test_points, settings.methods) == (
        400,
        200,
        ("ccmn", "gdf", "nmcb"),
    )
    assert (len(model.hidden), model.lr, model.weight_decay, model.validation_fraction) == (
        3,
        0.1,
        0.001,
        0,
    )


@pytest.mark.parametrize("method", wlkit.METHODS)
@pytest.mark.parametrize("shape", ["circles", "discs"])
def test_any_method_can_be_picked(method, shape):
    other = "an" if method == "gdf" else "gdf"
    run = BoundaryRun(Settings(methods=(other, method), shape=shape, **QUICK)).finish()
    assert len(run.traces[method].accuracy) == len(run.epochs)
    assert run.traces[method].map(0).shape == (regions.FINE, regions.FINE)


def test_every_control_changes_the_picture_and_the_code_repeats_it(playground):
    changes = {
        "points": 50, "test_points": 500, "noise": 0.1, "seed": 3, "beta": 20.0, "ramp": 0.0,
        "alpha": 8.0, "correlation": False, "width": 32, "lr": 0.03, "optimizer": "adam",
        "weight_decay": 0.01, "epochs": 50, "shape": "discs",
    }  # fmt: skip
    assert set(changes) == set(playground.controls)
    for name, value in changes.items():
        before = pixels(playground)
        playground.controls[name].value = value
        assert not np.array_equal(pixels(playground), before), name
    playground.methods[3].value = "an"
    playground.controls["noise"].value = 0.3  # drawn on a reused figure
    playground.repeat.click()
    playground.scrubber.value = 7
    assert "\n" not in playground.code and str(playground) == playground.code
    assert np.array_equal(pixels(eval(playground.code)), pixels(playground))


def test_the_picture_updates_while_training(playground, monkeypatch):
    monkeypatch.setattr("wlkit.playground.view.REDRAW_SECONDS", 0)
    statuses = []
    playground.picture.observe(lambda _: statuses.append(playground.status.value), "value")
    playground.controls["seed"].value = 1
    assert sum("Training" in status for status in statuses) == 20


def test_scrubbing_and_playing_do_not_train(playground, recorded_frames):
    last = pixels(playground)
    playground.play.value = 3
    assert playground.scrubber.value == 3 and "epoch=4" in playground.code
    assert not np.array_equal(pixels(playground), last)
    playground.scrubber.value = playground.scrubber.max
    assert np.array_equal(pixels(playground), last) and not recorded_frames


def test_only_what_a_change_affects_is_trained_again(playground, recorded_frames):
    playground.controls["beta"].value = 5.0
    assert {type(model) for model in recorded_frames} == {wlkit.NMCB}
    recorded_frames.clear()
    playground.controls["beta"].value = 1.0
    playground.live.value = False
    playground.controls["seed"].value = 4
    assert not recorded_frames and "Paused" in playground.status.value
    playground.live.value = True
    assert playground.run.settings.seed == 4


def test_repeating_shows_the_spread(playground):
    playground.repeat.click()
    assert playground.table()["seed"].nunique() == 5 and "±" in playground.status.value


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_sets_every_control(name, playground, monkeypatch):
    trained = []
    monkeypatch.setattr(playground, "_train", trained.append)
    playground.presets[name].click()
    assert trained == [PRESETS[name]]
    assert all(c.value == getattr(PRESETS[name], key) for key, c in playground.controls.items())


def test_trouble_is_shown_and_the_controls_live_on(playground, monkeypatch):
    playground.methods[0].value = "gdf"
    assert "different methods" in playground.status.value
    playground.methods[0].value = "ccmn"

    record = Trace.record

    def interrupt(trace, test):
        if len(trace.logits) == 5:
            raise KeyboardInterrupt
        record(trace, test)

    with monkeypatch.context() as patch:
        patch.setattr(Trace, "record", interrupt)
        playground.controls["seed"].value = 2
    assert "Interrupted" in playground.status.value and playground.scrubber.max == 4
    playground.repeat.click()
    assert playground.table().groupby("seed")["epoch"].count().nunique() == 1

    wild = boundary_playground(lr=1e4, repeats=2, **QUICK)
    assert wild.run.traces["ccmn"].map(19) is None and "diverged" in wild.status.value


@pytest.mark.parametrize(
    "bad", [{"nosie": 1}, {"methods": ["gdf"]}, {"points": 10**9}, {"lr": -1}, {"preset": "x"}]
)
def test_bad_settings_are_refused_at_once(bad):
    with pytest.raises(ValueError, match=r"must be|two to four"):
        boundary_playground(**bad)
