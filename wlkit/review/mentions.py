"""Whether the tags, or a model's answers, leave true labels out."""

from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import check_same_columns, column_names
from wlkit.labels.encoding import PRESENT, as_truth
from wlkit.training.pipelines import method_in

FAR_FEWER = 0.8  # as a share of the cardinality


def mention_rates(weak: pd.DataFrame, Y: Any) -> pd.DataFrame:
    """Each label's share of the tagged rows and of the audited rows, and the ratio of the two."""
    truth = as_truth(Y, "audit")
    if column_names(Y) and weak.columns.tolist() != list(range(weak.shape[1])):
        check_same_columns("audit", Y.columns, weak.columns.tolist())
    if truth.shape[1] != weak.shape[1]:
        raise ValueError(
            f"audit has {truth.shape[1]} columns but weak has {weak.shape[1]}. Give both the same "
            "labels."
        )
    tags = weak.to_numpy()
    tagged = np.sum(tags == PRESENT, axis=0) / max(1, tags.any(axis=1).sum())
    rates = pd.DataFrame({"mention rate": tagged, "audited rate": truth.mean(axis=0)}, weak.columns)
    shown = rates["audited rate"].where(rates["audited rate"] > 0)
    return rates.assign(**{"mentioned when true": (tagged / shown).clip(upper=1)})


def too_few_answers(model: Any, answers: np.ndarray) -> str:
    """A warning if `answers` hold far fewer labels than the model was told of, or else nothing."""
    told = getattr(method_in(model), "cardinality", None)
    given = answers.sum() / len(answers)
    if told is None or given >= FAR_FEWER * told:
        return ""
    return (
        f"The answers hold {given:.2f} labels a row, but the cardinality is {told:.3g}. Labels "
        "that are uncertain, or seldom mentioned, are being left out. Calibrate on an audit, or "
        "lower decision_threshold."
    )
