# %% [markdown]
# # 02 · Complementary labels
#
# **Told only "this strip has no 4", thousands of times over, can a model learn to read?**
#
# | | |
# |---|---|
# | You will | write the GDF loss, work out what it learns, and recognise memorisation |
# | You need | lesson 01, and lesson 00's refresher |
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
# ## Using only what we know
#
# It is easier to confirm that one label is absent than to list those that are present: "is this page about programming? No." Such a fact is a **complementary label**.
#
# *delicious* is a set of bookmarked web pages, each described by the words that it uses (Tsoumakas, Katakis and Vlahavas, 2008). We keep its 15 commonest tags, of which a page has about four. It downloads once; offline, made-up pages with 14 tags stand in.
#
# The **negative-only loss** trains on the one known fact and nothing else: push the absent label's probability $p$ down, with the loss $-\ln(1 - p)$. In wlkit a method is a class with a `loss`. This one borrows its settings, a linear model and SGD, from the method that we build below. In the code, `self.network_` is the model, and `loss` returns named terms, which are added up. Since $1 - p = \text{sigmoid}(-s)$, $\ln(1 - p)$ is `F.logsigmoid(-logits)`. And `validation_fraction=0` holds out no rows.
#
# **Predict, then run.** What will this model say of a new page?

# %%
import pandas as pd
import torch
import torch.nn.functional as F

from wlkit import experiments, labels, losses, plots


class OnlyTheFact(wlkit.GDF):
    def loss(self, batch):
        logits = self.network_(batch.x)  # batch.absent is 1 at the absent label, and 0 elsewhere
        return {"absent": -(batch.absent * F.logsigmoid(-logits)).sum(dim=1).mean()}


pages = wlkit.datasets.load("delicious", fallback="pages").most_frequent(15)
print(pages)
brief = {"epochs": 20, "lr": 0.03, "validation_fraction": 0}
careful = OnlyTheFact(random_state=0, **brief)
careful.fit(pages.X, labels.complementary(pages.Y, random_state=0))
yeses = (careful.decision_function(pages.X) > 0).mean()  # a logit above 0 is a p above 0.5
print(f"it says yes to {yeses:.1%} of the tags; {pages.Y.to_numpy().mean():.1%} are true")

# %% [markdown]
# It says no to everything. Every target that it ever saw was 0, so "nothing is ever present" fits perfectly. Something must push *up*, and we have no fact to push with.
#
# The cure in this lesson sounds worse than the disease: pretend that every label not ruled out is present. That is called GDF. Here are the two, by how well they rank. The floor now ranks first the labels that are least often named as absent.

# %%
models = {
    "LabelFrequency": wlkit.LabelFrequency(),
    "only the fact": OnlyTheFact(**brief),
    "GDF": wlkit.GDF(**brief),
    "Supervised": wlkit.Supervised(network="linear", lr=0.01, batch_size=256, epochs=5),
}
on_pages = experiments.compare(models, pages, kind="absent", seeds=range(3))
plots.comparison(on_pages, "average_precision", "mean_average_precision")

# %% [markdown]
# GDF is better on both measures, though it stays well short of full labels. To see why it works we go back to the digit strips, whose labels you can check by eye.

# %%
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

# %%
wlkit.course.diagram("gdf")

# %% [markdown]
# A network $f$ gives each label a logit
# $s_j$ and a probability $p_j = \text{sigmoid}(s_j)$, and we take the binary cross-entropy against $\hat{y}$:
#
# $$L_{\text{GDF}} = -\sum_{j=1}^{K} \left[ \hat{y}_j \ln p_j + (1 - \hat{y}_j) \ln (1 - p_j) \right]$$
#
# This is the **GDF** ("gradient-descent-friendly") loss of Gao, Xu and Zhang (2023), and Eq. 2 of the NMCB
# paper. It is summed over the labels and averaged over the batch. In the diagram, the three candidates pay $-\ln 0.9$, $-\ln 0.8$ and $-\ln 0.7$, and C pays $-\ln(1 - 0.6)$. The loss is $0.11 + 0.22 + 0.36 + 0.92$, about 1.6.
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
# lowest when $p_j$ is the mean of label $j$'s targets over them (lesson 00). That target is 0 when $j$ is the label
# named, and 1 otherwise:
#
# $$p_j = 0 \cdot P(\bar{y} = j \mid x) + 1 \cdot P(\bar{y} \ne j \mid x) = 1 - P(\bar{y} = j \mid x)$$
#
# A present label is never named, so it gets $p_j = 1$. An absent label is named now and then, so it gets a
# little less. If it is named for one such strip in five, it gets 0.8. The false targets have squeezed every probability towards 1, but have left the present labels on top.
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
# That is all a training loop needs. Here is a linear model in plain PyTorch. With *momentum*, each step keeps nine tenths of the one before.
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
# Almost all of them, so a threshold of 0.5 would say that every strip holds every digit. (The present labels fall short of their ideal 1, since a linear model with weight decay gets only part of the way.) Yet the small gap
# between the two means is enough to rank well. **With GDF, trust the order and not the probabilities.**
#
# ## The library's version
#
# `wlkit.GDF` is that loop with the NMCB paper's settings, as a scikit-learn estimator. Its `predict` does not
# use 0.5. It says yes to the scores that are at least four fifths of the way from their row's lowest to its highest, or, if you give a `cardinality`, to that many
# labels a row on average.
#
# ## Three more principled losses
#
# GDF trains on targets that it knows to be mostly false. Three rivals, which the NMCB paper compares with, try to avoid that.

# %%
wlkit.course.diagram("corrections")

# %% [markdown]
# **CCMN** (Xie and Huang) sees the candidates as true labels with noise added: an absent label is wrongly left as a candidate with some probability $\rho$. It has no sigmoid, and pulls a score towards +1 or −1. So let $\ell_+ = (1 - s)^2$ be a score's loss if its label is present, and $\ell_- = (1 + s)^2$ if it is absent. A candidate pays $\ell_+$, and the named label pays
#
# $$\tilde{\ell} = \frac{\ell_- - \rho \ell_+}{1 - \rho}$$
#
# A present label is always a candidate, so it pays $\ell_+$, as it should. An absent one pays on average $\rho \ell_+ + (1 - \rho) \tilde{\ell} = \ell_-$, again as it should. A loss that is right on average is called **unbiased**. With four absent labels to choose from, $\rho = 3/4$, and $\tilde{\ell} = 4 \ell_- - 3 \ell_+$: the one time that the label is named makes up for the three times that it was not.
#
# With $m$ of the $K$ labels present, $\rho = 1 - 1/(K - m)$. So it depends on the cardinality, which `wlkit.CCMN` takes as 1 unless told. The NMCB paper does not say which form of CCMN it used, so this one is our reading.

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
# the correction buys little in ranking here.
#
# **MAE** (mean absolute error) supposes that any non-empty set of candidates is equally likely to be the truth. A given candidate is then present with some probability $a$. Its error is $1 - p_j$ if it is present and $p_j$ if not, so the error to expect is
#
# $$L_{\text{MAE}} = p_{\bar{y}} + \sum_{j \ne \bar{y}} \left[ a (1 - p_j) + (1 - a) p_j \right]$$
#
# Nine candidates have 511 non-empty sets, of which 256 hold a given one. So $a = 0.501$, and a candidate's slope, $1 - 2a$, is only $-0.002$. The named label's slope is 1. That is very nearly the negative-only loss with which we began.
#
# **L-UW** (Gao and Zhang, 2021; the name stands for its loss without weights) predicts which label will be *named*. In our reading for several labels, that chance is $q_j = \text{sigmoid}(1 - p_j)$, and
#
# $$L_{\text{L-UW}} = -\ln q_{\bar{y}} - \sum_{j \ne \bar{y}} \ln(1 - q_j)$$
#
# As $p_j$ goes from 1 to 0, $q_j$ goes only from 0.5 to 0.73. Its mean target is about 0.1, which it can never reach. So every $p_j$ is driven towards 1, where the sigmoid is flat and learning stalls.

# %%
others = experiments.compare(
    {"MAE": wlkit.MAE(), "L-UW": wlkit.LUW()}, data, kind="absent", seeds=range(3)
)
experiments.summary(pd.concat([results, others]))

# %% [markdown]
# Both stay far behind GDF, and L-UW is even below the floor. A loss can be well motivated and still give its gradient little to follow, which is why GDF calls itself friendly to gradient descent.
#
# ## Where it fails: memorisation
#
# The argument above needed *many strips that look alike*. A large network can tell every training strip from
# every other. It can then learn that this very strip "has no 4" and has everything else: a perfect fit to
# targets that are mostly false.
#
# **Predict, then run.** We give GDF a hidden layer (`"mlp"`, a multi-layer perceptron). We take away the weight decay, and the usual drops in the learning rate. What will the training loss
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
# very little, and the decline is faint. Even so, choosing the epoch by those rows, as `fit` does by default, is a first defence:

# %%
rows = followed[followed["method"] == "GDF, large network"]
choices = pd.concat(
    [
        rows[rows["epoch"] == 120].assign(choice="the last epoch"),
        rows[rows["kept"]].assign(choice="chosen by weak labels"),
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
# ## Check yourself

# %%
wlkit.course.quiz("02")

# %% [markdown]
# ## More exercises
#
# 1. With $K$ labels of which $m$ are present, how large is the gap between the best $p_j$ of a present label and of an absent one? What does that say about a problem with 1,000 labels?
# 2. CCMN's $\tilde{\ell}$ is unbiased, but it can be negative. Find it for $\rho = 3/4$ at $s = -2$. What might a large network do with that?
# 3. Pass `per_row=3` to `experiments.compare`. How many absent labels a row are worth one present label, given to `wlkit.AN(network="linear")`?
# 4. Pass `weights={"0": 5}`, so that the annotator often says "has no 0". Use the formula for the optimum to predict what happens to label 0, then measure it.
#
# <details><summary>Answers and marking guides</summary>
#
# 1. The gap is $1/(K - m)$. With 1,000 labels it is about 0.001, and a very large sample is needed to see it through the noise. The NMCB paper cuts its larger label sets down to the 15 commonest.
# 2. $4 \times 1 - 3 \times 9 = -23$. A network that can tell the training rows apart earns a reward for pushing each named label far down, row by row. Right on average does not mean safe from memorisation.
# 3. Expect the score to rise with each further absent label, and to need several to approach AN's. Look for a curve over `per_row`, three seeds or more, and the same network for both kinds of label: AN has a hidden layer by default, and GDF has none.
# 4. When 0 is absent it is named more often, so its $p$ falls further. When it is present it still gets 1. So the ideal order is unharmed: 0 becomes easier to learn, and the other labels, which are named less often, a little harder. Full marks for a prediction made first, and results for each label from `metrics.by_label`.
#
# </details>
#
# ## Further reading
#
# - Gao, Xu and Zhang (2023), [Unbiased Risk Estimator to Multi-Labeled Complementary Label Learning](https://doi.org/10.24963/ijcai.2023/415), introduces GDF.
# - Ishida, Niu, Hu and Sugiyama (2017), [Learning from Complementary Labels](https://arxiv.org/abs/1705.07541), began the subject, with one class for each example.
# - Xie and Huang, [CCMN: A General Framework for Learning with Class-Conditional Multi-Label Noise](https://arxiv.org/abs/2105.07338), derives the corrected loss.
# - Arpit and others (2017), [A Closer Look at Memorization in Deep Networks](https://proceedings.mlr.press/v70/arpit17a.html), shows that patterns are learned before noise.
