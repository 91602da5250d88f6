"""Input past the limits of docs/limits.md, and rigs and runs from strangers."""

import io
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
import trimesh

from gaitwright.core.errors import GaitwrightError, OutputError, RigError
from gaitwright.core.files import write_file, write_folder
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.core.robot_files import RobotFiles
from gaitwright.motion.readers import parse_clip, read_clip
from gaitwright.motion.styles import parse_style
from gaitwright.rigging.importing import import_robot
from gaitwright.rigging.model import rig_model

MEMORY = 500 << 20  # beyond what the libraries take
BOX = trimesh.creation.box().export(file_type="stl")


def model_with(extra, **files):
    mascot = Rig.load("mascot")
    text = mascot.files["model.xml"].replace(b"<worldbody>", f"{extra}<worldbody>".encode())
    named = {name.replace("_", "."): content for name, content in files.items()}
    return rig_model(Rig.from_files(mascot.files | {"model.xml": text} | named))


def npz(shape, dtype="<f8", megabytes=0, method=zipfile.ZIP_DEFLATED):
    packed, header = io.BytesIO(), {"descr": dtype, "fortran_order": False, "shape": shape}
    with (
        zipfile.ZipFile(packed, "w", method, compresslevel=1) as archive,
        archive.open("joint_names.npy", "w") as file,
    ):
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(megabytes):
            file.write(bytes(1 << 20))
    return packed.getvalue()


def sparse(path):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(1 << 31)
    return path


def bvh(bones, frames):
    joints = "JOINT j { OFFSET 0 1 0 }\n" * bones
    text = f"HIERARCHY\nROOT r {{ OFFSET 0 0 0 CHANNELS 1 Xrotation\n{joints}}}\nMOTION\n"
    text += f"Frames: {frames}\nFrame Time: 0.01\n" + "0\n" * frames
    return parse_clip("a.bvh", {"a.bvh": text.encode()})


def robot(text, **meshes):
    return import_robot(RobotFiles("tin", text.encode(), {f"{k}.stl": meshes[k] for k in meshes}))


def too_much(folder):
    """The words of each refusal, and what sets it off."""
    fine = trimesh.creation.icosphere(5).export(file_type="stl")
    visual = '<visual><geometry><mesh filename="a.stl"/></geometry></visual>'
    copies = '<worldbody><replicate count="9999"><replicate count="9999"><geom size="1"/>'
    copies += "</replicate></replicate></worldbody>"
    png = b"\x89PNG" + bytes(12) + (40_000).to_bytes(4) * 2
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    Rig.load("mascot").save(folder / "rig")
    return [
        ("larger than 500 MB", lambda: read_clip(sparse(folder / "a.bvh"))),
        ("larger than 500 MB", lambda: Motion.load(sparse(folder / "a.npz"))),
        ("more than 500 MB", lambda: Rig.load(sparse(folder / "rig" / "a.stl").parent)),
        ("2000 bones", lambda: bvh(2001, 1)),
        ("the limit is 15,000", lambda: bvh(1999, 100_000)),
        ("20,000,000 lines", lambda: parse_clip("a.bvh", {"a.bvh": b"\n" * 80_000_000})),
        ("longer than", lambda: parse_clip("a.bvh", {"a.bvh": b"{" * 80_000_000})),
        ("unpacks to more", lambda: Motion.from_bytes(npz((1 << 26,), megabytes=512))),
        ("damaged header", lambda: Motion.from_bytes(npz((10**11,)))),
        ("damaged header", lambda: Motion.from_bytes(npz((10**12, 0)))),
        ("not a whole", lambda: Motion.from_bytes(npz((0,), method=zipfile.ZIP_BZIP2))),
        ("too long", lambda: parse_style(b"a." * 400_000 + b"a = 1")),
        ("too deep", lambda: parse_style(b"a = " + b"[" * 100_000)),
        ("entities", lambda: robot(f'<!DOCTYPE r [<!ENTITY e0 "ha">{laughs}]><r>&e10;</r>')),
        ("500,000 tags", lambda: robot(f"<robot>{'<a/>' * 7_000_000}</robot>")),
        ("2,000 links", lambda: robot(f"<robot>{'<link/>' * 2001}</robot>")),
        ("20,000 shapes", lambda: robot(f"<mujoco>{copies}</mujoco>")),
        ("triangles", lambda: robot(f"<robot><link>{visual * 9999}</link></robot>", a=fine)),
        ("20,000 shapes", lambda: model_with('<include file="a.xml"/>', a_xml=wrapped(copies))),
        ("pixels", lambda: model_with('<asset><hfield nrow="99999" ncol="99999"/></asset>')),
        ("pixels", lambda: model_with('<asset><texture file="a.png"/></asset>', a_png=png)),
        ("reserves too much", lambda: model_with('<size memory="64G"/>')),
    ]


def wrapped(text):
    return f"<mujoco>{text}</mujoco>".encode()


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_too_much_is_refused_quickly_under_a_memory_cap(tmp_path):
    done = subprocess.run([sys.executable, __file__, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_rig_runs_no_plugin_and_hides_no_path(tmp_path):
    (secret := tmp_path / "secret.stl").write_bytes(BOX)
    mesh = f'<asset><mesh name="secret" file="{secret}"/></asset>'
    for extra, files in (
        ('<extension><plugin plugin="mujoco.pid"/></extension>', {}),
        ('<include file="a.XML"/>', {"a_XML": wrapped(mesh)}),
        ('<include file="a.obj"/>', {"a_obj": wrapped(mesh)}),
        ('<asset><model name="a" file="a.obj"/></asset>', {"a_obj": wrapped(mesh)}),
        (f'<asset><texture type="2d" file="{secret}"/></asset>', {}),
        ('<include file="model.xml"/>', {}),
    ):
        with pytest.raises(RigError, match=r"not in its folder|may not|not an \.xml file"):
            model_with(extra, **files)
    # To MuJoCo this is no comment, but two texts with a mesh between them.
    text = '<custom><text name="{}" data="x{}"/></custom>'
    assert model_with(text.format("a", "<!--") + mesh + text.format("b", "-->")).nmesh == 0
    own = wrapped('<asset><mesh file="b.stl"/></asset>')
    assert model_with('<include file="a.xml"/>', a_xml=own, b_stl=BOX).nmesh == 1


def test_links_lead_neither_reading_nor_writing_out_of_a_folder(tmp_path, mascot):
    (secret := tmp_path / "secret.stl").write_bytes(BOX)
    mascot.save(folder := tmp_path / "rig")
    (folder / "own.xml").symlink_to(folder / "model.xml")
    assert Rig.load(folder).files["own.xml"] == mascot.files["model.xml"]
    (folder / ".rig.toml.partial").symlink_to(secret)
    write_file(folder / "rig.toml", mascot.files["rig.toml"], overwrite=True)
    assert secret.read_bytes() == BOX
    (folder / "head.stl").symlink_to(secret)
    with pytest.raises(RigError, match="leads out of its folder"):
        Rig.load(folder)


def test_a_run_with_a_link_out_is_not_opened(tmp_path, mascot, figure):
    from gaitwright.task.run import Run  # torch would blur the memory cap

    run = Run.create(tmp_path / "run", mascot, [figure.standing()], {})
    (run.folder / "checkpoints").rmdir()
    (run.folder / "checkpoints").symlink_to(tmp_path)
    with pytest.raises(GaitwrightError, match="leads out of its folder"):
        Run.open(run.folder)


@pytest.mark.parametrize("name", ["../a", "/a", "a/../../b", "C:a", "..\\a", ".. /a", "a\0", ""])
def test_no_name_leaves_a_folder(tmp_path, name):
    with pytest.raises(OutputError, match="outside"):
        write_folder(tmp_path / "run", {"fine": b"", name: b""})
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.bvh")
    with pytest.raises(GaitwrightError, match="not a plain file"):
        read_clip(tmp_path / "a.bvh")


if __name__ == "__main__":
    import resource

    cases = too_much(Path(sys.argv[1]))
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (taken + MEMORY,) * 2)
    for words, read in cases:
        began = time.thread_time()
        with pytest.raises(GaitwrightError, match=words):
            read()
        print(words, seconds := time.thread_time() - began)
        assert seconds < 10
