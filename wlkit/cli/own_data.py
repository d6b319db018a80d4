"""`wlkit audit`, `fit`, `calibrate` and `predict`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import wlkit
from wlkit._util.checks import check_number, first_few
from wlkit._util.files import check_replaceable
from wlkit.cli import files
from wlkit.cli.files import check_is_untouched, is_a_model, note_as_written
from wlkit.datasets.reading import existing
from wlkit.datasets.tables.cell_text import fold
from wlkit.datasets.tables.descriptions import read_descriptions
from wlkit.datasets.tables.tags import SEPARATORS
from wlkit.review.sheets import ANSWER, NO_LABEL, draw_audit, drawn_rows, read_audit, write_csv

PREDICTED = "predicted labels"
PREDICTIONS, MISSING = "a table of predictions", "a list of missing tags"


def audit(table: str, out: str, size: int, seed: int, kind: list[str], **reading: Any) -> None:
    files.check_outputs([out], [], are_tables=True)
    X, weak = files.read_tagged(table, kind, reading)
    draw_audit(X, out, size, seed)
    print(
        f"{size} random rows are in {out}. Under {ANSWER!r}, type every label that is true of "
        f"the row, or {NO_LABEL!r}.\nThe labels are {first_few(weak.columns.tolist(), 100)}.\n"
        f"Give `wlkit fit` the option --leave-out {out}, and then run `wlkit calibrate`."
    )


def fit(
    table: str,
    out: str,
    cardinality: float | None,
    time_budget: float | None,
    seed: int,
    kind: list[str],
    backbone: str | None,
    leave_out: str | None,
    descriptions: str | None,
    no_names: bool,
    usually_present: list[str] | None,
    **reading: Any,
) -> None:
    if descriptions is not None and (no_names or backbone is None):
        raise ValueError("--descriptions needs a --backbone to read them, and no --no-names.")
    files.check_outputs([out], [table, leave_out, descriptions])
    X, weak = files.read_tagged(table, kind, reading)
    check_replaceable(out, "a wlkit model", is_a_model)
    files.check_not_inputs([out], files.images_in(X))
    remembered = {key: reading[key] for key in (*files.TAG_OPTIONS, "id", "encoding")}
    remembered |= getattr(X, "attrs", {})
    if leave_out is not None:
        remembered["left_out"] = drawn_rows(leave_out, X).tolist()
        remembered["left_out_ids"] = _hashed_ids(weak, remembered["left_out"])
        kept = np.delete(np.arange(len(X)), remembered["left_out"])
        if not len(kept):
            raise ValueError(f"{leave_out} has every row of the table. Draw a smaller audit.")
        print(f"The {len(X) - len(kept)} rows of {leave_out} are left out.")
        X, weak = files.take(X, kept), weak.iloc[kept]
    print(wlkit.review.report(X, weak), end="\n\n", flush=True)

    model = wlkit.AutoLearner(
        cardinality=cardinality, time_budget=time_budget, random_state=seed, backbone=backbone
    )
    labels = {fold(name): name for name in weak}
    model.usually_present = [labels.get(fold(name), name) for name in usually_present or ()]
    if no_names:
        model.set_params(descriptions=False)
    elif descriptions is not None:
        words = read_descriptions(descriptions, weak.columns.tolist(), reading["encoding"])
        model.set_params(descriptions=words)
    model.fit(X, weak)
    model.read_with_ = remembered
    model.save(out)
    print(f"{model.explain()}\n\nThe model is in {out}")


def calibrate(
    model: str,
    table: str,
    sheet_path: str,
    out: str,
    unseen: bool,
    backbone: str | None,
    **reading: Any,
) -> None:
    files.check_outputs([out], [existing(path) for path in (model, table, sheet_path)])
    check_replaceable(out, "a wlkit model", is_a_model)
    fitted = files.open_model(model, backbone)
    first = getattr(fitted, "read_with_", {})
    X, untagged = files.read_for(fitted, table, False, reading)
    files.check_not_inputs([out], files.images_in(X))
    drawn = drawn_rows(sheet_path, X)
    if "left_out_ids" in first:
        was_left_out = set(_hashed_ids(untagged, drawn)) <= set(first["left_out_ids"])
    else:  # a model of format 1 or 2 has only their positions
        was_left_out = set(drawn) <= set(first.get("left_out", ()))
    Y = read_audit(sheet_path, fitted.label_names_, first.get("tag_separators") or SEPARATORS, X)
    if not (was_left_out or unseen):
        raise ValueError(
            "The model may have been trained on the audited rows, and would then look better than "
            f"it is. Fit it again with --leave-out {sheet_path}. If it never saw them, give "
            "--unseen."
        )
    calibrated = wlkit.calibrate(fitted, files.take(X, Y.index.to_numpy()), Y)
    calibrated.save(out)

    if was_left_out:  # so this is the table that it was fitted on, with its tags
        from wlkit.review.reports import mention_rates

        _, weak = files.read_for(fitted, table, True, reading)
        print(mention_rates(weak, Y).round(2).to_string(na_rep="-"), end="\n\n")
    print("Its quality, with 95% intervals, on audited rows that the calibration had not seen:")
    print(calibrated.quality_.round(3).to_string(), end="\n\n")
    print(f"{calibrated.assumption()}\nThe calibrated model is in {out}")


def _hashed_ids(weak: pd.DataFrame, rows: Any) -> list[int]:
    from wlkit.auto.table_encoder import hashed

    return [hashed(str(name)) for name in weak.index[rows]]


def predict(
    model: str,
    table: str,
    out: str,
    missing: str | None,
    per_label: int | None,
    threshold: float | None,
    top: int | None,
    backbone: str | None,
    **reading: Any,
) -> None:
    outputs = [path for path in (out, missing) if path is not None]
    files.check_outputs(outputs, [existing(model), existing(table)], are_tables=True)
    check_is_untouched(out, PREDICTIONS)
    if missing:
        check_is_untouched(missing, MISSING)
    if threshold is not None:
        check_number("--threshold", threshold, above=0, below=1)
    if top is not None:
        check_number("--top", top, at_least=1)
    if per_label is not None:
        check_number("--per-label", per_label, at_least=1)
        if not missing:
            raise ValueError("--per-label is for the list of missing tags. Give --missing too.")
    fitted = files.open_model(model, backbone)
    X, weak = files.read_for(fitted, table, bool(missing), reading)
    files.check_not_inputs(outputs, files.images_in(X))

    from wlkit.training import decisions

    logits = fitted.decision_function(X)
    names = np.array(list(map(str, fitted.label_names_)))
    if threshold is not None:
        yes = decisions.above_probability(logits, threshold)
    elif top is not None:
        yes = decisions.top(logits, top)
    else:
        yes = fitted.decide(logits) == 1
        if hasattr(fitted, "assumption"):
            print(fitted.assumption())
    result = pd.DataFrame(expit(logits.astype(float)).round(4), weak.index, names)
    answers = []
    for scores, chosen in zip(logits, yes, strict=True):
        best_first = np.argsort(-scores[chosen], kind="stable")
        answers.append("; ".join(names[chosen][best_first]))
    result.insert(0, PREDICTED, answers, allow_duplicates=True)
    write_csv(result, out)
    note_as_written(out, PREDICTIONS)
    print(f"The predictions for {len(result):,} rows are in {out}")
    if missing:
        count = per_label or max(100, len(weak))
        found = wlkit.review.missing_tags(fitted, X, weak, count, per_label=bool(per_label))
        write_csv(found.round(4), missing)
        note_as_written(missing, MISSING)
        print(
            f"The tags that are probably missing are in {missing}. Its scores only rank them, and "
            "are not the probability that a tag is right."
        )
