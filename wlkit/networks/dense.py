"""Fully connected networks."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


def hidden_layers(in_features: int, widths: Sequence[int]) -> nn.Sequential:
    """A linear layer and a ReLU for each width. With no widths it passes its input through."""
    layers = nn.Sequential()
    for before, after in pairwise([in_features, *widths]):
        layers.extend([nn.Linear(before, after), nn.ReLU(inplace=True)])
    return layers


def mlp(in_features: int, widths: Sequence[int], out_features: int) -> nn.Sequential:
    """Hidden layers, then a linear output. With no widths it is a linear model."""
    last = [in_features, *widths][-1]
    return hidden_layers(in_features, widths).append(nn.Linear(last, out_features))


@torch.no_grad()
def output_shape(network: nn.Module, row: Tensor) -> torch.Size:
    """The shape that `network` gives each example, found by trying a batch of one."""
    try:
        return network.eval()(row).shape[1:]
    except RuntimeError as error:
        kind = str(row.dtype).removeprefix("torch.")
        problem = f"The network cannot take {kind} rows of shape {tuple(row.shape[1:])} ({error})."
        raise ValueError(f"{problem} Check its first layer.") from error


def check_takes_decimals(network: nn.Module, row: Tensor, why: str, instead: str) -> None:
    """For a method that makes new examples, which token ids do not allow."""
    if not row.is_floating_point():
        try:
            output_shape(network, row.float())
        except ValueError:
            raise ValueError(
                f"{why}, which cannot be done to token ids. Use {instead}, or give embeddings as X."
            ) from None
