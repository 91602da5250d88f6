"""A run: a movable folder with the rig, motions, recipe, checkpoints and report of one training."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gaitwright import __version__
from gaitwright.core.errors import OutputError, RunError
from gaitwright.core.files import check_links, read_file, refuse_filled, write_file
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.task.controller import Controller

FORMAT_VERSION = 3
POLICY = "policy.npz"  # the best controller so far
LEARNER = "checkpoints/learner.npz"  # all networks at that moment, to train on from
COACHING = "checkpoints/coaching.json"  # how the guide was adjusted by then
PROGRESS = "progress.json"
CURVES = "tensorboard"
REPORT = "report.json"


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    rig: Rig
    motions: list[Motion]
    names: list[str]  # of the motions; none if they were given without

    @staticmethod
    def create(folder: Path, rig: Rig, motions: list[Motion], settings: dict[str, Any]) -> Run:
        refuse_filled(folder)
        try:
            # Of two trainings aimed at one folder, only one gets to make this.
            (folder / "checkpoints").mkdir(parents=True)
        except OSError as error:
            raise OutputError(
                f"Cannot start a run in {folder}: {error.strerror}. Choose another folder."
            ) from error
        run = Run(folder, rig, motions, settings.get("names", []))
        rig.save(folder / "rig")
        for index, motion in enumerate(motions):
            motion.save(_motion_path(folder, index))
        header = {"format_version": FORMAT_VERSION, "made_by": __version__, "motions": len(motions)}
        run.write_json("run.json", header | settings)
        return run

    @staticmethod
    def open(folder: Path) -> Run:
        try:
            header = json.loads(read_file(folder / "run.json"))
            if (version := header["format_version"]) > FORMAT_VERSION:
                raise RunError(f"{folder} has the newer run format {version}. Update Gaitwright.")
            indices, names = range(header["motions"]), list(map(str, header.get("names", [])))
            if not indices:
                raise ValueError
        except OSError as error:
            raise RunError(
                f"There is no run at {folder}. Give a folder that `gaitwright train` made."
            ) from error
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise RunError(
                f"{folder / 'run.json'} is damaged. Restore it from a copy, or train again."
            ) from error
        try:
            check_links(folder)
        except OSError as error:
            raise RunError(
                f"Cannot read {error.filename}: {error.strerror}. Put the file itself there."
            ) from error
        motions = [Motion.load(_motion_path(folder, index)) for index in indices]
        return Run(folder, Rig.load(folder / "rig"), motions, names)

    def controller(self, name: str = POLICY) -> Controller:
        return Controller.from_bytes(self.read(name), str(self.folder / name))

    def read(self, name: str) -> bytes:
        try:
            return read_file(self.folder / name)
        except OSError as error:
            raise RunError(
                f"Cannot read {self.folder / name}: {error.strerror}. "
                "Restore it from a copy, or train again."
            ) from error

    def write(self, name: str, content: bytes) -> None:
        write_file(self.folder / name, content, overwrite=True)

    def write_json(self, name: str, content: object) -> None:
        self.write(name, json.dumps(content, indent=2).encode())


def _motion_path(folder: Path, index: int) -> Path:
    return folder / "motions" / f"{index}.npz"
