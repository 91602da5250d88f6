"""Retargeting's speed and cleanliness, beside a plain per-frame mink loop.

pip install -e ".[bench]"
python benchmarks/retargeting.py [--data ../shared/data] [--rig mascot] [--minutes 15]
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import mink
import numpy as np

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import SIDES
from gaitwright.core.rig import Rig
from gaitwright.motion.anatomy import BONES, Anatomy
from gaitwright.motion.goals import bone_directions
from gaitwright.motion.performance import Performance, read_performance
from gaitwright.motion.quality import inspect
from gaitwright.motion.readers import read_clip
from gaitwright.motion.retarget import retarget
from gaitwright.rigging.model import rig_figure, rig_model

Result = TypeVar("Result")

COLUMNS = {
    "joint_range": "range deg",
    "joint_speed": "speed %",
    "sinking": "sink mm",
    "floating": "float %",
    "foot_slip": "slip cm/s",
    "shell_overlap": "overlap mm",
    "likeness": "likeness deg",
    "torque": "torque %",
}
SAME_TAKE = ("cmu/16_15.bvh", "cmu/asf_amc/16_15.amc", "other/daz_cmu_16_15.bvh")
COLD_START = """
import sys
from pathlib import Path
from gaitwright.core.rig import Rig
from gaitwright.motion.readers import read_clip
from gaitwright.motion.retarget import retarget
retarget(read_clip(Path(sys.argv[1])), Rig.load(sys.argv[2]))
"""


def timed(work: Callable[[], Result]) -> tuple[Result, float, float]:
    """The result, wall-clock seconds and CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, time.perf_counter() - wall, time.process_time() - cpu


def rates(frames: int, wall: float, cpu: float) -> str:
    return f"{frames / wall:.0f} frames/s ({frames / cpu:.0f} by CPU time)"


def mink_loop(performance: Performance, rig: Rig) -> Motion:
    """The usual method: frame tasks on the scaled skeleton, and two IK steps a frame."""
    model, figure = rig_model(rig), rig_figure(rig)
    anatomy, pelvis = Anatomy(figure), performance.quat["pelvis"]
    ankle = anatomy.joints["left_foot"][2] - performance.ankle_height.mean() * anatomy.leg
    scaled = {role: pos * anatomy.leg + [0, 0, ankle] for role, pos in performance.pos.items()}

    def from_hips(role: str) -> Array:
        offset = anatomy.joints[role] - anatomy.standing["hips"]
        return scaled["pelvis"] + quaternions.rotate(pelvis, offset)

    # Role: positions, orientations, and the cost of each.
    targets = {"pelvis": (from_hips("pelvis"), pelvis, 10.0, 3.0)}
    for side in SIDES:
        foot = f"{side}_foot"
        targets[foot] = (scaled[foot], performance.quat[foot], 50.0, 1.0)
        targets[f"{side}_shin"] = (scaled[f"{side}_shin"], pelvis, 2.0, 0.0)
    directions = bone_directions(performance)
    for arm in (f"{side}_upper_arm" for side in SIDES):
        if arm in directions and BONES[arm] in figure.parts:
            elbow = from_hips(arm) + directions[arm] * anatomy.lengths[arm]
            targets[BONES[arm]] = (elbow, pelvis, 2.0, 0.0)

    tasks = [
        mink.FrameTask(rig.parts[role], "body", position, orientation, lm_damping=0.1)
        for role, (_, _, position, orientation) in targets.items()
    ]
    configuration = mink.Configuration(model)
    configuration.update(np.array([0, 0, figure.stance_height, 1, 0, 0, 0, *figure.stance]))
    posture, limits = mink.PostureTask(model, 0.05), [mink.ConfigurationLimit(model)]
    posture.set_target_from_configuration(configuration)
    poses = np.empty((len(performance), model.nq))
    for frame in range(len(poses)):
        for task, (pos, quat, _, _) in zip(tasks, targets.values(), strict=True):
            task.set_target(mink.SE3(np.concatenate([quat[frame], pos[frame]])))
        for _ in range(2 if frame else 30):
            step = mink.solve_ik(configuration, [*tasks, posture], 1 / FPS, "daqp", limits=limits)
            configuration.integrate_inplace(step, 1 / FPS)
        poses[frame] = configuration.q
    contacts = np.ones((len(poses), 2), dtype=bool)
    return Motion(figure.joint_names, poses[:, :3], poses[:, 3:7], poses[:, 7:], contacts)


def every_clip(mocap: Path, rig: Rig) -> None:
    print(f"| clip | frames | frames/s | {' | '.join(COLUMNS.values())} | drags | clean |")
    print("|---" * (len(COLUMNS) + 5) + "|")
    totals, skipped = np.zeros(3), []
    for path in sorted(mocap.rglob("*")):
        if path.suffix not in (".bvh", ".amc", ".glb", ".vrma", ".fbx"):
            continue
        try:
            result, wall, cpu = timed(partial(lambda path: retarget(read_clip(path), rig), path))
        except GaitwrightError as error:
            skipped.append(str(error))
            continue
        report = result.report
        totals += report.frames, wall, cpu
        figures = " | ".join(f"{report.figures[key].value:.2f}" for key in COLUMNS)
        print(
            f"| {path.name} | {report.frames} | {report.frames / wall:.0f} | {figures} "
            f"| {len(report.drags)} | {'yes' if report.clean else 'NO'} |"
        )
    print("", *skipped, sep="\n")
    print(f"\nAll clips, from the file to the report: {rates(*totals)}")


def against_mink(mocap: Path, rig: Rig) -> None:
    figure = rig_figure(rig)
    print("\n| clip | method | speed | slip cm/s | sink mm | overlap mm |\n" + "|---" * 6 + "|")
    for name in ("cmu/137_38.bvh", "cmu/138_01.bvh", "other/100style_elated_fw.bvh"):
        clip = read_clip(mocap / name)
        methods: dict[str, Callable[[], Motion]] = {
            "gaitwright, whole": partial(lambda clip: retarget(clip, rig).motion, clip),
            "mink, IK alone": partial(mink_loop, read_performance(clip), rig),
        }
        for method, work in methods.items():
            motion, wall, cpu = timed(work)
            soles, figures = figure.soles(*figure.play(motion)), inspect(motion, rig).figures
            print(
                f"| {Path(name).name} | {method} | {rates(len(motion), wall, cpu)} "
                f"| {figures['foot_slip'].value:.2f} | {1000 * footwork.sinking(soles):.1f} "
                f"| {figures['shell_overlap'].value:.1f} |"
            )


def agreement(mocap: Path, rig: Rig) -> None:
    first, *others = (retarget(read_clip(mocap / name), rig).motion for name in SAME_TAKE)
    print()
    for name, other in zip(SAME_TAKE[1:], others, strict=True):
        frames = min(len(first), len(other))
        apart = np.degrees(np.abs(first.joint_pos[:frames] - other.joint_pos[:frames]).mean())
        print(f"{name} against {SAME_TAKE[0]}: {apart:.2f} degrees a joint")


def short_clip(path: Path, rig: Rig, rig_name: str) -> None:
    result, wall, _ = timed(lambda: retarget(read_clip(path), rig))
    command = [sys.executable, "-c", COLD_START, str(path), rig_name]
    _, cold, _ = timed(lambda: subprocess.run(command, check=True))
    print(
        f"\nA clip of {result.motion.seconds:.1f} s: {wall:.2f} s, "
        f"and {cold:.2f} s in a new process with its imports"
    )


def long_take(clip: Clip, rig: Rig, minutes: float) -> None:
    """The clip played forward and backward, over and over."""
    last = len(clip.pos) - 1
    frames = last - np.abs(np.arange(round(minutes * 60 * clip.fps)) % (2 * last) - last)
    take = replace(clip, pos=clip.pos[frames], quat=clip.quat[frames])
    calls: list[float] = []
    result, wall, cpu = timed(
        lambda: retarget(take, rig, on_progress=lambda _: calls.append(time.perf_counter()))
    )
    print(
        f"A take of {minutes:g} minutes: {wall:.1f} s, {rates(len(result.motion), wall, cpu)}, "
        f"at most {np.diff(calls).max():.1f} s between chances to cancel. "
        f"{result.report.lines()[0]}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--rig", default="mascot")
    parser.add_argument("--minutes", type=float, default=15.0, help="of the long take")
    options = parser.parse_args()
    mocap, rig = options.data / "mocap", Rig.load(options.rig)
    if not mocap.is_dir():
        print(f"Skipped: there is no mocap in {mocap}.")
        return
    every_clip(mocap, rig)
    against_mink(mocap, rig)
    agreement(mocap, rig)
    short_clip(mocap / "other" / "accad_swagger.bvh", rig, options.rig)
    long_take(read_clip(mocap / "other" / "100style_elated_fw.bvh"), rig, options.minutes)


if __name__ == "__main__":
    main()
