# %% [markdown]
# # 13 · VOC and COCO
#
# **A photo of a rider is tagged only "horse". Can a network find the person, and where does it look?**
#
# | | |
# |---|---|
# | You will | go from cached features on a laptop to a full GPU run, and inspect what MIME finds in pictures |
# | You need | lessons 07 and 11, and for images the packages timm and torchvision (Colab has them) |
# | Time | 60 minutes |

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
# Two switches set what this lesson costs. Read it through as it is, then come back and change them. The first is here, and the second starts the GPU runs at the end.
#
# | Tier | Trains | Needs |
# |---|---|---|
# | `"recorded"` | a tiny network, on 1,000 made-up drawings | about a minute, offline |
# | `"frozen"` | small networks on a pretrained ResNet-18's features of 1,000 VOC2007 images | a download of 1 GB, once; then about two minutes on two cores |
#
# The text describes the first tier's figures.

# %%
TIER = "recorded"

# %% [markdown]
# ## A rider, tagged "horse"
#
# Here are pictures that hold both a person and a horse, each with one true label drawn as its tag. They are images from PASCAL VOC2007 (Everingham and others, 2010) if that set is on your computer, and our own drawings if not.

# %%
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from sklearn.metrics import average_precision_score
from torch import nn

from wlkit import datasets, experiments, plots

if TIER == "frozen":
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
# Every gradient method takes a set of pictures as `X`, and a backbone as its `network`. In the first tier we train a backbone of two convolutions. In the second we take one that was trained beforehand and leave it **frozen**, so its features are computed only once.
#
# **Predict, then run.** In what share of the new pictures with a person and a horse will AN say yes to both?

# %%
data = datasets.load("drawings") if TIER == "recorded" else pictures
train, test = data.take(data.shuffled_rows(0)[:1500]).split(500, random_state=0)
weak = wlkit.labels.single_positive(train.Y, random_state=0)
settings = {"batch_size": 32, "lr": 0.003, "validation_fraction": 0, "progress": False}

if TIER == "recorded":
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
# AN hardly ever says both. MIME does so several times as often, though how often depends greatly on the seed. Their mAP is much closer (note the axis). That measure ranks the pictures for each label, and needs no yes or no: it takes each label's average precision, and then the mean over the labels. From here on we look at the last of the MIME models.
#
# A mean hides the labels that fail. A label's floor is its share of the images, which is the precision of a random ranking.

# %%
per_class = pd.DataFrame(
    {"MIME": average_precision_score(test.Y, scores, average=None), "floor": test.Y.mean()}
).sort_values("MIME")
plots.bars(per_class, "the label's term of mAP")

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


def show(added, word):
    rows = np.flatnonzero(added.any(axis=1))[:8]
    print(added.to_numpy().sum(), "labels", word)
    captions = [f"given: {names(weak.iloc[i])}\n{word}: {names(added.iloc[i])}" for i in rows]
    return plots.gallery(train.X[rows], captions) if len(rows) else None


show(recovered, "recovered")

# %%
show(invented, "invented")

# %% [markdown]
# These are the first eight of each kind, and not a selection. More promotions are right than wrong, but at this low threshold many are wrong. Look for the cause: a label that often comes with the given one, as a horse does with a person, or one that is too small to see well, such as a bird.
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
# Let us train such queries on the frozen places of our backbone. The logit of label $j$ is $q_j \cdot h_j$, scaled, plus a bias, and the loss is lesson 05's WAN. PyTorch has your function as `F.scaled_dot_product_attention`.
#
# **Predict, then run.** Training never says where anything is, and names one label a picture. Can the weights still find each object?

# %%
if TIER == "recorded":
    backbone, side = model.network_.body[0].cpu().eval(), 64  # as MIME trained it, before pooling
else:
    backbone, side = wlkit.networks.Backbone("resnet18").eval(), 224


@torch.no_grad()
def grid_of(image):
    """The features of one picture, of shape (rows, columns, d)."""
    pixels = torch.tensor(np.array(image.resize((side, side)))).permute(2, 0, 1) / 255
    return backbone(pixels[None])[0].permute(1, 2, 0)


places = torch.stack([grid_of(train.X[i]).flatten(0, 1) for i in range(len(train))])
present, d = torch.tensor(weak.to_numpy()).float(), places.shape[2]

torch.manual_seed(0)
queries = torch.zeros(present.shape[1], d, requires_grad=True)
bias = torch.zeros(present.shape[1], requires_grad=True)
optimizer = torch.optim.Adam([queries, bias], lr=0.02)
for _ in range(20):
    for batch in torch.randperm(len(places)).split(32):
        v = places[batch]
        h = F.scaled_dot_product_attention(queries.expand(len(batch), -1, -1), v, v)
        logits = (queries * h).sum(dim=2) / d**0.5 + bias
        optimizer.zero_grad()
        wlkit.losses.weak_assume_negative(logits, present[batch]).backward()
        optimizer.step()

busy = test.take(np.flatnonzero(test.Y.sum(axis=1).between(2, 3))[:4])
grids = torch.stack([grid_of(busy.X[i]) for i in range(len(busy))])
weights = torch.einsum("jd,nrcd->njrc", queries.detach(), grids).div(d**0.5).exp()
maps = (weights / weights.amax(dim=(2, 3), keepdim=True)).numpy()
plots.attention(busy.X, maps, busy.Y)

# %% [markdown]
# These are the first four test pictures with two or three labels, and each map has the weights $a_{ji}$ of one true label. Mostly they find the object, unless it is tiny, because looking in the right place is the easiest way to lower the loss.
#
# In the library, any method takes `attention=True`, which stacks several such steps, and its `attention_maps` then gives these pictures. In the MIME paper only MIME and one rival have such an encoder,
# so its table compares networks as well as losses. The whole table of our full run adds a row `an+attention` to tell the two apart.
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
# Now one absent label an image, measured as the NMCB paper does, by ranking the labels within each image.
#
# **Predict, then run.** "Person" is in two images out of five. A model always ranks it first. How often is its top label wrong? That is its one-error (lesson 01).

# %%
measures = ["average_precision", "ranking_loss", "one_error", "coverage"]
runs = experiments.recorded("voc-nmcb-frozen").query("method in ['gdf', 'nmcb', 'supervised']")
ours = runs[runs["choice"] != "clean"].groupby(["method", "choice"])[measures].mean()
theirs = experiments.published().query("dataset == 'voc2007' and method == 'nmcb'")
beside = {
    "nmcb, published": theirs.set_index("metric")["mean"][measures],
    "floor": weak_choice("voc-mime-frozen")[measures].mean().loc["frequency"],
    "floor, from absent labels": weak_choice("voc-nmcb-frozen")[measures].mean().loc["frequency"],
}
absent = pd.concat([pd.DataFrame(beside).T, ours.set_axis(ours.index.map(", ".join))])
absent.round(3)

# %% [markdown]
# About 0.6: that is the floor, which ranks the labels by how often they are present and never looks at the image. (It counts present tags. Absent ones give a noisier order, and the row below it.) The published row is within 0.015 of the floor on all four measures. The paper fine-tunes a ResNet-18
# and does not say that it was pretrained, and one absent label in 20 is very little from which to learn to see. With pretrained features the same loss is far above the floor. This is why every table needs a floor.
#
# For NMCB, the epoch that the weak labels choose is a little better than the last one. It is chosen by only five hundred held-out absent labels, so it is still far from the best possible choice.
#
# ## The full runs
#
# Fine-tuning changes the backbone too. We have recorded it only at a size for two CPU cores: ResNet-18, 96 pixels, two to four epochs and one seed. It shows that the machinery learns, and ranks no methods. This table is average precision within each image, and not mAP.

# %%
small = {
    paper: weak_choice(f"voc-{paper}-small")["average_precision"].mean()
    for paper in ("mime", "nmcb")
}
small = pd.concat(small, names=["protocol"]).to_frame()
small.round(3)

# %% [markdown]
# The papers' own recipe is larger: a ResNet-50 at 448 pixels, starting from the ImageNet weights that they used. We could afford it on a CPU only by shrinking the images to 64 pixels.
# Does fine-tuning then beat the same backbone, frozen, on the same small images? The fine-tuned rows are one seed each.

# %%
names = {"an": "voc-recipe-an-norms", "mime": "voc-recipe-mime", "loose": "voc-recipe-an"}
tuned = {
    key: weak_choice(name)["mean_average_precision"].mean().item() for key, name in names.items()
}
recipe = weak_choice("voc-recipe-frozen")["mean_average_precision"].mean().to_frame("frozen")
recipe["fine-tuned"] = pd.Series(tuned)
recipe.loc["an, training the normalisation", "fine-tuned"] = tuned["loose"]
recipe.round(3)

# %% [markdown]
# Both recipes do, after only four of their ten epochs. The last row shows a trap. At full size AN's recipe also trains **batch normalisation**, whose layers rescale each feature by its mean and spread in the batch. On eight small images those are so noisy that fine-tuning loses to the frozen backbone. So below 448 pixels wlkit keeps those layers fixed.
# The two recipes differ in network and optimiser, so this does not compare the losses.
#
# ### What a full run costs
#
# **We have not run anything on a GPU**, so we counted the arithmetic instead. A petaflop is $10^{15}$ operations. Suppose that Colab's free GPU, a T4, sustains $10^{13}$ a second.
#
# The MIME paper uses VOC2012, a later edition of VOC2007, and COCO, a larger set with 80 labels.
#
# **Predict, then run.** COCO has 14 times as many training images as VOC2012. Will one trial of MIME fit in an afternoon? Will the paper's table, with its five trials of a dozen methods?

# %%
costs = experiments.recorded("costs").query("paper == 'mime'")
pair = (
    costs.query("method in ['an', 'mime']").groupby("dataset", sort=False)["petaflop_a_run"].sum()
)
petaflop = {f"AN and MIME on {name}, one trial": amount for name, amount in pair.items()}
petaflop["the whole table, on both"] = (costs["runs"] * costs["petaflop_a_run"]).sum()
hours = (pd.Series(petaflop) * 1e15 / 1e13 / 3600).to_frame("hours on a T4")
hours.round(1)

# %% [markdown]
# Half an hour, a working day, and over two weeks. So climb one step at a time. Choose a GPU (on Colab: **Runtime ▸ Change runtime type**), set `STEP`, and run the cells from here down. They need only the first cell of the lesson.
#
# | `STEP` | Does | Downloads |
# |---|---|---|
# | `"rehearsal"` | COCO's run on a few synthetic images, to find any fault in minutes | 0.1 GB of weights |
# | `"voc2012"` | one trial of MIME beside AN; the paper's mAP is 0.892 and 0.855 | 2 GB |
# | `"coco2014"` | the same on COCO, in more than one sitting; the paper has 0.729 and 0.643 | 20 GB |
# | `"table"` | every method, five times, on a machine with several GPUs | both |
#
# Colab forgets its disk when it disconnects. To carry on afterwards, mount your Drive in the Files pane and give a folder there as `DRIVE`. That keeps the checkpoints, and those downloads that fit: VOC's do in the free 15 GB, and COCO's do not.
# MIME's checkpoints take 3.6 GB until the run ends. Those that it replaces may fill Drive's bin, so empty that now and then.

# %%
import os

from wlkit import experiments

STEP = None
DRIVE = None  # such as "/content/drive/MyDrive/wlkit"
SETTINGS = {}  # such as {"micro_batch": 8}, if memory runs out; the checkpoint is kept

if DRIVE:
    os.environ["WLKIT_KEEP"] = f"{DRIVE}/downloads"


def full_run(**what):
    folder = f"{DRIVE or 'wlkit-results'}/lesson-13-{STEP}"
    results = experiments.reproduce("mime", settings=SETTINGS, out=folder, **what)
    if len(results):  # a run that failed has said why
        table = experiments.results_table(results, 1)
        print(table.attrs["caption"], table.to_string(index=False), sep="\n\n")


# %% [markdown]
# ### Step 1: rehearse
#
# A dry run takes the real network at the real size through reading, training, a checkpoint, a resume and scoring. Its scores mean nothing. Read its peak memory, and its estimate, which replaces our guess with your GPU's speed.

# %%
first_pair = {"methods": ["an", "mime"], "trials": 1}
if STEP == "rehearsal":
    full_run(datasets="coco2014", rehearse=True, **first_pair)

# %% [markdown]
# ### Steps 2 and 3: VOC2012, then COCO
#
# The table puts the published figure beside yours. Compare it with the column `clean`, since the paper too chooses its epoch on fully labelled images; `weak` is what you would get without those. After a disconnect, run these cells again with the same `DRIVE`.

# %%
if STEP in ("voc2012", "coco2014"):
    full_run(datasets=STEP, **first_pair)

# %% [markdown]
# ### Step 4: the whole table
#
# One trial cannot show whether a lead is more than luck, nor whether it comes from the loss or from the attention. The whole table has five trials, and the row `an+attention`. Each GPU takes one run at a time.

# %%
if STEP == "table":
    import torch

    cards = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    full_run(datasets=["voc2012", "coco2014"], device=cards)

# %% [markdown]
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
# - Before a long run, count its cost and rehearse it.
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
# 4. In the frozen tier, which labels are worst? Look at their images, and suggest why.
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
