# %% [markdown]
# # 07 · MIME
#
# **The model is sure that this strip holds a 2, though the tag says only "3". Should we believe it?**
#
# | | |
# |---|---|
# | You will | write the pseudo-label updater, build MIME, and follow its pseudo-labels and their errors |
# | You need | lessons 05 and 06 |
# | Time | 60 minutes |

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
import numpy as np
import torch
from scipy.special import expit

from wlkit import experiments, labels, losses, plots

data = wlkit.datasets.load("digits")
train, test = data.split(test_size=0.2, random_state=0)
weak = labels.single_positive(train.Y, random_state=0)

model = wlkit.MIME(random_state=0).fit(train.X, weak)
promoted = model.pseudo_labels_ - weak
right = np.flatnonzero((promoted * train.Y).any(axis=1))
wrong = np.flatnonzero((promoted * (1 - train.Y)).any(axis=1))
shown = [*right[:6], *wrong[:2]]
captions = []
for i in shown:
    added = ", ".join(weak.columns[promoted.iloc[i] == 1])
    verdict = " (wrong)" if i in wrong else ""
    captions.append(f"tagged {weak.iloc[i].idxmax()}, MIME adds {added}{verdict}")
print(f"{len(right)} strips gained a true label, and {len(wrong)} a false one")
plots.strips(train.X[shown], captions)

# %% [markdown]
# ## The idea
#
# Assume-negative training pushes every hidden label down. But a network learns shared patterns before it memorises (lesson 02), so for a while it
# *disagrees* with its false targets. MIME takes that chance. After a short **warm-up**, at the end of each epoch, any label of which the model is
# confident is **promoted**: its target becomes 1 for good. These targets $l$ are the **pseudo-labels**. Better targets give a better model, which
# finds more labels.
#
# ## Which labels to promote
#
# The paper scores a row's pseudo-labels by how well the codes $z_j$ explain them, with the decoder $d$ of lesson 06 (Eq. 22):
#
# $$\text{score}(l) = \sum_{j=1}^{K} \left( \mathbb{E} \left[ \ln d(l_j \mid z_j) \right] - \ln P(l_j) \right)$$
#
# Algorithm 1 promotes label $j$ if switching $l_j$ from 0 to 1 gains at least a threshold. Only term $j$ changes. $P(l_j)$ is the label's own prior, how common it is
# (not lesson 06's prior on codes). If we leave it out, as the paper's proof does, the gain is
#
# $$\mathbb{E} \left[ \ln \frac{d(1 \mid z_j)}{d(0 \mid z_j)} \right] = s_j$$
#
# which is simply the label's logit. The authors' released code puts its threshold on the probability instead. These are one rule in two units.
#
# **Exercise.** A threshold of 0.8 on the gain is a threshold of what on the probability?

# %% tags=["exercise"]
gain_as_probability = ...

wlkit.check("gain_as_probability", gain_as_probability)

# %% tags=["solution"]
# @title Solution
gain_as_probability = 1 / (1 + np.exp(-0.8))

# %% [markdown]
# wlkit's default is the released code's rule, at probability 0.8. `promotion_rule="gain"` gives the other, and `"gain-over-prior"` keeps the prior.
#
# **Exercise.** Write the updater.


# %% tags=["exercise"]
def promote(pseudo_labels, logits, threshold):
    """`pseudo_labels` is boolean, and `threshold` a probability. Return the new pseudo-labels."""
    return ...


wlkit.check("promote", promote)


# %% tags=["solution"]
# @title Solution
def promote(pseudo_labels, logits, threshold):
    return pseudo_labels | (logits.sigmoid() > threshold)


# %% [markdown]
# ## Does a true label always gain?
#
# > **Theorem 5.2.** Adding a true label to a row's pseudo-labels raises the score by at least $\epsilon$, for any positive $\epsilon$ up to the smallest of the labels' expected log-odds.
#
# The proof is the calculation above, with one assumption: **that the model already gives each true label a probability above 0.5**, so that its log-odds are positive. We can check both
# parts on the model from the top of this lesson. First we switch one hidden label on, and evaluate Eq. 22 before and after.

# %%
logits = model.decision_function(train.X).astype(float)
is_hidden = (train.Y - weak).to_numpy() == 1
row, j = np.argwhere(is_hidden)[0]
p, prior = expit(logits[row]), weak.mean().to_numpy()


def score(on):
    return np.sum(np.log(np.where(on, p, 1 - p)) - np.log(np.where(on, prior, 1 - prior)))


before = weak.to_numpy()[row] == 1
gain = score(before | (np.arange(10) == j)) - score(before)
print(f"the gain by Eq. 22:             {gain:.3f}")
print(
    f"the logit less the prior's:     {wlkit.theory.score_gain(posterior=p[j], prior=prior[j]):.3f}"
)
print(f"the logit, as in the proof:     {logits[row, j]:.3f}")
assumed = np.mean(logits[is_hidden] > 0)
print(f"hidden labels that meet the assumption: {assumed:.0%}")

# %% [markdown]
# The proof drops the prior. For a label that is on in at most half of the rows, that only understates the gain. For a commoner one it need not: with a probability of 0.6 and
# a prior of 0.8, the proof has $+0.41$ where the score changes by $-0.98$.
#
# The assumption is the larger matter. Most hidden labels do not meet it, since MIME starts from AN's targets, which share one unit of probability among a row's labels (lesson 05). The
# statement's minimum also runs over *all* the labels, so a single absent label with negative log-odds leaves no $\epsilon$ to choose. And the theorem does not say that *absent* labels fail to gain
# (exercise 2 at the end). What it supports is a rule: the gain is high exactly when the model is confident. Whether the model is then right, we must measure.
#
# ## From scratch
#
# Here is the whole of MIME in plain PyTorch: lesson 06's loss against the pseudo-labels, and the updater after each epoch. `PseudoLabelUpdater` is your
# function, with the table that it updates. For speed we use larger batches, a larger learning rate and a smaller code than the defaults.

# %%
x, truth = torch.tensor(train.X), torch.tensor(train.Y.to_numpy() == 1)

torch.manual_seed(0)
network = torch.nn.Sequential(
    torch.nn.Linear(192, 256),
    torch.nn.ReLU(),
    wlkit.bottleneck.InformationBottleneck(256, n_labels=10, code_size=16),
)
updater = wlkit.pseudo.PseudoLabelUpdater(weak == 1, threshold=0.8)
optimizer = torch.optim.Adam(network.parameters(), lr=0.003)

for epoch in range(1, 11):
    network.train()
    for rows in torch.randperm(len(x)).split(64):
        encoding = network(x[rows])
        loss = losses.assume_negative(encoding.logits, updater.labels[rows]) + 0.001 * encoding.kl
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    if epoch >= 2:  # the warm-up is over
        network.eval()
        updater.update(network(x).logits)
        verdicts = truth[updater.promoted]  # for our eyes only: training never uses it
        print(f"epoch {epoch:2}: {len(verdicts):4} promoted, {verdicts.sum():4} of them true")

# %% [markdown]
# The library's version is `wlkit.MIME`, which we used at the top. Its history counts the promotions, which needs no true label:

# %%
print(f"the epoch kept: {model.epoch_}")
model.history_.round(4)

# %% [markdown]
# ## The threshold
#
# First watch it in a plane. A point has the label of each disc that it lies in, and one of those is observed. Press **Play**: after the warm-up, a small hollow circle marks each point
# whose promotions are true, and a cross each that has a false one. Then lower MIME's **threshold** to 0.5 and to 0.4.

# %%
wlkit.widgets.boundary_playground("promotion")

# %% [markdown]
# At 0.6 the promotions fill the overlaps, where AN's probabilities are shared out and fall under 0.5. At 0.4 they run away: each false one makes its neighbours look
# likelier. Most of MIME's lead here is lost if AN may use a better decision rule ([lesson 04](04_decision_boundaries.ipynb) measures that). Now back to the digits.
#
# **Predict, then run.** As the threshold falls, more labels are promoted and more of them are false. What happens to the **recall**, the share of true test
# labels that get a probability above 0.5? To the average precision?
#
# This cell trains 24 models, with the quick settings from above, and takes about half a minute. Its third and second panels correspond to the paper's Figures
# 1c and 1d.

# %%
quick = wlkit.MIME(code_size=16, batch_size=64, lr=0.003, validation_fraction=0)
thresholds = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, None]
study = experiments.promotion_study(quick, data, thresholds, seeds=range(3))
wlkit.widgets.promotion_explorer(study)

# %% [markdown]
# From 0.6 up, about nine promotions in ten or more are true, and the share of wrong pseudo-labels falls epoch by epoch. The paper reports such a fall on two benchmarks. At 0.3 the
# false promotions pile up, and since none is ever withdrawn, that share turns upwards again.
#
# The gain is in the *decisions* at 0.5: with a low enough threshold recall rises a great deal, while average precision hardly moves. AN's ranking was good
# already. What promotion mends is the probability that true labels had to share, which WAN also mends, by a simpler route (lesson 05).
#
# That used the quick settings. A recorded run has the defaults, at the epoch kept by weak labels, over five seeds. `precision` is the share of promotions that are true, and `hidden_recall` the share of the hidden
# training labels that get a probability above 0.5.

# %%
recorded = experiments.recorded("promotions")
print("made by:", recorded.attrs["command"])
experiments.summary(recorded, "hidden", "promoted", "precision", "hidden_recall", by="threshold")

# %% [markdown]
# The default of 0.8 is cautious: it is nearly always right, and finds about a tenth of what is hidden.
#
# ## On real data
#
# *scene* has 2,407 landscape photos, described by colour features, with 6 labels (Boutell, Luo, Shen and Brown, 2004). It downloads once. All the methods
# get the same hidden layer and their default settings.
#
# **Predict, then run.** The paper reports an average precision of 0.824 for MIME and 0.694 for AN. What will we get?

# %%
real = wlkit.datasets.load("scene", fallback="digits")
print(real)
models = {
    "LabelFrequency": wlkit.LabelFrequency(),
    "AN": wlkit.AN(),
    "WAN": wlkit.WAN(),
    "MIME": wlkit.MIME(),
    "Supervised": wlkit.Supervised(),
}
results = experiments.compare(models, real, kind="present", seeds=range(4), test_size=0.1)
paper = experiments.published().query("dataset == @real.name and metric == 'average_precision'")
plots.comparison(
    results, published=dict(zip(paper["method"].str.upper(), paper["mean"], strict=True))
)

# %% [markdown]
# Our MIME is above its published figure on scene. So is our AN, by much more, and the two are level. The paper does not say which network its
# baselines had on these tables of features, so we cannot tell where the difference arises. When you test a new method, give the baseline the same care.
#
# ## Where it fails
#
# A photo in scene has 1.07 labels on average, so almost nothing is hidden. The updater does not know that.

# %%
on_real = experiments.promotion_study(wlkit.MIME(), real, [0.8], seeds=range(3))
experiments.summary(
    on_real[on_real["epoch"] == 10], "hidden", "promoted", "precision", by="threshold"
)

# %% [markdown]
# On scene most promotions are false, where on digits nearly all were true. (If scene was not at hand, the table shows digits again.) Scene is one of the two sets on which the paper's Figure 1d has the errors falling, so here we disagree with it. A confident prediction that
# differs from the tag is either a hidden label or a mistake, and here mistakes are the commoner. Promotion pays when many labels are hidden and the model is
# usually right.
#
# ## Summary
#
# - MIME is assume-negative training behind a bottleneck, against targets that it improves after each epoch.
# - Algorithm 1's score gain is the logit, so the rule is a threshold on confidence.
# - Promotion raises recall much more than it improves ranking, and a false promotion is permanent.
# - With the same hidden layer, we find AN level with MIME in average precision.
#
# ## More exercises
#
# 1. A perfectly trained AN gives each of a strip's two digits probability 0.5. How, then, does anything get promoted at 0.8?
# 2. With the prior kept, the gain is the logit minus the label's log-odds among the pseudo-labels. A label is on in 5% of the rows, and the model gives it 0.2. Is it promoted at a threshold of 0.8?
# 3. Set `warmup_epochs` to 1 and to 8, at a threshold of 0.5. Which makes more errors, and which finds fewer labels? Why?
# 4. Change the from-scratch loop so that a promotion can be withdrawn. Does that help at a threshold of 0.3? Does it help on scene?
#
# <details><summary>Answers to 1 and 2</summary>
#
# 1. By the model's imperfection. It has seen few strips with that very pair, and borrows from strips where the digit stood alone and was always tagged. Each promotion then raises the mean target for similar strips, so the process feeds itself.
# 2. Yes. The gain is $\ln(0.2/0.8) - \ln(0.05/0.95) = 1.56$, though the model thinks the label four times as likely to be absent as present. With the prior, the threshold must be much higher.
#
# </details>
