"""Many characters practising at once, each under its own physics, commands and pushes."""

from typing import NamedTuple

import torch
from torch import Tensor

from gaitwright.core.motion import FPS
from gaitwright.core.repertoire import COMMAND_WIDTH
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.devices import CPU, Device
from gaitwright.sim.engine import Engine
from gaitwright.sim.scene import TRAINING_TIMESTEP, training_model
from gaitwright.sim.subsets import Subset
from gaitwright.task import senses
from gaitwright.task.controller import Controller
from gaitwright.task.guide import Cue
from gaitwright.task.habits import Habits
from gaitwright.task.looks import Frame, end_bodies
from gaitwright.task.mirror import TWIST, Mirror
from gaitwright.task.moment import Moment
from gaitwright.task.move_rewards import called_off, conviction
from gaitwright.task.moves import Moves
from gaitwright.task.orders import draw_orders, retrigger, suited
from gaitwright.task.references import References
from gaitwright.task.rewards import task_reward, term_weights
from gaitwright.task.settings import TaskSettings
from gaitwright.task.state import State
from gaitwright.task.terrain import Terrain

_SHAKEN_SECONDS = 0.7  # after a push; calm returns over as long again
_RETRY_SECONDS = 2.0  # a fall this soon after a push is blamed on it
_MOVE_START_SHARE = 0.5  # of episodes that would begin standing, that begin within a move
# Of what only the critic is told, in the order of `Environment.observe`.
SECRETS_MIRROR = (
    Mirror.of(1, 1, 1, 1) + TWIST + Mirror.of(1, 1, 1) + Mirror.pair(1) + Mirror.pair(1, -1)
)


class Step(NamedTuple):
    """The result of one action for each of N characters."""

    reward: Tensor  # (N,)
    fell: Tensor  # (N,) bool; those have started again
    exploded: Tensor  # (N,) bool; they count as fallen
    velocity: Tensor  # (N, 3) that it was to have
    frames: tuple[Frame, Frame]  # before and after, for the discriminator
    ideal_frames: tuple[Frame, Frame]  # the same in its reference
    moment: Moment  # what the rewards saw


class Environment:
    """Commands keep changing, so an episode need only end by a fall."""

    _sims: Engine

    def __init__(
        self,
        rig: Rig,
        controller: Controller,
        settings: TaskSettings,
        references: References | None,
        count: int,
        seed: int,
        threads: int,
        device: Device = CPU,
    ) -> None:
        """The controller and the references are on the device already."""
        self._threads, self._device = threads, device
        self.random = device.generator(seed)
        self._rig, self._figure = rig, rig_figure(rig)
        self._controller, self._settings, self._references = controller, settings, references
        with device.tensors:
            self._populate(count)

    def _populate(self, count: int) -> None:
        controller, settings = self._controller, self._settings
        conditions = suited(settings.conditions, controller.repertoire)
        self._physics = physics = conditions.draw_physics(count, self.random)
        self._traits = torch.stack([*vars(physics).values()][:4], dim=1)
        self._ends = end_bodies(self._figure) if settings.look == "agile" else []
        self._detailed = "stumble" in term_weights(settings.rewards, 0) or bool(self._ends)
        self._timestep = 0.0
        self._speed_limits = torch.tensor(self._figure.speed_limits).float()
        parts = len(controller.repertoire.gaits) + len(controller.repertoire.feats)
        self._habits = Habits(controller.joints, self._figure.scale, parts)
        self._terrain = None
        if settings.conditions.hilly:
            ground = settings.conditions.ground
            self._terrain = Terrain(ground, count, self._figure.scale, self.random)
        self._state = controller.initial_state(count)
        self._commands = torch.zeros(count, COMMAND_WIDTH)
        self._cycles = torch.zeros(count, dtype=torch.long)
        self._cue = controller.cue(self._state)
        self._frame = Frame(self._cue.sensors.clone(), torch.zeros(count, 3 * len(self._ends)))
        self._believed = self._frame.sensors  # by a controller with an estimator
        self._soles = torch.zeros(3, 4, 2, count)
        self._foot_places = torch.zeros(count, 4)
        self._earlier_action = self._state.action.clone()
        self._targets = self._cue.targets.clone()
        self._since_push = torch.full((count,), _RETRY_SECONDS)
        self._fresh = torch.ones(count, dtype=torch.bool)
        self.mature(0)
        everyone = self._device.subset(self._fresh)
        self._pushed = self._situation(everyone)  # as each was just after its last push
        self._restart(everyone, ~self._fresh)

    def mature(self, samples: int, halvings: int = 0) -> None:
        """Set all that follows a schedule. `halvings` make the physics step finer."""
        settings = self._settings
        self._samples = samples
        self._weights = term_weights(settings.rewards, samples)
        timestep = TRAINING_TIMESTEP / 2**halvings
        if timestep != self._timestep:
            model = training_model(
                self._rig, timestep, sense_floor=self._detailed, foot_planes=bool(self._terrain)
            )
            count = len(self._commands)
            sims = self._device.simulations(model, count, self._physics, self._threads)
            if self._timestep:
                everyone = torch.arange(count, device=sims.qpos.device)
                sims.reset(everyone, self._sims.qpos, self._sims.qvel)
            self._sims, self._timestep = sims, timestep

    def observe(self) -> tuple[Tensor, Tensor]:
        """What the controller sees, and what only the critic is told besides."""
        cue, sensors = self._cue, self._frame.sensors
        secrets = [
            self._traits,
            self._commands[:, :3] * (self._state.move == 0) - self._state.velocity,
            self._state.urge,
            self._calm()[:, None],
            (sensors[:, senses.HEIGHT] - cue.sensors[:, senses.HEIGHT])[:, None],
            self._soles[2].amin(dim=0).T - cue.foot_heights,
            self._foot_places - cue.foot_places,
        ]
        if self._references:
            secrets += [sensors[:, senses.TWIST], self._references.codes[self._cursor()]]
        readings = self._settings.conditions.blurred(sensors, self.random)
        if estimator := self._controller.estimator:
            readings = self._believed = estimator(
                self._controller.sight(readings, self._state, cue)
            )
        return self._controller.observe(readings, self._state, cue), torch.cat(secrets, dim=1)

    def example(self) -> Tensor:
        """For the controller's estimator, of what was last observed. Empty if it has none."""
        controller, truth = self._controller, self._frame.sensors
        if not controller.estimator:
            return truth[:, :0]
        sight = controller.sight(self._believed, self._state, self._cue)
        return controller.estimator.example(sight, truth)

    def step(self, action: Tensor) -> Step:
        before, state, cue_before, soles_before = self._frame, self._state, self._cue, self._soles
        sensed = self._believed if self._controller.estimator else before.sensors
        targets, self._state = self._controller.act(
            action, sensed, self._commands, state, cue_before
        )
        if self._terrain:
            self._terrain.step(self._sims, targets)
        else:
            self._sims.step(targets)
        self._cue = cue = self._controller.cue(self._state)
        if moves := self._controller.moves:
            self._climb(moves)
        self._measure()
        tempo = (self._state.phase - state.phase) % 1 * FPS / cue_before.frequency
        weight = GRAVITY * self._figure.masses.sum()
        busy = self._commands[:, :3].abs() + self._state.velocity.abs()
        moment = Moment(
            cue=cue,
            state=self._state,
            sensors=self._frame.sensors,
            soles=self._soles,
            previous_soles=torch.where(self._fresh, self._soles, soles_before),
            foot_places=self._foot_places,
            foot_loads=self._sims.foot_loads() / weight if self._detailed else None,
            earlier_actions=(state.action, self._earlier_action),
            target_speeds=(targets - self._targets) * FPS,
            tempo=torch.where(self._state.activity > 0, tempo, 1)[:, 0],
            resting=(busy + self._state.cursor).sum(dim=1) < 1e-3,
            calm=self._calm(),
            joints=self._controller.joints,
            speed_limits=self._speed_limits,
            scale=self._figure.scale,
            strictness=self._settings.strictness.at(self._samples),
        )
        exploded = self._sims.exploded
        fell = senses.has_fallen(self._frame.sensors, self._figure.stance_height) | exploded
        if references := self._references:
            ideal = references.at(self._cursor(-1)), references.at(self._cursor())
        else:
            ideal = Frame(cue_before.sensors, before.ends), Frame(cue.sensors, before.ends)
        reward = task_reward(moment, self._weights)
        if moves:
            shirked = called_off(state, self._state, moves)
            price = self._settings.shirking_cost.at(self._samples) * moment.calm
            reward = reward * conviction(moment) - price * (shirked > 0)
            retrigger(self._controller, self._commands, shirked, self.random)
        if habit_cost := self._settings.habit_cost.at(self._samples):
            reward -= habit_cost * self._indulged(moment)
        reward = torch.where(fell, 0, reward)
        frames = before, self._frame
        result = Step(reward, fell, exploded, self._state.velocity, frames, ideal, moment)
        ended = fell
        if seconds := self._settings.episode_seconds:
            # Like a push, this comes by chance, so the critic may look straight through it.
            ended = fell | (self._luck(len(fell)) * seconds * FPS < 1)
        self._fresh, self._targets, self._earlier_action = ended, targets, state.action
        if over := self._device.subset(ended):
            self._restart(over, over.of(fell & ~exploded))
        self._disturb()
        return result

    def _indulged(self, now: Moment) -> Tensor:
        """In the habits of each gait at its own speed, and of each move."""
        state, controller = now.state, self._controller
        share, gait = state.shares.max(dim=1)
        own = (state.velocity - controller.own_velocities[gait]).abs().sum(dim=1) < 1e-3
        watched = own & (share > 0.99) & ~now.resting & (state.move[:, 0] == 0)
        place = state.phase + gait[:, None]
        if moves := controller.moves:
            within = state.move - 1 + state.cursor / moves.lengths(state.move)
            place = torch.where(state.cursor > 0, state.shares.shape[1] + within, place)
            watched |= (state.cursor[:, 0] > 0) & (state.activity[:, 0] == 0)
        some = self._device.subset(watched & (now.calm > 0.5) & (state.alarm[:, 0] < 0.1))
        return self._habits.indulged(now.sensors, now.foot_heights.T, now.cue, place, some)

    def _climb(self, moves: Moves) -> None:
        """A step needs no shape: at the top of the jump onto it, the floor comes up."""
        since_top, rise = moves.flight(self._state)
        self._sims.qpos[:, 2] -= rise * (since_top == 0)

    def _cursor(self, later: int = 0) -> Tensor:
        assert self._references
        return self._references.rows(self._cycles, self._state.phase[:, 0], later)

    def _luck(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.random, device=self.random.device)

    def _calm(self) -> Tensor:
        return (self._since_push / _SHAKEN_SECONDS - 1).clamp(0, 1)

    def _measure(self) -> None:
        sensors, heading = senses.sense(self._sims.qpos, self._sims.qvel)
        root = self._sims.qpos[:, :3].float()
        self._soles = (self._terrain or self._sims).soles()
        middles = self._soles.mean(dim=1).permute(2, 1, 0) - root[:, None]
        self._foot_places = senses.along_heading(middles, heading)[..., :2].flatten(1)
        ends = self._frame.ends
        if self._ends:
            offsets = self._sims.mass_centres(self._ends) - root[:, None]
            ends = senses.along_heading(offsets, heading).flatten(1)
        self._frame = Frame(sensors, ends)

    def _disturb(self) -> None:
        conditions = self._settings.conditions
        luck = self._luck(2, len(self._commands)) * FPS
        self._redirect(self._device.subset(luck[0] * conditions.command_seconds < 1))
        pushed = self._device.subset(luck[1] * conditions.push_seconds < 1)
        self._since_push += 1 / FPS
        pushed.put(self._since_push, 0)
        pushes = conditions.draw_pushes(len(pushed), self._figure.scale, self.random)
        root_velocity = self._sims.qvel[:, :6]
        pushed.put(root_velocity, pushed.of(root_velocity) + pushes)
        if self._settings.retry_share:
            pushed.put(self._pushed, self._situation(pushed))

    def _situation(self, some: Subset) -> Tensor:
        sims = self._sims
        parts = sims.qpos, sims.qvel, self._commands, *self._state
        return torch.cat([some.of(part).float() for part in parts], dim=1)

    def _redirect(self, some: Subset) -> Tensor:
        commands = draw_orders(self._controller, self._settings, len(some), self.random)
        commands[:, :3] *= self._settings.command_reach.at(self._samples)
        some.put(self._commands, commands)
        if self._references:
            cycles = self._references.choose(commands[:, :3], self._samples, self.random)
            some.put(self._cycles, cycles)
        return commands

    def _restart(self, some: Subset, may_retry: Tensor) -> None:
        """Put characters back onto their references, or back to the push that felled them."""
        commands = self._redirect(some)
        controller = self._controller
        phase, luck, pick, again, within = self._luck(5, len(some), 1)
        walking = luck >= self._settings.standing_start_share
        walking &= commands[:, :3].any(dim=1, keepdim=True)
        state = controller.under_way(commands)
        spare = len(controller.guide.standing) - len(controller.own_velocities)
        state = state._replace(
            phase=phase * walking,
            activity=walking.float(),
            velocity=state.velocity * walking,
            shares=torch.where(walking, state.shares, controller.under_way(0 * commands).shares),
            bank=(pick * (spare + 1)).floor(),
        )
        if moves := controller.moves:
            move = (pick * (len(moves) - 1)).ceil() * (~walking & (within < _MOVE_START_SHARE))
            state = state._replace(move=move, cursor=(phase * moves.lengths(move)).floor())
        cue = self._controller.cue(state)
        frame = Frame(cue.sensors, some.of(self._frame.ends))
        if references := self._references:
            found = references.at(references.rows(some.of(self._cycles), state.phase[:, 0]))
            ends = found.ends[:, : frame.ends.shape[1]]
            frame = Frame(torch.where(walking, found.sensors, cue.sensors), ends)
        qpos, qvel = senses.pose(frame.sensors)
        # Rare, hard recoveries get the practice that they need, once falls are rare.
        share = self._settings.retry_share * self._settings.strictness.at(self._samples)
        retries = may_retry & (some.of(self._since_push) < _RETRY_SECONDS) & (again[:, 0] < share)
        if self._device.subset(retries):
            parts = qpos, qvel, commands, *state
            mixed = torch.where(retries[:, None], some.of(self._pushed), torch.cat(parts, dim=1))
            qpos, qvel, commands, *memory = mixed.split([part.shape[1] for part in parts], dim=1)
            state = State(*memory)
            some.put(self._commands, commands)
            cue, frame = self._controller.cue(state), Frame(senses.sense(qpos, qvel)[0], frame.ends)
        some.put(self._since_push, torch.where(retries, 0, _RETRY_SECONDS))
        self._sims.reset(some, qpos, qvel)
        # The step's result still holds the old tensors.
        self._state = State(*map(some.placed, self._state, state))
        self._frame = Frame(*map(some.placed, self._frame, frame))
        self._cue = Cue(*map(some.placed, self._cue, cue))
        some.put(self._targets, cue.targets)
        some.put(self._soles[2].permute(2, 0, 1), cue.foot_heights[:, None])
        some.put(self._foot_places, cue.foot_places)
