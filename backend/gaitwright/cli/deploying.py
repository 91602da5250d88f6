"""The arguments of the sub-commands that check a run for a robot."""

from pathlib import Path
from typing import Any

from gaitwright.cli.options import add_output, command


def add(top: Any) -> None:
    for name, purpose, episodes in (
        ("stress", "find the friction, lag, gains and pushes with which a run still stands", 20),
        ("gains", "report a run's tracking, vibration and torque, and try other gains", 10),
    ):
        check = command(top, name, purpose, f"deploying.{name}")
        check.add_argument("run", type=Path, metavar="RUN")
        check.add_argument(
            "--episodes",
            type=int,
            default=episodes,
            metavar="N",
            help="for each setting (default: %(default)s)",
        )
        add_output(check, "PAGE.html", "also write it as a page", required=False)
