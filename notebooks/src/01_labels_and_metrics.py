# %% [markdown]
# # 01 · Labels and metrics
#
# **A model scores 0.7. Is that good?**
#
# | | |
# |---|---|
# | You will | make both kinds of weak label, write two metrics, and read each metric between its floor and ceiling |
# | You need | NumPy, and lesson 00's refresher |
# | Time | 45 minutes |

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
# ## A good score for nothing
#
# Here is a model that gets four answers in five right. It never looks at its input, and says "no" to every label. With more labels to say no to, it does better still.

# %%
import numpy as np
import pandas as pd
import seaborn as sns

from wlkit import experiments, labels, plots

data = wlkit.datasets.load("digits")
right = (data.Y == 0).to_numpy().mean()
print(f"always saying no: {right:.0%} of the answers are right, and no digit is found")
print(f"if these were 10 labels of 100, and the rest never occurred: {0.9 + right / 10:.0%}")

# %% [markdown]
# So plain accuracy will not do, and neither will any other number that stands alone. This lesson sets up what the rest of the course needs: a table for weak labels, measures that are hard to fool, and two references to read them against.
#
# ## One table for every kind of label
#
# In **multi-label** learning an example $x$ has a set of labels out of $K$ possible ones. We write
# the truth as a vector $y$, with $y_j = 1$ if label $j$ is present and $y_j = 0$ if it is not.
#
# What we *know* needs three values: **1** for present, **−1** for absent and **0** for unknown. Beware:
# 0 means absent in the truth `Y`, but unknown in weak labels. A strip that holds a 1 and a 3, out of the digits 0 to 4, might be written in these ways:
#
# | | 0 | 1 | 2 | 3 | 4 |
# |---|---|---|---|---|---|
# | the truth, `Y` | 0 | 1 | 0 | 1 | 0 |
# | **full labels**, as a weak table | −1 | 1 | −1 | 1 | −1 |
# | a **single positive**, "has a 3" | 0 | 0 | 0 | 1 | 0 |
# | a **complementary label**, "has no 4" | 0 | 0 | 0 | 0 | −1 |
#
# To test a method we need the truth. So we take data whose truth is known, and *simulate* an **annotator** who reveals one label of each row.

# %%
kinds = {
    "full labels": labels.full(data.Y),
    "a single positive": labels.single_positive(data.Y, random_state=0),
    "a complementary label": labels.complementary(data.Y, random_state=0),
}
plots.label_tables(data.X[:6], kinds)

# %% [markdown]
# Compare a strip with its row in the middle table. Wherever the strip holds several digits, you can
# see a label that the learner is not told. In the right-hand table it is told none of them.
#
# Real labels are seldom equally common or independent, and these strips are made to match.

# %%
print(data)
plots.label_statistics(data)

# %% [markdown]
# The digit 0 is about five times as common as 9, and digits come in pairs: 0 with 1, 2 with 3, and so
# on. The mean number of labels in a row is called the **cardinality**.
#
# ## Who chose the label?
#
# Both papers' experiments pick **uniformly** among the labels that could be given. People
# do not: they tag whatever catches the eye. The simulators take a weight for each label, and can reveal
# several labels in a row (`per_row`).
#
# **Predict, then run.** An annotator finds 7 ten times as striking as any other digit. Will 7 become
# the commonest tag?

# %%
biased = labels.single_positive(data.Y, weights={"7": 10}, random_state=0)
shares = {
    "present in truth": data.Y.mean(),
    "tagged, uniform choice": kinds["a single positive"].mean(),
    "tagged, 7 favoured": biased.mean(),
}
plots.bars(pd.DataFrame(shares), "share of rows")

# %% [markdown]
# No. A label can be tagged only where it is present, so 7 rises nearly to its true share and stops.
# Digits that share a strip with it, above all 6, are tagged a little less. From the tags alone, you could not tell this annotator
# from a fair one who was shown more sevens.
#
# With data of your own there is nothing to simulate. Build the table from the tags that you have:

# %%
labels.from_tags(present=["dog", ["cat", "sofa"], None], absent=[None, "dog", "cat"])

# %% [markdown]
# ## Ranking metrics
#
# A model gives each label a score $s_j$, such as its logit. That makes a table of scores, which can be judged in three ways.

# %%
wlkit.course.diagram("metrics")

# %% [markdown]
# Four of our metrics sort one row's labels by score, and ask
# how near the top the true ones came. Take $K = 5$ labels, of which A and D are true:
#
# | rank | 1 | 2 | 3 | 4 | 5 |
# |---|---|---|---|---|---|
# | label | B | **A** | C | **D** | E |
#
# - **One-error** asks whether the top label is wrong. Here it is, so 1.
# - **Ranking loss** is the share of (true, false) pairs in the wrong order. Two true and three false labels make six pairs. B beats A and D, and C beats D, so 3 of 6.
# - **Coverage** asks how far down the list you must read to meet every true label. It is $(\text{depth} - 1)/K$, where the depth is the rank of the last true label.
# - **Average precision** stops at each true label, takes the share of the labels so far that are true, and averages. At A, 1 of the top 2 is true. At D, 2 of the top 4 are. So it is $(1/2 + 2/4)/2 = 0.5$.
#
# $$\text{AP} = \frac{1}{|y|} \sum_{j : y_j = 1} \frac{\text{true labels ranked at or above } j}{\text{rank of } j}$$
#
# Here $|y|$ is the number of true labels. Each metric is then averaged over the rows. Average precision is best at 1, and the other three are best when low.
#
# **Exercise.** What is the coverage of the row above?

# %% tags=["exercise"]
coverage_by_hand = ...

wlkit.check("coverage_by_hand", coverage_by_hand)

# %% tags=["solution"]
# @title Solution
coverage_by_hand = (4 - 1) / 5

# %% [markdown]
# **Exercise.** Write average precision for one row. `np.argsort` and `np.cumsum` will help.


# %% tags=["exercise"]
def row_precision(y, scores):
    """`y` (0 or 1) and `scores` are arrays with an entry for each label. There are no ties."""
    return ...


wlkit.check("row_precision", row_precision)


# %% tags=["solution"]
# @title Solution
def row_precision(y, scores):
    hits = y[np.argsort(-scores)]
    precision = np.cumsum(hits) / np.arange(1, len(y) + 1)
    return precision[hits == 1].mean()


# %% [markdown]
# **mAP** (mean average precision) is the same calculation turned on its side: for each *label* it ranks the *rows*, and then it averages over the labels. So a rare label counts as much as a common one. Average precision suits "which tags should this image get?", and mAP suits "find me the images of boats".
#
# The remaining measures need a yes or a no for each entry, and not only an order. Say yes to the top three labels above, B, A and C:
#
# - **Hamming loss** is the share of answers that are wrong. B, C and D are, so 3 of 5.
# - **Recall** is the share of the true labels that got a yes: 1 of 2. **Precision** is the share of the yeses that are true: 1 of 3.
# - **F1** is high only if both are. It is twice the right yeses, divided by the yeses plus the true labels: $2 / (3 + 2) = 0.4$.
#
# ## Floor and ceiling
#
# No metric runs from "useless" at 0 to "perfect" at 1. So we always train two references: the **floor**
# ignores the features and ranks labels by how often they are tagged, and the **ceiling** is the same
# network given every label. Such true and complete labels are called **clean**. Between them we put AN, the simplest method for single positives, which takes every unknown label for absent (lesson 05).
#
# `experiments.compare` does the bookkeeping. For each seed it splits the data, simulates the weak labels, trains every model, and scores it on the test rows' truth. A table then shows the mean ± the standard deviation over the seeds. For Hamming loss each model gives its own yes or no: the floor says yes to the commonest digit alone, on every strip.
#
# **Predict, then run.** What Hamming loss does a model get if it never looks at the picture?

# %%
models = {
    "LabelFrequency": wlkit.LabelFrequency(),
    "AN": wlkit.AN(),
    "Supervised": wlkit.Supervised(),
}
results = experiments.compare(models, data, kind="present", seeds=range(3))
higher_is_better = ["average_precision", "mean_average_precision"]
lower_is_better = ["ranking_loss", "one_error", "coverage", "hamming_loss"]
experiments.summary(results, *higher_is_better, *lower_is_better).T

# %%
print(f"Hamming loss of answering no to everything: {data.Y.to_numpy().mean():.3f}")
plots.comparison(results, "average_precision", "coverage", "hamming_loss")

# %% [markdown]
# Without seeing a pixel, the floor has an average precision near 0.5 and gets about four yes/no answers
# in five right. Answering no to everything does better still. Even the ceiling's coverage is well above
# 0, since a row with three labels cannot have a depth below 3. With one label a row, AN gets most of the
# way from floor to ceiling. (The floor's mAP is so low because it ties all the rows, and wlkit breaks
# every tie in the worst way.)
#
# Each seed drew its own split, weak labels and starting weights. A difference smaller than the spread
# between seeds is not yet a finding.
#
# ## Scoring without the truth
#
# Someone who has only weak labels cannot compute any of those metrics, yet must still choose a model.
# What they can ask is whether a held-out row's known label is ranked well. For a present label $j$, the
# **weak score** is the share of the other labels that score strictly below it. For an absent label it is
# the share that score strictly above. In the row above, if A is the known present label, it beats three of the other four, and the weak score is 0.75.
#
# Random scores get 0.5 on average, and even a perfect model falls short of 1. With 2 true labels of 10 it averages 0.94 on a present label. On an absent one it averages only 0.61, since that need not rank below the other absent ones.
#
# **Exercise.** Write it for one row with one present label.


# %% tags=["exercise"]
def share_below(scores, j):
    """The share of the other labels that score strictly below label j."""
    return ...


wlkit.check("share_below", share_below)


# %% tags=["solution"]
# @title Solution
def share_below(scores, j):
    return np.sum(scores < scores[j]) / (len(scores) - 1)


# %% [markdown]
# This is what `model.score(X, weak)` returns. By default `fit` holds out a tenth of the rows, and measures
# it on them after each epoch. Does that follow the truth? `experiments.follow` watches
# the test metrics from outside while a model trains.

# %%
followed = experiments.follow({"AN": wlkit.AN(epochs=30)}, data, kind="present", seeds=range(3))
plots.curves(followed, "weak_score", "average_precision")

# %% [markdown]
# A line is the mean of the seeds, and its band their range. The two rise and level off together. To see how closely, plot one against the other. Every result in this course is a
# tidy DataFrame, with a row for each observation, so one call of seaborn draws it.

# %%
ax = sns.scatterplot(followed, x="weak_score", y="average_precision", hue="epoch", style="seed")
ax.set(xlabel="weak score on held-out rows", ylabel="test average precision")
sns.move_legend(ax, "center left", bbox_to_anchor=(1, 0.5), frameon=False)

# %% [markdown]
# A low weak score marks a poor epoch, so the weak score finds the good epochs with no true label. It is less sure of
# which good epoch is the very best. So to choose the epoch that it keeps, `fit` uses a close relative that is less noisy, the **reciprocal rank**: 1 if the present label comes first, 1/2 if it comes second, and so on.
#
# ## Where it fails
#
# The weak score rewards putting the *tagged* label first. If annotators favour some labels, it rewards
# predicting their taste as well as the truth. Both sets of scores below rank every true label above every
# false one, so both are perfect:

# %%
likes_seven = data.Y * np.where(data.Y.columns == "7", 3, 1 + np.arange(10) / 10)
likes_six = data.Y * np.where(data.Y.columns == "6", 3, 1 + np.arange(10) / 10)
has_both = (data.Y["6"] == 1) & (data.Y["7"] == 1)
taste = pd.DataFrame(
    {
        name: {
            "average precision": wlkit.metrics.average_precision(data.Y, scores),
            "weak score, biased tags": wlkit.metrics.weak_score(biased[has_both], scores[has_both]),
        }
        for name, scores in {"7 first": likes_seven, "6 first": likes_six}.items()
    }
)
taste.round(3)

# %% [markdown]
# On the strips that hold both a 6 and a 7, the biased tags prefer one perfect model to the other.
#
# ## Summary
#
# - Weak labels are a table of 1, −1 and 0. The same table holds either kind, both kinds, or full labels.
# - Average precision ranks the labels within a row; mAP ranks the rows within a label.
# - Read a metric between its floor and ceiling, and over several seeds.
# - The weak score chooses among models without true labels, if the tags are chosen uniformly.
#
# ## Check yourself

# %%
wlkit.course.quiz("01")

# %% [markdown]
# ## More exercises
#
# 1. A row has 2 true labels out of 10. Given its single positive, how many labels are still in doubt? How many of those are present? And given its complementary label?
# 2. A model gives every label the same score. Among tied labels, wlkit puts the false ones first. What is its average precision on exercise 1's row? Why is this rule safer than leaving ties to the sort?
# 3. Rerun the comparison with `per_row=2` in `experiments.compare`, and read the warning. How much of the gap to the ceiling does a second tag close?
# 4. Load `"yeast"` (it downloads once) and find its floor. The MIME paper's best average precision there is 0.753. How does that look now?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. Nine are in doubt either way. After a single positive, one of the nine is present; after a complementary label, two are.
# 2. The true labels come 9th and 10th, so $(1/9 + 2/10)/2 = 0.156$. A sort keeps tied labels in column order, so a useless model would look good whenever the common labels happened to be listed first.
# 3. AN is built for one tag and warns of that, but it uses them all. Most strips have at most two digits, so two tags reveal nearly everything, and most of the gap should close. Look for three seeds or more, and the gap given as a share of ceiling minus floor.
# 4. The floor is about 0.71, since a few of yeast's labels are true of most rows. So 0.753 is only some 0.04 above a model that ignores its input. Full marks need the ceiling too, which shows how little room there is.
#
# </details>
#
# ## Further reading
#
# - Zhang and Zhou (2014), [A Review on Multi-Label Learning Algorithms](https://doi.org/10.1109/TKDE.2013.39), is the usual source for these metrics and the classic methods.
# - Wu and Zhou (2017), [A Unified View of Multi-Label Performance Measures](https://proceedings.mlr.press/v70/wu17a.html), explains why ranking within rows and within labels can disagree.
# - scikit-learn's [multilabel ranking metrics](https://scikit-learn.org/stable/modules/model_evaluation.html#multilabel-ranking-metrics). Its coverage is our depth.
