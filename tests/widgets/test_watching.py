"""Training curves: the figure, and drawing it while a model trains."""

import numpy as np
import pytest
from helpers import small, weak_for

import wlkit
from wlkit import plots
from wlkit.widgets import watching


@pytest.fixture
def shown(monkeypatch):
    """Everything that a notebook's one output would have shown, in order."""

    class Output(list):
        def update(self, content, raw=False):
            self.append(content)

    output = Output()
    monkeypatch.setattr(watching, "get_ipython", object)
    monkeypatch.setattr(watching, "display", lambda *_, **__: output)
    return output


def epochs_drawn(figure):
    return len(figure.axes[0].lines[0].get_xdata())


def test_the_figure_has_each_models_own_figures(easy, tmp_path):
    weak = weak_for("an", easy.Y)
    an, mime = (small(key, lr=0.03).fit(easy.X, weak) for key in ("an", "mime"))
    mime.save(tmp_path / "model")
    loss, score, promoted = plots.history({"an": an, "_$mine": wlkit.load(tmp_path / "model")}).axes
    for line, model in zip(loss.lines, (an, mime), strict=False):
        assert line.get_xydata().tolist() == model.history_["loss"].reset_index().values.tolist()
    assert [list(line.get_xdata()) for line in score.lines[1::2]] == [[an.epoch_], [mime.epoch_]]
    assert [list(line.get_ydata()) for line in promoted.lines] == [list(mime.history_["promoted"])]
    assert len(plots.history(an).axes) == 2
    assert len(plots.history(an.set_params(validation_fraction=0).fit(easy.X, weak)).axes) == 1


@pytest.mark.parametrize("model", [wlkit.AN(), wlkit.LabelFrequency(), {}])
def test_a_model_without_curves_is_refused(model):
    with pytest.raises(ValueError, match=r"after its fit|at least one"):
        plots.history(model)


def test_watching_fits_as_fit_does_and_leaves_the_whole_figure(easy, shown, monkeypatch):
    weak, model = weak_for("an", easy.Y), small("mime")
    monkeypatch.setattr(watching, "DRAWING_SHARE", 1e9)
    assert wlkit.widgets.watch(model, easy.X, weak) is model
    assert list(map(epochs_drawn, shown)) == [1, 2, 3, 4]
    plain = small("mime").fit(easy.X, weak)
    assert np.array_equal(model.decision_function(easy.X), plain.decision_function(easy.X))

    shown.clear()
    monkeypatch.setattr(watching, "DRAWING_SHARE", 1e-9)
    wlkit.widgets.watch(model, easy.X, weak)
    assert list(map(epochs_drawn, shown)) == [1, 4]


def test_an_interruption_leaves_the_figure_and_a_usable_model(easy, shown):
    model = small("an")

    def stop(_, epochs_done):
        if epochs_done > 2:
            raise KeyboardInterrupt

    model.begin_step = stop
    with pytest.raises(KeyboardInterrupt):
        wlkit.widgets.watch(model, easy.X, weak_for("an", easy.Y))
    assert epochs_drawn(shown[-1]) == 2 and model.predict(easy.X).shape == (600, 5)


def test_outside_a_notebook_it_only_fits(easy, capsys):
    weak = weak_for("an", easy.Y)
    assert len(wlkit.widgets.watch(small("an"), easy.X, weak).history_) == 4
    assert capsys.readouterr().out == ""
    with pytest.raises(ValueError, match="trains in epochs"):
        wlkit.widgets.watch(wlkit.AutoLearner(), easy.X, weak)
