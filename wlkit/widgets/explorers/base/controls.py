"""Controls, and values that are computed beforehand for each of their positions.

radius = Control("radius", [1, 2, 3], start=2)
area = vary(lambda r: math.pi * r**2, radius)
"""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

Positions = Mapping["Control", int]


class Varying:
    """A value for each combination of some controls' positions. The last control varies fastest."""

    def __init__(self, controls: tuple["Control", ...], values: Iterable[Any]) -> None:
        self.controls, self.values = controls, list(values)

    def at(self, positions: Positions) -> Any:
        index = 0
        for control in self.controls:
            index = index * len(control.values) + positions[control]
        return self.values[index]

    def __getitem__(self, key: Any) -> "Varying":
        """The same item, such as a column, of each value."""
        return Varying(self.controls, (value[key] for value in self.values))

    def item(self, index: "Varying") -> "Slice":
        """One item of a list. The page picks it, so that it need not be sent twice."""
        return Slice(self, index, vary(lambda i: i + 1, index))

    def items(self, start: "Varying | int", stop: "Varying | int") -> "Slice":
        return Slice(self, start, stop)


@dataclass(frozen=True)
class Slice:
    whole: Varying
    start: Varying | int
    stop: Varying | int


class Control(Varying):
    """A "slider", a row of buttons for a "choice", or a "button" that goes to the next value.

    `words` are shown for the values. By default those are numbers.
    """

    def __init__(
        self,
        name: str,
        values: Iterable[Any],
        start: Any,
        words: Iterable[str] | None = None,
        kind: str = "slider",
    ) -> None:
        super().__init__((self,), values)
        self.name, self.kind = name, kind
        self.words = list(words or (f"{value:g}" for value in self.values))
        self.start = self.values.index(start)

    @property
    def position(self) -> Varying:
        return Varying((self,), range(len(self.values)))


def vary(function: Callable[..., Any], *arguments: Varying) -> Varying:
    """Call `function` for every combination of the controls that its arguments depend on."""
    controls = tuple(dict.fromkeys(c for argument in arguments for c in argument.controls))
    values = []
    for combination in itertools.product(*(range(len(c.values)) for c in controls)):
        positions = dict(zip(controls, combination, strict=True))
        values.append(function(*(argument.at(positions) for argument in arguments)))
    return Varying(controls, values)
