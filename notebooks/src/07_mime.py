# %% [markdown]
# # 07 · MIME
#
# **The model is sure that this strip holds a 2, though the tag says only "3". Should we believe it?**
#
# | | |
# |---|---|
# | You will | write the pseudo-label updater, build MIME, and follow its pseudo-labels and their errors |
# | You need | lessons 05 and 06 |
# | Time | 75 minutes |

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
# ## The labels that AN leaves behind
#
# Lesson 05 showed that AN shares one unit of probability among a row's labels. So the fuller a strip is, the more of its digits fall under 0.5. Here is AN, and beside it this lesson's method.

# %%
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from scipy.special import expit

from wlkit import experiments, labels, metrics, plots

data = wlkit.datasets.load("digits")
train, test = data.split(test_size=0.2, random_state=0)
weak = labels.single_positive(train.Y, random_state=0)

fast = {"batch_size": 64, "lr": 0.003, "validation_fraction": 0}
rivals = {"AN": wlkit.AN(**fast), "MIME": wlkit.MIME(code_size=16, promotion_threshold=0.6, **fast)}
size, found = test.Y.sum(axis=1), {}
for name, rival in rivals.items():
    yes = rival.set_params(random_state=0).fit(train.X, weak).decision_function(test.X) > 0
    found[name] = ((yes * test.Y).sum(axis=1) / size).groupby(size).mean()
found = pd.DataFrame(found)
plots.bars(found, "share of true digits given p above 0.5", x="digits in the strip")

# %% [markdown]
# AN misses most of the digits in the fuller strips, and MIME finds many more. It does so by adding labels to its own training set. Here are six strips that it added to rightly, with its default settings, and two that it got wrong.

# %%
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

# %%
wlkit.course.diagram("mime")

# %% [markdown]
# In the diagram the threshold is 0.8. The third label has probability 0.85, so it is promoted. The fourth has 0.3, and its target stays 0.
#
# The paper makes two claims for this loop. In theory, a true label can be recognised by a score, and so the pseudo-labels converge, approximately, to the fully supervised case. In experiments, the share of wrong pseudo-labels falls steadily, and MIME ranks better than AN and the other methods of lesson 05. (A pseudo-label is wrong if it is a hidden label that is still 0, or a false promotion.) We take them in turn.
#
# ## Which labels to promote
#
# Which of two possible vectors $l$ suits a row better? The paper gives each a **score** (its Eq. 22). It uses lesson 06's codes $z_j$, and the decoder $d$, which turns a code into a probability for its label:
#
# $$\text{score}(l) = \sum_{j=1}^{K} \left( \mathbb{E} \left[ \ln d(l_j \mid z_j) \right] - \ln P(l_j) \right)$$
#
# Each term compares the probability that the model gives to the value $l_j$ in this row with $P(l_j)$, the share of all rows that have that value. (This **prior** is the label's own, and not lesson 06's prior on codes.) The average is over the code's noise. So a vector scores well if this row makes it likelier than usual.
#
# MIME promotes label $j$ if switching $l_j$ from 0 to 1 raises the score by at least a threshold. Only term $j$ changes, so the **gain** is its new value minus its old one:
#
# $$\text{gain} = \mathbb{E} \left[ \ln \frac{d(1 \mid z_j)}{d(0 \mid z_j)} \right] - \ln \frac{P(l_j = 1)}{P(l_j = 0)}$$
#
# The decoder's $d(1 \mid z_j)$ is the sigmoid of a logit, and the log-odds of a sigmoid is the logit itself (lesson 00). So the first term is just the label's logit $s_j$. The second is the same for every row, and the paper's proof leaves it out. Then
#
# $$\text{gain} = s_j$$
#
# A label with $p = 0.9$ gains $\ln(0.9 / 0.1) = 2.2$. After all that, the rule is "promote when the model is confident". The authors' released code puts its threshold on the probability instead, which is the same rule in other units.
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
# A rule is of use only if true labels pass it. The paper calls a score **ε-identifiable** if adding any missing true label raises it by at least a margin $\epsilon$ (Definition 5.1). Here is its guarantee, in our words.
#
# > **The paper's claim (Theorem 5.2).** The score above is ε-identifiable, for any positive $\epsilon$ up to the smallest of the row's logits.
#
# The proof is the calculation above, with one assumption: **that the model already gives each true label a probability above 0.5**, so that its logit is positive. We can check both
# parts on the model from the top of this lesson. First we switch one hidden label on, and compute the score before and after.

# %%
logits = model.decision_function(train.X).astype(float)
is_hidden = (train.Y - weak).to_numpy() == 1
row, j = np.argwhere(is_hidden)[0]
p, prior = expit(logits[row]), weak.mean().to_numpy()


def score(on):
    return np.sum(np.log(np.where(on, p, 1 - p)) - np.log(np.where(on, prior, 1 - prior)))


before = weak.to_numpy()[row] == 1
gain = score(before | (np.arange(10) == j)) - score(before)
print(f"the gain in the score:          {gain:.3f}")
print(
    f"the logit less the prior's:     {wlkit.theory.score_gain(posterior=p[j], prior=prior[j]):.3f}"
)
print(f"the logit, as in the proof:     {logits[row, j]:.3f}")
assumed = np.mean(logits[is_hidden] > 0)
print(f"hidden labels that meet the assumption: {assumed:.0%}")

# %% [markdown]
# The proof drops the prior. For a label that is on in at most half of the rows, that only understates the gain. For a commoner one it need not: with a probability of 0.6 and
# a prior of 0.8, the proof has $\ln(0.6 / 0.4) = 0.41$, where the score changes by $0.41 - \ln(0.8 / 0.2) = -0.98$.
#
# The assumption is the larger matter. Most hidden labels do not meet it, since MIME starts from AN's targets, which share one unit of probability among a row's labels (lesson 05). The
# statement's minimum also runs over *all* the labels, so a single absent label with a negative logit leaves no $\epsilon$ to choose. And the theorem does not say that *absent* labels fail to gain
# (exercise 2 at the end). What it supports is a rule: the gain is high exactly when the model is confident. Whether the model is then right, we must measure.
#
# ## From scratch
#
# Here is the whole of MIME, with nothing from wlkit: lesson 06's loss against the pseudo-labels, and the promotions after each epoch. For speed it has larger batches, a larger learning rate and a smaller code than the defaults. The encoder gives $\ln \sigma^2$, which may have either sign, so $\sigma$ is the exponential of half of it.


# %%
def mime_from_scratch(x, present, threshold=0.8, k=16):
    hidden = torch.nn.Sequential(torch.nn.Linear(192, 256), torch.nn.ReLU())
    encoder = torch.nn.Linear(256, 2 * 10 * k)  # a mean and a log-variance, for 10 codes of size k
    w, b = (torch.empty(shape).uniform_(-0.25, 0.25).requires_grad_() for shape in ((10, k), 10))
    optimizer = torch.optim.Adam([*hidden.parameters(), *encoder.parameters(), w, b], lr=0.003)

    def posterior(x):
        mean, log_variance = encoder(hidden(x)).view(-1, 2, 10, k).unbind(dim=1)
        return torch.distributions.Normal(mean, (log_variance / 2).exp())

    def decode(code):
        return (code * w).sum(dim=2) + b

    targets, prior = present.clone(), torch.distributions.Normal(0.0, 1.0)
    for epoch in range(1, 11):
        for rows in torch.randperm(len(x)).split(64):
            latent = posterior(x[rows])
            logits = decode(latent.rsample())  # rsample draws a code in lesson 06's way
            kl = torch.distributions.kl_divergence(latent, prior).mean()
            loss = F.binary_cross_entropy_with_logits(logits, targets[rows]) + 0.001 * kl
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if epoch >= 2:  # the warm-up is over
            targets[decode(posterior(x).mean).sigmoid() > threshold] = 1
    return targets.numpy(), lambda x: decode(posterior(x).mean).detach().numpy()


# %% [markdown]
# Does it agree with the library? The two draw different random numbers, so we compare them over three seeds. The truth is for our eyes only: neither is given it.

# %%
x, present = torch.tensor(train.X), torch.tensor(weak.to_numpy()).float()
quick, rows = wlkit.MIME(code_size=16, **fast), []
for seed in range(3):
    torch.manual_seed(seed)
    targets, logits_of = mime_from_scratch(x, present)
    quick.set_params(random_state=seed).fit(train.X, weak)
    both = {
        "this loop": (targets, logits_of(torch.tensor(test.X))),
        "wlkit.MIME": (quick.pseudo_labels_.to_numpy(), quick.decision_function(test.X)),
    }
    for name, (pseudo, scores) in both.items():
        verdicts = train.Y.to_numpy()[pseudo > weak.to_numpy()]
        rows.append(
            [name, len(verdicts), verdicts.mean(), metrics.average_precision(test.Y, scores)]
        )
agreement = pd.DataFrame(rows, columns=["method", "promoted", "share_true", "average_precision"])
experiments.summary(agreement, "promoted", "share_true", "average_precision")

# %% [markdown]
# They promote about as many labels, about as often rightly, and rank equally well. Here is the library's own code for the two steps. The training loop of lesson 03 calls `loss` on each batch, and `end_epoch` after each epoch.

# %%
import inspect

print(inspect.getsource(wlkit.MIME.loss))
print(inspect.getsource(wlkit.MIME.end_epoch))

# %% [markdown]
# The library's version also holds out some rows to choose an epoch by. Here is the model from the top of the lesson. Its history counts the promotions, which needs no true label. `prediction` is the cross-entropy, and `kl` is β times the KL.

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
# The next cell trains MIME at each of seven thresholds, over three seeds, and takes about 40 seconds. The first panel has the scores that the threshold cuts: the hidden labels point up, and the absent ones down. The paper has a plot like the second (Figure 1d), in which the share of wrong pseudo-labels falls at every epoch.
#
# **Predict, then drag.** Step through the epochs; the first is a warm-up, with no promotions. Then stay at the last, and lower the threshold from *off*. When do false promotions take over? What happens to the **recall**, the share of true test labels that get a probability above 0.5, and to the average precision?

# %%
thresholds = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, None]
study = experiments.promotion_study(quick, data, thresholds, seeds=range(3), bins=20)
wlkit.widgets.promotion_explorer(study)

# %% [markdown]
# The hidden labels move right while the absent ones stay near 0, so from 0.6 upwards about nine promotions in ten or more are true, and the share of wrong pseudo-labels falls, as the paper says. Lower down, the threshold cuts into the absent labels, and since no promotion is ever withdrawn that share turns upwards again, until at 0.3 about half of the promotions are false. From *off* to 0.6, the last epoch's recall rises a great deal while its average precision hardly moves: promotion corrects AN's underestimated probabilities, as WAN does in a simpler way (lesson 05).
#
# ## Does it converge to the supervised case?
#
# If every hidden label were promoted, and no other, MIME would be training on the true labels. The paper's headline is that it approximately gets there. We set its epochs beside those of the **ceiling**, a network that is given every label.

# %%
rows = []
for seed in range(3):
    seen, new = data.split(test_size=0.2, random_state=seed)
    ceiling = wlkit.Supervised(random_state=seed, **fast)
    for so_far in ceiling.fit_epochs(seen.X, labels.full(seen.Y)):
        scores = so_far.decision_function(new.X)
        recall = np.mean(scores[new.Y == 1] > 0)
        rows.append(["Supervised", so_far.epoch_, recall, metrics.average_precision(new.Y, scores)])
nearing = pd.DataFrame(rows, columns=["method", "epoch", "test_recall", "average_precision"])
two = study[study["threshold"].isin(["0.6", "off"])]
names = two["threshold"].map({"0.6": "MIME, at 0.6", "off": "promotion off"})
nearing = pd.concat([two.assign(method=names), nearing], join="inner")
plots.curves(nearing, "test_recall", "average_precision")

# %% [markdown]
# Promotion closes most of the gap in recall, and little of the gap in ranking. The pseudo-labels level off with about a third of the hidden labels still missing, because a label that the model never believes is never promoted. So here "approximately" means most of the way for the yes/no answers.
#
# That used the quick settings. A recorded run has the defaults, at the epoch kept by weak labels, over five seeds. `precision` is the share of promotions that are true, and `hidden_recall` the share of the hidden
# training labels that get a probability above 0.5.

# %%
recorded = experiments.recorded("promotions")
print("made by:", recorded.attrs["command"])
experiments.summary(recorded, "hidden", "promoted", "precision", "hidden_recall", by="threshold")

# %% [markdown]
# The default of 0.8 is cautious: it is nearly always right, and promotes about a tenth of what is hidden. (`hidden_recall` is higher, since it counts everything above 0.5, promoted or not.)
#
# ## On real data
#
# *tmc2007* holds aviation safety reports, each described by its words, with the kinds of problem that it reports (Srivastava and Zane-Ulman, 2005). We take 5,000 reports and the 15 commonest labels. A report has about two, so one tag hides half of the truth. It downloads once; offline, the digits stand in.
#
# **Predict, then run.** Will promotion help the yes/no answers here too? And the ranking?

# %%
reports = wlkit.datasets.load("tmc2007", fallback="digits").most_frequent(15)
reports = reports.take(reports.shuffled_rows(0)[:5000])
print(reports)
small = {"hidden": (64,), "batch_size": 128, "lr": 0.003, "validation_fraction": 0}
lineup = {
    "AN": wlkit.AN(**small),
    "MIME, at 0.8": wlkit.MIME(code_size=8, **small),
    "MIME, at 0.5": wlkit.MIME(code_size=8, promotion_threshold=0.5, **small),
    "WAN": wlkit.WAN(**small),
    "Supervised": wlkit.Supervised(**small),
}
rows = []
for seed in range(3):
    seen, new = reports.split(random_state=seed)
    tags = labels.single_positive(seen.Y, random_state=seed)
    for name, learner in lineup.items():
        known = labels.full(seen.Y) if name == "Supervised" else tags
        scores = learner.set_params(random_state=seed).fit(seen.X, known).decision_function(new.X)
        f1 = metrics.f1(new.Y, scores > 0, "micro")
        rows.append([name, f1, metrics.average_precision(new.Y, scores)])
on_reports = pd.DataFrame(rows, columns=["method", "F1_at_0.5", "average_precision"])
plots.comparison(on_reports, "F1_at_0.5", "average_precision")

# %% [markdown]
# The picture is the same. Promotion at 0.5 wins back most of the F1 that AN loses, and does not improve the ranking. WAN's F1 is as high or higher, with no promotions. On the stand-in digits it also ranks better, with this small network.
#
# The paper's second claim is about ranking. On *scene*, 2,407 landscape images with 6 labels (Boutell, Luo, Shen and Brown, 2004), it reports an average precision of 0.824 for MIME and 0.694 for AN. Here is a recorded run over ten splits, in which both have the same hidden layer and their default settings.

# %%
results = experiments.recorded("defaults").query("dataset == 'scene'")
print("made by:", results.attrs["command"])
paper = experiments.published().query("dataset == 'scene' and metric == 'average_precision'")
plots.comparison(
    results, published=dict(zip(paper["method"].str.upper(), paper["mean"], strict=True))
)

# %% [markdown]
# Our MIME is above its published figure on scene. So is our AN, by much more, and the two are level. Both are at the ceiling, so there is no room for a lead. The paper does not say which network its
# baselines had on these tables of features, so we cannot tell where the difference arises. When you test a new method, give the baseline the same care.
#
# ## When does MIME win?
#
# To find out, we go back to the three overlapping discs of lesson 04, where a point has up to three labels. We start from its preset **Promotion**, and change one thing at a time: the number of points, the width of the network, the epochs, the labels for each point, and the noise. A point on the *circles* has only one label.
#
# Accuracy is the share of points with every label right, so it depends on the decision rule. We try two rules, each for both methods. One predicts the labels with $p$ above 0.5. The other is the default: it predicts those in the upper half of the point's range of probabilities.
#
# We first looked at four seeds, and wrote down what we saw. The figure tests those claims on ten new seeds.
#
# **Predict, then run.** Will MIME gain more when the noise is low, or when it is high?

# %%
regimes = experiments.recorded("regimes").query("paper == 'mime' and stage == 'confirm'")
plots.gains(regimes, baseline="AN")

# %% [markdown]
# A point to the right of the line means that MIME beat AN. If its 95% interval crosses the line, the difference may be luck.
#
# - **MIME wins when labels overlap and the noise is low.** Then its confident predictions are right, and they are labels that AN leaves out. The gain is much larger under the rule of 0.5.
# - **It gains nothing, or loses, when its pseudo-labels are wrong.** That happens with much noise, or with only one true label. Under the default rule it also loses with many points.
# - **Long training costs it its lead,** because wrong pseudo-labels accumulate.
# - **Very short training gains nothing.** After 20 epochs the warm-up of 30 has not ended, so no label is promoted.
#
# One claim failed this test. On the first four seeds MIME seemed to lose with only 50 points, and on the ten new ones it does not. That is why we confirm on new seeds.
#
# Here is the clearest case, with no noise. The maps show one new seed, and the curves three.

# %%
clean_discs = wlkit.widgets.boundary_playground(
    "promotion", noise=0.0, seed=200, repeats=3, view="picture"
)
clean_discs

# %% [markdown]
# AN leaves out labels where the discs overlap, and MIME fills them in. The two are alike until the warm-up ends at epoch 30, and then only MIME's accuracy climbs. This is under the rule of 0.5.
#
# ## Where it fails
#
# An image in scene has 1.07 labels on average, so almost nothing is hidden. The updater does not know that.

# %%
real = wlkit.datasets.load("scene", fallback="digits").take(slice(2407))
on_real = experiments.promotion_study(quick, real, [0.8], seeds=range(3))
experiments.summary(
    on_real[on_real["epoch"] == 10], "hidden", "promoted", "precision", by="threshold"
)

# %% [markdown]
# On scene about four promotions in five are false, where on digits nearly all were true. (If scene was not at hand, the table shows digits again.) If most promotions are false, the share of wrong pseudo-labels rises. The paper's plot has it falling on scene, so here we disagree with it. A confident prediction that
# differs from the tag is either a hidden label or a mistake, and here mistakes are the commoner. Promotion pays when many labels are hidden and the model is
# usually right.
#
# ## Summary
#
# - MIME is assume-negative training behind a bottleneck, against targets that it improves after each epoch.
# - The paper's gain in score is the logit, so the rule is a threshold on confidence.
# - Promotion raises recall much more than it improves ranking, and a false promotion is permanent.
# - MIME wins when examples have several labels, the noise is low, and you need yes/no predictions.
# - With the same hidden layer, we find AN level with MIME in average precision.
#
# ## Check yourself

# %%
wlkit.course.quiz("07")

# %% [markdown]
# ## More exercises
#
# 1. A perfectly trained AN gives each of a strip's two digits probability 0.5. How, then, does anything get promoted at 0.8?
# 2. With the prior kept, the gain is the logit minus the label's log-odds among the pseudo-labels. A label is on in 5% of the rows, and the model gives it 0.2. Is it promoted at a threshold of 0.8?
# 3. Set `warmup_epochs` to 1 and to 8, at a threshold of 0.5. Which makes more errors, and which finds fewer labels? Why?
# 4. Change the from-scratch loop so that a promotion can be withdrawn. Does that help at a threshold of 0.3? Does it help on scene?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. By the model's imperfection. It has seen few strips with that very pair, and borrows from strips where the digit stood alone and was always tagged. Each promotion then raises the mean target for similar strips, so the process feeds itself.
# 2. Yes. The gain is $\ln(0.2/0.8) - \ln(0.05/0.95) = 1.56$, though the model thinks the label four times as likely to be absent as present. With the prior, the threshold must be much higher.
# 3. A short warm-up promotes from a model that knows little, and leaves its errors more epochs in which to spread. A long one leaves fewer rounds, and by then the model has begun to memorise its false targets, so it finds fewer labels. Look for `promoted` and `precision` from `promotion_study`, over three seeds.
# 4. The simplest change rebuilds `targets` from `present` before each round of promotions. Expect little from it: a promoted label is trained towards 1, so it seldom falls back under the threshold. Full marks for never withdrawing an observed label, for measuring both cases, and for noticing that the model confirms its own mistakes.
#
# </details>
#
# ## Further reading
#
# - Liu, Xu, Lv and Geng (2023), [Revisiting Pseudo-Label for Single-Positive Multi-Label Learning](https://proceedings.mlr.press/v202/liu23ar.html), is the MIME paper.
# - Arazo and others (2020), [Pseudo-Labeling and Confirmation Bias in Deep Semi-Supervised Learning](https://arxiv.org/abs/1908.02983), studies how a model entrenches its own errors.
# - Sohn and others (2020), [FixMatch](https://arxiv.org/abs/2001.07685), uses a threshold on confidence when most examples have no label at all.
