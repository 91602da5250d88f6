"""Notice a training that has gone wrong, put it right, and say so in plain words."""

from collections import deque
from statistics import fmean

from gaitwright.core.errors import RunError
from gaitwright.learn.learner import Learner, Lesson

_WINDOW = 20  # iterations over which a trouble must last
_IDLE_PACE = 0.25
_STEADY_FALLS = 0.2  # a second: one that falls more often has other worries than getting along
_NO_STYLE = 0.02
_BLOW_UPS = 0.002  # of the steps
_MOST_HALVINGS = 3

IDLE = (
    "It stood still instead of walking, so it was made to try bolder moves. If it still stands, "
    "the clip may be too hard for this rig: try a calmer one."
)
SATURATED = (
    "Its walk was so unlike the clip that it got no hint of how to come closer, so the judge of "
    "style was made more lenient."
)
EXPLODED = "The simulation blew up, so it went on with finer and slower physics."


class Watch:
    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._lessons: deque[Lesson] = deque(maxlen=_WINDOW)
        self.notes: list[str] = []

    def consider(self, lesson: Lesson) -> None:
        learner, lessons = self._learner, self._lessons
        if lesson.exploded > _BLOW_UPS:
            if learner.halvings == _MOST_HALVINGS:
                raise RunError(
                    "The simulation blows up even with the finest physics. The rig may have a very "
                    "light body or very stiff motors: look it over with `gaitwright rig check`."
                )
            learner.halvings += 1
            self._note(EXPLODED)
        lessons.append(lesson)
        if len(lessons) < _WINDOW:
            return
        steady = fmean(each.falls_per_second for each in lessons) < _STEADY_FALLS
        if steady and max(each.pace for each in lessons) < _IDLE_PACE:
            learner.ppo.embolden()
            self._note(IDLE)
        elif learner.recipe.style.weight and max(each.style_reward for each in lessons) < _NO_STYLE:
            learner.discriminator.relent()
            self._note(SATURATED)

    def _note(self, note: str) -> None:
        self._lessons.clear()  # the remedy gets a whole window to work
        if note not in self.notes:
            self.notes.append(note)
