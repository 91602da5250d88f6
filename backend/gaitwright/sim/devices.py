"""Where a training runs: the device of its tensors, and the engine that goes with it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import mujoco
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from gaitwright.sim.batch import Simulations
from gaitwright.sim.engine import Engine, Physics
from gaitwright.sim.subsets import Masked, Subset

Anything = TypeVar("Anything")
Module = TypeVar("Module", bound=nn.Module)


@dataclass(frozen=True)
class Device:
    tensors: torch.device
    warp: bool  # it runs MuJoCo Warp, and the loop never waits for the host

    def simulations(
        self, model: mujoco.MjModel, count: int, physics: Physics | None, threads: int = 0
    ) -> Engine:
        if not self.warp:
            return Simulations(model, count, physics, threads)
        from gaitwright.sim.warp import WarpSimulations  # an optional extra

        return WarpSimulations(model, count, physics, self.tensors)

    def subset(self, mask: Tensor) -> Subset:
        """Those of (N,) that are true now."""
        return Masked(mask.clone()) if self.warp else Subset(mask.nonzero()[:, 0])

    def generator(self, seed: int) -> torch.Generator:
        return torch.Generator(self.tensors).manual_seed(seed)

    def holding(self, value: Anything) -> Anything:
        """A deep copy with every tensor in it on this device; for the processor, `value` itself."""
        if not self.warp:
            return value
        with _Moving(self.tensors):
            moved = copy.deepcopy(value)
        return moved.to(self.tensors) if isinstance(moved, nn.Module) else moved


CPU = Device(torch.device("cpu"), warp=False)
CUDA = Device(torch.device("cuda", 0), warp=True)
WARP_CPU = Device(torch.device("cpu"), warp=True)  # slow, but the code of a GPU on any machine


class Twins(Generic[Module]):
    """A module on the host, and its copy on a device. On the processor they are one."""

    def __init__(self, host: Module, device: Device) -> None:
        self.there = device.holding(host)
        tensors = ([*each.parameters(), *each.buffers()] for each in (host, self.there))
        self._pairs = [] if self.there is host else list(zip(*tensors, strict=True))
        self._versions = self._read_versions()

    @torch.no_grad()
    def agree(self) -> None:
        """Copy each tensor that was written to since the last call over its twin."""
        for (host, there), (at_host, at_device) in zip(self._pairs, self._versions, strict=True):
            if host._version != at_host:
                there.copy_(host)
            elif there._version != at_device or there.requires_grad:  # fused Adam leaves no trace
                host.copy_(there)
        self._versions = self._read_versions()

    def _read_versions(self) -> list[tuple[int, int]]:
        return [(host._version, there._version) for host, there in self._pairs]


class _Moving(TorchFunctionMode):
    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._device = device

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is Tensor.__deepcopy__:
            return args[0].detach().to(self._device, copy=True)
        return function(*args, **(kwargs or {}))
