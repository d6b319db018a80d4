# %% [markdown]
# # 03 · Mixup and NMCB
#
# **If a network must behave sensibly *between* its training examples, will it stop memorising them?**
#
# | | |
# |---|---|
# | You will | build NMCB from its four parts, and read an ablation on real data |
# | You need | lesson 02 |
# | Time | 50 minutes |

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
# ## Part 1: mixup
#
# To memorise a noisy target, a network bends sharply round one example. **Mixup** discourages that. It blends
# two examples, and asks that the answer for the blend be the blend of their targets. We have no true labels to
# blend, so NMCB blends the candidate vectors $\hat{y}$ (Eq. 3):
#
# $$x' = \lambda x + (1 - \lambda) x_{\text{partner}} \qquad \hat{y}' = \lambda \hat{y} + (1 - \lambda) \hat{y}_{\text{partner}}$$
#
# The weight $\lambda$ is drawn for each batch from a Beta distribution with both parameters $\alpha$.

# %%
wlkit.widgets.mixup_explorer()

# %% [markdown]
# Move **λ**: the two hard zeros become two shallow dips. Move **α**: near 0 almost every draw is 0 or 1, which is
# no mixing at all, and a large α always blends evenly. The paper's 0.9 is close to uniform.
#
# Look closely at the first pair. The first strip "has no 4", but its partner holds one, so a faint 4 enters the
# mix. The target for 4 rises with it. The targets move in the right direction, though they stay as noisy as before.
#
# **Exercise.** Write the mix.

# %%
import inspect

import pandas as pd
import seaborn as sns
import torch

from wlkit import experiments, labels, losses, mixup, plots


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
# In the library this is `wlkit.networks.LabelCorrelation`. It is used in training only.
#
# ## Part 3: consistency
#
# The probabilities on the mixed example, $p(x')$, are pulled towards that target (Eq. 5):
#
# $$\Phi = \sum_{j=1}^{K} \left( p_j(x') - c_j(\hat{y}') \right)^2$$
#
# The gradient flows into both sides, so the target is also pulled towards the prediction. Keep that in mind.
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
# Training is then an ordinary PyTorch loop: shuffle, take a batch, compute the loss, step. Here it is on the digit
# strips, with a linear model $f$ and the paper's optimiser, for 40 epochs.

# %%
train, test = wlkit.datasets.load("digits").split(test_size=0.2, random_state=0)
weak = labels.complementary(train.Y, random_state=0)
x, absent = torch.tensor(train.X), torch.tensor(weak.to_numpy() == -1).float()

torch.manual_seed(0)
f, c = torch.nn.Linear(192, 10), wlkit.networks.LabelCorrelation(10)
weights = [*f.parameters(), *c.parameters()]
optimizer = torch.optim.SGD(weights, lr=0.01, momentum=0.9, weight_decay=0.001)
for epoch in range(1, 41):
    psi = mixup.ramp(epoch, length=20)
    for rows in torch.randperm(len(x)).split(256):
        mixed_x, mixed_candidates = mixup.mix(x[rows], 1 - absent[rows], mixup.draw_weight(0.9))
        gap = losses.consistency(f(mixed_x), c(mixed_candidates))
        loss = losses.gdf(f(x[rows]), absent[rows]) + psi * gap
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

library = wlkit.NMCB(epochs=40, lr_drops=(), validation_fraction=0, random_state=0).fit(x, weak)
by_hand = wlkit.metrics.average_precision(test.Y, f(torch.tensor(test.X)))
by_library = wlkit.metrics.average_precision(test.Y, library.decision_function(test.X))
print(f"average precision: {by_hand:.2f} from this loop, {by_library:.2f} from wlkit.NMCB")

# %% [markdown]
# The two differ only in their random numbers. Every gradient method in the library runs through one such loop, and
# you can read it. Find your shuffle in part 2 and your step in part 3. The other parts lower the learning rate, keep the best
# epoch, and let a long run resume.

# %%
print(inspect.getsource(wlkit.training.loop.train))

# %% [markdown]
# So a method need only say what its loss is. A loss becomes a method by subclassing `wlkit.Learner`, or here `wlkit.GDF`, which brings the paper's settings.
# Any module whose name ends in `_` is trained and saved. The class below is the whole of NMCB. The library's own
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
plots.matrices(
    {k: v.rename_axis(index="told: has no", columns="label") for k, v in effects.items()}
)

# %% [markdown]
# On the left is what "has no 2" really implies: no 2, and less chance of a 3. On the right, the layer has picked up the
# diagonal and a trace of the rest, but look at the scale: it is over a hundred times smaller. The layer is trained only to
# agree with the classifier, whose outputs are all near 0.9, so it says about 0.9 whatever it is given. A target that moves to
# meet the prediction pulls on it only weakly.
#
# ## The ablation, on real data
#
# An **ablation** removes one part at a time. Each is an argument of `wlkit.NMCB`. We use *scene*: 2,407 landscape
# photos, described by colour features, with 6 labels (Boutell, Luo, Shen and Brown, 2004). It downloads once.
#
# One variant swaps GDF for lesson 02's **MAE**, which in effect only pushes the absent label down.
#
# **Predict, then run.** Which change will matter most?

# %%
data = wlkit.datasets.load("scene", fallback="digits")
print(data)
models = {
    "LabelFrequency": wlkit.LabelFrequency(),
    "NMCB": wlkit.NMCB(),
    "NMCB, no correlation layer": wlkit.NMCB(correlation=False),
    "NMCB, no ramp": wlkit.NMCB(ramp=0),
    "GDF": wlkit.GDF(),
    "NMCB, MAE in place of GDF": wlkit.NMCB(base_loss="mae"),
    "Supervised": wlkit.Supervised(network="linear", lr=0.01, batch_size=256, epochs=50),
}
ablation = experiments.compare(models, data, kind="absent", seeds=range(4))
plots.comparison(ablation)

# %% [markdown]
# The base loss matters most: with MAE in place of GDF, little is learned. The other
# four differ by about as much as one method differs between seeds. Since a seed gives every method the same split and weak
# labels, the sharper question is the difference *within* each seed:

# %%
by_seed = ablation.pivot(index="seed", columns="method", values="average_precision")
gains = by_seed[["NMCB", "NMCB, no correlation layer", "NMCB, no ramp"]].sub(by_seed["GDF"], axis=0)
gains.agg(["mean", "min", "max"]).T.round(3).rename_axis("gain over GDF")

# %%
ax = sns.swarmplot(gains, orient="h", color="#D55E00", size=7)  # a dot for each seed
ax.axvline(0, color="grey", linestyle=":")
ax.set(xlabel="gain over GDF in average precision, within a seed", ylabel="")
ax.figure.set_size_inches(6, 2)

# %% [markdown]
# A dot to the right of the line is a seed at which that variant beat GDF. The mean differences are under 0.02, and four seeds cannot settle their signs. The paper's own ablation (Table 3) also finds small gains, from 0 to 0.02.
#
# One of its two largest is on *tmc2007*, 28,596 aviation safety reports with 22 labels (Srivastava and Zane-Ulman, 2005).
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
# protocols differ. The paper searches three learning rates, and we use one. We choose the epoch by held-out weak labels, which is
# noisy (lesson 02). The paper does not say how it chose, and its released code keeps the epoch that is best on the test fold.
#
# ## Where it fails
#
# Mixup's argument is about sharp bends, and the linear model of the paper's tables cannot bend. To see smoothing we need
# a network that memorises, and a plane to draw it on. That is the next lesson.
#
# ## Summary
#
# - NMCB is GDF plus a consistency term on mixed examples, phased in by a ramp.
# - The term's target is learned, and in our runs it drifts towards the prediction, which weakens it.
# - With a linear model we measure NMCB level with GDF; the paper reports gains of up to 0.02.
# - Compare methods within a seed, and ask how the epoch was chosen.
#
# ## More exercises
#
# 1. Show that for a linear model, the logits of the mix are the mix of the logits. What does that save?
# 2. Suppose that $c$ could be any function, and the classifier were fixed. Which $c$ would minimise $\Phi$? What does $\Phi$ then measure?
# 3. Try `consistency="kl"`, `correlation_depth=2` and `alpha=0.2` in the ablation. Does any gain exceed the spread?
# 4. Design a target that cannot drift: for instance, detach it and fix $W$ from the data. Change `MyNMCB`, and test it on lesson 02's large network over several seeds.
#
# <details><summary>Answers to 1 and 2</summary>
#
# 1. With weights $A$ and bias $a$, $A(\lambda x + (1 - \lambda) z) + a = \lambda (Ax + a) + (1 - \lambda)(Az + a)$, because the two weights sum to 1. It saves the second pass through the network, and `wlkit.NMCB` uses it.
# 2. Squared error is lowest at the mean, so $c(\hat{y}')$ would be the mean of $p(x')$ over the mixes with those candidates. $\Phi$ is then the variance of the predictions about that mean: a penalty on varying at all, more than a lesson about labels.
#
# </details>
