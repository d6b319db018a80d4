"""The `wlkit` command."""

import argparse
import sys
import warnings
from collections.abc import Sequence

from wlkit import __version__


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # some Windows consoles have no Greek
    try:
        return options.pop("command")(options)
    except (ValueError, OSError, MemoryError) as error:
        print(f"wlkit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(
            "Stopped. The finished runs are kept; the same command does the rest.", file=sys.stderr
        )
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("wlkit", description="Multi-label learning from weak labels.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    reproduce = commands.add_parser("reproduce", help="run a paper's tables under its protocol")
    reproduce.set_defaults(command=_reproduce)
    add = reproduce.add_argument
    add("paper", choices=["nmcb", "mime"])
    add("--datasets", nargs="+", metavar="NAME", help="only these; by default each table's own")
    add("--methods", nargs="+", metavar="KEY", help="only these rows of the tables")
    add(
        "--table",
        nargs="+",
        metavar="N",
        help="the paper's numbers, or all; by default its main comparison",
    )
    add("--quick", action="store_true", help="a small trial, by default offline on made data")
    add("--frozen", action="store_true", help="for image sets: train on cached features")
    add("--small", action="store_true", help="for image sets: fine-tune at a size for a CPU")
    add("--trials", type=int, metavar="N", help="this many splits, in place of the protocol's")
    add("--full-search", action="store_true", help="search the paper's whole grid of settings")
    add("--jobs", type=int, default=-1, help="the number of processes; by default every core")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    add("--out", metavar="DIR", help="where to keep the results; by default wlkit-results/PAPER")
    return parser


def _reproduce(options: dict) -> int:
    from wlkit.experiments import reproduce, results_table  # slow, so not before --help

    options["out"] = options["out"] or f"wlkit-results/{options['paper']}"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ of \d+ runs failed")  # each is listed below
        results = reproduce(**options)
    for number in results["table"].unique() if len(results) else ():
        shown = results_table(results, number)
        print(f"\n{shown.attrs['caption']}\n\n{shown.to_string(index=False)}")
    for failure in results.attrs["failures"]:
        print(f"FAILED: {failure}", file=sys.stderr)
    print(f"\nThe results are in {options['out']}")
    return int(bool(results.attrs["failures"]))
