"""From what was asked of `reproduce` to the jobs that answer it."""

import hashlib
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from wlkit._util.checks import check_choice
from wlkit.datasets import NAMES
from wlkit.datasets.image_benchmarks import IMAGE_BENCHMARKS
from wlkit.encoders.images import ImageSet
from wlkit.experiments.papers import changes, protocols, tiers
from wlkit.experiments.papers.job import Job
from wlkit.experiments.papers.protocols import Variant
from wlkit.experiments.papers.user_inputs import OwnData, OwnMethod
from wlkit.experiments.trial import CHOICES
from wlkit.labels.encoding import KIND_NAMES
from wlkit.methods.mime import MIME
from wlkit.registry import METHODS
from wlkit.training import Learner

Cell = tuple[str, str, str, int]  # table, data set, variant, split
Plan = dict[Cell, list[Job]]  # for each cell of each table, the jobs among which it chooses


@dataclass(frozen=True)
class Request:
    """An empty list stands for the default. `tier` applies to the image sets alone."""

    paper: str
    tables: list[str]
    datasets: list[str]
    methods: list[str]
    quick: bool
    tier: str
    trials: int | None
    full_search: bool
    settings: tiers.Parameters  # the user's changes
    clean: bool
    rehearse: bool
    own_data: Mapping[str, OwnData] = field(default_factory=dict)  # by their names in `datasets`
    own_methods: Mapping[str, str | OwnMethod] = field(default_factory=dict)  # or renamed keys

    def is_images(self, dataset: str) -> bool:
        if dataset in self.own_data:
            return isinstance(self.own_data[dataset].data.X, ImageSet)
        return dataset in IMAGE_BENCHMARKS

    def pairs(self) -> list[tuple[str, str]]:
        """Each table with each of its data sets."""
        offered = protocols.TABLES[self.paper]
        for name in (name for name in self.datasets if name not in self.own_data):
            if name in ("arxiv", "swiss_trees", "synthetic_trees"):
                what = "is text" if name == "arxiv" else "has no true labels to train on"
                raise ValueError(
                    f"{name} {what}, which the papers' protocols do not take. "
                    "Use experiments.compare(models, data, 'observed')."
                )
            check_choice("Each data set that is not a file", name, NAMES)
        for number in self.tables:
            check_choice("Each table", number, [*offered, "all"])
        if self.tables and "all" not in self.tables:
            return [(n, name) for n in self.tables for name in self.datasets or offered[n].datasets]

        numbers = list(offered) if self.tables else protocols.MAIN_TABLES[self.paper]
        pairs = [(n, name) for n in numbers for name in self.datasets or offered[n].datasets]
        if self.paper == "nmcb":
            return pairs
        # MIME has one table for image sets, and it runs only for those that were named.
        images = [("1", name) for name in self.datasets if self.is_images(name)]
        return images + [(n, name) for n, name in pairs if n != "1" and not self.is_images(name)]

    def plan(self, checkpoints: Path | None) -> Plan:
        """The jobs, checked as far as they can be without their data."""
        paper, pairs, tables = self.paper, self.pairs(), protocols.TABLES[self.paper]
        rows = rows_of(paper, [n for n, _ in pairs], self.methods, self.own_methods)

        plan = {}
        choices = CHOICES if self.clean else ("last", "weak")
        for number, dataset in pairs:
            tier = self.tier if self.is_images(dataset) else ""
            job_for = partial(Job, paper, dataset, quick=self.quick, tier=tier, choices=choices)
            job_for = partial(job_for, own_data=self.own_data.get(dataset))
            if tier in tiers.FINE_TUNED:
                job_for = partial(job_for, checkpoints=checkpoints)
            for name, variant in rows[number].items():
                if not tiers.runs_at(tier, variant.method, variant.settings):
                    continue
                options = self._options(tables[number], dataset, tier, variant)
                # A row that is named for a setting, such as alpha=0.2, keeps it.
                allowed = {k: v for k, v in self.settings.items() if k not in variant.settings}
                for split in range(self.trials or protocols.split_count(paper, self.quick, tier)):
                    jobs = [
                        job_for(split, variant.method, o | variant.settings, own_method=variant.own)
                        for o in options
                    ]
                    plan[number, dataset, name, split] = [changes.changed(j, allowed) for j in jobs]
        if not plan:
            raise ValueError(f"None of {', '.join(self.methods)} runs on these data at this tier.")
        changes.check(self.settings, (jobs[0] for (*_, split), jobs in plan.items() if split == 0))
        return plan

    def command(self) -> str:
        lists = {"datasets": self.datasets, "methods": self.methods, "table": self.tables}
        words = [f"--{name} {shlex.join(values)}" for name, values in lists.items() if values]
        if self.trials:
            words.append(f"--trials {self.trials}")
        usual_tier = "small" if self.quick else "full"
        flags = {
            self.tier: self.tier != usual_tier,
            "quick": self.quick,
            "full-search": self.full_search,
            "no-clean": not self.clean,
            "rehearse": self.rehearse,
        }
        words += [f"--{flag}" for flag, is_on in flags.items() if is_on]
        if self.settings:
            words.append(f"--set {shlex.join(changes.in_words(self.settings))}")
        return " ".join(["wlkit reproduce", self.paper, *words])

    def _options(
        self, table: protocols.PaperTable, dataset: str, tier: str, variant: protocols.Variant
    ) -> list[dict]:
        key, search, own = variant.method, self.full_search, variant.own
        model = own.model if own else METHODS[key]()
        benchmark = None if dataset in self.own_data else dataset
        if not isinstance(model, Learner):
            return [{}]
        if tier:
            attention = variant.settings.get("attention", False)
            options = tiers.settings_to_try(
                self.paper, tier, benchmark or "", key, search, attention
            )
        else:
            options = protocols.settings_to_try(self.paper, table, benchmark, model, search)
        if own:
            free = model.get_params().keys() - own.chosen.keys()
            kept = ({k: v for k, v in option.items() if k in free} for option in options)
            options = list({repr(option): option for option in kept}.values())
        return options


def with_data(plan: Plan) -> dict[Cell, dict[str, Job]]:
    """Fetch the data, and give each cell's jobs by key. A missing file stops us here."""
    contents: dict[str, str] = {}
    keyed = {}
    for cell, jobs in plan.items():
        first = jobs[0]
        if first.dataset not in contents:
            labels = first.data().Y.to_numpy().tobytes()
            contents[first.dataset] = hashlib.sha256(labels).hexdigest()[:16] if first.tier else ""
        jobs = [replace(job, contents=contents[job.dataset]) for job in jobs]
        keyed[cell] = {job.key: job for job in jobs}
    return keyed


# Which methods make the rows of a table: the paper's, and any others that were named.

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
