"""AutoLearner: the method to use when there is no clean label to choose a method by."""

import math
import os
import time
from dataclasses import fields
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from wlkit._checks import check_number, check_same_order, first_few, warn
from wlkit.auto import representations, search
from wlkit.auto.columns import Columns
from wlkit.auto.encoder import TableEncoder, encode, kind_of
from wlkit.auto.floor import Floor, weigh_floor
from wlkit.auto.linear import Annotator, fit_linear
from wlkit.auto.representations import BASES, CHUNK_ROWS, Space
from wlkit.labels import PRESENT
from wlkit.methods.likelihood import AnnotatorModel, working_cardinality
from wlkit.networks.backbones import is_backbone
from wlkit.training import Features
from wlkit.training.randomness import choose_seed
from wlkit.vision.photos import Photos

SEARCH_ROWS, SEARCH_CELLS = 30_000, 2**23  # the search uses a sample of a larger table
SEARCH_TIME = 0.7  # the share of the time budget that it gets
MOSTLY_FLOOR = 0.8  # from this share of the label frequencies on, `explain` blames the features


class AutoLearner(AnnotatorModel):
    """Fit many small models to the likelihood of the weak labels, and average the useful ones.

    It scales the columns by what they hold, then tries linear and kernel models at a range of
    penalties, and judges each by cross-validation on weak labels alone. `explain()` tells what
    it tried and chose. It takes present labels, absent labels, both, and several in a row.
    A DataFrame may hold text, photos and gaps; see `TableEncoder`.

    Parameters
    ----------
    cardinality : the mean number of true labels in a row. With it, `predict` answers yes where the
        probability is above 0.5. Without it the labels are still ranked, and `predict` keeps
        the top one alone.
    time_budget : seconds. It tries less in order to finish in about this time, and the result
        then depends on the machine's speed. None tries everything.
    folds : of the cross-validation.
    random_state : a seed.
    backbone : a pretrained sentence encoder for the columns of text, by its folder or its name on
        the hub; or a timm model for photos. With None, words are counted. If the folder of a
        fitted model's encoder moves, give the new one by `set_params`.

    Attributes
    ----------
    history_ : a row for each model tried, with its held-out loss and its share of the average.
    floor_share_ : from 0 to 1, how far its logits were shrunk towards the label frequencies,
        because the held-out weak labels did not bear them out.
    read_with_ : set by `wlkit fit`: how its file was read, for `datasets.read_table(like=model)`.
    """

    time_budget: float | None = None
    folds: int = 5
    random_state: int | None = None
    backbone: str | os.PathLike[str] | None = None

    def fit(self, X: Any, weak: Any) -> Self:
        began = time.monotonic()
        check_same_order("X", X, "weak", weak)
        self.check_settings()  # before the slow encoding
        encoder = _encoder_for(X, self.backbone)
        with self._starting_afresh(encoder.transform(X) if encoder else X, weak) as (table, known):
            self._search(table, known, began)
            if encoder:
                self.encoding_ = encoder.columns_
            self._state.fitted = True
        return self

    def _search(self, X: Features, weak: np.ndarray, began: float) -> None:
        budget = math.inf if self.time_budget is None else self.time_budget
        self.seed_ = choose_seed(self.random_state)
        order = np.random.default_rng(self.seed_).permutation(np.flatnonzero(weak.any(axis=1)))
        table, weak = X.as_sparse()[order], weak[order]
        columns = Columns.of(table)
        if not columns.width:
            raise ValueError("Every row of X is the same. Give features that tell the rows apart.")
        table = columns.scaled(table)

        size = min(SEARCH_ROWS, SEARCH_CELLS // weak.shape[1])
        sample, sampled = table[:size], weak[:size]
        axes = representations.principal_axes(sample, self.seed_)
        space = Space.of(sample, axes)
        annotators = self._annotators(weak)
        deadline = began + SEARCH_TIME * budget
        trials: list[search.Trial] = []
        for view in representations.views_of(sample, axes, space, *weak.shape):
            seen = view.of(sample, space)
            for annotator in annotators:
                if not trials or time.monotonic() < deadline:
                    trials += search.try_spreads(
                        view, seen, sampled, annotator, annotators, self.folds, deadline
                    )
            self.hurried_ = time.monotonic() > deadline
            if self.hurried_:
                break
        blend = search.share_out(trials, sampled, annotators)
        held_out = search.blended(trials, blend)
        floor = weigh_floor(held_out, sampled, annotators, self.folds, deadline)
        self.floor_share_ = floor.share
        weights = _final_fit(trials, blend, floor, table, weak, space, began + budget)
        for name, array in (vars(columns) | vars(space) | weights).items():
            setattr(self, f"{name}_", torch.tensor(array))  # a saved model holds tensors
        self._state.history = [_row(trial, len(sampled)) for trial in trials]

    def decision_function(self, X: Any) -> np.ndarray:
        """A logit for each row and label. A DataFrame's columns are matched by name."""
        if hasattr(self, "encoding_") and (isinstance(X, pd.DataFrame) or not self._is_plain()):
            has_moved = self.backbone != self._state.settings["backbone"]
            X = encode(self.encoding_, X, self.backbone if has_moved else None)
        return super().decision_function(X)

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
            f"Tried {len(tried)} models by {self._state.settings['folds']}-fold cross-validation "
            "on weak labels" + (", and stopped at the time budget." if self.hurried_ else "."),
            "Each kind's best penalty (a larger spread is looser) and its held-out loss a row. An "
            "annotator\nchooses a tag among the true labels, or notices each label by chance:",
            best.round(4).round({"share": 2}).to_string(),
            f"The model averages {np.sum(tried['share'] > 0)} of them, in the shares that made the "
            "held-out weak labels most likely.",
            *_about_the_floor(getattr(self, "floor_share_", 0)),  # older models have none
            self.assumption(),
        ]
        return "\n".join(lines)

    def check_settings(self) -> None:
        check_number("folds", self.folds, at_least=2, whole=True)
        if not isinstance(self.backbone, str | os.PathLike | None):
            raise ValueError(f"backbone must be a name or a folder; got {type(self.backbone)}.")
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
            warn(
                f"cardinality={self.cardinality:g}, but the rows have {tags:.2g} present tags each "
                "already. It is the mean number of true labels in a row, tagged or not."
            )

    def _is_plain(self) -> bool:
        """Whether the encoding leaves a table without gaps as it is."""
        return all(c["kind"] == "number" and not c["mark_gaps"] for c in self.encoding_)

    def _learned(self, part: Any) -> Any:
        """The `Columns` or the `Space` of the fit, which are stored as plain tensors."""
        return part(*(getattr(self, f"{field.name}_").numpy() for field in fields(part)))

    def _annotators(self, weak: np.ndarray) -> list[Annotator]:
        count = self.cardinality or working_cardinality(weak)
        tags = np.sum(weak == PRESENT, axis=1)
        if not tags.any():
            return [Annotator(count)]
        return [Annotator(count), Annotator(count, min(0.99, tags[tags > 0].mean() / count))]

    def score_rows(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray:
        columns, space = self._learned(Columns), self._learned(Space)
        used = {b: getattr(self, f"on_{b}_") for b in BASES if hasattr(self, f"on_{b}_")}
        table, scores = X.as_sparse()[slice(None) if rows is None else rows], []
        for start in range(0, table.shape[0], CHUNK_ROWS):
            x = columns.scaled(table[start : start + CHUNK_ROWS])
            votes = (space.base(base, x) @ weights.numpy() for base, weights in used.items())
            scores.append(sum(votes) + self.bias_.numpy())
        return np.concatenate(scores)


def _encoder_for(X: Any, backbone: Any) -> TableEncoder | None:
    if not isinstance(X, pd.DataFrame):
        if backbone is not None and not (isinstance(X, Photos) and is_backbone(backbone)):
            raise ValueError(
                f"backbone={str(backbone)!r} cannot read this X. Give text as a DataFrame, such as "
                "pd.DataFrame({'text': texts}). An image set takes a timm model, and numbers none."
            )
        return None
    # Beside words, a number that is often 0 must not pass for a count of one.
    mixed = any(kind_of(column) != "number" for _, column in X.items())
    return TableEncoder(standardise=mixed, backbone=backbone).fit(X)


def _final_fit(
    trials: list[search.Trial],
    blend: search.Blend,
    floor: Floor,
    table: Any,
    weak: np.ndarray,
    space: Space,
    deadline: float,
) -> dict[str, np.ndarray]:
    """Fit the chosen models to every row, and fold their blend into weights for each base."""
    folded = {"bias": floor.scale * blend.shift + floor.shifts}
    for view, chosen in groupby((t for t in trials if t.share), lambda trial: trial.view):
        seen = view.of(table, space)
        total = sum(
            t.share * fit_linear(seen, weak, t.annotator, t.spread, t.weights, deadline).numpy()
            for t in chosen
        )
        folded[f"on_{view.base}"], bias = view.folded(np.asarray(floor.scale * blend.scale * total))
        folded["bias"] += bias
        del seen  # before the next is made
    return folded


def _about_the_floor(share: float) -> list[str]:
    if not share:
        return []
    lines = [f"It was then shrunk {share:.0%} of the way to the label frequencies."]
    if share >= MOSTLY_FLOOR:
        lines.append(
            "The features taught it nothing that the held-out weak labels confirm. Tag more rows, "
            "or give other features."
        )
    return lines


def _row(trial: search.Trial, rows: int) -> dict[str, Any]:
    return {
        "features": trial.view.base.replace("_", " "),
        "annotator": "chooses" if trial.annotator.rate is None else "notices",
        "spread": trial.spread,
        "loss": trial.loss / rows,
        "share": trial.share,
    }
