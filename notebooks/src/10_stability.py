# %% [markdown]
# # 10 · Stability
#
# **If no single example can change what a learner learns, can it still overfit?**
#
# | | |
# |---|---|
# | You will | compute NMCB's bound, see when it says nothing, and measure stability |
# | You need | lessons 02 and 04, and lesson 06's entropy |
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
# Lessons 08 and 09 limited what a *class* can express. The NMCB paper takes another road, and limits how much the *learner* reacts to its data. We train on 200 points of the circles, replace just one of them, and
# train again with the same seed. How much do the predictions move?

# %%
import numpy as np
import pandas as pd

from wlkit import experiments, plots, theory

data = wlkit.datasets.circles(3000)
weak = wlkit.labels.complementary(data.Y, random_state=0).to_numpy()

shared = {"network": "mlp", "validation_fraction": 0, "random_state": 0}
learners = {
    "GDF, gentle": wlkit.GDF(hidden=(100, 100, 100), lr=0.1, **shared),
    "GDF, memorising": wlkit.GDF(
        hidden=(64, 64, 64), optimizer="adam", weight_decay=0, epochs=600, **shared
    ),
}


def answers(model, rows):
    return model.fit(data.X[rows], weak[rows]).decision_function(data.X[2000:]).argmax(axis=1)


changes = []
for name, model in learners.items():
    for start in range(0, 2000, 400):  # five separate samples
        sample = np.arange(start, start + 200)
        neighbour = np.r_[start + 200, sample[1:]]  # the first point is replaced
        share = np.mean(answers(model, sample) != answers(model, neighbour))
        changes.append({"method": name, "share of test answers that change": share})
changes = pd.DataFrame(changes)
plots.comparison(changes, "share of test answers that change")

# %% [markdown]
# These are lesson 04's first two settings, and here each dot is one sample. One point in 200 changes a few of the gentle learner's answers, and several times as many of the memorising learner's. A learner that one point can sway is fitting each point on its own, and so its training loss says little about new points. The theorem turns that thought into a number.
#
# ## The theorem, as the paper states it
#
# Write $f_D$ for the model trained on the sample $D$, and $L(f, z)$ for its loss on an example $z$ with its complementary label.
#
# > **Definition 1.** A learner has **uniform stability** $\xi$ if replacing any one example of any sample $D$, to give $D'$, changes its loss on any example $z$ by at most $\xi$.
#
# $$\left| L(f_D, z) - L(f_{D'}, z) \right| \le \xi$$
#
# **This ξ is not MIME's.** That one was a probability of a wrong label. This one is a change in a loss, and can be far above 1. In code they are `unreliability` and `stability`.
#
# The **gap** is a model's expected loss on new examples minus its mean loss on its $n$ training examples. A loss of 0.3 in training and 2.0 on new examples is a gap of 1.7, which is overfitting.
#
# > **Theorem 1.** If the learner has uniform stability $\xi$ and the loss is at most $M$, then with probability at least $1 - \delta$
#
# $$\text{gap} \le \xi + (2n\xi + M) \sqrt{\frac{\ln(1 / \delta)}{2n}}$$
#
# The paper **clips** probabilities, keeping them $10^{-6}$ away from 0 and 1. Each of the $K$ labels then adds at most $\ln 10^6$ to the GDF loss and 1 to the consistency term, so $M = K (\ln 10^6 + 1)$.
#
# Take $n = 1000$, $\xi = 0.001$, $M = 44$ (which is three labels) and $\delta = 0.05$. The root is $\sqrt{3.0 / 2000} = 0.039$, so the gap is at most $0.001 + (2 + 44) \times 0.039 = 1.8$.
#
# ## The proof in three steps

# %%
wlkit.course.diagram("stability")

# %% [markdown]
# **1. On average, the gap is at most ξ.** Take a training example $z$, and swap it with a fresh one. The model trained after the swap has never seen $z$, so its loss on $z$ is, on average, a *test* loss. The model trained before the
# swap gives a *training* loss on $z$. By stability the two differ by at most $\xi$.
#
# **2. One example moves the gap by little.** Replace one example. The expected loss moves by at most $\xi$. In the training mean, $n - 1$ terms move by at most $\xi$ each, and the replaced one by at most $M$. So the gap moves by at
# most $b = 2\xi + M/n$.
#
# **3. So the gap stays near its average.** This is **McDiarmid's inequality**: if no one of $n$ independent inputs can move a function by more than $b$, the function exceeds its mean by more than
#
# $$b \sqrt{n \ln(1 / \delta) / 2}$$
#
# with probability at most $\delta$. Many small independent pushes mostly cancel. Put in $b$ from step 2, and move a factor of $n$ out of the root:
#
# $$(2\xi + M / n) \sqrt{n \ln(1 / \delta) / 2} = (2n\xi + M) \sqrt{\frac{\ln(1 / \delta)}{2n}}$$
#
# Add the average from step 1, and you have the theorem.
#
# To see what the condition buys, take 100 random numbers between 0 and 1. No one of them can move their mean by more than $1/100$. A statistic that listens only to the first number has no such limit.

# %%
numbers = np.random.default_rng(0).random((20_000, 100))
margin = (1 / 100) * np.sqrt(100 * np.log(1 / 0.05) / 2)
statistics = {"the mean of 100": numbers.mean(axis=1), "the first of 100": numbers[:, 0]}
plots.concentration(statistics, margin)

# %% [markdown]
# The mean is well within its allowance of 5%. The other statistic is not, however many numbers we draw.
#
# **Exercise.** Write the bound.


# %% tags=["exercise"]
def gap_bound(n, xi, M, delta):
    return ...


wlkit.check("gap_bound", gap_bound)


# %% tags=["solution"]
# @title Solution
def gap_bound(n, xi, M, delta):
    return xi + (2 * n * xi + M) * np.sqrt(np.log(1 / delta) / (2 * n))


# %% [markdown]
# ## When does it say anything?
#
# With more examples each should matter less, so suppose that $\xi = n^{-r}$ for some rate $r$.
#
# **Exercise, on paper.** The bound tends to 0 only if $r$ is above which value?

# %% tags=["exercise"]
critical_rate = ...

wlkit.check("critical_rate", critical_rate)

# %% tags=["solution"]
# @title Solution
# The term 2nξ √(1/2n) is proportional to n^(1/2 - r).
critical_rate = 1 / 2

# %% [markdown]
# **Predict, then drag.** The figure draws the bound against $n$. What will it do at your critical rate, and below it?

# %%
wlkit.widgets.stability_explorer()

# %% [markdown]
# At a high rate the bound falls. At a low one it may fall at first, but in the end it *grows* without limit, and at your critical rate it levels off. In the grey region it is **vacuous**: a loss between 0 and $M$ cannot have a gap above $M$ anyway. So the theorem rests
# on the rate of $\xi$. The paper assumes only that some $\xi$ exists, and does not say that it falls with $n$. A fixed $\xi$ is the rate 0, at which the bound grows.
#
# Being under $M$ is a low bar. Take a problem of the size of lesson 07's safety reports, tmc2007, with 22 labels and 28,596 examples. Suppose that each example has two labels, fixed by $x$, and that all labels are equally common.
#
# If a target is 0 with probability $q$, the lowest cross-entropy for it is the entropy of $(q, 1 - q)$. To a model that knows nothing, each of the $K$ labels is the absent one with probability $1/K$. To one that knows everything, two labels never are, and the rest have $q = 1/(K - 2)$.
#
# **Predict, then run.** How does the bound for a *perfectly* stable learner compare with all that there is to learn?

# %%
K = 22
knows_nothing = K * theory.entropy([1 / K, 1 - 1 / K])  # the GDF loss of the best constant
knows_all = (K - 2) * theory.entropy([1 / (K - 2), 1 - 1 / (K - 2)])  # and of the best model
ideal = theory.stability_bound(
    n=28_596, stability=0, loss_bound=theory.loss_bound(labels=K), delta=0.05
)
print(f"loss of the best constant {knows_nothing:.3f}, of the best model {knows_all:.3f}")
print(
    f"all that there is to learn {knows_nothing - knows_all:.3f}; the bound at ξ = 0 is {ideal:.3f}"
)

# %% [markdown]
# The bound is over twenty times the whole distance between knowing nothing and knowing everything. It would take some 17 million examples to close that.
#
# ## Measuring stability
#
# We cannot try every sample and every replacement. But any change that we do see is a **lower estimate** of $\xi$. `stability_study` replaces a few examples, one at a time, and takes the largest change in loss at any point. It uses the
# GDF loss for every method, since NMCB's consistency term depends on a random partner. The theorem holds for any bounded loss.

# %%
live = experiments.stability_study(learners, data, sizes=[200], seeds=range(3), replacements=1)
experiments.summary(live, "stability", "gap")

# %% [markdown]
# The unstable learner is the one with the large gap, as the theorem suggests. Now the question that matters for NMCB. A recorded run has five seeds and three replacements, with and without mixup, for a linear model and for those two networks. "Repaired"
# is as in lesson 04: no correlation layer, and $\beta = 5$.
#
# **Predict, then run.** Will mixup make the memorising network more stable? Will it shrink the gap?

# %%
recorded = experiments.recorded("stability")
print("made by:", recorded.attrs["command"])
names = {"paper": "gentle", "memorisation": "memorising", "NMCB, fixed target": "NMCB, repaired"}
recorded = recorded.replace(names)
plots.curves(recorded[recorded["regime"] == "memorising"], "stability", "gap", x="n", log_x=True)

# %% [markdown]
# Both, on average. NMCB has a smaller gap than GDF at every size and is somewhat more stable, and the repair goes further. This supports the paper's view of mixup as a regulariser,
# though the seeds' ranges overlap, and in lesson 04 plain NMCB was no more accurate than GDF. (A $\xi$ near 28 is $2 \ln 10^6$:
# two labels going from one end of the clipping to the other.)
#
# Finally we put the measured values into the theorem. They are lower estimates, so the true bounds are higher still. We measured the GDF loss alone, so here $M = K \ln 10^6$.

# %%
means = (
    recorded.groupby(["regime", "method", "n"], sort=False)[["stability", "gap"]]
    .mean()
    .reset_index()
)
M = theory.loss_bound(labels=3, beta=0)
means["bound"] = [
    theory.stability_bound(n=n, stability=xi, loss_bound=M, delta=0.05)
    for n, xi in zip(means["n"], means["stability"], strict=True)
]
print(f"M = {M:.1f}")
table = means.pivot_table(index=["regime", "method"], columns="n", sort=False)
table.round(2)

# %% [markdown]
# For the memorising network the bound is over ten times $M$, and so vacuous. For the others it can be under $M$, but it is always over fifty times the measured gap. Now read along the rows. The linear model's $\xi$ falls
# steadily. The gentle network's drops by 200 examples and then stalls, so its bound grows again. The memorising network's falls about enough to hold its bound level, and no more. The most stable of all is the linear model, which cannot separate circles.
#
# ## Where it fails
#
# - The gap is in the loss on *complementary* labels. A small gap says nothing about errors on the true labels. A learner that ignores its data has $\xi = 0$.
# - The theorem uses nothing about mixup. It holds for GDF word for word, so it favours NMCB only if mixup lowers $\xi$. The paper does not show that; our measurements suggest it.
# - A measured $\xi$ can show that the bound is vacuous. It can never show that the bound is small.
#
# ## Summary
#
# - Stability limits how far one example can move the loss, and McDiarmid's inequality turns that into a bound on the gap.
# - The bound shrinks only if $\xi$ falls fast enough as $n$ grows, and at practical sizes it is far above the gap.
# - As a diagnostic the idea works: the learners that one example can sway are those that overfit.
#
# ## Check yourself

# %%
wlkit.course.quiz("10")

# %% [markdown]
# ## More exercises
#
# 1. A learner outputs the mean of $n$ numbers between 0 and 1, and its loss is the absolute error. Find $\xi$ and $M$, and the bound at $n = 10000$ and $\delta = 0.05$.
# 2. The paper's $M$ allows $K$ for the consistency term. What should it be when $\beta = 5$? And what goes wrong if the correlation layer has no sigmoid? Try $W = 3I$, $\hat{y}' = (1, 1, 0)$ and every probability 0.5.
# 3. Clipping at $10^{-2}$ would make $M$ about three times smaller. What would it cost, for a problem with 1,000 labels? (Lesson 02 has GDF's optimum.)
# 4. Measure the stability of the memorising learner at weight decays from 0 to 0.01. Does the measured $\xi$ rank them in the same order as their test accuracy?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. One number moves the mean by at most $1/n$, and the error by no more, so $\xi = 1/n$ and $M = 1$. The bound is $0.0001 + 3 \sqrt{\ln 20 / 20000} = 0.037$. This is the kind of learner for which the theorem is useful.
# 2. It should be $\beta K$, so $M = K (\ln 10^6 + 5)$. With no sigmoid the target is $(3, 3, 0)$, and the term is $2.5^2 + 2.5^2 + 0.5^2 = 12.75$, above $K = 3$. Neither affects the paper's own runs: it has $\beta = 1$, and its released code has the sigmoid.
# 3. GDF's best probabilities would be about 0.999 for absent labels and 1 for present ones. Clipping at 0.99 makes them equal, so the loss could no longer tell them apart.
# 4. Look for `stability_study` over at least three seeds, with the test accuracy beside it. Over this range, expect $\xi$ to fall as the decay grows, and accuracy to rise, most of all at the end. The best answers go further, and note that the orders cannot agree for ever: the most stable learner is one that has stopped learning.
#
# </details>
#
# ## Further reading
#
# - Gao, Meng, Xu and Zhang, [the NMCB paper](https://ieeexplore.ieee.org/document/11222868), has this bound as its Theorem 1.
# - Bousquet and Elisseeff (2002), [Stability and Generalization](https://jmlr.org/papers/v2/bousquet02a.html), is the source of uniform stability and of this proof.
# - Hardt, Recht and Singer (2016), [Train faster, generalize better](https://proceedings.mlr.press/v48/hardt16.html), bounds the stability of gradient descent by the number of its steps.
