"""SMILE: Xu et al., NeurIPS 2022, as its released code has it."""

import numpy as np
import torch
import torch.nn.functional as F
from sklearn import config_context
from sklearn.neighbors import NearestNeighbors
from torch import Tensor

from wlkit import networks
from wlkit._util.checks import check_choice, check_number
from wlkit.methods.families import SinglePositiveLearner
from wlkit.networks.graph import GraphEnhancer, listening_weights
from wlkit.training import Batch, Features, Terms

NEIGHBOURS = 3
REBUILD_WEIGHT = 0.001
MOST_ROWS = 100_000  # finding the neighbours takes time in proportion to the square of the rows


class SMILE(SinglePositiveLearner):
    """Train against soft labels: a blend of the weak labels with an estimate of the true ones.

    Parameters
    ----------
    version : where the estimate comes from. "graph" is a graph network over each row's three
        nearest neighbours. "confidence" is the classifier's own prediction, which is always used
        when fine-tuning on images, as in the MIME paper. The graph takes at most 100,000 rows.
    trust : μ, the estimate's share of the blend. At 1, "confidence" would have no gradient.
    unknown_target : p₀, the target that an unknown label starts from.
    unknown_weight : r, the weight of an unknown label.

    The released code sets the last three for each data set; these defaults are ours. See `Learner`
    for the other settings.
    """

    short_name = "smile"

    version: str = "graph"
    trust: float = 0.5
    unknown_target: float = 0.01
    unknown_weight: float = 1.0

    def setup(self, X: Features, weak: np.ndarray) -> None:
        if not self._uses_graph():
            return
        row, n_labels = X.first_row, weak.shape[1]
        if row.ndim != 2 or not row.is_floating_point():
            raise ValueError("SMILE's graph needs a table of features. Use version='confidence'.")
        if len(X) > MOST_ROWS:
            raise ValueError(
                f"SMILE's graph compares all pairs of rows, so it takes at most {MOST_ROWS:,}; "
                f"got {len(X):,}. Give a sample of them, or use version='confidence'."
            )
        n_features = row.shape[1]
        self.enhancer_ = GraphEnhancer(n_features, n_labels)
        self.summary_ = networks.mlp(n_features + n_labels, [n_labels], n_labels)
        self.decoder_ = networks.mlp(2 * n_labels, [n_features], n_features)
        if weak.any():  # a model that is being loaded needs no graph
            search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(X) - 1)).fit(X.as_sparse())
            with config_context(working_memory=64):  # in MB, of distances at a time
                neighbours = search.kneighbors(return_distance=False)
            self.neighbours_, self._graph = torch.tensor(neighbours), listening_weights(neighbours)

    def loss(self, batch: Batch) -> Terms:
        logits, y = self.network_(batch.x), batch.present
        estimate, terms = logits, {}
        if self._uses_graph():
            estimate = self.enhancer_(self._graph, batch.index.cpu().numpy(), self.training_rows)
            terms = self._enhancer_terms(estimate, batch)
        start, weight = y + (1 - y) * self.unknown_target, y + (1 - y) * self.unknown_weight
        target = self.trust * estimate.detach().sigmoid() + (1 - self.trust) * start
        return {"classifier": F.binary_cross_entropy_with_logits(logits, target, weight), **terms}

    def _uses_graph(self) -> bool:
        return self.version == "graph" and self.input_ != "pixels"

    def _enhancer_terms(self, estimate: Tensor, batch: Batch) -> Terms:
        """A variational bound: the soft labels must rebuild x, the weak labels and the graph."""
        soft = estimate.sigmoid()
        summary = self.summary_(torch.cat([batch.x, soft], 1))
        rebuilt_x = self.decoder_(torch.cat([soft, summary], 1))
        mean = soft.cpu() if soft.is_mps else soft  # Apple's MPS cannot draw from a Beta
        posterior = torch.distributions.Beta(mean + 1e-5, 1 - mean + 1e-5, validate_args=False)
        drawn = posterior.rsample().to(soft)
        linked = (self.neighbours_[batch.index][:, :, None] == batch.index).any(1).float()
        rebuild = (
            F.mse_loss(rebuilt_x, batch.x)
            + F.binary_cross_entropy_with_logits(drawn.logit(eps=1e-6), batch.present)
            + F.mse_loss(drawn @ drawn.T, linked)
        )
        # The released code's stand-in for a KL from the uniform. It pulls the soft labels to ½.
        shapes = torch.stack([soft, 1 - soft]) + 1e-6
        return {
            "enhancer": F.binary_cross_entropy_with_logits(estimate, batch.present),
            "rebuild": REBUILD_WEIGHT * rebuild,
            "prior": (shapes.lgamma() + (shapes - 1) * shapes.digamma()).sum(0).mean(),
        }

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("version", self.version, ("graph", "confidence"))
        check_number("trust", self.trust, at_least=0, below=1)
        check_number("unknown_target", self.unknown_target, at_least=0, below=1)
        check_number("unknown_weight", self.unknown_weight, above=0)
