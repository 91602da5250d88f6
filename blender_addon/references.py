"""The steps that put a reference on a rig: from a style, a file or an armature, or by an edit."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gaitwright.core import requests
from gaitwright.core.clip import Clip
from gaitwright.core.errors import ClipError, MatchError
from gaitwright.core.files import BUNDLED_STYLES
from gaitwright.core.handover import LOG_SUFFIXES, read_log
from gaitwright.core.matching import propose
from gaitwright.core.mocap_files import MOCAP_SUFFIXES, gather_files
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.requests.handover import ReadJointLog

from . import bone_map, errands, recipes
from .character import FORMAT_VERSION, character_of
from .controls import follow_action
from .handles import Handle
from .keying import frame_rate, key_motion
from .link import ask
from .playback import frame_span, uncover
from .recipes import Recipe
from .sampling import remember_contacts, sample_clip, sample_motion
from .tasks import Steps

MAX_PROBLEMS = 500  # listed; the figures count them all


@dataclass(frozen=True)
class Animated:
    armature: Handle
    action: Handle | None


Source = Path | Animated
Edit = Callable[[requests.Files, Motion], requests.MotionRequest]

# The last imported file, so that correcting its bone map does not import it again.
_imported: dict[tuple[Path, int], Clip] = {}


def style_path(name: str) -> Path:
    return BUNDLED_STYLES / f"{name}.toml"


def retarget(rig: Handle, scene: Handle, source: Source, ease: bool) -> Steps[Any]:
    if style := _style(source):
        request = requests.Restyle(character_of(rig.get()).rig.files, [style], {})
        reviewed = yield from ask(request, "Making the motion")
        return (yield from key_recipe(rig, scene, reviewed, Recipe([style]), style.name))
    name, reviewed = yield from _retargeted(rig, scene, source, ease)
    return (yield from _key(rig, scene, reviewed, name))


def ingredient(rig: Handle, scene: Handle, source: Source) -> Steps[requests.Ingredient]:
    if style := _style(source):
        return style
    name, reviewed = yield from _retargeted(rig, scene, source, ease=False)
    return requests.Ingredient(name, False, reviewed.motion.to_bytes())


def key_recipe(
    rig: Handle, scene: Handle, reviewed: requests.Reviewed, recipe: Recipe, name: str
) -> Steps[Any]:
    action = Handle((yield from _key(rig, scene, reviewed, name)))
    action.get().gaitwright.sliders.note = reviewed.note
    yield from recipes.write(action, recipe, reviewed.motion)
    return action.get()


def match_bones(scene: Handle, source: Source, preset: dict[str, str] | None = None) -> Steps[None]:
    clip = yield from _gather(source, scene)
    if isinstance(clip, requests.SampledClip):
        survey = requests.Survey(clip.clip.skeleton.names, propose(clip.clip))
    else:
        survey = yield from ask(requests.SurveyClip(clip), "Matching bones")
    settings = scene.get().gaitwright
    bone_map.show(settings, survey)
    if preset is not None:
        if unknown := sorted(set(preset.values()) - {"", *survey.names}):
            raise MatchError(
                f"This skeleton has no bone {unknown[0]!r}. Load a preset that was made for it."
            )
        bone_map.choose(settings, preset)
        settings.bones_confirmed = True
    elif survey.bone_map.problem and not bone_map.corrections(settings).bones:
        raise MatchError(survey.bone_map.problem)


def edit(rig: Handle, scene: Handle, action: Handle, request: Edit, suffix: str) -> Steps[Any]:
    reviewed = yield from _review(rig, scene, action, request)
    return (yield from _key(rig, scene, reviewed, f"{action.get().name} {suffix}"))


def check(rig: Handle, scene: Handle, action: Handle) -> Steps[Any]:
    reviewed = yield from _review(rig, scene, action, requests.Review)
    first, _ = frame_span(rig.get(), scene.get(), action.get())
    _keep_review(action.get(), scene.get(), reviewed, first)
    return action.get()


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ClipError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _style(source: Source) -> requests.Ingredient | None:
    if isinstance(source, Path) and source.suffix.lower() == ".toml":
        return requests.Ingredient(source.stem, True, read_file(source))
    return None


def _retargeted(
    rig: Handle, scene: Handle, source: Source, ease: bool
) -> Steps[tuple[str, requests.Reviewed]]:
    files = character_of(rig.get()).rig.files
    if isinstance(source, Path) and source.suffix.lower() == ".npz":
        motion = Motion.from_bytes(read_file(source), str(source))
        return source.stem, (yield from ask(requests.Review(files, motion), "Making the motion"))
    if isinstance(source, Path) and source.suffix.lower() in LOG_SUFFIXES:
        request = ReadJointLog(files, source.name, read_log(source))
        return source.stem, (yield from ask(request, "Reading the log"))
    clip = yield from _gather(source, scene)
    name = clip.clip.name if isinstance(clip, requests.SampledClip) else Path(clip.name).stem
    corrections = bone_map.corrections(scene.get().gaitwright)
    made = yield from ask(requests.Retarget(files, clip, corrections, ease), "Retargeting")
    bone_map.show(scene.get().gaitwright, made.survey)
    if made.reviewed is None:
        raise MatchError(made.problem)
    return name, made.reviewed


def _gather(source: Source, scene: Handle) -> Steps[requests.FileClip | requests.SampledClip]:
    if isinstance(source, Animated):
        return requests.SampledClip((yield from sample_clip(source.armature, scene, source.action)))
    if not source.is_file():
        raise ClipError(f"There is no file {source}. Check the path.")
    if source.suffix.lower() in (*MOCAP_SUFFIXES, ".asf"):
        return requests.FileClip(source.name, gather_files(source))
    if source.suffix.lower() in (".npz", *LOG_SUFFIXES):
        raise ClipError(
            f"{source.name} is a motion of the rig itself, and needs no bone map. Press Retarget."
        )
    if source.suffix.lower() not in errands.IMPORT_SUFFIXES:
        known = ", ".join((*MOCAP_SUFFIXES, *errands.IMPORT_SUFFIXES, *LOG_SUFFIXES))
        raise ClipError(f"{source.name} is not a motion capture file. Choose one of {known}.")
    version = (source, source.stat().st_mtime_ns)
    if version not in _imported:
        _imported.clear()
        _imported[version] = yield from errands.import_clip(source)
    return requests.SampledClip(_imported[version])


def _review(rig: Handle, scene: Handle, action: Handle, request: Edit) -> Steps[requests.Reviewed]:
    motion = yield from sample_motion(rig, scene, action)
    return (yield from ask(request(character_of(rig.get()).rig.files, motion), "Working"))


def _key(rig: Handle, scene: Handle, reviewed: requests.Reviewed, name: str) -> Steps[Any]:
    action = yield from key_motion(rig, scene, reviewed.motion, name, whole_frames=False)
    uncover(rig.get())
    follow_action(rig.get())
    remember_contacts(action, reviewed.motion, reviewed.foot_heights)
    _keep_review(action, scene.get(), reviewed, action.frame_range[0])
    return action


def _keep_review(action: Any, scene: Any, reviewed: requests.Reviewed, first: float) -> None:
    kept = action.gaitwright
    kept.format_version, kept.clean = FORMAT_VERSION, reviewed.clean
    kept.lines.clear()
    for line in reviewed.lines:
        kept.lines.add().name = line
    kept.problems.clear()
    kept.problem_index = -1
    for problem in reviewed.problems[:MAX_PROBLEMS]:
        row = kept.problems.add()
        row.name, row.frame = problem.text, first + problem.frame * frame_rate(scene) / FPS
