"""Does MIME's updater act under the full tier's recipe, and what does it add?

MIME has that recipe's optimiser, bottleneck, warm-up and ten epochs, at several thresholds. To
make that cheap, the recipe's ResNet-50 is frozen at 224 px, and one hidden layer stands in for the
attention. It trains on four fifths of VOC2007's training images, and is scored on the other fifth.
The test images are not used. About ten minutes on one core, once the features are cached.
"""

from itertools import product
from typing import Any

import pandas as pd
from sklearn.metrics import f1_score

import wlkit
from wlkit._util.files import DATA
from wlkit.datasets import Dataset
from wlkit.experiments import records

THRESHOLDS, SEEDS = (None, 0.95, 0.8, 0.6, 0.5, 0.4), range(3)


def one_run(data: Dataset, threshold: float | None, seed: int) -> dict[str, Any]:
    train, scored = data.split(0.2, random_state=seed)
    weak = wlkit.labels.single_positive(train.Y, random_state=seed)
    model = wlkit.experiments.recipe("mime", "voc2007", "mime")
    model.set_params(network="mlp", attention=False, micro_batch=None, progress=False)
    model.set_params(promotion_threshold=threshold, random_state=seed).fit(train.X, weak)
    promoted = model.pseudo_labels_.to_numpy() > weak.to_numpy()
    truth, logits = train.Y.to_numpy(), model.decision_function(scored.X)
    return {
        "threshold": threshold or "off",
        "seed": seed,
        "epoch": model.epoch_,
        "hidden": truth.sum() - weak.to_numpy().sum(),
        "promoted": promoted.sum(),
        "recovered": truth[promoted].sum(),
        "mean_average_precision": wlkit.metrics.mean_average_precision(scored.Y, logits),
        "micro_f1": f1_score(scored.Y, logits > 0, average="micro"),
    }


def main() -> None:
    images, _ = wlkit.datasets.load("voc2007").split()
    backbone = wlkit.experiments.recipe("mime", "voc2007", "mime").network
    data, rows = Dataset(wlkit.extract_features(images.X, backbone), images.Y), []
    for seed, threshold in product(SEEDS, THRESHOLDS):
        rows.append(one_run(data, threshold, seed))
        print(rows[-1], flush=True)
    table = pd.DataFrame(rows)
    records.write(table, DATA / "results" / "updater.csv", "python benchmarks/updater.py")
    print(table.drop(columns="seed").groupby("threshold", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
