"""Style sliders: one set for generated gaits, mocap, hand-set keys and mixes alike."""

from typing import NamedTuple

from gaitwright.core.errors import MotionError

Values = dict[str, float]  # by slider; one that is left out is at rest
MOST_CLIPS = 8  # in a mix


class Slider(NamedTuple):
    group: str
    unit: str  # "x" multiplies; "deg" and "cm" add, the latter for legs of the standard length
    least: float
    most: float
    meaning: str

    @property
    def rest(self) -> float:
        return float(self.unit == "x")


SLIDERS = {
    "attitude": Slider("", "x", 0, 2, "Everything at once: calmer below 100%, bolder above"),
    "stride": Slider("Steps", "x", 0.25, 1.75, "Length of the steps"),
    "tempo": Slider("Steps", "x", 0.5, 1.75, "Steps a minute"),
    "step_height": Slider("Steps", "x", 0.25, 3, "Lift of the swinging foot"),
    "stance_width": Slider("Steps", "cm", -10, 20, "Further room between the feet"),
    "toe_out": Slider("Steps", "deg", -25, 25, "Toes turned further outward"),
    "bounce": Slider("Body", "x", 0, 3, "Rise and fall of the hips with each step"),
    "hip_sway": Slider("Body", "x", 0, 3, "Roll and twist of the hips"),
    "shoulder_sway": Slider("Body", "x", 0, 3, "Roll and twist of the shoulders"),
    "crouch": Slider("Body", "cm", -10, 15, "Hips carried lower, or as high as the legs allow"),
    "lean": Slider("Body", "deg", -30, 30, "Trunk leaning further forward, or back"),
    "arm_swing": Slider("Arms", "x", 0, 3, "Swing of shoulders and elbows"),
    "arm_raise": Slider("Arms", "deg", -45, 90, "Arms carried further forward"),
    "arm_spread": Slider("Arms", "deg", -30, 60, "Arms held further from the sides"),
    "elbow_bend": Slider("Arms", "deg", -60, 90, "Elbows bent further"),
    "head_motion": Slider("Head", "x", 0, 3, "Nods and turns of the head"),
    "chin_up": Slider("Head", "deg", -30, 30, "Gaze raised further"),
}
AT_REST: Values = {name: slider.rest for name, slider in SLIDERS.items()}


def complete(values: Values) -> Values:
    """All sliders, after a check of those that are given."""
    for name, value in values.items():
        if name not in SLIDERS:
            raise MotionError(f"There is no slider {name!r}. Choose from {', '.join(SLIDERS)}.")
        least, most = SLIDERS[name].least, SLIDERS[name].most
        if not least <= value <= most:
            raise MotionError(f"Cannot set {name} to {value:g}. Choose from {least:g} to {most:g}.")
    return AT_REST | values


def beyond(values: Values, start: Values) -> Values:
    """The sliders that take a motion which was made with `start` on to `values`."""
    further = {}
    for name, slider in SLIDERS.items():
        # A swing that was calmed to nothing cannot be multiplied back.
        size = max(start[name], 0.5) if slider.unit == "x" else 1.0
        value = slider.rest + (values[name] - start[name]) / size
        further[name] = min(max(value, slider.least), slider.most)
    return further
