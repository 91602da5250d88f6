"""A backend that several animators share, through a link that drops."""

import contextlib
import os
import shutil
import time

import numpy as np
import pytest
import zmq
from backends import Computer, ask, exhaust, finish, learning, until
from base_run import base_run
from blender.relay import Relay

from gaitwright import api
from gaitwright.core import client as client_module
from gaitwright.core import homecoming, messages, pairing, requests
from gaitwright.core.errors import BackendError, RunError
from gaitwright.core.home import runs_folder
from gaitwright.core.keys import KeyPair, own_keys
from gaitwright.core.remote import RemoteClient
from gaitwright.core.requests.homecoming import FetchRunPiece, ListRunFiles
from gaitwright.motion.styles import style_motion
from gaitwright.service import members
from gaitwright.service.turns import Turns


@pytest.fixture(scope="module")
def there(tmp_path_factory):
    """The backend's computer, on which the tests themselves invite and revoke."""
    computer = Computer(tmp_path_factory.mktemp("there"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAITWRIGHT_HOME", str(computer.home))
        computer.serve()
        yield computer
        computer.kill()


@pytest.fixture
def relay(there):
    with contextlib.closing(Relay(there.port)) as relay:
        yield relay


@pytest.fixture
def connect(there):
    with contextlib.ExitStack() as stack:

        def connect(keys, port=None, server_key=None):
            key = (server_key or own_keys("server").public).decode()
            client = RemoteClient("127.0.0.1", port or there.port, key, keys)
            client.retry_seconds = 0.05
            return stack.enter_context(contextlib.closing(client))

        yield connect


@pytest.fixture
def admit(there, connect):
    def admit(name, port=None):
        keys = KeyPair(*zmq.curve_keypair())
        guest = connect(members.invite(name, "127.0.0.1", there.port).keys)
        assert finish(guest, guest.enrol(keys.public)) == name
        return connect(keys, port)

    return admit


@pytest.fixture(scope="module")
def training(mascot):
    return requests.Train(mascot.files, [style_motion("walk", mascot)], minutes=5)


def runs_of(name):
    return runs_folder(members.owner_named(name))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_a_string_pairs_one_computer_and_is_written_nowhere(there, tmp_path, monkeypatch):
    text, laptop = there.run("invite", "Zoë  Ann")["connection"], Computer(tmp_path / "laptop")
    assert laptop.run("remote", "pair", typed=f"Here you are: <{text}>.\n")["name"] == "zoë ann"
    assert there.run("members")["members"]["zoë ann"] == {
        "computers": 1,
        "invitations": 0,
        "runs": str(runs_of("zoë ann")),
    }
    invitation = pairing.Invitation.parse(text)
    secrets = (text[-20:].encode(), invitation.seed, invitation.keys.secret)
    for content in (contents(there.home) | contents(laptop.home)).values():
        assert not any(secret in content for secret in secrets)
    for home in (there.home, laptop.home) if os.name != "nt" else ():
        assert all(path.stat().st_mode & 0o077 == 0 for path in (home / "keys").iterdir())

    monkeypatch.setenv("GAITWRIGHT_HOME", str(laptop.home))
    assert exhaust(pairing.pair(invitation)).name == "zoë ann"  # pasted twice
    monkeypatch.setenv("GAITWRIGHT_HOME", str(tmp_path / "another"))
    with pytest.raises(BackendError, match="has been used"):
        exhaust(pairing.pair(invitation))


def test_a_cut_string_is_refused_and_not_repeated(there):
    text = members.invite("cut", "127.0.0.1", there.port).text
    for broken in ("", text[:-1], text + "A", text.replace(f":{there.port}/", ":99999/")):
        with pytest.raises(BackendError, match="not a whole") as refusal:
            pairing.Invitation.parse(broken)
        assert text[-20:-1] not in str(refusal.value)


def test_a_wrong_key_gets_nothing(there, connect, admit, monkeypatch):
    request, stranger = requests.ListRuns(), KeyPair(*zmq.curve_keypair())
    unused = members.invite("guest", "127.0.0.1", there.port)
    monkeypatch.setattr(members, "INVITATION_DAYS", -1)
    expired = members.invite("late", "127.0.0.1", there.port)
    monkeypatch.undo()
    for keys in (stranger, unused.keys, expired.keys):
        with pytest.raises(BackendError, match="does not admit"):
            ask(connect(keys), request)
    with pytest.raises(BackendError, match="does not have the key"):
        ask(connect(own_keys("client"), server_key=stranger.public), request)
    member = admit("member")
    with pytest.raises(BackendError, match="does not admit"):
        finish(member, member.enrol(stranger.public))  # only the backend's computer invites


def test_animators_take_turns():
    turns, waiting, served = Turns(), list("aaabbc"), ""
    turns.serve("a")
    while waiting:
        served += waiting.pop(turns.order(waiting)[0])
        turns.serve(served[-1])
    assert served == "bcabaa"


def test_a_queue_a_dropped_link_and_a_revoked_animator(admit, relay, training):
    ann, bob, cy = admit("ann", relay.port), admit("bob"), admit("cy")
    first, second = ann.submit(training), ann.submit(training)
    until(ann, lambda: second.progress and second.progress.place == 1)
    bobs = bob.submit(training)
    until(bob, lambda: bobs.progress)
    until(ann, lambda: second.progress.place == 2)
    assert (bobs.progress.place, second.progress.status) == (1, "Waiting: number 2 in the queue")

    for job in (first, second):
        theirs = cy.attach(job.id)
        cy.cancel(theirs)
        with pytest.raises(BackendError, match="does not know"):
            finish(cy, theirs)
    learning(ann, first)
    with pytest.raises(BackendError, match="no run"):
        ask(cy, ListRunFiles(first.id))
    assert ask(cy, requests.ListRuns()) == []
    assert ask(admit("ann"), requests.ListRuns()) == [first.id]  # her other computer

    ann.patience_seconds = 0.2
    relay.hang_up("cut")
    with pytest.raises(BackendError, match="answers"):
        ask(ann, requests.ListRuns())
    assert first.progress.status == client_module.LINK_DOWN and not first.ending
    relay.state = "open"
    learning(ann, first)

    members.revoke("bob")
    with pytest.raises(BackendError, match="does not admit"):
        finish(bob, bobs)
    with pytest.raises(BackendError, match="does not admit"):
        ask(bob, requests.ListRuns())  # on the connection that he still has
    until(ann, lambda: second.progress and second.progress.place == 1)

    relay.state, ann.patience_seconds = "mute", 60
    ann.cancel(second)
    ann.cancel(first)
    time.sleep(0.1)
    relay.hang_up()
    assert finish(ann, first).interrupted
    assert isinstance(second.ending, messages.Cancelled)


@pytest.mark.parametrize("state", ["mute", "deaf"])
def test_a_request_or_answer_that_is_lost_in_silence_comes_again(admit, relay, monkeypatch, state):
    monkeypatch.setattr(client_module, "SILENCE_SECONDS", 0.3)
    client = admit(state, relay.port)
    ask(client, requests.ListRuns())
    relay.state = state
    job = client.submit(requests.ListRuns())
    until(client, lambda: not client.connected)
    relay.state = "open"
    assert finish(client, job) == []


def test_a_run_comes_home_whole_over_a_link_that_drops(admit, relay, tmp_path):
    client, original = admit("dee", relay.port), base_run(runs_of("dee") / "walk").folder
    (tmp_path / "private").write_text("not of the run")
    expected, before = contents(original), api.rollout(original, None, 0.5)
    if os.name != "nt":
        (original / "link").symlink_to(tmp_path / "private")
    for name in ("link", "../walk/run.json", str(tmp_path / "private")):
        with pytest.raises(BackendError, match="has no file"):
            ask(client, FetchRunPiece("walk", name, 0))

    home = tmp_path / "runs" / "walk"
    with contextlib.closing(homecoming.fetch_run(client, "walk", home)) as abandoned:
        while next(abandoned) == 0:
            time.sleep(0.002)
    assert not any(home.parent.iterdir())

    relay.cut_at = relay.answered + 1_200_000
    exhaust(homecoming.fetch_run(client, "walk", home))
    assert contents(home) == expected and relay.cut_at == float("inf")
    shutil.rmtree(original)
    np.testing.assert_array_equal(api.rollout(home, None, 0.5).joint_pos, before.joint_pos)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
@pytest.mark.parametrize("name", ["..\\up", "C:drive"])
def test_a_file_that_would_leave_its_run_on_windows_is_refused(admit, tmp_path, name):
    folder = runs_of("eve") / "odd"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / name).write_text("text")
    with pytest.raises(RunError, match="outside its folder"):
        exhaust(homecoming.fetch_run(admit("eve"), "odd", tmp_path / "odd"))
    assert not any(tmp_path.iterdir())
