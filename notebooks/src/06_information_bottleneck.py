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
# | Time | 50 minutes |

# %% tags=["setup"]
try:
    import wlkit
except ModuleNotFoundError:
    print("Installing wlkit. If this fails, upload its wheel (wlkit-*.whl) and run this again.")
    # %pip install -q ./wlkit-*.whl
    import wlkit

# %% [markdown]
# ## A picture first
#
# Each label $j$ gets a **code** $z_j$ of its own, and its logit is a linear function of that code alone. An encoder maps each strip to a small
# *cloud* of possible codes: a Gaussian with mean $\mu$ and standard deviation $\sigma$. Here the code has two dimensions, so we can draw it. Each
# mark is one test strip's $\mu$, and a few have their $\sigma$ drawn as an ellipse.
#
# The cell first trains eight small models, one for each price β on information. Move the slider from end to end, and watch the axes' scale. We
# come back to it after the mathematics.

# %%
wlkit.widgets.code_explorer()

# %% [markdown]
# ## The objective
#
# The **mutual information** $I(a; b)$ is how much knowing $a$ tells you about $b$, in nats (one bit is 0.69 nats). We want a code that says much
# about its label and little about the input. We lack the true label, so the current targets $l_j$ stand in for it (the MIME paper's Eq. 9):
#
# $$\text{maximise} \quad \sum_{j=1}^{K} I(z_j; l_j) - \beta I(z_j; x)$$
#
# Neither term can be computed, since each needs an integral over all possible inputs. So we bound each on the safe side. From here on we look at
# one label, and drop the $j$.
#
# **What the code says about the label.** $I(z; l) = H(l) - H(l \mid z)$, where $H$ is entropy. No decoder $d(l \mid z)$ can predict with a lower
# cross-entropy than $H(l \mid z)$, so (Eqs. 12 to 15)
#
# $$I(z; l) \ge H(l) + \mathbb{E} \left[ \ln d(l \mid z) \right]$$
#
# Training the network does not change $H(l)$, and the other term is minus the cross-entropy that we already use.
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
# ## Three short functions
#
# The cross-entropy is an average over random codes, and a gradient cannot pass through a random draw. The way round is to draw plain noise
# $\varepsilon$ from a standard normal, and compute the code from it: $z = \mu + \sigma \varepsilon$.
#
# **Exercise.** Write that.

# %%
import pandas as pd
import torch

from wlkit import experiments, losses, plots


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
# - As β grows, the codes draw in towards the prior and the clouds swell. The KL falls more than tenfold while the precision from the code's mean hardly moves.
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
# MIME with its pseudo-labels turned off is AN behind a bottleneck.
#
# **Predict, then run.** We train for long enough to memorise, and hold nothing out. Will the default β of 0.001 protect the model? Will a larger one?

# %%
long = {"epochs": 40, "batch_size": 64, "lr": 0.003, "validation_fraction": 0}
models = {"AN": wlkit.AN(**long)}
for beta in (0.001, 1.0):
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
# It does not. At their best the three are level, and by the last epoch both bottlenecks have lost more than plain AN has. On these data we find that
# the bottleneck compresses without protecting. The MIME paper varies β and finds its results robust to it, which agrees with the flat part of our slider.
#
# ## Where it fails
#
# The bottleneck limits how *much* the code holds, and not *what*. A memorised target is also just one bit, and costs no more to pass through the code
# than a true label does. The memorising can be done by the layers before the bottleneck, which pay nothing.
#
# ## Summary
#
# - The bottleneck trades what a code says about its label against what it says about the input.
# - Two bounds turn that into cross-entropy plus β times a Gaussian KL.
# - A wide range of β compresses the code at little cost, and too much collapses it.
# - It does not tell hidden labels from absent ones. That is the job of MIME's other half.
#
# ## More exercises
#
# 1. Show that the KL is never negative, and find the only $\mu$ and $\sigma$ at which it is 0.
# 2. Suppose that we kept the penalty $\mu^2 / 2$ but drew no noise. How could the network escape the penalty at no cost?
# 3. Make the slider's collapse happen at a β four times as large, without changing the loss. (Which setting divides the KL?) Test it with `wlkit.MIME`.
# 4. Choose label 9, the rarest, in the widget. Does it collapse before or after label 0? Explain, from what each is worth in nats.
#
# <details><summary>Answers to 1 and 2</summary>
#
# 1. $\mu^2 \ge 0$, and with $v = \sigma^2$ we have $v - 1 \ge \ln v$, with equality only at $v = 1$. So the KL is 0 only at $\mu = 0$ and $\sigma = 1$.
# 2. It could divide every $\mu$ by 1,000 and multiply the decoder's weights by 1,000. The logits would not change, and the penalty would vanish. Noise is what makes a small code an unreliable one.
#
# </details>
