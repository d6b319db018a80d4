"""LAGC: Xie, Xiao and Huang, NeurIPS 2022, who call it LAC."""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from wlkit import losses, networks
from wlkit._util.checks import check_number
from wlkit.methods.families import SinglePositiveLearner
from wlkit.networks.dense import check_takes_decimals, output_shape
from wlkit.training import Batch, Features, Terms
from wlkit.training.loop import epoch_after

EMBEDDING, TABLE_WIDTH, TABLE_DROPOUT = 128, 64, 0.1


class LAGC(SinglePositiveLearner):
    """Make two views of an example agree, then pull together the embeddings of each label.

    The paper's model is `network="resnet50", attention=True`. Without attention, a layer for each
    label gives it features of its own; and a table's strong view drops a tenth of its features.
    Those two are our reading.

    Parameters
    ----------
    thresholds : δ in each stage. Above δ the weak view's prediction is a label for the strong one.
    first_stage : the fraction of `epochs` before the contrastive term starts.
    queue_size : how many of the latest positives that term remembers.

    Each stage has a one-cycle schedule that peaks at `lr`. See `Learner` for the other settings.
    Here `network` returns features, not logits.
    """

    short_name = "lagc"

    thresholds: Sequence[float] = (0.6, 0.9)
    first_stage: float = 0.5
    queue_size: int = 512
    optimizer: str = "adamw"
    weight_decay: float = 0.01

    views = ("weak", "strong")
    wants_features = True

    def setup(self, X: Features, weak: np.ndarray) -> None:
        row, n_labels = X.first_row, weak.shape[1]
        check_takes_decimals(self.network_, row, "LAGC alters examples", instead="MIME")
        shape = output_shape(self.network_, row)  # (width,), or with attention (labels, width)
        self.spread_: nn.Module = nn.Identity()  # from shared features to each label's own
        width = shape[-1]
        if len(shape) == 1:
            self.spread_ = networks.hidden_layers(width, [n_labels * TABLE_WIDTH])
            self.spread_.append(nn.Unflatten(1, (n_labels, TABLE_WIDTH)))
            width = TABLE_WIDTH
        self.classifier_ = networks.LabelwiseLinear(width, n_labels)
        self.embedder_ = networks.mlp(width, [width], EMBEDDING)  # untouched until the second stage
        self.queue_ = torch.zeros(self.queue_size, 2, EMBEDDING)
        self.tags_ = torch.full((self.queue_size,), -1)  # each pair's label; -1 is an empty slot

    def loss(self, batch: Batch) -> Terms:
        strong_x = (
            batch.views[1] if len(batch.views) > 1 else F.dropout(batch.x.float(), TABLE_DROPOUT)
        )
        features = [self.spread_(self.network_(x)) for x in (batch.x, strong_x)]
        logits, strong_logits = map(self.classifier_, features)

        # Where the weak view is sure, its answer is the strong view's target.
        in_second_stage = batch.epoch >= self.stage_starts()[0]
        delta = self.thresholds[1] if in_second_stage else self.thresholds[0]
        belief = logits.detach().sigmoid() + batch.present
        positive = belief >= delta
        sure = (positive | (belief < 1 - delta)).float()
        gap = F.binary_cross_entropy_with_logits(
            strong_logits, positive.float(), sure, reduction="sum"
        )
        terms = {
            "prediction": losses.assume_negative(logits, batch.present),
            "consistency": gap / sure.sum().clamp(min=1),
        }
        if in_second_stage:
            terms["contrastive"] = self._contrast(torch.stack(features, dim=2), positive)
        return terms

    def _contrast(self, features: Tensor, positive: Tensor) -> Tensor:
        """Put this batch's positives at the front of the queue, and contrast all that it holds."""
        labels = torch.arange(positive.shape[1], device=features.device)
        tags = torch.cat([torch.where(positive, labels, -1).flatten(), self.tags_])
        pairs = torch.cat([F.normalize(self.embedder_(features.flatten(0, 1)), dim=2), self.queue_])
        # Sorting moves the empty slots to the back. A mask would make a GPU wait for the count.
        is_empty = (tags < 0).int()
        kept = is_empty.argsort(stable=True)[: self.queue_size]
        pairs, tags = pairs[kept], tags[kept]
        self.queue_, self.tags_ = pairs.detach(), tags
        return losses.contrastive(pairs.flatten(0, 1), tags.repeat_interleave(2))

    def logits(self, x: Tensor) -> Tensor:
        return self.classifier_(self.spread_(self.network_(x)))

    def stage_starts(self) -> Sequence[int]:
        return (epoch_after(self.first_stage, self.epochs),)

    def begin_step(self, optimizer: Optimizer, epochs_done: float) -> None:
        border = self.stage_starts()[0] - 1
        start, end = (0, border) if epochs_done < border else (border, self.epochs)
        for group in optimizer.param_groups:
            peak = group.setdefault("peak_lr", group["lr"])
            group["lr"] = peak * one_cycle((epochs_done - start) / (end - start))

    def check_settings(self) -> None:
        super().check_settings()
        if not isinstance(self.thresholds, Sequence) or len(self.thresholds) != 2:
            raise ValueError("thresholds must have a number for each stage, such as (0.6, 0.9).")
        for delta in self.thresholds:
            check_number("Each of thresholds", delta, at_least=0.5, at_most=1)
        check_number("first_stage, a fraction of epochs,", self.first_stage, above=0, at_most=1)
        check_number("queue_size", self.queue_size, at_least=1, whole=True)
        if self.lr_drops:
            raise ValueError("LAGC has a one-cycle schedule of its own. Leave out lr_drops.")


def one_cycle(progress: float) -> float:
    """Along half cosines: up from 1/25 to 1 in the first fifth, and then down to 0."""
    if progress < 0.2:
        return 1 - 0.96 * (1 + math.cos(math.pi * progress / 0.2)) / 2
    return (1 + math.cos(math.pi * (progress - 0.2) / 0.8)) / 2
