"""What each method is, in the lines under the playground."""

from wlkit.experiments.methods import METHODS
from wlkit.training import Estimator

# A sentence, and the lesson that teaches the method.
EXPLANATIONS = {
    "ccmn": (
        "Told one absent label. It takes the rest as present, and corrects its loss for the "
        "errors that this makes.",
        "02_complementary_labels",
    ),
    "gdf": (
        "Told one absent label. It takes the rest as present. The labels that are seldom ruled "
        "out get the highest scores.",
        "02_complementary_labels",
    ),
    "nmcb": (
        "GDF with mixup. It also trains on blends of two points, which smooths the boundary.",
        "03_mixup_and_nmcb",
    ),
    "an": (
        "Assume negative. Told one present label, it takes the rest as absent, and so it misses "
        "labels where they overlap.",
        "05_single_positives",
    ),
    "mime": (
        "AN with an information bottleneck. It promotes the labels that it is sure of, and then "
        "trains on these pseudo-labels.",
        "07_mime",
    ),
    "supervised": (
        "The same network, told every true label. It shows what the weak labels cost.",
        "01_labels_and_metrics",
    ),
}


def explain(method: str | Estimator) -> tuple[str, str | None]:
    """Any other of our methods has its docstring's first line. A user knows their own."""
    if not isinstance(method, str):
        return "", None
    first_line = (METHODS[method].__doc__ or "").partition("\n")[0]
    return EXPLANATIONS.get(method, (first_line, None))
