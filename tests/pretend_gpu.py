"""A stand-in for CUDA that computes on the processor, and is as strict about where tensors are.

It marks the storage of whatever is made for "cuda". Mixing that with the host's tensors fails as it
would on a GPU, and every call that would make the host wait or copy is counted.
"""

import traceback
from collections import Counter

import torch
import warp
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils import _device
from torch.utils._pytree import tree_leaves

from gaitwright.learn import device_choice
from gaitwright.sim.devices import CUDA, Device

READS = {"item", "tolist", "__bool__", "__float__", "__int__", "__index__", "nonzero", "unique"}
READS |= {"masked_select", "repeat_interleave", "bincount", "multinomial", "argwhere", "equal"}
UPLOADS = {"tensor", "as_tensor", "new_tensor"}
INDEXING = {"__getitem__", "__setitem__"}
BOOKKEEPING = {"__set__", "_has_compatible_shallow_copy_type"}


def on_gpu(tensor):
    with torch._C.DisableTorchFunction():
        return getattr(tensor.untyped_storage(), "on_gpu", False)


def marked(result):
    for tensor in tensors_in(result):
        with torch._C.DisableTorchFunction():
            tensor.untyped_storage().on_gpu = True
    return result


def tensors_in(values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def is_cuda(device):
    return isinstance(device, torch.device) and device.type == "cuda"


class Generator(torch.Generator):
    device = CUDA.tensors


class PretendGpu(TorchFunctionMode):
    def __init__(self, monkeypatch):
        super().__init__()
        self.waits = Counter()  # by the line of ours that caused each
        to_torch, generator = warp.to_torch, Device.generator
        monkeypatch.setattr(warp, "to_torch", lambda array: marked(to_torch(array)))
        monkeypatch.setattr(warp, "device_from_torch", lambda _: "cpu")
        monkeypatch.setattr(device_choice, "_has_gpu", lambda: True)
        monkeypatch.setattr(
            Device,
            "generator",
            lambda at, seed: Generator().manual_seed(seed) if at == CUDA else generator(at, seed),
        )

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        if function == Tensor.device.__get__ and on_gpu(args[0]):
            return CUDA.tensors
        if name in BOOKKEEPING:
            return function(*args, **kwargs)
        if name in ("to", "cpu", "copy_"):
            return self._move(function, args, kwargs)
        given = tensors_in((args, kwargs))
        there = any(map(on_gpu, given))
        if function in _device._device_constructors() and kwargs.get("device") is None:
            kwargs["device"] = _device.CURRENT_DEVICE or torch.device("cpu")
        if made_there := is_cuda(kwargs.get("device")):
            kwargs["device"] = "cpu"
        if (generator := kwargs.get("generator")) is not None:
            assert isinstance(generator, Generator) == (there or made_there), "the wrong generator"
        if there:
            assert name not in ("numpy", "__array__"), "NumPy cannot read a GPU"
            on_host = [each for each in given if each.dim() and not on_gpu(each)]
            assert not on_host, f"{name} mixes the host's tensors with the GPU's"
        if (there and (name in READS or (name in INDEXING and _waits(args[1])))) or (
            name in UPLOADS and (there or made_there)
        ):
            self._wait()
        result = function(*args, **kwargs)
        return marked(result) if there or made_there else result

    def _move(self, function, args, kwargs):
        source = args[0]
        if function.__name__ == "copy_":
            if on_gpu(source) != on_gpu(args[1]):
                self._wait()
            return function(*args, **kwargs)
        bound = any(map(is_cuda, (*args, *kwargs.values())))
        if function.__name__ == "to" and not bound:  # we go back to the host only by `cpu`
            result = function(*args, **kwargs)
            return marked(result) if on_gpu(source) else result
        if bound != on_gpu(source):
            self._wait()
        elif not kwargs.get("copy"):
            return source
        return marked(source.clone()) if bound else source.clone()

    def _wait(self):
        ours = [frame for frame in traceback.extract_stack() if "gaitwright" in frame.filename]
        self.waits[ours[-1].line if ours else ""] += 1


def _waits(index):
    """Lists and arrays are copied from the host, and a mask's count is read by it."""
    parts = index if isinstance(index, tuple) else (index,)
    return any(
        part.dtype == torch.bool or not part.dim()
        if isinstance(part, Tensor)
        else hasattr(part, "__len__")
        for part in parts
    )
