"""Sort the clips of a training into gaits, moves and stances."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.footwork import spans
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.repertoire import MOST_GAITS, MOST_MOVES, LearnedGait, Repertoire
from gaitwright.core.rig import Rig
from gaitwright.motion.cycles import STRAIGHT_TURN, best_cycle, stride_frames
from gaitwright.motion.jumping import is_jump, onto_step
from gaitwright.motion.liveliness import liveliness
from gaitwright.motion.running import runnable
from gaitwright.motion.styles import style_motion
from gaitwright.rigging.model import rig_figure
from gaitwright.task.emphasis import Emphasis
from gaitwright.task.staging import LONGEST_MOVE, StagedMove, stage_move
from gaitwright.task.stride import Stride
from gaitwright.task.travel import own_velocity, standard, travelling

_MATCHING_PASSES = 2
_MATCHED_CYCLES = 7
_RUNNING = 0.1  # of a cycle in the air
_GESTURE = 0.6  # radians that some joint moves through; with less, it only stands
_REGULAR = 0.4  # the correlation of one stride with the next
_MOST_MOVE_REACH = 2.0  # leg lengths
_MOST_MOVE_STEPS = 3  # of one foot


@dataclass(frozen=True, eq=False)
class Walk:
    """What the guide takes from a clip that steps."""

    cycle: Motion
    velocity: Array  # (3,) the clip's own, within the rig's range
    emphasis: Emphasis  # that makes the cycle as lively as the whole take
    name: str = "walk"
    clip: int | None = None  # its place among the training's; None if it is borrowed

    @property
    def runs(self) -> bool:
        return _runs(self.cycle)


@dataclass(frozen=True, eq=False)
class Material:
    """Each gait is a walk of its own, followed by those that serve it in other directions."""

    gaits: list[list[Walk]]
    stands: list[Motion]
    command_range: Array  # (3, 2)
    moves: list[StagedMove] = field(default_factory=list)
    fastest_walk: float = 0.0  # as in `Repertoire`

    @staticmethod
    def of(
        motions: list[Motion],
        rig: Rig,
        names: Sequence[str] = (),
        moves: Collection[str] = (),
        step: float = 0.0,
    ) -> "Material":
        """Those named in `moves` are moves whatever they look like.

        With a `step`, the first jump is also learned onto a step of that many metres.
        """
        figure = rig_figure(rig)
        names = names or [f"clip {number + 1}" for number in range(len(motions))]
        walks, stands, feats = [], [], {}
        for clip, (name, motion) in enumerate(zip(names, motions, strict=True)):
            if name in moves or _is_move(motion, figure):
                feats[name] = motion
            elif _steps(motion, figure):
                walks.append(replace(_walk(motion, rig), name=name, clip=clip))
            else:
                stands.append(motion)
        if len(walks) > MOST_GAITS or len(feats) > MOST_MOVES:
            raise MotionError(
                f"One policy learns at most {MOST_GAITS} gaits and {MOST_MOVES} moves. "
                "Split the clips over several runs."
            )
        staged = [stage_move(name, motion, rig) for name, motion in feats.items()]
        if not 0 <= step <= figure.leg_length:
            raise MotionError(f"Cannot jump onto {step:g} m. Give a step lower than the hips.")
        if step:
            staged.append(_onto_step(feats, rig, step))
        command_range, fastest_walk = rig.command_range.copy(), 0.0
        if any(walk.velocity[0] > command_range[0, 1] for walk in walks):
            command_range[0, 1], fastest_walk = rig.fastest_run, command_range[0, 1]
        gaits = _gaits(walks)
        if not gaits or (fastest_walk and all(gait[0].runs for gait in gaits)):
            # To catch itself with, or to get up to speed.
            name = "walk" if "walk" not in names else "plain walk"
            gaits.append([replace(_walk(style_motion("walk", rig), rig), name=name)])
        return Material(gaits, stands, command_range, staged, float(fastest_walk))

    @property
    def walks(self) -> list[Walk]:
        """The first is the one that a run is shown with."""
        return list(dict.fromkeys(walk for gait in self.gaits for walk in gait))

    @property
    def steps(self) -> bool:
        """Whether any clip does."""
        return self.walks[0].clip is not None

    @property
    def repertoire(self) -> Repertoire:
        gaits = [
            LearnedGait(
                gait[0].name,
                tuple((gait[0].velocity * self.steps).tolist()),
                gait[0].runs,
                [walk.clip for walk in gait if walk.clip is not None],
            )
            for gait in self.gaits
        ]
        return Repertoire(gaits, [move.entry for move in self.moves], self.fastest_walk)

    def as_one_gait(self) -> "Material":
        """For the papers' policies, which are told neither style nor trigger."""
        stands = self.stands or [move.motion for move in self.moves]
        return Material([self.walks], stands, self.command_range)


def _gaits(walks: list[Walk]) -> list[list[Walk]]:
    """Each clip that goes forward is a gait. The others serve all that walk."""
    ahead = [walk for walk in walks if walk.velocity[0] > 0 == walk.velocity[1]]
    others = sorted((w for w in walks if w not in ahead), key=lambda w: not w.velocity.any())
    gaits = [[walk] if walk.runs else [walk, *others] for walk in ahead]
    return gaits + [others] * bool(others and all(walk.runs for walk in ahead))


def _onto_step(feats: dict[str, Motion], rig: Rig, height: float) -> StagedMove:
    for name, motion in feats.items():
        if is_jump(motion, rig_figure(rig)):
            return stage_move(f"{name}_up", onto_step(motion, rig, height)[0], rig)
    raise MotionError("There is no jump to take onto the step. Add a clip of one, such as `jump`.")


def _is_move(motion: Motion, figure: Figure) -> bool:
    """A jump, a gesture, or steps that go nowhere: a few from rest to rest, or no two alike."""
    if motion.loop or motion.seconds > LONGEST_MOVE:
        return False
    if is_jump(motion, figure):
        return True
    if not _steps(motion, figure):
        swings = np.ptp(motion.joint_pos, axis=0)
        # One who only stands still looks around.
        neck = {*figure.chain(figure.parts.get("head", 0))}
        swings[[*neck - {*figure.chain(figure.parts.get("chest", 0))}]] = 0
        return bool(swings.max() > _GESTURE)
    steps = max(len(spans(~contacts)) for contacts in motion.contacts.T)
    ends = np.concatenate([motion.contacts[: FPS // 5], motion.contacts[-FPS // 5 :]])
    reach = np.linalg.norm((motion.root_pos - motion.root_pos[0])[:, :2], axis=1).max()
    few = ends.all() and steps <= _MOST_MOVE_STEPS
    return bool(reach < _MOST_MOVE_REACH * figure.leg_length and (few or _irregular(motion)))


def _irregular(motion: Motion) -> bool:
    """Whether its poses fail to come back a stride later, in a take long enough to tell."""
    stride, poses = stride_frames(motion), motion.joint_pos - motion.joint_pos.mean(axis=0)
    if len(motion) < 3 * stride:
        return False
    lags = range(3 * stride // 4, 5 * stride // 4 + 1)
    return max(np.mean(poses[lag:] * poses[:-lag]) for lag in lags) < _REGULAR * np.mean(poses**2)


def _steps(motion: Motion, figure: Figure) -> bool:
    """Whether it does more than stand: travels, marches on the spot or leaves the floor."""
    marches = (~motion.contacts).mean(axis=0).min() > 0.15
    flies = (~motion.contacts).all(axis=1).any()
    return bool(own_velocity(motion, figure).any() or marches or flies)


def _runs(cycle: Motion) -> bool:
    return bool((~cycle.contacts).all(axis=1).mean() > _RUNNING)


def _walk(motion: Motion, rig: Rig) -> Walk:
    figure = rig_figure(rig)
    landings = (motion.contacts & ~np.roll(motion.contacts, 1, axis=0)).sum(axis=0)
    several = motion.loop and landings.min() > 1
    take = replace(motion.tiled(2), loop=False) if several else motion
    cycle, emphasis = best_cycle(take, figure, rig=rig), Emphasis()
    least, most = rig.command_range.T.copy()
    most[0] = rig.fastest_run if _runs(cycle) else most[0]
    velocity = np.clip(own_velocity(motion, figure), least, most)
    if cycle is not motion and velocity.any():
        if _runs(cycle) and abs(cycle.cycle_travel()[0]) < STRAIGHT_TURN:
            cycle = runnable(cycle, rig)
        take = standard(motion, figure)
        whole, travels, _ = travelling(take, figure)
        stride = Stride(cycle, figure, len(cycle))
        frames = round(FPS / stride.frequencies(velocity[None])[0])
        wanted = liveliness(whole, figure, stride_frames(take), travels)
        for _ in range(_MATCHING_PASSES):
            played = Stride(cycle, figure, len(cycle), emphasis).walk(velocity, _MATCHED_CYCLES)
            got = liveliness(played, figure, frames, np.ones(len(played), dtype=bool))
            emphasis = emphasis.corrected(got, wanted, figure, pace=1.0)
    return Walk(cycle, velocity, emphasis)
