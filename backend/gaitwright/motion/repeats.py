"""Clips that were made to repeat, such as a hand-keyed walk cycle."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip
from gaitwright.core.motion import FPS

CYCLE_SECONDS = (0.25, 10.0)
_MARGIN_SECONDS = 2.0


@dataclass(frozen=True, eq=False)
class Repeats:
    """A cycle played several times, so that every filter sees across its seam."""

    clip: Clip  # at a frame rate that makes one cycle last `period` whole frames of a motion
    period: int
    lead: int  # cycles before the middle one
    seconds: float  # of one cycle in the source

    def middle(self, frames: Array, start: float) -> tuple[Array, slice]:
        """Even frames at about the tempo of `frames`, of a performance that begins at `start`.

        The slice picks the middle cycle from them, with its first frame again at the end.
        """
        count = max(round(self.period / np.diff(frames).mean()), 2)
        step, first = self.period / count, self.lead * self.period - start * FPS
        before, after = int(first / step), int((frames[-1] - first) / step)
        return first + step * np.arange(-before, after + 1), slice(before, before + count + 1)


def repeats(clip: Clip, bones: dict[str, str]) -> Repeats | None:
    """None unless the clip's end runs on into its start. `bones` is its bone for each role."""
    least, most = CYCLE_SECONDS
    if len(clip.pos) < 4 or not least <= len(clip.pos) / clip.fps <= most:
        return None
    names = clip.skeleton.names
    hips = clip.pos[:, [names.index(bones[f"{side}_thigh"]) for side in ("left", "right")]].mean(1)
    pose = clip.pos[:, [names.index(name) for name in bones.values()]] - hips[:, None]
    frames = _cycle_frames(pose.reshape(len(pose), -1), clip.fps)
    if frames is None:
        return None
    travel = hips[-1] - hips[0]
    if frames == len(hips):
        travel += (hips[1] - hips[0] + hips[-1] - hips[-2]) / 2

    seconds = frames / clip.fps
    period, lead = round(seconds * FPS), int(np.ceil(_MARGIN_SECONDS / seconds))
    cycle, frame = np.divmod(np.arange((2 * lead + 1) * frames + 1), frames)
    played = replace(
        clip,
        fps=frames * FPS / period,
        pos=clip.pos[frame] + cycle[:, None, None] * travel,
        quat=clip.quat[frame],
    )
    return Repeats(played, period, lead, seconds)


def _cycle_frames(pose: Array, fps: float) -> int | None:
    """All frames if the first follows the last, one fewer if the last is the first again."""
    steps = np.linalg.norm(np.diff(pose, axis=0), axis=1)
    usual, near = np.median(steps), max(2, round(0.2 * fps))
    # A take that starts and ends at rest is no cycle, even in one and the same pose.
    if min(steps[:near].max(), steps[-near:].max()) <= 0.3 * usual or usual == 0:
        return None
    gap = np.linalg.norm(pose[-1] - pose[0])
    if gap < 0.3 * min(usual, max(steps[0], steps[-1], 0.1 * usual)):
        return len(pose) - 1
    # Across the seam the pose may move and turn no faster than it does elsewhere.
    seam = np.linalg.norm(np.diff([*pose[-2:], *pose[:2]], 2, axis=0), axis=1).max()
    sharpest = np.linalg.norm(np.diff(pose, 2, axis=0), axis=1).max()
    if gap < 1.5 * max(steps[0], steps[-1]) and seam < min(1.25 * sharpest, 2 * usual):
        return len(pose)
    return None
