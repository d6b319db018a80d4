# %% [markdown]
# # 12 · Modelling the annotator
#
# **So far we have patched up the labels and used an ordinary loss. What if we write down how the label was chosen?**
#
# | | |
# |---|---|
# | You will | derive the likelihood of a weak label, and know what it cannot identify |
# | You need | lessons 02 and 05 |
# | Time | 65 minutes |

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
# ## Probabilities that are not probabilities
#
# A strip has about two of the ten digits. So if a model's ten outputs are the probabilities that each digit is there, they should add up to about two. We try AN on one present label a strip, and GDF on one absent label, and beside each this lesson's method.

# %%
from dataclasses import replace

import numpy as np
import pandas as pd
import torch.nn.functional as F
from scipy import sparse
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from wlkit import experiments, plots

digits = wlkit.datasets.digits(3000)
train, test = digits.split(random_state=0)
told = wlkit.Likelihood(network="mlp", cardinality=train.cardinality, epochs=20)
attempts = {
    "one present": (wlkit.labels.single_positive, wlkit.AN(batch_size=64, lr=0.003)),
    "one absent": (wlkit.labels.complementary, wlkit.GDF(epochs=20)),
}
sums = {kind: {} for kind in attempts}
for kind, (annotate, patched) in attempts.items():
    weak = annotate(train.Y, random_state=0)
    for name, model in {"AN or GDF": patched, "Likelihood": told}.items():
        model.set_params(random_state=0).fit(train.X, weak)
        sums[kind][name] = expit(model.decision_function(test.X)).sum(axis=1).mean()
    sums[kind]["the truth"] = test.cardinality
sums = pd.DataFrame(sums).T
plots.bars(sums, "sum of a strip's ten probabilities", x="the weak label")

# %% [markdown]
# AN thinks that a strip has one digit, and GDF that it has nine. Each has learned its patched-up targets, and neither has learned how many digits are there. `Likelihood` keeps the two questions apart: what is true, and what will the annotator say of it? It comes far nearer from absent labels, and a little nearer from present ones. But it was *told* the mean count, and we shall see that it has to be. That count is only a gentle penalty, which training can trade against fitting the tags.
#
# ## From the truth to the tag
#
# Suppose that rows which look like $x$ have label $j$ with probability $p_j$, and that an annotator names one label at random. Which will we hear?
# A present label is named roughly in proportion to $p_j$, and an absent one in proportion to $1 - p_j$.

# %%
p = pd.Series([0.9, 0.6, 0.3, 0.1, 0.1], index=list("ABCDE"))
heard = {
    "is true": p,
    "is named as present": p / p.sum(),
    "is named as absent": (1 - p) / (1 - p).sum(),
}
plots.bars(pd.DataFrame(heard), "probability that the label…")

# %% [markdown]
# A present tag points at the few likely labels. An absent tag is spread over all the unlikely ones, so the more labels there are, the less it teaches.
#
# Here is where those proportions come from. Let every row have exactly $m$ of the $K$ labels. To be named, label $j$ must be true, which has probability $p_j$, and must then be picked from the $m$, which has probability $1/m$. That makes $p_j / m$. And $m = \sum_k p_k$, since the probabilities of the labels add up to their expected number.
# The same steps with the $K - m$ false labels give the other kind:
#
# $$P(j \text{ is named as present} \mid x) = \frac{p_j}{\sum_k p_k}, \qquad P(j \text{ is named as absent} \mid x) = \frac{1 - p_j}{\sum_k (1 - p_k)}$$
#
# In the picture the $p_k$ add up to 2, so B is named as present with probability $0.6 / 2 = 0.3$. The $1 - p_k$ add up to 3, so it is named as absent with probability $0.4 / 3 = 0.13$.
#
# When $m$ varies among rows that look alike, this is an approximation. Now let a network give $p = \text{sigmoid}(s)$, and minimise minus the log of that probability. It is plain maximum likelihood,
# and we claim no novelty for it: learning through a model of how the labels were corrupted is a standard way to handle label noise.

# %%
wlkit.course.diagram("likelihood")

# %% [markdown]
# **Exercise.** Write the loss for absent labels. Note that $1 - \text{sigmoid}(s) = \text{sigmoid}(-s)$, so `F.logsigmoid(-logits)` is $\ln(1 - p)$. Dividing by a sum is a softmax of logarithms: $q_j / \sum_k q_k = \text{softmax}(\ln q)_j$. For the picture's $p$ and the tag "B is absent", the loss is $-\ln(0.4 / 3) = 2.01$.


# %% tags=["exercise"]
def absent_likelihood(logits, absent):
    """Both have shape (batch, labels); `absent` has a 1 in each row. Average over the batch."""
    return ...


wlkit.check("absent_likelihood", absent_likelihood)


# %% tags=["solution"]
# @title Solution
def absent_likelihood(logits, absent):
    log_chance = F.logsigmoid(-logits).log_softmax(dim=1)
    return -(absent * log_chance).sum(dim=1).mean()


# %% [markdown]
# Halve every $1 - p_k$ and this loss does not change: it sees only ratios. `wlkit.Likelihood` therefore adds $0.1 (\text{mean of } \sum_k p_k - \text{cardinality})^2$, where the `cardinality` is
# the mean number of true labels in a row. A row with several tags, of either kind, simply adds their terms.
#
# ## The loss, or the features?
#
# A new method usually arrives with new preprocessing, and gets the credit for both. So we cross two losses with two sets of features, on news stories with one absent topic each.
# The raw features are weights of words. The new ones are their first 100 **principal components**, the directions in which the stories differ most, with the larger ones stretched. They are computed without any label, from all the rows. Everything else is shared, and `scale=False` keeps the methods from rescaling either set.
#
# **Predict, then run.** Which change gains more?

# %%
news = wlkit.datasets.load("rcv1subset1", fallback="digits").most_frequent(15)
counts = news.X.toarray() if sparse.issparse(news.X) else news.X
components = PCA(100, random_state=0).fit_transform(normalize(np.sqrt(counts)))
features = {"raw": news.X, "components": normalize(components * components.std(axis=0))}

recipe = {"optimizer": "adam", "epochs": 20, "lr_drops": (), "weight_decay": 0.0003}
recipe |= {"validation_fraction": 0, "cardinality": news.cardinality, "scale": False}
crossed = pd.concat(
    experiments.compare(
        {f"{loss.__name__}, {name}": loss(**recipe)}, replace(news, X=X), "absent", range(3)
    )
    for name, X in features.items()
    for loss in (wlkit.GDF, wlkit.Likelihood)
)
ends = {
    "LabelFrequency": wlkit.LabelFrequency(),
    "Supervised": wlkit.Supervised(network="linear", lr=0.01, batch_size=256, epochs=20),
}
crossed = pd.concat([crossed, experiments.compare(ends, news, "absent", range(3))])
plots.comparison(crossed)

# %% [markdown]
# On the news, either change alone gains about 0.1, and the two together gain less than their sum. On the digit strips, which stand in if the news is not at hand, the same features *lose* more than 0.1, and on them the new loss does worse than GDF.
# No representation suits all data, so it has to be chosen, and weak labels are all that we have to choose by.
#
# That is what `AutoLearner` does. It fits this likelihood on four representations, each at several strengths of weight decay. They are the *columns* as they are; their principal *directions*; and two *kernels*, which describe a row by its likeness to other rows, in angle or in distance. For present labels it also tries a second annotator, who *notices* each true label
# with a fixed probability $c$, so that label $j$ is tagged with probability $c p_j$, whatever the others are. It judges each model by **cross-validation**: it fits on most of the rows, scores the weak labels of the rest, and repeats that until every row has been scored. Then it averages the useful models.

# %%
wlkit.course.diagram("auto")

# %% [markdown]
# Here are its recorded results under the papers' splits, with no clean label.

# %%
recorded = experiments.recorded("auto")
print("made by:", recorded.attrs["command"])
ours = recorded.query("told == 'true'").groupby(["paper", "dataset"])["average_precision"].mean()
theirs = experiments.published().query("table == 2 and metric == 'average_precision'")
best = theirs.groupby(["paper", "dataset"])["mean"].max()
beside = pd.DataFrame({"AutoLearner": ours, "best in the paper's Table 2": best}).dropna()
beside.rename(index={"nmcb": "one absent", "mime": "one present"}).round(3)

# %% [markdown]
# (rcv1subset1 appears twice, as two tasks: the NMCB paper keeps its 15 commonest labels, and the MIME paper all 101.)
#
# It is ahead on all except yeast, but this is no contest of losses. `AutoLearner` uses other features and models than the papers, and it was told the true cardinality. Could it not have learned that number?
#
# ## What weak labels cannot identify
#
# A quantity is **identifiable** if unlimited data would settle it. To show that one is not, find two worlds that differ in it and give the same data.
#
# **Exercise.** Given the label sets that a row may have, and their probabilities, compute exactly how often each label is named as present. If half of the rows are {A} and half are {A, B}, A is named with probability $0.5 + 0.5 / 2 = 0.75$.


# %% tags=["exercise"]
def tag_chances(sets, chances):
    """`sets` is an array of 0 and 1 with a row for each set. Give a probability for each label."""
    return ...


wlkit.check("tag_chances", tag_chances)


# %% tags=["solution"]
# @title Solution
def tag_chances(sets, chances):
    return chances @ (sets / sets.sum(axis=1, keepdims=True))


# %%
worlds = {
    "always one label": (np.eye(3), np.full(3, 1 / 3)),
    "always two labels": (1 - np.eye(3), np.full(3, 1 / 3)),
    "A alone, or B with C": (np.array([[1, 0, 0], [0, 1, 1]]), np.array([0.4, 0.6])),
}
laws = pd.DataFrame(
    [[*(odds @ sets), *(odds @ normalize(sets, "l1"))] for sets, odds in worlds.values()],
    list(worlds),
    pd.MultiIndex.from_product([["is true", "is named as present"], list("ABC")]),
)
laws.round(2)

# %% [markdown]
# The first two worlds give the same tags, so no amount of data tells them apart. Yet the lowest Hamming loss comes from "no" to every label in one, and "yes" to every label in the other. **The number of labels
# must come from outside.** The third world shows that even the order can be lost: A is the least likely label, and the most often named, because it never shares.
#
# **Predict, then run.** Tell `AutoLearner` half or twice the true cardinality. Which suffers more, the ranking or the yes/no answers?

# %%
sweep = recorded.query("dataset in ['scene', 'yeast'] and split < 3 and told != 'nothing'")
sweep = sweep.pivot_table(["average_precision", "hamming_loss"], ["paper", "dataset"], "told")
sweep = sweep.reindex(columns=["half", "true", "twice"], level="told")
sweep.rename(index={"nmcb": "one absent", "mime": "one present"}).round(3)

# %% [markdown]
# The answers. (One cell is empty: a cardinality below the one present tag of each row is impossible, and is refused.) The ranking moves by less than 0.02, while twice the true count makes the Hamming loss far worse. Lesson 14 estimates the cardinality from a small audit.
#
# ## Biased tagging
#
# Our annotator chooses uniformly. People do not: they name the dog and overlook the sofa. Let the digits 0 to 4 be ten times as attractive as the others.
#
# **Predict, then run.** What happens to the digits 5 to 9?

# %%
tastes = {"uniform": None, "biased": [10] * 5 + [1] * 5}
found = []
for seed in range(3):
    train, test = digits.split(random_state=seed)
    for taste, weights in tastes.items():
        weak = wlkit.labels.single_positive(train.Y, weights=weights, random_state=seed)
        model = wlkit.Likelihood(network="mlp", cardinality=train.cardinality, epochs=20)
        answers = model.set_params(random_state=seed).fit(train.X, weak).predict(test.X)
        found.append(((answers * test.Y).sum() / test.Y.sum()).rename(taste))
recall = pd.DataFrame(found).groupby(level=0, sort=False).mean().T
plots.bars(recall, "share of its strips found", x="digit")

# %% [markdown]
# The model takes "seldom named" for "seldom there", and misses many more of the overlooked digits. Held-out tags have the same bias, so cross-validation cannot warn you. Only a sample that is labelled in full can. This is the unknown rate of positive-unlabelled learning (lesson 05), and lesson 15 measures it.
#
# ## Spending a labelling budget
#
# Say that confirming one absent label takes an annotator 1 second, naming one present label 3 seconds, and checking all ten labels 10 seconds. These prices are made up; measure your own.
#
# **Predict, then run.** You have 3,000 seconds. Many rows with little, or few rows with everything?

# %%
SECONDS, PRICES = 3000, {"one absent": 1, "one present": 3, "all ten": 10}
labellers = {"one absent": wlkit.labels.complementary, "one present": wlkit.labels.single_positive}
pool, bought = wlkit.datasets.digits(4000), []
shared = {"network": "linear", "lr": 0.01, "weight_decay": 0.0001, "validation_fraction": 0}
for seed in range(3):
    train, test = pool.split(1000, random_state=seed)
    for kind, price in PRICES.items():
        rows = train.take(np.arange(SECONDS // price))
        if kind in labellers:
            model, known = wlkit.Likelihood(), labellers[kind](rows.Y, random_state=seed)
        else:
            model, known = wlkit.Supervised(), wlkit.labels.full(rows.Y)
        model.set_params(batch_size=len(rows) // 10, epochs=30, random_state=seed, **shared)
        scores = model.fit(rows.X, known).decision_function(test.X)
        precision = wlkit.metrics.average_precision(test.Y, scores)
        bought.append({"method": f"{kind}: {len(rows):,} rows", "average_precision": precision})
bought = pd.DataFrame(bought)
plots.comparison(bought)

# %% [markdown]
# At these prices one present label a row is the best buy, by a little, and one absent label the worst. An absent label only rules out one answer in ten, so it has to be very cheap indeed. Whatever you train on, keep a little of the budget for full rows, to measure the cardinality and the bias.
#
# ## Where it fails
#
# - The model of the annotator is an assumption, and real annotators are biased.
# - The probabilities are only as good as `cardinality`. Use them to rank, and check any threshold by an audit.
# - A penalty chosen from absent labels is a noisy choice. Averaging steadies it, but cannot add information.
#
# ## Summary
#
# - Write down how the tag arose, and the loss follows, for any mixture of tags.
# - Cross the loss with the features before giving either the credit.
# - Weak labels usually give the order of a row's labels. They do not give their number, or reveal their own bias.
#
# ## Check yourself

# %%
wlkit.course.quiz("12")

# %% [markdown]
# ## More exercises
#
# 1. Show that when every $p_k$ is small, the loss for a present label is nearly the softmax cross-entropy of the logits.
# 2. Do the first two worlds also give the same *absent* tags?
# 3. If you knew each label's attractiveness $w_j$, how would you change the likelihood? Try it in a subclass of `wlkit.Learner`.
# 4. Keep an absent label at 1 second, and raise the other two prices in step. When does it become the best buy?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. For very negative $s$, $\text{sigmoid}(s) \approx e^s$, so $p_j / \sum_k p_k \approx e^{s_j} / \sum_k e^{s_k}$.
# 2. Yes. By symmetry each label is named with probability 1/3 in both.
# 3. The probability of tag $j$ becomes $w_j p_j / \sum_k w_k p_k$, so add $\ln w_j$ to $\ln p_j$ before the softmax. Full marks for keeping the term for the cardinality, and for measuring the recall of the digits 5 to 9 again. The repair is partial, since the formula is approximate when a row's label set is uncertain.
# 4. Look for a sweep over the prices, with several seeds. A rough check: among ten labels of which two are true, a present tag narrows the choice by $\ln(10 / 2)$ and an absent one by $\ln(10 / 8)$, a seventh as much. So expect a present label to have to cost several times its 3 seconds.
#
# </details>
#
# ## Further reading
#
# - Kiryo and others (2017), [Positive-Unlabeled Learning with Non-Negative Risk Estimator](https://arxiv.org/abs/1703.00593), also needs one number from outside: the share of true positives.
# - Yu and others (2018), [Learning with Biased Complementary Labels](https://arxiv.org/abs/1711.09535), models the annotator when each example has one class.
# - Wang and others (2023), [CLImage](https://arxiv.org/abs/2305.08295), asked people for absent labels, and found them both biased and sometimes wrong.
