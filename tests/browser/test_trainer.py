"""The browser's trainer against Python's, which is the reference."""

import numpy as np
import pytest
import torch
from lab import QUIET
from playwright.sync_api import sync_playwright
from scipy import stats

from wlkit import mixup
from wlkit.experiments.boundaries import regions, rules
from wlkit.experiments.boundaries.engine import BoundaryRun
from wlkit.experiments.boundaries.settings import PRESETS
from wlkit.widgets.playground import recipe, scripts

# The browser's trainer, with each of its random draws taken from the record of Python's run.
REPLAY = """({ method, settings, x, known, weights, orders, lambdas, partners, noises }) => {
    const random = {
        uniform: () => Float64Array.from(weights.shift()),
        beta: () => lambdas.shift(),
        permutation: () => partners.shift(),
        normal: () => Float64Array.from(noises.shift()),
    };
    const tensor = (rows) => new Tensor(Float64Array.from(rows.flat()), rows[0].length);
    const [model, logits] = [new LEARNERS[method](settings, tensor(known), random), []];
    for (const epoch of train(model, tensor(x), { permutation: () => orders.shift() })) {
        if (epoch) logits.push([...model.logits(tensor(x)).values]);
    }
    return logits;
}"""


@pytest.fixture(scope="module")
def page(chromium):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.add_script_tag(content=scripts.joined("trainer/worker.js"))
        yield page


def weights_of(model):
    """In the order in which the browser draws them."""
    tensors = list(model.network_.parameters())
    if hasattr(model, "correlation_"):
        tensors += model.correlation_.parameters()
    if hasattr(model, "bottleneck_"):
        top = model.bottleneck_
        means, variances = zip(top.encoder.weight.chunk(2), top.encoder.bias.chunk(2), strict=True)
        tensors += [*means, *variances, top.weight, top.bias]
    return [tensor.flatten().tolist() for tensor in tensors]


def record_draws(monkeypatch, model):
    record = {"weights": [], "orders": {}, "lambdas": [], "partners": [], "noises": []}
    own_loss = type(model).loss

    def spy(owner, name, key):
        original = getattr(owner, name)

        def draw(*given, **options):
            drawn = original(*given, **options)
            record[key].append(drawn.flatten().tolist() if torch.is_tensor(drawn) else drawn)
            return drawn

        monkeypatch.setattr(owner, name, draw)

    def loss(self, batch):
        record["weights"] = record["weights"] or weights_of(self)
        record["orders"].setdefault(batch.epoch, []).extend(batch.index.tolist())
        return own_loss(self, batch)

    spy(mixup, "draw_weight", "lambdas")
    spy(torch, "randperm", "partners")
    spy(torch, "randn_like", "noises")
    monkeypatch.setattr(type(model), "loss", loss)
    return record


@pytest.mark.parametrize(
    ("method", "preset", "changes"),
    [
        *((method, "paper", {}) for method in recipe.IN_THE_BROWSER),
        ("nmcb", "repair", {}),
        ("mime", "runaway", {"mime__warmup_epochs": 5}),
        ("supervised", "promotion", {"optimizer": "adamw", "weight_decay": 0.03}),
        ("an", "promotion", {"optimizer": "adamax", "weight_decay": 0.003, "points": 257}),
        ("mime", "neglect", {"mistakes": 0.2, "mime__warmup_epochs": 2}),
        ("an", "neglect", {"bias": 1.0, "mistakes": 0.1}),
        ("nmcb", "paper", {"bias": 0.7, "mistakes": 0.3}),
    ],
)
def test_the_logits_agree_after_each_of_ten_epochs(method, preset, changes, page, monkeypatch):
    methods = [method, "an" if method == "gdf" else "gdf"]
    settings = PRESETS[preset].changed(methods=methods, epochs=10, **changes)
    record = record_draws(monkeypatch, settings.model(method))
    trace = BoundaryRun(settings).traces[method]
    while not trace.finished:
        trace.advance()
    assert not trace.error
    if preset == "runaway":
        assert trace.frames[-1].promoted.any()

    state, problem = recipe.start(settings)["state"], trace.problem
    kind = recipe.IN_THE_BROWSER[method][0]
    known = problem.train.Y if kind == "clean" else problem.weak[kind] != 0
    tagged = known.any(axis=1).to_numpy()
    job = record | {
        "method": method,
        "settings": {key.removeprefix(f"{method}__"): value for key, value in state.items()},
        "x": np.asarray(problem.train.X)[tagged].tolist(),
        "known": known.to_numpy(float)[tagged].tolist(),
        "orders": list(record["orders"].values()),
    }
    in_python = np.array([frame.train[tagged].ravel() for frame in trace.frames])
    assert np.abs(in_python[-1] - in_python[0]).max() > 0.01, "it must have learned something"
    assert np.abs(page.evaluate(REPLAY, job) - in_python).max() < 1e-4


@pytest.mark.parametrize("kind", ["absent", "present"])
@pytest.mark.parametrize(("bias", "mistakes"), [(0, 0), (0.9, 0), (1, 0.1), (0.5, 0.3), (0.3, 1)])
def test_the_annotators_give_the_same_tau_and_the_same_shares_of_tags(bias, mistakes, kind, page):
    problem = PRESETS["neglect"].changed(points=20_000, bias=bias, mistakes=mistakes).problem
    tags, caption = page.evaluate(
        "([settings, truth, kind]) => {"
        + scripts.joined("trainer/annotator.js").removeprefix('"use strict";')
        + """
            const [annotator, sets] = [new Annotator(settings, 3), Uint32Array.from(truth)];
            const tags = annotator.tags(sets, kind, 0);
            return [[...tags], annotator.describeTags(sets, kind, tags)];
        }""",
        [{"bias": bias, "mistakes": mistakes}, problem.true_sets.tolist(), kind],
    )
    assert caption == problem.describe_tags(kind)
    in_browser, in_python = (
        np.bincount(8 * problem.true_sets + seen, minlength=64) / len(seen)
        for seen in (np.array(tags), problem.seen_sets(kind))
    )
    assert np.abs(in_browser - in_python).max() < 0.01


@pytest.mark.parametrize("name", rules.RULES)
def test_the_rules_and_the_boundary_length_agree(name, page):
    x, y = regions.grid(regions.COARSE).T
    logits = np.column_stack([3 * np.sin(3 * x), 2 * y - 0.3, 2 - 3 * (x**2 + y**2)])
    sets, length = page.evaluate(
        """([logits, name]) => {
            const sets = decide(Float32Array.from(logits), 3, RULES[name]);
            return [[...sets], borderLength(sets)];
        }""",
        [logits.ravel().tolist(), name],
    )
    answers = rules.RULES[name](logits)
    assert sets == (answers @ [1, 2, 4]).tolist()
    assert length == pytest.approx(regions.length(regions.as_map(answers)))


@pytest.mark.parametrize(
    ("draws", "law"),
    [
        ("[...random.uniform(5000, 2)]", stats.uniform(-2, 4)),
        ("[...random.normal(5000)]", stats.norm()),
        ("Array.from({ length: 5000 }, () => random.beta(0.9))", stats.beta(0.9, 0.9)),
        ("Array.from({ length: 5000 }, () => random.beta(4))", stats.beta(4, 4)),
    ],
)
def test_the_random_numbers_follow_their_laws(draws, law, page):
    values = page.evaluate(f"() => {{ const random = new Random(0, 'model'); return {draws}; }}")
    assert stats.kstest(values, law.cdf).pvalue > 0.01
