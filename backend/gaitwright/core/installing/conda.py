"""A script: `conda.py TOOLS PREFIX SPEC...` makes a conda-forge environment, with no conda.

It runs in a process of its own, with py-rattler installed in the folder TOOLS.
"""

import asyncio
import importlib
import sys
from pathlib import Path


async def create(tools: str, prefix: str, *specs: str) -> None:
    sys.path.insert(0, tools)
    rattler = importlib.import_module("rattler")
    cache = Path(tools, "cache")
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache / "packages", execute_link_scripts=False, show_progress=False
    )


if __name__ == "__main__":
    asyncio.run(create(*sys.argv[1:]))
