# %% [markdown]
# # 05 · Single positives
#
# **A strip is tagged "3". It also holds a 2, but nobody said so. What should the loss do about the 2?**
#
# | | |
# |---|---|
# | You will | write AN and its two repairs, and say what each assumes |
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
import torch.nn.functional as F
from scipy.special import expit

from wlkit import experiments, labels, plots

data = wlkit.datasets.load("digits")
train, test = data.split(test_size=0.2, random_state=0)
weak = labels.single_positive(train.Y, random_state=0)
hidden = train.Y - weak
captions = [
    f"tagged {weak.iloc[i].idxmax()}, hidden: {', '.join(hidden.columns[hidden.iloc[i] == 1]) or 'none'}"
    for i in range(8)
]
print(f"{hidden.sum().sum() / train.Y.sum().sum():.0%} of the true labels are hidden")
print(
    f"{hidden.sum().sum() / (weak == 0).sum().sum():.0%} of the unknown entries are really present"
)
plots.strips(train.X[:8], captions)

# %% [markdown]
# ## Assume negative
#
# Write $l$ for the vector that is 1 at the observed label and 0 elsewhere. If we trained on the observed label alone, the best model
# would say yes to everything. Something must push down.
#
# Nine in ten unknown entries are in fact absent, so the simplest plan is to **assume negative** (AN). With $p_j$ the sigmoid of label $j$'s logit:
#
# $$L_{\text{AN}} = -\frac{1}{K} \sum_{j=1}^{K} \left[ l_j \ln p_j + (1 - l_j) \ln (1 - p_j) \right]$$
#
# It is the mirror of lesson 02's GDF, which assumes positive, but far fewer of its targets are false. By the custom of this literature it is
# *averaged* over the labels. AN and both repairs below are from Cole et al. (2021).
#
# **Exercise.** Write it, averaged over the batch too. Work from the logits, since a sigmoid rounds to 1 for a large one.


# %% tags=["exercise"]
def assume_negative(logits, present):
    """Both have shape (batch, labels). `present` is 1.0 at the observed label and 0.0 elsewhere."""
    return ...


wlkit.check("assume_negative", assume_negative)


# %% tags=["solution"]
# @title Solution
def assume_negative(logits, present):
    return F.binary_cross_entropy_with_logits(logits, present)


# %% [markdown]
# ## What AN learns
#
# Cross-entropy is lowest when $p_j$ is the mean of its targets over examples that look alike. So AN does not learn the chance that $j$ is
# present. It learns the chance that $j$ is the label that was *observed*, which we call $q_j$.
#
# **Exercise.** There are 10 labels, and strips of one kind always have the same 3. The annotator picks uniformly among them. What is
# AN's best $p_j$ for one of the three?

# %% tags=["exercise"]
an_optimum = ...

wlkit.check("an_optimum", an_optimum)

# %% tags=["solution"]
# @title Solution
an_optimum = 1 / 3

# %% [markdown]
# **Predict, then run.** What probability will a trained AN give to a true digit, in strips of one, two and three digits?

# %%
model = wlkit.AN(random_state=0).fit(train.X, weak)
p = expit(model.decision_function(test.X))
size = test.Y.sum(axis=1).rename("digits in the strip")
measured = ((p * test.Y).sum(axis=1) / size).groupby(size).mean()
by_size = pd.DataFrame({"ideal, 1 / digits": 1 / measured.index, "AN": measured})
plots.bars(by_size, "mean probability of a true label", x=size.name)

# %% [markdown]
# The true labels share one unit of probability between them, though less than the ideal, since the model is often unsure of a digit. They still outrank the absent labels, so the
# *ranking* is good. But a threshold of 0.5 misses most labels of the fuller strips.
#
# ## Two repairs
#
# **Label smoothing (AN-LS)** assumes that *any* target may be wrong with a small probability $a$. It replaces the targets 1 and 0 by
# $1 - a$ and $a$, with $a = 0.1$.
#
# **Weak negatives (WAN)** assumes that the one fact deserves as much say as all the guesses together. It multiplies each unknown label's term
# by $1/(K - 1)$.
#
# **Exercise.** Write both. `F.binary_cross_entropy_with_logits` takes soft targets, and a `weight` for each entry.


# %% tags=["exercise"]
def smoothed_an(logits, present, smoothing):
    return ...


def weak_an(logits, present):
    return ...


wlkit.check("smoothed_an", smoothed_an)
wlkit.check("weak_an", weak_an)


# %% tags=["solution"]
# @title Solution
def smoothed_an(logits, present, smoothing):
    target = present * (1 - smoothing) + (1 - present) * smoothing
    return F.binary_cross_entropy_with_logits(logits, target)


def weak_an(logits, present):
    weight = present + (1 - present) / (logits.shape[1] - 1)
    return F.binary_cross_entropy_with_logits(logits, present, weight)


# %% [markdown]
# A loss is best understood by its gradient: how hard it pushes one logit, and which way. The third panel averages the two pushes
# for a label that is observed some of the time. Training comes to rest where that average is zero.

# %%
wlkit.widgets.gradient_explorer()

# %% [markdown]
# The second panel is AN's trouble: the surer the model is of a hidden label, the harder it is pushed down. AN-LS shifts that line a little, and
# WAN flattens it.
#
# Set **observed** to 0.33, a true label in a strip of three: only WAN rests above 0.5. Now set it to 0.02, a label that is nearly always absent,
# and raise **labels** to 80. WAN says yes to that too.
#
# ## With and without the repairs
#
# **Predict, then run.** Which will the repairs change more: the ranking, or the yes/no answers at a threshold of 0.5?

# %%
at_half = {"decision_threshold": 0.5}
models = {
    "LabelFrequency": wlkit.LabelFrequency(**at_half),
    "AN": wlkit.AN(**at_half),
    "AN-LS": wlkit.ANLS(**at_half),
    "WAN": wlkit.WAN(**at_half),
    "Supervised": wlkit.Supervised(),
}
results = experiments.compare(models, data, kind="present", seeds=range(5))
plots.comparison(results, "average_precision", "hamming_loss")

# %% [markdown]
# The three rank almost equally well, and close to the ceiling. That is no accident: each loss rests at an increasing function of the same
# $q_j$, so their ideal rankings are identical. They differ in where 0.5 falls: WAN halves the Hamming loss, and smoothing does not help it.
#
# ## Without any negatives
#
# All three still call an unknown label absent. Three other ideas avoid that, and each needs something else to stop every output going to 1.
#
# - **EPR** (expected-positive regularisation) trains on the observed label alone, and holds the mean number of predicted labels near the cardinality, which you must supply.
# - **ROLE** (regularised online label estimation) adds to EPR a table of soft labels. The table and the network are each other's targets.
# - **EM** (entropy maximisation, not the EM algorithm) rewards *doubt* about the unknown labels, which holds them near 0.5.

# %%
alternatives = {
    "EPR": wlkit.EPR(cardinality=train.cardinality),  # a fact about the true labels
    "ROLE": wlkit.ROLE(cardinality=train.cardinality),
    "EM": wlkit.EM(),
}
others = experiments.compare(alternatives, data, kind="present", seeds=range(3))
experiments.summary(pd.concat([results[results["seed"] < 3], others]))

# %% [markdown]
# Here ROLE and EM close most of the small gap between AN and the ceiling, and EM does it without being told the cardinality. EPR is level with AN.
#
# ## The library's version
#
# Since 0.5 means something different for each loss, `predict` does not use it unless you ask. For these methods it keeps the labels in the upper
# half of their row's range. If you know the mean number of labels, `cardinality` keeps that many. None of this needs retraining:

# %%
rules = {
    "probability above 0.5": {"decision_threshold": 0.5, "cardinality": None},
    "the top 2": {"decision_threshold": None, "cardinality": 2},
    "upper half of the row (default)": {"decision_threshold": None, "cardinality": None},
}
decisions = {}
for name, rule in rules.items():
    answers = model.set_params(**rule).predict(test.X)
    decisions[name] = {
        "labels a row": answers.sum(axis=1).mean(),
        "Hamming loss": wlkit.metrics.hamming_loss(test.Y, answers),
    }
print(f"the truth has {test.cardinality:.2f} labels a row")
pd.DataFrame(decisions).T.round(3)

# %% [markdown]
# ## Where it fails
#
# All three learn $q_j$, the chance of being *tagged*. That serves as a stand-in for being present only if the annotator has no favourites.
#
# **Predict, then run.** An annotator finds odd digits twenty times less striking than even ones. Will either repair help?

# %%
dull = dict.fromkeys("13579", 0.05)
biased = experiments.compare(models, data, kind="present", seeds=range(5), weights=dull)
both = pd.concat([results.assign(tags="uniform"), biased.assign(tags="biased")])
experiments.summary(both.query("method in ['AN', 'AN-LS', 'WAN']"), by=["tags", "method"])

# %% [markdown]
# All three lose about the same. An odd digit beside an even one is now almost never tagged, and no reweighting of *all* the unknown labels can
# single out *those*. The next two lessons build MIME, which tries to find out which unknown labels are present.
#
# ## Summary
#
# | Loss | Assumes | Rests at |
# |---|---|---|
# | AN | unknown means absent | $q$ |
# | AN-LS | any target is wrong with probability $a$ | $a + (1 - 2a) q$ |
# | WAN | the guesses together weigh as much as the fact | $(K - 1) q / (1 + (K - 2) q)$ |
#
# AN is a strong baseline for ranking. Its weakness is in yes/no answers, and under biased tagging.
#
# ## More exercises
#
# 1. Derive WAN's resting point from its two pushes, $1 - p$ when observed and $-p/(K - 1)$ when unknown. Above which $q$ does it answer yes at 0.5?
# 2. At AN's optimum, what do a row's probabilities sum to? Check it on `p`. Can you read the number of labels off that sum?
# 3. Rerun the comparison with `epochs=40` and `validation_fraction=0`. Which loss suffers least from memorisation?
# 4. Invent a repair that treats confident unknown labels differently from the rest. Subclass `wlkit.Learner`, write `loss`, and add it to `models`.
#
# <details><summary>Answers to 1 and 2</summary>
#
# 1. Set $q(1 - p) = (1 - q) p / (K - 1)$ and solve for $p$ to get the table's formula. It exceeds 0.5 when $q$ exceeds $1/K$: WAN says yes to any label that is tagged more often than an even share.
# 2. Exactly one label is observed, so the $q_j$ sum to 1 however many labels are present. The sum says nothing about the cardinality, which is why `cardinality` is an argument that you must supply.
#
# </details>
