"""This user's Gaitwright folders. Setting GAITWRIGHT_HOME puts them all in one place."""

import hashlib
import os
from pathlib import Path

import platformdirs

HOME_VARIABLE = "GAITWRIGHT_HOME"


def config_folder() -> Path:
    """Holds the keys, and which environment is the backend."""
    default = platformdirs.user_config_path("gaitwright", appauthor=False)
    return Path(os.environ.get(HOME_VARIABLE) or default).absolute()


def data_folder() -> Path:
    """Holds the runs and the backend's log."""
    default = platformdirs.user_data_path("gaitwright", appauthor=False)
    return Path(os.environ.get(HOME_VARIABLE) or default).absolute()


def runs_root() -> Path:
    """Holds a folder of runs for each client."""
    return data_folder() / "runs"


def runs_folder(owner: str) -> Path:
    return runs_root() / hashlib.sha256(owner.encode()).hexdigest()[:16]


def environments_root() -> Path:
    """Holds the Python environments that the add-on has set up."""
    return data_folder() / "backend"
