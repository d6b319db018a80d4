"""AutoLearner's fit, from the scaled table to the weights that it keeps."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from torch import Tensor

from wlkit.auto import features, search
from wlkit.auto.features import Space, View
from wlkit.auto.linear import AnnotatorLikelihood, fit_linear
from wlkit.auto.name_prior import NamePrior, benefit_of_doubt, fit_name_prior, name_prior_by_fold
from wlkit.auto.shrinkage import Shrinkage, fit_shrinkage
from wlkit.labels.ranking import weak_score
from wlkit.methods.references import LabelFrequency

SEARCH_ROWS, SEARCH_CELLS = 30_000, 2**23  # the search uses a sample of a larger table


@dataclass
class Fit:
    """The rows are in random order. `z` is their likeness to the labels' names, if those are read.

    Attributes
    ----------
    given : the names' logits by fold, while the names are trusted.
    held_out : the logits of the sample's rows, each from models that had not seen it.
    """

    table: Any
    weak: np.ndarray
    z: np.ndarray | None
    annotators: Sequence[AnnotatorLikelihood]
    folds: int

    def cross_validate(self, seed: int, deadline: float) -> None:
        """Try each view by cross-validation, blend the trials, and shrink the blend."""
        size = min(SEARCH_ROWS, SEARCH_CELLS // self.weak.shape[1])
        sample, self.sampled = self.table[:size], self.weak[:size]
        axes = features.principal_axes(sample, seed)
        self.space = Space.fit(sample, axes)

        self.given: list[Tensor] | None = None
        if self.z is not None:
            priors = name_prior_by_fold(self.z[:size], self.sampled, self.annotators, self.folds)
            self.given = [prior.offset(self.z[:size]) for prior in priors] if priors else None

        self.trials: list[search.Candidate] = []
        for view in features.views_of(sample, axes, self.space, *self.weak.shape):
            seen = view.transform(sample, self.space)
            for annotator in self.annotators:
                if not self.trials:
                    self.trials = self._try_the_first(view, seen, annotator, deadline)
                elif time.monotonic() < deadline:
                    self.trials += self._try(view, seen, annotator, deadline, self.given)
            self.hurried = time.monotonic() > deadline
            if self.hurried:
                break

        self.blend = search.share_out(self.trials, self.sampled, self.annotators)
        self.held_out = search.blended(self.trials, self.blend)
        self.shrinkage: Shrinkage = fit_shrinkage(
            self.held_out, self.sampled, self.annotators, self.folds, deadline, self.given
        )

    def weights(self, deadline: float) -> dict[str, np.ndarray]:
        """Fit the chosen models to every row, and fold their blend into weights for each base."""
        blend, shrinkage, given = self.blend, self.shrinkage, None
        folded = {"bias": shrinkage.scale * blend.shift + shrinkage.shifts}
        if self.z is not None:
            folded["trust"] = np.zeros(self.weak.shape[1], np.float32)
        if self.z is not None and self.given:
            prior: NamePrior = fit_name_prior(self.z, self.weak, self.annotators)
            given, scale = (
                prior.offset(self.z),
                shrinkage.scale * blend.scale + shrinkage.name_scale,
            )
            folded["trust"] = scale * prior.slopes * self.z.any(axis=0)
            folded["bias"] += scale * prior.biases

        for view, chosen in groupby((t for t in self.trials if t.share), lambda trial: trial.view):
            seen = view.transform(self.table, self.space)
            total = sum(
                t.share
                * fit_linear(seen, self.weak, t.annotator, t.prior_std, t.weights, deadline, given)
                for t in chosen
            )
            weights = shrinkage.scale * blend.scale * np.asarray(total)
            folded[f"on_{view.base}"], bias = view.folded(weights)
            folded["bias"] += bias
            del seen  # before the next is made
        return folded

    def shrunk_held_out(self) -> np.ndarray:
        """Logits like those that new rows will get. The model's own rows get more extreme ones."""
        logits = self.shrinkage.scale * self.held_out.numpy() + self.shrinkage.shifts
        if self.given:
            for fold, out in enumerate(search.held_rows(len(logits), self.folds)):
                logits[out] += self.shrinkage.name_scale * self.given[fold][out].numpy()
        return logits

    def weak_scores(self) -> dict[str, float]:
        """How well the two floors and the search's blend rank the held-out weak labels."""
        assert self.z is not None
        weak, frequencies = self.sampled, np.empty(self.sampled.shape)
        for out in search.held_rows(len(weak), self.folds):
            frequencies[out] = LabelFrequency.logits_of(weak[~out])
        return {
            "label frequency": weak_score(weak, frequencies),
            "names alone": weak_score(weak, self.z[: len(weak)]),
            "the model": weak_score(weak, self.held_out.numpy()),
        }

    def _try_the_first(
        self, view: View, seen: Any, annotator: AnnotatorLikelihood, deadline: float
    ) -> list[search.Candidate]:
        """Names that beat the label frequencies must also help a model that has the features."""
        plain = self._try(view, seen, annotator, deadline, None)
        if not self.given:
            return plain
        named = self._try(view, seen, annotator, deadline, self.given)
        benefit = benefit_of_doubt(self.sampled, annotator.cardinality)
        if min(trial.loss for trial in named) - benefit < min(trial.loss for trial in plain):
            return named
        self.given = None
        return plain

    def _try(
        self, view: View, seen: Any, annotator: AnnotatorLikelihood, deadline: float, given: Any
    ) -> list[search.Candidate]:
        weak, annotators = self.sampled, self.annotators
        return search.try_prior_stds(
            view, seen, weak, annotator, annotators, self.folds, deadline, given
        )
