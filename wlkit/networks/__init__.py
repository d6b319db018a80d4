"""The networks that the methods are built from."""

from wlkit.networks.attention import LabelAttention, LabelwiseLinear
from wlkit.networks.backbones import Backbone
from wlkit.networks.correlation import LabelCorrelation
from wlkit.networks.dense import hidden_layers, mlp

__all__ = [
    "Backbone",
    "LabelAttention",
    "LabelCorrelation",
    "LabelwiseLinear",
    "hidden_layers",
    "mlp",
]
