import numpy as np
import pytest

import wlkit
from wlkit import widgets
from wlkit.experiments.gradients import single_positive_gradients


def promotion_explorer():
    model = wlkit.MIME(epochs=3, code_size=4, batch_size=64, lr=0.01)
    data = wlkit.datasets.digits(600)
    return widgets.promotion_explorer(
        wlkit.experiments.promotion_study(model, data, [0.3, 0.5, None], [0])
    )


EXPLORERS = {name: getattr(widgets, name) for name in widgets.__all__ if name.endswith("explorer")}
EXPLORERS["promotion_explorer"] = promotion_explorer


@pytest.mark.parametrize("name", EXPLORERS)
def test_both_ends_of_every_control_draw_different_pictures(name):
    explorer = EXPLORERS[name]()
    for key, control in explorer.controls.items():
        start, pictures = control.value, set()
        stops = [
            o[1] if isinstance(o, tuple) else o for o in getattr(control, "options", (False, True))
        ]
        for stop in (stops[0], stops[-1]):
            control.value = stop
            pictures.add(bytes(explorer.picture.value))
            assert "color: inherit" in explorer.status.value or not explorer.status.value
        control.value = start
        assert len(pictures) == 2, key


def test_no_axis_loses_its_name_at_the_smallest_beta():
    explorer = widgets.code_explorer()
    explorer.controls["beta"].index = 0
    for label in range(10):
        explorer.controls["label"].index = label
        (figure := explorer.figure()).draw_without_rendering()
        assert figure.axes[0].yaxis.label.get_window_extent().x0 >= 0


def test_the_gradients_are_those_worked_by_hand():
    slopes = single_positive_gradients(5, 0.2).set_index("method")
    p = 1 / (1 + np.exp(-slopes.loc["AN", "logit"].to_numpy()))
    expected = {"AN": (p - 1, p), "AN-LS": (p - 0.8, p - 0.2), "WAN": (p - 1, p / 4)}
    for name, pair in expected.items():
        assert np.allclose(slopes.loc[name, ["observed", "unknown"]].T, pair)
