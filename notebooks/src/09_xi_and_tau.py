# %% [markdown]
# # 09 · The ξ and τ conditions
#
# **If the labels that we train on are partly wrong, can enough examples make up for it?**
#
# | | |
# |---|---|
# | You will | compute MIME's sample size n₀, set it beside a simulation, and find where the statements break |
# | You need | lessons 05 and 08. Lessons 04 and 07 help for the last two sections |
# | Time | 95 minutes |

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
# Here is a problem small enough to solve exactly. The input $x$ is a whole number from 0 to 49, and each label is present from some threshold
# upwards. We corrupt the labels by flipping each with probability $\xi$, and let the learner choose the thresholds that make the fewest mistakes on them. That
# learner is called **ERM**, for empirical risk minimisation. Its **risk** is its Hamming loss against the truth: the share of labels that it gets wrong.
#
# **Predict, then drag.** Here is one label, on 1,000 examples. As $\xi$ grows, will ERM's threshold drift away from the true one, or jump? At what $\xi$?

# %%
import numpy as np
import pandas as pd
from scipy.stats import binom

from wlkit import experiments, plots, theory

wlkit.widgets.noise_explorer()

# %% [markdown]
# Enough examples make up for a great deal of noise, because the true threshold stays at the bottom of the valley of mistakes. Near $\xi = 1/2$ the valley is flat, and beyond that it is a hill, so ERM jumps to one end. The MIME paper has two theorems about when learning succeeds, and both join lesson 08's count of the rules to a probability that falls exponentially.

# %%
wlkit.course.diagram("learnability")

# %% [markdown]
# ## The two conditions
#
# Write $y$ for an example's true labels, $\gamma$ for its one observed positive, and $l$ for its **pseudo-labels**: the targets that we train on, however they were made. Below, read sup as "the largest" and inf as "the smallest".
#
# The **unreliability** is the largest probability that a pseudo-label is wrong, over every possible example and label (the paper's Eq. 5):
#
# $$\xi = \sup_{x, y, j} P(l_j \ne y_j \mid x, y)$$
#
# The **sampling floor** is the smallest probability that a present label is the observed one (Eq. 6). It has nothing to do with the promotion threshold, which the paper also calls $\tau$.
#
# $$\tau = \inf_{x, y, j : y_j = 1} P(\gamma = j \mid x, y)$$
#
# Both are worst cases. (The conditioning on $x$ and $y$ is our reading of the paper's notation.) One unlucky kind of example decides them. Suppose that there are two kinds of image, and that we take the tag as the only pseudo-label:
#
# | The truth | Tagged "horse" | Tagged "person" | The likeliest wrong pseudo-label |
# |---|---|---|---|
# | a person | never | always | none |
# | a person and a horse | 0.9 | 0.1 | "no person", with probability 0.9 |
#
# Then $\tau = 0.1$ and $\xi = 0.9$, however rare the riders are.
#
# **Exercise.** Write $\xi$ for a mechanism that is given as a table.


# %% tags=["exercise"]
def worst_error(y, chance_on):
    """Arrays with a row for each possible example: its labels, and P(pseudo-label = 1) for each."""
    return ...


wlkit.check("worst_error", worst_error)


# %% tags=["solution"]
# @title Solution
def worst_error(y, chance_on):
    return np.where(y == 1, 1 - chance_on, chance_on).max()


# %% [markdown]
# **Exercise, on paper.** There are 10 labels. Examples have 2 of them on average, and at most 4. What is the largest $\tau$ that any annotator could achieve?

# %% tags=["exercise"]
largest_tau = ...

wlkit.check("largest_tau", largest_tau)

# %% tags=["solution"]
# @title Solution
# Four labels share a probability of 1, so the least of them has at most a quarter. Uniform choice attains it.
largest_tau = 1 / 4

# %% [markdown]
# The library computes both from such tables. Here are the digit strips under three annotators, with assume-negative pseudo-labels: $l_j = 1$ only for the observed label.

# %%
Y = wlkit.datasets.load("digits").Y
annotators = {"uniform": None, "seldom tags 9": {"9": 0.1}, "never tags 9": {"9": 0}}
conditions = {}
for name, weights in annotators.items():
    chosen = theory.choice_chances(Y, weights)
    conditions[name] = {"τ": theory.sampling_floor(Y, chosen), "ξ": theory.unreliability(Y, chosen)}
conditions = pd.DataFrame(conditions).T
conditions.round(3)

# %% [markdown]
# For these pseudo-labels $\xi = 1 - \tau$, since a present label is wrong exactly when it is not chosen.
#
# ## The theorems, as the paper states them
#
# Let the class have Natarajan dimension $d$. Fix a risk $\epsilon$ that counts as failure, and a probability $\delta$ of failure that we accept.
#
# > **Theorem 4.1.** Suppose that $\xi$ is below 1, and let $\theta = c \ln(2 / (1 + \xi))$. With more than $n_0$ examples, ERM's risk is below $\epsilon$ with probability at least $1 - \delta$.
# >
# > **Theorem 4.2.** Suppose that $\tau$ is above 0, and let $\theta = c \ln(2 / (2 - \tau))$. Then the same holds. The paper adds that this is so even with random pseudo-labels, or $\xi = 1$.
#
# $$n_0 = \frac{4}{\theta \epsilon} \left( d \left( \ln(4d) + 2c \ln c + \ln \frac{1}{\theta \epsilon} \right) + \ln \frac{1}{\delta} + 1 \right)$$
#
# Read $\theta$ as how fast examples expose a wrong rule. With $c = 3$ and $\xi = 0.2$ it is $3 \ln(2 / 1.2) = 1.53$, and it falls to 0 as $\xi$ rises to 1. The bound $n_0$ grows in proportion to $d$, and to $1 / (\theta \epsilon)$, apart from the logarithms.
#
# This $n_0$ is our reading. Our copy of the paper had lost some of its symbols, so we **rebuilt it from the proof**. Compare it with the published paper before you quote it.
#
# ## The proof in three pictures
#
# Call a hypothesis *bad* if its risk is at least $\epsilon$. The proof bounds the probability that some bad hypothesis **matches every pseudo-label** of the training sample. Remember those words.
#
# **1. The second sample.** True risk involves infinitely many points. So imagine a second sample of the same size. A bad $h$ will probably be wrong on at least a share
# $\epsilon / 2$ of it, since its mistakes there average at least $\epsilon$. With enough examples that happens at least half of the time. So the picture below has at least half the probability of a failure, and we can bound its probability and double it.
#
# Each dot is one label of one example, and a cross is a mistake against the truth. A cross in the top row would go unnoticed if its pseudo-label were wrong too. Here we draw none.

# %%
first = np.zeros(30, dtype=bool)
second = np.isin(np.arange(30), [2, 7, 11, 18, 19, 26])
plots.two_samples(
    {"h looks perfect in training, and is found out in the second sample": (first, second)}
)

# %% [markdown]
# **2. The swaps.** Both samples come from the same source, so swapping an example of one with its partner in the other changes no probability. The paper tosses a coin for each
# *column*, as if the labels of one example were independent; exercise 3 returns to that. A swap tends to move mistakes into the training sample. There a mistake exposes $h$, unless that pseudo-label is wrong too and so hides it. This is the only place where $\xi$ enters the proof.
#
# **Predict, then swap.** $h$ makes six mistakes, and $\xi = 0.4$. In what share of the swaps will none of them be exposed? Swap once a few times, then a thousand times, and then drag $\xi$.

# %%
wlkit.widgets.swap_explorer()

# %% [markdown]
# The tally settles near 0.118, which is $0.7^6$. At $\xi = 0$ it falls to 1 in 64, and at $\xi = 1$ nothing is ever exposed.
#
# For $h$ still to match every pseudo-label, each of its mistakes must either stay below (probability $1/2$), or move up and be hidden by a pseudo-label that is wrong too (probability at most
# $\xi / 2$). Together that is at most $(1 + \xi) / 2$ for each mistake. The $n$ examples have $nc$ labels, so there are at least $nc\epsilon / 2$ mistakes. Multiply their probabilities, and write $a^b$ as $e^{b \ln a}$:
#
# $$\left( \frac{1 + \xi}{2} \right)^{nc\epsilon / 2} = e^{-n \theta \epsilon / 2}$$
#
# That is where $\theta$ comes from. For Theorem 4.2 a mistake is exposed with probability $\tau$, so $1 - \tau$ takes the place of $\xi$. The factor $c$ counts an example's labels as if each were swapped
# on its own. They move together, so we find that factor unjustified (exercise 3 at the end).
#
# **3. The union bound.** That was one hypothesis. The probability that *any* does it is at most the sum of their probabilities. And only their labellings of the $2n$ points matter, of which
# lesson 08 allows $(2n)^d c^{2cd}$. With the factor of 2 from step 1, the probability of failure is at most
#
# $$B(n) = 2 \cdot (2n)^d c^{2cd} \cdot e^{-n \theta \epsilon / 2}$$

# %%
setting = {"labels": 3, "dimension": 3, "epsilon": 0.05, "unreliability": 0.2}
n = np.arange(1, 2500, 10)
log_each = -n * theory.theta1(labels=3, unreliability=0.2) * 0.05 / 2
log_bound = np.array([theory.log_failure_bound(n=m, **setting) for m in n])
print(f"B(n) is under δ from n = {theory.smallest_sample_size(delta=0.05, **setting):,}")
print(f"the closed form gives n₀ = {theory.sample_complexity(delta=0.05, **setting):,.0f}")
plots.union_bound(n, log_bound - log_each, log_each, delta=0.05)

# %% [markdown]
# A polynomial races an exponential, and loses. To solve $B(n) \le \delta$ in closed form, take logarithms:
#
# $$n \theta \epsilon / 2 \ge d \ln(2n) + 2cd \ln c + \ln(2 / \delta)$$
#
# The trouble is the $\ln n$ on the right. A logarithm lies under each of its tangent lines, so the proof puts a tangent in its place, one with $d \ln n \le n \theta \epsilon / 4 + d \ln(4d / (\theta \epsilon)) - d$. Both sides are then linear in $n$. Collecting terms, and rounding the constants up, gives $n_0$, somewhat beyond the crossing.
#
# **Exercise.** Write $n_0$, from the statement of the theorems.


# %% tags=["exercise"]
def n_zero(theta, c, d, epsilon, delta):
    """Do not round the result."""
    return ...


wlkit.check("n_zero", n_zero)


# %% tags=["solution"]
# @title Solution
def n_zero(theta, c, d, epsilon, delta):
    per_dimension = np.log(4 * d) + 2 * c * np.log(c) + np.log(1 / (theta * epsilon))
    return 4 / (theta * epsilon) * (d * per_dimension + np.log(1 / delta) + 1)


# %% [markdown]
# ## Testing it
#
# We now give each of $c$ labels a threshold. Then $d = c$, and we can measure the real need: the $n$ at which at most a share $\delta$ of 400 trials fail. In the first panel every label is flipped with probability $\xi$, as above, and ERM breaks ties in the worst way. In the second,
# the learner sees one positive for each example, and puts each threshold at the lowest $x$ at which it has seen that label. (That learner is not ERM; we try ERM later.) The black points are medians of three seeds, recorded by
# `python benchmarks/needs.py`. The dashed lines are bounds of ours, explained below.
#
# **Predict, then drag.** Will the real need be half of $n_0$? A tenth? Will it ever be *more*?

# %%
wlkit.widgets.sample_complexity_explorer()

# %% [markdown]
# With little noise, $n_0$ is tens of times the need, which is usual for a bound that must cover every class and every distribution. Halving $\epsilon$ about doubles $n_0$, $\delta$ hardly changes it, and more labels raise it though they do not raise the need in the first panel. But between $\xi = 0.4$ and $1/2$ the need passes $n_0$: that is a warning and not yet a refutation, since this toy has no observed positive.
#
# ### A label that is seldom sampled
#
# The thresholds are now 0, 15 and 30, so the first label is always present. Each of the others, when present, is the observed one with probability $\tau$, and otherwise the first is. The learner puts each threshold at the lowest positive that it has seen.
#
# **Predict, then drag.** If $\tau$ becomes ten times smaller, how many more examples are needed? And at $\tau = 0$?

# %%
wlkit.widgets.sampling_explorer()

# %% [markdown]
# As the observed positives thin out, the lowest of them lies further from the true threshold. A small $\tau$ only delays learning: the need and the bound both grow about like $1/\tau$. At $\tau = 0$ the learner sees the same data wherever that threshold lies, so no method could find it, and the paper's condition is really needed.
#
# ## Where the statements claim more than the proofs give
#
# These gaps are in the theorems' wording. They do not show that MIME works badly.
#
# ### 1. ξ near ½
#
# The proof is about hypotheses that match *every* pseudo-label. The theorem is about ERM. Under noise usually no hypothesis matches them all, not even the truth, and the proof then says nothing of which one ERM picks.
#
# The smallest example has one input, with $y = (1, 0)$, and two hypotheses, $(1, 0)$ and $(1, 1)$. So $c = 2$ and $d = 1$. The first label is observed, and the second pseudo-label is flipped with probability $\xi$. ERM is a
# majority vote, and if the vote is wrong its risk is 0.5. We take $\epsilon = 0.25$, $\delta = 0.05$, and the first odd $n$ above $n_0$. The vote fails if more than half of the $n$ labels are flipped, and `binom.sf` gives the exact probability of that.

# %%
votes = {}
for xi in (0.1, 0.4, 0.44, 0.45, 0.49, 0.5, 0.6):
    n0 = theory.sample_complexity(labels=2, dimension=1, epsilon=0.25, delta=0.05, unreliability=xi)
    n = (int(n0) + 1) | 1  # setting the last bit makes it odd
    votes[xi] = {"n": n, "chance that ERM fails": binom.sf(n // 2, n, xi)}
votes = pd.DataFrame.from_dict(votes, orient="index").rename_axis("ξ")
votes.round(3)

# %% [markdown]
# The theorem promises at most 0.05 in every row. With our rebuilt $n_0$ that fails from $\xi = 0.45$. Above $1/2$ it fails for *any* $n_0$, since the vote converges to the wrong answer, as in this lesson's first figure.
#
# Two statements that do hold, for a finite class of $N$ hypotheses and independent examples. They are ours, and not the paper's.
#
# | | Enough examples | In `wlkit.theory` |
# |---|---|---|
# | No bad hypothesis matches every pseudo-label | $\ln(N / \delta) / (\epsilon (1 - \xi))$ | `our_consistent_size` |
# | ERM succeeds, if the truth is in the class and $\xi$ is below $1/2$ | $\ln(N / \delta) / (\epsilon (1 - 2 \sqrt{\xi (1 - \xi)}))$ | `our_erm_size` |
#
# The second is the classical bound for label noise, and the dashed line in the first panel under “Testing it”. It goes to infinity at $1/2$, as the simulation does.
#
# ### 2. Predicting every label
#
# Theorem 4.2's proof gives each mistake a probability $\tau$ of being exposed by the observed positive. But that can expose only a *missed* label. A hypothesis that says yes to everything never contradicts it.
#
# In the two-hypothesis example $\tau = 1$, the best possible. Let every pseudo-label be $(1, 1)$, which the theorem allows, since it asks nothing of $\xi$. ERM then returns $(1, 1)$ at every $n$. With a fair coin for the
# second pseudo-label it does so half of the time.
#
# **Predict, then run.** Three learners get the same single positives with $\tau = 1/3$. The theorem covers both that use ERM. Which of the three will learn?


# %%
def risk_curves(thresholds, settings):
    """The mean risk of 100 trials at each n, five times over, for each named setting."""
    rows = []
    for name, setting in settings.items():
        for n in (10, 100, 1_000, 10_000, 100_000):
            for seed in range(5):
                risks = theory.threshold_risks(
                    thresholds, n, trials=100, random_state=seed, **setting
                )
                rows.append({"method": name, "examples": n, "risk": risks.mean()})
    return pd.DataFrame(rows)


learners = {
    "lowest positive seen": {"sampling_floor": 1 / 3, "learner": "lowest positive"},
    "ERM, unknown labels off": {"sampling_floor": 1 / 3, "learner": "assume negative"},
    "ERM, unknown labels on": {"sampling_floor": 1 / 3, "learner": "all positive"},
}
n0 = theory.sample_complexity(labels=3, dimension=3, epsilon=0.05, delta=0.05, sampling_floor=1 / 3)
print(f"the theorem promises a risk under 0.05 beyond n₀ = {n0:,.0f}")
three = risk_curves([0, 15, 30], learners)
plots.curves(three, "risk", x="examples", log_x=True)

# %% [markdown]
# Neither ERM does, however far beyond $n_0$ we go. One predicts every label. The other drops any label that is observed less than half of the time, as AN does at a threshold of 0.5 (lesson 05). Here that is the second label and the third, which are on at 35 + 20 of the 150 places where a label could be.
#
# What single positives do guarantee is few *misses*. Our third bound, `our_covering_size`, is the dashed line in the second panel under “Testing it”: after $\ln(N / \delta) / (c \tau \epsilon)$ examples, any hypothesis that covers all the observed
# positives misses less than a share $\epsilon$ of the labels. Ruling out false positives takes a further assumption. The first learner has one: it picks the *smallest* hypothesis that covers them.
#
# ## A real run
#
# Which side of $1/2$ is MIME on? We follow its pseudo-labels on the digit strips, with lesson 07's quick settings and a threshold of 0.6. From one run we can measure only an average, the **observed error rate**, and not the worst case $\xi$.

# %%
quick = wlkit.MIME(code_size=16, batch_size=64, lr=0.003, validation_fraction=0)
run = experiments.promotion_study(quick, wlkit.datasets.load("digits"), [0.6], seeds=range(3))
names = {
    "mislabelled": "error rate, all labels",
    "mislabelled_positives": "error rate, present labels",
}
plots.curves(run.rename(columns=names).assign(method="MIME"), *names.values())

# %% [markdown]
# Over all labels the rate is low from the start, since most labels are absent and are assumed so. Among the present labels it starts near a half, and promotion cuts it to about a third of that.
#
# Yet no guarantee follows. At the start $\xi = 2/3$, from the strips of three digits. The paper allows that, but it is above the $1/2$ that ERM really needs. Afterwards the pseudo-labels come from a model fitted to this very sample, so the examples are no longer independent, and
# a model that always errs on some kind of strip has $\xi = 1$. The theory names the right worries, persistent errors and unsampled labels. The evidence that MIME works is the experiment.
#
# ## Both conditions on a map
#
# In lesson 04's playground, a point has the label of every disc that it lies in. Here its annotator neglects the label *top*, which has the weight 0.1 while the others have 1. In the centre, where all three labels are present, *top* is the tag with probability $0.1 / 2.1$. So $\tau = 0.048$.
#
# **Predict, then run.** Will MIME's share of wrong pseudo-labels, under its map, be nearer 10% or 90%? And what is $\xi$?

# %%
neglected = wlkit.widgets.boundary_playground("neglect")
neglected

# %% [markdown]
# The share is only about 15% at this seed, and yet *top* has retreated from the overlaps. The share is an average over all points and labels, and most targets are right. But $\xi$ is the worst case. Before any promotion, the target for *top* in the centre is wrong with probability $1 - \tau$, so $\xi = 0.95$. The map goes wrong just where that worst case is.
#
# Now move the sliders under **Annotator**. At a **bias** of 0, $\tau = 1/3$ and promotion fills the overlaps. At 1, $\tau = 0$ and the label is gone. Then go back to 0, and raise **mistakes** to 0.2. Here are the means of ten seeds, with the share of *top* that MIME finds in the overlaps.

# %%
annotated = experiments.recorded("neglect").query("method == 'mime' and bias in (0, 0.9, 1)")
measures = ["tau", "wrong pseudo-labels", "in overlaps"]
annotated = annotated.groupby(["mistakes", "bias"])[measures].mean()
annotated.round(3)

# %% [markdown]
# Mistakes make *more* pseudo-labels wrong than the bias of 0.9 does, and they do *less* harm to *top*. They are spread over the plane, so a point's neighbours outvote its wrong tag. The bias makes the same error again and again in one place. An average cannot tell these two apart, which is why the theorems use worst cases.
#
# ## Summary
#
# - $\xi$ and $\tau$ are worst cases. An observed error rate is neither.
# - The proof is a second sample, random swaps, and a union bound over Natarajan's count. Where it holds, $n_0$ has plenty of slack.
# - ERM needs $\xi$ below $1/2$, and single positives alone cannot rule out predicting every label.
#
# ## Check yourself

# %%
wlkit.course.quiz("09")

# %% [markdown]
# ## More exercises
#
# 1. Show that the two theorems have the same $\theta$ for assume-negative pseudo-labels. If some example has two labels, what can you say of $\xi$?
# 2. For a small $\tau$, show that $\theta$ is about $c \tau / 2$. How does $n_0$ change if the rarest choice becomes ten times rarer?
# 3. The swaps treat an example's $c$ labels as independent dots. Take $c = 20$, $\xi = 0$, a truth with one positive, and a class of the truth and one rival that is wrong on *all* labels for a tenth of the inputs. With $d = 1$, $\epsilon = 0.1$ and $\delta = 10^{-30}$, $n_0$ is 551. What is the probability that the rival survives 552 examples? Compare it with $\delta$.
# 4. Measure the need with `experiments.need_study("unreliability", [0.40, 0.45, 0.475, 0.4875])`. Which power of $1 - 2\xi$ does it follow? Compare `our_erm_size`.
#
# <details><summary>Answers and marking guides</summary>
#
# 1. With $\xi = 1 - \tau$ we get $1 + \xi = 2 - \tau$. Two labels share a probability of 1, so $\tau \le 1/2$ and $\xi \ge 1/2$: assume-negative labels are already outside the range in which ERM is safe.
# 2. $\theta = -c \ln(1 - \tau / 2)$, which is about $c \tau / 2$. The factor in front of $n_0$ grows tenfold and the logarithm inside a little, so $n_0$ grows a little more than tenfold.
# 3. It survives if no example falls in that tenth: $0.9^{552} = 5.5 \times 10^{-26}$, which is above $\delta$. So the factor $c$ in $\theta$ is not justified. Here the slack in $n_0$ hides this at an ordinary $\delta$, though with hundreds of labels it need not. Our first two bounds have no such factor.
# 4. The need grows about fourfold each time that $1 - 2\xi$ is halved, so the power is $-2$. `our_erm_size` has the same power, since $1 - 2 \sqrt{\xi (1 - \xi)}$ is close to $(1 - 2\xi)^2 / 2$ near one half. Look for a plot with two logarithmic axes, and the remark that $n_0$ hardly moves over this range.
#
# </details>
#
# ## Further reading
#
# - Liu, Xu, Lv and Geng (2023), [the MIME paper](https://proceedings.mlr.press/v202/liu23ar.html), has the two theorems in its section 4.
# - Liu and Dietterich (2014), [Learnability of the Superset Label Learning Problem](https://proceedings.mlr.press/v32/liug14.pdf), uses the same three steps for labels that come as a set of candidates.
# - Shalev-Shwartz and Ben-David (2014), [Understanding Machine Learning](https://www.cs.huji.ac.il/~shais/UnderstandingMachineLearning/), proves the guarantee for clean labels with a second sample, in chapter 6.
