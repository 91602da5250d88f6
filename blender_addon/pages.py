"""Pages that the backend has made, shown in the user's web browser."""

import webbrowser
from pathlib import Path

from gaitwright.core.errors import OutputError
from gaitwright.core.files import write_file
from gaitwright.core.home import data_folder


def show_page(name: str, page: bytes) -> Path:
    """`name` must be safe in a path."""
    path = data_folder() / "reports" / f"{name}.html"
    write_file(path, page, overwrite=True)
    if not webbrowser.open(path.as_uri()):
        raise OutputError(f"No web browser could be started. Open {path} in one yourself.")
    return path
