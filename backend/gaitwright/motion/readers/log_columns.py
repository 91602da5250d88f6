"""Which column of a robot's log is the time, a joint's angle or the root's pose."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from gaitwright.motion.readers.log_table import Table


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NO_ANGLES = _set(
    "vel velocity velocities speed rate dq qd qvel ddq acc accel acceleration qacc tau torque "
    "torques effort force temp temperature kp kd gain err error contact action actions "
    "s sec nm rpm"
)
_WANTED = _set("cmd command commanded des desired target targets ref reference setpoint goal ctrl")
_ANGLES = _set(
    "q qpos pos position positions angle angles rad radians deg degrees ° joint joints dof j "
    "state states measured actual"
)
_TIME = _set("t time times timestamp stamp date datetime elapsed sec secs seconds ms millis")
_ROOT = _set("root base pelvis trunk torso body link imu odom pose world field state")
_PLACE = _set("p pos position trans translate translation m cm mm")
_TURN = _set("q quat quaternion orientation ori rot rotation")
_EULER = _set("rpy euler angle orientation rot rotation rad radians deg degrees °")
_SIDES = {"l": "left", "r": "right"}


@dataclass
class Columns:
    joints: dict[int, int]  # joint -> column
    time: list[int] = field(default_factory=list)  # one, or seconds and nanoseconds
    place: list[int] = field(default_factory=list)  # x, y, z
    turn: list[int] = field(default_factory=list)  # a quaternion, or roll, pitch and yaw
    order: str = ""  # of the quaternion's columns, where their labels give it
    named: bool = True  # whether the joints were found by name


def find_columns(table: Table, joint_names: Sequence[str]) -> Columns:
    if not table.labels:
        return _by_count(table, len(joint_names))
    labels = [words(label) for label in _with_names(table)]
    joints, count = _named_joints(table, labels, joint_names), len(joint_names)
    found = Columns(joints, named=bool(joints))
    rest = {at: set(label) for at, label in enumerate(labels) if at not in joints.values()}
    found.time = _time(rest)
    found.place = _axes(rest, "xyz", _ROOT | _PLACE) or _axes(rest, "012", _ROOT | _PLACE, _ROOT)
    if turn := _axes(rest, "wxyz", _ROOT | _TURN, _TURN):
        found.turn, found.order = turn, "wxyz"
    else:
        numbered = _axes(rest, "0123", _ROOT | _TURN, _TURN - {"q"})
        found.turn = numbered or _axes(rest, ("roll", "pitch", "yaw"), _ROOT | _EULER)
    if not joints:
        series = _numbered(labels, (count, count + 7))
        if not series:
            raise table.error(
                "no column is named after a joint of this rig",
                f"Choose the robot's own rig, or name the columns {', '.join(joint_names[:3])} ...",
            )
        found.joints = dict(enumerate(series[-count:]))
        if len(series) > count:  # MuJoCo's qpos
            found.place, found.turn, found.order = series[:3], series[3:7], ""
    return found


def words(label: str) -> list[str]:
    """In lower case, however they were joined."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", label).lower()
    spaced = re.sub(r"\b([qp])([wxyz])\b", r"\1 \2", spaced.replace("_", " "))
    return [_SIDES.get(word, word) for word in re.findall(r"\d+|°|[^\W\d]+", spaced)]


def _by_count(table: Table, joints: int) -> Columns:
    """With no header: perhaps the time, perhaps mjlab's root pose, and the joints."""
    extra = table.width - joints
    if extra not in (0, 1, 7, 8):
        raise table.error(
            f"it has no header, and {table.width} columns for a rig of {joints} joints",
            "Choose the robot's own rig, or add a first row with the joints' names.",
        )
    time, root = list(range(extra % 7)), list(range(extra % 7, extra))
    columns = dict(enumerate(range(extra, table.width)))
    return Columns(columns, time, root[:3], root[3:], named=False)


def _with_names(table: Table) -> list[str]:
    """ROS numbers the positions, and gives their joints' names in columns of their own."""
    numbered = {
        tuple(words(label)[-2:]): cell
        for label, cell in zip(table.labels, table.first, strict=False)
    }
    return [
        numbered.get(("name", last[1]), label)
        if len(last := words(label)[-2:]) == 2 and last[0] == "position"
        else label
        for label in table.labels
    ]


def _named_joints(table: Table, labels: list[list[str]], names: Sequence[str]) -> dict[int, int]:
    """A label has all the words of its joint. Of several, the plainest measured angle wins."""
    keys = [[word for word in words(name) if word != "joint"] for name in names]
    offers = defaultdict(list)
    for column, label in enumerate(labels):
        # The name itself, in any spelling, beats the longest name whose words the label has.
        squashed = "".join(label).removesuffix("joint")
        fits = [
            (squashed == "".join(key), len(key), "".join(key) in squashed, joint)
            for joint, key in enumerate(keys)
            if key and (squashed == "".join(key) or set(key) <= set(label))
        ]
        if fits:
            exact, _, _, joint = max(fits)
            more = set() if exact else set(label) - set(keys[joint])
            amperes = "current" in more and not more & {"pos", "position", "angle"}
            if not (more & _NO_ANGLES or amperes):
                offers[joint].append(((bool(more & _WANTED), len(more - _ANGLES)), column))
    for joint, (best, *others) in ((joint, sorted(each)) for joint, each in offers.items()):
        if others and others[0][0] == best[0]:
            first, second = table.labels[best[1]], table.labels[others[0][1]]
            raise table.error(
                f"both {first!r} and {second!r} could be the angle of {names[joint]}",
                "Rename or remove one.",
            )
    return {joint: min(each)[1] for joint, each in sorted(offers.items())}


def _numbered(labels: list[list[str]], counts: tuple[int, ...]) -> list[int]:
    """The columns of a series such as q0, q1 ..., which is as long as one of `counts`."""
    series = defaultdict(list)
    for column, label in enumerate(labels):
        stem = frozenset(word for word in label if not word.isdecimal())
        numbers = [word[:9] for word in label if word.isdecimal()]
        if numbers and stem & _ANGLES and not stem & _NO_ANGLES:
            series[stem].append((int(numbers[-1]), column))
    fitting = [stem for stem in series if len(series[stem]) in counts]
    best = min(fitting, key=lambda stem: bool(stem & _WANTED), default=None)
    return [column for _, column in sorted(series[best])] if best else []


def _time(labels: dict[int, set[str]]) -> list[int]:
    fraction = [at for at, label in labels.items() if label & {"nanosec", "nsec", "nsecs"}]
    whole = [at for at, label in labels.items() if label & {"sec", "secs"}]
    if whole and fraction:
        return [whole[0], fraction[0]]
    # "ms" alone is the time, but "latency_ms" is not.
    clocks = [
        (not label & {"t", "time", "timestamp"}, len(label - _TIME), at)
        for at, label in labels.items()
        if label & (_TIME - {"ms", "sec"}) or (label and label <= _TIME)
    ]
    return [min(clocks)[-1]] if clocks else []


def _axes(
    labels: dict[int, set[str]],
    axes: Sequence[str],
    allowed: frozenset[str],
    needed: frozenset[str] | None = None,
) -> list[int]:
    """The first columns that differ only by their axis, and have no word but those `allowed`."""
    groups: dict[frozenset[str], dict[str, int]] = defaultdict(dict)
    for column, label in labels.items():
        stem = frozenset(label - set(axes))
        if len(label - stem) == 1 and stem <= allowed and (needed is None or stem & needed):
            groups[stem].setdefault(min(label - stem), column)
    whole = (group for group in groups.values() if len(group) == len(axes))
    return next(([group[axis] for axis in axes] for group in whole), [])
