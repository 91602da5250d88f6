"""What the characters practise, and what for."""

from dataclasses import dataclass, field

from gaitwright.task.conditions import Conditions
from gaitwright.task.looks import Look
from gaitwright.task.references import Mix
from gaitwright.task.rewards import Group
from gaitwright.task.schedule import Schedule, steady

_LIKENESSES = {
    "pose": 1.0,
    "posture": 1.2,
    "foot_places": 0.8,
    "foot_lift": 0.6,
    "footfalls": 0.4,
    "sway": 1.8,
    "speed": 1.0,
    "turn": 1.0,
    "alive": 1.0,
}
_FAULTS = {
    "slip": -0.5,
    "thud": -10.0,
    "jerk": -0.4,
    "haste": -3.0,
    "fidget": -2.5,
    "overspeed": -4.0,
}
_FOLLOWING = Group(steady(1 / sum(_LIKENESSES.values())), _LIKENESSES | _FAULTS)
# Rougher than validation. Changes and pushes come at random moments, on average this often.
_PRACTICE = Conditions(
    slippery_bias=1.7,
    command_seconds=4.0,
    standing_share=0.25,
    push_seconds=3.0,
    push_speed=0.58,
    hard_bias=2.0,
)


@dataclass(frozen=True)
class TaskSettings:
    rewards: dict[str, Group] = field(default_factory=lambda: {"following": _FOLLOWING})
    strictness: Schedule = Schedule(0.0, 1.0, 0, 2_500_000)  # narrows the rewards' tolerances
    habit_cost: Schedule = Schedule(0.0, 0.14, 500_000, 6_000_000)  # see `Habits`
    fall_cost: float = 50.0  # in steps of full reward
    # The same for stumbling out of a move. For a clumsy beginner it would drown all other rewards.
    shirking_cost: Schedule = Schedule(8.0, 45.0, 1_500_000, 3_000_000)
    conditions: Conditions = _PRACTICE
    command_reach: Schedule = steady(1.0)  # the share of the rig's range; at 0 it only stands
    own_speed_share: float = 0.4  # of commands that are the clip's own velocity
    standing_start_share: float = 0.2  # of episodes; the others begin mid-stride
    episode_seconds: float = 0.0  # on average, until it starts again without a fall; 0 is never
    retry_share: float = 0.75  # of falls after a push, that go back to that push
    look: Look = "stride"  # what the discriminator is shown
    references: Mix | None = None  # its real samples, and where episodes begin; None is the guide

    @property
    def settled_at(self) -> int:
        """The samples from which the task stays the same."""
        weights = (group.weight for group in self.rewards.values())
        schedules = (self.strictness, self.shirking_cost, self.command_reach, *weights)
        return max(schedule.end for schedule in schedules)

    def __post_init__(self) -> None:
        if self.look == "agile" and self.references is None:
            raise ValueError("the look 'agile' needs a mix of references")
