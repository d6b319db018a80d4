"""The exercises of lessons 12 to 15: the annotator, images, one's own data and real tags."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from wlkit.course.exercise import Exercise, calls, differentiates, learned

_QUERIES = [[1.0, -0.5, 0.2, 2.0], [0.3, 1.5, -1.0, 0.0]]
_PLACES = [[0.5, 1.0, -0.2, 0.1], [2.0, -1.0, 0.4, 1.2], [-0.7, 0.3, 1.1, -2.0]]
_GIVEN = np.array([[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1], [1, 0, 0]])
_PSEUDO = np.array([[1, 1, 0], [1, 1, 1], [1, 1, 0], [0, 0, 1], [1, 0, 1]])
_TRUTH = np.array([[1, 1, 1], [1, 1, 0], [1, 0, 1], [1, 1, 1], [1, 1, 1]])


def _attend(queries: Tensor, places: Tensor, over: int = 1, scaled: bool = True) -> Tensor:
    scale = math.sqrt(places.shape[1]) if scaled else 1
    return (queries @ places.T / scale).softmax(over) @ places


def _likelihood(log_weights: Tensor, tags: Tensor) -> Tensor:
    return -(tags * log_weights.log_softmax(1)).sum(1).mean()


def _interval(values: np.ndarray, z: float = 1.96, ddof: int = 1, power: float = 0.5) -> tuple:
    half = z * values.std(ddof=ddof) / len(values) ** power
    return values.mean() - half, values.mean() + half


def _f1(truth: np.ndarray, answers: np.ndarray, axis: int | None = 0) -> float:
    return np.mean(2 * (truth * answers).sum(axis) / (truth + answers).sum(axis))


EXERCISES = {
    "mention_rate": Exercise(
        calls((_GIVEN, _TRUTH[1:])),
        lambda tags, audit: tags.mean(axis=0) / audit.mean(axis=0),
        {
            "The two have different numbers of rows. Compare shares, not counts.": (
                lambda tags, audit: tags.sum(axis=0) / audit.sum(axis=0)
            ),
            "That is 1 / c. Divide the share that is tagged by the share that is true.": (
                lambda tags, audit: audit.mean(axis=0) / tags.mean(axis=0)
            ),
            "That is one rate for all the labels. Average over the rows alone, with axis=0.": (
                lambda tags, audit: tags.mean() / audit.mean()
            ),
        },
        "For each column, divide its mean in `tags` by its mean in `audit`.",
        same_job=("mention_rates",),
    ),
    "macro_f1": Exercise(
        calls((_TRUTH, _PSEUDO)),
        _f1,
        {
            "That is micro F1. Work out each label's own F1 first, and then take their mean.": (
                lambda truth, answers: _f1(truth, answers, axis=None)
            ),
            "That is the mean over rows. Sum down each label's column, with axis=0.": (
                lambda truth, answers: _f1(truth, answers, axis=1)
            ),
            "The right yeses count twice, so that a perfect answer gets 1.": (
                lambda truth, answers: _f1(truth, answers) / 2
            ),
        },
        "For each label take 2 × right yeses / (yeses + true rows). Then average the labels.",
        same_job=("f1", "f1_by_label"),
    ),
    "absent_likelihood": Exercise(
        differentiates((learned(_PLACES), torch.eye(4)[[2, 0, 3]])),
        lambda logits, absent: _likelihood(F.logsigmoid(-logits), absent),
        {
            "That is the loss for a present label. An absent one goes with 1 - p.": (
                lambda logits, absent: _likelihood(F.logsigmoid(logits), absent)
            ),
            "That is a softmax of minus the logits. Take it of log(1 - p).": (
                lambda logits, absent: _likelihood(-logits, absent)
            ),
            "Divide 1 - p by its sum over the labels, or calling them all absent costs nothing.": (
                lambda logits, absent: -(absent * F.logsigmoid(-logits)).sum(1).mean()
            ),
            "Sum over the labels, and average only over the batch.": (
                lambda logits, absent: _likelihood(F.logsigmoid(-logits), absent) / 4
            ),
        },
        "Take log(1 - p), apply log_softmax over the labels, pick the absent one, and negate.",
        same_job=("chosen_labels",),
    ),
    "tag_chances": Exercise(
        calls((_TRUTH[:3], np.array([0.5, 0.3, 0.2]))),
        lambda sets, chances: chances @ (sets / sets.sum(1, keepdims=True)),
        {
            "That is the probability that each label is true. Only one label of a set is named.": (
                lambda sets, chances: chances @ sets
            ),
            "That is the lesson's approximation. Divide each set by its own size, then average.": (
                lambda sets, chances: chances @ sets / (chances @ sets).sum()
            ),
        },
        "A set of m labels gives each of them 1/m. Weigh the sets by their probabilities.",
        same_job=("choice_chances",),
    ),
    "interval": Exercise(
        calls((np.array([1.0, 2, 1, 3, 1, 2]),)),
        _interval,
        {
            "Use the sample standard deviation, which divides by n - 1: std(ddof=1).": (
                lambda values: _interval(values, ddof=0)
            ),
            "That is the range of single values. Their mean varies less, by the root of n.": (
                lambda values: _interval(values, power=0)
            ),
            "That is one standard error, which covers only 68%.": (
                lambda values: _interval(values, z=1)
            ),
        },
        "Return the low end first: (mean - half, mean + half), where half is 1.96 × s / √n.",
    ),
    "share_right": Exercise(
        calls((_PSEUDO, _GIVEN, _TRUTH)),
        lambda pseudo, given, truth: truth[pseudo > given].mean(),
        {
            "That counts the given labels too, which are right by construction.": (
                lambda pseudo, given, truth: truth[pseudo == 1].mean()
            ),
            "That is the recall: the share of the hidden labels that were found.": (
                lambda pseudo, given, truth: pseudo[truth > given].mean()
            ),
            "That is the accuracy over all entries. Look only at the promoted ones.": (
                lambda pseudo, given, truth: (pseudo == truth).mean()
            ),
        },
        "A promoted entry is 1 in `pseudo` and 0 in `given`. Average `truth` over those.",
    ),
    "attend": Exercise(
        differentiates((learned(_QUERIES), learned(_PLACES))),
        _attend,
        {
            "Divide the dot products by the square root of the width.": (
                lambda queries, places: _attend(queries, places, scaled=False)
            ),
            "Each label's weights must sum to 1 over the places; yours sum over the labels.": (
                lambda queries, places: _attend(queries, places, over=0)
            ),
            "Those are the weights. Use them to average the places' features.": (
                lambda queries, places: (queries @ places.T / 2).softmax(1)
            ),
        },
        "Take queries @ places.T, scale it, softmax over the places, and multiply by places.",
    ),
}
