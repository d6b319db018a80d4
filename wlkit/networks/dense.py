"""Fully connected networks."""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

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


def is_linear(network: nn.Module) -> bool:
    """Whether this is what `mlp` makes with no hidden layer."""
    return type(network) is nn.Sequential and [type(layer) for layer in network] == [nn.Linear]


@torch.no_grad()
def output_shape(network: nn.Module, row: Tensor) -> torch.Size:
    """The shape that `network` gives each example, found by trying a batch of one."""
    try:
        return one_tensor(network.eval()(row)).shape[1:]
    except RuntimeError as error:
        kind = str(row.dtype).removeprefix("torch.")
        problem = f"The network cannot take {kind} rows of shape {tuple(row.shape[1:])} ({error})."
        raise ValueError(f"{problem} Check its first layer.") from error


def one_tensor(output: Any, when: str = "") -> Tensor:
    if not isinstance(output, Tensor):
        raise ValueError(
            f"The network must return one tensor, but{when} it returns a {type(output).__name__}. "
            "Wrap it in a module that returns only the logits, or turn its other outputs off."
        )
    return output


def check_own_network(network: nn.Module, rows: Tensor, gives_logits: bool) -> None:
    """Try a copy of a user's network in training mode, and see what made its output."""
    with torch.random.fork_rng([]), torch.enable_grad():
        output = one_tensor(copy.deepcopy(network).train()(rows), when=" in training")
    last_step = type(output.grad_fn).__name__
    if (
        gives_logits
        and output.ndim == 2
        and last_step.startswith(("Sigmoid", "Softmax", "LogSoftmax", "LogSigmoid"))
    ):
        raise ValueError(
            f"The network ends in a {last_step.partition('Backward')[0]}, but it must return "
            "logits, to which the loss applies a sigmoid. Remove that last layer."
        )


def check_takes_decimals(network: nn.Module, row: Tensor, why: str, instead: str) -> None:
    """For a method that makes new examples, which token ids do not allow."""
    if not row.is_floating_point():
        try:
            output_shape(network, row.float())
        except ValueError:
            raise ValueError(
                f"{why}, which cannot be done to token ids. Use {instead}, or give embeddings as X."
            ) from None
