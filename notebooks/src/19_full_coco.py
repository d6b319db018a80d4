# %% [markdown]
# # 19 · The full run on COCO
#
# **COCO has 80 labels, and about three in each image. What does one tag an image teach there?**
#
# | | |
# |---|---|
# | You will | train MIME against AN on COCO, watch them learn, inspect the models and keep them |
# | You need | lesson 18, and a GPU. On Colab choose **Runtime ▸ Change runtime type ▸ T4 GPU**, and then **Run all** |
# | Time | about an hour on Colab's free GPU, and allow two. With no GPU, a demo takes about a minute |
#
# | `SIZE` | Trains | One trial on a T4 |
# |---|---|---|
# | `"sitting"`: one visit to Colab, and the default with a GPU | **less than the paper's run**: small networks on the features of a frozen ResNet-50, at 224 px | about an hour, mostly to download 20 GB and read it |
# | `"paper"` | those, and then the paper's run: ResNet-50 fine-tuned at 448 px for 10 epochs | 11 hours more, over several sittings |
# | `"demo"`, the default with none | a tiny network on synthetic drawings | |
#
# The default gives up fine-tuning, the larger images, and attention. So it has no row `an+attention`, and you should expect it to stay below the published figures, most of all on small objects. The last section says why it is the default.
#
# **We have not run this on a GPU.** The hour is a guess. The 11 hours come from counting the arithmetic, and supposing $10^{13}$ operations a second. Fine-tuning first times a few steps on your machine, and prints its own estimate.
#
# On Colab the work is kept on your Drive: 1 GB for the default, and about 9 GB for the paper's run. The images do not fit there, so each sitting downloads them again. **After a disconnect, upload wlkit's wheel and choose Run all again.** The work resumes from its last checkpoint.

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
# This is the only cell that you need to edit. `CHANGES` takes settings of the methods, such as `{"epochs": 20}`. With `SIZE = "paper"` it changes only the fine-tuning, where `{"micro_batch": 8}` saves memory.
# `METHODS` takes [any method's key](../docs/methods.md). A run with other settings replaces the tables in `FOLDER`, so give it a new folder.

# %%
import sys

import torch

HAS_GPU = torch.cuda.is_available()
ON_COLAB = "google.colab" in sys.modules

SIZE = "sitting" if HAS_GPU else "demo"  # or "paper"
METHODS = ["an", "an+attention", "mime"]
CHANGES = {}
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
# COCO has 82,081 training images. The protocol sets a fifth aside with clean labels, and holds out a tenth of the rest, so about 59,000 are trained on.
# The frozen ResNet-50 comes first. It reads each image once, and after that an epoch takes seconds. Its small networks have the library's default settings, such as a threshold of 0.8 for MIME, and the better of two learning rates. Unless `SIZE` is `"sitting"`, fine-tuning follows, and the figures below are of the fine-tuned models.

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
    os.environ["WLKIT_FEATURES"] = f"{FOLDER}/features"

tiny = {"network": "tiny-cnn", "image_size": 64, "optimizer": "adam", "lr": 0.01, "epochs": 5}
tiny |= {"batch_size": 32, "micro_batch": 32, "attention_rate": 0.1, "attention_init": "pooling"}
stages = {
    "paper": {"frozen": {}, "fine-tuned": CHANGES},
    "sitting": {"frozen": CHANGES},
    "demo": {"frozen": {"backbone": "tiny-cnn", "image_size": 64}, "fine-tuned": tiny | CHANGES},
}[SIZE]
data = "coco2014"
if SIZE == "demo":
    print("A DEMO on synthetic drawings. Its figures say nothing about COCO or the paper.")
    data = datasets.load("drawings")

tables = {}
for stage, settings in stages.items():
    out = Path(FOLDER, f"coco-{stage}")
    with widgets.live_curves() as draw:
        results = experiments.reproduce(
            "mime",
            datasets=data,
            methods=METHODS + ([MyLoss()] if USE_MY_LOSS else []),
            settings=settings,
            frozen=stage == "frozen",
            trials=TRIALS,
            device=DEVICE,
            out=out,
            callback=draw,
        )
    assert not results.attrs["failures"], results.attrs["failures"]
    tables[stage] = experiments.results_table(results, 1)

stem = out / "models" / results["dataset"][0]
files = {name: Path(f"{stem}-{name}.safetensors") for name in results["method"].unique()}
models = {name: wlkit.load(file) for name, file in files.items() if file.exists()}
plots.history(models)

# %% [markdown]
# ## The table

# %%
EPOCHS = {"last": "last epoch", "weak": "epoch by weak labels", "clean": "epoch by clean labels"}
print(*(table.attrs["caption"] for table in tables.values()), sep="\n")
shown = pd.concat(tables).droplevel(1).query("metric == 'mean_average_precision'")
shown = shown.drop(columns=["metric", "dataset"]).set_index("method", append=True)
present = shown.rename(columns=EPOCHS).fillna("")
present

# %% [markdown]
# The measure is mAP on the test images. The paper fine-tunes, and chooses its epoch by clean labels. It has 0.643 for AN and 0.729 for MIME. Among fine-tuned rows, the gain from MIME itself is `mime` − `an+attention`, since those two share a network.
# In the demo nothing is published, and the frozen network is a random one, which is why it does badly.
#
# ## Each class

# %%
train, weak, test = experiments.trial_data("mime", data)
scores = {name: model.to(DEVICE).decision_function(test.X) for name, model in models.items()}
plots.per_label(test.Y, scores)

# %% [markdown]
# ## Labels recovered, and labels invented
#
# Each training image had one tag. A further label that a model predicts for it is *recovered* if it is true, and *invented* if not.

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
# ## Why the default is frozen features
#
# One sitting could instead fine-tune on smaller images. We tried that on the whole of VOC2007, at 96 px for six epochs. The measure is mAP. The fine-tuned row is one trial, and each frozen row the mean of three.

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

# %% [markdown]
# Fine-tuning only draws level with the same weights frozen at the same size. It loses by far to the last row, which is this notebook's default and reads each image only once. COCO has more small objects than VOC, so we expect small images to cost even more there.
# We have recorded no fine-tuning at a larger size, and none on COCO. To try one, choose `SIZE = "paper"` with `CHANGES = {"image_size": 224}`.
#
# ## Keep the models
#
# They are in your folder, beside the tables. `wlkit.load(path)` opens one. Each accepts images directly, even if it was trained on frozen features.

# %%
saved = sorted(Path(FOLDER).glob("coco-*/models/*.safetensors"))
for file in saved:
    print(f"{file.stat().st_size / 1e6:6.1f} MB  {file}")
