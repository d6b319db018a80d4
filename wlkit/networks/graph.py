"""A small graph network over nearest neighbours, for SMILE."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn


def listening_weights(neighbours: np.ndarray) -> Any:
    """Row v holds the weights with which v hears each node that chose it as a neighbour."""
    n, k = neighbours.shape
    chosen, chooser = neighbours.ravel(), np.repeat(np.arange(n), k)
    weight = 1 / np.sqrt(k * np.bincount(chosen, minlength=n)[chosen])
    return sparse.csr_matrix((weight.astype(np.float32), (chosen, chooser)), shape=(n, n))


class GraphEnhancer(nn.Module):
    """Two graph convolutions and a linear layer, which give a logit for each node and label."""

    def __init__(self, n_features: int, n_labels: int) -> None:
        super().__init__()
        self.first = nn.Linear(n_features, n_labels)
        self.second = nn.Linear(n_labels, n_labels)
        self.output = nn.Linear(n_labels, n_labels)

    def forward(
        self, graph: Any, nodes: np.ndarray, features: Callable[[np.ndarray], Tensor]
    ) -> Tensor:
        """The same as running on the whole `graph`, but it reads only nodes within two steps."""
        near, from_near = self._heard(graph, nodes)
        far, from_far = self._heard(graph, near)
        hidden = self.first(from_far @ features(far)).relu()
        return self.output(self.second(from_near @ hidden))

    def _heard(self, graph: Any, nodes: np.ndarray) -> tuple[np.ndarray, Tensor]:
        rows = graph[nodes]
        sources = np.unique(rows.indices)
        return sources, torch.from_numpy(rows[:, sources].toarray()).to(self.first.weight.device)
