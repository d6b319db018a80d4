"""The arguments of every command. Nothing slow is imported, so that --help is quick."""

import argparse
import ast
from typing import Any

from wlkit import __version__


def parser_of_every_command() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("wlkit", description="Multi-label learning from weak labels.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _add_course(commands)
    _add_reproduce(commands)
    _add_own_data(commands)
    commands.add_parser("doctor", help="check the installation, and print a report")
    return parser


def _add_course(commands: Any) -> None:
    lab = commands.add_parser(
        "lab",
        help="copy the lessons out and open them",
        epilog="Other options go to JupyterLab, written as --port=8890.",
    )
    lab.add_argument(
        "folder", nargs="?", default="wlkit-lessons", metavar="DIR", help="by default wlkit-lessons"
    )
    lab.add_argument("--student", action="store_true", help="copy them without solutions")

    course = commands.add_parser("course", help="write the lessons for a class")
    add = course.add_argument
    add("out", metavar="OUT", help="the folder to write")
    add("--student", action="store_true", help="without solutions, answers and outputs")
    add("--source", metavar="SPEC", help="what each lesson gives to pip if wlkit is missing")
    add("--repo", metavar="URL", help="the GitHub folder that will hold OUT, for Colab badges")
    add("--site", action="store_true", help="write the lessons and docs as a static web site")
    add("--otter", action="store_true", help="write them as source notebooks for Otter-Grader")

    playground = commands.add_parser("playground", help="write the playground as one web page")
    playground.add_argument(
        "out", nargs="?", metavar="OUT.html", help="the file; without one, it opens in your browser"
    )

    grade = commands.add_parser("grade", help="mark submitted notebooks, running each one confined")
    add = grade.add_argument
    add("folder", metavar="FOLDER", help="the submissions: a folder, or a platform's zip")
    add("--out", required=True, metavar="CSV", help="a row for each notebook")
    add(
        "--time-limit",
        type=float,
        default=300,
        metavar="SECONDS",
        help="for each of a student's statements; by default 300",
    )
    add("--gradebook", metavar="CSV", help="also write a row and a total for each student")
    add(
        "--feedback", metavar="DIR", help="for the students' pages; by default beside the gradebook"
    )
    add("--roster", metavar="CSV", help="Moodle's worksheet or Canvas's export, for --gradebook")
    add("--assignment", metavar="TITLE", help="which of Canvas's columns to fill in")
    add(
        "--lessons",
        dest="numbers",
        nargs="+",
        metavar="NN",
        help="those that every total is out of",
    )
    add("--unconfined", action="store_true", help="run the notebooks with all your rights")


def _add_reproduce(commands: Any) -> None:
    reproduce = commands.add_parser("reproduce", help="run a paper's tables under its protocol")
    add = reproduce.add_argument
    add("paper", choices=["nmcb", "mime"])
    add("--datasets", nargs="+", metavar="NAME", help="benchmarks, or your own files")
    add("--methods", nargs="+", metavar="KEY", help="keys, or your own as file.py:Class")
    add(
        "--table",
        nargs="+",
        metavar="N",
        help="the paper's numbers, or all; by default its main comparison",
    )
    add("--quick", action="store_true", help="a small trial, by default offline on synthetic data")
    add("--frozen", action="store_true", help="for image sets: train on cached features")
    add("--small", action="store_true", help="for image sets: fine-tune at a size for a CPU")
    add("--trials", type=int, metavar="N", help="this many splits, from 1 to 10")
    add("--full-search", action="store_true", help="search the paper's whole grid of settings")
    add(
        "--set",
        dest="settings",
        nargs="+",
        action="extend",
        type=_setting,
        metavar="KEY=VALUE",
        help="change settings, such as micro_batch=8 or epochs=5",
    )
    add(
        "--no-clean",
        dest="clean",
        action="store_false",
        help="choose no epoch by clean labels, which saves scoring",
    )
    add(
        "--rehearse",
        action="store_true",
        help="a dry run on synthetic images, with no data set",
    )
    add("--device", nargs="+", metavar="NAME", help="such as cuda:0 cuda:1, for a run on each")
    add("--jobs", type=int, default=-1, help="the number of processes; by default every core")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    add("--out", metavar="DIR", help="where to keep the results; by default wlkit-results/PAPER")


def _setting(text: str) -> tuple[str, Any]:
    """KEY=VALUE. The value is read as Python or JSON would read it, or else it is text."""
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise argparse.ArgumentTypeError(f"write {text!r} as KEY=VALUE, such as micro_batch=8")
    words = {"true": True, "false": False, "none": None, "null": None}
    try:
        return name.replace("-", "_"), ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name.replace("-", "_"), words.get(value.lower(), value)


def _add_own_data(commands: Any) -> None:
    audit = commands.add_parser("audit", help="draw random rows, for you to label in full")
    add = audit.add_argument
    _add_tagged_table(add)
    add("--out", required=True, metavar="CSV", help="the sheet to fill in; it must be new")
    add("--size", type=int, default=100, metavar="ROWS", help="by default 100")

    fit = commands.add_parser("fit", help="learn from your own spreadsheet or folder of images")
    add = fit.add_argument
    _add_tagged_table(add)
    add("--cardinality", type=float, metavar="N", help="the mean number of true labels in a row")
    add("--usually-present", nargs="+", metavar="NAME", help="rare labels that are no misspelling")
    add("--out", required=True, metavar="MODEL", help="the file to save the model in")
    add("--time-budget", type=float, metavar="SECONDS", help="try less, to finish in this time")
    add("--backbone", metavar="NAME", help="an encoder's hub name or folder; or timm's")
    add("--descriptions", metavar="FILE", help="a row for each label: its name, and what it means")
    add("--no-names", action="store_true", help="do not let the backbone read the labels' names")
    add("--leave-out", metavar="CSV", help="the sheet from `wlkit audit`, filled in or not")

    calibrate = commands.add_parser("calibrate", help="correct a model by an audit, and judge it")
    add = calibrate.add_argument
    add("model", metavar="MODEL")
    add("table", metavar="TABLE", help="the one that the audit was drawn from")
    add("sheet_path", metavar="AUDIT", help="the sheet from `wlkit audit`, filled in")
    add("--out", required=True, metavar="MODEL", help="the file to save the calibrated model in")
    add("--unseen", action="store_true", help="the model was not trained on the audited rows")

    predict = commands.add_parser("predict", help="label a table's rows with a saved model")
    add = predict.add_argument
    add("model", metavar="MODEL")
    add("table", metavar="TABLE")
    add("--out", required=True, metavar="CSV", help="labels and scores; or .xlsx, .parquet, .json")
    add("--missing", metavar="CSV", help="also list the tags that the table probably lacks")
    add("--per-label", type=int, metavar="N", help="in that list, give N rows for each label")
    add = predict.add_mutually_exclusive_group().add_argument
    add("--threshold", type=float, metavar="P", help="predict the labels that score above P")
    add("--top", type=int, metavar="N", help="predict each row's N best labels")

    for add in (audit.add_argument, fit.add_argument):
        add("--seed", type=int, default=0, help="by default 0")
        add("--labels", nargs="+", metavar="NAME", help="every label, if some are never tagged")
        add("--tag-separators", metavar="CHARS", help="between a cell's tags; by default , ; and |")
        kinds = "number, date, text, photo or ignore"
        add("--kind", action="append", default=[], metavar="COL=KIND", help=kinds)
    for add in (calibrate.add_argument, predict.add_argument):
        add("--backbone", metavar="DIR", help="the model's encoder, if it has moved")
    for command in (audit, fit, calibrate, predict):
        add = command.add_argument
        add("--id", metavar="COL", help="the column that names the rows")
        add("--decimal", choices=".,", metavar="MARK", help="a point or a comma, if in doubt")
        add("--dayfirst", action=argparse.BooleanOptionalAction, help="in 01/02/2026, if in doubt")
        add("--sheet", metavar="NAME", help="of an Excel file")
        add("--encoding", metavar="NAME", help="such as cp1251, if it is not detected rightly")


def _add_tagged_table(add: Any) -> None:
    add(
        "table", metavar="TABLE", help="CSV, Excel, Parquet, JSON, or a folder of tagged subfolders"
    )
    add("--present", metavar="COL", help="the column of tags known to be present")
    add("--absent", metavar="COL", help="the column of tags known to be absent")
    add("--present-columns", nargs="+", metavar="COL", help="a column of ticks for each label")
    add("--absent-columns", nargs="+", metavar="COL", help="the same; in both, a 0 is absent")
    add("--verdict", metavar="COL", help="yes or no: whether the row's tag is present or absent")
