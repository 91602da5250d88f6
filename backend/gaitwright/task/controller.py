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
from gaitwright.core.repertoire import (
    BLEND,
    CADENCE,
    COMMAND_WIDTH,
    OTHER_STYLE,
    STYLE,
    TRIGGER,
    Repertoire,
)
from gaitwright.task import senses, upgrade
from gaitwright.task.estimator import UNMEASURED, Estimator
from gaitwright.task.guide import Cue, Guide
from gaitwright.task.moves import Moves
from gaitwright.task.networks import Activation, Normaliser, Widths, perceptron
from gaitwright.task.state import State
from gaitwright.task.views import VIEWS, Sight, View

FORMAT_VERSION = 3

_ACCELERATION = 1.0  # m/s and rad/s a second, toward a new command
_RUNNING_ACCELERATION = 1.7  # of a policy that runs, which has so much more range to cover
_SWITCH_SECONDS = 0.6  # from one gait to another
_MOST_HASTE, _HASTE_PACE = 0.45, 0.15  # see `State`; the share of the way to a cadence in a step
_WAKE_SECONDS = 0.3  # from standing to stepping and back
DRIFT_SECONDS = 0.6  # over which the velocity error is averaged; within a move it adds up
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
    imu_only: bool = False  # it estimates its root's velocity and height, for want of sensors


class Controller(nn.Module):
    """A network corrects the guide's joint targets so that the character keeps its balance."""

    joints: Tensor  # those that it moves; if it is guided, one more action is the tempo
    command_range: Tensor  # (3, 2)
    own_velocities: Tensor  # (G, 3) of each gait
    _gaits: Tensor  # (2, G, G) which gait each style is, at a walk and at a run
    scale: Tensor  # () its legs against the standard, for which the speeds above are given

    def __init__(
        self,
        guide: Guide,
        design: Design,
        joints: Tensor,
        command_range: Tensor,
        scale: Tensor,
        repertoire: Repertoire,
        moves: Moves | None = None,
    ) -> None:
        super().__init__()
        self.guide = guide
        self.design, self.repertoire, self.moves = design, repertoire, moves
        self.actions = len(joints) + design.guided
        self.register_buffer("joints", joints)
        self.register_buffer("command_range", command_range)
        velocities = torch.tensor([gait.velocity for gait in repertoire.gaits]).float()
        self.register_buffer("own_velocities", velocities, persistent=False)
        self.register_buffer("_gaits", _gaits_by_speed(repertoire), persistent=False)
        self.register_buffer("scale", scale)
        self._stance = Cue.of(guide.standing[:1])
        rest = self.initial_state(1)
        cue = self.cue(rest)
        width = self.observe(cue.sensors, rest, cue).shape[1]
        self.normaliser = Normaliser(width)
        self.actor = perceptron([width, *design.hidden, self.actions], design.activation, 0.01)
        self.estimator = Estimator(self.sight(cue.sensors, rest, cue)) if design.imu_only else None

    @property
    def own_velocity(self) -> Tensor:
        """(3,) that of its first gait."""
        return self.own_velocities[0]

    @property
    def own_command(self) -> tuple[float, float, float]:
        """The velocity of the clip that it learned."""
        forward, sideways, turn = self.own_velocity.tolist()
        return forward, sideways, turn

    def cycle_frames(self, command: Array) -> int:
        """The length of a gait cycle under a command."""
        return round(
            FPS / float(self.cue(self.under_way(self.scale.new_tensor(command[None]))).frequency)
        )

    def initial_state(self, count: int) -> State:
        wider = {
            "shares": len(self.own_velocities),
            "velocity": 3,
            "drift": 3,
            "estimate": len(UNMEASURED),
            "action": self.actions,
        }
        return State(*(self.scale.new_zeros(count, wider.get(name, 1)) for name in State._fields))

    def under_way(self, command: Tensor) -> State:
        """The state of characters that have been stepping at these commands for a while."""
        command, rest = _whole(command), self.initial_state(len(command))
        velocity = command[:, :3].clone()
        shares = self._wanted_shares(command, velocity)
        return rest._replace(activity=rest.activity + 1, velocity=velocity, shares=shares)

    def forward(self, sensors: Tensor, command: Tensor, state: State) -> tuple[Tensor, State]:
        """(N, J) joint targets, and the state for the next step."""
        cue = self.cue(state)
        if self.estimator:
            sensors = self.estimator(self.sight(sensors, state, cue))
        action = self.actor(self.normaliser(self.observe(sensors, state, cue)))
        return self.act(action, sensors, command, state, cue)

    def cue(self, state: State) -> Cue:
        trim = functional.pad(state.trim, (2, 0))
        gaits, shares = state.bank.long(), None
        if (count := len(self.repertoire.gaits)) > 1:
            rest = functional.pad(1 - state.shares.sum(dim=1, keepdim=True), (0, count - 1))
            gaits, shares = gaits + torch.arange(count, device=rest.device), state.shares + rest
        move = self.moves.cues[self.moves.rows(state)] if self.moves else None
        velocity = state.velocity + trim
        cue = self.guide(
            state.phase, velocity, state.activity, state.alarm, gaits, shares, state.haste, move
        )
        cue.sensors[:, senses.TWIST] -= trim * state.activity
        return cue

    def sight(self, sensors: Tensor, state: State, cue: Cue) -> Sight:
        return Sight(sensors, state, cue, self.joints, senses.joints(self._stance.sensors)[0][0])

    def observe(self, sensors: Tensor, state: State, cue: Cue) -> Tensor:
        return torch.cat(VIEWS[self.design.view](self.sight(sensors, state, cue)), dim=1)

    def act(
        self, action: Tensor, sensors: Tensor, command: Tensor, state: State, cue: Cue
    ) -> tuple[Tensor, State]:
        """Turn the network's action into joint targets, and move the clock on."""
        command, move, cursor = _whole(command), state.move, state.cursor
        wanted = command[..., :3].clamp(*self.command_range.T)
        acceleration = _RUNNING_ACCELERATION if self.repertoire.fastest_walk else _ACCELERATION
        most = self.scale * (acceleration / FPS)
        twist = sensors[..., senses.TWIST]
        error = twist - cue.sensors[..., senses.TWIST]
        upset = error[..., :2].norm(dim=1, keepdim=True) / self.scale
        if self.moves:
            move = self.moves.chosen(state, command[..., TRIGGER, None])
            wanted = wanted * (move == 0)
            upset = upset * (1 - self.moves.committed[self.moves.rows(state)])
        change = (wanted - state.velocity).clamp(-most, most)
        stumbling = upset > _STUMBLE_SPEED
        going = (wanted.abs() + state.velocity.abs()).amax(dim=1, keepdim=True) > 1e-3
        urge = torch.where(going | stumbling, _RECOVERY_SECONDS, state.urge - 1 / FPS).clamp(min=0)
        waking = torch.where(urge > 0, 1.0, -1.0) / (_WAKE_SECONDS * FPS)
        activity = (state.activity + waking).clamp(0, 1)
        # Off balance it may hurry a step or hold one back; otherwise it keeps the clip's time.
        freedom = (upset / _STEADY_SPEED - 1).clamp(0, 1) * float(self.design.guided)
        if self.design.reflexes:  # a hard footfall is over before it can jolt the clock
            freedom = freedom * (2 * state.alarm).clamp(max=1)
        tempo = (0.5 * freedom * action[..., -1:]).clamp(-1, 1).exp()
        fright = ((upset - _ALARMING_SPEED) / _STEADY_SPEED).clamp(0, 1) * float(
            self.design.reflexes
        )
        alarm = fright.clamp(
            state.alarm - 1 / (_RELAX_SECONDS * FPS), state.alarm + 1 / (_BRACE_SECONDS * FPS)
        )
        steering = state.drift[..., 2:] / _TRIM_SECONDS + state.trim / _TRIM_FADE_SECONDS
        trim = state.trim - steering / FPS
        if self.moves:
            move, cursor = self.moves.advance(move, cursor, activity)
        cadence = command[..., CADENCE, None]
        lack = torch.where(cadence > 0, cadence / cue.frequency - 1, -state.haste)
        following = State(
            phase=(state.phase + tempo * cue.frequency / FPS).frac() * (activity > 0),
            activity=activity,
            urge=urge,
            alarm=alarm,
            trim=trim.clamp(-_MOST_TRIM, _MOST_TRIM) * going * float(self.design.reflexes),
            haste=(state.haste + _HASTE_PACE * lack * activity).clamp(-_MOST_HASTE, _MOST_HASTE),
            move=move,
            cursor=cursor,
            bank=state.bank,
            shares=self._eased_shares(command, state),
            velocity=state.velocity + change,
            drift=state.drift + (error - state.drift * (cursor == 0)) / (DRIFT_SECONDS * FPS),
            estimate=self.estimator.errors(sensors, cue) if self.estimator else state.estimate,
            action=action,
        )
        base = cue.targets if self.design.guided else self._stance.targets.expand_as(cue.targets)
        moves = action[..., : len(self.joints)]
        return base.index_add(1, self.joints, moves, alpha=self.design.action_scale), following

    def _wanted_shares(self, command: Tensor, velocity: Tensor) -> Tensor:
        """(N, G) for the command's styles. Past a walk's top speed each is a run."""
        last = len(self.own_velocities) - 1
        fast = (velocity[:, 0] > self.repertoire.fastest_walk + 1e-3).long()
        first, second = (
            self._gaits[fast, command[:, column].round().clamp(0, last).long()]
            for column in (STYLE, OTHER_STYLE)
        )
        return torch.lerp(first, second, command[:, BLEND, None].clamp(0, 1))

    def _eased_shares(self, command: Tensor, state: State) -> Tensor:
        if len(self.own_velocities) == 1:
            return torch.ones_like(state.shares)
        change = self._wanted_shares(command, state.velocity) - state.shares
        most = torch.where(state.activity > 0, 1 / (_SWITCH_SECONDS * FPS), 1.0)
        return state.shares + change / (change.abs().amax(dim=1, keepdim=True) / most).clamp(min=1)

    def to_bytes(self) -> bytes:
        arrays = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        for name, table in (("design", self.design), ("repertoire", self.repertoire)):
            arrays[name] = np.frombuffer(msgspec.json.encode(table), dtype=np.uint8)
        return pack_arrays({"format_version": FORMAT_VERSION, **arrays})

    @staticmethod
    def from_bytes(content: bytes, name: str = "The policy") -> Controller:
        try:
            tensors = {key: torch.tensor(value) for key, value in unpack_arrays(content).items()}
            if (version := int(tensors.pop("format_version"))) > FORMAT_VERSION:
                raise RunError(f"{name} has the newer format {version}. Update Gaitwright.")
            tables = upgrade.controller(tensors, version)
            guide, moves = (
                {
                    key.removeprefix(part): value
                    for key, value in tensors.items()
                    if key.startswith(part)
                }
                for part in ("guide.", "moves.")
            )
            controller = Controller(
                Guide(**guide),
                msgspec.convert(tables["design"], Design),
                tensors["joints"],
                tensors["command_range"],
                tensors["scale"],
                msgspec.convert(tables["repertoire"], Repertoire),
                Moves(**moves) if moves else None,
            )
            controller.load_state_dict(tensors)
            rest = controller.initial_state(1)
            targets, _ = controller(
                controller.cue(rest).sensors, controller.own_velocities[:1], rest
            )
            if not all(each.isfinite().all() for each in (targets, *tensors.values())):
                raise ValueError("it holds a value that is not a finite number")
        except (LookupError, ValueError, TypeError, RuntimeError, msgspec.DecodeError) as error:
            raise RunError(f"{name} is damaged. Restore it from a copy, or train again.") from error
        return controller


def _whole(command: Tensor) -> Tensor:
    lacking = COMMAND_WIDTH - int(command.shape[1])
    return functional.pad(command, (0, lacking)) if lacking else command


def _gaits_by_speed(repertoire: Repertoire) -> Tensor:
    """A style stands in for itself where it can; elsewhere the first gait that can does."""
    runs = [gait.runs for gait in repertoire.gaits]
    choices = [
        [
            gait if own == fast or not repertoire.fastest_walk else runs.index(fast)
            for gait, own in enumerate(runs)
        ]
        for fast in (False, True)
    ]
    return torch.eye(len(runs))[torch.tensor(choices)]
