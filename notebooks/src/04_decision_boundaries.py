# %% [markdown]
# # 04 · Decision boundaries
#
# **What does it look like when a network memorises, and what does it take to stop it?**
#
# | | |
# |---|---|
# | You will | predict, break and repair a boundary; watch MIME promote labels; bias the annotator; and try a loss and data of your own |
# | You need | nothing, to play. Lessons 02 and 03 explain the methods |
# | Time | 85 minutes |
#
# Choose **Run ▸ Run All Cells** to bring the sliders to life. They answer once every cell has finished, in about a minute. Point at any control to read what it does.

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

# %%
playground = wlkit.widgets.boundary_playground()
playground

# %% [markdown]
# ## Reading the picture
#
# Each learner is told only one circle that each point is *not* on, and must colour the whole square. For a first look at what can go wrong, press **Memorisation**, and watch the rings break up. Sections 2 and 3 explain that, and repair it.

# %%
wlkit.course.diagram("playground")

# %% [markdown]
# - **The truth.** Each point was placed on one of three circles and then shaken by noise. The dotted **Bayes boundary** is the best that any classifier could draw, and that classifier is called the **Bayes rule**. The rings overlap, so even it is right only about 77% of the time.
# - **Seen as absent.** This is all that the learners get. Each point has the colour and shape of one circle that it is *not* on. There is hardly any orange in the centre, and that absence is the only signal.
# - **The methods.** Each map shows a method's answer at every place in the square. The border between two answers is its **decision boundary**. GDF treats every label not ruled out as present. NMCB adds mixup to GDF. CCMN corrects the loss for the noise.
# - **The curves.** Accuracy is the share of test points with the right answer. A boundary much longer than the Bayes one is wiggling round single points. With only 200 test points, a method can beat the Bayes rule by luck.
#
# | To | Do this |
# |---|---|
# | change the experiment | Move any slider. Training starts again at once, and **Stop** pauses it. |
# | replay it | Press **Play**, or drag the slider beside it. |
# | look at one point | Hover over it, or click a map and use the arrow keys. You get its true labels, what was seen, and each method's probabilities. |
# | look under the answers | Set **show** to a label's probability, or to where two methods disagree. |
# | add points | Choose a label under **paint**, and draw on any map. **Undo paint** brings back points that you lost. |
# | keep it | The line of Python at the bottom gives the same picture to anyone who runs it. The buttons beside it save a file. |
#
# The start is the NMCB paper's own toy experiment (its Appendix B.2): 400 training points, four layers, and SGD with learning rate 0.1 and weight decay 0.001. It
# gives no width, so we chose 100. Nothing is held out here, since keeping the best epoch would hide what we came to see.
#
# ## Why an absent label is enough
#
# Suppose that a point at $x$ is on circle $j$ with probability $\pi_j$, and the annotator picks uniformly among the other $K - 1$ circles. A label is named only if two things happen: the point is not on that circle, and the annotator then picks it. With $\pi = (0.6, 0.3, 0.1)$, the probabilities of being named are $(0.2, 0.35, 0.45)$.
#
# **Exercise.** What is the probability that each label is the one named as absent?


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
# The NMCB paper has a picture of this experiment (its Figure 3), in which NMCB's boundary is smoother than CCMN's and GDF's. It concludes that mixup makes NMCB less sensitive to the false targets.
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
# Now fit much harder, and for longer. This is the **Memorisation** button.
#
# **Predict, then run.** Which way will each curve go? Press **Play** to watch.

# %%
memorising = wlkit.widgets.boundary_playground("memorisation")
memorising

# %%
at_the_end("memorisation")

# %% [markdown]
# Both methods find the rings early. Then they grow spikes and islands to fit single points: the boundary doubles in length, and the
# accuracy falls. NMCB does no better than GDF. Its consistency term is light, and its learned target follows the prediction (lesson 03).
#
# **Exercise: break it yourself.** The preset changed five things at once: `optimizer`, `lr`, `weight_decay`, `width` and `epochs`. No single one may be enough. In the first playground, start from **NMCB's paper** and change only
# the **Training** controls, until GDF's boundary is longer than 12. The length is printed under its map. Write your changes as a dict, such as
# `{"width": 16}`; the line under the playground has their names. The check trains GDF with them.

# %% tags=["exercise"]
breaking = ...

wlkit.check("breaking", breaking)

# %% tags=["solution"]
# @title Solution
breaking = {"optimizer": "adam", "lr": 0.01, "weight_decay": 0.0, "width": 64, "epochs": 600}

# %% [markdown]
# **Exercise: repair it.** Now start from **Memorisation**, and change only the learning rate, the weight decay or the width. Bring GDF's
# boundary under 11, while it still finds the rings. Try it on the sliders first: going back to the paper's value may not be enough.

# %% tags=["exercise"]
repairing = ...

wlkit.check("repairing", repairing)

# %% tags=["solution"]
# @title Solution
repairing = {"weight_decay": 0.003}

# %% [markdown]
# ## 3. Mixup's repair
#
# Can mixup do what you just did? NMCB's term was light, and its target followed the prediction.
# So change both. Turn the **correlation** layer off, which makes the mixed candidates themselves the target, and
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
    ("weight decay", "gdf"): "GDF, with weight decay",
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
# On the circles each point has one label, so one present label would be the whole truth. On the *discs*, a point has the label of every
# disc that it lies in. Three large discs overlap in the middle, and the points are then shaken by noise, so the dotted Bayes boundary is not their outline. Accuracy now needs all three answers right.
#
# Let the annotator name one of a point's labels, at random. **AN** (lesson 05) assumes that every label not named is absent, so it learns how
# often a label is *named* at each place. Where two discs overlap, each of the two is named half of the time, and AN's best probability for it is 0.5.
#
# **Exercise: predict.** What is AN's best probability for each label at the centre, where all three discs overlap?

# %% tags=["exercise"]
overlap_chance = ...

wlkit.check("overlap_chance", overlap_chance)

# %% tags=["solution"]
# @title Solution
overlap_chance = 1 / 3

# %% [markdown]
# So what will AN answer at the centre, if it says yes above 0.5? **MIME** (lesson 07) starts like AN. After a warm-up of 30 epochs it **promotes**
# any label that it gives a probability above 0.6: from then on, that label counts as named. Run the cell, hover over the centre, and press **Play**.

# %%
promotion = wlkit.widgets.boundary_playground("promotion")
promotion

# %% [markdown]
# AN leaves a hole in the centre, where it answers no label at all (pale grey; all three labels are dark grey), and splits each overlap between two labels. MIME does the same until the warm-up ends. Then
# its promotions spread through the overlaps, and most are true (the faint rings).
#
# But the hole is the fault of the **decision rule** as much as of AN: low probabilities can still put the true labels first. In the menu **rule**, choose
# *default*. That keeps the labels in the upper half of each point's range of probabilities: of 0.5, 0.4 and 0.1, those above 0.3.
#
# **Predict, then run.** How much of MIME's lead is left under that rule? Here are 50 seeds.

# %%
on_discs = experiments.recorded("discs").query("method != 'bayes'")
print("made by:", on_discs.attrs["command"])
by_rule = on_discs.pivot_table("accuracy", ["preset", "rule"], "method")
by_rule.assign(lead=by_rule["mime"] - by_rule["an"]).round(3)

# %% [markdown]
# Under `promotion`, the lead is about 0.14 when both say yes above 0.5, and about 0.02 under the default rule. So some six sevenths of it depends on the rule. If each method
# gets the rule that suits it, MIME leads by about 0.06. We chose this preset to show promotion at work, so these are no general figures.
#
# The rows of `runaway` have a threshold of 0.4. Press **Runaway** to see why they are so low. A false promotion (a cross) raises its neighbours' probabilities, they are
# promoted in turn, and none is ever withdrawn. MIME ends by giving most points too many labels.
#
# ## 6. An annotator who neglects a label
#
# So far the annotator has been fair, and never wrong. Two sliders under **Annotator** change that.
#
# - **bias** makes it neglect the first label, *top*. That label gets the weight 1 − bias, and every other has the weight 1. It picks among a point's labels in proportion to their weights.
# - **mistakes** is the share of its tags that are wrong.
#
# With a bias of 0.9, a point that is only *top* is still tagged *top*, as there is nothing else to name. But in the centre *top* has a weight of 0.1 out of 2.1, so it is named once in 21 times.
# The smallest such probability is called **τ** (tau). It is printed under the map of the tags.
#
# **Predict, then run.** Press **Neglect** in the playground above. Where will *top* survive? Set **show** to *probability of top*, and move **bias** from 0 to 1. Here are ten seeds, with the share of *top* that each method finds.

# %%
neglect = experiments.recorded("neglect")
print("made by:", neglect.attrs["command"])
biased = neglect.query("mistakes == 0")
names = {"tau": "τ", "in overlaps": "found in the overlaps", "alone": "found where it is alone"}
plots.curves(biased.rename(columns=names), names["in overlaps"], names["alone"], x="τ")

# %% [markdown]
# As τ falls, *top* retreats from the overlaps. MIME finds 0.85 of it there with a fair annotator, and 0.21 under **Neglect**: a label that is seldom named never reaches the threshold, so it is not promoted. Where *top* is alone, both methods keep it. At a bias of 1 it is never named, τ is 0, and it vanishes.
#
# Under MIME's map is the share of **wrong pseudo-labels**: of all its training targets, tags and promotions together, those that differ from the truth. Press **Play** to watch it fall after the warm-up. It ends near 7% with a fair annotator, and near 11% under **Neglect**.
# That looks harmless, because it is an *average* over all points and labels. The theory uses the *worst case*, **ξ** (xi), and in the centre the target for *top* is nearly always wrong. Lesson 09 is about ξ and τ.
#
# ## 7. A loss of your own
#
# A method is a class with a `loss`. This one is GDF on points that are shaken afresh at every step, so that the network cannot learn where
# any single point lies. Its setting `jitter` gets a slider, and the network and optimiser come from the playground.
#
# **Predict, then run.** Will shaking do more or less than mixup did?

# %%
import torch


class Jittered(wlkit.ComplementaryLearner):
    jitter: float = 0.1

    def loss(self, batch):
        shaken = batch.x + self.jitter * torch.randn_like(batch.x)
        return {"gdf": wlkit.losses.gdf(self.network_(shaken), batch.absent)}


mine = wlkit.widgets.boundary_playground("memorisation", methods=["gdf", Jittered()], repeats=3)
mine

# %% [markdown]
# On these three seeds it does more: the boundary is far shorter than GDF's, and shorter than in mixup's repair. That is no verdict on mixup. In a plane, a small shake is a plausible
# example; among thousands of word counts it is not.
#
# **Exercise.** Write another loss. GDF uses cross-entropy; use the squared gap between each probability and its target, 1 for a candidate and 0 for
# the absent label. Sum over the labels, and average over the batch.


# %% tags=["exercise"]
def squared_gdf(logits, absent):
    """Both have shape (batch, labels). `absent` is 1 for the label known to be absent."""
    return ...


wlkit.check("squared_gdf", squared_gdf)


# %% tags=["solution"]
# @title Solution
def squared_gdf(logits, absent):
    return ((logits.sigmoid() - (1 - absent)) ** 2).sum(dim=1).mean()


# %% [markdown]
# Now copy the class, put your loss in it, and add it to `methods`. If it raises an error, its map says why, and the others go on.
#
# ## 8. Data of your own
#
# Any two features will do, in any units. The playground scales them, tests on a quarter of the points, and gives the learners one weak label for each of the rest. No Bayes rule is
# known, so none is drawn. These are made-up days of weather; to draw your own data instead, choose the *blank* picture under **Data**, and paint.

# %%
import numpy as np

rng = np.random.default_rng(0)
days = pd.DataFrame({"°C": rng.uniform(-5, 35, 600), "rain, mm": rng.uniform(0, 20, 600)})
needs = {
    "coat": days["°C"] < 14,
    "umbrella": days["rain, mm"] > 9,
    "sun hat": days["°C"] > 12 + days["rain, mm"],
}
X, Y = days, pd.DataFrame(needs)
weather = wlkit.widgets.boundary_playground(data=(X, Y), methods=["gdf", "an", "supervised"])
weather

# %% [markdown]
# For a model that you have fitted yourself, `plots.decision_boundary(model, X, Y)` draws one still map.
#
# ## Summary
#
# - With enough data, the label named least often is the likeliest one.
# - Memorisation shows as a boundary that grows while the accuracy falls.
# - At the paper's settings we see no memorisation, and so no gain from mixup. Where there is some, mixup helps when its target is fixed and its weight is raised.
# - Promotion fills the overlaps that AN leaves, or runs away. How far it leads depends on the decision rule.
# - A label that the annotator neglects is lost first where it overlaps others.
# - One seed can show almost anything. Repeat before you believe.
#
# ## Check yourself

# %%
wlkit.course.quiz("04")

# %% [markdown]
# ## More exercises
#
# 1. From **Mixup's repair**, raise β to 20 and α to 8. Can mixup smooth too much? Think about where the midpoint of two opposite points of the outer circle lies.
# 2. From **Memorisation**, paint five *inner* points in a corner. Do the methods grow an island there? Do they under **NMCB's paper**? What did the learners see of those points?
# 3. From **A failure**, how many points does GDF need to match what Supervised does with 50?
# 4. At the paper's settings, seed 0 makes NMCB look more accurate than GDF. Write the caption that the picture tempts you to write. Raise **test points** to 2000, try other seeds, and write the honest one.
# 5. From **Promotion**, add GDF as a third method. Why are the points in the centre grey in what it saw, and what does it answer there?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. In principle, yes. That midpoint is the centre, so an even blend teaches "outer" where the truth is "inner". That sets a limit to the gain, and these heavier settings need not be more accurate than the preset. Mixup assumes that what lies between two examples is a blend of them, and on rings that is false.
# 2. The learners were never told "inner". Each painted point gave them only "not middle" or "not outer". A memorising network can still grow an island where the two kinds meet, and the gentle one is much less likely to. Full marks need that first sentence.
# 3. Several times as many. Look for a number found over several seeds and with many test points, and for the reason: a true label rules out two answers, and an absent label only one.
# 4. The tempting caption credits mixup with the lead. The honest one says that the two cannot be told apart at these settings, and gives the number of seeds and the spread.
# 5. A point in the centre has every label, so there is no absent one to name, and GDF is told nothing of it. Its answer there comes from the overlaps around it, in which each label is seldom or never ruled out. Credit an answer that checks this by hovering.
#
# </details>
#
# ## Further reading
#
# - [TensorFlow Playground](https://playground.tensorflow.org/) does for fully labelled points what ours does for weak ones.
# - Zhang, Bengio, Hardt, Recht and Vinyals (2017), [Understanding deep learning requires rethinking generalization](https://arxiv.org/abs/1611.03530), shows that large networks can fit even random labels.
# - *Dive into Deep Learning*, [Weight Decay](https://d2l.ai/chapter_linear-regression/weight-decay.html), builds that remedy from scratch.
