"""What a list of fine-tuning runs will cost, said before they start."""

from wlkit.experiments import records
from wlkit.experiments.job import Job, arrange
from wlkit.training import Learner
from wlkit.training.devices import choose_device, memory_advice
from wlkit.training.run import SMALLER
from wlkit.training.timing import seconds_per_row


def estimate(jobs: list[Job]) -> str:
    """Time a few steps of the first run, and suppose that the others keep its pace."""
    pace, seconds = None, []
    for job in jobs:
        model, known, train, clean, test = arrange(job)
        if isinstance(model, Learner):
            if pace is None:
                with memory_advice(SMALLER):
                    pace, first = seconds_per_row(model, train.X, known.to_numpy()), job
            scored = len(test) + len(clean) * (clean is not test)
            seconds.append(model.epochs * (pace[0] * len(train) + pace[1] * scored))
    if pace is None:
        return "Nothing is left to fine-tune."
    device = records.device_name(choose_device("auto", photos=True))
    return (
        f"From a few timed steps on {device}: {first.method} on {first.dataset} will take about "
        f"{in_words(seconds[0])} from its start. At that pace the {len(seconds)} left to run need "
        f"{in_words(sum(seconds))}. --methods, --trials, --small and --frozen make it shorter."
    )


def in_words(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
