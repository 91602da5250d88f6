"""A learned gait as poses for an animator's frames: a take, a loop, or a set for a game."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.acting import PLAIN, Acting
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.ground import Ledge
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.played import Played, joined, landings
from gaitwright.core.repertoire import COMMAND_WIDTH, TRIGGER
from gaitwright.core.requests.directing import (
    MAX_POSES,
    MAX_SECONDS,
    AnyCourse,
    Baked,
    Delivery,
    Shove,
)
from gaitwright.evaluate.follower import TURN_FRAMES
from gaitwright.evaluate.pilots import pilot_for
from gaitwright.evaluate.player import Player
from gaitwright.motion.carried import Carried, cycle_starts, poses_at
from gaitwright.motion.routes import wrapped

Command = Sequence[float]  # a velocity, and any more of the columns in `core.repertoire`
Tell = Callable[[str, float], None]  # takes the progress, and cancels by raising

_SETTLING, _STEADY = 4.0, 5.0  # seconds before the cycles to choose from, and of those
_STOPPING, _RECOVERY = 2.0, 8.0  # seconds
_IDLE = 2.0  # seconds of a standing loop
_LYING = 2.0  # seconds for which a take with no set length goes on after a fall
_STILL, _SETTLED = 0.05, 0.2  # rad/s of the fastest joint: after a stop, and after a move
_GAME_SHARE = 0.8  # of the range of turning and of backing


class _FallError(RunError):
    pass


def perform(
    player: Player,
    course: AnyCourse,
    seconds: float | None,
    shoves: list[Shove],
    tell: Tell,
    acting: Acting = PLAIN,
) -> tuple[Played, list[str]]:
    """From standing. Gives the frames, and what went otherwise than asked."""
    pilot = pilot_for(course, acting, player, seconds)
    frames = round((seconds or MAX_SECONDS) * FPS)
    pushes = sorted((round(shove.seconds * FPS), shove.velocity) for shove in shoves)
    player.go_to()
    turns: list[Played] = []
    while (frame := len(turns) * TURN_FRAMES) < frames and not (seconds is None and pilot.done):
        tell("Simulating", frame / frames if seconds else pilot.fraction)
        commands = pilot.commands(frame, turns[-1] if turns else None)[: frames - frame]
        turns.append(_shoved(player, commands, [(at - frame, push) for at, push in pushes]))
        if turns[-1].fallen.any():
            frames = frames if seconds else min(frames, frame + round(_LYING * FPS))
        # What a shove does is wanted, and not taken back.
        elif not any(-TURN_FRAMES < frame - at < _RECOVERY * FPS for at, _ in pushes) and (
            back := pilot.retake(turns[-1])
        ):
            player.go_to(turns[-back].moments[0])
            del turns[-back:]
    played = joined(turns)
    notes = pilot.notes(played)
    if pushes and pushes[-1][0] >= len(played):
        notes.append("A shove comes after the last frame, and was left out.")
    return played, notes


def _shoved(
    player: Player, commands: Array, pushes: list[tuple[int, tuple[float, float]]]
) -> Played:
    parts, done = [], 0
    for at, velocity in pushes:
        if 0 <= at < len(commands):
            parts.append(player.play(commands[done:at]))
            player.shove(velocity)
            done = at
    return joined([*parts, player.play(commands[done:])])


def take(played: Played, delivery: Delivery) -> Baked:
    step = FPS / delivery.frame_rate
    frames = np.arange(_counted(int((len(played) - 1) / step + 1e-6) + 1)) * step
    poses = poses_at(played.motion(), played.phases, frames, in_place=delivery.in_place)
    fall = None if played.fall is None else min(round(played.fall / step), len(frames) - 1)
    return Baked(poses, _footfalls(played.loads[: played.fall], 0, step, len(frames)), fall)


def loop(
    player: Player, command: Command, delivery: Delivery, doing: str = "at this speed"
) -> Baked:
    player.go_to()
    return _Recording(player, delivery).loop(command, doing)[1]


def game_set(player: Player, delivery: Delivery, tell: Tell) -> dict[str, Baked]:
    """The set of its plainest walk, a loop of each other style, and each move from idle to idle."""
    repertoire = player.controller.repertoire
    gaits = repertoire.gaits
    plain = min(range(len(gaits)), key=lambda each: (gaits[each].runs, gaits[each].name != "walk"))
    walk = repertoire.own_command(plain)
    clips: dict[str, Baked] = {}
    if any(walk[:3]):
        clips = _walking_set(player, walk, delivery, tell)
    elif repertoire.feats:
        clips["idle"] = loop(player, walk, delivery, "while standing")
    else:
        raise RunError("This gait only stands, and a game set needs a walk. Train a walk first.")

    def style_loop(style: int) -> Baked:
        return loop(player, repertoire.own_command(style), delivery)

    def move(index: int) -> Baked:
        feat, mover = repertoire.feats[index], player
        if feat.rise:
            mover = Player(player.rig, player.controller, Ledge(feat.rise, feat.edge))
        mover.go_to()
        return _Recording(mover, delivery).move(index + 1, clips["idle"].poses)

    extras = [(name, style_loop, i) for i, name in enumerate(repertoire.styles) if i != plain]
    for name, bake, index in extras + [(name, move, i) for i, name in enumerate(repertoire.moves)]:
        tell(f"Simulating {name}", 0.9)
        try:
            baked = bake(index)
        except _FallError:
            note = f"It falls in {name}, which was left out. Train it longer."
            clips.get("walk", clips["idle"]).notes.append(note)
            continue
        while name.casefold() in map(str.casefold, clips):
            name += "_2"
        clips[name] = baked
    return clips


def _walking_set(player: Player, walk: Command, delivery: Delivery, tell: Tell) -> dict[str, Baked]:
    """The idle is how the stop ends and the start begins, all in one take, so no foot slides."""
    forward, sideways, _, *style = walk
    player.go_to()
    recording = _Recording(player, delivery)
    tell("Simulating the walk", 0.0)
    walking, walked = recording.loop(walk, "while walking")
    stop = recording.stop((0.0, 0.0, 0.0, *style))
    tell("Simulating the start", 0.25)
    standing, idle = recording.loop((0.0, 0.0, 0.0, *style), "while standing", settling=0.0)
    start = recording.start(walk)
    clips = {
        "idle": idle,
        "start": recording.link(*start, standing, walking),
        "walk": walked,
        "stop": recording.link(*stop, walking, standing),
    }
    (backward, _), _, (right, left) = _GAME_SHARE * player.command_range
    for side, turn in (("left", left), ("right", right)):
        tell(f"Simulating the turn to the {side}", len(clips) / 8)
        # A gait that steers badly at its own speed does better at a lower one.
        for share in (1.0, 0.7, 0.4) if turn else ():
            command = (share * forward, share * sideways, turn, *style)
            clips[f"turn_{side}"] = loop(player, command, delivery, f"while turning {side}")
            if not clips[f"turn_{side}"].notes:
                break
    if backward:
        command = (max(backward, -np.hypot(forward, sideways)), 0.0, 0.0, *style)
        clips["back"] = loop(player, command, delivery, "while walking backward")
    clips["stop"] = clips.pop("stop")
    return clips


class _Recording:
    """A take that grows, and the clips that are cut from it. A fall is refused."""

    def __init__(self, player: Player, delivery: Delivery) -> None:
        self._player, self._delivery = player, delivery
        self._played = player.hold((0, 0, 0), 0)

    def loop(
        self, command: Command, doing: str, settling: float = _SETTLING
    ) -> tuple[Carried, Baked]:
        """The gait cycle that closes best, stretched to a whole number of frames."""
        first = self._hold(command, settling, doing)
        if any(command[:3]):
            cycle = self._player.controller.cycle_frames(np.array(command))
            last = self._hold(command, max(_STEADY, 3 * cycle / FPS), doing)
            starts = first + cycle_starts(self._played.phases[first : last - cycle // 2])
        else:
            starts = np.array([first, self._hold(command, _IDLE + 1 / FPS, doing) - 1])
        if len(starts) < 2:
            raise RunError(f"It takes no steps {doing}, so there is no loop. Give it more speed.")
        gaps = np.abs(np.diff(self._carried().at(starts).sway, axis=0)).max(axis=1)
        start, end = starts[gaps.argmin() :][:2]
        cut = self._cut(start, end, straight=not command[2]).closed()
        if not command[2] and np.hypot(command[0], command[1]) > 0.1 * self._player.figure.scale:
            cut = cut.aimed(np.arctan2(command[1], command[0]))
        elif not any(command[:3]):
            cut = replace(cut, track=0 * cut.track)
        frames = len(cut.track) - 1
        loads = self._played.loads[round(start) : round(end)]
        falls = _footfalls(np.tile(loads, (3, 1)), len(loads), len(loads) / frames, frames)
        poses = replace(cut.motion(in_place=self._delivery.in_place), loop=True)
        turn, asked = np.degrees([cut.track[-1, 2] * FPS / (end - start), command[2]])
        note = f"The loop turns {turn:.0f}° a second instead of {asked:.0f}°. Try a lower speed."
        return cut, Baked(
            poses, falls, notes=[note] * int(abs(turn - asked) > 2 + 0.2 * abs(asked))
        )

    def stop(self, halt: Command) -> tuple[float, float]:
        """The frames from the start of a cycle until it is still."""
        played, starts = self._played, cycle_starts(self._played.phases)
        start, facing = starts[-2], self._carried().at(starts[-2:-1]).track[0, 2]

        def twist(frame: int) -> float:
            """Told at the wrong moment of a stride, it stops askew or stumbles."""
            self._player.go_to(played.moments[frame])
            trial = self._player.hold(halt, _STOPPING)
            return float(abs(wrapped(trial.motion().heading[-1] - facing)) + trial.fallen.any())

        told = min(np.linspace(start + 2, starts[-1], 6, endpoint=False, dtype=int), key=twist)
        self._played = played[:told]
        self._player.go_to(played.moments[told])
        self._hold(halt, _STEADY, "while stopping")
        return start, self._last_faster_than(_STILL)

    def start(self, walk: Command) -> tuple[float, float]:
        """The frames from standing to the start of the first cycle at full speed."""
        start = len(self._played) - 1
        cycle = self._player.controller.cycle_frames(np.array(walk))
        self._hold(walk, _SETTLING + 2 * cycle / FPS, "while starting")
        starts = cycle_starts(self._played.phases)
        return start, starts[starts > start + (np.abs(walk[:3]).max() + 1) * FPS][0]

    def move(self, trigger: int, idle: Motion) -> Baked:
        """From the idle's first pose to the same again, wherever the move has taken it."""
        move = self._player.controller.repertoire.feats[trigger - 1]
        command, doing = np.zeros(COMMAND_WIDTH), f"in the move {move.name}"
        command[TRIGGER] = trigger
        start = self._hold((0, 0, 0), _IDLE, doing)
        self._hold(command.tolist(), 1 / FPS, doing)
        self._hold((0, 0, 0), move.seconds + _STEADY, doing)
        end = max(self._last_faster_than(_SETTLED), start + move.seconds * FPS)
        turns = quaternions.to_euler(idle.root_quat[:1])
        sway = np.column_stack([idle.root_pos[:1], turns, idle.joint_pos[:1]])
        before = Carried(idle.joint_names, np.zeros((1, 3)), sway)
        after = replace(before, sway=before.sway + move.rise * np.eye(before.sway.shape[1])[2])
        # Its track is a mean over a second, and comes to rest half a second after it does.
        end = min(end + FPS / 2, len(self._played) - 1)
        return self.link(start, end, before, after, straight=False)

    def link(
        self, start: float, end: float, before: Carried, after: Carried, *, straight: bool = True
    ) -> Baked:
        cut = self._cut(start, end, straight=straight).between(before, after)
        frames = len(cut.track) - 1
        falls = _footfalls(self._played.loads, start, (end - start) / frames, frames)
        return Baked(cut.motion(in_place=self._delivery.in_place), falls)

    def _hold(self, command: Command, seconds: float, doing: str) -> int:
        """Gives the length so far."""
        self._played = joined([self._played, self._player.hold(command, seconds)])
        if self._played.fall is not None:
            raise _FallError(f"The character falls {doing}, so nothing was baked. Train it longer.")
        return len(self._played)

    def _last_faster_than(self, speed: float) -> float:
        speeds = np.abs(np.diff(self._played.motion().joint_pos, axis=0)).max(axis=1) * FPS
        return float(np.flatnonzero(speeds > speed).max(initial=0))

    def _carried(self) -> Carried:
        return Carried.of(self._played.motion(), self._played.phases)

    def _cut(self, start: float, end: float, *, straight: bool) -> Carried:
        frames = _counted(max(round((end - start) / FPS * self._delivery.frame_rate), 2))
        return (
            self._carried().at(np.linspace(start, end, frames + 1)).from_origin(straight=straight)
        )


def _counted(poses: int) -> int:
    if poses > MAX_POSES:
        raise RunError(
            f"That is {poses:,} frames, and a bake has at most {MAX_POSES:,}. "
            "Bake less, or lower the frame rate."
        )
    return poses


def _footfalls(loads: Array, start: float, step: float, count: int) -> list[list[int]]:
    """For each foot, those of `count` frames, `step` apart from `start`, at which it lands."""
    nearest = (np.floor((frames - start) / step + 0.5) for frames in landings(loads))
    return [sorted({int(frame) for frame in frames if 0 <= frame < count}) for frames in nearest]
