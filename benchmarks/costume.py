"""The costume paper's two studies: the mascot's and the athlete's sweeps, and heavier heads.

python benchmarks/costume.py [sweeps] [outfit] [heads] [--seeds 0] [-o docs/images]

Trainings are counted in samples and times in processor seconds, so other work changes neither.
"""

import argparse
import time
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont

from gaitwright import api
from gaitwright.core.costume import Costume, Shell
from gaitwright.core.motion import FPS
from gaitwright.core.rig import Rig
from gaitwright.evaluate.player import Player
from gaitwright.evaluate.stage import Stage
from gaitwright.export.pictures import UNDER_WAY, filmstrip, in_step
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.recipe import Recipe
from gaitwright.report.charts import Chart, Series, line_chart
from gaitwright.report.stance_page import sequence_chart
from gaitwright.rigging.dressing import dress
from gaitwright.rigging.meshes import capsule
from gaitwright.rigging.model import rig_figure
from gaitwright.rigging.stance import analyse_stance
from gaitwright.task.conditions import Conditions
from gaitwright.task.controller import Controller
from gaitwright.task.material import Material

HEADS = (2.2, 3.2, 4.2, 5.2, 6.2)  # kg
SHOVES = (0.5, 0.75, 1.0)  # m/s
SIDES = 48  # episodes for each shove
SAMPLES = 300_000
_INK, _RULE, _LINES = (52, 58, 76), (221, 225, 233), ((31, 102, 208), (194, 124, 0), (189, 44, 34))
_ZOOM = 2  # drawn larger and shrunk, for smooth lines


def sweeps(folder: Path) -> None:
    stances = {}
    for name in ("mascot", "athlete"):
        started = time.process_time()
        analysis = analyse_stance(Rig.load(name))
        print(f"{name}, in {time.process_time() - started:.1f} s: {analysis.verdict}")
        stances[name] = analysis.own
        for each in analysis.candidates:
            margins = f"{1000 * each.margin:.0f} mm, at least {1000 * each.least_margin:.0f}"
            print(f"  {each.name}: margin {margins}, {each.drop.outcome}")
        for number, sweep in enumerate(analysis.own.upper_sweeps, 1):
            print(f"  {number} {sweep.joint}: {1000 * sweep.deviations.max():.1f} mm")
    reach = 1000 * max(each.deviation for each in stances.values())
    draw(
        [sequence_chart(each, name, reach) for name, each in stances.items()], folder / "sweeps.png"
    )


def outfit(folder: Path) -> None:
    """The swagger as learned by the bare mascot, and by one with a pack and a swim ring."""
    ball, faces = capsule(1.0, 0.0, 32)
    pack, ring = ball * [0.1, 0.13, 0.15] + [-0.21, 0, 0.17], ball * [0.2, 0.24, 0.06]
    shells = {
        "pack": Shell("pelvis", pack, faces, 6.0, rgba=(0.75, 0.15, 0.15, 1.0)),
        "ring": Shell("pelvis", ring, faces, 1.0, rgba=(1.0, 0.8, 0.2, 1.0)),
    }
    mascot = Rig.load("mascot")
    stance = analyse_stance(dress(mascot, Costume(shells))).chosen.angles
    rigs = {
        "Bare": mascot,
        "With a 6 kg pack and a ring": dress(mascot, Costume(shells, stance=stance)),
    }
    strips = []
    for label, rig in rigs.items():
        controller, _ = train(rig, "swagger", 0)
        cycle = api.reference("swagger", rig)
        walk = Player(rig, controller).hold(controller.own_command, UNDER_WAY / FPS + 4).motion()
        rows = {label: in_step(walk, cycle)}
        strips.append(filmstrip(rig, rows, seconds=cycle.seconds, columns=6, height=180))
    Image.fromarray(np.vstack([np.asarray(strip) for strip in strips])).quantize(128).save(
        folder / "costume.png", optimize=True
    )


def heads(folder: Path, seeds: list[int]) -> None:
    rows = []
    for mass in HEADS:
        rig = dress(Rig.load("mascot"), Costume(masses={"head": mass}))
        tries = []
        for seed in seeds:
            controller, reward = train(rig, "stand", seed)
            tries.append({"reward": reward, **shoved(rig, controller)})
        rows.append({name: fmean(each[name] for each in tries) for name in tries[0]})
        print(
            f"{mass} kg:", ", ".join(f"{name} {x:.3g}" for name, x in rows[-1].items()), flush=True
        )
    draw_heads(rows, folder)


def draw_heads(rows: list[dict[str, float]], folder: Path) -> None:
    def chart(title: str, *names: str) -> Chart:
        series = [
            Series(name, np.array(HEADS), np.array([row[name] for row in rows])) for name in names
        ]
        return line_chart(title, "head, kg", series, reach=1)

    survival = chart("Stays up after a shove, %", *(f"{speed} m/s" for speed in SHOVES))
    draw([survival, chart("Peak neck torque, N m", "neck torque")], folder / "heads.png")


def train(rig: Rig, style: str, seed: int) -> tuple[Controller, float]:
    """From the base policy. Also gives the task reward at the end, as a share of the most."""
    material = Material.of([api.reference(style, rig)], rig)
    learner, _ = new_learner(material, rig, Recipe(), seed, None)
    lessons = [learner.iterate()]
    while sum(lesson.samples for lesson in lessons) < SAMPLES:
        lessons.append(learner.iterate())
    return learner.controller, fmean(lesson.task_reward for lesson in lessons[-4:])


def shoved(rig: Rig, controller: Controller) -> dict[str, float]:
    """Standing in validation physics, with the same random floors and motors for every head."""
    count, figure = len(SHOVES) * SIDES, rig_figure(rig)
    physics = Conditions().draw_physics(count, torch.Generator().manual_seed(0))
    angles = torch.arange(count) * 2 * torch.pi / SIDES
    speeds = torch.tensor(SHOVES).repeat_interleave(SIDES)[:, None]
    pushes = torch.zeros(3 * FPS, count, 6)
    pushes[FPS // 2, :, :2] = speeds * torch.stack([angles.cos(), angles.sin()], dim=1)
    take = Stage(rig, controller, count, physics).play(torch.zeros(len(pushes), count, 3), pushes)
    survival = 100 * take.upright[-1].reshape(-1, SIDES).mean(axis=1)
    neck = take.torques[:, :SIDES, figure.chain(figure.parts["head"])[-1]].max(axis=0)
    return {f"{speed} m/s": share for speed, share in zip(SHOVES, survival, strict=True)} | {
        "neck torque": float(np.median(neck))
    }


def draw(charts: list[Chart], path: Path) -> None:
    """Side by side."""
    width, height = 400, 220
    sheet = Image.new("RGB", (_ZOOM * width * len(charts), _ZOOM * height), "white")
    for column, chart in enumerate(charts):
        sheet.paste(_drawn(chart, width, height), (_ZOOM * width * column, 0))
    sheet.reduce(_ZOOM).quantize(64).save(path, optimize=True)


def _drawn(chart: Chart, width: int, height: int) -> Image.Image:
    picture = Image.new("RGB", (_ZOOM * width, _ZOOM * height), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(12 * _ZOOM)

    def at(x: float, y: float) -> tuple[float, float]:
        return _ZOOM * (40 + x * (width - 60) / 100), _ZOOM * (34 + y * (height - 76) / 100)

    pen.text(at(0, -14), chart.title, _INK, font, "lm")
    pen.text(at(50, 120), chart.x_label, _INK, font, "mm")
    for tick in chart.y_ticks:
        pen.line([at(0, tick.percent), at(100, tick.percent)], _RULE, _ZOOM)
        pen.text(at(-2, tick.percent), tick.label, _INK, font, "rm")
    for tick in chart.x_ticks:
        pen.line([at(tick.percent, 0), at(tick.percent, 100)], _RULE, _ZOOM)
        pen.text(at(tick.percent, 108), tick.label, _INK, font, "mm")
    for line, colour in zip(chart.lines, _LINES, strict=False):
        pairs = (point.split(",") for point in line.path[1:].removesuffix("h0").split())
        points = [at(float(x), float(y)) for x, y in pairs]
        pen.line(points, colour, 2 * _ZOOM, "curve")
        if len(chart.lines) > 1:
            x, y = points[-2]
            pen.text((x, y + 3 * _ZOOM), line.label, colour, font, "ra")
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["sweeps", "outfit", "heads"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument(
        "-o", "--output", type=Path, default=Path(__file__).parents[1] / "docs/images"
    )
    options = parser.parse_args()
    if "sweeps" in options.studies:
        sweeps(options.output)
    if "outfit" in options.studies:
        outfit(options.output)
    if "heads" in options.studies:
        heads(options.output, options.seeds)
    print(f"{time.process_time():.0f} processor seconds")


if __name__ == "__main__":
    main()
