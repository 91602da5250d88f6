"""Joint logs as people save them, against the motion that they were written from."""

import json
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from gaitwright import api
from gaitwright.cli import main
from gaitwright.core import footwork, quaternions
from gaitwright.core.errors import ClipError
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.export.formats import export_motion
from gaitwright.motion.joint_log import log_motion
from gaitwright.motion.settle import at_origin
from gaitwright.rigging.model import rig_figure
from gaitwright.task.guide_builder import Material


@pytest.fixture(scope="module")
def cycle(mascot):
    return api.reference("walk", mascot)


@pytest.fixture(scope="module")
def walk(cycle):
    return at_origin(replace(cycle.tiled(4), loop=False).moved(0.7, np.zeros(3)))


class Log:
    """Columns by label, to be changed and then written."""

    def __init__(self, motion, times=None):
        own = np.arange(len(motion)) / FPS
        self.time = own if times is None else times
        poses = np.hstack([motion.root_pos, motion.root_quat, motion.joint_pos])
        place, self.quat, angles = np.split(CubicSpline(own, poses)(self.time), [3, 7], axis=1)
        self.place, self.joints = place, dict(zip(motion.joint_names, angles.T, strict=True))

    def named(self, pattern="{}", factor=1.0, spell=str):
        return {pattern.format(spell(name)): factor * each for name, each in self.joints.items()}

    def numbered(self, pattern, factor=1.0):
        return {pattern.format(at): factor * each for at, each in enumerate(self.joints.values())}

    def root(self, place="root_{}", turn="root_q{}"):
        labels = [*map(place.format, "xyz"), *map(turn.format, "wxyz")]
        return dict(zip(labels, np.hstack([self.place, self.quat]).T, strict=True))


def text(columns, separator=",", header=True):
    rows = [list(columns)] * header + list(zip(*columns.values(), strict=True))
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def usual(log):
    return text({"time": log.time} | log.root() | log.named())


def ros(log):
    names = {f"field.name{at}": [name] * len(log.time) for at, name in enumerate(log.joints)}
    stamps = {"%time": (1.7e18 + 1e9 * log.time).astype(int), "field.header.seq": log.time * FPS}
    series = log.numbered("field.position{}") | log.numbered("field.effort{}", 9)
    return text(stamps | names | series)


def sparse(log):
    """Each topic has rows of its own."""
    columns = {"__time": log.time} | log.named("/joint_states/{}/position")
    lines = text(columns).splitlines()
    rows = [f"{line},\n{line.split(',')[0]}{',' * len(columns)}48" for line in lines[1:]]
    return "\n".join([f"{lines[0]},/battery", *rows])


def camel(name):
    return name.title().replace("_", "").replace("Left", "L").replace("Right", "R")


DEGREES, NOON = 180 / np.pi, datetime(2026, 3, 1, 12)
SAVED = {
    "usual": usual,
    "joints alone": lambda log: text(log.named()),
    "reversed columns": lambda log: text(dict(reversed((log.named() | log.root()).items()))),
    "degrees unsaid": lambda log: text({"t": log.time + 50} | log.named(factor=DEGREES)),
    "units said": lambda log: text({"Time (ms)": 1000 * log.time} | log.named("{} [deg]", DEGREES)),
    "other spelling": lambda log: text(log.named("{}_joint", spell=camel)),
    "with more": lambda log: text(
        log.named("{}_vel", 5)
        | log.named("cmd_{}", 0.9)
        | log.named("q_{}")
        | {"mode": "w" * len(log.time)}
    ),
    "numbered": lambda log: text(log.numbered("dq{}", 5) | log.numbered("q{}")),
    "spreadsheet": lambda log: (
        "\ufeffRun 4;;\r\n\r\n"
        + usual(log).replace(",", ";").replace(".", ",").replace("\n", ";\r\n")
    ),
    "numpy": lambda log: "# " + usual(log).replace(",", " "),
    "dates": lambda log: text(
        {"timestamp": [NOON + timedelta(seconds=t) for t in log.time]} | log.named(), "\t"
    ),
    "cut off": lambda log: usual(log) + "99,0.1,0",
    "mujoco": lambda log: text({"t": log.time} | log.root() | log.named(), header=False),
    "counted": lambda log: text({"row": range(len(log.time))} | log.named(), header=False),
    "units row": lambda log: usual(log).replace("\n", "\ns" + ",-" * 7 + ",rad" * 20 + "\n", 1),
    "ros": ros,
    "sparse": sparse,
}


@pytest.mark.parametrize("way", SAVED)
def test_the_angles_are_read_as_recorded(mascot, walk, way):
    motion, _ = log_motion("log.csv", SAVED[way](Log(walk)).encode(), mascot)
    np.testing.assert_allclose(motion.joint_pos, walk.joint_pos, atol=1e-4)
    travel = [np.linalg.norm(each.root_pos[-1, :2]) for each in (motion, walk)]
    assert travel[0] == pytest.approx(travel[1], rel=0.05)
    if way in ("usual", "reversed columns", "spreadsheet", "numpy", "mujoco"):
        np.testing.assert_allclose(motion.root_pos, walk.root_pos, atol=1e-3)
        np.testing.assert_allclose(motion.root_quat, walk.root_quat, atol=1e-6)


@pytest.mark.parametrize("rate", [30, 400])
def test_uneven_rows_keep_their_timing(mascot, walk, rate):
    random = np.random.default_rng(0)
    times = np.append(0, random.uniform(0.4, 1.6, int(rate * (walk.seconds - 0.3))).cumsum() / rate)
    motion, notes = log_motion("log.csv", usual(Log(walk, times)).encode(), mascot)
    assert not notes and len(motion) == int(times[-1] * FPS) + 1
    assert np.abs(motion.joint_pos - walk.joint_pos[: len(motion)]).mean() < 1e-3


def test_with_no_time_the_rate_is_said_or_noted(mascot, walk):
    content = text(Log(walk, np.arange(91) / 30).named()).encode()
    for name, above, rate in [
        ("a_30fps.csv", b"", None),
        ("a.csv", b"# rate: 30\n", None),
        ("a_60hz.csv", b"", 30),
    ]:
        motion, notes = log_motion(name, above + content, mascot, rate)
        assert len(motion) == 151 and "time" not in "".join(notes)
    motion, notes = log_motion("a.csv", content, mascot)
    assert len(motion) == 91 and "50 rows" in notes[0]


@pytest.mark.parametrize("sensors", ["none", "imu", "imu and a stuck position"])
def test_the_planted_feet_give_the_root(sensors):
    rig = Rig.load("athlete")
    figure, straight = rig_figure(rig), api.reference("swagger", rig).lasting(4)
    log = Log(straight)
    turns = quaternions.to_euler(log.quat).T * (1 if "stuck" in sensors else DEGREES)
    angles = dict(zip(("roll", "pitch", "yaw"), turns, strict=True))
    columns = log.named() | (angles if "imu" in sensors else {})
    columns |= {axis: np.ones(len(straight)) for axis in "xyz" if "stuck" in sensors}
    motion, notes = log_motion("log.csv", text(columns).encode(), rig)
    assert "feet" in notes[-1]
    truth = at_origin(straight).moved(motion.heading[0] - straight.heading[0], np.zeros(3))
    assert np.abs(motion.root_pos - truth.root_pos).max() < 0.04
    assert np.abs(motion.root_quat - truth.root_quat).max() < 0.025
    assert (motion.contacts == truth.contacts).mean() > 0.9
    soles = figure.soles(*figure.play(motion))
    assert footwork.sinking(soles) < 1e-6 and footwork.foot_slip(soles, figure.scale) < 0.02


def test_a_log_and_our_own_mjlab_cycle_can_be_trained_on(mascot, cycle, walk, tmp_path):
    (tmp_path / "log.csv").write_text(text(Log(walk).named()))
    (tmp_path / "cycle.CSV").write_bytes(export_motion(cycle, mascot, "mjlab"))
    again = api.reference(tmp_path / "cycle.CSV", mascot)
    assert again.loop and len(again) == len(cycle)
    np.testing.assert_allclose(again.joint_pos, cycle.joint_pos, atol=0.02)  # its seam is blended
    assert Material.of([api.reference(tmp_path / "log.csv", mascot)], mascot)


def test_the_command_says_what_it_assumed(walk, tmp_path, capsys, caplog):
    legs = dict(list(Log(walk).named().items())[:10])
    (tmp_path / "log.csv").write_text(text(legs))
    line = ["retarget", tmp_path / "log.csv", "--rig=mascot", "--rate=100", "--json", "-o"]
    assert main([*map(str, line), str(tmp_path / "out.npz")]) == 0
    assert json.loads(capsys.readouterr().out)["seconds"] == pytest.approx(
        walk.seconds / 2, abs=0.03
    )
    assert "held still: left_shoulder_pitch" in caplog.text
    assert np.ptp(Motion.load(tmp_path / "out.npz").joint_pos[:, 10:], axis=0).max() == 0


def with_line(log, change):
    lines = usual(log).splitlines()
    lines[9] = ",".join(change(lines[9].split(",")))
    return "\n".join(lines)


BROKEN = {
    "no rows of numbers": lambda log: "time,left_knee\n",
    "not UTF-8": lambda log: "\0".join(usual(log)),
    "no column is named after": lambda log: text(log.numbered("sensor{}")),
    "angle of right_knee": lambda log: usual(log).replace("right_knee", "other"),
    "could be the angle of left_knee": lambda log: usual(log).replace("head_yaw", "left_knee"),
    "22 columns for a rig of 20": lambda log: text(
        log.named() | {"a": log.time, "b": log.time}, header=False
    ),
    "line 10: 'oops' is not": lambda log: with_line(log, lambda cells: [*cells[:-1], "oops"]),
    "line 10: it has 27 values": lambda log: with_line(log, lambda cells: cells[1:]),
    "line 10: head_pitch is at 172": lambda log: with_line(log, lambda cells: [*cells[:-1], "3"]),
    "line 10: the time jumps back": lambda log: with_line(log, lambda cells: ["-5", *cells[1:]]),
    "follows for 2.02 s": lambda log: text({"t": log.time + 2 * (log.time > 1)} | log.named()),
    "to an hour": lambda log: text({"t [s]": log.time * 1e6} | log.named()),
    "not upright": lambda log: text(
        dict.fromkeys(("roll [rad]", "pitch [rad]", "yaw [rad]"), log.time / 9 + 1.2) | log.named()
    ),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_refusal_names_its_cause(mascot, walk, cause):
    with pytest.raises(ClipError, match=cause):
        log_motion("log.csv", BROKEN[cause](Log(walk[:80])).encode(), mascot)


@given(
    st.lists(
        st.tuples(
            st.integers(0, 12),
            st.integers(0, 27),
            st.sampled_from(["", "nan", "inf", "0", "1e19", '"', "x,y", "\n", "12:00:01", "qw"]),
        ),
        max_size=6,
    )
)
def test_a_damaged_log_is_refused_or_gives_a_sound_motion(mascot, walk, changes):
    rows = [line.split(",") for line in usual(Log(walk[:12])).splitlines()]
    for row, column, cell in changes:
        rows[row][column] = cell
    try:
        motion, _ = log_motion("log.csv", "\n".join(map(",".join, rows)).encode(), mascot)
    except ClipError:
        return
    assert len(Motion.from_bytes(motion.to_bytes())) == len(motion)
