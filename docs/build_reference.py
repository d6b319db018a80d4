"""Write docs/reference.md from the public names and their docstrings."""

import inspect
from pathlib import Path
from typing import Any

import wlkit

PATH = Path(__file__).with_name("reference.md")
OPENING = """# Reference

Every public name. `help(name)` gives the arguments, and `wlkit COMMAND --help` the flags.
`python docs/build_reference.py` writes this page.
"""
CONSTANTS = {
    "METHODS": "The methods' classes, by key.",
    "NAMES": "The names that `load` takes.",
    "PRESENT": "1.",
    "UNKNOWN": "0.",
    "ABSENT": "−1.",
    "Terms": "A loss's terms, as tensors by name.",
}


def row(name: str, thing: Any) -> str:
    summary = CONSTANTS.get(name) or (inspect.getdoc(thing) or "").partition("\n\n")[0]
    if inspect.isfunction(inspect.unwrap(thing)):
        parameters = inspect.signature(thing).parameters.values()
        needed = [p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
        name += f"({', '.join(needed + ['…'] * (len(needed) < len(parameters)))})"
    summary = " ".join(summary.split()).replace("|", "\\|")
    return f"| `{name}` | {summary} |"


def page() -> str:
    inner = [getattr(wlkit, name) for name in wlkit.__all__]
    lines = [OPENING]
    for module in [wlkit, *filter(inspect.ismodule, inner)]:
        things = {name: getattr(module, name) for name in module.__all__}
        rows = [row(name, thing) for name, thing in things.items() if not inspect.ismodule(thing)]
        lines += [f"## `{module.__name__}`\n", "| Name | What it is |", "|---|---|", *rows, ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PATH.write_text(page(), encoding="utf-8")
