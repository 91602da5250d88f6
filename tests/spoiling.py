"""Damages a good file of each kind that we parse, at random, and reads it.

A reader must give a usable value or a `GaitwrightError`. For a longer search than the tests make:

    python tests/spoiling.py SECONDS [KIND ...]
"""

import contextlib
import functools
import io
import random
import re
import sys
import tempfile
import time
import traceback
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import robots
from test_readers import AMC, ASF, BVH

from gaitwright.core.errors import GaitwrightError
from gaitwright.core.files import BUNDLED_STYLES, pack_arrays, unpack_arrays
from gaitwright.core.mjcf import read_solids
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.core.robot_files import RobotFiles
from gaitwright.learn.learner import new_controller
from gaitwright.learn.presets import find_recipe
from gaitwright.motion.readers import parse_clip
from gaitwright.motion.styles import parse_style, style_motion
from gaitwright.rigging.importing import import_robot
from gaitwright.rigging.meshes import rig_meshes
from gaitwright.rigging.model import rig_figure
from gaitwright.sweep.plan import BUNDLED, read_plan
from gaitwright.task.controller import Controller, Design
from gaitwright.task.material import Material
from gaitwright.task.run import Run

NUMBERS = [b"0", b"-1", b"1", b"0.5", b"1e-30", b"1e8", b"-1e308", b"nan", b"inf", b"9" * 400]
WORDS = [b"", b"true", b"[]", b"{}", b'""', b"null", b"[[1]]", b"2020-01-01", b"\0", b"\xff", b"\n"]
WORDS += ["歩²".encode(), b"[" * 3000]
RECIPE = b"""format_version = 1
preset = "costume-quick"
autoencoder = { width = 8 }
style = { weight = 0.7, hidden = [4, 4], loss = "cross_entropy" }
task.references.model_based = 0
task.conditions.friction = [0.2, 1.0]
[task.rewards.safety]
weight = { first = 0.1, last = 0.5, start = 0, end = 3 }
terms.stumble = 0
"""
MASCOT = Rig.load("mascot")


def spoil_text(content, luck):
    pieces = re.split(rb"([-+\w.]+)", content)  # every second one is a word
    numbers = [at for at, piece in enumerate(pieces) if re.fullmatch(rb"-?[\d.]+", piece)]
    for _ in range(luck.randint(1, 3)):
        at, way = luck.randrange(len(pieces)), luck.random()
        if way < 0.4:
            pieces[luck.choice(numbers)] = luck.choice(NUMBERS + WORDS[: luck.choice((0, 99))])
        elif way < 0.6:
            pieces[at] = luck.choice(NUMBERS + WORDS)
        elif way < 0.8:
            pieces[at] = luck.choice(pieces[at % 2 :: 2])
        else:
            lines = b"".join(pieces).splitlines(keepends=True)
            lines[luck.randrange(len(lines))] = luck.choice(lines) * luck.randrange(3)
            return b"".join(lines)
    return b"".join(pieces)


def spoil_xml(content, luck):
    """Mostly well-formed still, so that it gets past the XML parser."""
    if luck.random() < 0.15:
        return spoil_text(content, luck)
    root = ElementTree.fromstring(content)
    elements = list(root.iter())
    for _ in range(luck.randint(1, 3)):
        element, other, way = luck.choice(elements), luck.choice(elements), luck.random()
        if way < 0.7 and element.attrib:
            key = luck.choice(element.keys())
            words = element.attrib.pop(key).split() or [""]
            words[luck.randrange(len(words))] = number = luck.choice(NUMBERS).decode()
            spoilt = [" ".join(words), " ".join([number] * len(words)), other.get(key, ""), None]
            if (value := luck.choice(spoilt)) is not None:
                element.set(key, value)
        elif way < 0.85:
            element[:] = luck.sample(list(element), max(len(element) - 1, 0))
        else:
            element.append(ElementTree.fromstring(ElementTree.tostring(other)))
    return ElementTree.tostring(root)


def spoil_arrays(content, luck):
    arrays = unpack_arrays(content)
    name = luck.choice(list(arrays))
    old = arrays.pop(name)
    changes = [
        *(old[None], old.ravel()[:0], old.ravel()[1:], old.T, old.astype(str), old.astype(object)),
        *(np.full(old.shape, each) for each in (np.nan, np.inf, 1e300, -1, 0, 10**12, 1j)),
        np.zeros(old.shape, [("a", "f4")]),
    ]
    return pack_arrays(arrays | ({name: luck.choice(changes)} if luck.random() < 0.9 else {}))


def spoil_bytes(content, luck):
    spoilt = bytearray(content)
    for _ in range(luck.randint(1, 4)):
        spoilt[luck.randrange(len(spoilt))] = luck.choice([0, 255, luck.randrange(256)])
    return bytes(spoilt)


def spoil_header(content, luck):
    """That of an array inside a sound archive."""
    array, packed = io.BytesIO(), io.BytesIO()
    np.save(array, np.zeros((2, 3)))
    header = spoil_text(array.getvalue()[10:128].strip(), luck)
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.npy", b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header)
    return packed.getvalue()


def finite(*arrays):
    assert all(np.isfinite(each).all() for each in arrays), "it gave numbers that are not finite"


def clip(name, **files):
    read = parse_clip(f"a.{name}", {f"a.{suffix}": text for suffix, text in files.items()})
    finite(read.pos, read.quat)


def rig(name, content):
    made = Rig.from_files(MASCOT.files | {name: content})
    figure = rig_figure(made)
    finite(made.command_range, figure.masses, figure.stance_height, *figure.play(figure.standing()))
    assert figure.leg_length > 0 and (figure.speed_limits > 0).all()
    finite(*(mesh.vertices for mesh in rig_meshes(made)))
    list(read_solids(made, figure))


def robot(content):
    finite(rig_figure(import_robot(RobotFiles("tin", content)).rig).masses)


def motion(content):
    read = Motion.from_bytes(content)
    finite(read.lasting(0.1).root_pos, read.heading, np.square(read.joint_pos))


def policy(content):
    controller = Controller.from_bytes(content)
    state = controller.initial_state(1)
    command = controller.own_velocity[None]
    finite(controller(controller.cue(state).sensors, command, state)[0].detach().numpy())


def in_a_file(name, read, content):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / name).write_bytes(content)
        read(Path(folder) / name)


def run(path):
    MASCOT.save(path.parent / "rig")
    (path.parent / "motions").mkdir()
    (path.parent / "motions" / "0.npz").write_bytes(a_motion())
    assert Run.open(path.parent).motions


@functools.cache
def a_motion():
    return rig_figure(MASCOT).standing().tiled(3).to_bytes()


@functools.cache
def a_policy():
    material = Material.of([style_motion("walk", MASCOT)], MASCOT)
    return new_controller(material, MASCOT, Design()).to_bytes()


def described(write):
    return lambda: ElementTree.tostring(write(robots.humanoid(arms=())))


partial = functools.partial
# What gives the good file, what damages it, and what reads it.
KINDS = {
    "bvh": (BVH.encode, spoil_text, lambda text: clip("bvh", bvh=text)),
    "asf": (ASF.encode, spoil_text, lambda text: clip("amc", asf=text, amc=AMC.encode())),
    "amc": (AMC.encode, spoil_text, lambda text: clip("amc", asf=ASF.encode(), amc=text)),
    "urdf": (described(robots.urdf), spoil_xml, robot),
    "mjcf": (described(robots.mjcf), spoil_xml, robot),
    "style": ((BUNDLED_STYLES / "swagger.toml").read_bytes, spoil_text, parse_style),
    "recipe": (lambda: RECIPE, spoil_text, partial(in_a_file, "a", find_recipe)),
    "sweep": (
        BUNDLED["table-iv"].read_bytes,
        spoil_text,
        partial(in_a_file, "a", lambda path: read_plan(path, {})),
    ),
    "rig": (lambda: MASCOT.files["rig.toml"], spoil_text, partial(rig, "rig.toml")),
    "model": (lambda: MASCOT.files["model.xml"], spoil_xml, partial(rig, "model.xml")),
    "motion": (a_motion, spoil_arrays, motion),
    "npz": (a_motion, spoil_bytes, motion),
    "npy": (bytes, spoil_header, motion),
    "policy": (a_policy, spoil_arrays, policy),
    "run": (
        lambda: b'{\n"format_version": 2,\n"motions": 1,\n"seed": 0\n}',
        spoil_text,
        partial(in_a_file, "run.json", run),
    ),
}


def spoil_and_read(kind, seed):
    good, spoil, read = KINDS[kind]
    content = spoil(good(), random.Random(seed))
    with contextlib.suppress(GaitwrightError):
        read(content)


if __name__ == "__main__":
    for kind in sys.argv[2:] or KINDS:
        end, seed, faults = time.process_time() + float(sys.argv[1]), 0, set()
        while time.process_time() < end:
            try:
                spoil_and_read(kind, seed := seed + 1)
            except Exception as error:
                calls = traceback.extract_tb(error.__traceback__)
                call = [each for each in calls if "site-packages" not in each.filename][-1]
                if (
                    fault := f"{type(error).__name__} at {call.filename}:{call.lineno}"
                ) not in faults:
                    faults.add(fault)
                    print(f"  {kind}, seed {seed}: {fault}: {str(error)[:120]}", flush=True)
        print(f"{kind}: {seed} files, {len(faults)} faults", flush=True)
