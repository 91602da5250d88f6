"""Walk an exported policy with only MuJoCo, NumPy and onnxruntime.

    gaitwright export RUN --format onnx -o policy.onnx
    python walk_onnx.py policy.onnx RUN/rig/model.xml --command=0.4,0,0.2 --view

On a robot, replace `readings` with its sensors, and send the targets to its motors.
"""

import argparse
import contextlib
import csv
import sys
import time

import mujoco
import numpy as np
import onnxruntime


class Policy:
    """Call it once every `period` seconds. It begins at rest, in the default pose."""

    def __init__(self, path: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options)
        self._widths = {each.name: each.shape[1] for each in self._session.get_inputs()}
        self._state = np.zeros(self._widths["state"])
        self.period = 1 / self.numbers("control_rate")[0]

    def names(self, key: str) -> list[str]:
        return next(csv.reader([self._session.get_modelmeta().custom_metadata_map[key]]))

    def numbers(self, key: str) -> np.ndarray:
        return np.array(self.names(key), dtype=float)

    def __call__(self, readings: dict[str, np.ndarray], command: np.ndarray) -> np.ndarray:
        """Joint targets. What the command leaves out is 0."""
        command = np.pad(command, (0, self._widths["command"] - len(command)))
        values = readings | {"command": command, "state": self._state}
        inputs = {name: values[name].astype(np.float32)[None] for name in self._widths}
        (targets,), (self._state,) = self._session.run(["joint_targets", "next_state"], inputs)
        return targets


def standing_robot(path: str, policy: Policy) -> mujoco.MjData:
    """The rig on a floor. Its motors are MuJoCo's position servos, with the metadata's gains."""
    spec = mujoco.MjSpec.from_file(path)
    spec.option.timestep = 0.002
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], solref=[0.005, 1])
    spec.worldbody.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, dir=[0.3, 0.3, -1])
    model = spec.compile()
    if [model.joint(joint).name for joint in range(1, model.njnt)] != policy.names("joint_names"):
        sys.exit(f"{path} has other joints than the policy. Give the model.xml of its run.")
    data = mujoco.MjData(model)
    pose = ("default_base_height", "default_base_quat", "default_joint_pos")
    data.qpos[2:] = np.concatenate([policy.numbers(key) for key in pose])
    return data


def readings(data: mujoco.MjData) -> dict[str, np.ndarray]:
    """All that any policy may ask for. Velocities are in the base's own frame."""
    turn = np.empty(9)
    mujoco.mju_quat2Mat(turn, data.qpos[3:7])
    return {
        "base_quat": data.qpos[3:7],
        "base_ang_vel": data.qvel[3:6],
        "joint_pos": data.qpos[7:],
        "joint_vel": data.qvel[6:],
        "base_lin_vel": data.qvel[:3] @ turn.reshape(3, 3),
        "base_height": data.qpos[2:3],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Walk an exported policy in MuJoCo.")
    parser.add_argument("policy", help="the ONNX file")
    parser.add_argument("model", help="rig/model.xml in the run's folder")
    parser.add_argument("--command", help="VX,VY,YAW and so on (default: the clip's own speed)")
    parser.add_argument("--seconds", type=float, default=10.0)
    parser.add_argument("--view", action="store_true", help="in a window; on macOS, use mjpython")
    arguments = parser.parse_args()

    policy = Policy(arguments.policy)
    data = standing_robot(arguments.model, policy)
    model, standing_height = data.model, data.qpos[2]
    command = policy.numbers("default_command")
    if arguments.command:
        command = np.array(arguments.command.split(","), dtype=float)
    with contextlib.ExitStack() as stack:
        if arguments.view:
            from mujoco.viewer import launch_passive

            window = stack.enter_context(launch_passive(model, data))
            window.cam.type, window.cam.trackbodyid = mujoco.mjtCamera.mjCAMERA_TRACKING, 1
        began = time.monotonic()
        for _ in range(round(arguments.seconds / policy.period)):
            data.ctrl = policy(readings(data), command)
            mujoco.mj_step(model, data, nstep=round(policy.period / model.opt.timestep))
            if data.qpos[2] < standing_height / 2:
                sys.exit(f"It fell after {data.time:.1f} s.")
            if arguments.view:
                if not window.is_running():
                    break
                window.sync()
                time.sleep(max(began + data.time - time.monotonic(), 0))
    print(f"After {data.time:.1f} s it is at x = {data.qpos[0]:.2f} m, y = {data.qpos[1]:.2f} m.")


if __name__ == "__main__":
    main()
