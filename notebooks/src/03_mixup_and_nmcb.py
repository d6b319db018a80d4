# %% [markdown]
# # 03 · Mixup and NMCB
#
# **If a network must behave sensibly *between* its training examples, will it stop memorising them?**
#
# | | |
# |---|---|
# | You will | build NMCB from its four parts, and read an ablation on real data |
# | You need | lesson 02 |
# | Time | 65 minutes |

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
# ## What memorising looks like
#
# Lesson 02 ended with a network that learned its false targets by heart. In a plane we can watch that. Each point below lies near one of three circles, and GDF is told one circle that it is *not* on. We train a network hard on 400 such points, and colour each place by its answer.

# %%
import inspect

import pandas as pd
import seaborn as sns
import torch
import torch.nn.functional as F

from wlkit import experiments, labels, losses, mixup, plots

rings = wlkit.datasets.circles(400)
hard = {"network": "mlp", "hidden": (64, 64, 64), "optimizer": "adam", "weight_decay": 0}
memoriser = wlkit.GDF(epochs=600, validation_fraction=0, cardinality=1, random_state=0, **hard)
memoriser.fit(rings.X, labels.complementary(rings.Y, random_state=0))
plots.decision_boundary(memoriser, rings.X, rings.Y)

# %% [markdown]
# The right answer is three smooth rings. The network has drawn spikes and islands, each to please one or two training points. (The dots show the truth, which it never saw. An outer point that was told only "not middle" is just as pleased by "inner".) Nothing in its loss cares what happens *between* the points, so that costs it nothing.
#
# **NMCB** makes it cost something. The paper's claim is that training on blends of examples, with targets that take account of how labels go together, gives smoother boundaries and better rankings than GDF alone. We build it first, and then test that claim: the rankings here, and the boundaries in lesson 04.
#
# The left-hand column of the diagram is GDF, unchanged. The four numbered parts are new.

# %%
wlkit.course.diagram("nmcb")

# %% [markdown]
# ## Part 1: mixup
#
# To memorise a noisy target, a network bends sharply round one example. **Mixup** discourages that. It blends
# two examples, and asks that the answer for the blend be the blend of their targets. We have no true labels to
# blend, so NMCB blends the candidate vectors $\hat{y}$ (Eq. 3):
#
# $$x' = \lambda x + (1 - \lambda) x_{\text{partner}} \qquad \hat{y}' = \lambda \hat{y} + (1 - \lambda) \hat{y}_{\text{partner}}$$
#
# The partner is another row of the same batch, picked at random. Take three labels and $\lambda = 0.8$. An example that has no A, $(0, 1, 1)$, and a partner that has no B, $(1, 0, 1)$, give $\hat{y}' = (0.2, 0.8, 1)$.
#
# The weight $\lambda$ is drawn afresh for each batch from a **Beta distribution**, a family of distributions between 0 and 1. Its setting $\alpha$ decides how evenly it blends.
#
# **Predict, then drag.** One strip has no 4, and its partner has no 1. At $\lambda = 0.9$, what are the mix's targets for 4 and for 1?

# %%
wlkit.widgets.mixup_explorer()

# %% [markdown]
# Move **λ**: the two hard zeros become dips, to $1 - \lambda$ and to $\lambda$. Move **α**: at 0.1 most draws are near 0 or 1, which is
# hardly any mixing, and at 20 they gather round 0.5. The paper's 0.9 is close to uniform.
#
# Look closely at the first pair. The first strip "has no 4", but its partner holds one, so a faint 4 is laid over
# its 3. The target for 4 rises with it. The targets move in the right direction, though they stay as noisy as before.
#
# **Exercise.** Write the mix.


# %% tags=["exercise"]
def mix(x, candidates, lam, partner):
    """Row i is mixed with row partner[i]. Return the mixed x and the mixed candidates."""
    return ...


wlkit.check("mix", mix)


# %% tags=["solution"]
# @title Solution
def mix(x, candidates, lam, partner):
    return lam * x + (1 - lam) * x[partner], lam * candidates + (1 - lam) * candidates[partner]


# %% [markdown]
# ## Part 2: the correlation layer
#
# Labels go together: where there is no street, there is probably no street lamp. To use that, NMCB does not aim at
# $\hat{y}'$ itself. It passes $\hat{y}'$ through a small learned layer, in which each label's target can depend on
# all the others (Eq. 4, with the bias and sigmoid of the released code):
#
# $$c(\hat{y}') = \text{sigmoid}(W \hat{y}' + b)$$
#
# $W$ has a row and a column for each label. Suppose that B's row is $(2, 2, 0)$ and its bias is $-1$, so that B leans on A as well as on itself. For the mix above, B's target is $\text{sigmoid}(0.4 + 1.6 - 1) = 0.73$. Had A been a full candidate, it would be 0.93. So doubt about A has become doubt about B.
#
# In the library this is `wlkit.networks.LabelCorrelation`. It is used in training only.
#
# ## Part 3: consistency
#
# The probabilities on the mixed example, $p(x')$, are pulled towards that target (Eq. 5):
#
# $$\Phi = \sum_{j=1}^{K} \left( p_j(x') - c_j(\hat{y}') \right)^2$$
#
# With $p(x') = (0.5, 0.9, 0.8)$ and a target of $(0.4, 0.73, 0.9)$, $\Phi = 0.01 + 0.03 + 0.01 = 0.05$. The gradient flows into both sides, so the target is also pulled towards the prediction. Keep that in mind.
#
# **Exercise.** Write $\Phi$, averaged over the batch.


# %% tags=["exercise"]
def consistency(logits, target):
    """Both have shape (batch, labels). `target` holds probabilities."""
    return ...


wlkit.check("consistency", consistency)


# %% tags=["solution"]
# @title Solution
def consistency(logits, target):
    return ((logits.sigmoid() - target) ** 2).sum(dim=1).mean()


# %% [markdown]
# ## Part 4: the ramp
#
# At first both sides of $\Phi$ are random, and their agreement is worth nothing. So its weight rises with the epoch $t$,
# and reaches $\beta$ at epoch $T'$ (Eq. 8). The paper has $\beta = 1$, and $T'$ at half of the epochs.
#
# $$\psi(t) = \beta \min(t / T', 1)$$
#
# In a run of 200 epochs, $\psi$ is 0.25 at epoch 25, and 1 from epoch 100 onwards.
#
# **Exercise.** Write the ramp.


# %% tags=["exercise"]
def ramp(epoch, length, beta):
    return ...


wlkit.check("ramp", ramp)


# %% tags=["solution"]
# @title Solution
def ramp(epoch, length, beta):
    return beta * min(epoch / length, 1)


# %% [markdown]
# ## All together
#
# NMCB's loss is GDF on the original examples, plus the weighted consistency on the mixed ones (Eq. 7):
#
# $$L = L_{\text{GDF}} + \psi(t) \Phi$$
#
# With a GDF loss of 1.6, and the numbers above at epoch 25, that is $1.6 + 0.25 \times 0.05 = 1.61$.
#
# **Exercise.** Assemble it, from your own parts or from `losses.gdf`, `mixup.mix` and `losses.consistency`.


# %% tags=["exercise"]
def nmcb_loss(f, c, x, absent, lam, partner, psi):
    """`f` maps x to logits, and `c` maps candidates to a target. `psi` is the ramp's value."""
    return ...


wlkit.check("nmcb_loss", nmcb_loss)


# %% tags=["solution"]
# @title Solution
def nmcb_loss(f, c, x, absent, lam, partner, psi):
    mixed_x, mixed_candidates = mixup.mix(x, 1 - absent, lam, partner)
    return losses.gdf(f(x), absent) + psi * losses.consistency(f(mixed_x), c(mixed_candidates))


# %% [markdown]
# ## From scratch
#
# Training is an ordinary PyTorch loop: shuffle, take a batch, compute the loss, step. Here is all of NMCB with nothing from wlkit, for a linear model $f$ and the paper's optimiser. It is written with PyTorch's own shorthands, such as `lerp` for a blend; your functions can take their places.


# %%
def nmcb_from_scratch(x, absent, epochs=40):
    f, layer = torch.nn.Linear(192, 10), torch.nn.Linear(10, 10)
    weights = [*f.parameters(), *layer.parameters()]
    optimizer = torch.optim.SGD(weights, lr=0.01, momentum=0.9, weight_decay=0.001)
    rising = torch.linspace(0, 2, epochs + 1)[1:].clamp(max=1)  # part 4
    for psi in rising:
        for rows in torch.randperm(len(x)).split(256):
            batch, candidates = x[rows], 1 - absent[rows]
            base = F.binary_cross_entropy_with_logits(f(batch), candidates, reduction="sum")

            lam, partner = torch.distributions.Beta(0.9, 0.9).sample(), torch.randperm(len(rows))
            blend = batch[partner].lerp(batch, lam)  # part 1
            target = layer(candidates[partner].lerp(candidates, lam)).sigmoid()  # parts 1 and 2
            gap = F.mse_loss(f(blend).sigmoid(), target, reduction="sum")  # part 3

            optimizer.zero_grad()
            ((base + psi * gap) / len(rows)).backward()
            optimizer.step()
    return f


train, test = wlkit.datasets.load("digits").split(test_size=0.2, random_state=0)
weak = labels.complementary(train.Y, random_state=0)
x, absent = torch.tensor(train.X), torch.tensor(weak.to_numpy() == -1).float()

agreement = {}
for seed in range(3):
    torch.manual_seed(seed)
    ours = nmcb_from_scratch(x, absent)(torch.tensor(test.X)).detach().numpy()
    like_ours = {"epochs": 40, "lr_drops": (), "validation_fraction": 0, "scale": False}
    library = wlkit.NMCB(**like_ours, random_state=seed)
    scores = library.fit(x, weak).decision_function(test.X)
    agreement[f"seed {seed}"] = {
        "average precision, this loop": wlkit.metrics.average_precision(test.Y, ours),
        "average precision, wlkit.NMCB": wlkit.metrics.average_precision(test.Y, scores),
        "correlation of their logits": pd.Series(ours.ravel()).corr(pd.Series(scores.ravel())),
    }
agreement = pd.DataFrame(agreement)
agreement.round(3)

# %% [markdown]
# ## The library's version
#
# The two agree, and differ only in their random numbers. (By default the library also puts the columns on one scale, so that their units do not matter. `scale=False` turned that off.) Every gradient method in the library runs through one such loop.
# Find your shuffle at comment 2 of `train`, and your `zero_grad`, `backward` and `step` in `step`. The rest lowers the learning rate and keeps the best epoch.

# %%
print(inspect.getsource(wlkit.training.loop.train))
print(inspect.getsource(wlkit.training.loop.step))

# %% [markdown]
# The loop asks the method for its `loss`. Here is NMCB's, with each line's equation in the paper. Compare it with your `nmcb_loss`.

# %%
print(inspect.getsource(wlkit.NMCB.loss))

# %% [markdown]
# So a method need only say what its loss is. A loss becomes a method by subclassing `wlkit.Learner`, or here `wlkit.GDF`, which brings the paper's settings.
# Any PyTorch layer that is kept on `self`, under a name that ends in `_`, is trained and saved. Given no partner, `mixup.mix` draws one. The class below is the whole of NMCB. The library's own
# adds only the switches for ablations, and with the same seed it gives the same model.


# %%
class MyNMCB(wlkit.GDF):
    alpha: float = 0.9
    beta: float = 1.0

    def setup(self, X, weak):
        self.correlation_ = wlkit.networks.LabelCorrelation(weak.shape[1])

    def loss(self, batch):
        x, candidates = mixup.mix(batch.x, 1 - batch.absent, mixup.draw_weight(self.alpha))
        gap = losses.consistency(self.network_(x), self.correlation_(candidates))
        return {
            "gdf": losses.gdf(self.network_(batch.x), batch.absent),
            "consistency": mixup.ramp(batch.epoch, self.epochs / 2, self.beta) * gap,
        }


mine = MyNMCB(validation_fraction=0, random_state=0).fit(train.X, weak)
theirs = wlkit.NMCB(validation_fraction=0, random_state=0).fit(train.X, weak)
difference = abs(mine.decision_function(test.X) - theirs.decision_function(test.X)).max()
print(f"the two models' logits agree to 0.001: {difference < 0.001}")
theirs.history_.loc[[1, 10, 50, 100, 200]].round(4)

# %% [markdown]
# The history keeps each term apart. Even at full weight, the consistency term is tiny beside GDF. Why?
#
# **Predict, then run.** We show the trained layer each possible candidate vector. If it has learned how digits go
# together, "has no 2" will lower the target for 2, and for its companion 3 somewhat. We start $W$ at 0, so that whatever
# we see has been learned.


# %%
class FromZero(MyNMCB):
    def setup(self, X, weak):
        super().setup(X, weak)
        torch.nn.init.zeros_(self.correlation_.layers[0].weight)


layer = FromZero(validation_fraction=0, random_state=0).fit(train.X, weak).correlation_
targets = pd.DataFrame(layer(1 - torch.eye(10)).detach().numpy(), weak.columns, weak.columns)
truth_given_absent = train.Y.groupby(weak.idxmin(axis=1)).mean()
print(f"the targets run from {targets.min().min():.2f} to {targets.max().max():.2f}")
effects = {
    "change in how often a label is true": truth_given_absent - truth_given_absent.mean(),
    "change in the layer's target": targets - targets.mean(),
}
named = {k: v.rename_axis(index="told: has no", columns="label") for k, v in effects.items()}
plots.matrices(named, same_scale=True)

# %% [markdown]
# Each cell is the difference from its column's mean. On the left is what "has no 2" really implies: no 2, and less probability of a 3. On the right, on the same scale, is what the layer has learned. It looks blank, because it is over a hundred times smaller. The layer is trained only to
# agree with the classifier, whose outputs are all near 0.9, so it says about 0.9 whatever it is given. A target that moves to
# meet the prediction pulls on it only weakly.
#
# ## Between two points
#
# Back to the circles, and to the network that memorised them. The figure trains it three times: with GDF, with the paper's NMCB, and with a stronger NMCB whose target is **fixed** at $\hat{y}'$ itself (`correlation=False`, `beta=5`). Drag A and B to choose two training points, and drag λ to move their mix along the line. The third panel follows one label's probability.
#
# **Predict, then drag.** Whose probability will jump more along the line? And what will the target look like if it is learned?

# %%
wlkit.widgets.mixed_point_explorer()

# %% [markdown]
# GDF jumps between 0 and 1 to please some of the points near the line, though even this network cannot please them all. With the fixed target NMCB bends more gently, though it cannot follow that straight line, since many other mixes pass through the same places. Choose **learned**: the target has drifted to a much flatter line, among the predictions, and NMCB's jumps are over half the size of GDF's again.
#
# ## The ablation, on real data
#
# An **ablation** removes one part at a time. With `correlation=False` the target is $\hat{y}'$ itself, and with `ramp=0` the term has its full weight from the start. GDF is NMCB with all four parts removed. We use *scene*: 2,407 landscape
# images, described by colour features, with 6 labels (Boutell, Luo, Shen and Brown, 2004). It downloads once.
#
# The paper's own ablation reports that each added part helps, by between 0 and 0.02 in average precision. A last variant changes the base instead. It swaps GDF for lesson 02's **MAE**, which in effect only pushes the absent label down.
#
# **Predict, then run.** Which change will matter most? We leave the features unscaled, as the paper does.

# %%
data = wlkit.datasets.load("scene", fallback="digits")
data = data.take(slice(2407))  # all of scene, or as many strips
print(data)
models = {
    "LabelFrequency": wlkit.LabelFrequency(),
    "NMCB": wlkit.NMCB(scale=False),
    "NMCB, no correlation layer": wlkit.NMCB(scale=False, correlation=False),
    "NMCB, no ramp": wlkit.NMCB(scale=False, ramp=0),
    "GDF": wlkit.GDF(scale=False),
    "NMCB, MAE in place of GDF": wlkit.NMCB(scale=False, base_loss="mae"),
    "Supervised": wlkit.Supervised(network="linear", lr=0.01, batch_size=256, epochs=50),
}
ablation = experiments.compare(models, data, kind="absent", seeds=range(4))
plots.comparison(ablation)

# %% [markdown]
# The base loss matters most: with MAE in place of GDF, little is learned. (On scene, MAE loses far less if the columns are scaled. Try it.) The other
# four differ by about as much as one method differs between seeds. Since a seed gives every method the same split and weak
# labels, the sharper question is the difference *within* each seed:

# %%
by_seed = ablation.pivot(index="seed", columns="method", values="average_precision")
gains = by_seed[["NMCB", "NMCB, no correlation layer", "NMCB, no ramp"]].sub(by_seed["GDF"], axis=0)
ax = sns.swarmplot(gains, orient="h", color="#D55E00", size=7)  # a dot for each seed
ax.axvline(0, color="grey", linestyle=":")
ax.set(xlabel="gain over GDF in average precision, within a seed", ylabel="")
ax.locator_params(axis="x", nbins=5)
ax.figure.set_size_inches(6, 2)

# %% [markdown]
# A dot to the right of the line is a seed at which that variant beat GDF. The mean differences are under 0.02, and one stray seed can move a mean by as much. Four seeds cannot rank the variants.
#
# One of the paper's two largest gains over GDF is on *tmc2007*, 28,596 aviation safety reports with 22 labels (Srivastava and Zane-Ulman, 2005).
# Ten splits of that take some minutes, so we read a recorded run, with default settings and no clean labels.

# %%
recorded = experiments.recorded("defaults")
print("made by:", recorded.attrs["command"])
tmc = recorded.query("dataset == 'tmc2007'")
paper = experiments.published().query("table == 2 and dataset == 'tmc2007'")
paper = paper.query("metric == 'average_precision'").set_index("method")["mean"]
plots.comparison(tmc, published={"GDF": paper["gdf"], "NMCB": paper["nmcb"]})

# %% [markdown]
# Both methods are above the floor at every seed, and their means are within 0.03 of the published ones. But we do not see NMCB's lead over GDF. The
# protocols differ. The paper searches three learning rates, and we use one. We scale the columns, and choose the epoch by held-out weak labels
# (lesson 02). The paper does not say how it chose, and its released code keeps the epoch that is best on the test fold.
#
# ## When does NMCB win?
#
# Mixup smooths sharp bends in the decision boundary, and a linear model cannot bend. So we now give both methods a network with three hidden layers, and train it until it memorises. The data are the circles, whose two decision boundaries you compared above.
#
# From that start we change one thing at a time: the number of points, the width of the network, the epochs, the labels for each point, and the noise. A point on the circles has one label, and a point on the *discs* has up to three.
#
# We try two versions of NMCB. One has the paper's settings. The other has a stronger consistency term (`beta=5`) and a fixed target (`correlation=False`). We first looked at four seeds, and wrote down what we saw. The figure tests those claims on ten new seeds.
#
# **Predict, then run.** Will mixup help more when the noise is low, or when it is high?

# %%
regimes = experiments.recorded("regimes").query("paper == 'nmcb' and stage == 'confirm'")
plots.gains(regimes, baseline="GDF")

# %% [markdown]
# A point to the right of the line means that NMCB beat GDF. If its 95% interval crosses the line, the difference may be luck.
#
# - **With the paper's settings,** NMCB gains about 0.01 at most.
# - **With the stronger term and a fixed target,** it wins when the network can memorise noise: with long training, and more with much noise. It also wins on the discs.
# - **With little noise or short training,** there is nothing to repair, and it gains nothing.
#
# So use NMCB when a flexible network overfits noisy data. But try weight decay and early stopping first. Lesson 04 lets you compare such remedies, and see the boundaries.
#
# ## Summary
#
# - NMCB is GDF plus a consistency term on mixed examples, phased in by a ramp.
# - The term's target is learned, and in our runs it drifts towards the prediction, which weakens it.
# - With a linear model we measure NMCB level with GDF; the paper reports gains of up to 0.02.
# - With a network that memorises noise, a stronger NMCB beats GDF.
# - Compare methods within a seed, and ask how the epoch was chosen.
#
# ## Check yourself

# %%
wlkit.course.quiz("03")

# %% [markdown]
# ## More exercises
#
# 1. Show that for a linear model, the logits of the mix are the mix of the logits. What does that save?
# 2. Suppose that $c$ could be any function, and the classifier were fixed. Which $c$ would minimise $\Phi$? What does $\Phi$ then measure?
# 3. Try `consistency="kl"` (a gap like cross-entropy, in place of the squared one), `correlation_depth=2` (two layers in $c$) and `alpha=0.2` in the ablation. Does any gain exceed the spread?
# 4. Design a target that cannot drift: for instance, detach it and fix $W$ from the data. Change `MyNMCB`, and test it on lesson 02's large network over several seeds.
#
# <details><summary>Answers and marking guides</summary>
#
# 1. With weights $A$ and bias $a$, $A(\lambda x + (1 - \lambda) z) + a = \lambda (Ax + a) + (1 - \lambda)(Az + a)$, because the two weights sum to 1. It saves the second pass through the network, and `wlkit.NMCB` uses it.
# 2. Squared error is lowest at the mean, so $c(\hat{y}')$ would be the mean of $p(x')$ over the mixes with those candidates. $\Phi$ is then the variance of the predictions about that mean: a penalty on varying at all, more than a lesson about labels.
# 3. Probably none, since the term that these settings change is tiny. Look for differences within each seed, at least four seeds, and a conclusion that matches the spread. "No difference found" earns full marks.
# 4. Any target that does not depend on the prediction will do; the mixed candidates themselves are the simplest. Give equal credit for the design and its reason, for using no true label to fix $W$, for a comparison with plain GDF on the same seeds, and for curves of the test score over the epochs.
#
# </details>
#
# ## Further reading
#
# - Gao, Meng, Xu and Zhang, [Data Augmentation with Regularization for Multi-Labeled Complementary Label Learning](https://ieeexplore.ieee.org/document/11222868), is the NMCB paper.
# - Zhang, Cisse, Dauphin and Lopez-Paz (2018), [mixup: Beyond Empirical Risk Minimization](https://arxiv.org/abs/1710.09412), introduces mixup, and tries it on corrupted labels.
# - Verma and others (2019), [Interpolation Consistency Training for Semi-Supervised Learning](https://arxiv.org/abs/1903.03825), has a consistency term on blends with no labels at all.
