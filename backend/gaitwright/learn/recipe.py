"""All training settings. The defaults are our own recipe; presets are values of `Recipe`."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from gaitwright.core.requests import Purpose
from gaitwright.task.controller import Design
from gaitwright.task.networks import Widths
from gaitwright.task.schedule import Schedule
from gaitwright.task.settings import TaskSettings

# The bounds hold for recipe files.
Count = Annotated[int, Meta(ge=1, le=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]


@dataclass(frozen=True)
class PpoSettings:
    simulations: Annotated[int, Meta(ge=2, le=65536)] = 2048
    gpu_simulations: Annotated[int, Meta(ge=2, le=65536)] = 8192  # instead, on a GPU
    steps: Count = 12  # collected from each simulation between updates
    epochs: Count = 2
    minibatches: Count = 8
    critic_hidden: Widths = (128, 64, 64)
    discount: Share = 0.975
    trace_decay: Share = 0.7  # lambda of generalised advantage estimation
    clip: Share = 0.3
    actor_rate: Share = 1e-3
    critic_rate: Share = 3e-3
    target_kl: Share = 0.1  # the actor's rate follows it; at 0 the rate is fixed
    entropy: Share = 0.01
    patience: Schedule = Schedule(1.0, 0.25, 2_500_000, 6_000_000)  # scales those last three
    # The share of its weights that the controller keeps each iteration; the rest is the actor's.
    averaging: Schedule = Schedule(0.3, 0.9, 500_000, 2_500_000)
    muon: bool = True  # for the hidden layers, instead of Adam
    symmetric: bool = True  # tie left to right, with the guided view on a rig that allows it


@dataclass(frozen=True)
class StyleSettings:
    weight: Share = 0.15  # the style reward's share of the whole reward
    loss: Literal["least_squares", "cross_entropy"] = "least_squares"
    gradient_penalty: Annotated[float, Meta(ge=0)] = 5.0
    hidden: Widths = (128, 64)
    rate: Share = 5e-4
    batch: Annotated[int, Meta(ge=1, le=65536)] = 512  # of each kind, learned and reference
    policy_updates: Count = 16  # for each of its own
    replay: Annotated[int, Meta(ge=0, le=2_000_000)] = (
        0  # earlier steps that it keeps learning from
    )


@dataclass(frozen=True)
class AutoencoderSettings:
    reach: Count = 10  # frames back and ahead
    layers: Count = 6  # of the encoder, and of the decoder
    width: Annotated[int, Meta(ge=4, le=512, multiple_of=4)] = 32  # of the code
    updates: Annotated[int, Meta(ge=1, le=100_000)] = 300
    batch: Count = 16
    rate: Share = 2e-3


@dataclass(frozen=True)
class Recipe:
    minutes: Annotated[float, Meta(gt=0, le=7 * 24 * 60)] = 5.0  # at most
    base: bool = True  # start from the rig's base policy, if it has one that fits
    resume_at: int = 4_500_000  # the samples at which schedules go on from a base or a run
    coach: bool = True  # adjust the guide until the walk is as lively as the clip
    stop_when_finished: bool = True
    purpose: Purpose = "robot"  # chooses the check that ends it; see `intent`
    moves: tuple[
        str, ...
    ] = ()  # the names of clips that are one-off moves, whatever they look like
    step: Annotated[float, Meta(ge=0, le=1)] = (
        0.0  # metres, onto which it also learns its first jump
    )
    controller: Design = field(default_factory=Design)
    task: TaskSettings = field(default_factory=TaskSettings)
    ppo: PpoSettings = field(default_factory=PpoSettings)
    style: StyleSettings = field(default_factory=StyleSettings)
    autoencoder: AutoencoderSettings | None = None  # its code of the reference goes to the critic

    def __post_init__(self) -> None:
        if self.autoencoder and not self.task.references:
            raise ValueError("the autoencoder needs a mix of references")
