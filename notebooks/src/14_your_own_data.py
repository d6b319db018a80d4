# %% [markdown]
# # 14 · Your own data
#
# **A help desk files each message under one topic, though many are about two. What can its spreadsheet teach a model, and how would you know?**
#
# | | |
# |---|---|
# | You will | go from a spreadsheet or a folder of images to predictions, missing tags and an audit |
# | You need | lesson 01; lesson 12 explains the method |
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
# ## The one cell to change
#
# Read the lesson through once as it is. Then come back, describe your own file in this cell, and run all the cells again. Your file is only read.

# %%
FILE = None  # such as "tickets.xlsx", or a folder with a subfolder of images for each tag
# The column of "present" tags, of "absent" ones, or both; an "id", if any. For images, give {}.
COLUMNS = {"present": "topic", "id": "ticket"}
LEAKS = []  # columns to leave out, once you have read the report
MISSPELT = {}  # tags to merge, as {"wrong": "right"}
RESULTS = None  # the folder for the audit and the results; by default, named after the file

# %%
wlkit.course.diagram("own-data")

# %% [markdown]
# ## The file as it comes
#
# With no file of yours, we make up a spreadsheet with the flaws that real ones have. Because it is made up we also get the truth, which you will not have. It serves only to play your part in the audit, and to mark our work. Lines that need it stand under `if MADE_UP`.

# %%
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from wlkit import course, datasets, plots, review

MADE_UP = FILE is None
if MADE_UP:
    path = Path(tempfile.mkdtemp()) / "made-up-desk.csv"
    truth = course.help_desk(path)
    print(*path.read_text(encoding="cp1252").splitlines()[:7], "", sep="\n")
else:
    path = Path(FILE).expanduser().resolve()

folder = Path(RESULTS or f"{path.stem}-results").expanduser()
print("The results will be in the folder", folder)

# %% [markdown]
# A title, semicolons, decimal commas, gaps, a Windows encoding, and tags typed in several ways. `read_table` needs only to be told which columns are not features. It gives the features `X`, and the weak labels, with 1 for present, −1 for absent and 0 for unknown.


# %%
def rows_of(X, positions):
    return X.iloc[positions] if isinstance(X, pd.DataFrame) else X[positions]  # or images


X, weak = datasets.read_table(path, **COLUMNS)
rows_of(X, np.arange(5))

# %% [markdown]
# ## Look before you train
#
# **Predict, then run.** One of those columns would give a model a perfect score, and make it useless. Which?

# %%
first_report = review.report(X, weak)
first_report

# %% [markdown]
# The desk assigns `team` *after* choosing the topic. Such a column is a **leak**. A model would copy it, never find a second topic, and have nothing to copy for a new message. The report also shows a topic with two spellings:
# case and spaces are forgiven, but a misspelling is never guessed at. We read the file again without that column, and merge the two spellings.

# %%
leaks, misspelt = (["team"], {"biling": "billing"}) if MADE_UP else (LEAKS, MISSPELT)

X, weak = datasets.read_table(path, **COLUMNS, kinds=dict.fromkeys(leaks, "ignore"))
spelling = {name.casefold(): name for name in weak}
for pair in misspelt.items():
    if not all(name.casefold() in spelling for name in pair):
        raise ValueError(f"MISSPELT has {pair}, but the tags are {list(weak)}. Correct it.")
    wrong, right = (spelling[name.casefold()] for name in pair)
    weak[right] = weak[right].mask(weak[right] == 0, weak.pop(wrong))
review.report(X, weak)

# %% [markdown]
# ## An audit
#
# Tags cannot say how many topics a message really has, or how good a model is. A small random sample, labelled in full, says both. That is an **audit**. Draw it *now*, so that those rows stay out of training.
#
# The next cell writes `audit.csv` only if there is none, so what you type there is never lost.

# %%
sheet = folder / "audit.csv"
if sheet.exists():
    print(sheet, "is there already, and is left as it is.")
else:
    drawn = review.draw_audit(X, sheet, size=min(100, len(weak) // 3), random_state=0)
    print("Drew", sheet)
    if MADE_UP:  # the truth does the typing
        typed = ["; ".join(truth.columns[row == 1]) for row in truth.to_numpy()[drawn]]
        review.write_csv(pd.read_csv(sheet).assign(**{"all true labels": typed}), sheet)
        print(pd.read_csv(sheet).iloc[:3, :4].to_string(index=False))
drawn = review.drawn_rows(sheet, X)

# %% [markdown]
# With your own file, open that sheet now. If it shows a column that leaks, add that to `LEAKS`, delete the empty sheet, and run again.
#
# In the column "all true labels", type every label of each row, with semicolons between them, or `none`. Use only the labels in the report: one unknown word sets the sheet aside until you correct it. It takes perhaps half an hour. Save it, as CSV or as `audit.xlsx`, and run the lesson again. Until then the lesson goes on without an audit.

# %%
try:
    Y = review.read_audit(sheet, weak.columns, X=X)
    counted = review.audit(Y)
    print(counted.round(2))
except ValueError as problem:
    Y = None
    print("Going on without an audit.", problem)

# %% [markdown]
# The **cardinality** is the mean number of true labels in a row. The interval says how far 100 rows may be from the whole table. The library finds it by resampling the rows. For a mean there is also a formula: with $n$ values whose sample standard deviation is $s$, the 95% interval is
#
# $$\text{mean} \pm 1.96 \frac{s}{\sqrt{n}}$$
#
# For counts with a mean of 1.6 and $s = 0.65$, on 100 rows, that is $1.6 \pm 0.13$.
#
# **Exercise.** Write it. The sample standard deviation divides by $n - 1$.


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
training = np.setdiff1d(np.flatnonzero(weak.any(axis=1)), drawn)
cardinality = None if Y is None else counted.loc["cardinality", "estimate"]
model = wlkit.AutoLearner(cardinality=cardinality, random_state=0)
print(model.fit(rows_of(X, training), weak.iloc[training]).explain())

# %% [markdown]
# Each row of that table is one way to represent the messages and one guess at how they were tagged (lesson 12). It stands for several models with more or less weight decay, and its `share` is their weight in the average. Here all do about equally well, so it averages several.
#
# Now score it on the audited rows, with lesson 01's metrics. *Precision* is the share of the predicted labels that are true, and *recall* the share of the true labels that are predicted. The last column is for the whole table, training rows included. It needs the truth of every row, so you would never see it.

# %%
if Y is not None:
    audited = rows_of(X, Y.index.to_numpy())
    estimates = review.audit(Y, model.decision_function(audited), model.predict(audited))
    if MADE_UP:
        whole = review.audit(truth, model.decision_function(X), model.predict(X))
        estimates["whole table"] = whole["estimate"]
    print(estimates.round(3))

# %% [markdown]
# A hundred rows were enough to place the figures. An interval can miss: one in twenty does so by chance, and here the whole table's recall falls just below its own. Four times as many rows would halve the intervals. If you go on to compare many models on this sample, its estimate for the winner becomes too kind, so draw another.
#
# ## Missing tags
#
# The pairs of a message and a topic that nobody tagged, and that the model scores highest, make a to-do list.
#
# **Predict, then run.** How far down that list will most suggestions be right?

# %%
missing = review.missing_tags(model, X, weak, top=len(weak))
(missing.head().join(X["message"]) if MADE_UP else missing.head()).round(3)

# %%
figure = None
if MADE_UP:
    is_right = pd.Series([truth.at[pair] for pair in missing["label"].items()])
    by_place = is_right.groupby(is_right.index // 250 * 250).mean()
    by_chance = truth.to_numpy()[weak.to_numpy() == 0].mean()
    shares = pd.DataFrame({"the model's list": by_place, "a random list": by_chance})
    shares.index = [f"{start + 1}–{start + 250}" for start in shares.index]
    figure = plots.bars(shares, "share that is right", x="place in the list")
figure

# %% [markdown]
# The top of the list is nearly all right, and it fades as the hidden topics run out. So review from the top, and stop when you reject more than you accept.
#
# ## Keep it, and use it
#
# We write a yes or no for every row and label, and save the model. Its file holds the weights, the columns' scales and a hash of each word, and opening it runs no code. The predictions are the model's alone, and may contradict a tag. Each run gets a new folder, so nothing that you type into a table is lost.

# %%
predictions = pd.DataFrame(model.predict(X), weak.index, model.label_names_)
number = 1
while (out := folder / f"run-{number}").exists():
    number += 1
model.save(out / "model.safetensors")
review.write_csv(predictions, out / "predictions.csv")
review.write_csv(missing.round(3), out / "missing.csv")
if Y is not None:
    review.write_csv(estimates.iloc[:, :4].rename_axis("measure"), out / "quality.csv")
print(f"In {out}:", *sorted(file.name for file in out.iterdir()))

new = rows_of(X, np.arange(1))
if MADE_UP:
    new = new.assign(message="my parcel is late and my card was charged twice", amount=np.nan)
pd.DataFrame(wlkit.load(out / "model.safetensors").predict(new), columns=model.label_names_)

# %% [markdown]
# Once the audit is done, train on every row. In a terminal, where `--missing` writes the to-do list:
#
# ```sh
# wlkit fit messages.csv --present topic --id ticket --kind team=ignore --cardinality 1.6 --out topics.safetensors
# wlkit predict topics.safetensors messages.csv --out predictions.csv --missing missing.csv
# ```
#
# ## A folder of images
#
# As `FILE`, give a folder with a subfolder for each tag, and every step above is the same. Here we file some digit strips under one of their digits.

# %%
strips, album = datasets.digits(60), Path(tempfile.mkdtemp())
images = datasets.ImageSet((255 - 255 * strips.X).astype("uint8").reshape(-1, 8, 24))
for i, tag in wlkit.labels.single_positive(strips.Y, random_state=0).idxmax(axis=1).items():
    (album / tag).mkdir(parents=True, exist_ok=True)
    images[i].save(album / tag / f"{i}.png")

photos = datasets.read_table(album)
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
# ## Check yourself

# %%
wlkit.course.quiz("14")

# %% [markdown]
# ## More exercises
#
# 1. How many audited rows would give the cardinality to within ±0.05?
# 2. Why does the audit's sheet show neither the existing tag nor the model's answer?
# 3. Keep the column `team`, by changing `["team"]` to `[]` under "Look before you train". What happens to the held-out loss, and to the audit's figures?
# 4. Bring a table of your own.
#
# <details><summary>Answers and marking guides</summary>
#
# 1. The counts have a standard deviation of about 0.65, so $(1.96 \times 0.65 / 0.05)^2$, or about 650.
# 2. Someone who is shown an answer tends to accept it and stop looking. The audit would then flatter the model, and undercount the labels.
# 3. The held-out loss falls far, since the team gives the tag away. The ranking looks as good as before, but the audit's Hamming loss about doubles, as second topics are missed. Full marks for noting that even the audit flatters this model: its rows have a team, and a new message will not.
# 4. Look for the report read and acted on, an audit that was drawn before training, figures given with their intervals, and a look at the top of `missing.csv`. A poor score that is honestly measured earns full marks.
#
# </details>
#
# ## Further reading
#
# - scikit-learn's [common pitfalls](https://scikit-learn.org/stable/common_pitfalls.html#data-leakage) shows other ways in which data leaks.
# - Northcutt, Jiang and Chuang (2021), [Confident Learning](https://arxiv.org/abs/1911.00068), uses a model to find labels that are wrong.
# - Gebru and others (2021), [Datasheets for Datasets](https://arxiv.org/abs/1803.09010), lists what to write down about how your data was made.
