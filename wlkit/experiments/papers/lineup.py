"""Which methods make the rows of a table: the paper's, and any others that were named."""

from collections.abc import Mapping
from typing import Any

from wlkit._util.checks import check_choice
from wlkit.experiments.methods import METHODS
from wlkit.experiments.papers import protocols
from wlkit.experiments.papers.own import OwnMethod
from wlkit.experiments.papers.protocols import Variant
from wlkit.labels.encoding import KIND_NAMES
from wlkit.methods.mime import MIME

PLAIN_RECIPE = {"nmcb": "gdf", "mime": "an"}  # for a method that descends from none of ours


def rows_of(
    paper: str, numbers: list[str], names: list[str], own: Mapping[str, str | OwnMethod]
) -> dict[str, dict[str, Variant]]:
    """Each table's rows by name. With no `names`, they are the paper's."""
    tables = {number: protocols.TABLES[paper][number] for number in numbers}
    if not names:
        return {number: table.variants for number, table in tables.items()}

    theirs = [name for table in tables.values() for name in table.variants]
    others = [key for key, cls in METHODS.items() if _suits(paper, cls)]
    rows: dict[str, dict[str, Variant]] = {number: {} for number in tables}
    if not own:  # keys alone come in the paper's order, with any others before the floor
        order = [n for n in (*theirs, *names) if n not in protocols.REFERENCES]
        names = sorted(names, key=[*order, *protocols.REFERENCES].index)
    for name in names:
        source = own.get(name, name)
        if isinstance(source, str):
            check_choice("Each method of these tables", source, dict.fromkeys([*theirs, *others]))
        for number, table in tables.items():
            if isinstance(source, OwnMethod):
                variant = _own_variant(paper, source)
            elif source in theirs:
                variant = table.variants.get(source)
            else:
                variant = Variant(source)
            if variant and ("mislabelled" not in table.metrics or _promotes(variant)):
                rows[number][name] = variant
    return rows


def _own_variant(paper: str, own: OwnMethod) -> Variant | None:
    if not _suits(paper, own.model):
        other = "mime" if paper == "nmcb" else "nmcb"
        raise ValueError(
            f"{own.name} does not learn from {protocols.KINDS[paper]} labels, which the {paper!r} "
            f"protocol gives. Put it in {other!r}."
        )
    return Variant(own.key or PLAIN_RECIPE[paper], own=own)


def _suits(paper: str, method: Any) -> bool:
    return protocols.KINDS[paper] in [KIND_NAMES[kind] for kind in method.learns_from]


def _promotes(variant: Variant) -> bool:
    return issubclass(METHODS[variant.method], MIME)
