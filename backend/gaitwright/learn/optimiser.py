"""Muon (Jordan et al. 2024) for a perceptron that may be tied to be symmetric.

`torch.optim.Muon` works in bfloat16 alone, which is slow on most processors, and one matrix at a
time.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from gaitwright.learn.precision import quick_maths
from gaitwright.task.mirror import Mirror

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_STEPS = 4
_ADAM_SIZE = 0.3  # the typical entry of an Adam step, so that one rate serves both


def orthogonalised(matrices: Tensor) -> Tensor:
    """(K, rows, columns) with all singular values brought near 1."""
    a, b, c = _NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    with quick_maths():
        for _ in range(_NEWTON_SCHULZ_STEPS):
            gram = x @ x.mT
            x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.float()


class Optimiser:
    """Muon for the hidden layers' weights, if asked for, and Adam for all else.

    With `mirrors` of the input and output, the weights are tied so that a mirrored input gives the
    mirrored output. What one leg learns the other then knows too, at no cost a sample.
    """

    def __init__(
        self,
        network: nn.Sequential,
        rate: float,
        mirrors: tuple[Mirror, Mirror] | None = None,
        others: Sequence[nn.Parameter] = (),
        muon: bool = True,
    ) -> None:
        self.rate = rate
        layers = [layer for layer in network if isinstance(layer, nn.Linear)]
        weights = [layer.weight for layer in layers]
        self._matrices = weights[:-1] if muon else []
        rest = [*(layer.bias for layer in layers), *weights[len(self._matrices) :], *others]
        self._parameters = [*self._matrices, *rest]
        self._adam = torch.optim.Adam(rest, rate, fused=True)
        # Padded to one shape, the matrices are made orthogonal in one batch.
        shape = [max(matrix.shape[axis] for matrix in weights[:-1]) for axis in (0, 1)]
        self._momentum = torch.zeros(len(self._matrices), *shape)
        self._ties = _tie(layers, *mirrors) if mirrors else []

    def descend(self, loss: Tensor) -> None:
        slopes = [slope.contiguous() for slope in torch.autograd.grad(loss, self._parameters)]
        for parameter, slope in zip(self._parameters, slopes, strict=True):
            parameter.grad = slope
        with torch.no_grad():
            for parameter, mirror in self._ties:
                _symmetrise(parameter.grad, mirror)
            nn.utils.clip_grad_norm_(self._parameters, 1.0, foreach=True)
            for slope in slopes:
                slope.nan_to_num_(0, 0, 0)  # one blown-up simulation must not ruin the network
            self._adam.param_groups[0]["lr"] = self.rate
            self._adam.step()
            self._momentum *= _MOMENTUM
            for matrix, momentum in zip(self._matrices, self._momentum, strict=True):
                momentum[: len(matrix), : matrix.shape[1]] += matrix.grad
            for matrix, step in zip(self._matrices, orthogonalised(self._momentum), strict=True):
                size = self.rate * _ADAM_SIZE * max(matrix.shape) ** 0.5
                matrix.sub_(step[: len(matrix), : matrix.shape[1]], alpha=size)


def _tie(layers: list[nn.Linear], inputs: Mirror, outputs: Mirror) -> list[tuple[Tensor, Mirror]]:
    """Make fresh layers symmetric, with each hidden unit the twin of another."""
    hidden = [Mirror.pair(*[1] * (layer.out_features // 2)) for layer in layers[:-1]]
    ties: list[tuple[Tensor, Mirror]] = []
    for layer, before, after in zip(layers, [inputs, *hidden], [*hidden, outputs], strict=True):
        order = after.order[:, None] * len(before.order) + before.order
        weights = Mirror(order.flatten(), torch.outer(after.signs, before.signs).flatten())
        ties += [(layer.weight, weights), (layer.bias, after)]
    for parameter, mirror in ties:
        _symmetrise(parameter.data, mirror).mul_(2**0.5)  # averaging halved the variance
    return ties


def _symmetrise(values: Tensor | None, mirror: Mirror) -> Tensor:
    assert values is not None
    flat = values.view(-1)
    return flat.lerp_(mirror(flat), 0.5)
