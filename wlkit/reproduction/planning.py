"""From what was asked of `reproduce` to the jobs that answer it."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wlkit._checks import check_choice
from wlkit.datasets import NAMES
from wlkit.datasets.image_benchmarks import IMAGE_BENCHMARKS
from wlkit.models import METHODS
from wlkit.reproduction import protocols, tiers
from wlkit.reproduction.job import Job

Cell = tuple[str, str, str, int]  # table, data set, variant, split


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

    def pairs(self) -> list[tuple[str, str]]:
        """Each table with each of its data sets."""
        offered = protocols.TABLES[self.paper]
        for name in self.datasets:
            check_choice("Each data set", name, NAMES)
        for number in self.tables:
            check_choice("Each table", number, [*offered, "all"])
        if self.tables and "all" not in self.tables:
            return [(n, name) for n in self.tables for name in self.datasets or offered[n].datasets]

        numbers = list(offered) if self.tables else protocols.MAIN_TABLES[self.paper]
        pairs = [(n, name) for n in numbers for name in self.datasets or offered[n].datasets]
        if self.paper == "nmcb":
            return pairs
        # MIME has one table for image sets, and it runs only for those that were named.
        photos = [("1", name) for name in self.datasets if name in IMAGE_BENCHMARKS]
        return photos + [
            (n, name) for n, name in pairs if n != "1" and name not in IMAGE_BENCHMARKS
        ]

    def plan(self, checkpoints: Path | None) -> dict[Cell, dict[str, Job]]:
        """For each cell of each table, the jobs among which it chooses, by key."""
        paper, pairs, tables = self.paper, self.pairs(), protocols.TABLES[self.paper]
        offered = list(dict.fromkeys(name for n, _ in pairs for name in tables[n].variants))
        for name in self.methods:
            check_choice("Each method of these tables", name, offered)

        plan = {}
        for number, dataset in pairs:
            tier = self.tier if dataset in IMAGE_BENCHMARKS else ""
            data = protocols.prepared(paper, dataset, self.quick, tier)  # a missing file stops us
            contents = hashlib.sha256(data.Y.to_numpy().tobytes()).hexdigest()[:16] if tier else ""
            job_for = partial(Job, paper, dataset, quick=self.quick, tier=tier, contents=contents)
            if tier in tiers.FINE_TUNED:
                job_for = partial(job_for, checkpoints=checkpoints)
            for name, variant in tables[number].variants.items():
                wanted = not self.methods or name in self.methods
                if not (wanted and tiers.runs_at(tier, variant.method, variant.settings)):
                    continue
                options = self._options(tables[number], dataset, tier, variant.method)
                count = protocols.split_count(paper, self.quick, tier)
                for split in range(self.trials or count):
                    jobs = [job_for(split, variant.method, o | variant.settings) for o in options]
                    plan[number, dataset, name, split] = {job.key: job for job in jobs}
        if not plan:
            raise ValueError(f"None of {', '.join(self.methods)} runs on these data at this tier.")
        return plan

    def command(self) -> str:
        lists = {"datasets": self.datasets, "methods": self.methods, "table": self.tables}
        words = [f"--{name} {' '.join(values)}" for name, values in lists.items() if values]
        if self.trials:
            words.append(f"--trials {self.trials}")
        usual_tier = "small" if self.quick else "full"
        flags = {
            self.tier: self.tier != usual_tier,
            "quick": self.quick,
            "full-search": self.full_search,
        }
        words += [f"--{flag}" for flag, is_on in flags.items() if is_on]
        return " ".join(["wlkit reproduce", self.paper, *words])

    def _options(
        self, table: protocols.PaperTable, dataset: str, tier: str, key: str
    ) -> list[dict]:
        if tier:
            return tiers.settings_to_try(self.paper, tier, dataset, key, self.full_search)
        return protocols.settings_to_try(
            self.paper, table, dataset, METHODS[key](), self.full_search
        )
