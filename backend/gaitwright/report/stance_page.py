"""A stance analysis as one HTML file that needs no network and no scripts."""

from dataclasses import replace

import numpy as np
import tomli_w
from PIL import Image

from gaitwright.core.arrays import Array
from gaitwright.core.rig import Rig
from gaitwright.core.stance import Candidate, StanceAnalysis, Sweep, span_in_degrees
from gaitwright.export.actors import rig_actor
from gaitwright.export.stage import Stage
from gaitwright.report.charts import MOST_POINTS, Chart, Series, line_chart
from gaitwright.report.rendering import picture_address, render
from gaitwright.rigging.drop import DROP_HEIGHT
from gaitwright.rigging.model import rig_figure

_PICTURE = (168, 260)  # pixels of one view


def stance_page(rig: Rig, analysis: StanceAnalysis) -> str:
    """Write it as UTF-8."""
    chosen, swept = analysis.chosen, analysis.chosen.upper_sweeps
    reach = 1000 * max(each.deviation for each in analysis.candidates)
    angles = {joint: angle for joint, angle in chosen.angles.items() if angle}
    return render(
        "stance.html",
        rig_name=rig.name,
        analysis=analysis,
        pictures=[picture_address(each) for each in _pictures(rig, analysis)],
        drop_height=DROP_HEIGHT * rig_figure(rig).scale,
        sequences=[sequence_chart(each, each.name, reach) for each in analysis.candidates if swept],
        upper_charts=[_joint_chart(each, reach) for each in swept],
        leg_charts=[_joint_chart(each, 0.0) for each in chosen.sweeps if each.in_leg],
        span=span_in_degrees,
        stance_table=tomli_w.dumps({"stance": angles}),
    )


def sequence_chart(candidate: Candidate, title: str, reach: float) -> Chart:
    """The paper's plot: one joint after another goes to both ends of its range, and back."""
    sweeps = candidate.upper_sweeps
    beats = np.linspace(0, 4, 4 * max((MOST_POINTS - 1) // (4 * len(sweeps)), 1), endpoint=False)

    def there_and_back(sweep: Sweep) -> Array:
        ends = [sweep.start, 0, sweep.start, len(sweep.angles) - 1, sweep.start]
        places = np.interp(beats, range(5), ends)
        return np.interp(places, range(len(sweep.angles)), sweep.deviations)

    millimetres = 1000 * np.concatenate([*map(there_and_back, sweeps), [0.0]])
    joints = 0.5 + np.arange(len(millimetres)) / len(beats)
    series = [Series(title, joints, millimetres)]
    return line_chart(f"{title}: deviation, mm", "joint number", series, reach=max(reach, 1.0))


def _joint_chart(sweep: Sweep, reach: float) -> Chart:
    degrees, held = np.degrees(sweep.angles), sweep.standing if sweep.in_leg else slice(None)
    series = [
        Series("Deviation", degrees[held], 1000 * sweep.deviations[held]),
        *[Series("Margin", degrees[held], 1000 * sweep.margins[held], "guide")] * sweep.falls,
    ]
    return line_chart(f"{sweep.joint}, mm", "degrees", series, reach=max(reach, 1.0))


def _pictures(rig: Rig, analysis: StanceAnalysis) -> list[Image.Image]:
    """Each pose from the side and from the front, all at one scale."""
    actors = []
    for each in analysis.candidates:
        pose = np.array(list(each.angles.values()))
        figure = replace(rig_figure(rig), stance=pose, stance_height=each.height)
        actors.append(rig_actor(rig, figure.standing()))
    tall = max(actor.height(np.array([0])) for actor in actors)
    views = [
        [np.asarray(Stage(actor, view, _PICTURE, tall).draw(0)) for view in ("side", "front")]
        for actor in actors
    ]
    return [Image.fromarray(np.hstack(pair)) for pair in views]
