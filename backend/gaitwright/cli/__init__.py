"""The `gaitwright` command: its arguments, and how results and refusals are printed."""

import argparse
import importlib
import json
import pkgutil
import sys
import time
from collections.abc import Sequence
from typing import NoReturn

from gaitwright import __version__
from gaitwright.core.errors import GaitwrightError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv, argparse.Namespace(started=time.monotonic()))
    try:
        # Loaded only now, so that --help is instant.
        result, lines = pkgutil.resolve_name(f"gaitwright.commands.{arguments.handler}")(arguments)
    except GaitwrightError as error:
        print(f"gaitwright: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("gaitwright: interrupted.", file=sys.stderr)
        return 130
    sys.stdout.write("\n".join([json.dumps(result)] if arguments.json else lines) + "\n")
    return 0 if result.get("ok", True) else 1


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gaitwright", description="Teach a character a walk under real physics.")
    parser.add_argument("--version", action="version", version=__version__)
    top = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        if hasattr(module, "add"):
            module.add(top)
    return parser
