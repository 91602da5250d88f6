"""The report's filmstrips, as addresses that hold the picture itself."""

from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.export.pictures import filmstrip
from gaitwright.report.rendering import picture_address
from gaitwright.report.trial import Trial

_HEIGHT = 200
_STILLS = 8
_SHOVE_SECONDS = 1.6


def gait_film(rig: Rig, trial: Trial) -> str:
    """One stride under the clip's; or, if it falls, all the way from standing to the fall."""
    learned = trial.calm.motion[trial.shown]
    seconds = _to_last_frame(learned) if trial.calm.fell else trial.cycle / FPS
    rows = {"Your clip": trial.clip, "Learned under physics": learned}
    return _film(rig, rows, seconds, "three-quarter")


def shove_film(rig: Rig, trial: Trial) -> str:
    """The shove from the side, seen from the front. The character must have lasted until then."""
    episode = trial.shoved["from the side"]
    after = episode.motion[trial.shove_frame :]
    seconds = _to_last_frame(after) if episode.fell else _SHOVE_SECONDS
    return _film(rig, {"Shoved from the side": after}, seconds, "front")


def _to_last_frame(motion: Motion) -> float:
    """A filmstrip's last still comes one gap before the end of its span."""
    return motion.seconds * _STILLS / (_STILLS - 1)


def _film(rig: Rig, rows: dict[str, Motion], seconds: float, view: str) -> str:
    picture = filmstrip(rig, rows, seconds=seconds, columns=_STILLS, view=view, height=_HEIGHT)
    return picture_address(picture)
