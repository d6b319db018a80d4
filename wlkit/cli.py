"""The `wlkit` command."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any

from wlkit import __version__


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    known, others = parser.parse_known_args(arguments)
    options = vars(known)
    if "jupyter" in options:
        options["jupyter"] = others
    elif others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # some Windows consoles have no Greek
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_: print(f"Note: {text}", file=sys.stderr)
            return options.pop("command")(options)
    except (ValueError, OSError, MemoryError) as error:
        print(f"wlkit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. Finished runs and cached features are kept.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("wlkit", description="Multi-label learning from weak labels.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_course(commands)
    _add_reproduce(commands)
    _add_own_data(commands)
    doctor = commands.add_parser("doctor", help="check the installation, and print a report")
    doctor.set_defaults(command=partial(_call, "doctor", "doctor"))
    return parser


def _add_course(commands: Any) -> None:
    lab = commands.add_parser(
        "lab",
        help="copy the lessons out and open them",
        epilog="Other options go to JupyterLab, written as --port=8890.",
    )
    lab.set_defaults(command=partial(_call, "course.commands", "lab"), jupyter=[])
    lab.add_argument(
        "folder", nargs="?", default="wlkit-lessons", metavar="DIR", help="by default wlkit-lessons"
    )

    course = commands.add_parser("course", help="write the lessons for a class")
    course.set_defaults(command=partial(_call, "course.commands", "course"))
    add = course.add_argument
    add("out", metavar="OUT", help="the folder to write")
    add("--student", action="store_true", help="without solutions, answers and outputs")
    add("--source", metavar="SPEC", help="what each lesson gives to pip if wlkit is missing")
    add("--repo", metavar="URL", help="the GitHub folder that will hold OUT, for Colab badges")

    grade = commands.add_parser("grade", help="mark submitted notebooks; this runs their code")
    grade.set_defaults(command=partial(_call, "course.commands", "grade"))
    add = grade.add_argument
    add("folder", metavar="FOLDER", help="the submissions, in any subfolders")
    add("--out", required=True, metavar="CSV", help="a row for each notebook")
    add("--time-limit", type=float, default=300, metavar="SECONDS", help="for each; by default 300")


def _add_reproduce(commands: Any) -> None:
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
    add("--trials", type=int, metavar="N", help="this many splits, from 1 to 10")
    add("--full-search", action="store_true", help="search the paper's whole grid of settings")
    add("--jobs", type=int, default=-1, help="the number of processes; by default every core")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    add("--out", metavar="DIR", help="where to keep the results; by default wlkit-results/PAPER")


def _add_own_data(commands: Any) -> None:
    fit = commands.add_parser("fit", help="learn from your own spreadsheet or folder of photos")
    fit.set_defaults(command=partial(_call, "commands", "fit"))
    add = fit.add_argument
    add("table", metavar="TABLE", help="CSV, TSV, Excel, or a folder with a subfolder for each tag")
    add("--present", metavar="COL", help="the column of tags known to be present")
    add("--absent", metavar="COL", help="the column of tags known to be absent")
    add("--cardinality", type=float, metavar="N", help="the mean number of true labels in a row")
    add("--out", required=True, metavar="MODEL", help="the file to save the model in")
    add("--time-budget", type=float, metavar="SECONDS", help="try less, to finish in this time")
    add("--seed", type=int, default=0, help="by default 0")
    add("--labels", nargs="+", metavar="NAME", help="every label, if some are never tagged")
    add("--tag-separators", metavar="CHARS", help="between a cell's tags; by default , ; and |")
    add(
        "--kind",
        action="append",
        default=[],
        metavar="COL=KIND",
        help="number, text, photo or ignore",
    )

    predict = commands.add_parser("predict", help="label a table's rows with a saved model")
    predict.set_defaults(command=partial(_call, "commands", "predict"))
    add = predict.add_argument
    add("model", metavar="MODEL")
    add("table", metavar="TABLE")
    add("--out", required=True, metavar="CSV", help="each row's labels, and each label's score")
    add("--missing", metavar="CSV", help="also list the tags that the table probably lacks")
    for add in (fit.add_argument, predict.add_argument):
        add("--id", metavar="COL", help="the column that names the rows")
        add("--decimal", choices=".,", metavar="MARK", help="a point or a comma, if in doubt")
        add("--sheet", metavar="NAME", help="of an Excel file")
        add("--encoding", metavar="NAME", help="such as cp1251, if not Unicode or Windows-1252")


def _call(module: str, function: str, options: dict) -> int:
    """Importing is slow, so it waits until after --help."""
    return getattr(import_module(f"wlkit.{module}"), function)(**options) or 0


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
