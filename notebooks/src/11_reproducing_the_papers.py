# %% [markdown]
# # 11 · Reproducing the papers
#
# **One method, one run, three honest-looking numbers. Which belongs in the table?**
#
# | | |
# |---|---|
# | You will | rerun part of the papers' tables, and see what the choice of epoch and a well-trained baseline are worth |
# | You need | lessons 03 and 07 |
# | Time | 50 minutes |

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
# ## One run, many scores
#
# A paper's table says that a method scores so much. But training does not give one model. It gives one after each epoch. Here is GDF with lesson 02's large network, on 1,500 digit strips, watched at every epoch, over five seeds.
#
# The left curve is the average precision on test rows, and needs their true labels. The right one is lesson 01's weak score, which needs only weak labels that were held out from training.

# %%
import pandas as pd
import seaborn as sns

from wlkit import experiments, plots

data = wlkit.datasets.digits(1500)
large = wlkit.GDF(network="mlp", lr=0.1, weight_decay=0, epochs=120, lr_drops=())
followed = experiments.follow({"GDF": large}, data, kind="absent", seeds=range(5))
plots.curves(followed, "average_precision", "weak_score")

# %% [markdown]
# The score rises, and then falls as the model memorises. (The weak score hardly shows that here, with so few rows held out.) A table has room for one point of that curve, so two people with the same program can report different results. There are three usual ways to choose the point.

# %%
wlkit.course.diagram("protocol")

# %% [markdown]
# | Choice | The epoch | Could a real user do it? |
# |---|---|---|
# | **last** | where training stops | yes |
# | **weak** | the best by held-out weak labels | yes |
# | **clean** | the best by true labels | only by labelling data fully |
#
# Here is a made-up run of four epochs. **Last** reports 0.66, **weak** takes epoch 3 and reports 0.70, and **clean** reports 0.72.
#
# | Epoch | 1 | 2 | 3 | 4 |
# |---|---|---|---|---|
# | weak score, held out | 0.55 | 0.60 | 0.61 | 0.58 |
# | score on true labels | 0.64 | 0.72 | 0.70 | 0.66 |
#
# A **protocol** is the whole list of such choices: the splits, the network, the settings that are tried, and how the epoch is picked. The MIME paper uses a fully labelled validation set, and says so. The NMCB paper does not say how it chose, and its released code keeps the epoch
# that is best on the *test* fold. That is an optimistic bound, since the maximum of a noisy curve is partly luck. Below, **clean** follows each paper: the test fold in NMCB's tables, and a labelled validation set in MIME's.
#
# **Exercise.** Write the choice.


# %% tags=["exercise"]
def reported(test_scores, criterion):
    """Arrays with an entry for each epoch. Give the test score where `criterion` is highest."""
    return ...


wlkit.check("reported", reported)


# %% tags=["solution"]
# @title Solution
def reported(test_scores, criterion):
    return test_scores[criterion.argmax()]


# %% [markdown]
# ## A small run, live
#
# `experiments.reproduce` follows a paper's protocol. All methods share the splits and the weak labels, and each run reports all three choices. This is a
# quick trial on synthetic data; in a terminal it is `wlkit reproduce nmcb --quick`.
#
# The rows are split into equal **folds**, and each fold in turn is the test set. A cell of the table is the mean ± the standard deviation over the folds. A dot marks a method that NMCB beats by a **paired t-test**. That takes the two methods' difference in each fold, and divides the mean difference by its *standard error*: the differences' standard deviation, over the root of their number. Differences of 0.02, 0.03 and 0.01 have a mean of 0.02 and a standard error of $0.01 / \sqrt{3}$, so $t = 3.5$. With three folds, luck alone gives so large a $t$ about one time in fourteen, and a dot needs one in twenty.

# %%
live = experiments.reproduce(
    "nmcb", methods=["mae", "gdf", "nmcb", "frequency"], quick=True, jobs=1
)
table = experiments.results_table(live)
table[table["metric"] == "average_precision"].set_index("method")[["last", "weak", "clean"]]

# %% [markdown]
# Here only 90 rows are held out and little overfits, so the weak choice is mostly noise and need not beat the last epoch. Real data is another matter.
#
# ## What the choice of epoch is worth
#
# The full protocol has ten folds of 200 epochs, so we read a recorded run, on seven of the paper's data sets. All are text: five samples of Reuters news (rcv1), bookmarked web pages (delicious) and aviation safety reports (tmc2007).
#
# > **The NMCB paper's claim.** Over its data sets, NMCB ranks labels better than its rivals. The nearest is GDF, which is NMCB without the mixup and the correlation layer.
#
# **Predict, then run.** Which is larger: the difference between NMCB and GDF, or that between two ways of choosing the epoch?


# %%
def beside_published(paper):
    """Average precision for each choice, averaged over the splits, and the paper's figure."""
    recorded = experiments.recorded(paper)
    print("made by:", recorded.attrs["command"])
    ours = recorded[recorded["table"] == "2"].pivot_table(
        "average_precision", ["dataset", "method"], "choice"
    )
    theirs = experiments.published().query(
        "paper == @paper and table == 2 and metric == 'average_precision'"
    )
    return ours[["last", "weak", "clean"]].assign(
        published=theirs.set_index(["dataset", "method"])["mean"]
    )


absent = beside_published("nmcb")
nmcb, gdf = (absent.xs(method, level="method") for method in ("nmcb", "gdf"))
plots.bars(
    nmcb.rename(index=lambda name: name.replace("subset", "-")),
    "NMCB's average precision",
    x="data set",
)

# %%
worth = {
    "weak choice over the last epoch": nmcb["weak"] - nmcb["last"],
    "clean choice over the weak one": nmcb["clean"] - nmcb["weak"],
    "NMCB over GDF, weak choice": nmcb["weak"] - gdf["weak"],
    "NMCB over GDF, clean choice": nmcb["clean"] - gdf["clean"],
    "NMCB over GDF, published": nmcb["published"] - gdf["published"],
}
ax = sns.stripplot(pd.DataFrame(worth), orient="h", color="#0072B2", jitter=False, alpha=0.6)
ax.axvline(0, color="grey", linestyle=":")
ax.set(xlabel="gain in average precision, with a dot for each data set")
ax.figure.set_size_inches(6, 2.5)
worth = pd.DataFrame(worth).agg(["mean", "min", "max"]).T
worth.round(3)

# %% [markdown]
# The choice of epoch, by far. At the last epoch both methods have overfitted. Weak labels win back most of the loss, and looking at the test fold adds about 0.04 more.
# On average the weak choice is within 0.01 of the published figures, and the clean one passes them. So the paper's *level* reproduces, with no look at the test fold. Its lead over GDF, about 0.01 on average, we do not see under any choice.
#
# Here is the rest of that table, averaged over the seven sets. Three rivals are new. They take every label that is not known to be absent as a *candidate*. **fPML** cleans the candidates by a low-rank factorisation, **PARD** infers the true labels as hidden causes of the
# candidates, and **LIFT** builds features for each label from clusters of rows.

# %%
everyone = absent.groupby("method").mean().sort_values("weak", ascending=False)
everyone.rename({"pard": "pard (stand-in)"}).round(3)

# %% [markdown]
# The row `supervised` is the ceiling and `frequency` the floor. The surprise is fPML, which is last in the paper and first here under every choice. It has no epochs, so there is no choice to get wrong.
# But our fPML is our reading, with a solver of our own, and our PARD is only a stand-in, built from its abstract, which falls below the floor. A baseline's figure belongs to one program as much as to the idea.
#
# Two findings of lesson 02 do not carry over from the digits. With thousands of word features even a linear GDF memorises, and ends at the floor. MAE memorises less, and is about 0.01 ahead of GDF under the weak choice.
#
# ## What a well-trained baseline is worth
#
# > **The MIME paper's claim.** On tables of features, MIME ranks labels better than AN and the other single-positive methods.
#
# In MIME's protocol we give every method the same hidden layer and the same search over learning rates. We show the clean choice, which is the paper's. It gives no floor or ceiling, hence the NaN. *yeast* has genes, labelled by their functions. Two rivals are new: **EM-APL** is EM that also fixes its least likely labels as absent, and **SMILE** trains on estimated soft labels.
#
# **Predict, then run.** Will the baselines move further from their published figures than MIME does?

# %%
present = beside_published("mime")
comparison = present[["clean", "published"]].rename(columns={"clean": "ours"})
comparison.unstack("dataset").swaplevel(axis=1).sort_index(axis=1).round(3)

# %% [markdown]
# They do. On scene and rcv1subset1 our AN is over 0.1 above its published figure, while MIME moves much less. In the paper MIME leads on all three sets; in our runs plain AN is level
# with it on each. (On scene both are level with the ceiling too, since one tag is nearly an image's whole truth.) The paper does not describe its baselines' network on these sets, so we cannot say why its figures for them are lower.
#
# ## Where it fails
#
# A reproduction is one more experiment, with choices of its own. Our folds and weak labels are not the authors', our search is narrower, and some methods are our
# reading. Where our figure differs from theirs, it shows how much such choices matter, and not that theirs is wrong.
#
# ## Summary
#
# - Say how the epoch was chosen. It can matter more than the method.
# - Report at least one figure that uses no clean label, because that is what a user will get.
# - Give the baseline the same network and the same search, and draw in the floor and the ceiling.
#
# ## Check yourself

# %%
wlkit.course.quiz("11")

# %% [markdown]
# ## More exercises
#
# 1. A useless model scores 0.50 at every epoch, plus independent noise with a standard deviation of 0.01. Roughly what does it report if the best of 200 epochs is chosen on the test set? And on a separate validation set?
# 2. The ten folds share most of their training rows. What does that do to a paired t-test across them?
# 3. The NMCB paper's Table 3 is its ablation. Run it with `experiments.reproduce("nmcb", table=3, datasets="scene")`, which downloads scene and trains for some minutes. Does the ablation's order depend on the choice of epoch?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. The largest of 200 normal draws is about 2.7 standard deviations up, so about 0.53. A separate set's luck does not carry over to the test set, which gives 0.50.
# 2. The test takes the folds' differences to be independent, and they are positively correlated. It understates their uncertainty, and marks too many differences as significant.
# 3. Look for the three choices side by side, with the spread over the folds. The variants that keep GDF's loss usually lie within that spread of each other, so their order may well change with the choice. Full marks for saying which differences the marks support, and for claiming no more.
#
# </details>
#
# ## Further reading
#
# - Cawley and Talbot (2010), [On Over-fitting in Model Selection and Subsequent Selection Bias in Performance Evaluation](https://jmlr.org/papers/v11/cawley10a.html), measures how much a choice made on the test data flatters.
# - Oliver and others (2018), [Realistic Evaluation of Deep Semi-Supervised Learning Algorithms](https://arxiv.org/abs/1804.09170), gives every method the same network and search, and finds the baselines stronger than reported.
# - Bouthillier and others (2021), [Accounting for Variance in Machine Learning Benchmarks](https://arxiv.org/abs/2103.03098), asks how many runs a comparison needs.
