"""Paired by one string, trained through a link that drops, and played with that backend gone."""

import json
import os
import subprocess
from pathlib import Path
from unittest import mock

import bpy
from ports import free_port
from relay import Relay
from session import BACKENDS, FOLDER, blender_stays_light, live, ops, part, refused, rig, until

THERE = {}


def there(*arguments, **options):
    from gaitwright.core import launch

    command = [launch.registered().python, "-m", "gaitwright", *arguments]
    env = os.environ | {"GAITWRIGHT_HOME": str(FOLDER / "there")}
    return subprocess.Popen(command, env=env, start_new_session=True, **options)


def pasting_one_string_pairs_and_is_saved_nowhere():
    port, chosen = free_port(), part("link").preferences()
    BACKENDS.append(there("serve", f"--port={port}", stderr=subprocess.PIPE))
    assert b"serves" in BACKENDS[-1].stderr.readline()
    THERE.update(server=BACKENDS[-1], relay=Relay(port))
    invite = there(
        "invite", "Ann", f"--port={THERE['relay'].port}", "--json", stdout=subprocess.PIPE
    )
    text = json.loads(invite.communicate()[0])["connection"]

    with refused("not a whole connection string"):
        part("studio").pair_backend(text[:-3]).wait()
    with refused("Allow Online Access"):  # this spelling counts as another computer
        part("studio").pair_backend(text.replace("127.0.0.1", "127.1")).wait()
    assert chosen.place == "LOCAL"
    chosen.connection = text
    assert part("setting_up").latest.wait().process == THERE["server"].pid
    assert (chosen.place, chosen.connection) == ("REMOTE", "")
    assert chosen.paired == "Paired with 127.0.0.1 as ann"
    pair = part("studio").pair_backend  # with no window, Blender has no clipboard to paste from
    with mock.patch.object(part("studio"), "pair_backend", lambda _: pair(text)):
        ops.paste_connection()
    assert part("setting_up").latest.wait().process == THERE["server"].pid

    part("studio").retarget(part("studio").add_rig().wait(), "walk").wait()
    bpy.ops.wm.save_userpref()
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "walk.blend"), compress=False)
    secret = (FOLDER / "home" / "keys" / "client.secret").read_bytes().strip()
    saved = list(FOLDER.rglob("*.blend"))
    assert len(saved) == 2
    for content in map(Path.read_bytes, saved):
        assert text[-20:].encode() not in content and secret not in content


def a_training_outlasts_its_link_and_comes_home():
    task = part("studio").train(rig(), minutes=3)
    until(lambda: rig().gaitwright.run or not task.running)
    THERE["relay"].hang_up("cut")
    until(lambda: "link is down" in task.status.text)
    part("studio").stop_training()
    THERE["relay"].state = "open"
    folder = Path(task.wait().folder)
    assert folder.is_relative_to(FOLDER / "home") and (folder / "report.html").exists()
    assert rig().gaitwright.folder == str(folder)


def its_take_plays_with_the_other_computer_gone():
    THERE["server"].kill()
    THERE["relay"].close()
    baked = part("studio").bake(rig(), seconds=1).wait()
    assert baked == rig().animation_data.action and baked.frame_range[1] >= 25
    part("link").client().close()
    with refused("answers"):
        part("studio").list_runs().wait()


STAGES = [
    pasting_one_string_pairs_and_is_saved_nowhere,
    a_training_outlasts_its_link_and_comes_home,
    its_take_plays_with_the_other_computer_gone,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
