"""Make a rig of a robot's URDF or MJCF."""

from dataclasses import dataclass
from pathlib import PurePath

from gaitwright.core.errors import RigError
from gaitwright.core.rig import Rig
from gaitwright.core.robot_files import RobotFiles, parse_xml
from gaitwright.rigging.fitting import fit_rig
from gaitwright.rigging.importing import inertias, tidying
from gaitwright.rigging.importing.assembly import assemble
from gaitwright.rigging.importing.layout import find_layout
from gaitwright.rigging.importing.links import Repairs
from gaitwright.rigging.importing.mesh_files import MeshFiles
from gaitwright.rigging.importing.mjcf import read_mjcf
from gaitwright.rigging.importing.urdf import read_urdf


@dataclass(frozen=True)
class Imported:
    rig: Rig
    repairs: list[str]  # in plain words: all in which the rig departs from the file


def import_robot(files: RobotFiles) -> Imported:
    document, repairs = parse_xml(files.xml, files.name), Repairs()
    read = read_urdf if document.tag == "robot" else read_mjcf
    name = (document.get("name") or document.get("model") or "").strip()
    try:
        root = read(document, MeshFiles(files, document, repairs), repairs)
        root = tidying.free_base(root, repairs)
        tidying.name_all(root, repairs)
        tidying.rescale_meshes(root, repairs)
        inertias.correct(root, repairs)
        tidying.weld(root)
        inertias.guess_masses(root)
        layout = find_layout(root)
        tidying.face_forward(root, layout, repairs)
        tidying.lock_extras(root, layout, repairs)
        inertias.complete(root, repairs)
        spec, assets = assemble(root, layout, repairs)
    except RigError as error:
        raise RigError(f"Cannot import {files.name}. {error}") from error

    hinges = [link.hinge for link in root.walk() if link.hinge]
    for hinge in hinges:
        if hinge.torque is None:
            repairs.add("Chose a motor to suit the body for {}, which had no limit.", hinge.name)
    rig = fit_rig(
        spec,
        name or PurePath(files.name).stem,
        {role: link.name for role, link in layout.parts.items()},
        torque_limits={hinge.name: hinge.torque for hinge in hinges if hinge.torque},
        speed_limits={hinge.name: hinge.speed for hinge in hinges if hinge.speed},
        assets=assets,
    )
    return Imported(rig, repairs.lines())
