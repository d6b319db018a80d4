"""A session as a Matplotlib figure: for exports, for a reopened notebook, and for view="picture".

The figure is a grid of equal cells, each complete in itself, so that it can be cut up and stacked.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator
from scipy.special import expit

from wlkit.experiments.boundaries import regions
from wlkit.plots import label_sets, style
from wlkit.plots.label_sets import as_text, wrapped
from wlkit.widgets.playground import sharing
from wlkit.widgets.playground.session import Session

Cues = dict[str, Any]

CELL_WIDTH, CELL_HEIGHT, SIDE, FOOT = 250, 310, 200, 44  # in pixels
EXTENT = (-regions.REACH, regions.REACH, -regions.REACH, regions.REACH)
PROBABILITY = LinearSegmentedColormap.from_list("p", ["#CDB08A", "#F7F7F7", "#8F7BC9"])
TRUE: Cues = {"marker": "o", "ls": "", "mfc": "none", "mec": style.INK, "ms": 5, "mew": 0.7}
FALSE: Cues = {"marker": "x", "ls": "", "mec": "#CC0000", "ms": 5, "mew": 1.1}
DOTTED: Cues = {"ls": ":", "color": style.INK, "lw": 1.2}


def picture(session: Session) -> style.Figure:
    return _Picture(session).figure


class _Picture:
    """The data and the legend, over the methods' maps, with the curves down the right."""

    def __init__(self, session: Session) -> None:
        self.session, self.problem, settings = session, session.run.problem, session.settings
        self.keys, self.show = self.problem.keys, session.shows[session.show]
        self.maps = {
            method: trace.map(frame, settings.rule)
            for method, trace in session.run.traces.items()
            if (frame := session.frame(method))
        }
        last = max(len(settings.kinds) + 2, len(settings.methods))
        self.size = (last + 1) * CELL_WIDTH, 2 * CELL_HEIGHT + FOOT
        self.figure = style.Figure((self.size[0] / 100, self.size[1] / 100), 100)
        self._truth(self._cell(0, 0))
        for column, kind in enumerate(settings.kinds, start=1):
            self._seen(self._cell(0, column), kind)
        for column, method in enumerate(settings.methods):
            self._method(self._cell(1, column), method, session.looks[column])
        self._legend(self._cell(0, len(settings.kinds) + 1, (8, 8, 234, 290)))
        self._curves(self._cell(0, last, (52, 66, 186, SIDE)), 0, self.problem.measure)
        self._curves(self._cell(1, last, (52, 66, 186, SIDE)), 1, "boundary length")
        line = wrapped(sharing.line(session), self.size[0] // 7, 2)
        self.figure.text(0.01, 0.015, line, family="monospace", size=8, va="bottom")

    def _cell(self, row: int, column: int, box: tuple[int, ...] = (44, 86, SIDE, SIDE)) -> Axes:
        """`box` is the axes' left, bottom, width and height within the cell."""
        left, top, (width, height) = column * CELL_WIDTH, row * CELL_HEIGHT, self.size
        x, y = left + box[0], height - top - CELL_HEIGHT + box[1]
        return self.figure.add_axes((x / width, y / height, box[2] / width, box[3] / height))

    def _plane(self, ax: Axes, title: str, caption: str, colour: str = style.INK) -> None:
        ax.set(xlim=EXTENT[:2], ylim=EXTENT[2:], xticks=[], yticks=[])
        ax.set_title(as_text(title, 26), y=1, size=10, color=colour, weight="bold", pad=5)
        ax.text(0.5, -0.03, caption, transform=ax.transAxes, ha="center", va="top", size=8.5)

    def _points(self, ax: Axes, sets: np.ndarray, scale: float, filled: bool = True) -> None:
        size = scale * (3.4 if len(sets) <= 800 else 2)
        label_sets.draw_points(ax, self.keys, self.problem.train.X, sets, size, filled)

    def _bayes(self, ax: Axes) -> None:
        if self.problem.bayes:
            lines = LineCollection(self.problem.bayes.borders, zorder=3, **DOTTED)
            ax.add_collection(lines, autolim=False)

    def _truth(self, ax: Axes) -> None:
        self._plane(ax, "The truth", "")
        self._points(ax, self.problem.true_sets, 1)
        self._bayes(ax)
        for j, axis in enumerate((ax.xaxis, ax.yaxis)):
            values = self.problem.middle[j] + self.problem.unit[j] * np.array([-1, 1])
            digits = next((n for n in range(3, 17) if len({f"{v:.{n}g}" for v in values}) == 2), 3)
            digits = max(digits, len(f"{abs(values).max():.0f}") if abs(values).max() < 1e6 else 0)
            axis.set_ticks([-1, 1], [f"{v:.{digits}g}" for v in values], rotation=90 * j)
            axis.set_label_text(as_text(self.problem.features[j], 30), size=9)
        ax.tick_params(labelsize=8, length=2, pad=1)
        for label in ax.get_yticklabels():
            label.set_verticalalignment("center")

    def _seen(self, ax: Axes, kind: str) -> None:
        sets = self.problem.seen_sets(kind)
        self._plane(ax, f"Seen: one {kind} label", self.problem.describe_tags(kind))
        self._points(ax, sets, 1, filled=kind == "present")

    def _method(self, ax: Axes, method: str, look: style.Look) -> None:
        session, frame, lines = self.session, self.session.frame(method), []
        if frame:
            marks = session.run.traces[method].marks(frame, session.settings.rule)
            lines += [f"accuracy {marks.accuracy:.3f}, length {marks.length:.1f}"]
            lines += [f"predicts: {session.rule(method)}"]
            ax.imshow(self._pixels(method), extent=EXTENT, origin="lower", aspect="auto")
            self._points(ax, self.problem.true_sets, 0.5)
            self._bayes(ax)
            if frame.promoted is not None:
                false = frame.promoted & ~self.problem.true_sets
                ax.plot(*self.problem.train.X[(frame.promoted > 0) & (false == 0)].T, **TRUE)
                ax.plot(*self.problem.train.X[false > 0].T, **FALSE)
                total, wrong = (
                    sum(map(int.bit_count, s.tolist())) for s in (frame.promoted, false)
                )
                lines += [f"promoted: {total - wrong} true, {wrong} false"]
                share = session.run.traces[method].wrong_pseudo_labels(frame)
                lines += [f"wrong pseudo-labels: {share:.1%}"]
            lines += [wrapped(session.remark(method), 36, 2)]
        else:
            why = wrapped(session.remark(method) or "Not trained yet.", 28, 11)
            ax.text(0, 0, why, ha="center", va="center", size=9)
        self._plane(ax, session.settings.title(method), "\n".join(lines), look.colour)

    def _pixels(self, method: str) -> np.ndarray:
        frame = self.session.frame(method)
        if frame and self.show.label is not None:
            chances = expit(regions.refine(frame.grid)[:, self.show.label])
            return PROBABILITY(chances.reshape(regions.FINE, regions.FINE), bytes=True)
        pixels = label_sets.region_pixels(self.keys, self.maps[method])
        pair = [self.session.settings.methods[i] for i in self.show.pair or ()]
        if method in pair and all(each in self.maps for each in pair):
            pixels[self.maps[pair[0]] == self.maps[pair[1]]] = 1
        return (255 * pixels).astype(np.uint8)

    def _legend(self, ax: Axes) -> None:
        session, problem = self.session, self.problem
        used = [problem.true_sets, *map(problem.seen_sets, session.settings.kinds)]
        entries: list[tuple[str, Cues]] = [
            (key.words, {"marker": key.marker, "ls": "", "color": key.colour})
            for key in label_sets.keys_in(self.keys, [*used, *self.maps.values()])
        ]
        if "absent" in session.settings.kinds:
            entries += [("hollow: known to be absent", TRUE | {"marker": "s", "mec": style.GREY})]
        if problem.bayes:
            entries += [("the Bayes rule", DOTTED)]
        if any(f and f.promoted is not None for f in map(session.frame, session.run.traces)):
            entries += [("promoted, and true", TRUE), ("promoted, and false", FALSE)]
        square = {"marker": "s", "ls": "", "ms": 9, "mec": style.GREY}
        if self.show.label is not None:
            name = problem.labels[self.show.label]
            entries += [
                (f"p = {p:g} for {name}", square | {"mfc": PROBABILITY(p)}) for p in (0.0, 0.5, 1.0)
            ]
        if self.show.pair:
            entries += [("the two agree", square | {"mfc": "white"})]
        for method, look in zip(session.settings.methods, session.looks, strict=True):
            entries += [(session.settings.title(method), {"color": look.colour, "ls": look.line})]

        columns = 1 if len(entries) <= 21 else 2
        rows = max(14, int(np.ceil(len(entries) / columns)))
        for i, (words, cues) in enumerate(entries):
            x, y = i // rows / columns, i % rows
            ax.plot(
                [x + 0.05] if "marker" in cues else [x, x + 0.1],
                [y] * (2 - ("marker" in cues)),
                **cues,
            )
            ax.text(x + 0.12, y, as_text(words, 30 // columns), va="center", size=9.5 - columns)
        ax.set(xlim=(-0.02, 1), ylim=(rows - 0.4, -0.6))
        ax.set_axis_off()

    def _curves(self, ax: Axes, measure: int, name: str) -> None:
        session, epochs = self.session, self.session.run.epochs
        for method, look in zip(session.settings.methods, session.looks, strict=True):
            mean, least, most = session.bands(method)[:, :, measure]
            ax.plot(epochs[: len(mean)], mean, color=look.colour, ls=look.line, lw=1.7)
            ax.fill_between(epochs[: len(mean)], least, most, color=look.colour, alpha=0.18, lw=0)
        if best := session.best():
            ax.axhline(best[measure], **DOTTED)
        ax.axvline(epochs[session.index], color=style.GREY, lw=0.8)
        style.tidy(ax)
        ax.set(xlim=(0, epochs[-1]), ylim=(0, max(20, ax.get_ylim()[1]) if measure else 1))
        ax.xaxis.set_major_locator(MaxNLocator(2, integer=True))
        ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2.5, 5, 10]))
        ax.set_title(name, y=1, size=10)
        seeds = len(session.counted_runs)
        spread = f"\nmean and range of {seeds} seeds" if seeds > 1 else ""
        ax.set_xlabel(f"epoch (the maps show {epochs[session.index]}){spread}", size=9)
