# %% [markdown]
# # 18 · The full run on VOC
#
# **Do the two papers' results on PASCAL VOC hold when you run them yourself?**
#
# | | |
# |---|---|
# | You will | fine-tune MIME against AN on VOC2012 and NMCB against GDF on VOC2007, watch them learn, inspect the models and keep them |
# | You need | lesson 13, and a GPU. On Colab choose **Runtime ▸ Change runtime type ▸ T4 GPU**, and then **Run all** |
# | Time | about an hour on Colab's free GPU, and allow two. With no GPU, a demo takes about a minute |
#
# | `SIZE` | MIME's experiment | NMCB's experiment | One trial on a T4 |
# |---|---|---|---|
# | `"sitting"`: one visit to Colab, and the default with a GPU | the paper's size: ResNet-50, 448 px, 10 epochs | **less than the paper's**: 224 px and 50 epochs | 45 + 15 minutes |
# | `"paper"` | the same | the paper's size: ResNet-18, 448 px, 200 epochs | 45 minutes + 4 hours |
# | `"demo"`, the default with none | a tiny network on synthetic drawings | the same | |
#
# **We have not run this on a GPU.** The times come from counting the arithmetic, and supposing $10^{13}$ operations a second. Add a download of 3 GB. Each run first times a few steps on your machine, and prints its own estimate.
# The papers report the mean of five trials, and the default here is one. [The manual](../docs/full-runs.md#recipes) lists where our recipes differ from theirs.
#
# On Colab the work is kept on your Drive, which needs about 10 GB free. **After a disconnect, upload wlkit's wheel and choose Run all again.** Finished runs are read back. An unfinished one resumes from its last checkpoint, which may be about 20 minutes old.

# %% tags=["setup"]
try:
    import wlkit
except ModuleNotFoundError:
    import re
    from pathlib import Path

    wheel = "wlkit-not-uploaded.whl"
    for file in sorted(Path().glob("wlkit-*.whl")):  # pip refuses a name that ends in " (1)"
        wheel = file.replace(re.sub(r" ?\(\d+\)", "", file.name))
    print("Installing wlkit. If this fails, upload its wheel (wlkit-*.whl) and run this again.")
    # %pip install -q ./{wheel}
    import wlkit

# %% [markdown]
# ## Settings
#
# This is the only cell that you need to edit. `CHANGES` changes the fine-tuning, and not the frozen rows. If the GPU's memory runs out, write `{"mime": {"micro_batch": 8}, "nmcb": {}}`.
# `METHODS` takes [any method's key](../docs/methods.md). Each of `"an-ls"`, `"wan"`, `"epr"` and `"role"` is trained at four learning rates. A run with other settings replaces the tables in `FOLDER`, so give it a new folder.

# %%
import sys

import torch

HAS_GPU = torch.cuda.is_available()
ON_COLAB = "google.colab" in sys.modules

SIZE = "sitting" if HAS_GPU else "demo"  # or "paper"
METHODS = {"mime": ["an", "an+attention", "mime"], "nmcb": ["gdf", "nmcb", "frequency"]}
CHANGES = {"mime": {}, "nmcb": {}}
TRIALS = 1
DEVICE = "cuda" if HAS_GPU else "cpu"  # on a Mac, "mps"
FOLDER = "/content/drive/MyDrive/wlkit" if HAS_GPU and ON_COLAB else "wlkit-results"
SHOW = "mime"  # the model whose labels are pictured
MY_PICTURE = None  # the path of a picture of your own; on Colab, keep it on Drive
USE_MY_LOSS = False


class MyLoss(wlkit.AN):
    """Your loss for one present label. It gets AN's network and optimiser."""

    def loss(self, batch):
        logits = self.network_(batch.x)
        return {"mine": wlkit.losses.weak_assume_negative(logits, batch.present)}


# %% [markdown]
# ## Training
#
# `experiments.reproduce` follows a paper's protocol, as in lesson 11. It hides all but one label of each training image, trains each method, and saves the first trial's models. The curves are drawn as it goes.

# %%
import os
from pathlib import Path

import pandas as pd

from wlkit import datasets, experiments, plots, widgets

if ON_COLAB and not HAS_GPU:
    print("Colab has given no GPU. Any work on your Drive is safe. Come back when it has one.")
    assert SIZE == "demo", "The real run needs a GPU."
if FOLDER.startswith("/content/drive"):
    from google.colab import drive

    drive.mount("/content/drive")
    os.environ["WLKIT_KEEP"] = f"{FOLDER}/downloads"
    os.environ["WLKIT_FEATURES"] = f"{FOLDER}/features"

tiny = {"network": "tiny-cnn", "image_size": 64, "optimizer": "adam", "lr": 0.01, "epochs": 5}
tiny |= {"batch_size": 32, "micro_batch": 32, "attention_rate": 0.1, "attention_init": "pooling"}
shorter = {"image_size": 224, "epochs": 50, "freeze": "not-even-norms"}  # all layers learn
fine_tuning = {
    "paper": {"mime": {}, "nmcb": {}},
    "sitting": {"mime": {}, "nmcb": shorter},
    "demo": {"mime": tiny, "nmcb": tiny},
}[SIZE]
data, extraction = {"mime": "voc2012", "nmcb": "voc2007"}, {}
if SIZE == "demo":
    print("A DEMO on synthetic drawings. Its figures say nothing about VOC or the papers.")
    data = dict.fromkeys(data, datasets.load("drawings"))
    extraction = {"backbone": "tiny-cnn", "image_size": 64}


def run(paper, frozen=False):
    """The results, and the first trial's models by name."""
    out = Path(FOLDER, f"voc-{paper}-frozen" if frozen else f"voc-{paper}")
    with widgets.live_curves() as draw:
        results = experiments.reproduce(
            paper,
            datasets=data[paper],
            methods=METHODS[paper] + ([MyLoss()] if USE_MY_LOSS and paper == "mime" else []),
            settings=extraction if frozen else fine_tuning[paper] | CHANGES[paper],
            frozen=frozen,
            trials=TRIALS,
            clean=paper == "mime",
            device=DEVICE,
            out=out,
            callback=draw,
        )
    assert not results.attrs["failures"], results.attrs["failures"]
    stem = out / "models" / results["dataset"][0]
    files = {name: Path(f"{stem}-{name}.safetensors") for name in results["method"].unique()}
    return results, {name: wlkit.load(file) for name, file in files.items() if file.exists()}


results, models = run("mime")
plots.history(models)

# %% [markdown]
# The methods have different losses, so compare them in the middle panel. It scores the tags of training images that were held out. The ring marks the epoch that is saved. That is chosen by a related score, the mean of 1 / the tag's rank, so it may not be at the curve's top.
#
# ## The table
#
# MIME's network has attention and plain AN's has not. The row `an+attention` has MIME's network and optimiser with AN's loss. So `an+attention` − `an` is the gain from the network, and `mime` − `an+attention` is the gain from MIME.
# Beside the fine-tuned models are small networks on a frozen ResNet-50, which take a few minutes. These have the library's default settings, such as a threshold of 0.8 for MIME, and the better of two learning rates.

# %%
EPOCHS = {"last": "last epoch", "weak": "epoch by weak labels", "clean": "epoch by clean labels"}


def table(paper, fine_tuned, metric):
    number = 1 if paper == "mime" else 2
    both = {"fine-tuned": fine_tuned, "frozen": run(paper, frozen=True)[0]}
    tables = {name: experiments.results_table(runs, number) for name, runs in both.items()}
    print(tables["fine-tuned"].attrs["caption"])
    shown = pd.concat(tables).droplevel(1)
    shown = shown[shown["metric"] == metric].drop(columns=["metric", "dataset"])
    return shown.set_index("method", append=True).rename(columns=EPOCHS).fillna("")


present = table("mime", results, "mean_average_precision")
present

# %% [markdown]
# The measure is mAP on the test images. The paper chooses its epoch on fully labelled images, so compare `published` with the column *epoch by clean labels*. It has 0.855 for AN and 0.892 for MIME.
# In the demo nothing is published, and the frozen network is a random one, which is why it does badly.
#
# ## Each class

# %%
train, weak, test = experiments.trial_data("mime", data["mime"])
scores = {name: model.to(DEVICE).decision_function(test.X) for name, model in models.items()}
plots.per_label(test.Y, scores)

# %% [markdown]
# ## Labels recovered, and labels invented
#
# Each training image had one tag. A further label that a model predicts for it is *recovered* if it is true, and *invented* if not. On VOC, an object that is marked as difficult counts as absent, so some invented labels are really there.

# %%
few, tags = train.take(slice(1000)), weak[:1000]
further = {name: (model.predict(few.X) == 1) & (tags == 0) for name, model in models.items()}
recovered = {name: added & (few.Y == 1) for name, added in further.items()}
invented = {name: added & (few.Y == 0) for name, added in further.items()}
print(f"These {len(few):,} images have {(few.Y - tags).sum().sum():,} hidden labels.")
counts = pd.DataFrame({"recovered": recovered, "invented": invented}).map(lambda x: x.sum().sum())
counts

# %%
plots.added_labels(few.X, tags, {"recovered": recovered[SHOW], "invented": invented[SHOW]})

# %% [markdown]
# These are the first four of each kind from the model `SHOW`. We did not pick the best examples.
#
# ## Where each model looks
#
# A model with attention shows its weights. For any other, the map is a **class activation map**: how much each place adds to the label's logit.

# %%
busy = test.take((test.Y.sum(axis=1) == 2).to_numpy()).take(slice(2))
plots.attention(busy.X, {name: m.attention_maps(busy.X) for name, m in models.items()}, busy.Y)

# %% [markdown]
# ## A picture of your own
#
# Give a picture's path as `MY_PICTURE`, and run the cell of settings and this one. If it is `None`, four test images are shown. A label in brackets is the best one that was not predicted. The probabilities are low because training took each hidden label as absent, so `predict` compares the labels within an image.

# %%
plots.predictions(models[SHOW], MY_PICTURE or test.X[:4])

# %% [markdown]
# ## One absent label: NMCB against GDF

# %%
absent_results, absent_models = run("nmcb")
plots.history(absent_models)

# %%
absent = table("nmcb", absent_results, "average_precision")
absent

# %% [markdown]
# The measure here is the average precision of each image's ranking of the labels, and not mAP. The paper has 0.404 for GDF and 0.431 for NMCB, which is near the floor on VOC2007.
# Its released code chooses the epoch on the test data. We do not, so no column has quite the same protocol.
#
# ## What to expect
#
# We recorded MIME's experiment on a CPU, on the whole of VOC2007, for six epochs at only 96 px. The measure is mAP. The fine-tuned row is one trial, and each frozen row the mean of three. The last row is the frozen backbone of this notebook.

# %%
names = {
    "voc-recipe": "fine-tuned at 96 px, the papers' weights",
    "voc-recipe-frozen": "frozen at 96 px, the papers' weights",
    "voc-mime-frozen": "frozen at 224 px, newer weights",
}
runs = pd.concat(experiments.recorded(name).assign(backbone=text) for name, text in names.items())
runs = runs.query("choice == 'weak' and method in ['an', 'mime']")
expected = runs.pivot_table("mean_average_precision", "backbone", "method", sort=False)
expected.round(3)

# %%
curves = experiments.recorded("voc-recipe", history=True)
plots.history(dict(list(curves.groupby("method"))))

# %% [markdown]
# Both recipes learn, but at this size they only draw level with the same weights frozen. The frozen backbone at 224 px is far better, and takes far less time. So expect the frozen rows of your own table to be hard to beat.
#
# **At the paper's threshold of 0.95, the fine-tuned MIME promotes few labels.** It promotes none in three epochs, and about 100 in six, though the training images hide over 2,000. Its mAP is level with AN's.
# Does a lower threshold help? `python benchmarks/updater.py` tries six settings under the same recipe, on frozen features. It scores a fifth of the training images, and these are the means of three seeds.

# %%
study = experiments.recorded("updater").groupby("threshold", sort=False).mean()
study[["hidden", "promoted", "recovered", "mean_average_precision", "micro_f1"]].round(3)

# %% [markdown]
# At 0.6 the updater recovers a third of the hidden labels, and about five promotions in six are true. Micro F1, with yes for a probability above 0.5, rises by about 0.08. But mAP does not rise at any threshold, and at 0.4 it falls.
# So on these features the updater improves the answers of yes or no, and not the ranking. The paper's 0.95 stays the default. To see the updater act, set `CHANGES = {"mime": {"promotion_threshold": 0.6}, "nmcb": {}}`. We have not tried that value in fine-tuning.
#
# ## Keep the models
#
# They are in your folder, beside the tables as CSV, Markdown and LaTeX. `wlkit.load(path)` opens a model. For a colleague who has no wlkit, [export it](../docs/images.md) with `to_torch()` and `torch.export`.
# To train one outside the protocol, start from `experiments.recipe("mime", "voc2012", "mime")`, and fit it with `widgets.watch(model, train.X, weak)`.

# %%
saved = sorted(Path(FOLDER).glob("voc-*/models/*.safetensors"))
for file in saved:
    print(f"{file.stat().st_size / 1e6:6.1f} MB  {file}")
