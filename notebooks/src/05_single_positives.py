# %% [markdown]
# # 05 · Single positives
#
# **A strip is tagged "3". It also holds a 2, but nobody said so. What should the loss do about the 2?**
#
# | | |
# |---|---|
# | You will | see why one tag makes a model timid, write AN and its two repairs, and say what each assumes |
# | You need | lesson 01, and lesson 00's refresher |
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
# ## A model that never says yes
#
# *delicious* is a set of bookmarked web pages, each described by the words that it uses (Tsoumakas, Katakis and Vlahavas, 2008). Of its 15 commonest tags, a page has about four. It downloads once; offline, made-up pages stand in.
#
# We keep one true tag of each page, a **single positive**, and train a network as if the others were absent. That is called **assume negative**, or AN. Beside it we train the same network on every tag, and a small repair of AN called WAN.
#
# **Predict, then run.** AN keeps about a quarter of the true tags. On new pages, will it find a quarter of them?

# %%
import pandas as pd
import torch.nn.functional as F
from scipy.special import expit

from wlkit import experiments, labels, metrics, plots

pages = wlkit.datasets.load("delicious", fallback="pages").most_frequent(15)
pages = pages.take(pages.shuffled_rows(0)[:6000])
print(pages)

small = {"hidden": (64,), "batch_size": 128, "lr": 0.003}
rows = []
for seed in range(3):
    seen, new = pages.split(random_state=seed)
    tags = labels.single_positive(seen.Y, random_state=seed)
    lineup = {"AN": tags, "WAN": tags, "Supervised": labels.full(seen.Y)}
    for name, known in lineup.items():
        learner = getattr(wlkit, name)(random_state=seed, **small).fit(seen.X, known)
        logits = learner.decision_function(new.X)
        yes = logits > 0  # that is, a probability above 0.5
        recall, f1 = yes[new.Y == 1].mean(), metrics.f1(new.Y, yes, "micro")  # over all entries
        rows.append([name, recall, f1, metrics.mean_average_precision(new.Y, logits)])
on_pages = pd.DataFrame(rows, columns=["method", "recall", "F1", "mean_average_precision"])
plots.comparison(on_pages, "recall", "F1", "mean_average_precision")

# %% [markdown]
# It finds next to none. Asked about any tag of any page, AN says no, and its ranking of the pages (mAP) is well short of the ceiling too. WAN changes one weight in the loss, and finds many of the tags. (Its recall even passes the ceiling's, since it says yes more freely than a model of full labels does at 0.5.) By the end of this lesson you will be able to explain both recalls on paper.
#
# We work on the digit strips, where less is hidden and you can see what is.

# %%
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
# ## Background: positive and unlabelled
#
# Look at one label alone. Some rows are known to have it. The rest are not known to lack it: they are a mixture. This is an old problem, called **positive-unlabelled (PU) learning**. It arises wherever only "yes" is recorded, as with diagnoses, purchases and likes.

# %%
wlkit.course.diagram("pu")

# %% [markdown]
# Train an ordinary classifier to tell the positives from the unlabelled rows. It learns the probability of being *tagged*, which we call $q$. To be tagged, a label must be true and then be chosen:
#
# $$q(x) = P(\text{tagged} \mid x) = P(\text{true} \mid x) \cdot P(\text{chosen} \mid \text{true}, x)$$
#
# Suppose that the last factor is one number $c$, whatever the row. PU learning calls this **selected completely at random**. Then $q(x) = c \cdot P(\text{true} \mid x)$, and two things follow (Elkan and Noto, 2008).
#
# - **The order is right.** The rows that are likeliest to be tagged are those likeliest to be true.
# - **The probabilities are too small,** by the factor $c$. With $c = 1/4$, a page that is certainly a recipe gets 0.25, and a threshold of 0.5 finds nothing. That is what happened above. If you knew $c$, you could divide by it.
#
# Single positives are one PU problem for each label, with a twist: the labels compete for the one tag. So $c$ is not quite constant, but smaller on rows with more labels. And nobody tells us $c$; lesson 15 shows that it cannot be read from the tags.
#
# ## Assume negative
#
# Write $l$ for the vector that is 1 at the observed label and 0 elsewhere. If we trained on the observed label alone, the best model
# would say yes to everything. Something must push down.
#
# Nine in ten unknown entries are in fact absent, so the simplest plan is to assume negative. The diagram has it in the middle, between the two repairs that come later.

# %%
wlkit.course.diagram("an")

# %% [markdown]
# With $K$ labels, and $p_j$ the sigmoid of label $j$'s logit:
#
# $$L_{\text{AN}} = -\frac{1}{K} \sum_{j=1}^{K} \left[ l_j \ln p_j + (1 - l_j) \ln (1 - p_j) \right]$$
#
# Let $l = (0, 1, 0, 0)$ and $p = (0.1, 0.8, 0.9, 0.2)$, where the third label is a hidden one that the model has spotted. The four terms are 0.11, 0.22, 2.30 and 0.22, and their mean is 0.71. Four fifths of that loss is punishment for being right.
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
# Cross-entropy is lowest when $p_j$ is the mean of its targets over examples that look alike. So AN does not learn the probability that $j$ is
# present. It learns the probability that $j$ is the label that was *observed*, which we call $q_j$.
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
p = expit(model.decision_function(test.X))  # expit is SciPy's name for the sigmoid
size = test.Y.sum(axis=1).rename("digits in the strip")
measured = ((p * test.Y).sum(axis=1) / size).groupby(size).mean()
plots.bars(measured.to_frame("AN"), "mean probability of a true label", x=size.name)

# %% [markdown]
# The more digits a strip has, the less each gets: they share one tag. (The bars fall short of their ideal, the first most of all, since the model is often unsure of a digit.) True labels still outrank the absent labels, so the
# *ranking* is good. But a threshold of 0.5 misses most labels of the fuller strips.
#
# ## Two repairs
#
# **Label smoothing (AN-LS)** assumes that *any* target may be wrong with a small probability $a$. It replaces the targets 1 and 0 by
# $1 - a$ and $a$, with $a = 0.1$.
#
# **Weak negatives (WAN)** assumes that the one fact deserves as much say as all the guesses together. It multiplies each unknown label's term
# by $1/(K - 1)$. In the example above, the hidden label's 2.30 becomes 0.77.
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
# A loss is best understood by its gradient: how hard it pushes one logit, and which way. The push is the target minus $p$, times the term's weight. Under AN that is $1 - p$ for an observed label, and $-p$ for an unknown one. The third panel averages the two pushes
# for a label that is observed some of the time. Training comes to rest where that average is zero.
#
# **Predict, then drag.** A label is observed in only 5% of some similar examples. Can any of the losses bring its probability to rest above 0.5?

# %%
wlkit.widgets.gradient_explorer()

# %% [markdown]
# The second panel is AN's trouble: the surer the model is of a hidden label, the harder it is pushed down. AN-LS shifts that line a little, and
# WAN flattens it.
#
# For a label that is observed a share $q$ of the time, WAN rests where its two pushes balance:
#
# $$q (1 - p) = (1 - q) \frac{p}{K - 1}, \qquad \text{so} \qquad p = \frac{(K - 1) q}{1 + (K - 2) q}$$
#
# In the data set of web pages, with $K = 15$ and $q = 0.25$, that is $3.5 / 4.25 = 0.82$, where AN rests at 0.25.
#
# So there only WAN rests above 0.5. Now set **observed** to 0.02, a label that is nearly always absent,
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
results = experiments.compare(models, data, kind="present", seeds=range(3))
plots.comparison(results, "average_precision", "hamming_loss")

# %% [markdown]
# The three rank a strip's labels almost equally well, and close to the ceiling, since a strip hides less than one label on average. That is no accident: each loss rests at an increasing function of the same
# $q_j$, so their ideal rankings are identical. (With limited data they can still differ, as mAP may have on the pages.) They differ in where 0.5 falls: WAN halves the Hamming loss, and smoothing does not help it.
#
# ## Without any negatives
#
# All three still call an unknown label absent. Three other ideas avoid that, and each needs something else to stop every output going to 1.

# %%
wlkit.course.diagram("no-negatives")

# %% [markdown]
# - **EPR** (expected-positive regularisation) trains on the observed label alone, and holds the batch's mean of $\sum_j p_j$ near the cardinality $m$, which you must supply. It adds $((\text{that mean} - m) / K)^2$. Saying yes to all ten digits, when $m = 2$, costs 0.64.
# - **ROLE** (regularised online label estimation) adds to EPR a table with a learned probability for each training row and label. The table and the network are each other's targets, so a hidden label can drift up to 1.
# - **EM** (entropy maximisation, not the EM algorithm) rewards *doubt* about each unknown label. Doubt is the **entropy** $-p \ln p - (1 - p) \ln(1 - p)$, which is 0.69 at $p = 0.5$ and 0.33 at 0.9. That holds unknown labels near 0.5, while those that are often observed rise above it.

# %%
alternatives = {
    "EPR": wlkit.EPR(cardinality=train.cardinality),  # a fact about the true labels
    "ROLE": wlkit.ROLE(cardinality=train.cardinality),
    "EM": wlkit.EM(),
}
others = experiments.compare(alternatives, data, kind="present", seeds=range(3))
experiments.summary(pd.concat([results, others]))

# %% [markdown]
# Here ROLE and EM close most of the small gap between AN and the ceiling, and EM does it without being told the cardinality. EPR is level with AN.
#
# ## The library's version
#
# Since 0.5 means something different for each loss, `predict` does not use it unless you ask. For these methods it keeps the labels in the upper
# half of their row's range. If you know the mean number of labels, `cardinality` sets one threshold that gives that many on average. None of this needs retraining:

# %%
rules = {
    "probability above 0.5": {"decision_threshold": 0.5, "cardinality": None},
    "2 labels a row on average": {"decision_threshold": None, "cardinality": 2},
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
# AN, AN-LS and WAN each learn an increasing function of $q_j$, the probability of being *tagged*. That serves as a stand-in for being present only if the annotator has no favourites.
#
# **Predict, then run.** An annotator finds odd digits twenty times less striking than even ones. Will either repair help?

# %%
dull = dict.fromkeys("13579", 0.05)
three = {name: models[name] for name in ("AN", "AN-LS", "WAN")}
biased = experiments.compare(three, data, kind="present", seeds=range(3), weights=dull)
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
# ## Check yourself

# %%
wlkit.course.quiz("05")

# %% [markdown]
# ## More exercises
#
# 1. Derive AN-LS's resting point. Above which $q$ does each of the three losses answer yes at 0.5?
# 2. At AN's optimum, what do a row's probabilities sum to? Check it on `p`. Can you read the number of labels off that sum?
# 3. Rerun the comparison with `epochs=40` and `validation_fraction=0`. Which loss suffers least from memorisation?
# 4. Invent a repair that treats confident unknown labels differently from the rest. Subclass `wlkit.Learner`, write `loss`, and add it to `models`.
#
# <details><summary>Answers and marking guides</summary>
#
# 1. AN-LS's mean target is $q (1 - a) + (1 - q) a = a + (1 - 2a) q$. It passes 0.5 at $q = 1/2$, as AN does, which is why smoothing does not help the answers. WAN passes it at $q = 1/K$: it says yes to any label that is tagged more often than an even share.
# 2. Exactly one label is observed, so the $q_j$ sum to 1 however many labels are present. The sum says nothing about the cardinality, which is why `cardinality` is an argument that you must supply.
# 3. Memorising means driving a hidden label's $p$ towards its false target. AN-LS stops that push at $a$, and WAN weakens it, so one might expect both to suffer less than AN. But average precision needs only the order, which AN keeps well, so do not be surprised if neither does. Look for curves from `experiments.follow`, three seeds, and the fall from the best epoch to the last for each loss.
# 4. The usual ideas are to drop or down-weight an unknown label whose $p$ is high (lesson 16), or to make its target 1 (lesson 07). Give equal credit for a loss that runs, for saying what stops every output going to 1, for a comparison with AN on the same seeds, and for a case in which it fails.
#
# </details>
#
# ## Further reading
#
# - Cole and others (2021), [Multi-Label Learning from Single Positive Labels](https://arxiv.org/abs/2106.09708), is the source of AN, AN-LS, WAN, EPR and ROLE.
# - Elkan and Noto (2008), [Learning classifiers from only positive and unlabeled data](https://doi.org/10.1145/1401890.1401920), has the constant $c$.
# - Bekker and Davis (2020), [Learning from positive and unlabeled data: a survey](https://arxiv.org/abs/1811.04820), sets out PU learning's assumptions and methods.
# - Zhou and others (2022), [Acknowledging the Unknown for Multi-label Learning with Single Positive Labels](https://arxiv.org/abs/2203.16219), introduces EM.
