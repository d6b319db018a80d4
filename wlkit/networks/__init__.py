"""The networks that the methods are built from."""

from wlkit.networks.correlation import LabelCorrelation
from wlkit.networks.dense import hidden_layers, mlp

__all__ = ["LabelCorrelation", "hidden_layers", "mlp"]
