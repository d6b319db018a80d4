"""NMCB's label correlation layer."""

from torch import Tensor, nn

from wlkit._util.checks import check_number
from wlkit.networks.dense import mlp


class LabelCorrelation(nn.Module):
    """Map mixed candidate labels to a target, sigmoid(W y + b) (Gao et al. 2025, Eq. 4).

    Each step of `depth` above 1 adds a hidden layer of 1,000 units, as in the paper's Table 7.
    """

    def __init__(self, n_labels: int, depth: int = 1) -> None:
        super().__init__()
        check_number("depth", depth, at_least=1, whole=True)
        self.layers = mlp(n_labels, [1000] * (depth - 1), n_labels)

    def forward(self, candidates: Tensor) -> Tensor:
        return self.layers(candidates).sigmoid()
