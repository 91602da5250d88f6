"""Cut an MJCF document down to the robot, until today's MuJoCo accepts it."""

import re
from collections.abc import Callable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco

from gaitwright.core.errors import RigError
from gaitwright.rigging.importing.links import Repairs, check_size

_KEPT_SECTIONS = {"compiler", "option", "default", "asset", "worldbody", "actuator"}
_LOSSES = {
    "contact": "contact pairs",
    "sensor": "sensors",
    "tendon": "tendons",
    "equality": "equality constraints",
    "deformable": "soft parts",
    "composite": "soft parts",
    "flexcomp": "soft parts",
    "plugin": "plugins",
}
_DECORATION = {"texture", "hfield", "skin", "layer", "light", "camera", "site", "include"}
_UNKNOWN = re.compile(r"unrecognized (?:attribute: '(.+?)'|element).*?Element '(.+?)'", re.DOTALL)
_MAX_OBSOLETE = 100


def cleaned_spec(document: Element, repairs: Repairs) -> tuple[mujoco.MjSpec, dict[str, str]]:
    """A spec that names no file, and the file of each of its meshes. `document` is changed."""
    if document.find(".//attach") is not None:
        raise RigError(
            "It attaches other models. Save it from MuJoCo as one file, and import that."
        )
    joints = {joint.get("name") for joint in document.iterfind(".//body//joint")} - {None}
    for section in document.findall("actuator"):
        section[:] = [each for each in section if each.get("joint") in joints]
    for element in document.iter():
        if element.tag in _LOSSES and len(element) + (element.tag in ("composite", "flexcomp")):
            repairs.add("Left out its {}.", _LOSSES[element.tag])
    if any(geom.get("type") in ("plane", "hfield") for geom in document.iter("geom")):
        repairs.add("Left out the floor.")
    document[:] = [section for section in document if section.tag in _KEPT_SECTIONS]
    _remove(
        document,
        lambda each: (
            each.tag in (*_DECORATION, *_LOSSES, "model")
            or each.get("type") in ("plane", "hfield", "sdf")
        ),
    )

    check_size(document)
    files = {}
    for mesh in document.iterfind("asset/mesh[@file]"):
        stem = re.split(r"[/\\]", mesh.attrib["file"])[-1].rsplit(".", 1)[0]
        files[mesh.attrib.setdefault("name", stem)] = mesh.attrib["file"]
    for element in document.iter():
        for attribute in ("file", "texture", "content_type"):
            element.attrib.pop(attribute, None)
    return _parse(document, repairs), files


def _parse(document: Element, repairs: Repairs) -> mujoco.MjSpec:
    for _ in range(_MAX_OBSOLETE):
        try:
            return mujoco.MjSpec.from_string(ElementTree.tostring(document, encoding="unicode"))
        except ValueError as error:
            failure = error
        if not (unknown := _UNKNOWN.search(str(failure))):
            break
        attribute, tag = unknown.groups()
        if attribute:
            for element in document.iter(tag):
                element.attrib.pop(attribute, None)
        elif tag in ("body", "joint", "geom", "inertial", "mesh", "default"):
            break  # known, but in the wrong place
        else:
            _remove(document, lambda each, tag=tag: each.tag == tag)  # type: ignore[misc]
        setting = f"{tag} {attribute}" if attribute else tag
        repairs.add("Ignored what MuJoCo no longer knows: {}.", setting)
    raise refusal(failure)


def refusal(error: ValueError) -> RigError:
    # The line numbers are those of the cleaned text.
    cause = re.sub(r",? line \d+", "", " ".join(str(error).split()))
    return RigError(f"MuJoCo cannot read it ({cause}). Correct that in the file.")


def _remove(document: Element, unwanted: Callable[[Element], bool]) -> None:
    for element in list(document.iter()):
        element[:] = [child for child in element if not unwanted(child)]
