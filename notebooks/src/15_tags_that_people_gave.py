# %% [markdown]
# # 15 · Tags that people gave
#
# **So far a fair coin chose which true label became the tag. People have favourites. What does that break, and what repairs it?**
#
# | | |
# |---|---|
# | You will | measure how often a label is mentioned, see why tags cannot reveal that, and correct a model with a small audit |
# | You need | lessons 05 and 14; lesson 12 explains `AutoLearner` |
# | Time | 55 minutes |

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
# ## Real tags beside simulated ones
#
# A paper on arXiv has one *primary* category, and may be cross-listed in others. Take the primary category as its tag, and all its categories as its truth. That gives single positives which nobody simulated,
# here for 8,315 papers on vision and language (arXiv's metadata, CC0).
#
# A label's **mention rate** is the probability that it is the tag, given that it is true. The picture has it for the real tags, and for a fair choice among each paper's categories. The commonest labels come first: `cs.CV` is vision, `cs.CL` language, `cs.AI` artificial intelligence and `cs.LG` machine learning.

# %%
import numpy as np
import pandas as pd

from wlkit import datasets, experiments, labels, metrics, plots, review

on_arxiv = experiments.recorded("arxiv-mentions").set_index("label")
on_arxiv = on_arxiv.sort_values("true", ascending=False)
plots.bars(on_arxiv[["simulated", "real"]], "mention rate")

# %% [markdown]
# A fair choice is not level either: `cs.CV` often stands alone, and is then sure to be the tag. But people go much further. `cs.AI` is true of 30% of these papers, and a fair choice would mention it 41% of the time.
# The authors do so 8% of the time, and prefer the narrower field. In the tags, the third commonest label looks like a rare one.
#
# To work offline, we make up papers with the same habit. Each has a field, sometimes a second one, and perhaps the broad labels `AI` and `learning`, which the authors seldom choose. Its features are a noisy sum of one direction for each
# of its labels, which is roughly how a pretrained network's summary of its abstract behaves.

# %%
FIELDS = {"vision": 0.45, "language": 0.35, "robots": 0.1, "speech": 0.06, "graphics": 0.04}
TASTE = {"AI": 0.08, "learning": 0.2}  # how much each attracts an author; a field has 1

rng, n = np.random.default_rng(0), 2500
first, second = rng.multinomial(1, list(FIELDS.values()), (2, n))
Y = pd.DataFrame(first | second * (rng.random((n, 1)) < 0.25), columns=list(FIELDS))
Y["AI"], Y["learning"] = rng.binomial(1, 0.4, n), rng.binomial(1, 0.25, n)
X = Y.to_numpy() @ rng.normal(size=(7, 16)) + rng.normal(0, 2.5, (n, 16))
tags = labels.single_positive(Y, weights=TASTE, random_state=0)
papers = datasets.Dataset(X, Y, "made papers", weak=tags)

fair = labels.single_positive(Y, random_state=0)
made_rates = pd.DataFrame({"fair": fair.sum() / Y.sum(), "biased": tags.sum() / Y.sum()})
plots.bars(made_rates, "mention rate")

# %% [markdown]
# ## The methods on both
#
# `compare` simulates fair tags for the kind `"present"`. For `"observed"` it takes those that come with the data.
#
# **Predict, then run.** Every biased tag is still true, and there are just as many. Will the rankings get worse? Will MIME's pseudo-labels put back what the authors left out?

# %%
quick = {"batch_size": 64, "lr": 0.003, "progress": False}
models = {
    "LabelFrequency": wlkit.LabelFrequency(),
    "AN": wlkit.AN(**quick),
    "MIME": wlkit.MIME(**quick),
    "AutoLearner": wlkit.AutoLearner(),
    "Supervised": wlkit.Supervised(**quick),
}
with_fair = experiments.compare(models, papers, "present", seeds=range(3))
with_biased = experiments.compare(models, papers, "observed", seeds=range(3))
both = with_fair[["method", "seed"]].assign(
    average_precision_from_fair_tags=with_fair["average_precision"],
    average_precision_from_biased_tags=with_biased["average_precision"],
)
figure = plots.comparison(both, *both.columns[2:])
for panel in figure.axes:
    panel.set_xlim(0.57, 0.85)
figure

# %% [markdown]
# From fair tags, all three come close to the ceiling. From biased ones they all lose about as much, and the differences between them are small beside that loss. MIME promotes what the model already believes, and the model believes that `AI` is rare.
#
# Here is the same on arXiv, recorded by `python benchmarks/arxiv.py`. The features are *embeddings*: a pretrained network turns each title and abstract into 384 numbers, so that similar texts get similar numbers. And the figures are over five splits.

# %%
arxiv = experiments.recorded("arxiv")
from_tags = arxiv.query("clean == 'none'")
from_tags = from_tags.pivot_table(
    "average_precision", "method", "tags", ["mean", "std"], sort=False
)
from_tags.round(3)

# %% [markdown]
# Real tags cost each method about 0.04. The methods are within 0.02 of each other, so the way of tagging matters more than the choice among them.
#
# ## Why no method can recover the mention rates
#
# Look at one label. Write $y = 1$ if it is true of a paper, and $t = 1$ if it is the tag. A false label is never the tag, so to be tagged it must first be true and then be mentioned:
#
# $$P(t = 1 \mid x) = P(y = 1 \mid x) \cdot P(t = 1 \mid y = 1, x)$$
#
# Suppose that the last factor is the same number $c$ for every paper. That is the mention rate, and then
#
# $$P(t = 1 \mid x) = c \cdot P(y = 1 \mid x)$$
#
# The tags show only the left side. If 3% of some kind of paper are tagged `AI`, then 30% may be about AI with $c = 0.1$, or 3% with $c = 1$. Both worlds produce the same spreadsheet, so no method can tell them apart, however many rows it has.
#
# This is lesson 05's **positive-unlabelled (PU) learning**: a few known positives, and a mass of rows that may be either. A constant $c$ is its assumption of being "selected completely at random" (Elkan and Noto, 2008). The equation says what survives:
#
# - **Within one label,** multiplying by $c$ keeps the order of the papers. So the papers that are most likely to be about AI can still be found.
# - **Within one paper,** each label has its own $c$, so the order of the labels is spoiled. So are the probabilities, and the yes/no answers.
#
# PU methods do estimate $c$, by assuming more: for instance, that some papers are *certainly* about AI, so that the largest value of the left side is $c$ itself. The tags cannot check that assumption. With one tag a paper, $c$ is also only
# roughly constant, because a label is mentioned less when it has more rivals.
#
# The other way is to look at some truth. Average the equation over all papers: the share that is tagged is $c$ times the share that is true. A small audit gives the second share.
#
# **Exercise.** Estimate each label's $c$. For 3 tags in 100 rows, and 6 true labels in an audit of 20 rows, it is $0.03 / 0.3 = 0.1$.


# %% tags=["exercise"]
def mention_rate(tags, audit):
    """Both are arrays of 0 and 1 with a column for each label. They have different rows."""
    return ...


wlkit.check("mention_rate", mention_rate)


# %% tags=["solution"]
# @title Solution
def mention_rate(tags, audit):
    return tags.mean(axis=0) / audit.mean(axis=0)


# %% [markdown]
# The library's report does this too. Its column `mentioned when true` is our $c$. The two before it are the share of all rows that are tagged, and the share that are true in the audit. We set 400 papers aside for audits, and for now label 100 of them in full. The audit also tells the model how many labels a paper has.

# %%
rest, test = papers.split(1000, random_state=0)
train, pool = rest.split(400, random_state=0)
audit = pool.take(np.arange(100))

model = wlkit.AutoLearner(cardinality=audit.cardinality, random_state=0).fit(train.X, train.weak)
report = review.report(train.X, train.weak, audit=audit.Y)
report

# %% [markdown]
# The tags make `AI` the rarest label, and the audit shows that it is among the commonest. The rates of the rare fields rest on a handful of audited rows, so they are rough.
#
# ## A metric that notices
#
# A label's **F1** is twice its right yeses, divided by its yeses plus its true rows. With 35 yeses, all right, for 476 true rows, it is $70 / 511 = 0.14$. *Micro* F1 adds up the counts of all the labels first, so common labels decide it.
# *Macro* F1 is the mean of the labels' own F1, so one that is lost costs its full share.
#
# **Exercise.** Write macro F1. You may assume that every label is true of some row.


# %% tags=["exercise"]
def macro_f1(truth, answers):
    """Both are arrays of 0 and 1, of shape (rows, labels)."""
    return ...


wlkit.check("macro_f1", macro_f1)


# %% tags=["solution"]
# @title Solution
def macro_f1(truth, answers):
    right = (truth * answers).sum(axis=0)
    return (2 * right / (answers.sum(axis=0) + truth.sum(axis=0))).mean()


# %% [markdown]
# ## Calibrate
#
# To **calibrate** a model is to adjust its outputs until they mean what they say: of the labels that get 0.7, seven in ten should be true.

# %%
wlkit.course.diagram("calibration")

# %% [markdown]
# When probabilities are small, a logit is nearly their logarithm, and $\log(c p) = \log c + \log p$. So the bias mostly *shifts* each label's logit $s_j$. The repair is a logistic regression from that logit to the audit's truth:
#
# $$P(y_j = 1 \mid x) = \sigma(a_j s_j + b_j)$$
#
# Here $\sigma$ is the sigmoid. If a model of the tags gives `AI` a probability of 0.05, its logit is $-2.94$. With a slope of 1 and a shift of 3, that becomes $\sigma(0.06) = 0.51$, and the answer turns to yes.
#
# That is two numbers for each label. The thousands of tags did the hard part, which is to find what a paper on AI looks like. `wlkit.calibrate` also pulls each $a_j$ and $b_j$ towards values that all labels share, so that a label with one audited example does not go wild.
#
# **Predict, then run.** Which labels' F1 will change?

# %%
calibrated = wlkit.calibrate(model, audit.X, audit.Y)
each_label = pd.DataFrame(
    {
        name: metrics.by_label(test.Y, m.decision_function(test.X), m.predict(test.X))["f1"]
        for name, m in {"from tags alone": model, "calibrated on 100 rows": calibrated}.items()
    }
)
plots.bars(each_label, "F1")

# %% [markdown]
# The fields hardly move. `AI` goes from nearly nothing to over 0.6, and `learning` more than doubles. The model knew all along which papers they fit best, but gave its yeses to the labels that are often tagged.
#
# You would have no test set. So `calibrate` also scores each audited row by a calibration that was fitted to the others. Here is that estimate, beside the figure on our 1,000 test papers.

# %%
tested = metrics.report(test.Y, calibrated.decision_function(test.X), calibrated.predict(test.X))
quality = calibrated.quality_.assign(test=tested).dropna()
quality.round(3)

# %% [markdown]
# Each test figure lies inside its interval, but a hundred rows leave the intervals wide.
#
# ## What 25, 100 and 400 rows buy
#
# **Predict, then run.** Audited rows could also be trained on directly, with no tags at all. At which size does that catch up?

# %%
import warnings

warnings.filterwarnings("ignore", "The audit never shows")  # 25 rows often miss a rare label

rows = []
for seed in range(3):
    drawn = rest.take(np.random.default_rng(seed).permutation(len(rest)))
    tagged = drawn.take(np.arange(400, len(rest)))
    weakly = wlkit.AutoLearner(random_state=seed).fit(tagged.X, tagged.weak)
    for size in (25, 100, 400):
        few = drawn.take(np.arange(size))
        alone = wlkit.Supervised(network="linear", lr=0.01, epochs=60, validation_fraction=0)
        alone.set_params(progress=False, random_state=seed).fit(few.X, labels.full(few.Y))
        rivals = {"tags and audit": wlkit.calibrate(weakly, few.X, few.Y), "audit alone": alone}
        for name, rival in (rivals | {"tags alone": weakly}).items():
            precision = metrics.average_precision(test.Y, rival.decision_function(test.X))
            rows.append([name, size, precision, metrics.f1(test.Y, rival.predict(test.X), "macro")])
measures = ["average_precision", "macro_F1"]
bought = pd.DataFrame(rows, columns=["method", "audited_rows", *measures])
plots.curves(bought, *measures, x="audited_rows", references=with_biased, log_x=True)

# %% [markdown]
# Even 25 rows repair most of the ranking, though alone they rank worse than the tags. By 400 rows the audit alone has caught up, since 16 features are quickly learned.
#
# Now arXiv, with 384 features and 14 labels. The column `clean` says what truth a method was given. The *calibration error* is the mean gap between a probability and how often the label is then true, among probabilities above 0.1.

# %%
real = arxiv.query("tags != 'simulated' and method not in ['AN', 'MIME']")
shown = ["average_precision", "macro_f1", "calibration_error", "recall_of_ai"]
real = real.groupby(["method", "clean"])[shown].mean()
real.sort_values("average_precision").round(3)

# %% [markdown]
# A hundred rows close four fifths of the gap to full labels in average precision, and the share of `cs.AI` that is found rises from an eighth to almost half. Here 400 rows alone only draw level, in average precision, with 25 rows and the tags.
#
# Macro F1 depends greatly on the decision rule, and calibration hardly changes it here. Plain logistic regression, cut so as to give the true number of labels, has a better macro F1 than our calibration on 100 rows,
# though it ranks worse and its probabilities are further off.
#
# ## On the real papers
#
# Set the switch to repeat one split yourself. It needs `pip install sentence-transformers`, and downloads 17 MB of abstracts and a 90 MB encoder. Embedding them takes ten to twenty minutes on two cores, once.

# %%
DOWNLOAD = False

if DOWNLOAD:
    others, new = datasets.load("arxiv").split(1500, random_state=0)
    known, checked = others.split(100, random_state=0)
    reader = wlkit.AutoLearner(backbone="sentence-transformers/all-MiniLM-L6-v2", random_state=0)
    reader = wlkit.calibrate(reader.fit(known.X, known.weak), checked.X, checked.Y)
    print(metrics.by_label(new.Y, reader.decision_function(new.X), reader.predict(new.X)).round(2))
    print(review.missing_tags(reader, known.X, known.weak, top=3, per_label=True))

# %% [markdown]
# ## Where it fails
#
# - Calibration keeps the order of the rows within a label. If authors mention AI only for one kind of AI paper, the other kinds stay hidden.
# - A hundred rows say little about a label that is true of one row in a hundred.
# - The audit must be a random sample, and left out of training. Its gain depends on how uneven the mention rates are, so do not count on reaching the ceiling.
# - Our truth is incomplete too, since cross-listing is voluntary. Some "wrong" answers on arXiv are right.
#
# ## Summary
#
# - People mention some true labels far more than others. A result on simulated tags does not show what that costs.
# - Tags give the product of a label's probability and its mention rate. Only truth, or an assumption, separates the two.
# - Learn from the many tags, and calibrate on a hundred audited rows. Then look at each label.
#
# ## Check yourself

# %%
wlkit.course.quiz("15")

# %% [markdown]
# ## More exercises
#
# 1. A model of the tags says $P(t = 1 \mid x) = 0.06$, and $c = 0.08$. What is $P(y = 1 \mid x)$? What if it says 0.1?
# 2. Which of average precision and mAP can calibration change? Compare `tested` with the same report for `model`.
# 3. List the hundred likeliest missing tags with `review.missing_tags`, before and after calibration. How many are `AI`?
# 4. Make authors mention `AI` only on papers about language. What does the audit repair now?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. $0.06 / 0.08 = 0.75$. The second gives 1.25, which shows that $c$ is not constant or the model is wrong. That is one reason to fit a sigmoid, and not to divide.
# 2. Average precision, which ranks the labels within a row. mAP ranks the rows within a label, and a positive slope and a shift keep that order.
# 3. Before calibration there are none, since the model thinks that `AI` is rare. Afterwards there are a few, though the fields still lead, because the model is surer of them. Look for both counts. The best answers find `per_label=True`, which gives each label its own list.
# 4. The model of the tags learns that `AI` goes with language. Calibration raises the label's level, but cannot reorder the papers within it, so AI papers in other fields are still ranked too low. Full marks for giving the recall of `AI` separately on language papers and on the rest, and for naming the broken assumption: $c$ now depends on $x$.
#
# </details>
#
# ## Further reading
#
# - Misra and others (2016), [Seeing through the Human Reporting Bias](https://arxiv.org/abs/1512.06974), learns both what is in an image and what people mention.
# - Bekker and Davis (2020), [Learning from positive and unlabeled data: a survey](https://arxiv.org/abs/1811.04820), sets out the assumptions under which $c$ can be estimated.
# - scikit-learn's guide to [probability calibration](https://scikit-learn.org/stable/modules/calibration.html) shows how to draw and mend a model's calibration.
