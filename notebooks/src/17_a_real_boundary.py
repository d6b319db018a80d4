# %% [markdown]
# # 17 · A real decision boundary
#
# **Each sighting says that one kind of tree grows at one place. Can we draw a map of the whole forest from that?**
#
# | | |
# |---|---|
# | You will | draw a decision boundary that is a map, score it species by species, compare three methods, and see what goes wrong because people record where they walk |
# | You need | lessons 04 and 05. Lesson 07 explains MIME, and lesson 12 `AutoLearner` |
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
# ## Sightings and surveys
#
# In lesson 04 we hid the labels ourselves. Here nobody had to hide them. In the *Swiss trees* data, people recorded 35,105 **sightings** of 30 species of tree. Each sighting names one species at one place, and says nothing about the other 29. So it is a **single positive label**. Ecologists call such records *presence-only data*.
#
# To test on, we have 10,013 **surveys**. At each of those sites, every species was recorded as present or absent. No method will see them.
#
# The data are by Zimmermann, Wohlgemuth and Abegg, published by Elith and others (2020). The species have only code names. If the files cannot be downloaded, an invented country takes their place. Its figures differ a little from those in the text.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from scipy.spatial import KDTree
from sklearn.metrics import roc_auc_score

from wlkit import experiments, metrics, plots

trees = wlkit.datasets.load("swiss_trees", fallback="synthetic_trees")
sightings, surveys = trees.split()
print(sightings, surveys, sep="\n")

# %% [markdown]
# ## From the circles to a map
#
# On the circles, the two features were a point's coordinates. Here they are `x` and `y`: metres to the east and to the north. We train AN ("assume negative") on those two alone. It treats the 29 species that were not named as absent.
#
# Then we do what the playground does. We cover the plane with a grid, and ask the model about every cell.
#
# **Predict, then run.** On the circles, the regions were rings. What shape will they have in a country with mountains in the south and a plain in the north?

# %%
place = ["x", "y"]
settings = {"hidden": (64, 64), "batch_size": 256, "lr": 0.005}
by_place = wlkit.AN(**settings, random_state=0).fit(sightings.X[place], sightings.weak)

east, north = (np.linspace(surveys.X[name].min(), surveys.X[name].max(), 200) for name in place)
grid = pd.DataFrame([(x, y) for y in north for x in east], columns=place)
probabilities = pd.DataFrame(by_place.decision_function(grid), columns=surveys.Y.columns)
probabilities = 1 / (1 + np.exp(-probabilities))
is_abroad = KDTree(surveys.X[place]).query(grid)[0] > 7000  # more than 7 km from every site


def draw(ax, values, title, **colours):
    image = np.where(is_abroad, np.nan, values).reshape(200, 200)
    extent = (0, np.ptp(east) / 1000, 0, np.ptp(north) / 1000)
    ax.set(title=title, xlabel="km to the east", ylabel="km to the north")
    return ax.imshow(image, origin="lower", extent=extent, interpolation="nearest", **colours)


likeliest = probabilities.idxmax(axis=1)
names = likeliest[~is_abroad].value_counts().index[:5].tolist()
regions = likeliest.map({name: number for number, name in enumerate(names)}).fillna(len(names))
palette = ["#0072B2", "#E69F00", "#009E73", "#F0E442", "#CC79A7"][: len(names)]
colours = ListedColormap([*palette, "lightgrey"])

figure, ax = plt.subplots(figsize=(8, 4.4), layout="constrained")
image = draw(ax, regions, "The likeliest species", cmap=colours, vmin=-0.5, vmax=len(names) + 0.5)
figure.colorbar(image, shrink=0.7).set_ticks(range(len(names) + 1), labels=[*names, "another"])

# %% [markdown]
# This is a **decision boundary**, just as on the circles. Each colour is a region in which one species has the highest probability. The model was told nothing about mountains or climate.
#
# But a forest has several species, and this map shows only one for each place. A rare species may never come first. So each label needs a map of its own.

# %%
by_frequency = sightings.weak.sum().sort_values(ascending=False).index
figure, axes = plt.subplots(1, 3, figsize=(11, 2.6), layout="constrained")
for ax, name in zip(axes, by_frequency[[0, 6, 13]], strict=True):
    image = draw(ax, probabilities[name], name, cmap="viridis", vmin=0)
    figure.colorbar(image, shrink=0.7, label="probability")

# %% [markdown]
# Look at the colour scales. They stop far below 1, because AN learns the probability of being the *one species that is named* (lesson 05). That is lower than the probability of growing there. So we will not judge the values. We will judge whether each map puts the right places first.
#
# ## Scoring a map
#
# Take one site where a species grows, and one where it does not. Does the model give the first the higher score? The share of all such pairs that it gets right is the **AUC**, the area under the ROC curve. A tie counts as half. A perfect map has an AUC of 1, and guessing has 0.5.
#
# For example, let two sites with the species score 0.9 and 0.3, and two sites without it 0.5 and 0.1. Three of the four pairs are in the right order, so the AUC is 0.75.
#
# **Exercise.** Compute the AUC of one species from its pairs.


# %% tags=["exercise"]
def auc_by_pairs(scores, truth):
    """Two arrays with an entry for each site. `truth` is 1 where the species grows, else 0."""
    return ...


wlkit.check("auc_by_pairs", auc_by_pairs)


# %% tags=["solution"]
# @title Solution
def auc_by_pairs(scores, truth):
    gaps = scores[truth == 1][:, None] - scores[truth == 0]
    return ((gaps > 0) + 0.5 * (gaps == 0)).mean()


# %% [markdown]
# ## Add the measurements
#
# Two sites can be near each other, and yet one is in a valley and the other high above it. Each site also has 13 measurements, such as its slope, its rainfall and its soil. One is `ddeg`, the *growing degree-days*, which says how warm the year is. Their units differ greatly, but every method scales the columns for us.
#
# **Predict, then run.** How much will the measurements add to the mean AUC over the species?


# %%
def score(model, columns):
    scores = model.decision_function(surveys.X[columns])
    return {
        "auc": roc_auc_score(surveys.Y, scores),
        "mean_average_precision": metrics.mean_average_precision(surveys.Y, scores),
    }


everything = list(sightings.X)
rows = []
for seed in range(3):
    for name, model, columns in [
        ("LabelFrequency", wlkit.LabelFrequency(), place),
        ("AN, place", wlkit.AN(**settings, random_state=seed), place),
        ("AN, place and measurements", wlkit.AN(**settings, random_state=seed), everything),
    ]:
        model.fit(sightings.X[columns], sightings.weak)
        rows.append({"method": name, "seed": seed} | score(model, columns))
by_features = pd.DataFrame(rows)
experiments.summary(by_features, "auc", "mean_average_precision")

# %% [markdown]
# The place alone gives an AUC of about 0.75, and the measurements raise it to about 0.84. `LabelFrequency` is the label-frequency baseline. It ignores the features, so its AUC is 0.5.
#
# The mean average precision (mAP, lesson 01) is much lower than the AUC. Most species grow at only a few sites in a hundred. So even a good map has many false alarms among its best sites.
#
# ## Three methods, species by species
#
# Now compare AN, MIME and `AutoLearner`. To save time, each gets the same random 5,000 sightings. We repeat that with three samples.
#
# **Predict, then run.** Which will change the AUC more: the method, or the species?

# %%
rows = []
for seed in range(3):
    X = sightings.X.sample(5000, random_state=seed)
    weak = sightings.weak.loc[X.index]
    for model in (
        wlkit.AN(**settings, epochs=30, random_state=seed),
        wlkit.MIME(**settings, epochs=30, code_size=8, random_state=seed),
        wlkit.AutoLearner(random_state=seed),
    ):
        each = roc_auc_score(
            surveys.Y, model.fit(X, weak).decision_function(surveys.X), average=None
        )
        about = {"method": type(model).__name__, "seed": seed}
        rows.append(pd.DataFrame({"species": surveys.Y.columns, "auc": each, **about}))
by_species = pd.concat(rows)
by_method = by_species.groupby(["method", "seed"], sort=False)["auc"].mean().reset_index()
experiments.summary(by_method, "auc")

# %%
table = by_species.pivot_table("auc", "species", "method").loc[by_frequency]
figure, ax = plt.subplots(figsize=(9, 3.4), layout="constrained")
looks = {"AN": ("s", "#E69F00"), "MIME": ("D", "#009E73"), "AutoLearner": ("H", "#004D40")}
for method, (marker, colour) in looks.items():
    ax.plot(table.index, table[method], marker, color=colour, ms=4, label=method)
ax.axhline(0.5, color="grey", ls=":", label="guessing")
ax.set(xlabel="species, from the most often sighted to the least", ylabel="AUC on the surveys")
ax.tick_params("x", rotation=90)
_ = figure.legend(loc="outside upper center", ncols=4, frameon=False)

# %% [markdown]
# The species matters much more than the method. The three means are within 0.03 of each other, but the species differ by more than 0.2.
#
# MIME and AN are too close to tell apart. MIME promotes a label to a pseudo-label only when its probability passes 0.8. When several species share each site's probability, that seldom happens (lesson 07).
#
# ## People record where they walk
#
# The surveys cover the whole forest. The sightings come from wherever people went. To compare them, divide the sites into five bands, from the coldest to the warmest, with a fifth of the surveys in each.
#
# **Exercise.** For each band, divide its share of the sightings by its share of the surveys. A ratio of 2 means that the band has twice as many sightings as we would expect from its share of the surveys.


# %% tags=["exercise"]
def visit_ratios(sighted, surveyed):
    """Each is an array with the band, 0 to 4, of every site. Give an array of five ratios."""
    return ...


wlkit.check("visit_ratios", visit_ratios)


# %% tags=["solution"]
# @title Solution
def visit_ratios(sighted, surveyed):
    return np.array([(sighted == band).mean() / (surveyed == band).mean() for band in range(5)])


# %%
edges = surveys.X["ddeg"].quantile([0.2, 0.4, 0.6, 0.8])
shares = {
    name: np.bincount(np.searchsorted(edges, part.X["ddeg"])) / len(part)
    for name, part in (("surveys", surveys), ("sightings", sightings))
}
shares = pd.DataFrame(shares, index=["coldest", "cold", "middle", "warm", "warmest"])
plots.bars(shares, "share of the sites", x="climate")

# %% [markdown]
# The warmest band has about four times as many sightings as the coldest. This is called **sampling bias**. The training rows and the test rows come from different places.
#
# How much harm can it do? Let us exaggerate it. One model gets only the warmest quarter of the sightings, as if nobody left the valleys. Another gets a random quarter, which is just as many.
#
# **Predict, then run.** Which species will suffer?

# %%
warmth = sightings.X["ddeg"]
rows = []
for seed in range(3):
    samples = {
        "a random quarter": warmth.sample(frac=0.25, random_state=seed).index,
        "the warmest quarter": warmth.nlargest(len(warmth) // 4).index,
    }
    for name, chosen in samples.items():
        model = wlkit.AN(**settings, epochs=20, random_state=seed)
        model.fit(sightings.X.loc[chosen], sightings.weak.loc[chosen])
        each = roc_auc_score(surveys.Y, model.decision_function(surveys.X), average=None)
        rows.append(pd.DataFrame({"species": surveys.Y.columns, "auc": each, "sample": name}))
by_sample = pd.concat(rows).pivot_table("auc", "species", "sample")

usual_warmth = surveys.Y.apply(lambda grows: surveys.X["ddeg"][grows == 1].mean())
liking = pd.qcut(usual_warmth, 3, labels=["cold places", "in between", "warm places"])
by_liking = by_sample.groupby(liking, observed=True).mean()
plots.bars(by_liking, "mean AUC", x="where the species grows")

# %% [markdown]
# The species of cold places lose the most. The model has hardly seen them, and it has never seen a cold site. More sightings from the valleys would not help. A few from the mountains would.
#
# ## Where it fails
#
# - People also choose *which* species to name, and may prefer a rare one. So a species' share of the sightings is not its share of the forest (lesson 15).
# - Held-out sightings have the same bias as the training ones. So the weak score cannot reveal the problem. Only the surveys showed it.
# - Our surveys lie among the sightings, in the same country. A test in another region would be harder.
#
# ## Summary
#
# - With two coordinates as features, a decision boundary is a map.
# - Single positive labels are enough to rank the places for each species. They do not give the probability that it grows there.
# - Here better features gain much more than a better method.
# - A model is weakest where nobody collected data. Check where your examples came from.
#
# ## Check yourself

# %%
wlkit.course.quiz("17")

# %% [markdown]
# ## More exercises
#
# 1. Add up the 30 probabilities of each cell in `probabilities`. What do you find? Compare it with the mean number of species in a survey, `surveys.cardinality`.
# 2. Train AN on the 13 measurements without `x` and `y`. How much does the place still add?
# 3. Resample the sightings so that each band of warmth has a fifth of them, and train again. Does that help the species of cold places?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. The sum is near 1 in a typical cell, though in some it is as low as about 0.6 or as high as 1.8. That is because each sighting names one species. A survey has about two species or more. So AN's probabilities are too low, and the sightings alone cannot say by how much.
# 2. Look for the same settings and several seeds. The place can add only what the measurements miss, such as a region's history or its local recorders.
# 3. Draw with weights that are the inverse of `visit_ratios`. Full marks for several seeds, and for results by group of species. Expect little: resampling repeats the cold sites that we have, and adds no new one.
#
# </details>
#
# ## Further reading
#
# - Elith and others (2020), [Presence-only and presence-absence data for comparing species distribution modeling methods](https://doi.org/10.17161/bi.v15i2.13384), describes these data, and those of five other regions.
