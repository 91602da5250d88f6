"""From a computer with no backend to a rig, and on to another computer's backend.

The set-up is the real one, but pip is configured with a folder of empty stand-ins for the
libraries, one of which leads to those of the tests' own environment.
"""

import os
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import bpy
from session import BACKENDS, FOLDER, PORT, blender_stays_light, live, ops, part, refused

WHEELS = FOLDER / "wheels"
TESTS_PYTHON = []


def stand_in(requirement, path_file=""):
    name, version = re.match(r"([\w.-]+).*?(?:[>=]=([\d.]+)|$)", requirement).groups("1")
    stem = f"{name.replace('-', '_')}-{version.rstrip('.')}"
    with zipfile.ZipFile(WHEELS / f"{stem}-py3-none-any.whl", "w") as wheel:
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version.rstrip('.')}\n"
        wheel.writestr(f"{stem}.dist-info/METADATA", about)
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
        wheel.writestr(f"{name}.pth", path_file)


def requirements():
    from importlib.metadata import requires

    return [each for each in requires("gaitwright") if "extra ==" not in each]


def environments():
    return [path for path in (FOLDER / "home" / "backend").iterdir() if path.is_dir()]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def finish():
    return part("setting_up").latest.wait()


def shown():
    return part("ui.backend").GAITWRIGHT_PT_backend.poll(bpy.context)


def without_a_backend_the_tab_offers_one():
    from gaitwright.core import launch

    TESTS_PYTHON.append(launch.registered().python)
    (FOLDER / "home" / "backend.json").unlink()
    assert shown() and part("setting_up").trouble()[1] == "set up"
    with refused("Press Set Up Backend"):
        part("studio").add_rig().wait()
    with refused("Allow Online Access"):
        ops.set_up_backend()
    with refused("Allow Online Access"):
        part("studio").set_up_backend()


def a_failure_names_its_cause_and_leaves_nothing():
    WHEELS.mkdir()
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        del os.environ[name]
    os.environ.update(PIP_CONFIG_FILE=os.devnull, PIP_NO_INDEX="1", PIP_FIND_LINKS=WHEELS.as_uri())
    for requirement in requirements():
        if not requirement.startswith("torch"):
            stand_in(requirement)
    bpy.context.preferences.system.use_online_access = True
    part("link").preferences().torch = "CPU"
    ops.set_up_backend()
    with refused("No build of torch"):
        finish()
    eventually(lambda: not environments())
    assert shown() and "torch" in (FOLDER / "home" / "set-up.log").read_text()


def a_cancel_leaves_nothing_and_two_at_once_are_refused():
    from gaitwright.core.installing import steps

    ops.set_up_backend()
    task = part("setting_up").latest
    eventually(lambda: task.tick() and environments())
    with refused("Another Blender"):
        next(steps.set_up(Path("any.whl"), Path("pip.whl")))
    ops.cancel_set_up()
    eventually(lambda: not environments())
    assert not task.running and shown()


def a_retry_leads_to_a_rig():
    ask = "import sys, numpy; print(sys.version[:4], numpy.__path__[0])"
    version, numpy = subprocess.check_output([*TESTS_PYTHON, "-c", ask], text=True).split(" ", 1)
    if version != sys.version[:4]:
        return "needs the tests' Python to be of Blender's version"
    (torch,) = (each for each in requirements() if each.startswith("torch"))
    stand_in(torch, f"import site; site.addsitedir({str(Path(numpy.strip()).parent)!r})\n")
    ops.set_up_backend()
    bpy.ops.wm.read_homefile(use_empty=True)  # it outlasts the file
    record = finish()
    assert Path(record.python).is_relative_to(FOLDER / "home") and record.torch[0].isdigit()
    assert not shown()
    assert len(part("studio").add_rig().wait().data.bones) > 10
    assert part("link").about.version == sys.modules["gaitwright"].__version__
    assert BACKENDS[-1].args[0] == record.python


def another_version_is_noticed_and_replaced():
    from gaitwright.core import launch

    if (old := launch.registered()) is None:
        return "needs the backend of the stage before"
    launch.register_backend(old.python, "0.1.0.post1", old.torch)
    eventually(lambda: part("setting_up").trouble()[1] == "update")
    ops.set_up_backend()
    assert finish().python != old.python and len(environments()) == 2  # the old one still runs
    part("link").about.version = "0.1.0.post1"
    assert shown() and part("setting_up").trouble()[1] == "restart"
    running = BACKENDS[-1]
    ops.restart_backend()
    assert finish().process == BACKENDS[-1].pid != running.pid and running.poll() is not None
    eventually(lambda: len(environments()) == 1)
    assert not shown()


def another_computers_backend_needs_both_keys():
    from ports import free_port

    chosen, there = part("link").preferences(), FOLDER / "there"
    chosen.place, chosen.port = "REMOTE", free_port()

    def fails(words):
        with refused(words):
            ops.check_backend()
            finish()

    chosen.address = "127.0.0.1:80"
    fails("with no port")
    chosen.address = "127.0.0.1"
    fails("is not a key")
    mine = (FOLDER / "home" / "keys" / "client.public").read_text()
    chosen.server_key = mine
    fails("No backend answers")

    command = [*TESTS_PYTHON, "-m", "gaitwright", "serve", f"--port={chosen.port}"]
    env = os.environ | {"GAITWRIGHT_HOME": str(there)}
    BACKENDS.append(subprocess.Popen(command, env=env, stderr=subprocess.PIPE))
    assert b"serves" in BACKENDS[-1].stderr.readline()
    fails("does not have the key")
    chosen.server_key = (there / "keys" / "server.public").read_text()
    fails("does not admit")
    assert ops.copy_key() == {"FINISHED"}
    with (there / "keys" / "allowed.txt").open("a") as allowed:
        allowed.write(mine)
    ops.check_backend()
    assert finish().process == BACKENDS[-1].pid
    assert len(part("studio").add_rig().wait().data.bones) > 10
    assert part("link").about.process == BACKENDS[-1].pid and not shown()
    part("link").about.version = "9.0.0"
    assert "version 9.0.0" in part("studio").backend_trouble()
    chosen.place, chosen.port = "LOCAL", PORT


STAGES = [
    without_a_backend_the_tab_offers_one,
    a_failure_names_its_cause_and_leaves_nothing,
    a_cancel_leaves_nothing_and_two_at_once_are_refused,
    a_retry_leads_to_a_rig,
    another_version_is_noticed_and_replaced,
    another_computers_backend_needs_both_keys,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
