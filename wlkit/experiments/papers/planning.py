"""From what was asked of `reproduce` to the jobs that answer it."""

import hashlib
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from wlkit._util.checks import check_choice
from wlkit.datasets import NAMES
from wlkit.datasets.image_benchmarks import IMAGE_BENCHMARKS
from wlkit.encoders.photos import Photos
from wlkit.experiments.methods import METHODS
from wlkit.experiments.papers import changes, lineup, protocols, tiers
from wlkit.experiments.papers.job import Job
from wlkit.experiments.papers.own import OwnData, OwnMethod
from wlkit.experiments.trial import CHOICES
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
    settings: tiers.Settings  # the user's changes
    clean: bool
    rehearse: bool
    own_data: Mapping[str, OwnData] = field(default_factory=dict)  # by their names in `datasets`
    own_methods: Mapping[str, str | OwnMethod] = field(default_factory=dict)  # or renamed keys

    def is_photos(self, dataset: str) -> bool:
        if dataset in self.own_data:
            return isinstance(self.own_data[dataset].data.X, Photos)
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
        photos = [("1", name) for name in self.datasets if self.is_photos(name)]
        return photos + [(n, name) for n, name in pairs if n != "1" and not self.is_photos(name)]

    def plan(self, checkpoints: Path | None) -> Plan:
        """The jobs, checked as far as they can be without their data."""
        paper, pairs, tables = self.paper, self.pairs(), protocols.TABLES[self.paper]
        rows = lineup.rows_of(paper, [n for n, _ in pairs], self.methods, self.own_methods)

        plan = {}
        choices = CHOICES if self.clean else ("last", "weak")
        for number, dataset in pairs:
            tier = self.tier if self.is_photos(dataset) else ""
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
