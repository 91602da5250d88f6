"""Bring the arrays of a stored controller or learner up to the present format."""

import msgspec
import torch
from torch import Tensor

_ROOT_WIDTH_1 = 8
_FOOT_COLUMNS_1 = 10  # places, heights, contacts and coming contacts
_LOOK_AHEAD_COLUMNS = 8


def controller(tensors: dict[str, Tensor], version: int) -> dict[str, object]:
    """Changes its tensors in place, and takes out its design and its repertoire."""
    tables = {
        name: msgspec.json.decode(tensors.pop(name).numpy().tobytes())
        for name in tensors.keys() & {"design", "repertoire"}
    }
    if version < 2:
        tables["design"] = _controller_from_1(tensors)
    if version < 3:
        tensors.setdefault("scale", torch.tensor(1.0))
        gait = {"name": "walk", "velocity": tensors.pop("own_velocity").tolist()}
        tables["repertoire"] = {"gaits": [gait]}
    return tables


def _controller_from_1(tensors: dict[str, Tensor]) -> dict[str, object]:
    """Its design. It acts as before: what it did not see gets no weight."""
    design = {
        "hidden": tensors.pop("hidden").tolist(),
        "reflexes": False,
        "activation": "elu",
        "action_scale": float(tensors.pop("action_scale")),
    }
    for name in ("guide.walking", "guide.standing"):
        table = tensors[name]
        three_joints = table.shape[-1] - _ROOT_WIDTH_1 - _FOOT_COLUMNS_1 - 2
        widths = [_ROOT_WIDTH_1, three_joints, 1, _FOOT_COLUMNS_1, 1]
        root, joints, height, feet, frequency = table.split(widths, dim=-1)
        ahead = table.new_zeros(*table.shape[:-1], _LOOK_AHEAD_COLUMNS)
        tensors[name] = torch.cat([root, height, joints, feet, ahead, frequency], dim=-1)[None]
    walking = tensors["guide.walking"]
    tensors["guide.walking"] = torch.cat([walking, 0 * walking[..., :1, :]], dim=-2)
    _widen(tensors, "normaliser", ["actor"], len(tensors["joints"]))
    return design


def learner_from_1(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    tensors = dict(tensors)
    joints = len(tensors["ppo.log_noise"]) - 1
    _widen(tensors, "controller.normaliser", ["ppo.actor", "ppo.critic"], joints)
    return tensors


def _widen(tensors: dict[str, Tensor], normaliser: str, networks: list[str], joints: int) -> None:
    seen = len(tensors[f"{normaliser}.mean"])
    added = _ROOT_WIDTH_1 + joints + _LOOK_AHEAD_COLUMNS + 2
    fills = {f"{normaliser}.mean": 0.0, f"{normaliser}.variance": 1.0}
    for name, fill in (fills | {f"{network}.0.weight": 0.0 for network in networks}).items():
        old = tensors[name]
        new = old.new_full((*old.shape[:-1], added), fill)
        tensors[name] = torch.cat([old[..., :seen], new, old[..., seen:]], dim=-1)
