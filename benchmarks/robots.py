"""Import every robot in ../shared/data/robots, and put clips and styles on it.

python benchmarks/robots.py [--only PART_OF_A_NAME] [--all-clips]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gaitwright import api
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.rig import Rig
from gaitwright.core.styles import bundled_styles
from gaitwright.rigging.check import check_rig

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CLIPS = ("137_38", "07_01", "138_01", "104_41", "02_03", "16_01", "141_16")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="")
    parser.add_argument("--all-clips", action="store_true")
    arguments = parser.parse_args()
    mocap = DATA / "mocap" / "cmu"
    clips = (
        sorted(mocap.glob("*.bvh"))
        if arguments.all_clips
        else [mocap / f"{name}.bvh" for name in CLIPS]
    )
    for path in sorted((DATA / "robots").rglob("*")):
        if path.suffix in (".urdf", ".xml") and arguments.only in path.name:
            measure(path, [*bundled_styles(), *clips])


def measure(path: Path, clips: list[str | Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        command = [sys.executable, "-m", "gaitwright", "rig", "import", str(path), "-o", folder]
        subprocess.run(command, check=True, capture_output=True)
        seconds, rig = time.monotonic() - started, Rig.load(Path(folder))
    found, faults = check_rig(rig), []
    for clip in clips:
        try:
            report = api.retarget(clip, rig)[1]
            lines = [report.figures[key].line() for key in report.faults()]
        except GaitwrightError as error:
            lines = [str(error)]
        faults += [f"    {Path(clip).stem}: {'; '.join(lines)}"] if lines else []
    print(
        f"{path.name}: {seconds:.1f} s, {found['mass']:.2f} kg, {found['joints']} joints, "
        f"{sum(map(len, rig.files.values())) / 1e6:.1f} MB, stands: {found['stands']}, "
        f"{len(clips) - len(faults)} of {len(clips)} motions clean",
        *faults,
        sep="\n",
        flush=True,
    )


if __name__ == "__main__":
    main()
