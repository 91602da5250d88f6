"""What each sub-command does. Each returns its result for `--json`, and the same in words."""

from argparse import Namespace
from typing import Any

from gaitwright.core.files import refuse_existing

Result = tuple[dict[str, Any], list[str]]


def check_output(arguments: Namespace) -> None:
    """Refuse before the work, not after it."""
    if not arguments.overwrite:
        refuse_existing(arguments.output)
