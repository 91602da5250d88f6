"""Choose where to train. A GPU is tried first, and compared with the processor."""

import importlib.util
import math
from collections.abc import Callable
from dataclasses import astuple

import torch

from gaitwright.core.errors import GaitwrightError, RunError
from gaitwright.core.rig import Rig
from gaitwright.learn.learner import Learner
from gaitwright.learn.recipe import Recipe
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.devices import CPU, CUDA, Device
from gaitwright.sim.engine import with_newton
from gaitwright.sim.scene import training_model
from gaitwright.task.conditions import Conditions
from gaitwright.task.material import Material

MOST_DISAGREEMENT = 0.01  # metres or radians

_ROLLOUT_STEPS = 8
_WRIGGLE = 0.1  # radians
_SUNK = 0.001  # metres: whether soles at exactly 0 touch is a matter of rounding
_CHECKING = "Checking the GPU. The first time, compiling for it can take some minutes."


def choose_device(
    wanted: str, material: Material, rig: Rig, recipe: Recipe, tell: Callable[[str], None]
) -> tuple[Device, list[str]]:
    """The device for "auto", "cpu" or "cuda", and a note if there is a GPU with something amiss."""
    if wanted == "cpu" or (wanted == "auto" and not _has_gpu()):
        return CPU, []
    try:
        apart = _trial(material, rig, recipe, tell)
    except RunError as error:
        if wanted == "cuda":
            raise
        device, note = CPU, f"{error} The processor was used instead."
    else:
        if apart < MOST_DISAGREEMENT:
            return CUDA, []
        device, note = CUDA, f"The GPU's physics is off by {apart:.2g} m or rad for this rig."
        if wanted == "auto":
            device, note = CPU, f"{note} The processor was used instead."
    tell(note)
    return device, [note]


def disagreement(rig: Rig, device: Device, count: int) -> float:
    """How far the usual simulation strays from plain MuJoCo's in a short wriggle on the floor.

    A few stray further, where a contact begins one step apart.
    """
    figure, model = rig_figure(rig), with_newton(training_model(rig))
    random = CPU.generator(0)
    physics = Conditions().draw_physics(count, random)
    start = torch.tensor([0, 0, figure.stance_height - _SUNK, 1, 0, 0, 0, *figure.stance]).float()
    wriggles = _WRIGGLE * torch.randn(_ROLLOUT_STEPS, count, model.nu, generator=random)
    inputs = physics, start.expand(count, -1), torch.zeros(count, model.nv), start[7:] + wriggles
    ends = []
    for each in (CPU, device):
        own_physics, qpos, qvel, plan = each.holding(inputs)
        sims = each.simulations(model, count, own_physics)
        sims.reset(torch.arange(count, device=each.tensors), qpos, qvel)
        for targets in plan:
            sims.step(targets)
        ends.append(sims.qpos.cpu())
    return float((ends[0] - ends[1]).abs().amax(dim=1).quantile(0.75))


def _has_gpu() -> bool:
    return torch.cuda.is_available()


def _trial(material: Material, rig: Rig, recipe: Recipe, tell: Callable[[str], None]) -> float:
    """The GPU's disagreement, once it has been through an iteration of this training.

    That is at full size, so memory runs out now if ever, and no kernel is left to compile.
    """
    if not _has_gpu():
        cause = "finds no NVIDIA GPU" if torch.version.cuda else "was built without CUDA"
        remedy = "Leave out --device, or install an NVIDIA driver and PyTorch for CUDA"
        raise _unusable(f"PyTorch {cause}", remedy)
    if not importlib.util.find_spec("mujoco_warp"):
        remedy = "Set up the backend again, or pip install 'gaitwright[gpu]'"
        raise _unusable("MuJoCo Warp is missing", remedy)
    tell(_CHECKING)
    remedy = "Close other programs that use it, or update its driver"
    try:
        apart = disagreement(rig, CUDA, recipe.ppo.gpu_simulations)
        lesson = Learner(material, rig, recipe, 0, device=CUDA).iterate()
    except GaitwrightError:
        raise
    except Exception as error:  # drivers and kernels fail in every way
        said = " ".join(str(error).split())[:200]
        raise _unusable(f"its trial failed ({type(error).__name__}: {said})", remedy) from error
    if not all(map(math.isfinite, astuple(lesson))):
        raise _unusable("its trial gave numbers that are not finite", remedy)
    return apart


def _unusable(cause: str, remedy: str) -> RunError:
    return RunError(f"Cannot train on the GPU: {cause}. {remedy}.")
