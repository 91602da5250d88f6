"""Requests that dress a rig and analyse its stance."""

from msgspec import Struct

from gaitwright.core.costume import Costume
from gaitwright.core.figure import Figure
from gaitwright.core.requests.base import Files, Request
from gaitwright.core.stance import StanceAnalysis


class Dressed(Struct):
    changed: Files  # only those that the undressed rig lacks, or has otherwise
    figure: Figure
    faults: list[str]  # of its stance, in words


class Dress(Request):
    returns = Dressed
    rig: Files
    costume: Costume


class Stances(Struct):
    analysis: StanceAnalysis
    page: bytes  # HTML


class AnalyseStance(Request):
    returns = Stances
    rig: Files
