"""Opening the playground."""

from typing import Any

from wlkit._util.checks import check_choice, check_number
from wlkit.experiments.boundaries.settings import PRESETS
from wlkit.widgets.panel import working
from wlkit.widgets.playground.base import Playground
from wlkit.widgets.playground.canvas import CanvasPlayground
from wlkit.widgets.playground.session import ANSWERS, Session

VIEWS = {"canvas": CanvasPlayground, "picture": Playground}


def boundary_playground(
    preset: str = "paper",
    *,
    methods: Any = None,
    data: Any = None,
    view: str = "canvas",
    show: str = ANSWERS,
    epoch: int | None = None,
    repeats: int = 1,
    stop_at: int | None = None,
    **settings: Any,
) -> Playground:
    """Train two to four methods side by side on points in a plane, with sliders.

    Parameters
    ----------
    preset : "paper", "memorisation", "repair", "failure", "promotion", "runaway" or "neglect".
    methods : keys of `wlkit.METHODS` or estimators, as a list or as a dict by name. An estimator
        keeps the settings that you gave it, and takes the others from the sliders.
    data : a `Dataset`, or `(X, Y)`, with two features and true labels.
    view : "canvas", or "picture" for a static image with no controls.
    show : "the answers", "probability of LABEL", or "where A and B disagree".
    epoch : the epoch to show, or the nearest that was mapped. By default the last.
    repeats : the number of seeds behind the curves.
    stop_at : the epoch at which to pause, as the button Stop does.
    settings : changes to the preset: `shape` ("circles", "discs" or "blank"), `points`,
        `test_points`, `noise`, `seed`, `painted`, `optimizer`, `lr`, `weight_decay`, `width`,
        `epochs`, the decision `rule`, and any method's own, written as `nmcb__beta=5` or
        `mime__promotion_threshold=0.6`. The annotator has two: `bias` is how much it neglects
        the first label, from 0 to 1, and `mistakes` is the share of its tags that are wrong.

    The first run is finished when this returns. The result's `code` is a line of Python that gives
    its current picture, `table()` gives the numbers behind its curves, and `save(path)` writes a
    .png, .svg, .pdf or .html file. docs/playground.md has more.
    """
    check_choice("preset", preset, PRESETS)
    check_choice("view", view, VIEWS)
    check_number("repeats", repeats, at_least=1, at_most=20, whole=True)
    if epoch is not None:
        check_number("epoch", epoch, at_least=1)
    if stop_at is not None:
        check_number("stop_at", stop_at, at_least=1, whole=True)
    session = Session(PRESETS[preset].changed(methods=methods, data=data, **settings))
    check_choice("show", show, session.shows)
    session.show, session.epoch, session.seeds = show, epoch, repeats
    with working() as say:
        try:
            while session.running:
                say(session.status())
                session.work(0.5, stop_at)
        except KeyboardInterrupt:
            session.stopped = True
    return VIEWS[view](session)
