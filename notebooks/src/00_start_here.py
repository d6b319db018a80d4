# %% [markdown]
# # 00 · Start here
#
# **Can a model learn every label of an example when nobody ever lists them all?**
#
# A photo can hold a dog, a bicycle and a tree. Checking every possible label is slow, so people
# often give just one fact: *there is a dog*, or *there is no boat*. This course is about learning
# from such **weak labels**.
#
# | | |
# |---|---|
# | You will | train from weak labels in five lines, move a decision boundary with sliders, and choose a route through the course |
# | You need | logistic regression, and a little NumPy and PyTorch |
# | Time | 10 minutes |
#
# Choose **Run ▸ Run All Cells** now (on Colab, **Runtime ▸ Run all**). Until then the sliders are
# still pictures. Do the same whenever you come back to a saved lesson, where a slider may say
# "model not found". The first cell does nothing if wlkit is installed.

# %% tags=["setup"]
try:
    import wlkit
except ModuleNotFoundError:
    from glob import glob

    wheel = max(glob("wlkit-*.whl"), default="wlkit-not-uploaded.whl")
    print("Installing wlkit. If this fails, upload its wheel (wlkit-*.whl) and run this again.")
    # %pip install -q ./{wheel}
    import wlkit

# %% [markdown]
# ## The problem in one picture
#
# Each example below is a strip of handwritten digits, and its labels are the digits in it. You can
# read them all. The learner is told only one of the two facts under each strip.

# %%
examples = wlkit.datasets.digits(8)
one_present = wlkit.labels.single_positive(examples.Y, random_state=0).idxmax(axis=1)
one_absent = wlkit.labels.complementary(examples.Y, random_state=0).idxmin(axis=1)
captions = [f"“has a {a}”  or  “has no {b}”" for a, b in zip(one_present, one_absent, strict=True)]
wlkit.plots.strips(examples.X, captions)

# %% [markdown]
# The course follows one paper for each kind of fact.
#
# - **MIME** (Liu, Xu, Lv and Geng, ICML 2023) learns from one label known to be **present**, a *single positive*.
# - **NMCB** (Gao, Meng, Xu and Zhang, TPAMI 2025) learns from one label known to be **absent**, a *complementary label*.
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
# `fit` saw `weak` and never `train.Y`. Look first at `average_precision`, which is 1 when each
# strip's true digits are ranked above all the others. Is this value good? A number needs something
# to stand beside: the **floor** is a model that ignores the picture.

# %%
floor = wlkit.LabelFrequency().fit(train.X, weak)
floor_precision = wlkit.metrics.average_precision(test.Y, floor.decision_function(test.X))
print(f"the floor's average precision: {floor_precision:.3f}")

# %% [markdown]
# MIME is far above it. Here is what it says of the first few test strips. No training row had more
# than one label, yet it often names several. It also misses some, and lesson 05 explains why.

# %%
answers = model.predict(test.X[:8])
wlkit.plots.strips(test.X[:8], ["says " + ", ".join(test.Y.columns[row == 1]) for row in answers])

# %% [markdown]
# ## Move a boundary
#
# Now the other kind of weak label, on points in a plane. Each point lies on one of three circles,
# and the learner is told only one circle that it is *not* on. Move the **noise** slider, wait for
# the training to end, then press **Play** to watch it again. Lesson 04 is a guided tour.

# %%
wlkit.widgets.boundary_playground()

# %% [markdown]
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
# | [13 · VOC and COCO](13_voc_and_coco.ipynb) | go from cached features on a laptop to a full GPU run |
# | [14 · Your own data](14_your_own_data.ipynb) | go from a spreadsheet or a folder of photos to predictions and missing tags |
# | [15 · Tags that people gave](15_tags_that_people_gave.ipynb) | see what people's favourite tags hide, and correct a model with a small audit |
# | [16 · Beyond the two papers](16_beyond_the_two_papers.ipynb) | distrust large losses, let a model read the labels' names, and put your own loss in a paper's table |
#
# 1. **The whole course:** take them in order.
# 2. **The demo alone:** go straight to lesson 04.
# 3. **Theory, then circles, then real data:** lessons 08 and 09, then the circles in lessons 04 and 10, then VOC and COCO in lesson 13. Each opens by naming the lessons that it draws on, should you need to look back.
#
# The two papers use some letters differently. The lessons say so as each comes up, and
# `docs/notation.md` in wlkit's repository sets them side by side.
#
# ## Summary
#
# - A weak label is one fact about an example: a label that is present, or one that is absent.
# - Methods learn from weak labels alone. True labels serve only to test them.
# - Read every result beside its floor.
#
# **To try.** Change the five lines to use `wlkit.labels.complementary` and `wlkit.NMCB`. Which kind of
# fact teaches more? Then change only one of the two, and read the error.
