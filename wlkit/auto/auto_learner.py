"""AutoLearner: the method to use when there is no clean label to choose a method by."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import torch

from wlkit._util.checks import check_number, check_same_order, column_names, first_few
from wlkit.auto import embeddings, search
from wlkit.auto.features import BASES, CHUNK_ROWS, TAIL, Columns, Space
from wlkit.auto.fitting import Fit
from wlkit.auto.inputs import Reading, read
from wlkit.auto.linear import AnnotatorLikelihood
from wlkit.auto.name_prior import Names
from wlkit.auto.search import are_copies
from wlkit.auto.table_encoder import as_pandas, encode_new_rows, with_hashed_terms
from wlkit.encoders.images import are_images, as_images
from wlkit.encoders.label_names import check_descriptions, storable_descriptions
from wlkit.labels import PRESENT
from wlkit.labels.encoding import as_weak
from wlkit.methods.likelihood import AnnotatorModel, working_cardinality
from wlkit.training import Features
from wlkit.training.decisions import fit_thresholds
from wlkit.training.loop import choose_seed

SEARCH_TIME = 0.7  # the share of the time budget that the search gets
MOSTLY_FLOOR = 0.8  # from this share of the label frequencies on, `explain` blames the features


class AutoLearner(AnnotatorModel):
    """Fit many small models to the likelihood of the weak labels, and average the useful ones.

    It scales the columns by what they hold, then tries linear and kernel models at a range of
    penalties, and judges each by cross-validation on weak labels alone. `explain()` tells what
    it tried and chose. It takes present labels, absent labels, both, and several in a row.
    A DataFrame may hold text, images and gaps; see `TableEncoder`.

    Parameters
    ----------
    cardinality : the mean number of true labels in a row. With it, `predict` gives that many on
        average. Without it, `predict` keeps the labels in the upper half of the row's range of
        probabilities.
    time_budget : seconds. It tries less in order to finish in about this time, and the result
        then depends on the machine's speed. None tries everything.
    folds : of the cross-validation.
    random_state : a seed.
    backbone : a pretrained model, by its folder or its name on the hub: a sentence encoder for
        text, or a dual encoder such as "google/siglip-base-patch16-224" for images and text. These
        read the labels' names too, which are trusted as far as the weak labels bear them out. A
        timm model reads images alone. With None, words are counted. If a fitted model's folder
        moves, give the new one by `set_params`.
    descriptions : words to be read in place of the names, as a dict by label or a list. False
        leaves the names unread.

    Attributes
    ----------
    history_ : a row for each model tried, with its held-out loss and its share of the average.
    floor_share_ : from 0 to 1, how far its logits were shrunk towards the label frequencies,
        because the held-out weak labels did not bear them out.
    copies_ : how many rows repeated another row and its tags, and so were left out.
    trust_ : if names were read, the weight of each one's score in its logit. All 0 if none helps.
    floors_ : with it, the held-out weak scores of label frequency, names alone, and the model.
    read_with_ : set by `wlkit fit`: how its file was read, for `datasets.read_table(like=model)`.

    Examples
    --------
    >>> import wlkit
    >>> train, test = wlkit.datasets.discs(300).split(random_state=0)
    >>> weak = wlkit.labels.single_positive(train.Y, random_state=0)
    >>> model = wlkit.AutoLearner(cardinality=1.5, random_state=0).fit(train.X, weak)
    >>> model.predict(test.X).shape
    (60, 3)
    """

    short_name = "auto"

    time_budget: float | None = None
    folds: int = 5
    random_state: int | None = None
    backbone: str | os.PathLike[str] | None = None
    descriptions: Mapping[Any, str] | Sequence[str] | Literal[False] | None = None

    def fit(self, X: Any, weak: Any) -> Self:
        began = time.monotonic()
        X = as_pandas(X)
        check_same_order("X", X, "weak", weak)
        self.check_settings()  # before the slow encoding
        labels = column_names(weak) or list(range(as_weak(weak).shape[1]))
        reading = read(X, labels, self.backbone, self.descriptions)
        with self._undoing_a_failed_fit():
            table, known = self._start_fit(reading.X, weak)
            self._search(table, known, reading, began)
            if reading.encoding:
                self.encoding_ = reading.encoding
            if reading.images:
                self.photo_encoding_ = reading.images
            self._state.settings["descriptions"] = storable_descriptions(self.descriptions)
            self._state.fitted = True
            self._state.end_training()
        return self

    def _search(self, X: Features, weak: np.ndarray, reading: Reading, began: float) -> None:
        budget = math.inf if self.time_budget is None else self.time_budget
        self.seed_ = choose_seed(self.random_state)
        is_copy = are_copies(X.as_sparse(), weak)
        self.copies_, weak = int(is_copy.sum()), weak * ~is_copy[:, None]
        order = np.random.default_rng(self.seed_).permutation(np.flatnonzero(weak.any(axis=1)))
        names = Names.fit(X.as_sparse(), reading.name_vectors) if reading.name_vectors else None
        z = names.scores(X.as_sparse()[order]) if names else None
        table, weak = self._learn_scales(X, weak).as_sparse()[order], weak[order]
        columns = Columns.fit(table, reading.numbers, self._shares_a_unit())
        if not columns.width:
            raise ValueError("Every row of X is the same. Give features that tell the rows apart.")
        table = columns.scaled(table)

        fit = Fit(table, weak, z, self._annotators(weak), self.folds)
        fit.cross_validate(self.seed_, began + SEARCH_TIME * budget)
        learned = vars(columns) | vars(fit.space) | fit.weights(began + budget)
        if names:
            learned |= vars(names)
            self.floors_ = fit.weak_scores()
        for name, array in learned.items():
            setattr(self, f"{name}_", torch.tensor(array))  # a saved model holds tensors
        self.hurried_, self.floor_share_ = fit.hurried, fit.shrinkage.share
        self._state.history = [_row(trial, len(fit.sampled)) for trial in fit.trials]
        self.thresholds_ = fit_thresholds(fit.shrunk_held_out(), weak)

    def _shares_a_unit(self) -> bool:
        return self.scaler_ is not None and self.scaler_.is_shared

    def decision_function(self, X: Any) -> np.ndarray:
        """A logit for each row and label. A DataFrame's columns are matched by name."""
        self._check_fitted()
        X = as_pandas(X)
        if self._needs_encoding(X):
            return encode_new_rows(self.encoding_, X, self._moved_to()).averaged(self._logits)
        return self._logits(X)

    def names_alone(self, X: Any) -> np.ndarray:
        """Scores from the labels' names with no weak label, as a second baseline.

        Each is the cosine of the row to the name, standardised on the rows given to `fit`.
        """
        self._check_fitted()
        if not hasattr(self, "trust_"):
            raise ValueError(
                "This model has read no names. Fit it with a backbone that reads text, and give "
                "descriptions if the names are codes."
            )
        X = as_pandas(X)
        if self._needs_encoding(X):
            X = encode_new_rows(self.encoding_, X, self._moved_to()).filled_with_means()
        return self._from_tensors(Names).scores(self._features(X).as_sparse())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `wlkit.load` opens. It holds no backbone."""
        given = self.descriptions
        try:
            self.descriptions = storable_descriptions(given)
            super().save(path)
        finally:
            self.descriptions = given

    def after_loading(self) -> None:
        if hasattr(self, "encoding_"):
            self.encoding_ = list(map(with_hashed_terms, self.encoding_))
        if not hasattr(self, "reach_"):  # before version 4, every measurement was clipped
            self.reach_, self.seen_ = torch.tensor(0.0), torch.tensor([-TAIL, TAIL])

    def _needs_encoding(self, X: Any) -> bool:
        """A model of plain numbers takes an array too."""
        columns = getattr(self, "encoding_", [])
        is_plain = all(c["kind"] == "number" and not c["mark_gaps"] for c in columns)
        return bool(columns) and (isinstance(X, pd.DataFrame) or not is_plain)

    def _moved_to(self) -> Any:
        return self.backbone if self.backbone != self._state.settings["backbone"] else None

    def _features(self, X: Any) -> Features:
        if hasattr(self, "photo_encoding_") and are_images(X):
            X = embeddings.embed_images(self.photo_encoding_, as_images(X), self._moved_to())
        return self._read_unscaled(X)

    def _logits(self, X: Any) -> np.ndarray:
        """The names are compared with the embeddings as they are. The models get them scaled."""
        features = self._features(X)
        logits = self.score_rows(self._scaled(features))
        if hasattr(self, "trust_") and self.trust_.any():
            logits += self.trust_.numpy() * self._from_tensors(Names).scores(features.as_sparse())
        return logits

    @property
    def kinds_(self) -> dict[Any, str]:
        """What each column of a DataFrame was taken to hold; see `datasets.read_table`."""
        return {column["name"]: column["kind"] for column in self.encoding_}

    @property
    def history_(self) -> pd.DataFrame:
        return super().history_.rename_axis("trial")

    def explain(self) -> str:
        """What was tried, what was chosen and why, and what the yes/no answers assume."""
        tried = self.history_
        best = tried.loc[tried.groupby(["features", "annotator"], sort=False)["loss"].idxmin()]
        best = best.set_index(["features", "annotator"])[["spread", "loss"]]
        best["share"] = tried.groupby(["features", "annotator"])["share"].sum()
        kinds = getattr(self, "kinds_", {})
        named = {kind: [name for name in kinds if kinds[name] == kind] for kind in kinds.values()}
        lines = [
            *(f"Read as {kind}: {first_few(names, 8)}." for kind, names in named.items()),
            f"Of {self.n_features_in_:,} columns, {len(self.counts_):,} were weighted as counts "
            f"and {len(self.measures_):,} standardised.",
            *_about_the_copies(self),
            f"Tried {len(tried)} models by {self._state.settings['folds']}-fold cross-validation "
            "on weak labels" + (", and stopped at the time budget." if self.hurried_ else "."),
            "Each kind's best penalty (a larger spread is looser) and its held-out loss a row. An "
            "annotator\nchooses a tag among the true labels, or notices each label by chance:",
            best.round(4).round({"share": 2}).to_string(),
            f"The model averages {np.sum(tried['share'] > 0)} of them, in the shares that made the "
            "held-out weak labels most likely.",
            *_about_the_names(self),
            *_about_the_floor(self),
            self.assumption(),
        ]
        return "\n".join(lines)

    def check_settings(self) -> None:
        check_number("folds", self.folds, at_least=2, whole=True)
        if not isinstance(self.backbone, str | os.PathLike | None):
            raise ValueError(f"backbone must be a name or a folder; got {type(self.backbone)}.")
        check_descriptions(self.descriptions)
        if self.time_budget is not None:
            check_number("time_budget", self.time_budget, above=0)

    def check_labels(self, weak: np.ndarray) -> None:
        super().check_labels(weak)
        if (labelled := np.sum(weak.any(axis=1))) < self.folds:
            raise ValueError(
                f"Only {labelled} rows have a weak label, too few for {self.folds} folds. Tag more."
            )
        tags = np.sum(weak == PRESENT) / labelled
        if self.cardinality is not None and self.cardinality < 0.9 * tags:
            raise ValueError(
                f"cardinality={self.cardinality:g}, but the rows have {tags:.2g} present tags each "
                "already. It is the mean number of true labels in a row, tagged or not. Give "
                "a larger one, or none."
            )

    def _from_tensors(self, part: Any) -> Any:
        """The `Columns`, `Space` or `Names` of the fit, which are stored as plain tensors."""
        return part(*(getattr(self, f"{field.name}_").numpy() for field in fields(part)))

    def _annotators(self, weak: np.ndarray) -> list[AnnotatorLikelihood]:
        count = self.cardinality or working_cardinality(weak)
        tags = np.sum(weak == PRESENT, axis=1)
        if not tags.any():
            return [AnnotatorLikelihood(count)]
        return [
            AnnotatorLikelihood(count),
            AnnotatorLikelihood(count, min(0.99, tags[tags > 0].mean() / count)),
        ]

    def score_rows(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray:
        columns, space = self._from_tensors(Columns), self._from_tensors(Space)
        used = {b: getattr(self, f"on_{b}_") for b in BASES if hasattr(self, f"on_{b}_")}
        table, scores = X.as_sparse()[slice(None) if rows is None else rows], []
        for start in range(0, table.shape[0], CHUNK_ROWS):
            chunk = table[start : start + CHUNK_ROWS]
            # Far from the training rows a kernel fades, so only the linear model goes beyond them.
            x, near = columns.scaled(chunk), columns.scaled(chunk, within_range=True)
            votes = (
                space.base(base, x if base == "columns" else near) @ weights.numpy()
                for base, weights in used.items()
            )
            scores.append(sum(votes) + self.bias_.numpy())
        return np.concatenate(scores)


def _about_the_copies(model: AutoLearner) -> list[str]:
    copies = getattr(model, "copies_", 0)  # older models have none
    return [f"Left out {copies:,} rows that repeat another row and its tags."] if copies else []


def _about_the_names(model: AutoLearner) -> list[str]:
    if not hasattr(model, "trust_"):
        return []
    slopes = model.trust_.numpy()
    if not slopes.any():
        verdict = "The held-out weak labels were no better for the labels' names, so none is used."
    else:
        verdict = (
            f"It starts from the labels' names: one deviation of likeness to a name adds "
            f"{slopes[slopes != 0].mean():.1f} to a logit."
        )
    return [verdict, floors_in_words(model.floors_)]


def floors_in_words(floors: dict[str, float]) -> str:
    scores = ", ".join(f"{name} {score:.3f}" for name, score in floors.items())
    return f"Weak score on held-out rows, beside the two floors: {scores}."


def _about_the_floor(model: AutoLearner) -> list[str]:
    share = getattr(model, "floor_share_", 0)  # older models have none
    if not share:
        return []
    if hasattr(model, "trust_") and model.trust_.any():
        return [f"It was then shrunk {share:.0%} of the way to the names and label frequencies."]
    lines = [f"It was then shrunk {share:.0%} of the way to the label frequencies."]
    if share >= MOSTLY_FLOOR:
        lines.append(
            "The features taught it nothing that the held-out weak labels confirm. Tag more rows, "
            "or give other features."
        )
    return lines


def _row(trial: search.Candidate, rows: int) -> dict[str, Any]:
    return {
        "features": trial.view.base.replace("_", " "),
        "annotator": "chooses" if trial.annotator.rate is None else "notices",
        "spread": trial.prior_std,
        "loss": trial.loss / rows,
        "share": trial.share,
    }
