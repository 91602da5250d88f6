import json
import multiprocessing
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import ray_head

from gaitwright import api
from gaitwright.cli import main
from gaitwright.sweep.plan import read_plan
from gaitwright.sweep.ranking import Entry, ranked
from gaitwright.sweep.scoring import Marks
from gaitwright.sweep.trial import Result
from gaitwright.task.run import Run

ODD = '<b>"Ünï" & 歩</b>'
PLAN = f"""
format_version = 1
rig = "mascot"
styles = ["walk"]
seeds = [3]
samples = 300
common.ppo.simulations = 16
settings.hopeless.task.references = {{ standing = 0, styled = 0 }}
settings.'{ODD}'.style.weight = 0.3
settings.twin.style = {{ weight = 0.3, replay = 1 }}  # too short a replay to change anything
"""


def summary(folder):
    return json.loads((folder / "out" / "sweep.json").read_text())


@pytest.fixture(scope="module")
def interrupted(tmp_path_factory):
    """A local sweep whose first worker is killed, and which is stopped after two trials."""
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "plan.toml").write_text(PLAN, encoding="utf-8")
    others, killed = set(multiprocessing.active_children()), []

    def kill():
        while not (workers := set(multiprocessing.active_children()) - others):
            time.sleep(0.01)
        killed.append(workers.pop().kill())

    def interrupt(ended, _):
        if ended == 2:
            raise KeyboardInterrupt

    threading.Thread(target=kill, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        api.sweep(folder / "plan.toml", folder / "out", jobs=1, on_progress=interrupt)
    assert killed and set(multiprocessing.active_children()) <= others
    return folder


def test_a_failure_a_dead_worker_and_an_interruption_lose_no_trial(interrupted):
    failed, done, waiting = summary(interrupted)["trials"]
    assert "uses none of these clips" in failed["error"] and waiting["state"] == "waiting"
    assert done["samples"] == 2 * 16 * 12
    assert all(0.3 < done["scores"][name] < 1 for name in ("motion", "task", "safety"))
    run = Run.open(interrupted / "out" / done["run"])
    assert json.loads(run.read("run.json"))["recipe"]["style"]["weight"] == 0.3
    page = (interrupted / "out" / "report.html").read_text(encoding="utf-8")
    assert ODD not in page and "&lt;b&gt;&#34;Ünï&#34; &amp; 歩" in page
    assert f"{done['run']}/report.html" in page and run.read("report.html")


def test_a_cluster_goes_on_with_it_though_a_worker_is_killed(interrupted, tmp_path):
    pytest.importorskip("ray")
    folder = shutil.copytree(interrupted, tmp_path / "moved")
    kept = folder / "out" / summary(folder)["trials"][1]["run"] / "policy.npz"
    written = kept.stat().st_mtime_ns
    with tempfile.TemporaryDirectory() as home:  # short, since Ray keeps sockets in it
        how = {"env": ray_head.environment(Path(home)), "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, ray_head.__file__], stdin=-1, **how) as head:
            address = head.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            command = ["sweep", "plan.toml", "-o", "out", "--cluster", address, "--json"]
            client = [sys.executable, "-m", "gaitwright", *command]
            ended = subprocess.run(client, cwd=folder, timeout=900, **how)
            assert head.communicate()[0].split() == ["killed"]
    result = json.loads(ended.stdout)
    assert (ended.returncode, result["failed"], result["done"]) == (1, 1, 2)
    _, local, remote = result["trials"]
    assert remote["run"] != local["run"] and remote["scores"] == pytest.approx(local["scores"])
    assert kept.stat().st_mtime_ns == written


def test_table_iv_has_the_papers_rows():
    plan, settings = read_plan("table-iv", {})
    rows = {
        (*(group.weight.last for group in recipe.task.rewards.values()), recipe.style.weight)
        for recipe in (setting.recipe for setting in settings)
    }
    structures = [(0.35, 0.35, 0.4), (0.5, 0.3, 0.2), (0.2, 0.6, 0.2), (0.2, 0.4, 0.4)]
    coefficients = {(*structures[0], style) for style in (0.4, 0.5, 0.7, 0.9)}
    assert rows == {(*each, 0.4) for each in structures} | coefficients and len(plan.seeds) == 5


def test_values_are_tried_in_every_combination_and_paths_start_at_the_file(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_text(
        'format_version = 1\nrig = "mascot"\nstyles = ["walk", "mine.bvh"]\ncommon.ppo.steps = 5\n'
        '[vary]\nstyle.weight = [0.1, 0.9]\npreset = ["scratch", "agile"]'
    )
    plan, settings = read_plan(path, {"seeds": [7, 7]})
    assert (plan.styles, plan.seeds) == (["walk", str(tmp_path / "mine.bvh")], [7])
    assert settings[1].name == 'style.weight = 0.1, preset = "agile"'
    assert [(s.recipe.style.weight, s.recipe.task.look, s.recipe.ppo.steps) for s in settings] == [
        (weight, look, 5) for weight in (0.1, 0.9) for look in ("stride", "agile")
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--vary", "style.wieght=1"], "no setting `style.wieght`"),
        (["--vary", "style.weight=0.5,2"], "style.weight"),
        (["--vary", "task.fall_cost=nan"], "not a usable number"),
        (["--vary", "minutes=1,2"], "same `samples`"),
        (["--seeds", *map(str, range(300))], "2,100 trials"),
        (["--from", "nowhere"], "no run at"),
        (["--cluster", "local"], "HOST:PORT"),
        (["--cluster", "{closed}"], "Cannot join"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(tmp_path, capsys, options, words):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        options = [each.format(closed=f"127.0.0.1:{closed.getsockname()[1]}") for each in options]
        assert main(["sweep", "table-iv", "-o", str(tmp_path), *options]) == 1
    assert words in capsys.readouterr().err and not any(tmp_path.iterdir())


def test_ranks_follow_the_average_and_the_judge_follows_likeness():
    random, entries = np.random.default_rng(0), []
    ideal = random.normal(size=(50, 6)).astype(np.float32)
    for setting, level, unlike in (("poor", 0.4, 0.5), ("close", 0.79, 3), ("best", 0.8, 1.5)):
        for seed in range(3):
            scores = dict.fromkeys(("motion", "task", "safety", "upright"), level + 0.02 * seed)
            looks = np.tile(ideal, (4, 1)) + np.float32(unlike)
            entries.append(Entry("walk", setting, seed, "", Result(Marks(scores, looks, ideal))))
    (ranking,) = ranked(entries)["rankings"]
    best, close, poor = ranking["rows"]
    assert [row["setting"] for row in ranking["rows"]] == ["best", "close", "poor"]
    assert best["scores"]["average"] == pytest.approx({"mean": 0.82, "deviation": 0.02})
    assert poor["clearly_behind"] and "over 1 of the 2 others may be luck" in ranking["verdict"]
    styles = [row["scores"]["style"]["mean"] for row in (close, best, poor)]
    assert styles == sorted(styles) and styles[-1] < ranking["clips_own_style"]
    unfinished = [each._replace(style="limp", result=None) for each in entries]
    unfinished[0] = entries[0]._replace(style="limp")
    overall = ranked(entries + unfinished)["rankings"][0]
    assert [(row["setting"], row["seeds"]) for row in overall["rows"]] == [("poor", 1)]
