"""What `reproduce` keeps of a run on images, and the same run from `recipe`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from photos import coloured

import wlkit
from wlkit import experiments
from wlkit.experiments import recipe, reproduce, results_table

DATA = replace(coloured(90), name="squares", in_test=np.arange(90) >= 70)
TINY = {"network": "tiny-cnn", "image_size": 16, "batch_size": 8, "epochs": 3, "lr": 0.01}
TINY |= {"code_size": 4, "promotion_threshold": 0.4, "warmup_epochs": 1}


def run(out, methods="mime", trials=1, **options):
    settings = TINY | options.pop("settings", {})
    return reproduce(
        "mime",
        datasets=DATA,
        methods=methods,
        trials=trials,
        device="cpu",
        out=out,
        settings=settings,
        **options,
    )


def assert_is_the_reported_model(path, results, method):
    row = results.query("method == @method and choice == 'weak' and split == 0").iloc[0]
    model, test = wlkit.load(path), DATA.split()[1]
    score = wlkit.metrics.mean_average_precision(test.Y, model.decision_function(test.X))
    assert (model.epoch_, score) == (
        row["epoch"],
        pytest.approx(row["mean_average_precision"], abs=1e-4),
    )
    return model, row


def test_the_first_trials_model_its_curves_and_its_promotions_are_kept(tmp_path):
    seen = []
    results = run(
        tmp_path,
        ["an+attention", "mime", "frequency"],
        2,
        callback=lambda n, m: seen.append((n, m.epoch_)),
    )
    assert sorted(seen) == sorted([(n, e) for n in ("an+attention", "mime") for e in (1, 2, 3)] * 2)
    files = sorted(path.name for path in tmp_path.glob("models/**/*.safetensors"))
    assert files == ["squares-an+attention.safetensors", "squares-mime.safetensors"]
    model, row = assert_is_the_reported_model(tmp_path / "models" / files[1], results, "mime")
    assert model.checkpoint is None

    history = pd.read_csv(tmp_path / "history.csv").query("method == 'mime' and split == 0")
    assert history["loss"].tolist() == pytest.approx(model.history_["loss"], abs=1e-5)
    assert history.loc[history["kept"], "epoch"].item() == model.epoch_
    train, weak, _ = experiments.trial_data("mime", DATA)
    promoted = model.pseudo_labels_.to_numpy() > weak.to_numpy()
    assert (model.pseudo_labels_.to_numpy() >= weak.to_numpy()).all() and promoted.any()
    assert (row["promoted"], row["recovered"]) == (
        promoted.sum(),
        train.Y.to_numpy()[promoted].sum(),
    )
    shown = results_table(results.query("split == 0"), 1).set_index("method")["promoted"]
    assert set(shown["mime"]) == {f"{promoted.sum()} ({row['recovered']:.0f} true)"}
    assert set(shown["an+attention"]) == {""}


def test_a_models_file_follows_the_table_and_no_model_is_lost(tmp_path, monkeypatch, capsys):
    path = tmp_path / "models" / "squares-mime.safetensors"
    first, other = (run(tmp_path, settings={"lr": lr}) for lr in (0.01, 0.002))
    assert assert_is_the_reported_model(path, other, "mime")[0].lr == 0.002
    monkeypatch.setattr(wlkit.MIME, "loss", lambda *_: pytest.fail("it trained again"))
    run(tmp_path, {"mime": "mime", "a/b": "mime"})
    assert assert_is_the_reported_model(path, first, "mime")[0].lr == 0.01
    assert path.with_name("squares-a%2Fb.safetensors").read_bytes() == path.read_bytes()

    (displaced,) = (tmp_path / "models" / "runs").iterdir()
    displaced.unlink()
    run(tmp_path, settings={"lr": 0.002})
    assert not path.exists() and "There is no squares-mime.safetensors" in capsys.readouterr().out


def test_a_model_of_the_users_is_never_replaced(tmp_path):
    (tmp_path / "models").mkdir()
    path = tmp_path / "models" / "squares-mime.safetensors"
    wlkit.LabelFrequency().fit(np.ones((2, 1)), np.eye(2)).save(path)
    with pytest.raises(FileExistsError, match="may hold your work"):
        run(tmp_path)


def test_the_frozen_tier_keeps_the_better_rates_model_and_it_takes_images(tmp_path):
    settings = {"image_size": 32, "pretrained": False}
    options = {"frozen": True, "trials": 1, "jobs": 1, "settings": settings}
    results = reproduce("mime", datasets=DATA, methods="an", out=tmp_path, **options)
    model, row = assert_is_the_reported_model(
        tmp_path / "models/squares-an.safetensors", results, "an"
    )
    assert f"lr={model.lr} " in row["settings"]


def test_a_callback_needs_this_process():
    with pytest.raises(ValueError, match="callback runs in this process"):
        run(None, callback=print, jobs=2)


@pytest.mark.filterwarnings("ignore:.*have no weak label")
def test_a_recipe_fitted_on_a_trials_data_is_that_trial():
    train, weak, test = experiments.trial_data("nmcb", "discs")
    scores = recipe("nmcb", "discs", "gdf").fit(train.X, weak).decision_function(test.X)
    results = reproduce("nmcb", datasets="discs", methods="gdf", trials=1, jobs=1)
    wanted = results.query("choice == 'weak'")["average_precision"].item()
    assert wlkit.metrics.average_precision(test.Y, scores) == pytest.approx(wanted, abs=1e-5)


class Mine(wlkit.AN):
    epochs: int = 3


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        (("mime", "voc2012", "an"), {"lr": 1e-5, "batch_size": 8, "attention": False}),
        (
            ("mime", "coco2014", "an+attention"),
            {"lr": 1e-4, "attention_rate": 1, "attention": True},
        ),
        (("mime", "voc2012", "mime"), {"promotion_threshold": 0.95, "image_size": 448}),
        (("mime", "voc2012", "wan"), {"lr": 1e-5}),
        (("mime", "voc2012", "an", "frozen"), {"lr": 0.001, "network": "mlp"}),
        (("mime", "voc2012", "mime", "small"), {"image_size": 96, "attention_rate": 0.1}),
        (("mime", "scene", "mime"), {"lr": 0.001, "scale": False}),
        (("nmcb", "voc2007", "nmcb"), {"epochs": 200, "network": "resnet18.tv_in1k"}),
        (("mime", "voc2012", Mine(lr=0.5)), {"epochs": 3, "lr": 0.5, "image_size": 448}),
    ],
)
def test_a_recipe_has_the_protocols_settings(arguments, wanted):
    model = recipe(*arguments)
    assert wanted.items() <= model.get_params().items() and not hasattr(model, "network_")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("mine", "voc2012", "an"), "paper must be"),
        (("mime", "voc2013", "an"), "voc2013"),
        (("mime", "voc2012", "gdf"), "Each method"),
        (("mime", "voc2012", ["an", "mime"]), "one method"),
        (("mime", "scene", "an", "frozen"), "for image sets"),
        (("mime", "voc2012", "an+attention", "frozen"), "at this tier"),
    ],
)
def test_a_wrong_recipe_is_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        recipe(*arguments)
