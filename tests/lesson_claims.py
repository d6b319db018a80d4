"""What each lesson tells the student, asserted on its own variables after it has run."""

import numpy as np

import wlkit


def means(results, measure="average_precision"):
    return results.groupby("method")[measure].mean()


def lesson_00(model, test, floor_precision, answers, **_):
    precision = wlkit.metrics.average_precision(test.Y, model.decision_function(test.X))
    assert precision > floor_precision + 0.3
    assert answers.sum(axis=1).max() > 1


def lesson_01(results, data, biased, followed, taste, **_):
    floor, an, ceiling = means(results)[["LabelFrequency", "AN", "Supervised"]]
    assert 0.45 < floor < 0.55 and floor + 0.8 * (ceiling - floor) < an < ceiling
    assert data.Y.to_numpy().mean() < means(results, "hamming_loss")["LabelFrequency"] < 0.25
    assert biased.mean().idxmax() != "7" and biased["7"].sum() > 0.8 * data.Y["7"].sum()
    assert followed["weak_score"].corr(followed["average_precision"]) > 0.8
    assert (taste.loc["average precision"] == 1).all()
    assert taste.iloc[1]["7 first"] > taste.iloc[1]["6 first"]


def lesson_02(p, results, rows, choices, **_):
    assert (p > 0.5).mean() > 0.99
    score = means(results)
    assert (score[["GDF", "CCMN"]] > score[["LabelFrequency", "Supervised"]].mean()).all()
    curve = rows.groupby("epoch")[["loss", "average_precision"]].mean()
    assert curve["loss"].iloc[-1] < 0.7 * curve["loss"][curve["average_precision"].idxmax()]
    assert curve["average_precision"].iloc[-1] < curve["average_precision"].max() - 0.03
    last, kept = choices.groupby("choice", sort=False)["average_precision"].mean()
    assert kept > last


def lesson_03(difference, targets, ablation, gains, tmc, **_):
    assert difference < 0.001 and targets.min().min() > 0.8
    score = means(ablation)
    assert score["NMCB"] > score["NMCB, MAE in place of GDF"] + 0.15
    assert gains.mean().abs().max() < 0.025
    assert abs(means(tmc)["NMCB"] - means(tmc)["GDF"]) < 0.01 and means(tmc)["NMCB"] >= 0.64


def lesson_04(recorded, **_):
    """The lesson reads a recorded run, so today's code must support its claims as well."""
    live = {
        p: wlkit.experiments.boundary_study(p, range(3), test_points=2000)
        for p in set(recorded.preset)
    }
    for runs in (dict(list(recorded.groupby("preset"))), live):
        last = {p: run[run["epoch"] == run["epoch"].max()] for p, run in runs.items()}
        length = {p: means(rows, "length") for p, rows in last.items()}
        accuracy = {p: means(rows, "accuracy") for p, rows in last.items()}
        assert abs(length["paper"]["nmcb"] - length["paper"]["gdf"]) < 0.5
        assert length["paper"]["ccmn"] > length["paper"]["gdf"]
        assert (length["memorisation"][["gdf", "nmcb"]] > 1.7 * length["paper"]["bayes"]).all()
        assert accuracy["memorisation"]["gdf"] < accuracy["paper"]["gdf"] - 0.04
        assert length["paper"]["gdf"] < length["repair"]["nmcb"] < length["repair"]["gdf"] - 1.5
        assert accuracy["failure"]["nmcb"] < accuracy["failure"]["supervised"] - 0.08


def lesson_05(measured, results, biased, **_):
    assert measured[1] > 0.5 > measured[2] > measured[3]
    three = ["AN", "AN-LS", "WAN"]
    assert np.ptp(means(results)[three]) < 0.02
    assert means(results, "hamming_loss")["WAN"] < 0.6 * means(results, "hamming_loss")["AN"]
    assert (means(biased)[three] < means(results)[three] - 0.02).all()


def lesson_06(by_drawing, by_formula, data, best, last, **_):
    assert abs(by_drawing - by_formula) < 0.02
    free, cheap, collapsed = (wlkit.experiments.code_study(data, beta) for beta in (1e-4, 0.1, 3))
    assert free.nats > 20 and cheap.nats < free.nats / 10 and collapsed.nats < 0.05
    assert (
        abs(free.mean_precision - cheap.mean_precision) < 0.03 and collapsed.mean_precision < 0.55
    )
    lost = means(best) - means(last)
    assert np.ptp(means(best)) < 0.02 and (lost.drop("AN") > lost["AN"]).all()


def lesson_07(verdicts, study, results, real, on_real, **_):
    assert len(verdicts) > 100 and verdicts.float().mean() > 0.9
    end = study[study["epoch"] == 10].groupby("threshold").mean()
    assert (end["precision"][["0.6", "0.7", "0.8", "0.9"]] > 0.85).all()
    assert end["test_recall"]["0.6"] > end["test_recall"]["off"] + 0.2
    assert np.ptp(end["average_precision"]) < 0.04
    assert end["mislabelled"]["0.6"] < end["mislabelled"]["off"] / 2 < end["mislabelled"]["0.3"]
    assert abs(means(results)["MIME"] - means(results)["AN"]) < 0.02
    if real.name == "scene":
        assert means(results)["MIME"] > 0.83
        assert on_real.loc[on_real["epoch"] == 10, "precision"].mean() < 0.5
