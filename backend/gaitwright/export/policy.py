"""A run's controller as one ONNX file that reads a robot's own sensors."""

import contextlib
import csv
import io
import logging
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from onnxscript import ir
from onnxscript import opset18 as op
from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from gaitwright import __version__
from gaitwright.core.motion import FPS
from gaitwright.core.repertoire import COMMAND_WIDTH
from gaitwright.core.rig import COMMAND_AXES, Rig
from gaitwright.rigging.model import rig_figure, rig_model
from gaitwright.task import senses
from gaitwright.task.controller import Controller
from gaitwright.task.run import Run
from gaitwright.task.state import State

FORMAT_VERSION = 1
_OPSET = 18
_COMMAND_NAMES = (*COMMAND_AXES, "style", "trigger", "other_style", "blend", "cadence")
_HARD_TO_MEASURE = ("base_lin_vel", "base_height")


def policy_onnx(run: Run) -> bytes:
    """docs/deploying.md describes its inputs, outputs and metadata."""
    controller = run.controller().requires_grad_(False)
    onboard = Onboard(controller).eval()
    inputs = onboard.needed_inputs()
    with _quiet():
        program = torch.onnx.export(
            onboard,
            kwargs=inputs,
            input_names=list(inputs),
            output_names=["joint_targets", "next_state"],
            opset_version=_OPSET,
            custom_translation_table={torch.ops.aten.embedding_bag.padding_idx: _weighted_rows},
            verbose=False,
        )
    assert program is not None
    # The exporter notes down stack traces, and with them this machine's folders.
    model = ClearMetadataAndDocStringPass()(program.model).model
    model.producer_name, model.producer_version = "Gaitwright", __version__
    model.metadata_props.update(_metadata(run.rig, controller, inputs))
    content: bytes = ir.to_proto(model).SerializeToString()
    return content


class Onboard(nn.Module):
    """The controller behind a robot's readings, with its state as one vector."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self._widths = [field.shape[1] for field in controller.initial_state(1)]

    def needed_inputs(self) -> dict[str, Tensor]:
        """Those of a robot at rest, without any that has no effect on this controller."""
        rest = self.controller.initial_state(1)
        qpos, qvel = senses.pose(self.controller.cue(rest).sensors)
        inputs = {
            "base_quat": qpos[:, 3:7],
            "base_ang_vel": qvel[:, 3:6],
            "joint_pos": qpos[:, 7:],
            "joint_vel": qvel[:, 6:],
            "command": torch.zeros(1, COMMAND_WIDTH),
            "state": torch.cat(rest, dim=1),
            "base_lin_vel": qvel[:, :3],
            "base_height": qpos[:, 2:3],
        }
        for name in _HARD_TO_MEASURE:
            outputs = self(**inputs | {name: inputs[name] * torch.nan})
            if not torch.cat(outputs, dim=1).isnan().any():
                del inputs[name]
        return {name: value.clone() for name, value in inputs.items()}

    def forward(
        self,
        base_quat: Tensor,
        base_ang_vel: Tensor,
        joint_pos: Tensor,
        joint_vel: Tensor,
        command: Tensor,
        state: Tensor,
        base_lin_vel: Tensor | None = None,
        base_height: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        base_quat = nn.functional.normalize(base_quat)
        nothing = torch.zeros_like(base_ang_vel)
        velocity = nothing if base_lin_vel is None else _rotated(base_quat, base_lin_vel)
        height = nothing[:, :1] if base_height is None else base_height
        qpos = torch.cat([nothing[:, :2], height, base_quat, joint_pos], dim=1)
        sensors, _ = senses.sense(qpos, torch.cat([velocity, base_ang_vel, joint_vel], dim=1))
        targets, following = self.controller(sensors, command, State(*state.split(self._widths, 1)))
        return targets, torch.cat(following, dim=1)


def _rotated(quat: Tensor, vector: Tensor) -> Tensor:
    twice = 2 * torch.linalg.cross(quat[:, 1:], vector)
    return vector + quat[:, :1] * twice + torch.linalg.cross(quat[:, 1:], twice)


def _weighted_rows(
    table: Any,
    rows: Any,
    offsets: Any,
    scale_grad_by_freq: bool,
    mode: int,
    sparse: bool,
    weights: Any,
    include_last_offset: bool,
    padding_idx: int | None,
) -> tuple[Any, ...]:
    """The guide's look-up for one robot. torch would write a loop, which few runtimes take."""
    row = op.Unsqueeze(weights, [0])  # type: ignore[arg-type]
    return op.MatMul(row, op.Gather(table, rows)), offsets, offsets, offsets


def _metadata(rig: Rig, controller: Controller, inputs: Iterable[str]) -> dict[str, str]:
    figure, model = rig_figure(rig), rig_model(rig)
    rest = controller.cue(controller.initial_state(1)).sensors
    lists: dict[str, Iterable[str | float]] = {
        "joint_names": figure.joint_names,
        "joint_stiffness": -model.actuator_biasprm[:, 1],
        "joint_damping": -model.actuator_biasprm[:, 2],
        "default_joint_pos": senses.joints(rest)[0][0].tolist(),
        "default_base_quat": senses.pose(rest)[0][0, 3:7].tolist(),
        "default_base_height": [float(rest[0, senses.HEIGHT])],
        "joint_pos_min": figure.joint_range[:, 0],
        "joint_pos_max": figure.joint_range[:, 1],
        "joint_velocity_limit": figure.speed_limits,
        "joint_effort_limit": figure.torque_limits,
        "observation_names": inputs,
        "action_scale": [controller.design.action_scale],
        "command_names": _COMMAND_NAMES,
        "command_min": controller.command_range[:, 0].tolist(),
        "command_max": controller.command_range[:, 1].tolist(),
        "default_command": controller.own_command,
        "style_names": controller.repertoire.styles,
        "style_speeds": controller.own_velocities[:, 0].tolist(),
        "move_names": controller.repertoire.moves,
        "move_seconds": [move.seconds for move in controller.repertoire.feats],
        "control_rate": [FPS],
        "base_body": figure.body_names[:1],
        "format_version": [FORMAT_VERSION],
    }
    return {key: _listed(items) for key, items in lists.items()}


def _listed(items: Iterable[str | float]) -> str:
    """With commas between, as in mjlab's files. A name that holds a comma is quoted."""
    line = io.StringIO()
    csv.writer(line).writerow(each if isinstance(each, str) else f"{each:.7g}" for each in items)
    return line.getvalue().removesuffix("\r\n")


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The exporter's advice is for programmers, and would mix into a command's output."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
