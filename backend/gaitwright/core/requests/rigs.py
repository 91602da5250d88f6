"""Requests that describe and import rigs."""

from msgspec import Struct

from gaitwright.core.figure import Figure, Mesh
from gaitwright.core.requests.base import Files, Request
from gaitwright.core.robot_files import RobotFiles

__all__ = ["DescribeRig", "ImportRobot", "ImportedRobot", "Looks"]


class Looks(Struct):
    figure: Figure
    meshes: list[Mesh]


class DescribeRig(Request):
    returns = Looks
    rig: Files


class ImportedRobot(Struct):
    rig: Files
    looks: Looks
    repairs: list[str]
    problems: list[str]  # that `rig check` finds


class ImportRobot(Request):
    returns = ImportedRobot
    robot: RobotFiles
