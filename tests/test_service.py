"""The service, on real sockets and processes."""

import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
import zmq
from backends import ask, finish, learning, until
from blender.ports import free_port

from gaitwright.core import launch, messages, requests, wire
from gaitwright.core.client import Client
from gaitwright.core.errors import BackendError
from gaitwright.core.files import BUNDLED_STYLES
from gaitwright.core.keys import KeyPair, keys_folder, own_keys
from gaitwright.core.motion import Motion
from gaitwright.export.formats import export_motion
from gaitwright.motion.styles import style_motion
from gaitwright.service.runs import list_runs, runs_folder

SERVE = [sys.executable, "-m", "gaitwright", "serve"]


def started(port):
    """A client that starts the backend as the add-on does."""
    return Client(port=port, launch=lambda: launch.start_backend(port))


def end(client):
    client.close()
    client.process.kill()
    client.process.wait()


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAITWRIGHT_HOME", str(folder))
        patch.setenv("PATH", str(folder))
        launch.register_backend()
        yield folder


@pytest.fixture(scope="module")
def port():
    first = started(free_port())
    assert ask(first, requests.ListRuns()) == []
    yield first.port
    end(first)


@pytest.fixture
def connect(port):
    clients = []

    def connect(**options):
        clients.append(Client(port=port, **options))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


@pytest.fixture
def colleague():
    keys = KeyPair(*zmq.curve_keypair())
    with (keys_folder() / "allowed.txt").open("ab") as allowed:
        allowed.write(keys.public + b"\n")
    return keys


@pytest.fixture(scope="module")
def walk(mascot):
    return style_motion("walk", mascot)


def test_arrays_travel_unchanged(walk):
    walk = replace(walk, joint_pos=np.asfortranarray(walk.joint_pos.astype(np.float32)))
    back = wire.decode(wire.encode(walk), Motion)
    for name in ("root_pos", "root_quat", "joint_pos", "contacts"):
        np.testing.assert_array_equal(getattr(back, name), getattr(walk, name), strict=True)
    assert (back.loop, back.joint_names) == (True, walk.joint_names)


@pytest.mark.parametrize(
    "array", [["O", [1], bytes(8)], ["<f8", [5], bytes(8)], ["?!", [], b""], 3]
)
def test_a_broken_array_is_refused(array):
    with pytest.raises(msgspec.DecodeError):
        wire.decode(msgspec.msgpack.encode(array), np.ndarray)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
def test_keys_are_private():
    assert own_keys("client") == own_keys("client") != own_keys("server")
    for path in (keys_folder(), *keys_folder().iterdir()):
        assert path.stat().st_mode & 0o077 == 0


def test_a_style_is_the_same_as_made_directly(connect, mascot, walk):
    content = (BUNDLED_STYLES / "walk.toml").read_bytes()
    reviewed = ask(connect(), requests.MakeStyle(mascot.files, "walk", content))
    np.testing.assert_allclose(reviewed.motion.joint_pos, walk.joint_pos, atol=1e-9)
    assert reviewed.clean


def test_bad_requests_each_give_their_cause(connect, mascot, walk):
    client, broken = connect(), requests.FileClip("cut.bvh", {"cut.bvh": b"HIERARCHY\nROOT a\n{"})
    for request, cause in [
        (requests.Retarget(mascot.files, broken), r"cut\.bvh"),
        (requests.DescribeRig({"model.xml": b""}), "not a usable rig"),
        (requests.Review(mascot.files, replace(walk, root_pos=walk.root_pos[1:])), "shape"),
        (requests.Train(mascot.files, [walk], minutes=-1), "minutes"),
        (requests.Rollout("absent", None, 1.0), "no run absent"),
        (requests.Rollout("../elsewhere", None, 1.0), "cannot be used"),
        (requests.FetchReport("absent"), "no run absent"),
        (requests.FetchReport("../elsewhere"), "cannot be used"),
    ]:
        with pytest.raises(BackendError, match=cause):
            ask(client, request)


def test_a_report_goes_to_its_owner_alone(connect, colleague):
    client, request = connect(), requests.FetchReport("earlier")
    folder = runs_folder(own_keys("client").public.decode()) / request.run
    folder.mkdir(parents=True)
    with pytest.raises(BackendError, match="has no report"):
        ask(client, request)
    page = "<h1>It walks ✓</h1>".encode()
    (folder / "report.html").write_bytes(page)
    assert ask(client, request) == page
    with pytest.raises(BackendError, match="no run earlier"):
        ask(connect(keys=colleague), request)


def test_an_unlisted_key_gets_nothing(connect):
    with pytest.raises(BackendError, match="does not admit"):
        ask(connect(keys=KeyPair(*zmq.curve_keypair())), requests.ListRuns())


@pytest.fixture
def dealer(port):
    """A client that says whatever it is told to."""
    with zmq.Context() as context, context.socket(zmq.DEALER) as dealer:
        keys = own_keys("client")
        dealer.curve_publickey, dealer.curve_secretkey = keys.public, keys.secret
        dealer.curve_serverkey, dealer.rcvtimeo = own_keys("server").public, 30_000
        dealer.connect(f"tcp://127.0.0.1:{port}")
        yield dealer


def test_other_versions_and_broken_messages_are_answered(connect, dealer):
    for frames in [
        [messages.PROTOCOL, b"\xc1"],
        [messages.PROTOCOL, wire.encode({"type": "Newer", "job": "a"})],
        [messages.PROTOCOL, wire.encode(messages.Follow("ab")).replace(b"ab", b"\xff\xfe")],
        [messages.PROTOCOL],
        [b"gaitwright 0", wire.encode(messages.Follow("a"))],
    ]:
        dealer.send_multipart(frames)
        assert dealer.recv_multipart() == [messages.PROTOCOL, b""]
    dealer.send_multipart([messages.PROTOCOL, wire.encode(messages.Submit("a", {"type": "Newer"}))])
    assert "Newer" in wire.decode(dealer.recv_multipart()[1], messages.Event).reason
    assert isinstance(ask(connect(), requests.ListRuns()), list)


def test_a_client_of_another_version_is_told_so(connect, monkeypatch):
    monkeypatch.setattr(messages, "PROTOCOL", b"gaitwright 999")
    with pytest.raises(BackendError, match="different versions"):
        ask(connect(), requests.ListRuns())


@pytest.mark.parametrize("name", ["..", "../up", "/root", "a/b", "a\\b", "c:", "a\n", "nul", ""])
def test_a_jobs_name_cannot_leave_its_folder(connect, dealer, home, name):
    before = set(home.rglob("*"))
    dealer.send_multipart(
        [messages.PROTOCOL, wire.encode(messages.Submit(name, {"type": "Train"}))]
    )
    assert dealer.recv_multipart() == [messages.PROTOCOL, b""]
    assert set(home.rglob("*")) == before
    with pytest.raises(BackendError, match="not the name of a run"):
        connect().attach(name).result()


def test_the_backend_hangs_up_on_an_oversized_message():
    port = free_port()
    small = "from gaitwright.core import messages; messages.MAX_MESSAGE_BYTES = 4096"
    code = f"{small}; from gaitwright.service.server import serve; serve(port={port})"
    client = Client(port=port, launch=lambda: subprocess.Popen([sys.executable, "-c", code]))
    try:
        folder = runs_folder(own_keys("client").public.decode())
        assert ask(client, requests.ListRuns()) == list_runs(folder)
        job = client.submit(requests.DescribeRig({"model.xml": bytes(8192)}))
        with pytest.raises(BackendError, match="keeps dropping"):
            finish(client, job)
    finally:
        end(client)


def test_an_oversized_request_is_refused_before_it_is_sent(connect, monkeypatch, mascot):
    monkeypatch.setattr(messages, "MAX_MESSAGE_BYTES", 2048)
    with pytest.raises(BackendError, match="shorter take"):
        connect().submit(requests.DescribeRig(mascot.files))


def test_a_long_take_shows_progress_blocks_nothing_and_can_be_cancelled(connect, mascot, walk):
    content = export_motion(replace(walk.lasting(240), loop=False)[:-7], mascot, "bvh")
    source, client = requests.FileClip("long.bvh", {"long.bvh": content}), connect()
    job = client.submit(requests.Retarget(mascot.files, source))
    until(client, lambda: job.ending or (job.progress and job.progress.fraction > 0))
    assert ask(client, requests.DescribeRig(mascot.files)).meshes
    client.cancel(job)
    until(client, lambda: job.ending)
    assert isinstance(job.ending, messages.Cancelled)


def test_a_training_outlives_its_client_and_is_its_owners_alone(connect, colleague, mascot, walk):
    first = connect()
    job = first.submit(requests.Train(mascot.files, [walk], minutes=5), "My Walk")
    learning(first, job)
    first.close()

    other = connect(keys=colleague)
    theirs = other.attach(job.id)
    other.cancel(theirs)
    other.watch(theirs)
    with pytest.raises(BackendError, match="does not know"):
        finish(other, theirs)
    with pytest.raises(BackendError, match="no run"):
        ask(other, requests.Rollout(job.id, None, 1.0))
    assert ask(other, requests.ListRuns()) == []
    assert not theirs.frames and theirs.progress is None

    second = connect()
    assert job.id in ask(second, requests.ListRuns())
    again = second.attach(job.id)
    second.watch(again)
    until(second, lambda: again.frames or again.ending)
    assert again.frames[0].joint_names == walk.joint_names
    assert 0 < again.progress.seconds_left < 300

    waiting = second.submit(requests.Train(mascot.files, [walk], minutes=5))
    until(second, lambda: waiting.progress)
    assert "Waiting" in waiting.progress.status
    second.cancel(waiting)
    second.cancel(again)
    trained = finish(second, again)
    assert isinstance(waiting.ending, messages.Cancelled)
    assert trained.interrupted and trained.samples > 0
    assert "my-walk" in Path(trained.folder).name

    third = connect()
    assert finish(third, third.attach(job.id)) == trained
    assert len(ask(third, requests.Rollout(job.id, (0.2, 0.0, 0.0), 1.0))) == 50


def test_no_backend():
    with pytest.raises(BackendError, match="No backend listens"):
        ask(Client(port=free_port()), requests.ListRuns())


def test_a_taken_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        refused = subprocess.run([*SERVE, f"--port={port}"], capture_output=True, text=True)
        assert refused.returncode and refused.stderr.count("\n") == 1
        assert f"Port {port} is taken" in refused.stderr

        client = started(port)
        job = client.submit(requests.ListRuns())
        listener.accept()[0].close()
        with pytest.raises(BackendError, match=f"Port {port} is taken"):
            finish(client, job)


def test_a_missing_backend_says_how_to_get_one(monkeypatch, tmp_path):
    assert launch.find_backend()[0] == sys.executable
    with pytest.raises(BackendError, match="no program at"):
        launch.find_backend(str(tmp_path / "gaitwright"))
    monkeypatch.setenv("GAITWRIGHT_HOME", str(tmp_path))
    with pytest.raises(BackendError, match=r"run\.py setup"):
        ask(started(free_port()), requests.ListRuns())


def test_a_backend_that_cannot_start_is_quoted():
    port = free_port()
    # Python itself stands in for a broken installation: it finds no script called "serve".
    client = Client(port=port, launch=lambda: launch.start_backend(port, sys.executable))
    with pytest.raises(BackendError, match=r"could not start: .*serve"):
        ask(client, requests.ListRuns())


def test_an_idle_backend_ends_once_its_client_has_gone(monkeypatch):
    monkeypatch.setattr(launch, "IDLE_MINUTES", 0.02)
    client = started(free_port())
    try:
        ask(client, requests.ListRuns())
        with pytest.raises(subprocess.TimeoutExpired):
            client.process.wait(2)
        client.close()
        assert client.process.wait(60) == 0
    finally:
        end(client)
