"""The policy: (sensors, command, its own state) -> joint targets at 50 Hz.

Training, the preview, validation and export all run this one module.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.files import pack_arrays, unpack_arrays
from gaitwright.core.motion import FPS
from gaitwright.task import senses
from gaitwright.task.guide import Cue, Guide
from gaitwright.task.mirror import TWIST, Mirror
from gaitwright.task.networks import Normaliser, perceptron

FORMAT_VERSION = 1
# Forward, sideways, turn, style, trigger. A policy of one style ignores the last two.
COMMAND_WIDTH = 5

_ACCELERATION = 1.0  # m/s and rad/s a second, toward a new command
_WAKE_SECONDS = 0.3  # from standing to stepping and back
_DRIFT_SECONDS = 0.6  # over which the velocity error is averaged
_STEADY_SPEED = 0.15  # m/s of velocity error; at twice this the tempo is wholly free
_STUMBLE_SPEED = 0.22  # m/s: shoved harder than this, a standing character starts to step
_RECOVERY_SECONDS = 0.5


class State(NamedTuple):
    """The controller's memory for N characters. All zeros is standing at rest."""

    phase: Tensor  # (N, 1) in cycles from the left touchdown
    activity: Tensor  # (N, 1) 0 stands, 1 walks
    urge: Tensor  # (N, 1) seconds for which it will go on stepping
    velocity: Tensor  # (N, 3) the command, eased in
    drift: Tensor  # (N, 3) recent mean of the velocity error
    action: Tensor  # (N, A) the last one


class Controller(nn.Module):
    """A network corrects the guide's joint targets so that the character keeps its balance."""

    joints: Tensor  # (A - 1,) those that it corrects; its last action is the tempo
    action_scale: Tensor  # () radians per unit of action
    command_range: Tensor  # (3, 2)
    own_velocity: Tensor  # (3,)

    def __init__(
        self,
        guide: Guide,
        hidden: tuple[int, ...],
        joints: Tensor,
        action_scale: Tensor,
        command_range: Tensor,
        own_velocity: Tensor,
    ) -> None:
        super().__init__()
        self.guide = guide
        self.hidden = hidden
        self.actions = len(joints) + 1
        self.register_buffer("joints", joints)
        self.register_buffer("action_scale", action_scale)
        self.register_buffer("command_range", command_range)
        self.register_buffer("own_velocity", own_velocity)
        rest = self.initial_state(1)
        cue = self.cue(rest)
        width = self.observe(cue.sensors, rest, cue).shape[1]
        self.normaliser = Normaliser(width)
        self.actor = perceptron([width, *hidden, self.actions], last_gain=0.01)

    @property
    def own_command(self) -> tuple[float, float, float]:
        """The velocity of the clip that it learned."""
        forward, sideways, turn = self.own_velocity.tolist()
        return forward, sideways, turn

    def cycle_frames(self, velocity: Array) -> int:
        """The length of a gait cycle at a commanded velocity."""
        one = self.action_scale.new_ones(1, 1)
        cue = self.guide(0 * one, one.new_tensor(velocity[None]), one)
        return round(FPS / float(cue.frequency))

    def initial_state(self, count: int) -> State:
        widths = (1, 1, 1, 3, 3, self.actions)
        return State(*(self.action_scale.new_zeros(count, width) for width in widths))

    def forward(self, sensors: Tensor, command: Tensor, state: State) -> tuple[Tensor, State]:
        """(N, J) joint targets, and the state for the next step."""
        cue = self.cue(state)
        action = self.actor(self.normaliser(self.observe(sensors, state, cue)))
        return self.act(action, sensors, command, state, cue)

    def cue(self, state: State) -> Cue:
        return self.guide(state.phase, state.velocity, state.activity)

    def observe(self, sensors: Tensor, state: State, cue: Cue) -> Tensor:
        angle = math.tau * state.phase
        angles = torch.cat([angle, 2 * angle], dim=1)
        clock = torch.cat([angles.sin(), angles.cos()], dim=1) * state.activity
        error = sensors - cue.sensors
        joints = error[:, senses.ROOT_WIDTH :].unflatten(1, (2, -1)).index_select(2, self.joints)
        return torch.cat(
            [
                error[:, : senses.ROOT_WIDTH],
                joints.flatten(1),
                clock,
                cue.contacts,
                cue.coming_contacts,
                cue.foot_places,
                cue.foot_heights,
                state.activity,
                state.velocity,
                state.drift,
                state.action,
                torch.ones_like(angle),
            ],
            dim=1,
        )

    def mirrors(self, joints: Mirror) -> tuple[Mirror, Mirror]:
        """Those of the observation and the action, from that of the joints that it corrects.

        The observation's closing 1 flips, so a symmetric network can still learn a lopsided habit.
        """
        action = joints + Mirror.of(1)
        root = Mirror.of(-1, 1) + TWIST + Mirror.of(1, -1, 1)
        clock = Mirror.of(-1, 1, -1, 1)  # half a cycle on
        feet = Mirror.pair(1) + Mirror.pair(1) + Mirror.pair(1, -1) + Mirror.pair(1)
        state = Mirror.of(1) + TWIST + TWIST + action
        return root + joints + joints + clock + feet + state + Mirror.of(-1), action

    def act(
        self, action: Tensor, sensors: Tensor, command: Tensor, state: State, cue: Cue
    ) -> tuple[Tensor, State]:
        """Turn the network's action into joint targets, and move the clock on."""
        wanted = command[:, :3].clamp(*self.command_range.T)
        change = (wanted - state.velocity).clamp(-_ACCELERATION / FPS, _ACCELERATION / FPS)
        twist = sensors[:, senses.TWIST]
        error = twist - cue.sensors[:, senses.TWIST]
        upset = error[:, :2].norm(dim=1, keepdim=True)
        stumbling = upset > _STUMBLE_SPEED
        going = (wanted.abs() + state.velocity.abs()).amax(dim=1, keepdim=True) > 1e-3
        urge = torch.where(going | stumbling, _RECOVERY_SECONDS, state.urge - 1 / FPS).clamp(min=0)
        waking = torch.where(urge > 0, 1.0, -1.0) / (_WAKE_SECONDS * FPS)
        activity = (state.activity + waking).clamp(0, 1)
        # Off balance it may hurry a step or hold one back; otherwise it keeps the clip's time.
        freedom = (upset / _STEADY_SPEED - 1).clamp(0, 1)
        tempo = (0.5 * freedom * action[:, -1:]).clamp(-1, 1).exp()
        following = State(
            phase=(state.phase + tempo * cue.frequency / FPS).frac() * (activity > 0),
            activity=activity,
            urge=urge,
            velocity=state.velocity + change,
            drift=torch.lerp(state.drift, error, 1 / (_DRIFT_SECONDS * FPS)),
            action=action,
        )
        return cue.targets.index_add(1, self.joints, action[:, :-1] * self.action_scale), following

    def to_bytes(self) -> bytes:
        arrays = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        return pack_arrays({"format_version": FORMAT_VERSION, "hidden": self.hidden, **arrays})

    @staticmethod
    def from_bytes(content: bytes, name: str = "The policy") -> Controller:
        try:
            tensors = {key: torch.tensor(value) for key, value in unpack_arrays(content).items()}
            if (version := int(tensors.pop("format_version"))) > FORMAT_VERSION:
                raise RunError(f"{name} has the newer format {version}. Update Gaitwright.")
            tables = ("forward_speeds", "sideways_speeds", "walking", "standing")
            buffers = ("joints", "action_scale", "command_range", "own_velocity")
            controller = Controller(
                Guide(*(tensors[f"guide.{key}"] for key in tables)),
                tuple(tensors.pop("hidden").tolist()),
                *(tensors[key] for key in buffers),
            )
            controller.load_state_dict(tensors)
        except (KeyError, ValueError, TypeError, RuntimeError) as error:
            raise RunError(f"{name} is damaged. Restore it from a copy, or train again.") from error
        return controller
