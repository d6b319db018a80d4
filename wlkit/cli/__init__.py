"""The `wlkit` command."""

import sys
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module

from wlkit.cli.parser import parser_of_every_command

MODULES = {
    **dict.fromkeys(["lab", "course", "playground", "grade"], "classroom"),
    **dict.fromkeys(["audit", "fit", "calibrate", "predict"], "own_data"),
    **{"doctor": "doctor", "reproduce": "reproducing"},
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = parser_of_every_command()
    known, others = parser.parse_known_args(arguments)
    options = vars(known)
    if options["command"] == "lab":
        options["jupyter"] = others
    elif others:
        hint = " (for several columns, use --present-columns)" if options.get("present") else ""
        parser.error(f"unrecognized arguments: {' '.join(others)}{hint}")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # some Windows consoles have no Greek
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_: print(f"Note: {text}", file=sys.stderr)
            return _function_of(options.pop("command"))(**options) or 0
    except (ValueError, OSError, MemoryError) as error:
        print(f"wlkit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. Finished runs and cached features are kept.", file=sys.stderr)
        return 130


def _function_of(command: str) -> Callable[..., int | None]:
    """Each is imported only when it is wanted: `doctor` must run even if PyTorch does not."""
    return getattr(import_module(f"wlkit.cli.{MODULES[command]}"), command)
