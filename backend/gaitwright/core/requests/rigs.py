"""Requests that describe and import rigs."""

from msgspec import Struct

from gaitwright.core.figure import Figure, Mesh
from gaitwright.core.requests.base import Files, Request

__all__ = ["DescribeRig", "Looks"]


class Looks(Struct):
    figure: Figure
    meshes: list[Mesh]


class DescribeRig(Request):
    returns = Looks
    rig: Files
