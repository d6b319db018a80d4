"""What the explorers say, against numbers worked out in other ways."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from explorers import made, study
from scipy import special, stats

import wlkit
from wlkit import widgets
from wlkit.experiments.studies import GROUPS, Codes, code_information, single_positive_gradients


def notes(explorer, settings):
    controls = {control.name: control for control in explorer.controls}
    return explorer.notes({controls[k]: controls[k].values.index(v) for k, v in settings.items()})


def numbers(text):
    return [float(n.replace(",", "")) for n in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


def test_the_gradients_are_those_worked_by_hand():
    slopes = single_positive_gradients(5, 0.2).set_index("method")
    p = 1 / (1 + np.exp(-slopes.loc["AN", "logit"].to_numpy()))
    expected = {"AN": (p - 1, p), "AN-LS": (p - 0.8, p - 0.2), "WAN": (p - 1, p / 4)}
    for name, pair in expected.items():
        assert np.allclose(slopes.loc[name, ["observed", "unknown"]].T, pair)
    *_, rests = notes(made("gradient_explorer"), {"observed, q": 0.25, "labels, K": 15})
    assert numbers(rests) == [0.25, 0.3, 0.82]


def test_two_thresholds_shatter_two_points_and_never_three():
    explorer = made("shattering_explorer")
    points, *cuts = explorer.controls
    shattered = {2: [], 3: []}
    for i, m in enumerate(points.values):
        for positions in itertools.product(range(m + 1), repeat=4):
            note = explorer.notes({points: i} | dict(zip(cuts, positions, strict=True)))[1]
            if f"{2**m} of the {2**m} mixtures" in note:
                shattered[m].append(positions)
    assert not shattered[3] and (1, 2, 0, 1) in shattered[2]
    for fa, fb, ga, gb in shattered[2]:  # each label switches one point
        assert sorted([sorted([fa, ga]), sorted([fb, gb])]) == [[0, 1], [1, 2]]


def test_the_lemma_falls_below_all_labellings_at_seven_points():
    def counts(m, c):
        return numbers(*notes(made("lemma_explorer"), {"points, m": m, "labels, c = d": c}))[1:]

    assert counts(6, 2) == [4096, 9216, 49] and counts(7, 2) == [16384, 12544, 64]
    assert counts(12, 3) == [8**12, 12**3 * 8**6, 13**3]


@pytest.mark.parametrize("seed", range(3))
def test_erm_jumps_as_the_noise_passes_a_half_and_the_tally_tends_to_the_formula(seed):
    noise, swaps = widgets.noise_explorer(seed), widgets.swap_explorer(seed)
    risks = [numbers(notes(noise, {"ξ": xi})[2])[-1] for xi in (0, 0.3, 0.6, 1)]
    assert max(risks[:2]) < 0.05 and min(risks[2:]) > 0.4
    for xi in (0, 0.4, 1):
        count, total, share = numbers(notes(swaps, {"ξ": xi, "Swap 1,000 times": 5})[1])
        assert total == 5000 and share == round(count / total, 3)
        assert abs(share - ((1 + xi) / 2) ** 6) < 0.015


def test_a_tenth_of_tau_needs_about_ten_times_the_examples():
    explorer = made("sampling_explorer")
    often, seldom = (numbers(notes(explorer, {"τ": tau})[1]) for tau in (0.2, 0.02))
    assert 8 < seldom[0] / often[0] < 14 and 7 < seldom[1] / often[1] < 14
    line, need = notes(explorer, {"τ": 0})
    assert (
        line.startswith("0 of its")
        and need == "n₀ is infinite. Ten million examples were not enough."
    )


def test_the_information_in_a_code_is_that_of_an_integral_on_a_grid():
    truth = pd.DataFrame([[1, 0], [1, 1], [0, 1], [0, 1]])
    centres, sigma, weight, bias = np.array([2.0, 1, -1, -2]), 0.7, 1.5, -1.0
    mean, std = np.zeros((4, 2, 2)), np.ones((4, 2, 2))
    mean[:, 0, 0], std[:, 0, 0] = centres, sigma
    decoder = np.array([[weight, 0], [0, 0]]), np.array([bias, 0])
    found = code_information(Codes(1, None, truth, mean, std, *decoder, 0, 0), 0, draws=20_000)

    grid, on = np.linspace(-9, 9, 3001), np.array([1, 0.5, 0, 0])
    clouds = stats.norm.pdf(grid, centres[:, None], sigma)
    x_and_z = clouds / clouds.sum()
    l_and_z = np.array([1 - on, on]) @ x_and_z
    log_decoder = special.log_expit(np.outer([-1, 1], weight * grid + bias))
    expected = {
        "about_label": wlkit.theory.mutual_information(l_and_z),
        "lower": stats.entropy(l_and_z.sum(axis=1)) + (l_and_z * log_decoder).sum(),
        "about_input": wlkit.theory.mutual_information(x_and_z),
        "upper": stats.entropy(clouds, stats.norm.pdf(grid), axis=1).mean(),
    }
    assert found == pytest.approx(expected, abs=0.005)


def test_the_histograms_hold_every_unobserved_label_and_the_threshold_cuts_them():
    table = study()
    waiting, rightly, absent, wrongly = (table.filter(regex=rf"^{g}_\d+$") for g in GROUPS)
    assert (waiting.sum(axis=1) + rightly.sum(axis=1) == table["hidden"]).all()
    assert (rightly.sum(axis=1) + wrongly.sum(axis=1) == table["promoted"]).all()
    assert (sum(t.sum(axis=1) for t in (waiting, rightly, absent, wrongly)) == 480 * 9).all()
    promoting = (table["threshold"] == "0.3") & (table["epoch"] >= 2)
    assert table["promoted"][promoting].max() > 0
    assert not (waiting.to_numpy() + absent.to_numpy())[promoting, 6:].any()


def test_a_study_without_histograms_still_gives_its_curves():
    plain = study().iloc[:, ~study().columns.str.contains(r"_\d+$")]
    wrong, _ = notes(widgets.promotion_explorer(plain), {"threshold": "0.3", "epoch": 4})
    (row,) = plain.query("threshold == '0.3' and epoch == 4").itertuples()
    _, rightly, hidden, wrongly = numbers(wrong)
    assert (rightly + wrongly, hidden) == (row.promoted, row.hidden)


@pytest.mark.slow
def test_a_fixed_target_smooths_the_jumps_and_a_learned_one_is_flatter_and_does_less():
    lines = {mark.name: mark.y for mark in made("mixed_point_explorer").plots[2].marks}
    gdf = np.abs(np.diff(lines["GDF"].values)).max(axis=1).mean()
    fixed, learned = np.abs(np.diff(lines["NMCB"].values)).max(axis=1).reshape(2, -1).mean(axis=1)
    assert fixed < gdf / 3 and gdf / 2 < learned
    fixed, learned = np.ptp(lines["target"].values, axis=1).reshape(2, -1).mean(axis=1)
    assert learned < fixed / 3
