"""The lessons' diagrams, drawn from the boxes and arrows in diagrams.toml."""

import tomllib
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Patch

from wlkit._util.checks import check_choice
from wlkit.plots import style

DIAGRAMS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
COLUMN, ROW, WIDTH, HEIGHT, LEGEND = 2.65, 0.98, 2.25, 0.6, 0.35  # in inches
KINDS: dict[str, tuple[str, dict[str, Any]]] = {
    "given": ("given", {"fc": "#E8E8E8", "ec": "none"}),
    "hidden": ("hidden from the learner", {"fc": "white", "ec": style.GREY, "ls": "--"}),
    "step": ("a step", {"fc": "white", "ec": style.INK, "lw": 0.8}),
    "learned": ("learned", {"fc": "#D3E8F5", "ec": style.BLUE, "lw": 1.6}),
    "goal": ("the result", {"fc": "#FCEBC4", "ec": style.ORANGE, "lw": 3}),
}


class Diagram(style.Figure):
    """A figure whose text form says what it shows."""

    words = ""

    def __repr__(self) -> str:
        return self.words


def diagram(name: str) -> style.Figure:
    """A lesson's diagram of a method or a proof, such as "nmcb" or "mime"."""
    check_choice("The diagram's name", name, DIAGRAMS)
    rows, arrows = DIAGRAMS[name]["boxes"], DIAGRAMS[name]["arrows"].split()
    width, height = COLUMN * max(map(len, rows)), ROW * len(rows) + LEGEND
    figure = Diagram((width, height), 100)
    FigureCanvasAgg(figure)
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()

    boxes, texts, kinds = {}, {}, set()
    for row, entries in enumerate(rows):
        for column, entry in enumerate(entries):
            if entry:
                key, kind, text = entry.split(" ", 2)
                boxes[key] = _box(ax, (column + 0.5) * COLUMN, (row + 0.5) * ROW, kind, text)
                texts[key] = text.replace("\n", " ")
                kinds.add(kind)
    pairs = [arrow.split(">") for arrow in arrows]
    for start, end in pairs:
        _arrow(ax, boxes[start], boxes[end])
    keys = [Patch(label=word, **look) for kind, (word, look) in KINDS.items() if kind in kinds]
    figure.legend(handles=keys, loc="lower center", ncols=5, frameon=False, fontsize=9)
    figure.words = "A diagram.\n" + "\n".join(f"[{texts[a]}] → [{texts[b]}]" for a, b in pairs)
    return figure


def _box(ax: Axes, x: float, y: float, kind: str, text: str) -> FancyBboxPatch:
    corner, shape = (x - WIDTH / 2, y - HEIGHT / 2), "round, pad=0, rounding_size=0.08"
    box = FancyBboxPatch(corner, WIDTH, HEIGHT, boxstyle=shape, zorder=2, **KINDS[kind][1])
    ax.add_patch(box)
    ax.text(x, y, text, ha="center", va="center", fontsize=10.5, color=style.INK, parse_math=False)
    return box


def _arrow(ax: Axes, start: FancyBboxPatch, end: FancyBboxPatch) -> None:
    a, b = ((box.get_x() + WIDTH / 2, box.get_y() + HEIGHT / 2) for box in (start, end))
    look: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 14, "color": style.INK}
    ax.add_patch(FancyArrowPatch(a, b, patchA=start, patchB=end, zorder=3, **look))
