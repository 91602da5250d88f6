"""Time leg IK, the gait generator and the pictures, and measure the bundled styles.

python benchmarks/styles.py [--filmstrips docs/images]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from gaitwright.core.rig import Rig
from gaitwright.export.pictures import filmstrip, side_by_side
from gaitwright.motion.legs import place_feet
from gaitwright.motion.quality import inspect
from gaitwright.motion.styles import bundled_styles, style_motion
from gaitwright.rigging.model import rig_figure

Result = TypeVar("Result")


def timed(label: str, work: Callable[[], Result]) -> Result:
    start = time.perf_counter()
    result = work()
    print(f"{label}: {time.perf_counter() - start:.2f} s")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filmstrips", type=Path, help="write the manual's pictures here")
    options = parser.parse_args()
    rig = Rig.load("mascot")
    figure = rig_figure(rig)

    motions = {}
    for name in bundled_styles():
        motion = motions[name] = timed(f"generate {name}", partial(style_motion, name, rig))
        speed = motion.cycle_travel()[1][0] / motion.seconds
        print(f"  {speed:.2f} m/s, {motion.seconds:.2f} s long")
        print(*(f"  {line}" for line in inspect(motion, rig).lines()), sep="\n")

    many = motions["swagger"].lasting(60)[:3000]
    pos, quat = (each[:, figure.feet] for each in figure.play(many))
    pos += np.random.default_rng(0).uniform(-0.05, 0.05, pos.shape) * [1, 1, 0]
    poses = many.root_pos, many.root_quat, many.joint_pos
    timed("place the feet of 3,000 poses", lambda: place_feet(figure, *poses, pos, quat))

    pair = {name: motions[name] for name in ("walk", "swagger")}
    gif = timed("a 5 s GIF of two characters", lambda: side_by_side(rig, pair, seconds=5))
    print(f"  {len(gif) / 1e6:.2f} MB")
    rows = pair | {name: motions[name] for name in ("march", "sneak", "limp")}
    strip = timed("a filmstrip of 40 stills", lambda: filmstrip(rig, rows, height=220))
    if options.filmstrips:
        strip.save(options.filmstrips / "styles.png", optimize=True)
        athlete = Rig.load("athlete")
        rows = {
            name: style_motion(name, athlete) for name in ("run", "jump_forward", "bow", "wave")
        }
        strip = filmstrip(athlete, rows, columns=11, height=180)
        strip.save(options.filmstrips / "moves.png", optimize=True)


if __name__ == "__main__":
    main()
