"""The building blocks of the controller's and the learner's networks."""

import itertools
from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import torch
from msgspec import Meta
from torch import Tensor, nn

Widths = Annotated[
    tuple[Annotated[int, Meta(ge=2, le=4096, multiple_of=2)], ...], Meta(min_length=1, max_length=8)
]
# ELU's exponential costs half as much as the layer before it. Hardswish is as smooth, and cheap.
Activation = Literal["elu", "hardswish", "relu"]
_ACTIVATIONS: dict[Activation, Callable[[], nn.Module]] = {
    "elu": lambda: nn.ELU(inplace=True),
    "hardswish": nn.Hardswish,
    "relu": lambda: nn.ReLU(inplace=True),
}


def perceptron(
    widths: Sequence[int], activation: Activation = "elu", last_gain: float = 1.0
) -> nn.Sequential:
    """Linear layers of these widths, input first, with the activation between them."""
    layers: list[nn.Module] = []
    for index, (inputs, outputs) in enumerate(itertools.pairwise(widths), start=2):
        linear = nn.Linear(inputs, outputs)
        nn.init.normal_(linear.weight, std=(last_gain if index == len(widths) else 1) / inputs**0.5)
        nn.init.zeros_(linear.bias)
        layers += [linear, _ACTIVATIONS[activation]()]
    return nn.Sequential(*layers[:-1])


class Normaliser(nn.Module):
    """Scales inputs by the running mean and variance of all that it has been shown."""

    mean: Tensor
    variance: Tensor
    count: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))
        self.register_buffer("count", torch.zeros(()))

    def forward(self, values: Tensor) -> Tensor:
        return ((values - self.mean) * (self.variance + 1e-4).rsqrt()).clamp_(-6, 6)

    def update(self, values: Tensor) -> None:
        self.count += len(values)
        share = len(values) / self.count
        shift = values.mean(dim=0) - self.mean
        spread = (values - self.mean).square_().mean(dim=0)
        self.variance += share * (spread - share * shift**2 - self.variance)
        self.mean += share * shift
