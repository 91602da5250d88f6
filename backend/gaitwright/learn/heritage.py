"""What a training starts from: an earlier run, a base policy, or nothing."""

from dataclasses import replace
from pathlib import Path

from gaitwright.core.errors import RunError
from gaitwright.core.files import BUNDLED_BASES, read_file, unpack_arrays
from gaitwright.core.rig import Rig, bundled_rigs
from gaitwright.learn.checkpoint import resume_from
from gaitwright.learn.learner import Learner
from gaitwright.learn.recipe import Recipe
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.devices import CPU, Device
from gaitwright.task.emphasis import Emphasis
from gaitwright.task.material import Material
from gaitwright.task.run import Run


def new_learner(
    material: Material,
    rig: Rig,
    recipe: Recipe,
    seed: int,
    start_from: Path | None,
    device: Device = CPU,
) -> tuple[Learner, Emphasis]:
    """A learner, and the coaching that it has had. `start_from` is a run or a base policy."""
    start_from = start_from or _bundled_base(rig, recipe)
    if start_from is None:
        return Learner(material, rig, recipe, seed, device=device), Emphasis()
    coaching, resume_at = Emphasis(), recipe.resume_at
    try:
        if start_from.is_file():
            content = read_file(start_from)
        else:
            earlier = Run.open(start_from)
            if earlier.motions[0].joint_names != rig_figure(rig).joint_names:
                raise ValueError("its rig has other joints")
            (content, coaching), controller = resume_from(earlier), earlier.controller()
            if controller.design.view != recipe.controller.view:
                raise ValueError("it was trained with another recipe")
            # Its weights mean what they do only in its own networks.
            imu_only = recipe.controller.imu_only or controller.design.imu_only
            recipe = replace(
                recipe,
                controller=replace(controller.design, imu_only=imu_only),
                ppo=replace(recipe.ppo, critic_hidden=_hidden(content, "ppo.critic")),
                style=replace(recipe.style, hidden=_hidden(content, "discriminator.network")),
            )
            if not controller.command_range.any():
                resume_at = recipe.task.command_reach.start
        learner = Learner(material, rig, recipe, seed, device=device)
        learner.inherit(content)
    except (OSError, ValueError) as error:
        raise RunError(
            f"Cannot train on from {start_from}: {error}. "
            "Use its rig and recipe, or leave out --from."
        ) from error
    learner.experience.clamp_(max=resume_at)
    return learner, coaching


def _hidden(learner: bytes, network: str) -> tuple[int, ...]:
    arrays = unpack_arrays(learner)
    biases = (name for name in arrays if name.startswith(network) and name.endswith(".bias"))
    return tuple(arrays[name].size for name in biases)[:-1]


def _bundled_base(rig: Rig, recipe: Recipe) -> Path | None:
    """That of the bundled rig, which also serves a copy in another costume."""
    if not recipe.base or rig.name not in bundled_rigs() or _shape(recipe) != _shape(Recipe()):
        return None
    path = BUNDLED_BASES / f"{rig.name}.npz"
    original, own = rig_figure(Rig.load(rig.name)), rig_figure(rig)
    same_body = (original.joint_names, original.parts) == (own.joint_names, own.parts)
    return path if same_body and path.exists() else None


def _shape(recipe: Recipe) -> tuple[object, ...]:
    task, ppo, design = recipe.task, recipe.ppo, replace(recipe.controller, imu_only=False)
    return design, ppo.critic_hidden, recipe.style.hidden, task.look, task.references
