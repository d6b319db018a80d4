"""Small models and the weak labels that each can use."""

import wlkit
from wlkit import labels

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
