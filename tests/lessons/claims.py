"""What each lesson tells the student, asserted on its own variables after it has run."""

import numpy as np
from scipy import stats

import wlkit
from wlkit.experiments.studies import code_information, code_study


def means(results, measure="average_precision"):
    return results.groupby("method")[measure].mean()


def intervals(regimes):
    """The 95% interval of the gain over the baseline, by method, setting and value."""
    assert regimes["seed"].min() >= 100, "the claims were chosen on seeds 0 to 3"
    gains = regimes.assign(gain=regimes["accuracy"] - regimes["baseline"])
    cells = gains.groupby(["method", "setting", "value"])["gain"]
    margin = stats.t.ppf(0.975, cells.count() - 1) * cells.sem()
    return cells.mean() - margin, cells.mean(), cells.mean() + margin


def lesson_00(model, test, floor_precision, answers, found, plain_precision, **_):
    assert 0.4 < found["one label a strip"] / found["every label"] < 0.6
    precision = wlkit.metrics.average_precision(test.Y, model.decision_function(test.X))
    assert min(precision, plain_precision) > floor_precision + 0.3
    assert answers.sum(axis=1).max() > 1


def lesson_01(results, data, biased, followed, taste, right, **_):
    assert round(right, 1) == 0.8
    floor, an, ceiling = means(results)[["LabelFrequency", "AN", "Supervised"]]
    assert 0.45 < floor < 0.55 and floor + 0.8 * (ceiling - floor) < an < ceiling
    assert data.Y.to_numpy().mean() < means(results, "hamming_loss")["LabelFrequency"] < 0.25
    assert biased.mean().idxmax() != "7" and biased["7"].sum() > 0.8 * data.Y["7"].sum()
    assert followed["weak_score"].corr(followed["average_precision"]) > 0.8
    assert (taste.loc["average precision"] == 1).all()
    assert taste.iloc[1]["7 first"] > taste.iloc[1]["6 first"]


def lesson_02(p, others, results, rows, choices, yeses, on_pages, **_):
    assert yeses < 0.01
    for measure in ("average_precision", "mean_average_precision"):
        fact, gdf, ceiling = means(on_pages, measure)[["only the fact", "GDF", "Supervised"]]
        assert fact < gdf < ceiling - 0.03
    assert means(others)["L-UW"] < means(results)["LabelFrequency"]
    assert (p > 0.5).mean() > 0.99
    score = means(results)
    assert (score[["GDF", "CCMN"]] > score[["LabelFrequency", "Supervised"]].mean()).all()
    assert (means(others) < score["GDF"] - 0.1).all()
    curve = rows.groupby("epoch")[["loss", "average_precision"]].mean()
    assert curve["loss"].iloc[-1] < 0.7 * curve["loss"][curve["average_precision"].idxmax()]
    assert curve["average_precision"].iloc[-1] < curve["average_precision"].max() - 0.03
    last, kept = choices.groupby("choice", sort=False)["average_precision"].mean()
    assert kept > last


def lesson_03(difference, targets, effects, ablation, gains, tmc, agreement, data, **lesson):
    low, mean, _ = intervals(lesson["regimes"])
    strong = "NMCB, fixed target and β = 5"
    assert mean["NMCB"].max() < 0.015 and low[strong, "shape", "discs"] > 0
    assert low[strong, "noise", "0.4"] > 0 and low[strong, "epochs", "600"] > 0
    assert mean[strong].drop(("shape", "discs")).idxmax() == ("noise", "0.4")
    assert mean[strong, "noise", "0.05"] < 0.005 and mean[strong, "epochs", "50"] < 0.005

    by_hand, by_library, correlation = agreement.to_numpy()
    assert abs(by_hand - by_library).max() < 0.02 and correlation.min() > 0.95
    assert difference < 0.001 and targets.min().min() > 0.8
    real, learned = (table.to_numpy().ravel() for table in effects.values())
    assert np.corrcoef(real, learned)[0, 1] > 0.5 and np.ptp(real) > 100 * np.ptp(learned)
    score = means(ablation)
    assert score["NMCB"] > score["NMCB, MAE in place of GDF"] + 0.15
    if data.name == "scene":
        scaled = wlkit.experiments.compare(
            {"MAE": wlkit.NMCB(base_loss="mae")}, data, "absent", [0]
        )
        assert means(scaled)["MAE"] > score["NMCB, MAE in place of GDF"] + 0.1
    assert gains.mean().abs().max() < 0.025
    assert abs(means(tmc)["NMCB"] - means(tmc)["GDF"]) < 0.01 and means(tmc)["NMCB"] >= 0.65


def lesson_04(recorded, final, by_rule, promotion, biased, mine, weather, **_):
    """The lesson reads a recorded run, so today's code must support its claims as well."""
    lengths = final.groupby("remedy")["length"].mean().sort_values()
    assert list(lengths.index[:2]) == ["GDF, with weight decay", "NMCB, fixed target and β = 5"]
    assert np.ptp(lengths[2:]) < 2.5
    at_half, default = by_rule.loc["promotion"].to_dict("records")
    assert round(at_half["mime"] - at_half["an"], 2) == 0.14
    assert round(default["mime"] - default["an"], 2) == 0.02
    assert round(at_half["mime"] - default["an"], 2) == 0.06
    assert (by_rule.loc["runaway", "mime"] < 0.35).all()
    by_bias = biased.groupby(["method", "bias"]).mean(numeric_only=True)
    mime = by_bias.loc["mime"].round(2)
    assert mime["in overlaps"].is_monotonic_decreasing
    assert mime["in overlaps"][[0, 0.9, 1]].tolist() == [0.85, 0.21, 0]
    assert mime["wrong pseudo-labels"][[0, 0.9]].tolist() == [0.07, 0.11]
    assert (by_bias.query("bias < 1")["alone"] > 0.9).all()
    hole = promotion.run.traces["an"].model.decision_function([[0, 0]])
    assert (hole < 0).all() and "bayes" not in set(weather.table()["method"])
    shaken = means(mine.table().query("epoch == 600"), "length")
    assert shaken["Jittered"] < min(shaken["gdf"] - 4, lengths["NMCB, fixed target and β = 5"])

    presets = ("paper", "memorisation", "repair", "failure")
    live = {p: wlkit.experiments.boundary_study(p, range(3), test_points=2000) for p in presets}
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


def lesson_05(measured, others, results, biased, on_pages, **_):
    recall, ranking = means(on_pages, "recall"), means(on_pages, "mean_average_precision")
    assert recall["AN"] < 0.03 and recall["WAN"] > max(0.5, recall["Supervised"])
    assert ranking["AN"] < ranking["Supervised"] - 0.05
    assert measured[1] > 0.5 > measured[2] > measured[3]
    three = ["AN", "AN-LS", "WAN"]
    assert np.ptp(means(results)[three]) < 0.02
    an, ceiling = means(results)[["AN", "Supervised"]]
    assert (means(others)[["ROLE", "EM"]] > (an + ceiling) / 2).all()
    assert abs(means(others)["EPR"] - an) < 0.01
    assert means(results, "hamming_loss")["WAN"] < 0.6 * means(results, "hamming_loss")["AN"]
    assert (means(biased)[three] < means(results)[three] - 0.02).all()


def lesson_06(by_drawing, by_formula, data, best, last, entropies, **lesson):
    assert (entropies.loc["pseudo-label, l"] > entropies.loc["truth, y"]).all()
    assert abs(by_drawing - by_formula) < 0.02
    free, cheap, collapsed = (code_study(data, beta) for beta in (1e-4, 0.1, 3))
    assert free.nats > 20 and cheap.nats < free.nats / 10 and collapsed.nats < 0.05
    assert (
        abs(free.mean_precision - cheap.mean_precision) < 0.03 and collapsed.mean_precision < 0.55
    )
    loose, tight = code_information(free, 0), code_information(cheap, 0)
    assert loose["upper"] > 3 * loose["about_input"] > 9 * tight["about_input"]
    assert tight["about_label"] > 0.7 * loose["about_label"]
    assert min(each["lower"] / each["about_label"] for each in (loose, tight)) > 0.75
    early, late = (lesson["plain"].query(f"epoch == {epoch}") for epoch in (10, 40))
    assert abs(means(late) - means(early)).item() < 0.015
    assert means(late, "gap").item() > max(0.5, 1.5 * means(early, "gap").item())
    an, none, default, strong = means(last, "gap")
    assert an < none - 0.1 and abs(strong - an) < 0.1
    assert abs(none - default) < 0.02 and 0.5 < strong < none - 0.1
    lost = (means(best) - means(last)).drop("AN")
    assert lost.idxmax() == "bottleneck, β = 1"
    assert (
        np.ptp(means(best)) < 0.02 and (lost > 0.01).all() and lost.idxmin() == "bottleneck, β = 0"
    )


def lesson_07(found, agreement, study, results, real, on_real, gain, p, prior, j, **lesson):
    low, mean, high = intervals(lesson["regimes"])
    assert high["MIME, default rule", "points", "1600"] < 0
    for rule in ("MIME, default rule", "MIME, p > 0.5"):
        assert low[rule, "noise", "0.0"] > 0 and mean[rule].idxmax() == ("noise", "0.0")
        assert mean[rule][[("noise", "0.3"), ("shape", "circles")]].max() < 0.01
        assert mean[rule, "points", "50"] > 0
        assert low[rule, "epochs", "400"] < 0 and mean[rule, "epochs", "20"] < 0.01
    assert mean["MIME, p > 0.5", "noise", "0.0"] > 2 * mean["MIME, default rule", "noise", "0.0"]
    curve = lesson["clean_discs"].table().pivot_table("accuracy", "epoch", "method")
    assert abs(curve["mime"] - curve["an"])[28] < 0.03 and (curve["mime"] - curve["an"])[100] > 0.15

    assert (found["AN"][[2, 3]] < 0.5).all() and (found["MIME"] - found["AN"])[[2, 3]].min() > 0.25
    assert np.isclose(gain, wlkit.theory.score_gain(posterior=p[j], prior=prior[j]))
    assert lesson["assumed"] < 0.5
    ours, library = agreement.groupby("method").mean().to_numpy()
    assert np.allclose(ours, library, rtol=[0.25, 0.02, 0.02]) and ours[1] > 0.9
    end = study[study["epoch"] == 10].groupby("threshold").mean()
    assert (end["precision"][["0.6", "0.7", "0.8"]] > 0.85).all()
    assert abs(end["precision"]["0.3"] - 0.5) < 0.1
    assert end["test_recall"]["0.6"] > end["test_recall"]["off"] + 0.2
    assert np.ptp(end["average_precision"]) < 0.04
    assert end["mislabelled"]["0.6"] < end["mislabelled"]["off"] / 2 < end["mislabelled"]["0.3"]
    assert 0.25 < 1 - (end["promoted"] * end["precision"] / end["hidden"])["0.6"] < 0.4
    last = lesson["nearing"].query("epoch == 10").groupby("method").mean()
    gaps = last.loc["Supervised"] - last
    closed = 1 - gaps.loc["MIME, at 0.6"] / gaps.loc["promotion off"]
    assert closed["test_recall"] > 0.6 and closed["average_precision"] < 0.3
    f1, ranking = means(lesson["on_reports"], "F1_at_0.5"), means(lesson["on_reports"])
    assert f1["MIME, at 0.5"] > f1[["AN", "Supervised"]].mean()
    assert f1["WAN"] > f1["MIME, at 0.5"] - 0.02 and ranking["MIME, at 0.5"] < ranking["AN"] + 0.01
    assert abs(means(results)["MIME"] - means(results)["AN"]) < 0.02
    assert means(results)["MIME"] > 0.83
    if real.name == "scene":
        assert on_real.loc[on_real["epoch"] == 10, "precision"].mean() < 0.3
    else:
        assert ranking["WAN"] > ranking["AN"] + 0.01


def lesson_08(dimensions, split, errors, **_):
    seen, new = errors.to_numpy().T  # the table's two rows, and then the threshold's
    assert not seen[:2].any() and new[:2].min() > 0.35
    assert abs(seen - new)[2:].max() < 0.05 and new[2] < 0.05 and seen[3] > 0.4
    assert dimensions["Natarajan dimension"].tolist() == [1, 3, 4, 3]
    assert dimensions["sum of VC"].tolist() == [3, 3, 4, 6]
    assert split == {"the group of 7": 2, "the group of 4": 1}


def lesson_09(conditions, votes, three, run, neglected, annotated, **_):
    def at_the_end(curves):
        return curves[curves["examples"] == 100_000].groupby("method", sort=False)["risk"].mean()

    assert np.allclose(conditions.sum(axis=1), 1) and np.isclose(conditions["ξ"]["uniform"], 2 / 3)
    assert (votes["chance that ERM fails"] > 0.05).tolist() == [xi >= 0.45 for xi in votes.index]
    assert np.allclose(at_the_end(three), [0, 55 / 150, 45 / 150])
    rate = run.groupby("epoch")["mislabelled_positives"].mean()
    assert 0.4 < rate[1] < 0.5 and 0.25 < rate[10] / rate[1] < 0.42
    trace = neglected.run.traces["mime"]
    assert np.isclose(neglected.run.problem.tau, 0.1 / 2.1)
    at_first, at_last = (trace.wrong_pseudo_labels(trace.frames[i]) for i in (0, -1))
    assert 0.12 < at_last < 0.18 and at_last < at_first
    assert trace.model.decision_function([[0, 0]])[0, 0] < 0
    biased, careless = annotated.loc[0, 0.9], annotated.loc[0.2, 0]
    assert (careless > biased).all() and careless["in overlaps"] > 0.75


def lesson_10(changes, statistics, margin, knows_nothing, knows_all, ideal, live, **lesson):
    changed = means(changes, "share of test answers that change")
    assert changed["GDF, memorising"] > 2 * changed["GDF, gentle"]
    mean, first = (np.mean(v - v.mean() > margin) for v in statistics.values())
    assert mean < 0.05 < first
    assert ideal > 20 * (knows_nothing - knows_all)
    table = lesson["means"].set_index(["regime", "method", "n"]).sort_index()
    assert (table["bound"] > 50 * table["gap"]).all()
    linear, gentle = (table.loc[regime, "GDF"] for regime in ("linear", "gentle"))
    assert linear["stability"].is_monotonic_decreasing and gentle["bound"].idxmin() == 200
    hard = table.loc["memorising"]
    assert (hard["bound"][:, 800] / hard["bound"][:, 100]).between(0.8, 1.25).all()
    assert (hard["bound"] > 10 * lesson["M"]).all()
    assert (hard.loc["NMCB, repaired"] < hard.loc["NMCB"]).all().all()
    assert (hard.loc["NMCB"] < hard.loc["GDF"]).all().all()
    for measure in ("stability", "gap"):
        assert means(live, measure)["GDF, memorising"] > 5 * means(live, measure)["GDF, gentle"]


def lesson_11(live, absent, worth, present, everyone, followed, **_):
    curve = followed.groupby("epoch")["average_precision"].mean()
    assert curve.iloc[-1] < curve.max() - 0.04
    assert abs(everyone.loc["nmcb", "weak"] - everyone.loc["nmcb", "published"]) < 0.01
    assert list(everyone.index[:2]) == ["supervised", "fpml"]
    assert everyone["published"].idxmin() == everyone["clean"][1:].idxmax() == "fpml"
    assert abs(everyone.loc["gdf", "last"] - everyone.loc["frequency", "last"]) < 0.01
    assert 0.005 < everyone.loc["mae", "weak"] - everyone.loc["gdf", "weak"] < 0.015
    assert everyone.loc["pard", "weak"] < everyone.loc["frequency", "weak"]
    by_choice = live.pivot_table("average_precision", ["method", "split"], "choice")
    assert (by_choice["clean"] >= by_choice[["last", "weak"]].max(axis=1)).all()
    weak, clean, *methods, published = worth["mean"]
    assert weak > clean > 0.025 and np.abs(methods).max() < 0.003 < published < 0.015
    reached = (absent["clean"] - absent["published"]).dropna()
    assert len(reached) >= 14 and reached.loc[:, ["gdf", "nmcb"]].min() > -0.02
    an, mime = (present.xs(method, level="method") for method in ("an", "mime"))
    assert ((an["clean"] - an["published"])[["scene", "rcv1subset1"]] > 0.1).all()
    assert (an["clean"] - mime["clean"]).abs().max() < 0.01
    assert (mime["clean"] - mime["published"]).min() > -0.02


def lesson_12(news, crossed, beside, laws, sweep, recall, bought, sums, **_):
    assert sums["AN or GDF"].round().tolist() == [1, 9]
    off = sums.sub(sums["the truth"], axis=0).abs()
    assert (off["Likelihood"] < off["AN or GDF"]).all() and off["Likelihood"].max() < 1
    precision = means(crossed)
    loss, features, both = (
        precision[["Likelihood, raw", "GDF, components", "Likelihood, components"]]
        - precision["GDF, raw"]
    )
    assert precision.idxmax() == "Supervised"
    if news.name == "digits":
        assert features < -0.1 and both - loss < -0.1
    else:
        assert 0.07 < loss < 0.14 and 0.07 < features < 0.14
        assert max(loss, features) < both < loss + features
    lead = beside["AutoLearner"] - beside["best in the paper's Table 2"]
    assert lead.index[lead < 0].tolist() == [("mime", "yeast")]
    named = laws["is named as present"].to_numpy()
    assert np.allclose(named[0], named[1]) and named[2].argmax() == 0
    ranking, answers = sweep["average_precision"], sweep["hamming_loss"]
    assert ranking.sub(ranking["true"], axis=0).abs().max().max() < 0.02
    assert (answers["twice"] > 1.25 * answers["true"]).all()
    assert recall["biased"].iloc[5:].mean() < 0.7 * recall["uniform"].iloc[5:].mean()
    absent, present, everything = bought.groupby("method", sort=False)["average_precision"].mean()
    assert absent < everything < present < everything + 0.05


def lesson_13(present, absent, recovered, invented, maps, busy, found, **_):
    both, ranking = means(found, "riders_with_both_labels"), means(found, "mean_average_precision")
    assert both["AN"] < 0.15 and both["MIME"] > 3 * both["AN"] and np.ptp(ranking) < 0.1
    methods = present["mean"].drop(["frequency", "supervised"])
    assert (present.loc["supervised", "mean"] - methods).max() < 0.02
    assert abs(methods["an"] - methods["mime"]) < 0.005
    assert (absent.loc["nmcb, published"] - absent.loc["floor"]).abs().max() < 0.015
    assert abs(absent.loc["floor", "one_error"] - 0.6) < 0.02
    assert (absent.loc["nmcb"] < 0.6 * absent.loc["floor"]).all()
    assert recovered.sum().sum() > invented.sum().sum() > 50
    pixels = np.stack([busy.X[i] for i in range(len(busy))]).reshape(-1, 8, 8, 8, 8, 3)
    has_object = pixels.min(axis=(2, 4, 5)) < 70  # which is darker than any sky or grass
    images, labels = np.nonzero(busy.Y.to_numpy())
    on_objects = (maps[images, labels] * has_object[images]).sum(axis=(1, 2))
    assert on_objects.mean() > 2 * has_object[images].mean()


def lesson_14(first_report, counted, estimates, whole, by_place, by_chance, truth, **_):
    assert first_report.giveaways == ["team"] and first_report.counts.loc["biling", "present"] == 2
    assert counted.loc["cardinality", "low"] < 1.6 < counted.loc["cardinality", "high"]
    assert whole["estimate"].between(estimates["low"], estimates["high"]).drop("recall").all()
    assert 0 < estimates.loc["recall", "low"] - whole.loc["recall", "estimate"] < 0.02
    assert by_place.iloc[0] > 0.95 and by_chance < 0.2 and by_place.iloc[-1] < 0.5
    assert abs(truth.sum(axis=1).std() - 0.65) < 0.03


def lesson_15(
    on_arxiv, with_fair, with_biased, from_tags, report, each_label, bought, real, **lesson
):
    assert (
        lesson["quality"]["test"].between(lesson["quality"]["low"], lesson["quality"]["high"]).all()
    )
    assert on_arxiv.loc["cs.AI"].round(2).tolist() == [0.30, 0.08, 0.41]
    assert on_arxiv.index.get_loc("cs.AI") == 2
    three = ["AN", "MIME", "AutoLearner"]
    fair, biased = means(with_fair), means(with_biased)
    assert fair[three].min() > fair["Supervised"] - 0.03
    assert (fair - biased)[three].min() > max(0.04, 3 * np.ptp(biased[three]))
    recorded = from_tags["mean"].loc[three]
    assert (recorded["simulated"] - recorded["real"]).between(0.035, 0.046).all()
    assert (recorded.max() - recorded.min()).max() < 0.02

    assert report.rates["mention rate"].idxmin() == "AI"
    assert "AI" in report.rates["audited rate"].nlargest(2)
    before, after = each_label.to_numpy().T
    assert abs(after - before)[:5].max() < 0.1
    assert before[5] < 0.05 and abs(before[6] - 0.25) < 0.05 and abs(after[5:] - 0.6).max() < 0.1
    curve = bought.pivot_table("average_precision", "audited_rows", "method")
    joined, tags, alone = curve.loc[25, ["tags and audit", "tags alone", "audit alone"]]
    assert joined > (tags + biased["Supervised"]) / 2 and alone < tags
    assert curve.loc[400, "audit alone"] > curve.loc[400, "tags and audit"] - 0.005

    tags, ours = real.loc["AutoLearner", "none"], real.loc["calibrated", "100 rows"]
    usual, full = real.loc["logistic regression"].iloc[0], real.loc["full labels"].iloc[0]
    assert 0.75 < ((ours - tags) / (full - tags))["average_precision"] < 0.85
    assert 0.11 < tags["recall_of_ai"] < 0.14 and 0.45 < ours["recall_of_ai"] < 0.5
    assert abs(ours["macro_f1"] - tags["macro_f1"]) < 0.03
    precision = real["average_precision"]
    assert -0.005 < precision["audit alone", "400 rows"] - precision["calibrated", "25 rows"] < 0
    assert (usual > ours)[:3].tolist() == [False, True, True]


def lesson_16(by_heap, by_delta, on_digits, train, made, on_voc, biased, tables, results, **names):
    heaps = by_heap.pivot_table("mean_loss", "epoch", "method")
    hidden = heaps["hidden true labels"]
    assert (hidden / heaps["truly absent"])[5:].min() > 4
    assert 6 <= hidden.idxmax() <= 14 and hidden[20] < 0.9 * hidden.max()
    an, published, greedy = by_delta.groupby("delta")["mean_average_precision"].mean()
    assert greedy < an < published and round((train.cardinality - 1) / 10, 2) in (0.08, 0.09)
    library = on_digits.groupby("method")["mean_average_precision"].mean()
    assert abs(library["LL-R"] - library["AN"] - (published - an)) < 0.015
    assert library["GR"] > max(library["LL-R"] + 0.03, library["Supervised"] - 0.02)
    later = names["experiments"].recorded("later-mime").query("choice == 'weak'")
    later = later.pivot_table("average_precision", "dataset", "method")
    assert later[["ll-r", "gr"]].sub(later["an"], axis=0).stack().between(-0.02, 0.002).all()

    curve = made.pivot_table("average_precision", "absent_labels", "method")
    worth = curve["both"] - curve["labels alone"]
    assert worth.is_monotonic_decreasing and worth[30] > 0.15 and worth[3000] < 0.01
    assert curve.loc[30, "shuffled names"] < curve.loc[30, "labels alone"] - 0.05
    wrong = made.query("method == 'shuffled names'").groupby("absent_labels")["a"].mean()
    assert wrong[30] > 0.5 and abs(wrong[300]) < 0.3
    voc = on_voc.groupby(["rows", "method"]).mean()
    assert voc.loc[1000, "absent"].round(2).tolist() == [0.26, 0.93, 0.54, 0.86, 0.54]
    by_label = names["recorded"].query("rows == 1000 and kind == 'absent'")
    by_label = by_label.groupby("method")["mean_average_precision"].mean()
    assert by_label[["both", "names alone"]].round(2).tolist() == [0.9, 0.9]
    everything = voc.loc[5011, "present"]
    assert round(everything["both"] - everything["labels alone"], 3) == 0.002
    harm = voc.xs("labels alone", level=1) - voc.xs("shuffled names", level=1)
    assert not harm["present"].any() and not harm["absent"][[300, 1000, 5011]].any()

    by_method = biased.groupby("method").mean().drop("Supervised")
    cost = by_method.rsub(by_method["uniform"], axis=0)
    assert cost["size"].between(0, 0.013).all() and (cost["location"] < cost["size"]).all()
    assert (by_method.loc[["GR", "EM"]].min() > by_method.drop(["GR", "EM"]).max()).all()
    scene = tables.loc["scene"].drop(columns="LabelFrequency")
    lost = (scene.loc["uniform"] - scene).round(2)
    assert (
        lost.loc["sometimes wrong"].between(0.05, 0.09).all()
        and lost.loc["co-occurrence"].min() == 0.24
    )
    best = scene.idxmax(axis=1)
    assert (
        best["uniform"] == "ComRank" != best["sometimes wrong"]
        and np.ptp(tables.loc["yeast"]) < 0.03
    )
    own = results.groupby("method")["average_precision"].mean()
    assert own["capped"] < own["an"] - 0.1 and names["table"]["weak"][1].endswith("◦")
    thesis = names["thesis"]
    assert (thesis["param_cap"].dropna() == 2).mean() > 0.75
    assert abs(means(thesis)["capped"] - means(thesis)["AN"]) < 0.02
    test = wlkit.experiments.friedman(thesis)
    assert np.ptp(test.ranks) < test.critical_difference


def lesson_17(trees, by_features, by_method, table, shares, by_liking, probabilities, **lesson):
    is_real = trees.name == "swiss_trees"
    floor, place, measured = by_features.groupby("method", sort=False)["auc"].mean()
    assert floor == 0.5 and measured > place + 0.07 > 0.77
    if is_real:
        assert abs(place - 0.75) < 0.015 and abs(measured - 0.84) < 0.01
    assert by_features["mean_average_precision"].max() < 0.3
    auc = means(by_method, "auc")
    assert np.ptp(auc) < 0.03 and abs(auc["MIME"] - auc["AN"]) < 0.02
    mime = wlkit.MIME(**lesson["settings"], epochs=30, code_size=8, random_state=0)
    assert mime.fit(lesson["X"], lesson["weak"]).history_["promoted"].max() < 250
    assert np.ptp(table.mean(axis=1)) > 0.2
    visits = shares["sightings"]
    assert 3.5 < visits["warmest"] / visits["coldest"] < (4.5 if is_real else 12)
    lost = by_liking["a random quarter"] - by_liking["the warmest quarter"]
    assert lost.idxmax() == "cold places" and lost.max() > 0.1
    sums = probabilities[~lesson["is_abroad"]].sum(axis=1)
    assert abs(sums.median() - 1) < 0.15
    if is_real:
        assert abs(sums.min() - 0.6) < 0.15 and abs(sums.max() - 1.8) < 0.3


def hours_on_a_t4(paper, dataset, methods):
    costs = wlkit.experiments.recorded("costs").set_index(["paper", "dataset", "method"])
    petaflop = sum(costs.loc[(paper, dataset, method), "petaflop_a_run"] for method in methods)
    return petaflop * 1e15 / 1e13 / 3600


def check_a_full_run(models, test, scores, counts, expected):
    assert set(models) == {"an", "an+attention", "mime"} and counts["recovered"].sum() > 0
    floor = test.Y.to_numpy().mean()
    for logits in scores.values():
        assert wlkit.metrics.mean_average_precision(test.Y, logits) > floor + 0.2
    fine_tuned, frozen, larger = expected.to_numpy()
    assert np.ptp([fine_tuned, frozen]) < 0.01 and (larger > fine_tuned + 0.15).all()


def lesson_18(models, test, scores, counts, expected, curves, study, saved, **_):
    check_a_full_run(models, test, scores, counts, expected)
    assert len(saved) == 9  # five that are fine-tuned, and four on frozen features
    floor = wlkit.experiments.recorded("voc-nmcb-frozen").query("method == 'frequency'")
    assert abs(floor["average_precision"].mean() - 0.42) < 0.02
    assert 0.7 < hours_on_a_t4("mime", "voc2012", models) < 0.8
    assert round(hours_on_a_t4("nmcb", "voc2007", ["gdf", "nmcb"])) == 4
    promoted = curves.query("method == 'mime'").set_index("epoch")["promoted"]
    assert promoted[3] == 0 and 90 < promoted[6] < 110
    works, off = study.loc["0.6"], study.loc["off"]
    assert abs(works["recovered"] / works["hidden"] - 1 / 3) < 0.02
    assert abs(works["recovered"] / works["promoted"] - 5 / 6) < 0.02
    assert abs(works["micro_f1"] - off["micro_f1"] - 0.08) < 0.01
    gain = study["mean_average_precision"] - off["mean_average_precision"]
    assert gain.max() < 0.001 and gain["0.4"] < -0.01


def lesson_19(models, test, scores, counts, expected, **_):
    check_a_full_run(models, test, scores, counts, expected)
    assert round(hours_on_a_t4("mime", "coco2014", models)) == 11
