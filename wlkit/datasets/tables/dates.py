"""A column of cells as dates, in the local time that they show."""

import re
from contextlib import suppress
from itertools import product

import pandas as pd

from wlkit.datasets.tables.numbers import GAPS, as_text, describe

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
IN_NUMBERS = r"(\d\d?)[-/.] ?(\d\d?)(?:[-/.] ?\d{4}|[-/]\d\d)|(\d\d)\.(\d\d)\.\d\d"
DAY = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|{IN_NUMBERS}|\d\d?[-/. ]+{MONTH}[-/, ]+\d\d(?:\d\d)?"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
YEAR_FIRST = rf"(?:{WEEKDAY})?\d{{4}}"
TIME = r"[ T,]+\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[ap]m)?"
DATE = re.compile(
    rf"(?P<local>(?:{WEEKDAY})?(?:{DAY}|{MONTH} \d\d?,? \d{{4}})(?:{TIME})?)"
    r"(?: ?(?:Z|[A-Z]{2,3}T|UTC)?(?:[-+]\d\d?:?(?:\d\d)?)?)",
    re.I,
)


def day_comes_first(texts: pd.Series) -> set[bool]:
    """What dates such as 31/01/2026 show. Those with points always begin with the day."""
    shown = set()
    for text in {text[:12]: text for text in texts.tolist()}.values():  # one text for each day
        if DATE.fullmatch(text) and (found := re.match(IN_NUMBERS, text)):
            first, second = map(int, filter(None, found.groups()))
            if first > 12 or second > 12 or "." in found[0]:
                shown.add(second <= 12)
    return shown


def dates_of(texts: pd.Series, dayfirst: bool | None) -> pd.Series:
    """A program writes every date in one format, which is far quicker to read."""
    if texts.isin(["now", "today"]).any():  # which pandas would read as this moment
        return _dates_in_any_formats(texts, dayfirst)
    days = ["%Y-%m-%d"]
    if dayfirst is not None:
        days += ["%d/%m/%Y", "%d.%m.%Y"] if dayfirst else ["%m/%d/%Y"]
    for day, time in product(days, ["", " %H:%M", " %H:%M:%S", "T%H:%M:%S"]):
        with suppress(ValueError):
            return pd.to_datetime(texts, format=day + time)
    return _dates_in_any_formats(texts, dayfirst)


def _dates_in_any_formats(texts: pd.Series, dayfirst: bool | None) -> pd.Series:
    local = {}
    for text in texts.unique():
        found, in_numbers = DATE.fullmatch(text), re.match(IN_NUMBERS, text)
        local[text] = found["local"] if found else None
        if not (found and in_numbers):
            continue
        first, second = map(int, filter(None, in_numbers.groups()))
        if dayfirst is None and first != second:
            raise ValueError(
                f"{describe(texts, int((texts == text).argmax()))}, where the day or the month "
                "may come first. Say which with dayfirst=True or False (--dayfirst or "
                "--no-dayfirst)."
            )
        if (second if dayfirst else first) > 12:  # which pandas would swap
            local[text] = None
    # A date that begins with its year has the month next, but pandas would apply dayfirst to it.
    shown, options = texts.map(local).astype(object), {"format": "mixed", "errors": "coerce"}
    is_day_first = bool(dayfirst) & ~texts.str.match(YEAR_FIRST, case=False).astype(bool)
    dates = pd.to_datetime(shown.mask(is_day_first), **options)
    if is_day_first.any():
        by_day = pd.to_datetime(shown.where(is_day_first), dayfirst=True, **options)
        dates = by_day.where(is_day_first, dates)
    if (slips := dates.isna() & ~texts.str.lower().isin(GAPS)).any():
        raise ValueError(
            f"{describe(texts, int(slips.argmax()))}, whose other cells are dates. Correct or "
            f"empty it, or {as_text(texts.name)}."
        )
    return dates
