# %% [markdown]
# # 06 · The information bottleneck
#
# **To say whether a strip holds a 3, how much must you remember of its 192 pixels?**
#
# In principle, one bit at most. Whatever else a network keeps is room in which to memorise false targets. The first half of MIME makes the
# network pay for what it keeps.
#
# | | |
# |---|---|
# | You will | write the variational bound, and see what its weight β does to the code |
# | You need | lesson 05, Gaussians, and the idea of a KL divergence |
# | Time | 60 minutes |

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
# ## A picture first
#
# Each label $j$ gets a **code** $z_j$ of its own, and its logit is a linear function of that code alone. An encoder maps each strip to a small
# *cloud* of possible codes: a Gaussian with mean $\mu$ and standard deviation $\sigma$. Here the code has two dimensions, so we can draw it. Each
# mark is one test strip's $\mu$, and a few have their $\sigma$ drawn as an ellipse.
#
# The cell first trains eight small models, one for each price β on information (no relation of NMCB's β). Move the slider from end to end, and watch the axes' scale. We
# come back to it after the mathematics.

# %%
wlkit.widgets.code_explorer()

# %% [markdown]
# ## The objective
#
# The **mutual information** $I(a; b)$ is how much knowing $a$ tells you about $b$, in nats (one bit is 0.69 nats). We want a code that says much
# about its label and little about the input. We lack the true label, so the current targets $l_j$, called **pseudo-labels**, stand in for it. For now they are AN's: 1 for the observed label and 0 for the rest. This is the MIME paper's Eq. 9:
#
# $$\text{maximise} \quad \sum_{j=1}^{K} \left[ I(z_j; l_j) - \beta I(z_j; x) \right]$$
#
# Neither term can be computed, since each needs an integral over all possible inputs. So we bound each on the safe side. From here on we look at
# one label, and drop the $j$.
#
# **What the code says about the label.** $I(z; l) = H(l) - H(l \mid z)$, where $H$ is entropy. No decoder $d(l \mid z)$ can predict with a lower
# cross-entropy than $H(l \mid z)$, so (Eqs. 12 to 15)
#
# $$I(z; l) \ge H(l) + \mathbb{E} \left[ \ln d(l \mid z) \right]$$
#
# Training the network does not change $H(l)$, and the other term is minus the cross-entropy that we already use: averaged over the labels, it is lesson 05's AN loss.
#
# **What the code says about the input.** $I(z; x)$ is the mean KL divergence from one input's cloud $e(z \mid x)$ to the mixture of all the clouds. Put
# any fixed **prior** $r(z)$ in place of that mixture, and the mean can only grow (Eq. 17):
#
# $$I(z; x) \le \mathbb{E} \left[ \text{KL}( e(z \mid x) \parallel r(z) ) \right]$$
#
# Together they give the **variational bound**, which we turn into a loss by changing its sign and dropping the constant (Eq. 20):
#
# $$L = \text{cross-entropy} + \beta \cdot \text{KL}$$
#
# ### Checking the two bounds
#
# They need one assumption: that the code is drawn from the input alone, with no look at the label (Eq. 10). Our encoder has that by construction. In a toy
# with four inputs and a code of one dimension, we can integrate on a grid and compare the bounds with the truth.

# %%
import numpy as np
import pandas as pd
import torch
from scipy import special, stats

from wlkit import experiments, losses, plots, theory

on = np.array([0.05, 0.1, 0.6, 0.9])  # P(l = 1) for each of four equally likely inputs
centres, grid = np.array([-2.0, -1.0, 1.0, 2.0]), np.linspace(-8, 8, 2001)
clouds = stats.norm.pdf(grid, centres[:, None], 0.7)
x_and_z = clouds / clouds.sum()  # the table of P(x, z)
l_and_z = np.array([1 - on, on]) @ x_and_z

about_label, label_entropy = theory.mutual_information(l_and_z), theory.entropy(l_and_z.sum(axis=1))
lower = {}
for slope in (0.3, 1.0, 3.0):
    log_decoder = special.log_expit(np.outer([-1, 1], slope * grid - 0.5))
    lower[slope] = label_entropy + (l_and_z * log_decoder).sum()
    print(
        f"I(z; l) = {about_label:.3f}, at least {lower[slope]:6.3f} by a decoder of slope {slope}"
    )

about_input = theory.mutual_information(x_and_z)
prior_density = stats.norm.pdf(grid) / stats.norm.pdf(grid).sum()
upper = stats.entropy(clouds, prior_density, axis=1).mean()  # with two arguments, the KL
print(f"I(z; x) = {about_input:.3f}, at most  {upper:6.3f} by the KL")

# %% [markdown]
# Every decoder gives a true lower bound, and a good one makes it nearly tight. Training the decoder is what closes that gap.
#
# ### From pseudo-labels to true labels
#
# We wanted $I(z; y)$ for the true label $y$, and have bounded $I(z; l)$. The paper joins them (Eq. 8) by assuming that pseudo-labels are the harder to predict,
# $H(l \mid z) \ge H(y \mid z)$, and concludes that $I(z; l) \le I(z; y)$. But since $I(z; l) = H(l) - H(l \mid z)$, that assumption gives only
#
# $$I(z; l) \le I(z; y) + H(l) - H(y)$$
#
# Here the code is a fair coin, the assumption holds, and the conclusion does not:

# %%
entropies = {}
for name, chance in {
    "truth, y": np.array([0.0, 0.2]),
    "pseudo-label, l": np.array([0.1, 0.9]),
}.items():
    joint = np.array([1 - chance, chance]) / 2  # `chance` is P(on) for each side of the coin
    total, shared = theory.entropy(joint.sum(axis=1)), theory.mutual_information(joint)
    entropies[name] = {"H": total, "H given z": total - shared, "I with z": shared}
entropies = pd.DataFrame(entropies).T
entropies.round(3)

# %% [markdown]
# So a second assumption is needed. One that is enough is $H(l) \le H(y)$. It holds when the label is present in at most half of the rows, and the pseudo-labels switch it on no more often
# than the truth does. Assume-negative targets of a rare label satisfy that. Promoting too many labels (lesson 07) can break it.
#
# ## Three short functions
#
# The cross-entropy is an average over random codes, and a gradient cannot pass through a random draw. The way round is to draw plain noise
# $\varepsilon$ from a standard normal, and compute the code from it: $z = \mu + \sigma \varepsilon$.
#
# **Exercise.** Write that.


# %% tags=["exercise"]
def draw_code(mean, std, noise):
    """All three have the same shape. `noise` has been drawn from a standard normal."""
    return ...


wlkit.check("draw_code", draw_code)


# %% tags=["solution"]
# @title Solution
def draw_code(mean, std, noise):
    return mean + std * noise


# %% [markdown]
# With a standard normal as the prior, the KL of each dimension has a closed form (Eq. 21):
#
# $$\text{KL} = \frac{1}{2} \left( \mu^2 + \sigma^2 - 1 - 2 \ln \sigma \right)$$
#
# It is 0 when the cloud is the prior itself. It charges for moving away from the origin, and for being precise.
#
# **Exercise.** Write it.


# %% tags=["exercise"]
def gaussian_kl(mean, std):
    """Return a tensor of the same shape as `mean` and `std`."""
    return ...


wlkit.check("gaussian_kl", gaussian_kl)


# %% tags=["solution"]
# @title Solution
def gaussian_kl(mean, std):
    return (mean**2 + std**2 - 1 - 2 * std.log()) / 2


# %% [markdown]
# A formula deserves a check. By definition the KL is the mean of $\ln e(z \mid x) - \ln r(z)$ over drawn codes:

# %%
torch.manual_seed(0)
cloud, prior = torch.distributions.Normal(1.5, 0.4), torch.distributions.Normal(0.0, 1.0)
z = cloud.sample((200_000,))
by_drawing = (cloud.log_prob(z) - prior.log_prob(z)).mean()
by_formula = wlkit.bottleneck.gaussian_kl(cloud.mean, cloud.stddev)
print(f"by drawing {by_drawing:.2f}, by the formula {by_formula:.2f}")

# %% [markdown]
# **Exercise.** Now the whole loss. The paper sums the KL over the code's $k$ dimensions. Its released code *averages* over rows, labels and
# dimensions, which makes the same β weaker by a factor of $k$. wlkit follows the code, and so should you.


# %% tags=["exercise"]
def bottleneck_loss(logits, targets, mean, std, beta):
    """`logits` and `targets` are (batch, labels); `mean` and `std` are (batch, labels, k)."""
    return ...


wlkit.check("bottleneck_loss", bottleneck_loss)


# %% tags=["solution"]
# @title Solution
def bottleneck_loss(logits, targets, mean, std, beta):
    kl = wlkit.bottleneck.gaussian_kl(mean, std).mean()
    return losses.assume_negative(logits, targets) + beta * kl


# %% [markdown]
# ## What β does
#
# Go back to the slider.
#
# - At the smallest β, the codes spread far out and are almost exact. The bound allows them over 20 nats, to convey a label worth less than one.
# - As β grows, the codes draw in towards the prior and the clouds swell. The KL falls more than tenfold while the average precision from the code's mean hardly moves.
# - Past some point the label is no longer worth its price. Every cloud becomes the prior and the model is no better than the floor. This is called **collapse**.
#
# The means lie near a line: a linear decoder reads only one direction, so the other is not worth paying for. In prediction wlkit uses the
# mean and draws nothing, which for a linear decoder gives exactly the expected logit.
#
# ## The library's version
#
# `InformationBottleneck` holds every label's encoder and decoder. It fits on top of any network.

# %%
bottleneck = wlkit.bottleneck.InformationBottleneck(in_features=32, n_labels=10, code_size=2)
encoding = bottleneck(torch.randn(5, 32))
{name: tuple(getattr(encoding, name).shape) for name in ("logits", "mean", "std", "kl")}

# %% [markdown]
# ## Does it stop memorisation?
#
# MIME with its pseudo-labels turned off is AN behind a bottleneck, and β = 0 is the control: the same network, with information free. The code now has
# 8 dimensions, so the averaged KL makes a given β four times weaker than on the slider.
#
# **Predict, then run.** We train for long enough to memorise, and hold nothing out. Will the default β of 0.001 protect the model? Will a larger one?

# %%
long = {"epochs": 40, "batch_size": 64, "lr": 0.003, "validation_fraction": 0}
models = {}
for beta in (0.0, 0.001, 1.0):
    models[f"MIME, β = {beta:g}"] = wlkit.MIME(
        beta=beta, code_size=8, promotion_threshold=None, **long
    )
data = wlkit.datasets.load("digits")
followed = experiments.follow(models, data, kind="present", seeds=range(3))
plots.curves(followed, "average_precision")

# %%
best = followed.loc[followed.groupby(["method", "seed"], sort=False)["average_precision"].idxmax()]
last = followed[followed["epoch"] == 40]
stages = pd.concat([best.assign(epoch="best (in hindsight)"), last.assign(epoch="last")])
experiments.summary(stages, by=["epoch", "method"]).unstack("epoch")

# %% [markdown]
# Neither does. All three peak near 0.94 and then sink, β = 1 no less than the others. On these data we find that the bottleneck compresses without protecting.
# The MIME paper varies β and finds its results robust to it, which agrees.
#
# ## Where it fails
#
# The bottleneck limits how *much* the code holds, and not *what*. A memorised target is also just one bit, and costs no more to pass through the code
# than a true label does. The memorising can be done by the layers before the bottleneck, which pay nothing.
#
# ## Summary
#
# - The bottleneck trades what a code says about its label against what it says about the input.
# - Two bounds turn that into cross-entropy plus β times a Gaussian KL. Carrying it over to the true labels takes two assumptions.
# - A wide range of β compresses the code at little cost, and too much collapses it.
# - It does not tell hidden labels from absent ones. That is the job of MIME's other half.
#
# ## More exercises
#
# 1. Show that the KL is never negative, and find the only $\mu$ and $\sigma$ at which it is 0.
# 2. Suppose that we kept the penalty $\mu^2 / 2$ but drew no noise. How could the network escape the penalty at no cost?
# 3. Make the slider's collapse happen at a β four times as large, without changing the loss. (Which setting divides the KL?) Test it with `wlkit.MIME`.
# 4. Choose β = 0.3 in the widget. Which strips have codes near the prior, those with the label or those without? Why is that the cheaper arrangement?
#
# <details><summary>Answers to 1 and 2</summary>
#
# 1. $\mu^2 \ge 0$, and with $v = \sigma^2$ we have $v - 1 \ge \ln v$, with equality only at $v = 1$. So the KL is 0 only at $\mu = 0$ and $\sigma = 1$.
# 2. It could divide every $\mu$ by 1,000 and multiply the decoder's weights by 1,000. The logits would not change, and the penalty would vanish. Noise is what makes a small code an unreliable one.
#
# </details>
