# %% [markdown]
# # 08 · Natarajan dimension
#
# **A model class can fit any labels that you give to three points, but not to four. What does that tell you about a million?**
#
# | | |
# |---|---|
# | You will | shatter a set, write the shattering test, and count a class's labellings |
# | You need | Python's sets and tuples, and proof by induction. No earlier lesson |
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
# ## A perfect fit that means nothing
#
# An input is a whole number from 0 to 999, and its label is on from 600 upwards. Two learners see 50 examples. One remembers them in a table, and says "off" to anything new. The other puts a threshold at the lowest input that it has seen with the label on.
#
# We also give both of them labels from a coin, in which there is nothing to learn.

# %%
from itertools import product

import numpy as np
import pandas as pd

from wlkit import plots, theory

everywhere, rows = np.arange(1000), []
for seed in range(20):
    rng = np.random.default_rng(seed)
    seen = rng.choice(1000, 50, replace=False)
    for world, y in {"a real rule": everywhere >= 600, "coins": rng.random(1000) < 0.5}.items():
        on = seen[y[seen]]
        answers = {"table": np.isin(everywhere, on), "threshold": everywhere >= on.min()}
        for learner, answer in answers.items():
            wrong = answer != y
            rows.append(
                [f"{learner}, on {world}", wrong[seen].mean(), np.delete(wrong, seen).mean()]
            )
errors = pd.DataFrame(rows, columns=["learner", "on the 50 examples", "on new inputs"])
errors = errors.groupby("learner").mean()
plots.bars(errors, "share of wrong answers", x="")

# %% [markdown]
# The table makes no mistake in training, even on coins, and is useless on new inputs. Its perfect fit told us nothing. The threshold *cannot* fit coins, so when it does fit, that is evidence: its two errors are close in both worlds.
#
# A **hypothesis** $h$ is a rule that gives each point its labels, and a learner picks one from a **class** $H$, such as all tables or all thresholds. A guarantee needs a measure of how much a class can fit. This lesson builds that measure, which is the left half of the diagram. Lesson 09 builds the right half, and joins them into the MIME paper's guarantee. There a wrong rule *survives* if it fits all $n$ examples, and is *exposed* if not; $a$ is some positive rate.

# %%
wlkit.course.diagram("learnability")

# %% [markdown]
# Here are two classes for one label, on four points in a line. Each tile is one hypothesis, with a dark cell where the label is on. That pattern is its **labelling** of the points.

# %%
thresholds = theory.hypothesis_class("thresholds", points=4, labels=1)
intervals = theory.hypothesis_class("intervals", points=4, labels=1)
plots.labellings(
    {
        "thresholds: on from some point onwards": thresholds,
        "intervals: on between two points": intervals,
    }
)

# %% [markdown]
# ## One label: VC dimension
#
# A class **shatters** a set of $m$ points if it gives them all $2^m$ possible labellings. Its **VC dimension** is the size of the largest
# set that it shatters.
#
# Thresholds shatter one point. They shatter no two, since they never say on and then off. Intervals shatter any two points, but no three:
# look for on, off, on. So their VC dimensions are 1 and 2.
#
# ## Several labels: Natarajan dimension
#
# In lessons 08 and 09 we follow the MIME paper and write $c$ for the number of labels, which is $K$ elsewhere. A point now has $k = 2^c$
# possible answers, one for each label vector. To ask for all $k^m$ labellings would be far too strict. Natarajan's idea is to ask for *two*
# answers at each point.
#
# > A class shatters a set of points if it has two hypotheses $f$ and $g$ that **differ at every one of them**, and has every **mixture** as well:
# > every way of following $f$ at some of the points and $g$ at the others. The **Natarajan dimension** $d$ is the size of the largest shattered set.
#
# There are $2^m$ mixtures. With one label, $g$ must be the opposite of $f$, the mixtures are all the labellings, and this is the VC dimension again.
#
# Take two points and two labels, A and B. Let $f$ give both points no label, and let $g$ give the first point A and the second B. They differ at both points, and there are four mixtures:
#
# | | first point | second point |
# |---|---|---|
# | $f$ | none | none |
# | $f$, then $g$ | none | B |
# | $g$, then $f$ | A | none |
# | $g$ | A | B |
#
# A class that has these four shatters the two points. It need not have the other 12 of the $4^2$ labellings.
#
# Try it on the class that has a threshold for each of the labels A and B. You choose $f$ and $g$ by dragging their thresholds. Each mixture is then drawn as a tile, with a column for each point and a row for each label, and is ticked if some pair of thresholds gives it.
#
# **Predict, then drag.** Can you shatter two points? Can you shatter three?

# %%
wlkit.widgets.shattering_explorer()

# %% [markdown]
# Two points are shattered when $f$ and $g$ differ only in A at one of them, and only in B at the other. With three, one label must differ at two points, and some mixture then asks it to be on and then off. Each label's threshold can be spent on one point, so $c$ labels shatter $c$ points, and no more.
#
# **Exercise.** Write the test at the heart of the definition. A labelling is a tuple with one answer for each point, and we give each possible answer a number.
# For `f = (0, 0)` and `g = (1, 2)`, `product(*zip(f, g))` lists the mixtures: `(0, 0)`, `(0, 2)`, `(1, 0)` and `(1, 2)`.


# %% tags=["exercise"]
def shatters_with(seen, f, g):
    """`seen` is the set of labellings that the class gives these points. Do f and g shatter them?"""
    return ...


wlkit.check("shatters_with", shatters_with)


# %% tags=["solution"]
# @title Solution
def shatters_with(seen, f, g):
    pairs = list(zip(f, g, strict=True))
    return all(a != b for a, b in pairs) and all(mixture in seen for mixture in product(*pairs))


# %% [markdown]
# **Exercise, on paper.** A class holds the 8 *constant* hypotheses for 3 labels: each gives the same label vector to every point. What is its Natarajan dimension?

# %% tags=["exercise"]
constants_dimension = ...

wlkit.check("constants_dimension", constants_dimension)

# %% tags=["solution"]
# @title Solution
# Any two constants shatter one point. On two points, a mixture of them is no longer constant.
constants_dimension = 1

# %% [markdown]
# ## The library's version
#
# `natarajan_dimension` runs that test over every set of points and every pair, skipping those that cannot win. It can return its evidence, a **witness**.

# %%
three = theory.hypothesis_class("thresholds", points=4, labels=3)
d, witness = theory.natarajan_dimension(three, witness=True)
print(f"{len(three)} hypotheses, dimension {d}; the points {witness.points}, counted from 0")
plots.labellings({"f and g: each label switches one point": np.array([witness.f, witness.g])})

# %% [markdown]
# **Predict, then run.** Could we skip the search, and just add up the labels' VC dimensions?

# %%
rows = {}
for name, m, c in [
    ("shared threshold", 4, 3),
    ("thresholds", 4, 3),
    ("intervals", 5, 2),
    ("all functions", 3, 2),
]:
    H = theory.hypothesis_class(name, points=m, labels=c)
    rows[name] = {
        "points": m,
        "labels": c,
        "hypotheses": len(H),
        "sum of VC": sum(theory.natarajan_dimension(H[:, :, [j]]) for j in range(c)),
        "Natarajan dimension": theory.natarajan_dimension(H),
    }
dimensions = pd.DataFrame(rows).T
dimensions

# %% [markdown]
# No. The sum is right for thresholds and intervals, and too large for the rest. With a shared threshold the labels are copies, which add nothing. And the
# dimension counts *points*, however many labels each has.
#
# ## Why it matters: Natarajan's lemma
#
# The **growth function** $G(m)$ is the largest number of different labellings that a class gives to $m$ points. It could be as large as $k^m$.
#
# > **Natarajan's lemma.** If the class has Natarajan dimension $d$, then on $m$ points
#
# $$G(m) \le m^d k^{2d} = m^d 2^{2cd}$$
#
# That is a polynomial in $m$ in place of an exponential. With $c = 2$ labels and $d = 2$, on 20 points, it allows $20^2 \times 4^4 = 102400$ labellings, out of $4^{20}$, which is about $10^{12}$.
# The MIME paper's proof uses it in the form $m^d c^{2cd}$, which is the same at $c = 2$ and larger above.
#
# **The idea of the proof** is to cover up the last point. Some labellings then become identical. Here are the 11 intervals on four points:

# %%
shortened = [tuple(h[:-1, 0]) for h in intervals]
once = [i for i, h in enumerate(shortened) if shortened.index(h) == i]
twice = [i for i, h in enumerate(shortened) if shortened.index(h) != i]
plots.labellings(
    {
        f"{len(intervals)} labellings of four points": intervals,
        f"= {len(once)} different labellings of the first three": intervals[once, :-1],
        f"+ {len(twice)} of those that occur twice, with the last point off and on": intervals[
            twice, :-1
        ],
    }
)

# %%
parts = {"the group of 7": intervals[once, :-1], "the group of 4": intervals[twice, :-1]}
split = {name: theory.natarajan_dimension(part) for name, part in parts.items()}
split

# %% [markdown]
# The group of 7 is the same class on fewer points. The group of 4 is simpler. Each of its labellings comes with *both* answers at the last point, so any set that
# it shatters could be extended by that point. Its dimension is therefore at most $d - 1$.
#
# With $k$ answers, a shortened labelling may occur up to $k$ times. Count it once in the first group. Its other copies are covered by making a second group for each *pair* of last answers, and there are fewer than $k^2$ pairs. Writing $G(m, d)$ for the most that any class of dimension $d$ can have,
#
# $$G(m, d) \le G(m - 1, d) + k^2 G(m - 1, d - 1)$$
#
# For the intervals the split was $11 = 7 + 4$. Now suppose that the lemma holds on $m - 1$ points, and put it into both terms on the right:
#
# $$G(m, d) \le (m - 1)^d k^{2d} + k^2 (m - 1)^{d - 1} k^{2(d - 1)} = m (m - 1)^{d - 1} k^{2d} \le m^d k^{2d}$$
#
# So it holds on $m$ points too. That is the step of the induction. It starts from $G(1, d) \le k$, and from $G(m, 0) = 1$, since a class of dimension 0 has only one labelling. Each unit of dimension costs one factor of $m$.
#
# **Exercise.** How many labellings do $c$ thresholds, one for each label, give to $m$ points on a line?


# %% tags=["exercise"]
def threshold_count(m, c):
    return ...


wlkit.check("threshold_count", threshold_count)


# %% tags=["solution"]
# @title Solution
def threshold_count(m, c):
    return (m + 1) ** c


# %% [markdown]
# ## Testing the lemma
#
# With a threshold for each of $c$ labels, $d = c$ (exercise 3 at the end).
#
# **Predict, then drag.** How close is the lemma to the class's true count? From how many points does it rule out any labelling at all?

# %%
wlkit.widgets.lemma_explorer()

# %% [markdown]
# With two labels the lemma allows more labellings than exist until there are 7 points. It has the right power of $m$, and a constant that is hundreds of times too large, or with three labels some 200,000 times. Its worth is in the long run.
#
# The next lesson needs a polynomial, because a polynomial loses to *any* exponential, however slow. And here is the answer to our opening question: on a million points, a class of
# dimension 3 has about $10^{18}$ labellings times a constant, out of a number with some 900,000 digits. It cannot fit noise.
#
# ## Where it fails
#
# The paper's form needs $c \ge 2$, as a multi-label problem has. At $c = 1$ it would allow $m^d = 4$ labellings of four points to thresholds, and our first tiles show 5.
#
# Exhaustive search is for toy classes, and wlkit refuses one that is too large. For a neural network $d$ can only be bounded, and grows at least in proportion to the
# number of weights.
#
# ## Summary
#
# - A set is shattered if two hypotheses differ all over it, and the class has every mixture of them.
# - The Natarajan dimension $d$ is the size of the largest such set. With one label it is the VC dimension.
# - A finite $d$ makes the number of labellings grow like $m^d$, and no longer exponentially.
#
# ## Check yourself

# %%
wlkit.course.quiz("08")

# %% [markdown]
# ## More exercises
#
# 1. Show that a class with $N$ hypotheses has $d \le \log_2 N$. For which row of the table is this furthest from tight?
# 2. Find the growth function of intervals for one label, and check it on the tiles of intervals.
# 3. Prove that $c$ thresholds cannot shatter $c + 1$ points. (At each point, $f$ and $g$ differ in some label.)
# 4. On five points, build the class in which label 1 is a threshold, label 2 is an interval, and label 2 is never on without label 1. A class is an array of 0 and 1, of shape (hypotheses, points, labels). Does the constraint lower the dimension, or only the number of hypotheses?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. The $2^d$ mixtures of a shattered set are all different, and each needs a hypothesis of its own, so $2^d \le N$. "All functions" has $\log_2 64 = 6$, but $d = 3$.
# 2. A non-empty interval is a choice of two of the $m + 1$ gaps around the points, and there is the empty one too: $m(m + 1)/2 + 1$. At $m = 4$ that is 11.
# 3. Give each of the $c + 1$ points a label in which $f$ and $g$ differ there. Two points must get the same label. The mixtures then give that label all four patterns on those two points, including on and then off, which no threshold does.
# 4. Only the number. Of the 96 pairs of a threshold and an interval, 41 are left, and the dimension is still 3. Full marks for building the array and showing the witness.
#
# </details>
#
# ## Further reading
#
# - Shalev-Shwartz and Ben-David (2014), [Understanding Machine Learning](https://www.cs.huji.ac.il/~shais/UnderstandingMachineLearning/), has the VC dimension in chapter 6, and the Natarajan dimension in chapter 29.
# - Natarajan (1989), [On Learning Sets and Functions](https://doi.org/10.1007/BF00114804), introduced the dimension.
# - Daniely, Sabato, Ben-David and Shalev-Shwartz (2015), [Multiclass Learnability and the ERM Principle](https://jmlr.org/papers/v16/daniely15a.html), shows that with many possible answers it matters which of the best-fitting hypotheses a learner picks.
