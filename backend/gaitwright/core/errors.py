"""Refusals that a user can act on. Each message names the cause and the remedy."""


class GaitwrightError(Exception):
    """Shown to the user as it is, without a traceback."""


class RigError(GaitwrightError):
    """A rig is missing or cannot be used."""


class ClipError(GaitwrightError):
    """A mocap file, action or style is missing or cannot be used."""


class MatchError(GaitwrightError):
    """A skeleton's bones cannot be matched to body parts."""


class MotionError(GaitwrightError):
    """A motion is broken, or does not suit the rig or the job."""


class RunError(GaitwrightError):
    """A training run cannot be made, opened or played."""


class OutputError(GaitwrightError):
    """A result cannot be written where or how it was asked for."""


class BackendError(GaitwrightError):
    """The backend cannot be started or reached, or refuses a request."""
