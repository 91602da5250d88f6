import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from gaitwright.cli import main
from gaitwright.core.motion import Motion
from gaitwright.task.run import Run


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main(["demo", "-o", str(folder), "--minutes", "0.03"]) == 0
    return folder


@pytest.fixture
def ask(capsys):
    def ask(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return ask


def test_the_demo_leaves_a_run_a_clip_and_a_film(demo):
    assert Run.open(demo / "run").rig.name == "mascot"
    assert "Finished" not in (demo / "run/report.html").read_text("utf-8")
    assert (demo / "swagger.glb").read_bytes().startswith(b"glTF")
    assert Image.open(demo / "swagger.gif").n_frames > 50


@pytest.mark.slow
def test_eval_reports_every_figure_and_no_false_success(demo, ask):
    report = ask("eval", demo / "run")
    assert report["finished"] == all(figure["ok"] for figure in report["figures"].values())
    assert (report["first_walk"], report["episodes"]) == (True, 100)
    assert {name.split(".")[0] for name in report["figures"]} >= {
        *("survival", "survival_without_pushes", "obedience", "style_error", "liveliness"),
        *("foot_slip", "sinking", "jitter", "standing", "half_speed", "turning", "backward"),
        *("peak_torque", "shells_on_floor", "peak_foot_force"),
    }


def test_a_moved_run_rolls_out_and_exports(demo, ask, tmp_path):
    run = shutil.copytree(demo / "run", tmp_path / "moved <läuft>")
    ask("rollout", run, "--command=-0.3,0,0.3", "--seconds", 2, "-o", tmp_path / "back.npz")
    motion = Motion.load(tmp_path / "back.npz")
    assert len(motion) == 100
    assert motion.contacts[1].all()
    assert np.allclose(motion.root_pos[0], [0, 0, 0.58], atol=0.01)
    for name, source in (("run.bvh", run), ("motion.bvh", tmp_path / "back.npz")):
        ask("export", source, "--format", "bvh", "--seconds", 2, "-o", tmp_path / name)
        assert "Frames: 100" in (tmp_path / name).read_text()


def test_training_on_starts_from_the_earlier_run(demo, ask, tmp_path):
    options = ["--rig", "mascot", "--minutes", 0.001, "--seed", 5, "--from", demo / "run"]
    ask("train", "walk", "stand", "-o", tmp_path, *options)
    before, after = (
        Run.open(run).controller().actor[0].weight.detach() for run in (demo / "run", tmp_path)
    )
    assert np.corrcoef(before.flatten(), after.flatten())[0, 1] > 0.9


def test_mocap_is_matched_retargeted_and_edited(data, ask, tmp_path):
    clip, preset = data / "mocap/cmu/07_01.bvh", tmp_path / "bones.json"
    assert ask("match", clip, "-o", preset)["bones"]["left_shin"] == "LeftLeg"
    common = ["retarget", clip, "--rig", "mascot", "-o", tmp_path / "walk.npz", "--overwrite"]
    whole = ask(*common, "--bones", preset)
    cycle = ask(*common, "--trim=0.1,2.5", "--cycle", "--mirror", "--speed", 0.8)
    assert (whole["clean"], whole["loop"], cycle["clean"], cycle["loop"]) == (1, 0, 1, 1)
    assert whole["seconds"] == pytest.approx(2.6, abs=0.1)


def test_rig_check_passes_the_mascot(ask):
    assert ask("rig", "check", "mascot")["mass"] == pytest.approx(25)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("retarget lost.bvh --rig mascot -o new", "There is no file lost.bvh"),
        ("retarget broken.bvh --rig mascot -o new", "broken.bvh"),
        ("train broken.npz --rig mascot -o new", "not a usable motion file"),
        ("retarget walk --rig nobody -o new", "bundled rig: athlete, mascot"),
        ("retarget walk --rig mascot -o broken.npz", "already exists"),
        ("retarget walk --rig mascot -o broken.npz/new", "Cannot write"),
        ("train walk --rig mascot -o run", "already holds something"),
        ("train walk --rig mascot -o new --minutes 0", "more than 0"),
        ("train walk --rig mascot -o new --recipe magic", "no recipe 'magic'"),
        ("train walk --rig mascot -o new --from lost", "no run at lost"),
        ("train walk --rig mascot -o new --device cuda", "Cannot train on the GPU"),
        ("eval lost", "no run at lost"),
        ("eval damaged", "policy.npz is damaged"),
        ("rollout run --command=3,0,0 -o new", "-0.3 to 0.9 m/s forward"),
        ("rollout run --command=nan,0,0 -o new", "-0.3 to 0.9 m/s forward"),
        ("rollout run --seconds 1e9 -o new", "3600"),
        ("export run --format mp3 -o new", "no format 'mp3'"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(
    demo, tmp_path, monkeypatch, capsys, line, cause
):
    monkeypatch.chdir(tmp_path)
    for name in ("run", "damaged"):
        shutil.copytree(demo / "run", name)
    for name in ("broken.bvh", "broken.npz", "damaged/policy.npz"):
        (tmp_path / name).write_text("HIERARCHY\nROOT")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert main(line.split()) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send Ctrl-C there")
def test_ctrl_c_keeps_the_policy(tmp_path):
    command = [sys.executable, "-m", "gaitwright", "train", "walk", "--rig", "mascot", "--json"]
    with subprocess.Popen(
        [*command, "-o", tmp_path], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        shown = b""
        while b" left" not in shown and process.poll() is None:
            shown += process.stderr.read(1)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert json.loads(out)["interrupted"]
    assert b"Traceback" not in err
    assert Run.open(tmp_path).controller().own_command[0] > 0.3


def test_help_loads_nothing_heavy():
    code = "import sys, gaitwright.cli; print({'numpy', 'torch', 'mujoco'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
