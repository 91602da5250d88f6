"""What the character senses, and when it has fallen."""

import torch
from torch import Tensor

# Columns of the sensor vector; joint angles and then joint speeds follow.
TILT = slice(0, 2)  # roll, pitch
TWIST = slice(2, 5)  # forward and sideways speed along the heading, and the rate of turn
CLIMB = slice(5, 6)  # vertical speed
SPIN = slice(6, 8)  # angular velocity about the root's own X and Y
ROOT_MOTION = slice(0, 8)  # all of those
HEIGHT = 8  # of the root over the ground
ROOT_WIDTH = 9

_FALLEN_TILT = 1.0
_FALLEN_HEIGHT = 0.55  # of the standing height


def sense(qpos: Tensor, qvel: Tensor, ground: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """(N, 9 + 2J) sensors and (N,) heading, from MuJoCo's position and velocity vectors.

    `ground` (N,) is its height under each root, where that is not 0.
    """
    qpos, qvel = qpos.float(), qvel.float()
    w, x, y, z = qpos[..., 3:7].T.contiguous()
    vx, vy, vz, spin_x, spin_y, spin_z = qvel[..., :6].T.contiguous()
    roll = torch.atan2(w * x + y * z, 0.5 - x * x - y * y)
    pitch = torch.asin((2 * (w * y - z * x)).clamp(-0.99, 0.99))
    heading = torch.atan2(w * z + x * y, 0.5 - y * y - z * z)
    cos, sin = heading.cos(), heading.sin()
    turn = (spin_y * roll.sin() + spin_z * roll.cos()) / pitch.cos()
    root = [roll, pitch, cos * vx + sin * vy, cos * vy - sin * vx, turn, vz, spin_x, spin_y]
    height = qpos[..., 2:3] if ground is None else qpos[..., 2:3] - ground.float().unsqueeze(1)
    return torch.cat(
        [torch.stack(root, dim=1), height, qpos[..., 7:], qvel[..., 6:]], dim=1
    ), heading


def pose(sensors: Tensor) -> tuple[Tensor, Tensor]:
    """The inverse of `sense`, at the origin with heading 0: `qpos` and `qvel`."""
    roll, pitch, vx, vy, _, vz, _, _, height = sensors[:, :ROOT_WIDTH].T
    joint_pos, joint_vel = joints(sensors)
    cr, sr, cp, sp = (roll / 2).cos(), (roll / 2).sin(), (pitch / 2).cos(), (pitch / 2).sin()
    zero = torch.zeros_like(roll)
    root_pos = torch.stack([zero, zero, height, cr * cp, sr * cp, cr * sp, -sr * sp], dim=1)
    root_vel = torch.cat([torch.stack([vx, vy, vz], dim=1), in_root_frame(sensors)[1]], dim=1)
    return torch.cat([root_pos, joint_pos], dim=1), torch.cat([root_vel, joint_vel], dim=1)


def joints(sensors: Tensor) -> tuple[Tensor, Tensor]:
    """(N, J) angles and speeds."""
    angles, speeds = sensors[..., ROOT_WIDTH:].chunk(2, dim=1)
    return angles, speeds


def in_root_frame(sensors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """(N, 3) linear velocity, angular velocity and the direction of gravity, as the root feels."""
    roll, pitch, vx, vy, turn, vz, spin_x, spin_y = sensors[:, ROOT_MOTION].T
    cr, sr, cp, sp = roll.cos(), roll.sin(), pitch.cos(), pitch.sin()
    ahead, above = cp * vx - sp * vz, sp * vx + cp * vz
    return (
        torch.stack([ahead, cr * vy + sr * above, cr * above - sr * vy], dim=1),
        torch.stack([spin_x, spin_y, (turn * cp - spin_y * sr) / cr], dim=1),
        torch.stack([sp, -sr * cp, -cr * cp], dim=1),
    )


def along_heading(offsets: Tensor, heading: Tensor) -> Tensor:
    """(N, K, 3) world offsets as forward, sideways and up."""
    x, y, z = offsets.unbind(dim=-1)
    cos, sin = heading.cos()[:, None], heading.sin()[:, None]
    return torch.stack([cos * x + sin * y, cos * y - sin * x, z], dim=-1)


def has_fallen(sensors: Tensor, stance_height: float) -> Tensor:
    """(N,) bool. A simulation gone to NaN counts too."""
    upright = sensors[..., TILT].abs().amax(dim=1) < _FALLEN_TILT
    return ~(upright & (sensors[..., HEIGHT] > _FALLEN_HEIGHT * stance_height))
