# %% [markdown]
# # 13 · VOC and COCO
#
# **A photo of a rider is tagged only "horse". Can a network find the person, and where does it look?**
#
# | | |
# |---|---|
# | You will | train on pictures, mark the labels that MIME adds, write attention, and see what frozen features reach on VOC |
# | You need | lessons 07 and 11, and for images the packages timm and torchvision (Colab has them) |
# | Time | 50 minutes |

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
# This lesson has the ideas, and runs on a laptop. [Lesson 18](18_full_voc.ipynb) and [lesson 19](19_full_coco.ipynb) then make the papers' runs on a GPU. Read it through as it is, then come back and change `DATA`.
#
# | `DATA` | Trains | Needs |
# |---|---|---|
# | `"drawings"` | a tiny network, on 1,000 synthetic drawings | about a minute, offline |
# | `"voc2007"` | small networks on a pretrained ResNet-18's features of 1,000 VOC2007 images | a download of 1 GB, once; then a few minutes on two cores |
#
# The text describes the figures for the drawings.

# %%
DATA = "drawings"

# %% [markdown]
# ## A rider, tagged "horse"
#
# Here are pictures that hold both a person and a horse, each with one true label drawn as its tag. They are images from PASCAL VOC2007 (Everingham and others, 2010) if that set is on your computer, and our own drawings if not.

# %%
import numpy as np
import pandas as pd
import torch
from torch import nn

from wlkit import datasets, experiments, plots, widgets

if DATA == "voc2007":
    pictures = datasets.load("voc2007")
else:
    pictures = datasets.load("voc2007", fallback="drawings", download=False)


def names(row):
    return ", ".join(row.index[row == 1])


def has_rider(Y):
    return ((Y["horse"] == 1) & (Y["person"] == 1)).to_numpy()


riders = pictures.take(np.flatnonzero(has_rider(pictures.Y) & (pictures.Y.sum(axis=1) == 2))[:4])
tags = wlkit.labels.single_positive(riders.Y, random_state=0)
plots.gallery(riders.X, [f"tagged: {names(tags.iloc[i])}" for i in range(len(riders))])

# %% [markdown]
# Whichever label is the tag, AN teaches the network that the other is absent. A person on a horse is then called a person in half of the pictures, or fewer.
#
# ## Training on pictures
#
# A **backbone** turns a picture into a grid of *places*, with a vector of features for each. It is made of convolutions: small filters that slide over the picture, and answer to the same pattern wherever it is. **Pooling** merges the places into one vector, by their mean or their maximum. From there on, all is as with a table.

# %%
wlkit.course.diagram("images")

# %% [markdown]
# Every gradient method takes a set of pictures as `X`, and a backbone as its `network`. For the drawings we train a backbone of two convolutions. For VOC we take one that was trained beforehand and leave it **frozen**: its weights do not change, so its features are computed only once. Training such a backbone further is called **fine-tuning**.
#
# **Predict, then run.** In what share of the new pictures with a person and a horse will AN say yes to both?

# %%
data = datasets.load("drawings") if DATA == "drawings" else pictures
train, test = data.take(data.shuffled_rows(0)[:1500]).split(500, random_state=0)
weak = wlkit.labels.single_positive(train.Y, random_state=0)
settings = {"batch_size": 32, "lr": 0.003, "validation_fraction": 0, "progress": False}

if DATA == "drawings":
    torch.manual_seed(0)
    body = nn.Sequential(  # from 64 × 64 pixels to 8 × 8 places, with 48 features each
        *(nn.Conv2d(3, 16, 4, stride=4), nn.BatchNorm2d(16), nn.ReLU()),
        *(nn.Conv2d(16, 48, 4, stride=2, padding=1), nn.BatchNorm2d(48), nn.ReLU()),
    )
    pooled = nn.Sequential(body, nn.AdaptiveMaxPool2d(1))
    settings |= {"network": pooled, "image_size": 64, "flip": False}
    seen, new = train.X, test.X
else:
    settings |= {"network": "mlp", "lr": 0.001}
    seen, new = (wlkit.extract_features(part.X, "resnet18") for part in (train, test))

model = wlkit.MIME(promotion_threshold=0.6, code_size=16, **settings)
rows = []
for seed in range(3):
    for name, learner in {"AN": wlkit.AN(**settings), "MIME": model}.items():
        scores = learner.set_params(random_state=seed).fit(seen, weak).decision_function(new)
        yes = pd.DataFrame(scores > 0, columns=test.Y.columns)
        both = has_rider(yes)[has_rider(test.Y)].mean()
        rows.append([name, both, wlkit.metrics.mean_average_precision(test.Y, scores)])
found = pd.DataFrame(rows, columns=["method", "riders_with_both_labels", "mean_average_precision"])
plots.comparison(found, *found.columns[1:])

# %% [markdown]
# AN hardly ever says both. MIME does so several times as often, though how often depends greatly on the seed. Their mAP is much closer (note the axis). That measure ranks the pictures for each label, and needs no yes or no: it takes each label's **average precision**, and then the mean over the labels. In this lesson, average precision always ranks the pictures for one label. From here on we look at the last of the MIME models.
#
# A mean hides the labels that fail. A label's floor is its share of the images, which is the precision of a random ranking.

# %%
plots.per_label(test.Y, {"MIME": scores})

# %% [markdown]
# ## Labels recovered, and labels invented
#
# MIME promotes confident predictions to pseudo-labels. We hid the truth ourselves, so we can mark its work.
#
# **Exercise.** What share of the promotions is right? A promotion is a pseudo-label that was not given.


# %% tags=["exercise"]
def share_right(pseudo, given, truth):
    """Three arrays of 0 and 1, of shape (images, labels). `pseudo` includes the given labels."""
    return ...


wlkit.check("share_right", share_right)


# %% tags=["solution"]
# @title Solution
def share_right(pseudo, given, truth):
    return truth[pseudo > given].mean()


# %%
promoted = (model.pseudo_labels_.to_numpy() == 1) & (weak != 1)
recovered, invented = promoted & (train.Y == 1), promoted & (train.Y == 0)
print(recovered.sum().sum(), "labels recovered, and", invented.sum().sum(), "invented")
plots.added_labels(train.X, weak, {"recovered": recovered, "invented": invented})

# %% [markdown]
# These are the first four of each kind, and not a selection. More promotions are right than wrong, but at this low threshold many are wrong. Look for the cause: a label that often comes with the given one, as a horse does with a person, or one that is too small to see well, such as a bird.
# On VOC, some "invented" labels are really there, since objects that its makers marked as difficult count as absent.
#
# ## Where each label looks
#
# A backbone gives a vector $v_i$ of width $d$ for each place $i$ in the picture. If we average them, a small object is drowned by its background.
# **Label-wise attention** gives each label $j$ a learned query $q_j$, and an average of its own:
#
# $$h_j = \sum_i a_{ji} v_i, \qquad a_{ji} = \frac{\exp(q_j \cdot v_i / \sqrt{d})}{\sum_m \exp(q_j \cdot v_m / \sqrt{d})}$$
#
# The weights $a_{ji}$ are a softmax over the places. If three places score 2, 0 and 0 against the query, their weights are $e^2 / (e^2 + 2) = 0.79$, 0.11 and 0.11, so $h_j$ is mostly the first. Dividing by $\sqrt{d}$ keeps the scores of long vectors moderate.
#
# **Exercise.** Write it.


# %% tags=["exercise"]
def attend(queries, places):
    """Tensors of shape (labels, d) and (places, d). Give h, of shape (labels, d)."""
    return ...


wlkit.check("attend", attend)


# %% tags=["solution"]
# @title Solution
def attend(queries, places):
    weights = (queries @ places.T / places.shape[1] ** 0.5).softmax(dim=1)
    return weights @ places


# %% [markdown]
# In the library, any method takes `attention=True`. That stacks three such steps, each with learned weights round it. In the first the places attend to each other, and in the other two the labels attend to the places.
# `widgets.watch` fits a model as `fit` does, and draws its curves meanwhile.
#
# **Predict, then run.** Training never says where anything is, and names one label a picture. Can the weights still find the objects?

# %%
if DATA == "drawings":
    attentive = wlkit.AN(network=body, image_size=64, lr=0.01, epochs=6)
else:
    attentive = wlkit.AN(network="resnet18", freeze="all", epochs=2)
attentive.set_params(attention=True, batch_size=32, random_state=0)
attentive = widgets.watch(attentive, train.X, weak)

# %%
busy = test.take(np.flatnonzero(test.Y.sum(axis=1).between(2, 3))[:4])
maps = attentive.attention_maps(busy.X)
plots.attention(busy.X, maps, busy.Y)

# %% [markdown]
# These are the first four test pictures with two or three labels, and each map has the last step's weights $a_{ji}$ for one true label. The weights leave the empty sky and grass, and gather on or beside the objects, because that is the easiest way to lower the loss.
# But the labels often share much of their maps, and a tiny object may be missed. The places have already exchanged information in the first step, so a label can learn of its object from another place.
#
# In the MIME paper only MIME and one rival have attention, so its table compares networks as well as losses. Lesson 18 adds a row `an+attention` to tell the two apart.
#
# ## What frozen features reach
#
# Now recorded runs on all of VOC2007: 9,963 images and 20 labels. The backbone is a ResNet-50, trained beforehand on the ImageNet images and then frozen. It turns each image into 2,048 numbers. We compute those once, and then images are
# just another table. Here is every single-positive method on that table, over three seeds, with no clean label in any choice. Lesson 11 introduced EM-APL and SMILE. **LAGC** is new, and makes two altered copies of an example agree.


# %%
def weak_choice(name):
    runs = experiments.recorded(name)
    print("made by:", runs.attrs["command"])
    return runs[runs["choice"] == "weak"].groupby("method", sort=False)


present = weak_choice("voc-mime-frozen")["mean_average_precision"].agg(["mean", "std"])
present.round(3)

# %% [markdown]
# The measure is mAP. `frequency` is the floor (all its images tie, so its mAP is the labels' mean frequency) and `supervised` the ceiling.
# Every method is within 0.02 of the ceiling, and plain AN is level with MIME. A VOC image has only 1.4 labels on average, so one tag hides little, and the features do the rest.
#
# Now one absent label an image. The NMCB paper's measures rank the labels within each image (lesson 01), and for these three lower is better.
#
# **Predict, then run.** "Person" is in two images out of five. A model always ranks it first. How often is its top label wrong? That is its one-error.

# %%
measures = ["ranking_loss", "one_error", "coverage"]
ours = weak_choice("voc-nmcb-frozen")[measures].mean()
theirs = experiments.published().query("dataset == 'voc2007' and method == 'nmcb'")
beside = {
    "nmcb, published": theirs.set_index("metric")["mean"][measures],
    "floor": weak_choice("voc-mime-frozen")[measures].mean().loc["frequency"],
}
absent = pd.concat([pd.DataFrame(beside).T, ours.loc[["gdf", "nmcb", "supervised"]]])
absent.round(3)

# %% [markdown]
# About 0.6: that is the floor, which ranks the labels by how often they are present and never looks at the image. The published row is within 0.015 of the floor on all three measures. The paper fine-tunes a ResNet-18
# and does not say that it was pretrained, and one absent label in 20 is very little from which to learn to see. With pretrained features the same loss is far better than the floor. This is why every table needs a floor.
#
# ## Where it fails
#
# - The backbone learned from over a million labelled ImageNet images, whose classes overlap VOC's. Expect less from frozen features on X-rays or satellite pictures.
# - Our one label is drawn uniformly. People tag the large object in the middle, so a small one may never be tagged at all.
# - An attention map shows where information was gathered. It need not outline the object: water is good evidence for a boat.
#
# ## Summary
#
# - Start with frozen features. They cost one pass over the images, and every later experiment takes seconds.
# - Put the floor in the table, and look at each label as well as the mean.
# - Look at the promotions. An error that has become a label is trained on from then on.
# - When one method has attention and another has not, the table compares networks as well as losses.
#
# ## Check yourself

# %%
wlkit.course.quiz("13")

# %% [markdown]
# ## More exercises
#
# 1. A ResNet shrinks each side 32 times. How many places does attention choose among at 224 pixels, and at 448?
# 2. By default, training mirrors half of the pictures. That is safe for VOC. Would it be for the digit strips?
# 3. Set `promotion_threshold` to 0.4 and to 0.8. How do the two galleries' counts change?
# 4. On VOC2007, which labels are worst? Look at their images, and suggest why.
#
# <details><summary>Answers and marking guides</summary>
#
# 1. 7 × 7 = 49, and 14 × 14 = 196.
# 2. No. A mirrored horse is a horse, but a mirrored 2 is not a 2. An augmentation must keep the labels.
# 3. At 0.4 both counts rise, and the invented ones far faster, since each false promotion breeds more. At 0.8 both fall, and a larger share is right. Look for the counts and the share at each threshold, ideally over several seeds.
# 4. Expect small objects and those that seldom appear alone, such as bottle, potted plant, chair and dining table. They fill few of the places, and share their images, so they are often not the tag. Full marks for comparing each label with its own floor, and for evidence from the images.
#
# </details>
#
# ## Further reading
#
# - Everingham and others (2010), [The PASCAL Visual Object Classes Challenge](https://doi.org/10.1007/s11263-009-0275-4), and Lin and others (2014), [Microsoft COCO](https://arxiv.org/abs/1405.0312), describe the two sets.
# - Liu and others (2021), [Query2Label](https://arxiv.org/abs/2107.10834), gives each label a query.
# - *Dive into Deep Learning* has sections on [attention](https://d2l.ai/chapter_attention-mechanisms-and-transformers/attention-scoring-functions.html) and on [fine-tuning](https://d2l.ai/chapter_computer-vision/fine-tuning.html).
