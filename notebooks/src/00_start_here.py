# %% [markdown]
# # 00 · Start here
#
# **Can a model learn every label of an example when nobody ever lists them all?**
#
# An image can hold a dog, a bicycle and a tree. Checking every possible label is slow, so people
# often give just one fact: *there is a dog*, or *there is no boat*. This course is about learning
# from such **weak labels**.
#
# | | |
# |---|---|
# | You will | train from weak labels in five lines, move a decision boundary with sliders, refresh what the course assumes, and choose a route through the course |
# | You need | logistic regression, and a little NumPy and PyTorch |
# | Time | 25 minutes |
#
# Choose **Run ▸ Run All Cells** now (on Colab, **Runtime ▸ Run all**). Until then the sliders are
# still pictures. Do the same whenever you come back to a saved lesson, where a slider may say
# "model not found". The first cell does nothing if wlkit is installed.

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
# ## The problem in one picture
#
# Each example below is a strip of handwritten digits, and its labels are the digits in it. They are
# small, but you can read most. The learner is told only one of the two facts under each strip.

# %%
examples = wlkit.datasets.digits(8)
one_present = wlkit.labels.single_positive(examples.Y, random_state=0).idxmax(axis=1)
one_absent = wlkit.labels.complementary(examples.Y, random_state=0).idxmin(axis=1)
captions = [f"“has a {a}”  or  “has no {b}”" for a, b in zip(one_present, one_absent, strict=True)]
wlkit.plots.strips(examples.X, captions)

# %% [markdown]
# The truth behind each strip is a whole set of labels. The learner sees the strip and one fact about that set, and must name the whole set for strips that it has never seen.

# %%
wlkit.course.diagram("weak-labels")

# %% [markdown]
# The course follows one paper for each kind of fact. You need not read either: each lesson states what it takes from them.
#
# - **MIME** (Liu, Xu, Lv and Geng, ICML 2023) learns from one label known to be **present**, a *single positive*.
# - **NMCB** (Gao, Meng, Xu and Zhang, TPAMI 2025) learns from one label known to be **absent**, a *complementary label*.
#
# ## The obvious plan fails
#
# Why not use the tools that we have? Take each strip's one present label for its whole truth, and fit a logistic regression for each digit. We set a fifth of the strips aside, with their true labels, to test on.
#
# **Predict, then run.** Of the digits that are really in the test strips, what share will it find?

# %%
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier

train, test = wlkit.datasets.load("digits").split(test_size=0.2, random_state=0)
targets = {
    "every label": train.Y,
    "one label a strip": wlkit.labels.single_positive(train.Y, random_state=0),
}
found = {}
for name, target in targets.items():
    ordinary = MultiOutputClassifier(LogisticRegression(max_iter=500)).fit(train.X, target)
    found[name] = ordinary.predict(test.X)[test.Y == 1].mean()
    print(f"trained on {name}, it finds {found[name]:.0%} of the true digits")
chances = [each_digit[:, 1] for each_digit in ordinary.predict_proba(test.X)]

# %% [markdown]
# It finds about half as many. Every digit that nobody mentioned was taught to the model as "not there", and the model believed it.
#
# ## Five lines
#
# Load data, set a test set aside, hide all but one label of each training row, train, and test.

# %%
data = wlkit.datasets.load("digits")
train, test = data.split(test_size=0.2, random_state=0)
weak = wlkit.labels.single_positive(train.Y, random_state=0)
model = wlkit.MIME(random_state=0).fit(train.X, weak)
wlkit.metrics.report(test.Y, model.decision_function(test.X)).round(3)

# %% [markdown]
# `fit` saw `weak` and never `train.Y`. Lesson 01 explains all these measures. Look first at `average_precision`, which is 1 when each
# strip's true digits are ranked above all the others. Is this value good? A number needs something
# to stand beside: the **floor** is a model that ignores the picture.

# %%
floor = wlkit.LabelFrequency().fit(train.X, weak)
floor_precision = wlkit.metrics.average_precision(test.Y, floor.decision_function(test.X))
plain_precision = wlkit.metrics.average_precision(test.Y, np.transpose(chances))
print(f"the floor's average precision: {floor_precision:.3f}")
print(f"the obvious plan's:            {plain_precision:.3f}")

# %% [markdown]
# MIME is far above the floor. But so is the obvious plan! It puts the digits in a good order, and fails only when it must say yes at 0.5. Keep those two questions apart: lessons 05 and 07 ask what MIME adds to each.
#
# Here is what MIME says of the first few test strips. No training row had more
# than one label, yet it often names several. It also misses some, and lesson 05 explains why.

# %%
answers = model.predict(test.X[:8])
says, has = (
    [" ".join(test.Y.columns[row == 1]) for row in rows] for rows in (answers, test.Y.values)
)
wlkit.plots.strips(test.X[:8], [f"says {a}; has {b}" for a, b in zip(says, has, strict=False)])

# %% [markdown]
# ## Move a boundary
#
# Now the other kind of weak label, on points in a plane. Each point starts on one of three circles and is moved by noise.
# The learner is told only one circle that it is *not* from. Each of the maps named CCMN, GDF and NMCB is one method's answer (lessons 02 and 03). The dotted circles are the best possible boundary, the *Bayes rule*, which a model can beat only by luck. A longer boundary is a more ragged one.
#
# Move the **noise** slider, wait for
# the training to end, then press **Play** to watch it again. Lesson 04 is a guided tour.

# %%
wlkit.widgets.boundary_playground()

# %% [markdown]
# ## A refresher
#
# The course builds on five ideas. Skip this section if they are all familiar.
#
# **1. A classifier for several labels.** A network $f$ turns an example $x$ into one real number for each label, its **logit** $s_j$. If $f$ is linear, this is one logistic regression for each label. A **hidden layer** in between lets it draw curved boundaries. The **sigmoid** makes each logit a probability:
#
# $$p_j = \text{sigmoid}(s_j) = \frac{1}{1 + e^{-s_j}}$$
#
# So a logit of 0 is 0.5, of 2 is 0.88, and of −1 is 0.27. Going back, $s = \ln(p / (1 - p))$, the **log-odds**. The labels do not compete, so the $p_j$ need not sum to 1. Where exactly one answer is right we use a **softmax** instead, $e^{s_j} / \sum_k e^{s_k}$, whose outputs do sum to 1.
#
# **2. Binary cross-entropy.** Each label has a **target** $t$, usually 1 or 0, and pays
#
# $$\ell(p, t) = -t \ln p - (1 - t) \ln(1 - p)$$
#
# With $p = 0.88$ that is 0.13 if the target is 1, and 2.1 if it is 0. Being sure and wrong is costly. Its slope with respect to the logit is simply $p - t$.

# %%
wlkit.course.diagram("classifier")

# %% [markdown]
# **3. Cross-entropy learns the mean of its targets.** The course uses this fact more than any other. Suppose that many examples look the same, so that the network must give them one $p$, and that a share $q$ of them have the target 1. Their mean slope is
#
# $$q (p - 1) + (1 - q)(p - 0) = p - q$$
#
# Training stops where the slope is 0, at $p = q$. So to know what a method learns, ask *how often its target is 1*.
#
# **4. The training loop.** Compute the loss on a **batch** of examples, let PyTorch find its gradient with `backward`, and let an **optimiser** (SGD, or the self-tuning Adam) step downhill. The **learning rate** `lr` sets the size of the step. One pass over all the examples is an **epoch**. Here is a whole loop, for one logit and ten look-alike examples, of which three have the target 1:

# %%
import torch
import torch.nn.functional as F

t = torch.tensor([1.0, 1, 1, 0, 0, 0, 0, 0, 0, 0])
logit = torch.zeros(1, requires_grad=True)
optimizer = torch.optim.SGD([logit], lr=1.0)
for _step in range(100):
    loss = F.binary_cross_entropy_with_logits(logit.expand(10), t)
    optimizer.zero_grad()  # forget the last gradient
    loss.backward()  # find the new one
    optimizer.step()  # and go downhill
print(f"the probability settles at {logit.sigmoid().item():.2f}")

# %% [markdown]
# **5. Overfitting.** A large network can fit the accidents of its training examples, and then does worse on new ones. **Weight decay**, which shrinks every weight a little at each step, holds it back. So does stopping early. We choose when to stop on **held-out** (validation) examples, and report on separate **test** examples, which play no part in any choice. A **seed** fixes a run's random numbers; a result that changes with the seed is luck.
#
# In the code, `X` has a row for each example. `Y` and `weak` are pandas tables with a row for each example and a column for each label. A tensor of shape `(batch, labels)` is summed over its labels by `.sum(dim=1)`.
#
# ## How the exercises work
#
# You write the few lines that matter, and `wlkit.check` marks them. Weak labels are a table in
# which **1** is present, **−1** is absent and **0** is unknown. Here is a wrong attempt at the share
# of that table which is known:

# %%
wlkit.check("known_share", lambda weak: weak.mean())

# %% [markdown]
# **Exercise.** Replace the `...` with a right answer, and run the cell. Unless your lecturer has removed it, a solution
# is folded into the next cell: click the fold to open it. Later cells work whether or not you finish an exercise.


# %% tags=["exercise"]
def known_share(weak):
    """The share of the entries of the array `weak` that are known."""
    return ...


wlkit.check("known_share", known_share)


# %% tags=["solution"]
# @title Solution
def known_share(weak):
    return (weak != 0).mean()


# %% [markdown]
# ## Three routes
#
# Every lesson opens on its own, and runs offline on a laptop in a minute or two.
#
# | Lesson | You leave able to |
# |---|---|
# | [01 · Labels and metrics](01_labels_and_metrics.ipynb) | make both kinds of weak label, and read each metric between its floor and ceiling |
# | [02 · Complementary labels](02_complementary_labels.ipynb) | write the GDF loss, and recognise memorisation |
# | [03 · Mixup and NMCB](03_mixup_and_nmcb.ipynb) | build NMCB part by part, and read its ablation |
# | [04 · Decision boundaries](04_decision_boundaries.ipynb) | break and repair boundaries with sliders, and try your own loss |
# | [05 · Single positives](05_single_positives.ipynb) | write AN and its repairs, and say what each assumes |
# | [06 · The information bottleneck](06_information_bottleneck.ipynb) | write the variational bound, and see what β does to the code |
# | [07 · MIME](07_mime.ipynb) | write the updater, and follow the pseudo-labels and their errors |
# | [08 · Natarajan dimension](08_natarajan_dimension.ipynb) | shatter a set, and count a class's labellings |
# | [09 · The ξ and τ conditions](09_xi_and_tau.ipynb) | compute MIME's sample size, set it beside a simulation, and find where it breaks |
# | [10 · Stability](10_stability.ipynb) | compute NMCB's bound, and measure stability |
# | [11 · Reproducing the papers](11_reproducing_the_papers.ipynb) | rerun the tables, and see what the choice of epoch is worth |
# | [12 · Modelling the annotator](12_modelling_the_annotator.ipynb) | derive the likelihood of a weak label, and know what it cannot identify |
# | [13 · VOC and COCO](13_voc_and_coco.ipynb) | train on pictures, and see where a model looks |
# | [14 · Your own data](14_your_own_data.ipynb) | go from a spreadsheet or a folder of images to predictions and missing tags |
# | [15 · Tags that people gave](15_tags_that_people_gave.ipynb) | see what people's favourite tags hide, and correct a model with a small audit |
# | [16 · Beyond the two papers](16_beyond_the_two_papers.ipynb) | distrust large losses, let a model read the labels' names, and put your own loss in a paper's table |
# | [17 · A real decision boundary](17_a_real_boundary.ipynb) | draw a map of Switzerland's trees from single sightings, and measure sampling bias |
# | [18 · The full run on VOC](18_full_voc.ipynb), [19 · on COCO](19_full_coco.ipynb) | make the papers' runs on a GPU, inspect the models and keep them |
#
# 1. **The whole course:** take them in order.
# 2. **The demo alone:** go straight to lesson 04. After lesson 05, lesson 17 draws such a boundary from real data.
# 3. **Theory, then circles, then real data:** lessons 08 and 09, then the circles in lessons 04 and 10, then VOC and COCO in lessons 13, 18 and 19. Each opens by naming the lessons that it draws on, should you need to look back.
#
# The two papers use some letters differently, and the lessons say so as each comes up. Numbers such as "Eq. 2" are only there to help you find a formula in its paper, should you want to.
#
# ## Summary
#
# - A weak label is one fact about an example: a label that is present, or one that is absent.
# - Methods learn from weak labels alone. True labels serve only to test them.
# - Read every result beside its floor.
#
# ## Check yourself

# %%
wlkit.course.quiz("00")

# %% [markdown]
# ## More exercises
#
# 1. Change the five lines to use `wlkit.labels.complementary` and `wlkit.NMCB`. Which kind of fact teaches more, and why? Give both `network="mlp"`, so that the model's size does not decide it.
# 2. Change only one of those two, and read the error.
#
# <details><summary>Answers and marking guides</summary>
#
# 1. The present label. It picks out one digit of ten, whereas most digits are absent anyway, so "has no 5" rules out little. Full marks for both scores, the floor beside them, and that reason.
# 2. `fit` refuses, and names the kind of label that it needs. Each method reads only its own kind, so the wrong kind would leave it nothing to learn from.
#
# </details>
#
# ## Further reading
#
# - Zhou (2018), [A brief introduction to weakly supervised learning](https://doi.org/10.1093/nsr/nwx106), places our two kinds of weak label among the others.
# - PyTorch's [Learn the Basics](https://docs.pytorch.org/tutorials/beginner/basics/intro.html) covers tensors, gradients and the loop.
# - *Dive into Deep Learning*, [Softmax Regression](https://d2l.ai/chapter_linear-classification/softmax-regression.html), derives cross-entropy from likelihood.
