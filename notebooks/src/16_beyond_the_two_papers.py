# %% [markdown]
# # 16 · Beyond the two papers
#
# **One absent label says almost nothing. What else does a model have to go on, and how would you show that an idea of yours is better?**
#
# | | |
# |---|---|
# | You will | build the large-loss rule and a prior from the labels' names, test methods on an unfair annotator, and put your own loss in a paper's table |
# | You need | lessons 05, 11 and 12 |
# | Time | 80 minutes |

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
# ## A hidden label has a large loss
#
# AN calls every unknown label absent, so each hidden true label is a wrong target. A network learns the broad pattern first, and fits the exceptions later. In between, it should believe in the hidden labels *against* its targets.
#
# AN's loss on an unknown entry is $-\ln(1 - p)$. At $p = 0.01$ that is 0.01, and at $p = 0.5$ it is 0.69. We train AN on the digit strips, and use the truth, which it never sees, to sort its losses into two heaps.
#
# **Predict, then run.** Which heap has the larger loss, and what happens to the gap?

# %%
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F

from wlkit import datasets, experiments, labels, losses, metrics, networks, plots

digits = datasets.digits(1500)
train, test = digits.split(0.2, random_state=0)
quick = {"batch_size": 64, "lr": 0.003, "epochs": 20, "validation_fraction": 0, "progress": False}

rows = []
for seed in range(3):
    weak = labels.single_positive(train.Y, random_state=seed).to_numpy()
    is_true = train.Y.to_numpy() == 1
    heaps = {"hidden true labels": is_true & (weak == 0), "truly absent": ~is_true}
    for model in wlkit.AN(random_state=seed, **quick).fit_epochs(train.X, weak):
        each = np.logaddexp(0, model.decision_function(train.X))  # this is -ln(1 - p)
        rows += [[name, model.epoch_, each[heap].mean()] for name, heap in heaps.items()]
by_heap = pd.DataFrame(rows, columns=["method", "epoch", "mean_loss"])
plots.curves(by_heap, "mean_loss")

# %% [markdown]
# Within a few epochs the hidden labels' loss is several times the others'. After about ten it begins to fall, as the network starts to memorise the wrong targets. Until that is done, a large loss points at a hidden label.
#
# Kim and others (CVPR 2022) made this a rule, and report that it beats AN and its repairs on images.

# %%
wlkit.course.diagram("large-loss")

# %% [markdown]
# In each batch, the $k$ unknown entries with the largest losses are *suspects*. With $B$ rows and $c$ labels, in epoch $t$,
#
# $$k = \lceil B \cdot c \cdot (t - 1) \cdot \Delta \rceil$$
#
# So there are none in the first epoch, when the model knows nothing, and a share $\Delta$ more in each later one. With 64 rows, 10 labels and $\Delta = 0.005$, epoch 11 has $640 \times 10 \times 0.005 = 32$ suspects.
#
# | Method | A suspect is |
# |---|---|
# | LL-R | rejected: it costs nothing |
# | LL-Ct | corrected for a time: it counts as present in this step |
# | LL-Cp | corrected permanently, a few in each step, much as MIME promotes a label |
#
# **Exercise.** Find the suspects of one batch. You may assume that $k$ is at least 1, and that no two losses tie.


# %% tags=["exercise"]
def suspects(each, present, k):
    """`each` has the losses, and `present` is 0 or 1. Return True and False, of the same shape."""
    return ...


wlkit.check("suspects", suspects)


# %% tags=["solution"]
# @title Solution
def suspects(each, present, k):
    least = np.sort(each[present == 0])[-k]
    return (present == 0) & (each >= least)


# %% [markdown]
# `losses.largest_losses` does the same for tensors, and takes $k$ as a share of the batch. With it, LL-R is AN's loop and two more lines. At $\Delta = 0$ it is AN itself.


# %%
def reject_large_losses(delta, seed):
    torch.manual_seed(seed)
    x = torch.tensor(train.X)
    present = torch.tensor(labels.single_positive(train.Y, random_state=seed).to_numpy()).float()
    network = networks.mlp(x.shape[1], [256], present.shape[1])
    optimizer = torch.optim.Adam(network.parameters(), lr=0.003)
    for epoch in range(1, 21):
        for batch in torch.randperm(len(x)).split(64):
            logits = network(x[batch])
            each = F.binary_cross_entropy_with_logits(logits, present[batch], reduction="none")
            large = losses.largest_losses(logits, present[batch], (epoch - 1) * delta)
            optimizer.zero_grad()
            (each * (1 - large)).mean().backward()
            optimizer.step()
    return metrics.mean_average_precision(test.Y, network(torch.tensor(test.X)).detach())


runs = [[d, reject_large_losses(d, seed)] for d in (0, 0.005, 0.025) for seed in range(3)]
by_delta = pd.DataFrame(runs, columns=["delta", "mean_average_precision"])
experiments.summary(by_delta, "mean_average_precision", by="delta")

# %% [markdown]
# Their $\Delta$ of 0.005 helps a little, and five times as much does harm. Between 8% and 9% of a batch's entries are hidden labels. After 20 epochs the first rejects 9.5% of a batch, and the second nearly half, so that most of what it throws away is good teaching about absent labels.
# $\Delta$ is a guess at how much is hidden, in disguise.
#
# **GR**, the generalised robust loss (Chen and others, IJCAI 2024), has no hard cut. An unknown entry counts as a little present, the more so as $p$ rises, and as mostly absent. Being absent costs $p$ itself, in place of $-\ln(1 - p)$. That pulls on the logit with the slope $p(1 - p)$, where AN's is $p$,
# so the pull fades as the model grows sure of a hidden label. At $p = 0.1$ the two pulls are 0.09 and 0.1, and at $p = 0.9$ they are 0.09 and 0.9. (GR also weighs the entries by their $p$.) Here are the library's versions.

# %%
later = {"AN": wlkit.AN(**quick), "LL-R": wlkit.LLR(**quick), "GR": wlkit.GR(**quick)}
later |= {"Supervised": wlkit.Supervised(**quick)}
on_digits = experiments.compare(later, digits, "present", seeds=range(3))
plots.comparison(on_digits, "mean_average_precision")

# %% [markdown]
# LL-R gains as it did in our loop. GR gains much more here, and comes close to the ceiling. Do not expect that everywhere: on scene and yeast, `experiments.recorded("later-mime")` has both within 0.02 of AN, and neither clearly above it.
#
# ## What the names know
#
# All these methods treat a label as a column number. But a label has a name, and a model that has read captions knows what a "horse" looks like before it sees one weak label.

# %%
wlkit.course.diagram("names")

# %% [markdown]
# A *dual encoder*, such as SigLIP, maps an image to a vector $e$ and a text to a vector $t$, so that an image lies near its caption. Nearness is the cosine, $e \cdot t$ divided by the two lengths. Some names lie nearer to all images than others do,
# so we standardise each label's cosines over the rows:
#
# $$z_{ij} = \frac{\cos(e_i, t_j) - \text{mean}_j}{\text{deviation}_j}$$
#
# The deviation is the standard one, dividing by $n$. If the cosines to "horse" have a mean of 0.02 and a deviation of 0.03, an image at 0.11 has $z = 3$. No weak label was needed for that.
#
# **Exercise.** Write it.


# %% tags=["exercise"]
def name_scores(rows, names):
    """`rows` is (n, width) and `names` is (labels, width). Return z, of shape (n, labels)."""
    return ...


wlkit.check("name_scores", name_scores)


# %% tags=["solution"]
# @title Solution
def name_scores(rows, names):
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    names = names / np.linalg.norm(names, axis=1, keepdims=True)
    cosines = rows @ names.T
    return (cosines - cosines.mean(axis=0)) / cosines.std(axis=0)


# %% [markdown]
# To work offline we make up an encoder. Each of ten labels has a direction, and a row is the noisy sum of its labels' directions. A name points only roughly the right way, as real ones do.

# %%
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import scale


def made_world(seed, n=4000):
    rng = np.random.default_rng(seed)
    directions, chances = rng.normal(size=(10, 32)), np.geomspace(0.4, 0.05, 10)
    Y = rng.binomial(1, chances, (n, 10)) | rng.multinomial(1, chances / chances.sum(), n)
    embeddings = Y @ directions + rng.normal(0, 2, (n, 32))
    names = directions + rng.normal(0, 1.2, directions.shape)
    return scale(embeddings), scale(cosine_similarity(embeddings, names)), Y


# %% [markdown]
# The names are a first guess, and the weak labels should be able to overrule it. So we add it to a linear model's logit, with a weight $a$ that is learned:
#
# $$\text{logit}_{ij} = a \cdot z_{ij} + w_j \cdot e_i + b_j$$
#
# The loss is lesson 12's: the likelihood of the weak labels, which is `losses.chosen_labels`, and a term that holds the mean number of labels at the cardinality. A penalty like weight decay, called `prior` in the code, draws $a$ towards 1, $b$ towards 0, and each weight to within about 0.3 of 0. It is divided by the number of rows, so with few rows the model is the names, and with many it is whatever the weak labels say.
#
# Why can absent labels judge $a$, when they are too few to learn $w$? Because $a$ is one number, and $w$ is $32 \times 10$. If the names are right, the label that is called absent is hardly ever the one with the highest $z$.


# %%
def fit_with_names(e, z, weak, cardinality):
    """Learn from the first len(weak) rows. Return every row's logits, and the weight a."""
    e, z, weak = (torch.tensor(array, dtype=torch.float32) for array in (e, z, weak))
    a, w, b = (t.requires_grad_() for t in (torch.ones(1), torch.zeros(32, 10), torch.zeros(10)))
    n, optimizer = len(weak), torch.optim.Adam([a, w, b], lr=0.05)
    for _ in range(120):
        logits = a * z[:n] + e[:n] @ w + b - 1.5  # the -1.5 starts near the right count
        surprise = losses.chosen_labels(logits, weak == 1, weak == -1)
        count = 0.1 * (logits.sigmoid().sum(1).mean() - cardinality) ** 2
        prior = ((a - 1).square().sum() + (w / 0.3).square().sum() + b.square().sum()) / (2 * n)
        optimizer.zero_grad()
        (surprise + count + prior).backward()
        optimizer.step()
    return (a * z + e @ w + b - 1.5).detach().numpy(), a.detach().numpy()


# %% [markdown]
# We try it with the right names, with none, and with each label given its neighbour's name. From here the measure is average precision, which ranks the labels within each row.
#
# **Predict, then run.** Where will the names help most? What will the wrong names cost?

# %%
rows = []
for seed in range(3):
    e, z, Y = made_world(seed)
    absent = labels.complementary(Y, random_state=seed)
    given = {"both": z, "labels alone": 0 * z, "shuffled names": np.roll(z, 1, axis=1)}
    for size in (30, 300, 3000):
        for name, scores in given.items():
            logits, a = fit_with_names(e, scores, absent[:size], Y.sum(axis=1).mean())
            rows.append([name, size, metrics.average_precision(Y[3000:], logits[3000:]), a[0]])
        rows.append(["names alone", size, metrics.average_precision(Y[3000:], z[3000:]), np.nan])
made = pd.DataFrame(rows, columns=["method", "absent_labels", "average_precision", "a"])
plots.curves(made.sort_values("method"), "average_precision", x="absent_labels", log_x=True)

# %%
learned = made.query("method in ['both', 'shuffled names']")
learned.pivot_table("a", "absent_labels", "method").round(2)

# %% [markdown]
# The names are worth most where the labels say least, and by 3,000 rows they add next to nothing. The table has the learned $a$. Wrong names do harm at 30 rows, where the penalty still holds it up. By 300 the weak labels have brought $a$ close to 0.
#
# `AutoLearner` does the same, with a slope for each label. It is also more wary: once it has enough weak labels to tell, it leaves the names out unless they beat shuffles of themselves, and improve its predictions of held-out weak labels. Here it is on the 4,952 test images of VOC2007, recorded by `python benchmarks/names.py`.

# %%
recorded = experiments.recorded("names").query("dataset == 'voc2007'")
recorded = recorded.replace({"floor": "LabelFrequency", "full labels": "Supervised"})
on_voc = recorded.query("method != 'Supervised'")
on_voc = on_voc.pivot(index=["method", "rows", "seed"], columns="kind", values="average_precision")
on_voc = on_voc.loc[["both", "labels alone", "names alone", "shuffled names", "LabelFrequency"]]
ends = recorded.query("method == 'Supervised'")
ends = ends.assign(absent=ends["average_precision"], present=ends["average_precision"])
figure = plots.curves(on_voc.reset_index(), *on_voc.columns, x="rows", references=ends, log_x=True)
for panel, kind in zip(figure.axes, on_voc.columns, strict=True):
    panel.set(xlabel=f"{kind} labels", ylabel="average precision", ylim=(0.1, 1))
figure

# %% [markdown]
# With 1,000 absent labels, the weak labels alone reach 0.54 and the names alone 0.86. Together they reach 0.93, since the weak labels add what the names cannot know, such as that people are common. That reorders the labels within an image; mAP, which ranks the images for each label, stays at the names' 0.90.
# (Names alone rise a little with the rows, which give a better mean and deviation.) With all 5,011 present labels the names add 0.002. Shuffled names are found out and dropped, except with 100 absent labels or fewer. Those can neither judge the names nor replace them, so it gives the names the benefit of the doubt.
#
# Read such a gain with care. Most of it is knowledge that SigLIP brought with it, from far more images than VOC has. That is why **names alone** is drawn in, as a second floor, and why these figures do not compare with the papers' ResNets.
#
# Set the switch to try it on real images. It needs `pip install transformers sentencepiece protobuf`, and downloads an 800 MB model and 900 MB of images. Then it takes five to twenty minutes on two cores.

# %%
DOWNLOAD = False

if DOWNLOAD:
    photos = datasets.load("voc2007")
    seen, new = photos.take(photos.shuffled_rows(0)[:1500]).split(500, random_state=0)
    reader = wlkit.AutoLearner(backbone="google/siglip-base-patch16-224", cardinality=1.5)
    print(reader.fit(seen.X, labels.complementary(seen.Y, random_state=0)).explain())
    print("names alone:", metrics.average_precision(new.Y, reader.names_alone(new.X)))
    print("with absent labels:", metrics.average_precision(new.Y, reader.decision_function(new.X)))

# %% [markdown]
# ## An annotator who is not fair
#
# The papers choose the one label uniformly. A person would more likely name the largest object, or the one in the middle (Arroyo, Perona and Cole, 2023). VOC has a box round every object, so we can simulate both:
#
# | Annotator | A true label is chosen in proportion to | In `compare` |
# |---|---|---|
# | uniform | 1 | |
# | size | the area of its objects | `weights="size"` |
# | location | the sum, over its objects, of 1 / the distance from the image's centre | `weights="location"` |
#
# With a sofa of 90,000 pixels and a cat of 10,000, the size annotator names the cat one time in ten. These runs are on frozen ResNet-50 features, by `python benchmarks/annotators.py`.
#
# **Predict, then run.** Which annotator costs more? Will the best method under a fair one stay the best?

# %%
annotators = experiments.recorded("annotators")
biased = annotators.query("dataset == 'voc2007' and method != 'LabelFrequency'")
biased = biased.pivot(
    index=["method", "seed"], columns="annotator", values="mean_average_precision"
)
best_first = biased["uniform"].groupby("method").mean().sort_values(ascending=False).index
biased = biased.loc[best_first, ["uniform", "size", "location"]]
figure = plots.comparison(biased.reset_index(), *biased.columns)
for panel, annotator in zip(figure.axes, biased.columns, strict=True):
    panel.set(xlim=(0.85, 0.90), xlabel=f"mAP, {annotator}")
figure

# %% [markdown]
# Choice by size costs each method up to about 0.01, and choice by location less. That is about as much as the gaps between the methods. GR and EM stay in front under all three annotators, but three seeds cannot order the others.
# A VOC image has only about one and a half labels, which leaves an annotator little choice. Expect more from images with more in them.
#
# An absent label can be chosen unfairly too. `weights="co-occurrence"` prefers one that seldom goes with the true labels, and `transition=` takes a table of your own: its entry $(i, j)$ is the probability of naming $j$ as absent when $i$ is true. Its diagonal is the probability of a wrong answer, which is about 4% in the row "sometimes wrong".
# The new method here is **ComRank** (Zhu and others, NeurIPS 2025), which asks only that the absent label rank below the others. The figures are average precision.

# %%
tables = annotators.query("dataset != 'voc2007'")
tables = tables.pivot_table("average_precision", ["dataset", "annotator"], "method", sort=False)
tables.round(3)

# %% [markdown]
# Wrong answers, at about 4%, cost the methods 0.05 to 0.09 on scene, and ComRank loses its lead. Choice by co-occurrence costs 0.24 or more, far more than any choice of method wins back. (That annotator is our reading of ComRank's paper.) A label that often goes with the true ones is then hardly ever *named* as absent, even when it is, so it looks present. On yeast every method is near the floor to begin with.
#
# ## Your own loss, in the paper's table
#
# Here is an idea to test: a hidden label should pull less hard, so cap AN's loss on unknown entries. A method is a class with a `loss`.


# %%
class Capped(wlkit.SinglePositiveLearner):
    cap: float = 0.5

    def loss(self, batch):
        logits = self.network_(batch.x)
        known = losses.positives_only(logits, batch.present)  # -ln p on the tagged label
        # softplus(s) is -ln(1 - p), which is AN's loss on an unknown entry
        unknown = (1 - batch.present) * F.softplus(logits).clamp(max=self.cap)
        return {"known": known, "unknown": unknown.mean()}


# %% [markdown]
# `reproduce` gives it the MIME paper's protocol, with the same splits, weak labels, network and search over learning rates as its rivals. In place of our digits you can give a benchmark's name, or the path of a file in the field's usual format, ARFF. To save time we use three trials in place of five, and larger batches.
#
# **Predict, then run.** Beyond the cap, an entry has no slope at all. What could go wrong?

# %%
import tempfile
from pathlib import Path

folder = Path(tempfile.mkdtemp())  # a folder of your own would keep the runs for tomorrow

# %%
results = experiments.reproduce(
    "mime",
    datasets={"strips": digits},
    methods={"capped": Capped(), "an": "an", "gr": "gr", "frequency": "frequency"},
    table=2,
    trials=3,
    settings={"batch_size": 128},
    jobs=1,
    out=folder,
)
table = experiments.results_table(results, 2)
print(table.attrs["caption"])
table

# %% [markdown]
# The idea fails, and the marks say that this is no accident. An untrained network gives $p = 0.5$, whose loss of 0.69 is already beyond the cap. So most unknown entries never push back, whereas GR's pull fades only as $p$ nears 1. One table has saved us a month; exercise 3 tries a repair.
#
# The folder now holds that table for your paper. Run the `reproduce` cell again, and it trains nothing. Change one character of `loss`, and it trains only `capped`.

# %%
print((folder / "table-2.tex").read_text(encoding="utf-8").split("\\endlastfoot")[1])

# %% [markdown]
# ### On several data sets
#
# A thesis needs more than one data set. `compare` takes a list of them, and a scikit-learn search as a method. The search chooses `cap` from the weak labels alone.
#
# **Predict, then run.** A cap of 2 is above an untrained network's loss. Which cap will the search choose?

# %%
from sklearn.model_selection import GridSearchCV

quick = {"batch_size": 64, "lr": 0.01}
rivals = {
    "capped": GridSearchCV(Capped(**quick), {"cap": [0.5, 2.0]}, cv=2),
    "AN": wlkit.AN(**quick),
    "GR": wlkit.GR(**quick),
    "floor": wlkit.LabelFrequency(),
}
sets = [datasets.digits(600), datasets.discs(600), datasets.circles(600)]
thesis = experiments.compare(rivals, sets, "present", seeds=range(3), out=folder, jobs=1)
print(thesis["param_cap"].value_counts())
experiments.results_table(thesis, metrics="average_precision", out=folder / "thesis.tex")

# %% [markdown]
# The search takes the higher cap, which repairs the collapse. But it gives no clear lead over AN. The folder now holds this table as LaTeX too.
#
# Papers sum such a table up in a **critical-difference diagram**. Each method is placed at its mean rank. A bar joins methods whose ranks are too close to tell apart.

# %%
plots.critical_difference(thesis)

# %% [markdown]
# Three data sets cannot even separate the learned methods from the floor. This is why papers use ten or more. The manual's page [From a new loss to a results table](../docs/comparing.md) has the whole program, with a sensitivity plot.
#
# ## Where it fails
#
# - A large loss also marks a hard example that is truly absent, such as a wolf under "dog". The rule cannot tell the two apart.
# - Names help only if the backbone knows them. For `Class7`, or for your firm's jargon, give `descriptions=`. SigLIP may also have met images very like VOC's, and yours may be stranger to it.
# - Our unfair annotators are still simulations. Lesson 15 has real ones.
# - A method that you invented while looking at a test table has been tuned on it. Keep a data set back.
#
# ## Summary
#
# - Hidden labels have large losses before they are memorised. The large-loss rules and GR both keep such entries from pulling hard.
# - A backbone that reads names gives a first guess, and a few weak labels can judge how far to trust it. Report names alone as a second floor.
# - Test a method under more than one annotator, in the same protocol as its rivals.
#
# ## Check yourself

# %%
wlkit.course.quiz("16")

# %% [markdown]
# ## More exercises
#
# 1. COCO has 80 labels, and about 2.9 are true of an image. If the suspects are to match the hidden labels in epoch 10, what is $\Delta$?
# 2. Would multiplying every name's vector by a different positive number change $z$? Would adding one vector to all of them?
# 3. Repair `Capped`, and see the table change. One way is to apply the cap only when `batch.epoch` is above 2.
# 4. In `made_world`, make half of the names pure noise. Give `fit_with_names` one $a$ for each label. How many absent labels does it need before every bad name's $a$ is below every good one's?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. One label is known, so a share $1.9 / 80 = 0.024$ is hidden. Nine steps of $\Delta$ reach that at $\Delta = 0.0026$.
# 2. No: a cosine ignores lengths. Yes: it turns each name towards that vector, so that the labels' scores grow more alike.
# 3. With the cap held back for two epochs, most absent labels are under it by the time that it applies, so the collapse should go. Look for the same protocol and rivals, and for reading the marks before claiming a win. The best answers note that the repair was chosen by looking at this table.
# 4. `a` becomes a vector of ten, and broadcasts over the labels. Each weight is now judged by a tenth of the evidence, and a rare label's by less, so expect to need thousands of rows where one shared weight needed 300. Look for several seeds, and a clear rule for "separated".
#
# </details>
#
# ## Further reading
#
# - Kim, Kim, Akata and Lee (2022), [Large Loss Matters in Weakly Supervised Multi-Label Classification](https://arxiv.org/abs/2206.03740), has the three large-loss rules.
# - Chen and others (2024), [Boosting Single Positive Multi-label Classification with Generalized Robust Loss](https://arxiv.org/abs/2405.03501), is GR.
# - Zhai and others (2023), [Sigmoid Loss for Language Image Pre-Training](https://arxiv.org/abs/2303.15343), is SigLIP.
# - Arroyo, Perona and Cole (2023), [Understanding Label Bias in Single Positive Multi-Label Learning](https://openreview.net/forum?id=iWiwox99aJ), has the unfair annotators.
