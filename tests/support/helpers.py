"""Small models and the weak labels that each can use."""

import random
import traceback
from pathlib import Path

import pandas as pd

import wlkit
from wlkit import labels

ROOT = Path(__file__).parents[2]
SAMPLES, SUPPORT = ROOT / "tests" / "samples", Path(__file__).parent
EVERY = list(wlkit.METHODS)
GRADIENT = [key for key, cls in wlkit.METHODS.items() if issubclass(cls, wlkit.Learner)]


def small(key, **changes):
    model = wlkit.METHODS[key]()
    wanted = {"epochs": 4, "batch_size": 64, "random_state": 0, "progress": False, "code_size": 4}
    wanted = {name: value for name, value in wanted.items() if name in model.get_params()}
    extra = {"pard": {"helper_hidden": (16,)}, "epr": {"cardinality": 1.75}}
    wanted |= extra.get("epr" if key == "role" else key, {})
    return model.set_params(**wanted | changes)


def weak_for(key, Y):
    if key == "supervised":
        return labels.full(Y)
    absent = wlkit.METHODS[key].learns_from == (labels.ABSENT,)
    return (labels.complementary if absent else labels.single_positive)(Y, random_state=0)


def fill_audit(path, truth):
    """Play the auditor, who types each drawn row's true labels."""
    sheet = pd.read_csv(path)
    drawn = truth.to_numpy()[sheet["audit position"]]
    sheet["all true labels"] = ["; ".join(truth.columns[row == 1]) for row in drawn]
    sheet.to_csv(path, index=False)


def opened_by(line, names=()):
    """The playground that its line of Python opens."""
    names, (imports, _, call) = dict(names), line.partition("; ")
    exec(imports, names)
    return eval(call, names)


def damaged(content, count):
    """Seeded copies of a file with a few bytes changed, added, dropped or repeated."""
    rng, odd = random.Random(0), [*b",;\t\n\r\"'{}%?:-.0e9 \0\xff\xe9"]
    for _ in range(count):
        copy = bytearray(content)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(copy) + 1)
            end = start + rng.choice([0, 1, 1, 1, 5, 30, len(copy)])
            copy[start:end] = rng.choice([[], [rng.choice(odd)], copy[start:end] * 2])
        yield bytes(copy)


def assert_ours(error, path):
    """The error names the file, and began at one of wlkit's own `raise` statements."""
    origin = traceback.extract_tb(error.__context__.__traceback__)[-1]
    assert str(error).startswith(f"{path}: ") and origin.line.startswith("raise "), error
    assert Path(origin.filename).is_relative_to(Path(wlkit.__file__).parent), error
