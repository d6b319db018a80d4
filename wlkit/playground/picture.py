"""The playground's picture. Its fixed parts are drawn once; each frame paints over a copy."""

import io
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from contourpy import contour_generator
from matplotlib import colors, image
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy import ndimage

from wlkit.playground import regions
from wlkit.playground.engine import BoundaryRun
from wlkit.plots import style

WIDTH, HEIGHT, DPI = 1100, 540, 100
EXTENT = (-regions.REACH, regions.REACH, -regions.REACH, regions.REACH)

# One entry for each set of three labels, numbered as in `regions`.
SET_COLOURS = (
    "#BBBBBB", style.ORANGE, style.SKY, style.PINK, style.GREEN, "#8A7A00", "#1B3F8B", style.INK
)  # fmt: skip
SET_MARKERS = ".o^Dsvp*"
SHADES = (255 * (0.55 + 0.45 * colors.to_rgba_array(SET_COLOURS)[:, :3])).astype(np.uint8)
SHADES[0] = 250


class BoundaryPicture:
    """Truth, weak labels and each method's map in a row, over the two learning curves."""

    def __init__(self, run: BoundaryRun) -> None:
        self.run = run
        self.figure = style.Figure((WIDTH / DPI, HEIGHT / DPI), DPI)
        self._canvas = FigureCanvasAgg(self.figure)
        self._moving: list[Artist] = []
        self._data: list[Artist] = []
        self._borders: list[LineCollection] = []
        self._maps: dict[str, Any] = {}
        self._captions: dict[str, Any] = {}
        self._curves: dict[tuple[str, str], tuple[Line2D, PolyCollection]] = {}
        self._targets: dict[str, Line2D] = {}
        self._cursors: list[Line2D] = []
        self._add_panels()
        self._add_chart("accuracy", "test accuracy", 0.06, (0, 1))
        self._add_chart("length", "boundary length", 0.47, (0, 30))
        self._add_method_legend()
        self._canvas.draw()
        self._axes_only = self._canvas.copy_from_bbox(self.figure.bbox)
        self._add_data()

    def switch_to(self, run: BoundaryRun) -> "BoundaryPicture":
        """A picture of another run. It is this one if the layout is the same, which is quicker."""
        old, new = self.run.settings, run.settings
        if (old.methods, old.shape, old.epochs) != (new.methods, new.shape, new.epochs):
            return BoundaryPicture(run)
        self.run = run
        self._add_data()
        return self

    def png(self, frame: int, *, so_far: bool = False, others: Sequence[BoundaryRun] = ()) -> bytes:
        """The picture at one mapped epoch. `so_far` ends the curves there; `others` add spread."""
        self._update(frame, so_far, others)
        self._canvas.restore_region(self._background)
        for artist in self._moving:
            self.figure.draw_artist(artist)
        buffer = io.BytesIO()
        pixels = np.asarray(self._canvas.buffer_rgba())
        image.imsave(buffer, pixels, format="png", pil_kwargs={"compress_level": 1})
        return buffer.getvalue()

    def _update(self, frame: int, so_far: bool, others: Sequence[BoundaryRun]) -> None:
        runs, epochs = [self.run, *others], np.array(self.run.epochs)
        for method, trace in self.run.traces.items():
            answers = trace.map(frame)
            self._maps[method].set_data(_shaded(answers))
            self._captions[method].set_text(
                "diverged: lower the\nlearning rate"
                if answers is None
                else f"accuracy {trace.accuracy[frame]:.3f}\nlength {trace.length[frame]:.1f}"
            )
        for (method, measure), (line, band) in self._curves.items():
            series = [getattr(run.traces[method], measure) for run in runs]
            reached = min(frame + 1 if so_far else len(epochs), *map(len, series))
            x, values = epochs[:reached], np.array([s[:reached] for s in series])
            line.set_data(x, values.mean(axis=0))
            outline = np.r_[np.c_[x, values.min(axis=0)], np.c_[x, values.max(axis=0)][::-1]]
            band.set_verts([outline] if others and reached else [])
        for measure, line in self._targets.items():
            line.set_ydata([np.mean([getattr(r.problem, f"bayes_{measure}") for r in runs])] * 2)
        for cursor in self._cursors:
            cursor.set_xdata([epochs[frame]] * 2)
        spread = f"\n\nlines: mean of {len(runs)} seeds\nbands: their range" if others else ""
        clean = "\nSupervised: clean labels" if "supervised" in self.run.traces else ""
        self._note.set_text(f"epoch {epochs[frame]} of {epochs[-1]}{clean}{spread}")

    def _moves(self, artist: Any) -> Any:
        artist.set_animated(True)
        self._moving.append(artist)
        return artist

    def _add_data(self) -> None:
        """Draw the points and the Bayes boundary, which change with a run but not within it."""
        for artist in self._data:
            artist.remove()
        problem, (truth, *others) = self.run.problem, self._data_panels
        border = _bayes_border(problem.bayes_map)
        for dotted in self._borders:
            dotted.set_segments(border)
        self._data = [
            *_scatter(
                truth, problem.train.X, regions.set_numbers(problem.train.Y.to_numpy()), filled=True
            ),
            _dotted(truth, border, 1.5),
        ]
        for ax, kind in zip(others, self.run.settings.kinds, strict=True):
            seen = regions.set_numbers(problem.weak[kind].to_numpy() != 0)
            silent = f"\n({np.sum(seen == 0)} points have none)" if (seen == 0).any() else ""
            self._data += _scatter(ax, problem.train.X, seen, filled=kind == "present")
            self._data.append(_caption(ax, f"one {kind.upper()} label{silent}"))
        self._canvas.restore_region(self._axes_only)
        for artist in self._data:
            self.figure.draw_artist(artist)
        self._background = self._canvas.copy_from_bbox(self.figure.bbox)

    def _add_panels(self) -> None:
        settings = self.run.settings
        count = 1 + len(settings.kinds) + len(settings.methods)
        gap = 10
        side = min(208, (WIDTH - 40) // count - gap)
        left = (WIDTH + 30 - count * (side + gap)) / 2
        panels = []
        for i in range(count):
            box = (left + i * (side + gap)) / WIDTH, (HEIGHT - 50 - side) / HEIGHT
            ax = self.figure.add_axes((*box, side / WIDTH, side / HEIGHT))
            ax.set(xlim=EXTENT[:2], ylim=EXTENT[2:], xticks=[], yticks=[])
            panels.append(ax)
        truth, *rest = panels
        truth.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1])
        truth.tick_params(labelsize=8, length=2, pad=1)
        truth.set_xlabel("x₁", fontsize=9, labelpad=0)
        truth.set_ylabel("x₂", fontsize=9, labelpad=-2)

        _heading(truth, "The truth")
        self._data_panels = panels[: 1 + len(settings.kinds)]
        for ax in self._data_panels[1:]:
            _heading(ax, "What the learner saw" if side > 170 else "What it saw")
        for ax, method in zip(rest[len(settings.kinds) :], settings.methods, strict=True):
            _heading(ax, style.title_of(method), style.look_of(method).colour)
            shown = ax.imshow(_shaded(None), extent=EXTENT, origin="lower", aspect="auto")
            self._maps[method] = self._moves(shown)
            self._borders.append(self._moves(_dotted(ax, [], 0.8)))
            self._captions[method] = self._moves(_caption(ax, ""))
        self._add_label_legend([1, 2, 4] if settings.shape == "circles" else [1, 2, 4, 3, 5, 6, 7])

    def _add_label_legend(self, sets: list[int]) -> None:
        names = self.run.problem.train.Y.columns
        handles = [
            Line2D([], [], ls="", marker=SET_MARKERS[s], color=SET_COLOURS[s], ms=6) for s in sets
        ]
        words = [" + ".join(n for j, n in enumerate(names) if s >> j & 1) for s in sets]
        self.figure.legend(
            [*handles, Line2D([], [], ls=":", color=style.INK)],
            [*words, "Bayes boundary"],
            loc="upper center",
            ncols=len(sets) + 1,
            frameon=False,
            fontsize=9,
            borderaxespad=0.2,
            handletextpad=0.3,
            columnspacing=1.2,
        )

    def _add_chart(self, measure: str, name: str, left: float, limits: tuple[int, int]) -> None:
        ax = self.figure.add_axes((left, 0.085, 0.35, 0.335))
        style.tidy(ax)
        ax.set(xlim=(0, self.run.settings.epochs), ylim=limits, xlabel="epoch", ylabel=name)
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 10]))
        ax.grid(axis="y", color="#EEEEEE")
        self._targets[measure] = self._moves(ax.axhline(0, color=style.INK, ls=":", lw=1.2))
        self._cursors.append(self._moves(ax.axvline(0, color=style.GREY, lw=0.8)))
        for method in self.run.traces:
            look = style.look_of(method)
            band = PolyCollection([], facecolor=look.colour, alpha=0.18)
            self._moves(ax.add_collection(band, autolim=False))
            (line,) = ax.plot([], [], color=look.colour, ls=look.line, lw=1.7)
            self._curves[method, measure] = self._moves(line), band

    def _add_method_legend(self) -> None:
        names = [style.title_of(method) for method in self.run.traces] + ["Bayes"]
        looks = map(style.look_of, names)
        handles = [Line2D([], [], color=look.colour, ls=look.line, lw=1.7) for look in looks]
        self.figure.legend(handles, names, loc=(0.84, 0.23), frameon=False, fontsize=9)
        self._note = self._moves(self.figure.text(0.845, 0.21, "", fontsize=8.5, va="top"))


def _shaded(answers: np.ndarray | None) -> np.ndarray:
    """A map as pixels, with a dark line wherever the answer changes."""
    if answers is None:
        return np.full((1, 1, 3), 235, dtype=np.uint8)
    pixels = SHADES[answers]
    pixels[1:][answers[1:] != answers[:-1]] = 60
    pixels[:, 1:][answers[:, 1:] != answers[:, :-1]] = 60
    return pixels


def _bayes_border(best: np.ndarray) -> list[np.ndarray]:
    axis, lines = regions.centres(len(best)), []
    # Where each point has one label, the middle one's border is that of the other two.
    for label in (0, 2) if set(np.unique(best)) <= {1, 2, 4} else (0, 1, 2):
        smooth = ndimage.gaussian_filter((best >> label & 1).astype(float), 1)
        lines += cast(list[np.ndarray], contour_generator(axis, axis, smooth).lines(0.5))
    return lines


def _dotted(ax: Axes, lines: list[np.ndarray], width: float) -> Any:
    dotted = LineCollection(lines, colors=style.INK, linewidths=width, linestyles=":", zorder=3)
    return ax.add_collection(dotted, autolim=False)


def _scatter(ax: Axes, points: np.ndarray, sets: np.ndarray, filled: bool) -> list[Line2D]:
    return [
        ax.plot(
            *points[sets == s].T,
            ls="",
            marker=SET_MARKERS[s],
            ms=3.4 if len(points) <= 800 else 2,
            mec=SET_COLOURS[s],
            mfc=SET_COLOURS[s] if filled else "none",
            mew=0.3 if filled else 0.8,
        )[0]
        for s in np.unique(sets)
    ]


def _heading(ax: Axes, text: str, colour: str = style.INK) -> None:
    ax.set_title(text, y=1, fontsize=10, color=colour, fontweight="bold", pad=5)


def _caption(ax: Axes, text: str) -> Any:
    return ax.text(0.5, -0.03, text, transform=ax.transAxes, ha="center", va="top", fontsize=9)
