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
# | You need | lesson 05, Gaussians, and expectations |
# | Time | 75 minutes |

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
# ## A network that keeps too much
#
# A strip holds a 2 and a 3, and a coin chose the 3 as its tag. Nothing in the picture says how the coin fell. So a model that has learned only what digits look like must give a tagged digit and a hidden one the same probability, on average.
#
# We train AN for longer than usual, and measure that **gap** on its own training strips with two digits: the mean probability of the tagged digit, minus that of the hidden one.

# %%
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F  # noqa: F401 (for your answers)
from scipy import special

from wlkit import experiments, losses, plots, theory

data = wlkit.datasets.digits(3000)
long = {"epochs": 40, "batch_size": 64, "lr": 0.003, "validation_fraction": 0}


def watch(name, model):
    """For each seed and epoch, the gap on the training strips, and the test score."""
    rows = []
    for seed in range(3):
        train, test = data.split(random_state=seed)
        weak = wlkit.labels.single_positive(train.Y, random_state=seed).to_numpy()
        in_a_pair = train.Y.mul(train.Y.sum(axis=1) == 2, axis=0).to_numpy() == 1
        for so_far in model.set_params(random_state=seed).fit_epochs(train.X, weak):
            p = special.expit(so_far.decision_function(train.X))
            gap = p[in_a_pair & (weak == 1)].mean() - p[in_a_pair & (weak == 0)].mean()
            score = wlkit.metrics.average_precision(test.Y, so_far.decision_function(test.X))
            rows.append([name, seed, so_far.epoch_, gap, score])
    return pd.DataFrame(rows, columns=["method", "seed", "epoch", "gap", "average_precision"])


plain = watch("AN", wlkit.AN(**long))
plots.curves(plain, "gap", "average_precision")

# %% [markdown]
# The test score stops rising after about ten epochs, but the gap goes on growing. The network is learning how each coin fell, and so pushing the hidden digits down. To do that it must recognise the very strip, from details of handwriting that have nothing to do with the labels.
#
# The MIME paper's remedy is to charge for detail. It gives each label features of its own, which should keep what matters for that label and drop the rest. We derive that loss, and at the end test whether it closes the gap.
#
# ## A picture first
#
# Each label $j$ gets a **latent vector** $z_j$ of its own, also called its **code**: a short list of $k$ numbers that sums up the strip. The label's logit is a linear function of that code alone. A network, the **encoder**, maps each strip to a small
# *cloud* of possible codes: a Gaussian with mean $\mu$ and standard deviation $\sigma$. Papers call it the **posterior**. In training the code is drawn at random from that cloud, so two strips whose clouds overlap cannot be told apart for sure. The **decoder** is the linear function that reads the code. Here is the path for one label; the box marked KL is the price, which we derive below.

# %%
wlkit.course.diagram("bottleneck")

# %% [markdown]
# In the next picture the code has two dimensions, so we can draw it. Each
# mark is one test strip's $\mu$, and a few have their $\sigma$ drawn as an ellipse.
#
# The cell first trains eight small models, one for each price β on information (no relation of NMCB's β). Point at a mark to see its strip. As under AN, many strips that have the label lie on the “no” side of the dashed line.
#
# **Predict, then drag.** As information gets dearer, will the clouds move apart or together? Will they shrink or swell?

# %%
wlkit.widgets.code_explorer(bounds=False)

# %% [markdown]
# At the smallest β the codes spread far out (watch the axes), and their clouds are too small to see. As β grows they draw in and the clouds swell, so that strips can no longer be told apart. At the largest, every cloud is the same, and even the label is lost.
#
# ## Three measures of information
#
# All three are in **nats**, the unit that goes with natural logarithms. One bit is 0.69 nats. $\mathbb{E}$ is an average, or expectation.
#
# **Entropy** is how unsure you are of a variable: $H(a) = -\sum_a P(a) \ln P(a)$. A fair coin has 0.69. A label that is on in a tenth of the rows has $-0.1 \ln 0.1 - 0.9 \ln 0.9 = 0.33$. A sure thing has 0.
#
# **Mutual information** is how much of that doubt goes, on average, when you learn something else: $I(a; b) = H(a) - H(a \mid b)$, where $H(a \mid b)$ is the entropy that is left once $b$ is known. If a code settles that label, $I = 0.33$. If the two are independent, $I = 0$.
#
# **KL divergence** is how far one distribution $P$ is from another, $R$. Draw from $P$, and average the log of the ratio of their probabilities:
#
# $$\text{KL}(P \parallel R) = \mathbb{E} \left[ \ln P(a) - \ln R(a) \right]$$
#
# From the coin $(0.9, 0.1)$ to a fair one it is $0.9 \ln 1.8 + 0.1 \ln 0.2 = 0.37$. We need just one fact about it: **it is never negative**, and is 0 only if the two are the same.
#
# ## The objective
#
# We want a code that says much
# about its label and little about the input. We lack the true label, so the current targets $l_j$, called **pseudo-labels**, stand in for it. For now they are AN's: 1 for the observed label and 0 for the rest. This is the MIME paper's Eq. 9:
#
# $$\text{maximise} \quad \sum_{j=1}^{K} \left[ I(z_j; l_j) - \beta I(z_j; x) \right]$$
#
# Neither term can be computed, since each needs an integral over all possible inputs. So we bound each on the safe side. From here on we look at
# one label, and drop the $j$.
#
# **What the code says about the label.** $I(z; l) = H(l) - H(l \mid z)$, and the second term needs the true $P(l \mid z)$, which we lack. We do have the decoder's guess at it, $d(l \mid z)$. Add and subtract $\ln P(l \mid z)$ in the decoder's cross-entropy:
#
# $$-\mathbb{E} \left[ \ln d(l \mid z) \right] = -\mathbb{E} \left[ \ln P(l \mid z) \right] + \mathbb{E} \left[ \ln P(l \mid z) - \ln d(l \mid z) \right]$$
#
# The first term on the right is $H(l \mid z)$. The second is a KL, and so is never negative. So the cross-entropy is at least $H(l \mid z)$, and putting it in that term's place can only lower the result (Eqs. 12 to 15):
#
# $$I(z; l) \ge H(l) + \mathbb{E} \left[ \ln d(l \mid z) \right]$$
#
# Training the network does not change $H(l)$, and the other term is minus the cross-entropy that we already use: averaged over the labels, it is lesson 05's AN loss.
#
# **What the code says about the input.** Write $e(z \mid x)$ for one input's cloud, and $P(z)$ for the mixture of all the clouds. Mutual information can also be written $I(z; x) = \mathbb{E} [ \ln e(z \mid x) - \ln P(z) ]$: a code says much about its input if its cloud stands out from the crowd. We lack $P(z)$, so we put a fixed distribution $r(z)$ in its place, called the **prior**. The same trick shows what that does:
#
# $$\mathbb{E} \left[ \ln e(z \mid x) - \ln r(z) \right] = \mathbb{E} \left[ \ln e(z \mid x) - \ln P(z) \right] + \mathbb{E} \left[ \ln P(z) - \ln r(z) \right]$$
#
# The left side is the mean KL from a cloud to the prior. On the right are $I(z; x)$ and another KL. So (Eq. 17):
#
# $$I(z; x) \le \mathbb{E} \left[ \text{KL}( e(z \mid x) \parallel r(z) ) \right]$$
#
# Put both into the objective. It is at least $H(l) - \text{cross-entropy} - \beta \cdot \text{KL}$, which is called the **variational bound**. To raise that, we change its sign, drop the constant $H(l)$, and minimise (Eq. 20):
#
# $$L = \text{cross-entropy} + \beta \cdot \text{KL}$$
#
# ### Checking the two bounds
#
# They need one assumption: that the code is drawn from the input alone, with no look at the label (Eq. 10). Our encoder has that by construction.
#
# We can compute the true information if the input is one of only 500 test strips, since $P(z)$ is then a mixture of 500 known clouds. The **information plane** has $I(z; x)$ across and $I(z; l)$ up, so each β is one point, and the objective prefers the top left.
#
# **Predict, then drag.** Which bound is the tighter? As β grows from its smallest value, which of the two kinds of information falls first?

# %%
wlkit.widgets.code_explorer()

# %% [markdown]
# At a small β the lower bound is well over half of the truth, because training fits the decoder, while the KL is several times the true $I(z; x)$. (A poor decoder can put the lower bound under 0, which is true but useless.) As β grows, the path runs left before it falls: most of what the code says about the strip goes at little cost to the label. Past some point the label is no longer worth its price, and every cloud becomes the prior, which is called **collapse**.
#
# ### From pseudo-labels to true labels
#
# This is a fine point, which you can skip on a first reading. We wanted $I(z; y)$ for the true label $y$, and have bounded $I(z; l)$. The paper joins them (Eq. 8) by assuming that pseudo-labels are the harder to predict,
# $H(l \mid z) \ge H(y \mid z)$, and concludes that $I(z; l) \le I(z; y)$. But since $I(z; l) = H(l) - H(l \mid z)$, that assumption gives only
#
# $$I(z; l) \le I(z; y) + H(l) - H(y)$$
#
# Let the code be a fair coin. By its side, $y$ is on with probability 0 or 0.2, and $l$ with probability 0.1 or 0.9. The assumption holds, since "H given z" is larger for $l$. The conclusion does not, since "I with z" is larger for $l$ too.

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
# Our prior is a standard normal, with mean 0 and standard deviation 1. In one dimension, the two log-densities are $\ln e = -\ln \sigma - \varepsilon^2 / 2$ and $\ln r = -z^2 / 2$, apart from a constant that they share. On average $\varepsilon^2$ is 1, and $z^2$ is $\mu^2 + \sigma^2$. Subtract, and the KL of each dimension is (Eq. 21):
#
# $$\text{KL} = \frac{1}{2} \left( \mu^2 + \sigma^2 - 1 - 2 \ln \sigma \right)$$
#
# It is 0 when the cloud is the prior itself. It charges for moving away from the origin, and for being precise. A cloud with $\mu = 1.5$ and $\sigma = 0.4$ pays $(2.25 + 0.16 - 1 + 1.83)/2 = 1.62$ nats.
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
# **Exercise.** Now the whole loss. The paper sums the KL over the code's $k$ dimensions. The authors' program *averages* over rows, labels and
# dimensions, which makes the same β weaker by a factor of $k$. wlkit does the same, and so should you.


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
# ## The library's version
#
# `InformationBottleneck` holds every label's encoder and decoder. It fits on top of any network. In prediction it uses the code's mean and draws nothing, which for a linear decoder gives exactly the expected logit. (Such a decoder reads only one direction, which is why the means in the figure lie near a line.)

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
watched = [plain]
for beta in (0.0, 0.001, 1.0):
    model = wlkit.MIME(beta=beta, code_size=8, promotion_threshold=None, **long)
    watched.append(watch(f"bottleneck, β = {beta:g}", model))
followed = pd.concat(watched, ignore_index=True)
plots.curves(followed, "gap", "average_precision")

# %%
best = followed.loc[followed.groupby(["method", "seed"], sort=False)["average_precision"].idxmax()]
last = followed[followed["epoch"] == 40]
stages = pd.concat([best.assign(epoch="best (in hindsight)"), last.assign(epoch="last")])
experiments.summary(stages, by=["epoch", "method"]).unstack("epoch")

# %% [markdown]
# The default changes nothing: its gap is that of β = 0. Both memorise faster than plain AN, whose network has one layer fewer. A β of 1 only brings the gap back to about AN's, and its test score slips the furthest from its peak. Neither β slips less than β = 0. On these data we find that the bottleneck compresses without protecting.
# The MIME paper varies β from $10^{-5}$ to 0.1 on images and reports that its score moves by under two points, which agrees.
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
# ## Check yourself

# %%
wlkit.course.quiz("06")

# %% [markdown]
# ## More exercises
#
# 1. Show that the KL is never negative, and find the only $\mu$ and $\sigma$ at which it is 0.
# 2. Suppose that we kept the penalty $\mu^2 / 2$ but drew no noise. How could the network escape the penalty at no cost?
# 3. From the slider, predict the β at which a code of 32 dimensions collapses. Test it with `wlkit.MIME`.
# 4. Choose β = 0.3 in the widget. Which strips have codes nearer the prior, those with the label or those without? Why might that be?
#
# <details><summary>Answers and marking guides</summary>
#
# 1. $\mu^2 \ge 0$, and with $v = \sigma^2$ we have $v - 1 \ge \ln v$, with equality only at $v = 1$. So the KL is 0 only at $\mu = 0$ and $\sigma = 1$.
# 2. It could divide every $\mu$ by 1,000 and multiply the decoder's weights by 1,000. The logits would not change, and the penalty would vanish. Noise is what makes a small code an unreliable one.
# 3. About 16 times the slider's. The KL is averaged over the dimensions, and the decoder needs only one, so with 32 in place of 2 the price of that one falls sixteenfold. Look for a sweep of β at both sizes, with the floor drawn in.
# 4. Those with it. Under AN their target is 1 only about half of the time, so they need a logit near 0, which a code near the origin gives. The others need a very negative logit, and pay for it. The decoder's bias could shift both, so credit an answer that says that this is what training found, and not the only arrangement.
#
# </details>
#
# ## Further reading
#
# - Olah (2015), [Visual Information Theory](https://colah.github.io/posts/2015-09-Visual-Information/), explains entropy and the KL divergence in pictures.
# - Alemi, Fischer, Dillon and Murphy (2017), [Deep Variational Information Bottleneck](https://arxiv.org/abs/1612.00410), has the two bounds, for ordinary labels.
# - Tishby, Pereira and Bialek (1999), [The information bottleneck method](https://arxiv.org/abs/physics/0004057), is the origin of the objective.
# - Kingma and Welling (2014), [Auto-Encoding Variational Bayes](https://arxiv.org/abs/1312.6114), has the way of drawing a code that lets gradients through.
