# %% [markdown]
# # 14 · Your own data
#
# **A help desk files each message under one topic, though many are about two. What can its spreadsheet teach a model, and how would you know?**
#
# | | |
# |---|---|
# | You will | go from a spreadsheet or a folder of photos to predictions, missing tags and an audit |
# | You need | lesson 01; lesson 12 explains the method |
# | Time | 40 minutes |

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
# ## The file as it comes
#
# We make up such a spreadsheet, with the flaws that real ones have. Because it is made up we also get the truth, which you will not have. It serves only to play your part in the audit, and to mark our work at the end.

# %%
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from wlkit import course, datasets, plots, review

folder = Path(tempfile.mkdtemp())
path = folder / "messages.csv"
truth = course.help_desk(path)
print(*path.read_text(encoding="cp1252").splitlines()[:7], sep="\n")

# %% [markdown]
# A title, semicolons, decimal commas, gaps, a Windows encoding, and tags typed in several ways. `read_table` needs only to be told which columns are not features.

# %%
X, weak = datasets.read_table(path, present="topic", id="ticket")
X.head()

# %% [markdown]
# ## Look before you train
#
# **Predict, then run.** One of those columns would give a model a perfect score, and make it useless. Which?

# %%
first_report = review.report(X, weak)
first_report

# %% [markdown]
# The desk assigns `team` *after* choosing the topic. A model would copy it, never find a second topic, and have nothing to copy for a new message. The report also shows a topic with two tags:
# case and spaces are forgiven, but a misspelling is never guessed at. We correct the file, and read it again without that column.

# %%
path.write_bytes(path.read_bytes().replace(b";biling;", b";billing;"))
X, weak = datasets.read_table(path, present="topic", id="ticket", kinds={"team": "ignore"})
review.report(X, weak)

# %% [markdown]
# ## An audit
#
# Tags cannot say how many topics a message really has, or how good a model is. A small random sample, labelled in full, says both. Draw it *now*, so that those rows stay out of training.

# %%
sheet = folder / "audit.csv"
drawn = review.draw_audit(X, sheet, size=100, random_state=0)
pd.read_csv(sheet).head(3)

# %% [markdown]
# You would open that file and type each row's topics, which takes perhaps half an hour. Here the made-up truth does the typing.

# %%
filled = pd.read_csv(sheet)
filled["all true labels"] = ["; ".join(truth.columns[row == 1]) for row in truth.to_numpy()[drawn]]
filled.to_csv(sheet, index=False)

Y = review.read_audit(sheet, weak.columns)
counted = review.audit(Y)
counted.round(2)

# %% [markdown]
# The interval says how far 100 rows may be from the whole table. The library finds it by resampling the rows. For a mean there is also a formula: with $n$ values whose sample standard deviation is $s$, the 95% interval is
#
# $$\text{mean} \pm 1.96 \frac{s}{\sqrt{n}}$$
#
# **Exercise.** Write it.


# %% tags=["exercise"]
def interval(values):
    """`values` is an array. Give the pair (low, high)."""
    return ...


wlkit.check("interval", interval)


# %% tags=["solution"]
# @title Solution
def interval(values):
    half = 1.96 * values.std(ddof=1) / len(values) ** 0.5
    return values.mean() - half, values.mean() + half


# %% [markdown]
# ## One call
#
# `AutoLearner` takes the table as it is, with its text, numbers, categories and gaps. We leave out the audited rows, and those with no tag.

# %%
training = weak.any(axis=1).to_numpy() & ~np.isin(np.arange(len(X)), drawn)
model = wlkit.AutoLearner(cardinality=counted.loc["cardinality", "estimate"], random_state=0)
print(model.fit(X[training], weak[training]).explain())

# %% [markdown]
# Each row of that table is one way to represent the messages and one guess at how they were tagged. Here all do about equally well, so it averages several.
#
# Now score it on the audited rows. The last column is for the whole table, training rows included. It needs the truth of every row, so you would never see it.

# %%
audited = X.iloc[Y.index]
estimates = review.audit(Y, model.decision_function(audited), model.predict(audited))
whole = wlkit.metrics.report(truth, model.decision_function(X), model.predict(X))
whole["cardinality"] = truth.sum(axis=1).mean()
estimates.assign(**{"whole table": whole}).round(3)

# %% [markdown]
# A hundred rows were enough to place each figure. Four times as many would halve the intervals. If you go on to compare many models on this sample, its estimate for the winner becomes too kind, so draw another.
#
# ## Missing tags
#
# The pairs of a message and a topic that nobody tagged, and that the model scores highest, make a to-do list.
#
# **Predict, then run.** How far down that list will most suggestions be right?

# %%
missing = review.missing_tags(model, X, weak, top=1500)
missing.head().join(X["message"]).round(3)

# %%
right = pd.Series([truth.at[pair] for pair in missing["label"].items()])
by_place = right.groupby(right.index // 250 * 250).mean().rename(lambda i: f"{i + 1}–{i + 250}")
by_chance = truth.to_numpy()[weak.to_numpy() == 0].mean()
shares = pd.DataFrame({"the model's list": by_place, "a random list": by_chance})
plots.bars(shares, "share that is right", x="place in the list")

# %% [markdown]
# The top of the list is nearly all right, and it fades as the hidden topics run out. So review from the top, and stop when you reject more than you accept.
#
# ## Keep it, and use it
#
# The saved file holds the vocabulary and the scales as well as the weights, and no pickle.

# %%
model.save(folder / "topics.safetensors")
new = pd.DataFrame({"message": ["my parcel is late and my card was charged twice"]})
new = new.assign(amount=np.nan, channel="chat")
answer = wlkit.load(folder / "topics.safetensors").predict(new)
pd.DataFrame(answer, columns=model.label_names_)

# %% [markdown]
# Once the audit is done, train on every row. In a terminal, where `--missing` writes the to-do list:
#
# ```sh
# wlkit fit messages.csv --present topic --id ticket --kind team=ignore --cardinality 1.6 --out topics.safetensors
# wlkit predict topics.safetensors messages.csv --out predictions.csv --missing missing.csv
# ```
#
# ## A folder of photos
#
# Give a folder with a subfolder for each tag, and every step above is the same. Here we file some digit strips under one of their digits.

# %%
strips = datasets.digits(60)
images = datasets.ImageSet((255 - 255 * strips.X).astype("uint8").reshape(-1, 8, 24))
for i, tag in wlkit.labels.single_positive(strips.Y, random_state=0).idxmax(axis=1).items():
    (folder / "photos" / tag).mkdir(parents=True, exist_ok=True)
    images[i].save(folder / "photos" / tag / f"{i}.png")

photos = datasets.read_table(folder / "photos")
print(photos.X)
photos.weak.head(3)

# %% [markdown]
# `wlkit.AutoLearner().fit(*photos)` would now learn from a pretrained network's features, as in lesson 13. We stop short of that, because it downloads the network.
#
# ## Where it fails
#
# - Our messages are made from short lists of words. Real text is harder, and words are only counted: "not late" looks like "late". `AutoLearner(backbone=...)` reads sentences instead.
# - A topic that was never tagged cannot be learned, and one that is often overlooked is learned as rare. Lesson 15 repairs that with the audit.
# - An audit speaks for the rows that it was drawn from. It says little about a rare topic, or about next year's messages.
#
# ## Summary
#
# - Read the report first. A leaking column does more harm than a poor method.
# - Draw the audit before training, and keep its rows out.
# - Treat missing tags as suggestions to review, best first.
#
# ## More exercises
#
# 1. How many audited rows would give the cardinality to within ±0.05?
# 2. Why does the audit's sheet show neither the existing tag nor the model's answer?
# 3. Keep the column `team`. What happens to the held-out loss, and to the audit's figures?
# 4. Bring a table of your own.
#
# <details><summary>Answers to 1 and 2</summary>
#
# 1. The counts have a standard deviation of about 0.65, so $(1.96 \times 0.65 / 0.05)^2$, or about 650.
# 2. Someone who is shown an answer tends to accept it and stop looking. The audit would then flatter the model, and undercount the labels.
#
# </details>
