"""The policy: (sensors, command, its own state) -> joint targets at 50 Hz.

Training, the preview, validation and export all run this one module.
"""

from __future__ import annotations

from dataclasses import dataclass

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.files import pack_arrays, unpack_arrays
from gaitwright.core.motion import FPS
from gaitwright.task import senses, upgrade
from gaitwright.task.guide import Cue, Guide
from gaitwright.task.networks import Activation, Normaliser, Widths, perceptron
from gaitwright.task.state import State
from gaitwright.task.views import VIEWS, Sight, View

FORMAT_VERSION = 2
# Forward, sideways, turn, style, trigger. A policy of one style ignores the last two.
COMMAND_WIDTH = 5

_ACCELERATION = 1.0  # m/s and rad/s a second, toward a new command
_WAKE_SECONDS = 0.3  # from standing to stepping and back
_DRIFT_SECONDS = 0.6  # over which the velocity error is averaged
_STEADY_SPEED = 0.15  # m/s of velocity error, over which a reflex comes wholly into play
_STUMBLE_SPEED = 0.22  # m/s: shoved harder than this, a standing character starts to step
_RECOVERY_SECONDS = 0.5
_ALARMING_SPEED = 0.28  # m/s of velocity error, from which it braces
_TRIM_SECONDS, _MOST_TRIM = 1.2, 0.3  # in which it steers by its whole error, and rad/s at most
# A trim that never faded would hide a lopsided habit from training, until no trim was left.
_TRIM_FADE_SECONDS = 2.5
_BRACE_SECONDS, _RELAX_SECONDS = 0.1, 1.0


@dataclass(frozen=True)
class Design:
    view: View = "guided"  # what the network is shown
    guided: bool = True  # it corrects the guide's legs and tempo, or else moves all joints alone
    reflexes: bool = True  # its guide braces when off balance, and steers against a steady error
    hidden: Widths = (128, 64, 64)
    activation: Activation = "hardswish"
    action_scale: float = 0.15  # radians per unit of action, and of exploration at the start


class Controller(nn.Module):
    """A network corrects the guide's joint targets so that the character keeps its balance."""

    joints: Tensor  # those that it moves; if it is guided, one more action is the tempo
    command_range: Tensor  # (3, 2)
    own_velocity: Tensor  # (3,)
    scale: Tensor  # () its legs against the standard, for which the speeds above are given

    def __init__(
        self,
        guide: Guide,
        design: Design,
        joints: Tensor,
        command_range: Tensor,
        own_velocity: Tensor,
        scale: Tensor,
    ) -> None:
        super().__init__()
        self.guide = guide
        self.design = design
        self.actions = len(joints) + design.guided
        self.register_buffer("joints", joints)
        self.register_buffer("command_range", command_range)
        self.register_buffer("own_velocity", own_velocity)
        self.register_buffer("scale", scale)
        self._stance = guide.stance()
        rest = self.initial_state(1)
        cue = self.cue(rest)
        width = self.observe(cue.sensors, rest, cue).shape[1]
        self.normaliser = Normaliser(width)
        self.actor = perceptron([width, *design.hidden, self.actions], design.activation, 0.01)

    @property
    def own_command(self) -> tuple[float, float, float]:
        """The velocity of the clip that it learned."""
        forward, sideways, turn = self.own_velocity.tolist()
        return forward, sideways, turn

    def cycle_frames(self, velocity: Array) -> int:
        """The length of a gait cycle at a commanded velocity."""
        one = self.own_velocity.new_ones(1, 1)
        cue = self.guide(0 * one, one.new_tensor(velocity[None]), one)
        return round(FPS / float(cue.frequency))

    def initial_state(self, count: int) -> State:
        widths = (1, 1, 1, 1, 1, 1, 3, 3, self.actions)
        return State(*(self.own_velocity.new_zeros(count, width) for width in widths))

    def forward(self, sensors: Tensor, command: Tensor, state: State) -> tuple[Tensor, State]:
        """(N, J) joint targets, and the state for the next step."""
        cue = self.cue(state)
        action = self.actor(self.normaliser(self.observe(sensors, state, cue)))
        return self.act(action, sensors, command, state, cue)

    def cue(self, state: State) -> Cue:
        trim = functional.pad(state.trim, (2, 0))
        cue = self.guide(
            state.phase, state.velocity + trim, state.activity, state.alarm, state.style
        )
        cue.sensors[:, senses.TWIST] -= trim * state.activity
        return cue

    def observe(self, sensors: Tensor, state: State, cue: Cue) -> Tensor:
        stance = senses.joints(self._stance.sensors)[0][0]
        sight = Sight(sensors, state, cue, self.joints, stance)
        return torch.cat(VIEWS[self.design.view](sight), dim=1)

    def act(
        self, action: Tensor, sensors: Tensor, command: Tensor, state: State, cue: Cue
    ) -> tuple[Tensor, State]:
        """Turn the network's action into joint targets, and move the clock on."""
        wanted = command[:, :3].clamp(*self.command_range.T)
        most = self.scale * (_ACCELERATION / FPS)
        change = (wanted - state.velocity).clamp(-most, most)
        twist = sensors[:, senses.TWIST]
        error = twist - cue.sensors[:, senses.TWIST]
        upset = error[:, :2].norm(dim=1, keepdim=True) / self.scale
        stumbling = upset > _STUMBLE_SPEED
        going = (wanted.abs() + state.velocity.abs()).amax(dim=1, keepdim=True) > 1e-3
        urge = torch.where(going | stumbling, _RECOVERY_SECONDS, state.urge - 1 / FPS).clamp(min=0)
        waking = torch.where(urge > 0, 1.0, -1.0) / (_WAKE_SECONDS * FPS)
        activity = (state.activity + waking).clamp(0, 1)
        # Off balance it may hurry a step or hold one back; otherwise it keeps the clip's time.
        freedom = (upset / _STEADY_SPEED - 1).clamp(0, 1) * self.design.guided
        if self.design.reflexes:  # a hard footfall is over before it can jolt the clock
            freedom = freedom * (2 * state.alarm).clamp(max=1)
        tempo = (0.5 * freedom * action[:, -1:]).clamp(-1, 1).exp()
        fright = ((upset - _ALARMING_SPEED) / _STEADY_SPEED).clamp(0, 1) * self.design.reflexes
        alarm = fright.clamp(
            state.alarm - 1 / (_RELAX_SECONDS * FPS), state.alarm + 1 / (_BRACE_SECONDS * FPS)
        )
        steering = state.drift[:, 2:] / _TRIM_SECONDS + state.trim / _TRIM_FADE_SECONDS
        trim = state.trim - steering / FPS
        following = State(
            phase=(state.phase + tempo * cue.frequency / FPS).frac() * (activity > 0),
            activity=activity,
            urge=urge,
            alarm=alarm,
            trim=trim.clamp(-_MOST_TRIM, _MOST_TRIM) * going * self.design.reflexes,
            style=state.style,
            velocity=state.velocity + change,
            drift=torch.lerp(state.drift, error, 1 / (_DRIFT_SECONDS * FPS)),
            action=action,
        )
        base = cue.targets if self.design.guided else self._stance.targets.expand_as(cue.targets)
        moves = action[:, : len(self.joints)]
        return base.index_add(1, self.joints, moves, alpha=self.design.action_scale), following

    def to_bytes(self) -> bytes:
        arrays = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        design = np.frombuffer(msgspec.json.encode(self.design), dtype=np.uint8)
        return pack_arrays({"format_version": FORMAT_VERSION, "design": design, **arrays})

    @staticmethod
    def from_bytes(content: bytes, name: str = "The policy") -> Controller:
        try:
            tensors = {key: torch.tensor(value) for key, value in unpack_arrays(content).items()}
            if (version := int(tensors.pop("format_version"))) > FORMAT_VERSION:
                raise RunError(f"{name} has the newer format {version}. Update Gaitwright.")
            if version == 1:
                tensors, design = upgrade.controller_from_1(tensors)
            else:
                design = msgspec.json.decode(tensors.pop("design").numpy().tobytes())
            tensors.setdefault("scale", torch.tensor(1.0))
            tables = ("forward_speeds", "sideways_speeds", "walking", "standing")
            controller = Controller(
                Guide(*(tensors[f"guide.{key}"] for key in tables)),
                msgspec.convert(design, Design),
                *(tensors[key] for key in ("joints", "command_range", "own_velocity", "scale")),
            )
            controller.load_state_dict(tensors)
        except (KeyError, ValueError, TypeError, RuntimeError, msgspec.DecodeError) as error:
            raise RunError(f"{name} is damaged. Restore it from a copy, or train again.") from error
        return controller
