"""The report page, for policies that walk, stand and fall."""

import base64
import io
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from gaitwright.core.motion import FPS, concatenate
from gaitwright.evaluate.findings import to_report
from gaitwright.evaluate.nominal import nominal_findings
from gaitwright.evaluate.stage import Stage
from gaitwright.export.pictures import in_step
from gaitwright.motion.styles import style_motion
from gaitwright.report.charts import MOST_POINTS, Series, line_chart
from gaitwright.report.figures import amount, figure_groups
from gaitwright.report.motors import motor_loads
from gaitwright.report.page import report_page
from gaitwright.report.plots import learning_charts
from gaitwright.report.recovery import frames_off_pace
from gaitwright.report.trial import play_trial

OLD_ROW = {"seconds": 75.0, "samples": 1000, "score": 0.5}
ROW = OLD_ROW | {"task_reward": 0.6, "style_reward": 0.4, "falls_per_second": 0.1}


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(source)
        self.text = " ".join(self.text.split())
        assert not re.search(r"\b(nan|inf|None)\b", re.sub(r'"data:[^"]*"', "", source))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def swagger(mascot):
    return style_motion("swagger", mascot)


@pytest.fixture(scope="module")
def untrained(controller_for, swagger):
    return controller_for(swagger)


@pytest.fixture(scope="module")
def validation(mascot, untrained, swagger):
    """As for a training that was stopped early."""
    return to_report(nominal_findings(mascot, untrained, [swagger])) | {"episodes": 0}


def replay(monkeypatch, motion, falls_at=None):
    """Every character on a stage performs `motion`, with a torque of 3 N m in each joint."""
    play = Stage.play

    def perform(stage, velocities, pushes):
        frames, take = len(velocities), play(stage, velocities[:1], pushes[:1])
        take = replace(
            take,
            **{
                name: np.repeat(value, frames, axis=0)
                for name, value in vars(take).items()
                if isinstance(value, np.ndarray)
            },
        )
        walk = motion.lasting(frames / FPS)[:frames]
        take.qpos[:] = np.hstack([walk.root_pos, walk.root_quat, walk.joint_pos])[:, None]
        take.torques[:] = 3
        if falls_at is not None:
            take.upright[falls_at:] = False
            take.torques[falls_at] = take.foot_forces[falls_at] = take.qpos[falls_at + 1 :] = np.nan
        return take

    monkeypatch.setattr(Stage, "play", perform)


def test_a_walk_gets_every_part_in_one_file(monkeypatch, mascot, untrained, swagger, validation):
    replay(monkeypatch, swagger)
    hostile = "<script>alert(1)</script>"
    figures = validation["figures"] | {hostile: validation["figures"]["own_speed"]}
    tested = validation | {"episodes": 20, "figures": figures}
    source = report_page(
        replace(mascot, name=hostile), untrained, [swagger], tested, [ROW], [f"Note {hostile}"]
    )
    page = Page(source)
    for words in (tested["verdict"], f"on {hostile}", f"Note {hostile}", "1 min 15 s", "20 tests"):
        assert words in page.text
    assert page.text.count("soaks up the shove") == 2
    assert page.tags.count("figure") == 4 + 2 + 4
    assert not {"script", "link"} & set(page.tags) and "url(" not in source
    pictures = [address for address in page.addresses if not address.startswith("#")]
    assert len(pictures) == 2
    for address in pictures:
        content = base64.b64decode(address.removeprefix("data:image/jpeg;base64,"), validate=True)
        assert np.asarray(Image.open(io.BytesIO(content))).std() > 10


def test_an_untrained_policy_is_said_to_fall(mascot, untrained, swagger, validation):
    text = Page(report_page(mascot, untrained, [swagger], validation, [OLD_ROW])).text
    assert re.search(r"It falls \d\.\d s after it starts", text)
    assert "stopped early" in text and "not measured" in text


def test_a_fall_in_the_first_frame(monkeypatch, mascot, untrained, swagger, validation):
    replay(monkeypatch, swagger, falls_at=0)
    text = Page(report_page(mascot, untrained, [swagger], validation, [])).text
    assert "before it can be shoved" in text and "no record of its training" in text


def test_a_run_that_only_stands(monkeypatch, controller_for, mascot, figure, validation):
    replay(monkeypatch, figure.standing(10 * FPS))
    motions = [figure.standing()]
    controller = controller_for(*motions)
    text = Page(report_page(mascot, controller, motions, validation, [ROW])).text
    assert "the character standing" in text and "Shoved from the side" in text


def test_a_long_take_is_shown_where_it_walks(monkeypatch, mascot, figure, untrained, swagger):
    replay(monkeypatch, swagger)
    take = concatenate([figure.standing(200), swagger.tiled(5)])
    trial = play_trial(mascot, untrained, [figure.standing(), take])
    np.testing.assert_allclose(trial.calm.motion[trial.shown].joint_pos, trial.clip.joint_pos)


def test_in_step(swagger):
    walk = in_step(swagger.tiled(8)[17:].moved(1.0, np.zeros(3)), swagger)[: len(swagger)]
    np.testing.assert_allclose(walk.joint_pos, swagger.joint_pos)
    np.testing.assert_allclose(walk.heading, swagger.heading, atol=1e-9)


def test_motor_loads(monkeypatch, mascot, figure, untrained, swagger):
    replay(monkeypatch, swagger)
    limits = np.array([3.0, np.inf, *[20.0] * (len(figure.joint_names) - 2)])
    trial = replace(
        play_trial(mascot, untrained, [swagger]), figure=replace(figure, torque_limits=limits)
    )
    loads = motor_loads(trial, {f"peak_torque.{figure.joint_names[2]}": {"value": 50.0}})
    assert [(load.mean, load.peak, load.limit, load.time_at_limit) for load in loads[:3]] == [
        (3, 3, 3, 100),
        (3, 3, None, 0),
        (3, 10, 20, 0),
    ]


def test_recovery_is_timed_by_whole_strides():
    velocity = np.stack([np.full(300, 0.5), 0.3 * np.sin(np.arange(300) * np.pi / 25)], axis=1)
    assert frames_off_pace(velocity, 100, 50, 0.08) == 0
    velocity[100:160, 1] += 0.165
    assert frames_off_pace(velocity, 100, 50, 0.08) == 60
    velocity[160:, 0] += 0.2
    assert frames_off_pace(velocity, 100, 50, 0.08) is None


def test_every_figure_has_words_a_limit_and_the_clips_value(validation):
    figures = validation["figures"]
    groups = figure_groups(figures)
    rows = {row.label: row for row in groups["Size of each movement"]}
    assert "Other figures" not in groups
    assert sum(map(len, groups.values())) == sum("peak_torque" not in name for name in figures)
    assert rows["Hip sway"].clip == amount(figures["liveliness.pelvis_sway"]["reference"], "mm")
    assert re.fullmatch(r"within [\d.]+°", rows["Arm swing"].limit)


@pytest.mark.parametrize(
    ("value", "text"), [(1234.5, "1234"), (12.345, "12.3"), (0.0456, "0.046"), (-1e-9, "0")]
)
def test_amounts(value, text):
    assert amount(value) == text


def test_a_chart_puts_points_on_its_ticks():
    series = Series("", np.array([0.0, 1, 2, 4]), np.array([0, np.nan, 25, 50]))
    chart = line_chart("", "", [series], reach=100)
    assert chart.lines[0].path == "M0.0,100.0 50.0,75.0 100.0,50.0h0"
    assert {tick.label: tick.percent for tick in chart.x_ticks}["2"] == 50
    assert {tick.label: tick.percent for tick in chart.y_ticks}["20"] == 80


def test_histories_long_and_old():
    history = [(ROW if second else OLD_ROW) | {"seconds": second} for second in range(30_000)]
    charts = learning_charts(history)
    assert [chart.lines[0].path.count(",") for chart in charts] == [MOST_POINTS] * 4
    assert [chart.title for chart in learning_charts([OLD_ROW])] == ["Score, %"]
