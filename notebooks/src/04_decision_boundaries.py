# %% [markdown]
# # 04 · Decision boundaries
#
# **What does it look like when a network memorises, and what does it take to stop it?**
#
# | | |
# |---|---|
# | You will | explore the NMCB paper's concentric circles with sliders, and test its claim about smoothness over several seeds |
# | You need | nothing, to play. Lessons 02 and 03 explain the methods |
# | Time | 40 minutes |
#
# Choose **Run ▸ Run All Cells** to bring the sliders to life. They answer once every cell has finished, in about half a minute.

# %% tags=["setup"]
try:
    import wlkit
except ModuleNotFoundError:
    print("Installing wlkit. If this fails, upload its wheel (wlkit-*.whl) and run this again.")
    # %pip install -q ./wlkit-*.whl
    import wlkit

# %%
playground = wlkit.widgets.boundary_playground()
playground

# %% [markdown]
# ## Reading the picture
#
# - **The truth.** Each point was placed on one of three circles and then shaken by noise. The dotted **Bayes boundary** is the best that any classifier could draw. The rings overlap, so even it is right only about 77% of the time.
# - **What the learner saw.** Each point has the colour and shape of one circle that it is *not* on. There is hardly any orange in the centre, and that absence is the only signal.
# - **The methods.** Each panel shows a method's answer at every place in the square. GDF treats every label not ruled out as present. NMCB adds mixup to GDF. CCMN corrects the loss for the noise.
# - **The curves.** Accuracy is the share of test points with the right answer. A boundary much longer than the Bayes one is wiggling round single points. With only 200 test points, a method can beat the Bayes rule by luck.
#
# Let go of a slider and the methods train again. Afterwards the **epoch** slider and ▶ replay the run. To change several
# settings at once, untick **train on every change**. The line of Python at the bottom gives the same picture to anyone
# who runs it.
#
# The start is the paper's Appendix B.2: 400 training points, four layers, and SGD with learning rate 0.1 and weight decay 0.001. It
# gives no width, so we chose 100. Nothing is held out here, since keeping the best epoch would hide what we came to see.
#
# ## Why an absent label is enough
#
# Suppose that a point at $x$ is on circle $j$ with probability $\pi_j$, and the annotator picks uniformly among the other $K - 1$ circles.
#
# **Exercise.** What is the chance that each label is the one named as absent?


# %% tags=["exercise"]
def absent_chances(pi):
    """`pi` is an array of K probabilities that sum to 1."""
    return ...


wlkit.check("absent_chances", absent_chances)


# %% tags=["solution"]
# @title Solution
def absent_chances(pi):
    return (1 - pi) / (len(pi) - 1)


# %% [markdown]
# The likeliest label is the one named least often, and that is the label that GDF ranks first (lesson 02). With unlimited
# data, GDF would draw the Bayes boundary. Everything below is about having only 400 points.
#
# **Exercise.** To compare boundaries we need a number. Cover the square with a grid of answers, and count the pairs of
# neighbouring cells, side by side or one above the other, that disagree.


# %% tags=["exercise"]
def border_count(answers):
    """`answers` is a two-dimensional array that holds a label's number in each cell."""
    return ...


wlkit.check("border_count", border_count)


# %% tags=["solution"]
# @title Solution
def border_count(answers):
    return (answers[1:] != answers[:-1]).sum() + (answers[:, 1:] != answers[:, :-1]).sum()


# %% [markdown]
# The playground counts diagonal neighbours too, and scales the total to a length, so that a border's direction hardly matters.
#
# ## 1. The paper's settings
#
# The paper's Figure 3 shows NMCB with a smoother boundary than CCMN and GDF.
#
# **Predict, then run.** Move **seed** a few times. Does the same method always win? Then press **Repeat over 5 seeds**.
#
# To keep this lesson quick, its tables and plain curves come from a recorded run of each preset, with ten seeds and 2,000 test points.
# `experiments.boundary_study` makes such a run.

# %%
import pandas as pd

from wlkit import experiments, plots

recorded = experiments.recorded("circles")
print("made by:", recorded.attrs["command"])


def at_the_end(preset):
    rows = recorded[recorded["preset"] == preset]
    return experiments.summary(rows[rows["epoch"] == rows["epoch"].max()], "accuracy", "length")


at_the_end("paper")

# %% [markdown]
# NMCB is smoother than CCMN, as the paper says. But we find GDF and NMCB alike, and both near the Bayes length. In 200 epochs of SGD
# this network hardly memorises, so mixup has nothing to repair. A single seed can show either of them ahead. The paper's width and
# seed are not given, and either could explain the difference from its figure.
#
# ## 2. Memorisation
#
# Now fit much harder: Adam at a rate of 0.01 for 600 epochs, with no weight decay (and a width of 64, for speed). This is the
# **Memorisation** button.
#
# **Predict, then run.** Which way will each curve go? Press ▶ to watch.

# %%
memorising = wlkit.widgets.boundary_playground("memorisation")
memorising

# %%
at_the_end("memorisation")

# %% [markdown]
# Both methods find the rings early. Then they grow spikes and islands to fit single points: the boundary doubles in length, and the
# accuracy falls. NMCB does no better than GDF. Its consistency term is light, and its learned target follows the prediction (lesson 03).
#
# ## 3. Mixup's repair
#
# So change both. Turn the **correlation layer** off, which makes the mixed candidates themselves the target, and
# raise **β** to 5.

# %%
repaired = wlkit.widgets.boundary_playground("repair")
repaired

# %% [markdown]
# This one seed is not very convincing. Here are all ten, with a band for their range.

# %%
plots.curves(recorded[recorded["preset"] == "repair"], "accuracy", "length")

# %%
remedies = {
    ("memorisation", "gdf"): "GDF",
    ("memorisation", "nmcb"): "NMCB",
    ("beta 5", "nmcb"): "NMCB, β = 5",
    ("fixed target", "nmcb"): "NMCB, fixed target",
    ("repair", "nmcb"): "NMCB, fixed target and β = 5",
    ("weight decay", "gdf"): "GDF, weight decay 0.003",
}
final = recorded[recorded["epoch"] == 600].set_index(["preset", "method"]).sort_index()
final = pd.concat(final.loc[key].assign(remedy=name) for key, name in remedies.items())
experiments.summary(final, "accuracy", "length", by="remedy")

# %% [markdown]
# "Fixed target" means no correlation layer, so the mixed candidates themselves are the target. With that and β = 5, mixup does what the paper describes: on average the boundary is clearly shorter than GDF's, and the accuracy a little higher. Neither
# change does that alone, and the repair is partial. Plain weight decay does better on both counts.
#
# ## 4. A failure
#
# **Predict, then run.** With 50 points, how far will the weak-label methods fall behind the same network given clean labels?

# %%
failure = wlkit.widgets.boundary_playground("failure")
failure

# %%
at_the_end("failure")

# %% [markdown]
# Far behind, and no smoothing can supply what the labels do not hold. Notice that the lengths look respectable. A short boundary is
# not always a right one, so read the two curves together.
#
# ## 5. Several labels a point
#
# On the circles each point has one label, so a single positive would be the whole truth. With **shape** set to *discs*, a point has
# the label of every disc that it lies in, and both kinds of label are really weak. Accuracy now needs all three answers right.

# %%
discs = wlkit.widgets.boundary_playground(
    shape="discs", noise=0.1, test_points=2000, methods=("gdf", "an", "supervised")
)
discs

# %% [markdown]
# In the second panel, the grey points in the centre have all three labels, so they have no absent label to give, and GDF gets no data there. AN, which learns
# from one present label (lesson 05), sees only one colour for each point of an overlap, and must infer the overlap from the mixture.
#
# ## Summary
#
# - With enough data, the label named least often is the likeliest one.
# - Memorisation shows as a boundary that grows while the accuracy falls.
# - At the paper's settings we see no memorisation, and so no gain from mixup. Where there is some, mixup helps when its target is fixed and its weight is raised.
# - One seed can show almost anything. Repeat before you believe.
#
# ## More exercises
#
# 1. From **Mixup's repair**, raise β to 20 and α to 8. Can mixup smooth too much? Think about where the midpoint of two opposite points of the outer circle lies.
# 2. From **Memorisation**, find the smallest weight decay that keeps GDF's boundary under a length of 10. Does narrowing the network do as well?
# 3. From **A failure**, how many points does GDF need to match what Supervised does with 50?
# 4. At the paper's settings, seed 0 makes NMCB look more accurate than GDF. Write the caption that the picture tempts you to write. Raise **test points** to 2000, try other seeds, and write the honest one.
