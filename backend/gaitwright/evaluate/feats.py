"""How well each one-off move comes off."""

import numpy as np
import torch

from gaitwright.core.arrays import Array
from gaitwright.core.footwork import foot_heights
from gaitwright.core.ground import Ledge
from gaitwright.core.motion import FPS
from gaitwright.core.repertoire import COMMAND_WIDTH, TRIGGER
from gaitwright.core.requests import Purpose
from gaitwright.core.rig import Rig
from gaitwright.evaluate.findings import Finding, Findings, at_least
from gaitwright.evaluate.nominal import motor_speed
from gaitwright.evaluate.randomised import EXAMS, SEED
from gaitwright.evaluate.stage import Stage, Take
from gaitwright.evaluate.style import style_finding
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.engine import Physics
from gaitwright.task import senses
from gaitwright.task.controller import Controller
from gaitwright.task.orders import suited

_TRIGGERED, _AFTERWARD = FPS // 2, 2 * FPS  # frames of standing before the move, and after it
_LANDED, _ONTO_STEP = 90, 80  # per cent
_CLEARANCE = 0.1  # metres for standard legs, of a clip that jumps well above that
_CLIP_CLEARANCE = 0.75  # else this share of the clip's
_MISPLACED = 0.02  # metres each way, from where a jump onto a step should start


def move_findings(
    rig: Rig, controller: Controller, episodes: int, purpose: Purpose = "robot"
) -> Findings:
    """Each move once in nominal physics, and in `episodes` of the exam's."""
    findings: Findings = {}
    for trigger, name in enumerate(controller.repertoire.moves, 1):
        found = _nominal(rig, controller, trigger)
        found |= _randomised(rig, controller, trigger, episodes, purpose)
        findings |= {f"moves.{name}.{key}": each for key, each in found.items()}
    return findings


def perform(rig: Rig, controller: Controller, trigger: int, physics: Physics | None = None) -> Take:
    """From standing to standing; a jump onto a step has its step."""
    move = controller.repertoire.feats[trigger - 1]
    count = 1 if physics is None else len(physics.lag)
    ground = Ledge(move.rise, move.edge) if move.rise else None
    stage = Stage(rig, controller, count, physics, ground=ground)
    places = torch.zeros(count, 3)
    places[1:, 0] = torch.linspace(-_MISPLACED, _MISPLACED, count - 1)
    stage.stand_up(places=places)
    commands = torch.zeros(
        _TRIGGERED + round(move.seconds * FPS) + _AFTERWARD, count, COMMAND_WIDTH
    )
    commands[_TRIGGERED, :, TRIGGER] = trigger
    return stage.play(commands)


def _nominal(rig: Rig, controller: Controller, trigger: int) -> Findings:
    move, figure = controller.repertoire.feats[trigger - 1], rig_figure(rig)
    take = perform(rig, controller, trigger)
    frames = round(move.seconds * FPS)
    state = controller.initial_state(frames)
    state = state._replace(move=state.move + trigger, cursor=torch.arange(frames)[:, None].float())
    wanted = controller.cue(state).sensors
    qpos = torch.tensor(take.qpos[_TRIGGERED:][:frames, 0])
    got, _ = senses.sense(qpos, 0 * qpos[:, 1:])
    clip, played = (
        torch.cat([each[:, senses.TILT], senses.joints(each)[0]], dim=1).rad2deg()
        for each in (wanted, got)
    )
    errors = float((played - clip).abs().mean()), float((clip - clip.mean(dim=0)).abs().mean())
    complaint = f"strays from the poses of {move.name}"
    findings = {
        "style_error": style_finding(errors if take.upright[-1, 0] else None, complaint),
        "motor_speed": Finding(motor_speed(take.motion(), figure), "%"),
    }
    if move.clearance:
        height = 100 * _clearances(take, rig)[0]
        findings["clearance"] = Finding(height, "cm", reference=100 * move.clearance)
    if move.rise:
        findings["edge"] = Finding(100 * move.edge, "cm")
    return findings


def _randomised(
    rig: Rig, controller: Controller, trigger: int, episodes: int, purpose: Purpose
) -> Findings:
    move, figure = controller.repertoire.feats[trigger - 1], rig_figure(rig)
    conditions = suited(EXAMS[purpose], controller.repertoire)
    physics = conditions.draw_physics(episodes, torch.Generator().manual_seed(SEED))
    take = perform(rig, controller, trigger, physics)
    least = min(_CLEARANCE * figure.scale, _CLIP_CLEARANCE * move.clearance)
    done = take.upright[-1]
    if move.clearance:
        done = done & (_clearances(take, rig) >= least)
    if move.rise:
        done &= _lowest_feet(take.qpos[-1], rig) > move.rise / 2
    share = 100 * float(done.mean())
    limit = _ONTO_STEP if move.rise else _LANDED
    return {"success": at_least(share, limit, "%", f"does not always bring off {move.name}")}


def _clearances(take: Take, rig: Rig) -> Array:
    """(N,) the most metres that both feet were up."""
    return _lowest_feet(take.qpos[_TRIGGERED:-_AFTERWARD], rig).max(axis=0)


def _lowest_feet(qpos: Array, rig: Rig) -> Array:
    figure = rig_figure(rig)
    soles = figure.soles(*figure.poses(*np.split(qpos, [3, 7], axis=-1)))
    return foot_heights(soles).min(axis=-1)
