# %% [markdown]
# # 02 · Complementary labels
#
# **Told only "this strip has no 4", thousands of times over, can a model learn to read?**
#
# | | |
# |---|---|
# | You will | write the GDF loss, work out what it learns, and recognise memorisation |
# | You need | lesson 01, and binary cross-entropy |
# | Time | 40 minutes |

# %% tags=["setup"]
try:
    import wlkit
except ModuleNotFoundError:
    from glob import glob

    wheel = max(glob("wlkit-*.whl"), default="wlkit-not-uploaded.whl")
    print("Installing wlkit. If this fails, upload its wheel (wlkit-*.whl) and run this again.")
    # %pip install -q ./{wheel}
    import wlkit

# %%
import pandas as pd
import torch
import torch.nn.functional as F

from wlkit import experiments, labels, losses, plots

data = wlkit.datasets.load("digits")
train, test = data.split(test_size=0.2, random_state=0)
weak = labels.complementary(train.Y, random_state=0)
plots.strips(train.X[:8], [f"has no {digit}" for digit in weak[:8].idxmin(axis=1)])

# %% [markdown]
# ## The idea
#
# Each row has one label $\bar{y}$ that is known to be absent. The other $K - 1$ are its **candidates**: the
# true labels are among them, with many false ones. We write $\hat{y}$ for the vector that is 1 on the
# candidates and 0 on $\bar{y}$.
#
# The bluntest plan is to pretend that every candidate is present. A network $f$ gives each label a logit
# $s_j$ and a probability $p_j = \text{sigmoid}(s_j)$, and we take the binary cross-entropy against $\hat{y}$:
#
# $$L_{\text{GDF}} = -\sum_{j=1}^{K} \left[ \hat{y}_j \ln p_j + (1 - \hat{y}_j) \ln (1 - p_j) \right]$$
#
# This is the **GDF** ("gradient-descent-friendly") loss of Gao, Xu and Zhang (2023), and Eq. 2 of the NMCB
# paper. It is summed over the labels and averaged over the batch.
#
# **Exercise.** Write it. Work from the logits, with `F.binary_cross_entropy_with_logits` or `F.logsigmoid`:
# a sigmoid rounds to exactly 1 for a large logit, and $\ln(1 - p)$ is then infinite.


# %% tags=["exercise"]
def gdf(logits, absent):
    """Both have shape (batch, labels). `absent` is 1.0 at the absent label and 0.0 elsewhere."""
    return ...


wlkit.check("gdf", gdf)


# %% tags=["solution"]
# @title Solution
def gdf(logits, absent):
    each = F.binary_cross_entropy_with_logits(logits, 1 - absent, reduction="none")
    return each.sum(dim=1).mean()


# %% [markdown]
# ## Why could that work?
#
# About seven of a row's ten targets are false. But think of many strips that look alike. Cross-entropy is
# lowest when $p_j$ is the mean of label $j$'s targets over them, and that target is 1 unless $j$ is the label
# named:
#
# $$p_j = 1 - P(\bar{y} = j \mid x)$$
#
# A present label is never named, so it gets $p_j = 1$. An absent label is named now and then, so it gets a
# little less.
#
# **Exercise.** There are 10 labels, and strips of one kind always have the same 2. The annotator picks
# uniformly among the absent labels. What is the best $p_j$ for an absent label?

# %% tags=["exercise"]
gdf_optimum = ...

wlkit.check("gdf_optimum", gdf_optimum)

# %% tags=["solution"]
# @title Solution
gdf_optimum = 1 - 1 / 8

# %% [markdown]
# ## From scratch
#
# That is all a training loop needs. Here is a linear model in plain PyTorch.
#
# **Predict, then run.** What share of its test probabilities will be above 0.5?

# %%
x = torch.tensor(train.X)
absent = torch.tensor(weak.to_numpy() == -1).float()

torch.manual_seed(0)
f = torch.nn.Linear(192, 10)
optimizer = torch.optim.SGD(f.parameters(), lr=0.01, momentum=0.9, weight_decay=0.001)
for _epoch in range(100):
    for rows in torch.randperm(len(x)).split(256):
        optimizer.zero_grad()
        losses.gdf(f(x[rows]), absent[rows]).backward()  # or your own gdf
        optimizer.step()

p = f(torch.tensor(test.X)).sigmoid().detach().numpy()
is_true = test.Y.to_numpy() == 1
print(f"mean probability of a present label: {p[is_true].mean():.3f}")
print(f"mean probability of an absent label: {p[~is_true].mean():.3f}")
print(f"share of probabilities above 0.5:    {(p > 0.5).mean():.3f}")
print(f"average precision:                   {wlkit.metrics.average_precision(test.Y, p):.3f}")

# %% [markdown]
# Almost all of them, so a threshold of 0.5 would say that every strip holds every digit. Yet the small gap
# between the two means is enough to rank well. **With GDF, trust the order and not the probabilities.**
#
# ## The library's version
#
# `wlkit.GDF` is that loop with the NMCB paper's settings, as a scikit-learn estimator. Its `predict` does not
# use 0.5. It keeps the labels in the top fifth of their row's range, or, if you give a `cardinality`, that many
# top labels.
#
# We compare it with **CCMN** (Xie and Huang, 2023), which has a more principled plan. It sees the candidates
# as true labels with noise added at a known rate, and corrects the loss so that *on average* it equals the loss
# on the truth. The NMCB paper does not say which form of CCMN it used, so `wlkit.CCMN` is our reading. The rate depends on the
# cardinality, which it takes as 1 unless told.

# %%
models = {
    "LabelFrequency": wlkit.LabelFrequency(),
    "CCMN": wlkit.CCMN(),
    "GDF": wlkit.GDF(),
    "Supervised": wlkit.Supervised(network="linear", lr=0.01, batch_size=256, epochs=30),
}
results = experiments.compare(models, data, kind="absent", seeds=range(3))
plots.comparison(results, "average_precision", "ranking_loss")

# %% [markdown]
# From nothing but "has no 4", both get more than half way from the floor to the ceiling. Their seeds overlap, so
# the correction buys little here: it changes what the scores mean more than how they are ordered.
#
# The NMCB paper has two more losses of this kind, and they show why GDF calls itself friendly to gradient descent. **MAE** is the mean absolute error to expect if any set of candidates were equally likely to be the truth. That makes each
# candidate a toss-up, so its pushes on them cancel. **L-UW** (our reading) sends the output through a second sigmoid, which can never come near its target.

# %%
others = experiments.compare(
    {"MAE": wlkit.MAE(), "L-UW": wlkit.LUW()}, data, kind="absent", seeds=range(3)
)
experiments.summary(pd.concat([results, others]))

# %% [markdown]
# Both stay far behind GDF, and L-UW is even below the floor. A loss can be well motivated and still give its gradient little to follow.
#
# ## Where it fails: memorisation
#
# The argument above needed *many strips that look alike*. A large network can tell every training strip from
# every other. It can then learn that this very strip "has no 4" and has everything else: a perfect fit to
# targets that are mostly false.
#
# **Predict, then run.** We give GDF a hidden layer and take away the weight decay. What will the training loss
# do? And the test average precision?

# %%
large = wlkit.GDF(network="mlp", lr=0.1, weight_decay=0, epochs=120, lr_drops=())
models = {"GDF": wlkit.GDF(epochs=120), "GDF, large network": large}
followed = experiments.follow(models, data, kind="absent", seeds=range(3))
plots.curves(followed, "loss", "average_precision", "weak_score", references=results)

# %% [markdown]
# The large network's training loss keeps falling, while its test average precision peaks early and then sinks. That is
# **memorisation**: a network learns the shared pattern first and the noise afterwards. Here the linear model has too
# few weights to do much of it; with thousands of features it can (lesson 11).
#
# The right-hand panel uses no true label. It is noisy, since 400 held-out rows with one absent label each say
# very little, and the decline is faint. Even so, keeping its best epoch, as `fit` does by default, is a first defence:

# %%
rows = followed[followed["method"] == "GDF, large network"]
choices = pd.concat(
    [
        rows[rows["epoch"] == 120].assign(choice="the last epoch"),
        rows[rows["kept"]].assign(choice="best by weak score"),
    ]
)
experiments.summary(choices, "epoch", "average_precision", by="choice")

# %% [markdown]
# NMCB, in the next lesson, tries a second defence: make memorising harder.
#
# ## Summary
#
# - GDF treats every candidate as present. Its optimum is $1 - P(\bar{y} = j \mid x)$, near 1 for every label.
# - Only the ranking means anything, so a yes/no answer needs a rule other than 0.5.
# - A falling training loss is not good news. Watch a held-out weak score.
#
# ## More exercises
#
# 1. With $K$ labels of which $m$ are present, how large is the gap between the best $p_j$ of a present label and of an absent one? What does that say about a problem with 1,000 labels?
# 2. Why not drop the candidates' terms, and train on the one thing that we know, $-\ln(1 - p_{\bar{y}})$?
# 3. Pass `per_row=3` to `experiments.compare`. How many absent labels a row are worth one present label (lesson 01)?
# 4. Pass `weights={"0": 5}`, so that the annotator often says "has no 0". Use the formula for the optimum to predict what happens to label 0, then measure it.
#
# <details><summary>Answers to 1 and 2</summary>
#
# 1. The gap is $1/(K - m)$. With 1,000 labels it is about 0.001, and a very large sample is needed to see it through the noise. The NMCB paper cuts its larger label sets down to the 15 commonest.
# 2. Nothing would push any output up, so the best model would answer $p_j = 0$ to everything. The candidates' terms are mostly false, but they are the counterweight.
#
# </details>
