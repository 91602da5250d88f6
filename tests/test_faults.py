"""Real processes that are killed, stalled and left without a disk, at seeded moments."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import zmq
from backends import Computer, ask, finish, learning, processes, until

from gaitwright import api
from gaitwright.core import launch, messages, requests, wire
from gaitwright.core.client import Client
from gaitwright.core.errors import BackendError
from gaitwright.core.files import unpack_arrays
from gaitwright.core.homecoming import own_runs
from gaitwright.learn import trainer
from gaitwright.learn.checkpoint import LATEST, resume_from
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.presets import changed
from gaitwright.learn.recipe import Recipe
from gaitwright.motion.styles import style_motion
from gaitwright.service.outbox import MOST_UNREAD, Outbox
from gaitwright.task.material import Material
from gaitwright.task.run import LEARNER, Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="watches processes in /proc")
SEED = int(os.environ.get("GAITWRIGHT_FAULT_SEED", "0"))
LONGEST = float(os.environ.get("GAITWRIGHT_FAULT_SECONDS", "1"))  # of training, before a fault
MOST_LOST = 15.0


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Whatever a test does to its backend, no process outlives it."""
    monkeypatch.setenv("GAITWRIGHT_HOME", str(tmp_path))
    computer = Computer(tmp_path)
    yield computer
    if computer.server:
        computer.kill()
        until(None, lambda: not processes(computer.server.pid))


@pytest.fixture
def client(here):
    here.serve()
    with contextlib.closing(Client(port=here.port)) as client:
        yield client


@pytest.fixture
def dawdle(request):
    moments = random.Random(f"{SEED} {request.node.name}")
    return lambda: time.sleep(moments.uniform(0, LONGEST))


@pytest.fixture(scope="module")
def training(mascot):
    return requests.Train(mascot.files, [style_motion("walk", mascot)], minutes=5)


def trainer_of(server):
    """The one process with a run's curves open."""
    for pid in processes(server.pid):
        with contextlib.suppress(OSError):
            if any("tfevents" in str(fd.readlink()) for fd in Path(f"/proc/{pid}/fd").iterdir()):
                return pid
    raise AssertionError("nothing trains")


def check_resumes(folder, struck_at):
    assert struck_at - (folder / LATEST).stat().st_mtime < MOST_LOST
    run = Run.open(folder)
    assert len(api.rollout(folder, None, 0.2)) == 10
    json.loads(run.read("progress.json"))
    learner, _ = new_learner(Material.of(run.motions, run.rig), run.rig, Recipe(), 0, folder)
    kept, resumed = unpack_arrays(resume_from(run)[0]), unpack_arrays(learner.to_bytes())
    weights = [name for name in kept if name.endswith(".weight")]
    assert weights and all(np.array_equal(kept[name], resumed[name]) for name in weights)


def test_a_run_resumes_from_its_latest_networks_even_if_they_scored_worse(
    training, mascot, tmp_path, monkeypatch
):
    def fail_later(progress):
        monkeypatch.setattr(trainer, "_TIE", float("nan"))  # from now on no score is the best
        if progress.samples > 200:
            raise MemoryError

    recipe = changed(Recipe(), {"ppo": {"simulations": 16, "steps": 4}})
    with pytest.raises(MemoryError):
        api.train(training.motions, mascot, tmp_path, recipe=recipe, on_progress=fail_later)
    run = Run.open(tmp_path)
    assert resume_from(run)[0] != run.read(LEARNER)
    check_resumes(tmp_path, time.time())


@pytest.mark.slow
def test_a_killed_trainer_and_a_full_disk_each_end_one_job(here, client, training, dawdle):
    import resource

    killed, starved = client.submit(training), client.submit(training)
    learning(client, killed)
    dawdle()
    os.kill(trainer_of(here.server), signal.SIGKILL)
    struck_at = time.time()
    with pytest.raises(BackendError, match="process for this job died"):
        finish(client, killed)
    check_resumes(own_runs() / killed.id, struck_at)
    with pytest.raises(BackendError, match="cut short"):
        finish(client, client.attach(killed.id))

    learning(client, starved)
    dawdle()
    # No file can grow past this: the curves fail at once, and a checkpoint part of the way.
    resource.prlimit(trainer_of(here.server), resource.RLIMIT_FSIZE, (100, 100))
    struck_at = time.time()
    with pytest.raises(BackendError, match="Free some space"):
        finish(client, starved)
    check_resumes(own_runs() / starved.id, struck_at)
    assert not list(own_runs().rglob("*.partial"))

    resource.prlimit(here.server.pid, resource.RLIMIT_FSIZE, (100, 100))
    with pytest.raises(BackendError, match="Free some space"):
        ask(client, training)
    assert set(ask(client, requests.ListRuns())) == {killed.id, starved.id}


@pytest.mark.slow
def test_a_killed_server_is_replaced_and_takes_up_its_queue(here, training, dawdle):
    command = str(Path(sys.executable).with_name("gaitwright"))
    client = Client(port=here.port, launch=lambda: launch.start_backend(here.port, command))
    try:
        running, second, third = (client.submit(training) for _ in range(3))
        learning(client, running)
        dawdle()
        first_server, struck_at = client.process, time.time()
        first_server.kill()
        with pytest.raises(BackendError, match="stopped unexpectedly"):
            finish(client, running)
        # The orphaned trainer stops by itself, and the new server waits for what it keeps.
        assert finish(client, client.attach(running.id)).interrupted
        until(client, lambda: not processes(first_server.pid))
        check_resumes(own_runs() / running.id, struck_at)
        learning(client, second)
        until(client, lambda: third.progress and third.progress.place == 1)
        os.kill(trainer_of(client.process), signal.SIGKILL)  # quicker than its report
        client.cancel(third)
        until(client, lambda: second.ending and third.ending)
    finally:
        client.close()
        here.server = client.process


def test_a_training_that_was_reported_lost_does_not_start_again(here, client, training):
    job = client.submit(training)
    until(client, lambda: job.progress)
    os.killpg(here.server.pid, signal.SIGKILL)
    with pytest.raises(BackendError, match="stopped unexpectedly"):
        finish(client, job)
    here.kill()
    here.serve()
    with pytest.raises(BackendError, match="does not know"):
        finish(client, client.attach(job.id))
    assert not list(here.home.glob("queue/*/*.job"))


@pytest.mark.slow
def test_a_stalled_and_then_killed_client_costs_nothing(here, client, dawdle, tmp_path_factory):
    laptop = Computer(tmp_path_factory.mktemp("laptop"))
    laptop.run("remote", "pair", typed=here.run("invite", "ann")["connection"])
    home = laptop.home / "run"
    viewer = laptop.start("remote", "train", "walk", "--rig=mascot", "-o", home, "--minutes=0.1")
    try:
        until(None, lambda: list(here.home.glob("queue/*/*.job")))
        viewer.send_signal(signal.SIGSTOP)
        until(None, lambda: list(here.home.glob("runs/*/*/stride.npz")))
        assert ask(client, requests.ListRuns()) == []
        dawdle()
    finally:
        viewer.kill()
        viewer.wait()
    (name,) = laptop.run("remote", "runs")["runs"]
    fetched = laptop.run("remote", "fetch", name, "-o", home)
    assert fetched["samples"] > 0 and not fetched["interrupted"]
    assert (home / "report.html").exists() and len(api.rollout(home, None, 0.2)) == 10


def test_a_viewer_that_reads_nothing_is_spared_old_news_but_gets_the_ending():
    with zmq.Context() as context, context.socket(zmq.ROUTER) as router:
        outbox, viewer = Outbox(router), context.socket(zmq.DEALER)
        viewer.rcvhwm = 1
        router.bind("inproc://stalled")
        viewer.connect("inproc://stalled")
        viewer.send(b"")
        route, heard = router.recv_multipart()[0], []
        for step in range(10_000):
            assert outbox.send(route, messages.Progress("job", str(step)))
        outbox.send(route, messages.Cancelled("job"))
        while not heard or isinstance(heard[-1], messages.Progress):
            router.poll(0)
            outbox.flush()
            assert viewer.poll(10_000)
            heard.append(wire.decode(viewer.recv_multipart()[1], messages.Event))
        assert len(heard) < 2 * MOST_UNREAD and heard[-2].status == "9999"
        viewer.close()
        until(None, lambda: not (router.poll(0) or outbox.send(route, heard[-1])))


@pytest.mark.slow
def test_of_two_trainings_aimed_at_one_folder_one_is_refused(here, dawdle):
    folder, pipes = here.home / "run", {"stderr": subprocess.PIPE, "text": True}
    both = [here.start("train", "walk", "--rig=mascot", "-o", folder, **pipes) for _ in range(2)]
    try:
        until(None, lambda: any(each.poll() is not None for each in both))
        refused, winner = sorted(both, key=lambda each: each.poll() is None)
        (refusal,) = refused.communicate()[1].splitlines()
        assert refused.returncode == 1 and str(folder) in refusal
        until(None, lambda: (folder / "progress.json").exists())
        dawdle()
        assert winner.poll() is None
    finally:
        for each in both:
            each.kill()
            each.wait()
    check_resumes(folder, time.time())
    until(None, lambda: not processes(winner.pid))


def test_jobs_in_a_row_leave_the_servers_memory_flat(here, client):
    def after(count):
        for _ in range(count):
            # Each brings a megabyte on a connection of its own.
            with pytest.raises(BackendError, match="not a usable rig"):
                ask(client, requests.DescribeRig({"model.xml": bytes(1 << 20)}))
            client.close()
        own = Path(f"/proc/{here.server.pid}")
        megabytes = int((own / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20
        return np.array(
            [megabytes, *(len(list((own / each).iterdir())) for each in ("fd", "task"))]
        )

    before, workers = after(20), processes(here.server.pid)
    growth = after(200) - before
    assert (growth <= [8, 2, 0]).all(), f"megabytes, files and threads grew by {growth}"
    assert processes(here.server.pid) == workers
