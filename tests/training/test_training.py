import random
import threading

import numpy as np
import pytest
import torch
from helpers import GRADIENT, small, weak_for
from sklearn.exceptions import NotFittedError
from torch import nn

import wlkit
from wlkit.training import DivergenceError, decisions, loop


def dropout_network():
    torch.manual_seed(5)
    return nn.Sequential(nn.Linear(8, 9), nn.BatchNorm1d(9), nn.Dropout(0.3), nn.Linear(9, 5))


def global_state():
    legacy = np.random.get_state()  # noqa: NPY002
    return random.getstate(), legacy[1].tolist(), legacy[2], torch.get_rng_state().tolist()


@pytest.mark.slow
@pytest.mark.parametrize("key", GRADIENT)
def test_a_seed_repeats_and_global_state_is_left_alone(key, easy):
    weak, network = weak_for(key, easy.Y), dropout_network()
    before = global_state()
    first, unseeded = (
        small(key, network=network, random_state=s).fit(easy.X, weak) for s in (1, None)
    )
    scores = first.decision_function(easy.X)
    assert global_state() == before
    assert not np.array_equal(scores, unseeded.decision_function(easy.X))
    torch.manual_seed(99)
    assert np.array_equal(scores, first.fit(easy.X, weak).decision_function(easy.X))
    again = small(key, network=network, random_state=unseeded.seed_).fit(easy.X, weak)
    assert again.history_.equals(unseeded.history_)
    assert torch.equal(network[0].weight, dropout_network()[0].weight)  # it was copied


def test_lock_step_and_threads_change_nothing(easy):
    keys = ["nmcb", "mime"]
    alone = [small(key).fit(easy.X, weak_for(key, easy.Y)) for key in keys]
    stepped, threaded = [small(key) for key in keys], [small(key) for key in keys]
    runs = [m.fit_epochs(easy.X, weak_for(k, easy.Y)) for k, m in zip(keys, stepped, strict=True)]
    for models in zip(*runs, strict=True):
        torch.rand(3)
        models[1].predict(easy.X)
    threads = [
        threading.Thread(target=m.fit, args=(easy.X, weak_for(k, easy.Y)))
        for k, m in zip(keys, threaded, strict=True)
    ]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    for first, *others in zip(alone, stepped, threaded, strict=True):
        for other in others:
            assert np.array_equal(first.decision_function(easy.X), other.decision_function(easy.X))


@pytest.mark.parametrize("fraction", [0, 0.2])
def test_it_keeps_the_best_epoch_or_with_nothing_held_out_the_last(fraction, easy):
    model = small("gdf", epochs=15, lr=0.5, lr_drops=(), validation_fraction=fraction)
    seen = [m.decision_function(easy.X) for m in model.fit_epochs(easy.X, weak_for("gdf", easy.Y))]
    if fraction:
        ranks = model.history_["reciprocal_rank"]
        assert ranks.idxmax() <= model.epoch_ < 15 and ranks[model.epoch_] > ranks.max() - 0.01
    else:
        assert model.epoch_ == 15 and "weak_score" not in model.history_
    assert np.array_equal(model.decision_function(easy.X), seen[model.epoch_ - 1])


class Spy(wlkit.Learner):
    stop_at: int = 0

    def setup(self, X, weak):
        self.batches, self.rates = [], []
        self.offset_ = nn.Parameter(torch.zeros(1))

    def make_optimizer(self):
        self.used = super().make_optimizer()
        return self.used

    def loss(self, batch):
        self.batches.append(batch)
        if batch.epoch == self.stop_at and len(self.batches) % 3 == 0:
            raise KeyboardInterrupt
        return wlkit.losses.assume_negative(self.network_(batch.x) + self.offset_, batch.present)

    def end_epoch(self):
        self.rates.append(self.used.param_groups[0]["lr"])


def test_batches_carry_the_users_rows_and_skip_held_out_and_unlabelled_ones(easy):
    weak = wlkit.labels.full(easy.Y).to_numpy().copy()
    weak[:99] = 0
    with pytest.warns(UserWarning, match="99 of 600 rows have no weak label"):
        model = Spy(epochs=1, batch_size=50, random_state=0, scale=False).fit(easy.X, weak)
    rows = torch.cat([batch.index for batch in model.batches]).tolist()
    assert len(rows) == len(set(rows)) == 451 and min(rows) >= 99
    assert [len(batch.x) for batch in model.batches] == [50] * 8 + [51]
    for batch in model.batches:
        assert np.array_equal(batch.x, easy.X[batch.index.numpy()])
        assert np.array_equal(batch.present - batch.absent, weak[batch.index.numpy()])
    assert model.offset_ != 0


def test_the_rate_drops_at_fractions_of_the_epochs(easy):
    model = Spy(epochs=8, lr=1e-2, lr_drops=(0.5, 0.75), batch_size=600)
    model.fit(easy.X, weak_for("an", easy.Y))
    assert model.rates == pytest.approx([1e-2] * 4 + [1e-3] * 2 + [1e-4] * 2)


@pytest.mark.parametrize("fraction", [0, 0.1])
def test_an_interruption_stops_the_program_and_keeps_the_best_whole_epoch(fraction, easy):
    weak, settings = weak_for("an", easy.Y), {"random_state": 0, "validation_fraction": fraction}
    stopped = Spy(stop_at=4, **settings)
    with pytest.raises(KeyboardInterrupt):
        stopped.fit(easy.X, weak)
    short = Spy(epochs=3, **settings).fit(easy.X, weak)
    assert np.array_equal(stopped.decision_function(easy.X), short.decision_function(easy.X))


def test_an_interruption_in_the_first_epoch_leaves_nothing(easy):
    model = Spy(stop_at=1)
    with pytest.raises(KeyboardInterrupt):
        model.fit(easy.X, weak_for("an", easy.Y))
    with pytest.raises(NotFittedError):
        model.predict(easy.X)


def test_an_interruption_in_the_first_epoch_of_a_second_fit_leaves_the_first(easy):
    model = Spy(epochs=1).fit(easy.X, weak_for("an", easy.Y))
    scores = model.decision_function(easy.X)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(stop_at=1).fit(easy.X[:, :3], weak_for("an", easy.Y))
    assert np.array_equal(model.decision_function(easy.X), scores)


def test_an_abandoned_generator_cannot_harm_a_later_fit(easy):
    model, weak = small("an"), weak_for("an", easy.Y)
    abandoned = model.fit_epochs(easy.X, weak)
    next(abandoned)
    scores = model.fit(easy.X, weak).decision_function(easy.X)
    with pytest.raises(RuntimeError, match="fitted again"):
        next(abandoned)
    assert np.array_equal(model.decision_function(easy.X), scores)


@pytest.mark.parametrize("key", GRADIENT)
@pytest.mark.parametrize("fraction", [0, 0.1])
def test_divergence_names_its_cause(key, fraction, easy):
    model = small(key, optimizer="sgd", lr=1e6, weight_decay=0.01, validation_fraction=fraction)
    with pytest.raises(DivergenceError, match=r"diverged in epoch \d.*Lower the learning rate"):
        model.fit(easy.X, weak_for(key, easy.Y))


def test_the_bar_is_text_and_can_be_turned_off(easy, capsys, monkeypatch):
    from tqdm import tqdm

    def at_once(*arguments, **options):
        return tqdm(*arguments, **{"disable": False} | options | {"delay": 0, "mininterval": 0})

    monkeypatch.setattr("wlkit.training.loop.tqdm", at_once)
    small("an", progress=False).fit(easy.X, weak_for("an", easy.Y))
    assert capsys.readouterr().err == ""
    small("an", progress=True).fit(easy.X, weak_for("an", easy.Y))
    shown = capsys.readouterr().err
    assert "AN: 100%" in shown and "weak_score=" in shown


def test_a_setting_without_an_annotation_is_refused():
    with pytest.raises(TypeError, match=r"Write `lr: float = 0.5`"):

        class Careless(wlkit.GDF):
            lr = 0.5


def test_decision_rules():
    p = np.array([[0.97, 0.99, 0.85, 0.93], [0.2, 0.2, 0.2, 0.2]])
    logits = np.log(p / (1 - p))
    assert decisions.above_probability(logits, 0.95).tolist() == [[1, 1, 0, 0], [0, 0, 0, 0]]
    assert decisions.top(logits, 2.5).tolist() == [[1, 1, 0, 1], [1, 1, 1, 0]]
    assert wlkit.GDF().decide(logits).tolist() == [[1, 1, 0, 0], [1, 0, 0, 0]]
    assert wlkit.AN().decide(logits)[0].tolist() == [1, 1, 0, 1]
    assert wlkit.AN(cardinality=1.07).decide(logits).sum(1).tolist() == [1, 1]
    assert wlkit.AN(cardinality=1, decision_threshold=0.5).decide(logits).sum(1).tolist() == [4, 0]


def test_a_subclass_may_schedule_share_and_grow(easy, monkeypatch):
    monkeypatch.setattr(loop, "validate", lambda model: ({}, model.epoch_ <= 4))

    class Busy(Spy):
        def setup(self, X, weak):
            super().setup(X, weak)
            self.head_, self.log_ = self.network_[-1], torch.zeros(0)

        def end_epoch(self):
            super().end_epoch()
            self.used.param_groups[0]["lr"] /= 2
            self.log_ = torch.zeros(self.epoch_)

    model = Busy(epochs=6, lr=0.1, random_state=0).fit(easy.X, weak_for("an", easy.Y))
    assert model.rates[:3] == [0.1, 0.05, 0.025]
    assert len(model.used.param_groups[0]["params"]) == 5
    assert len(model.log_) == model.epoch_ == 4
