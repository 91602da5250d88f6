"""Build the Blender extension: `python build_addon.py` leaves one zip for all systems in dist/."""

import argparse
import json
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ADDON = ROOT / "blender_addon"
PACKAGE_INIT = Path("backend/gaitwright/__init__.py")

LIBRARIES = ("pyzmq==27.3.0", "msgspec==0.23.0", "platformdirs==4.16.0")
INSTALLER = "pip==26.3.1"  # for Set Up Backend; a distribution's Blender may have none
PYTHONS = ("3.11", "3.13")  # Blender up to 5.0, and from 5.1
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_11_0_arm64",),
    "macos-x64": ("macosx_11_0_x86_64",),
}


def build(folder: Path) -> Path:
    version = runpy.run_path(str(ROOT / PACKAGE_INIT))["__version__"]
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"gaitwright-{version}.zip"
    with tempfile.TemporaryDirectory() as scratch:
        wheels = [*_library_wheels(), _own_wheel(Path(scratch), version)]
        installer = _installer_wheel()
        filled_in = {
            "version": version,
            "platforms": list(PLATFORMS),
            "wheels": [f"./wheels/{wheel.name}" for wheel in wheels],
        }
        manifest = "".join(f"{key} = {json.dumps(value)}\n" for key, value in filled_in.items())
        manifest += (ADDON / "blender_manifest.toml").read_text("utf-8")
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("blender_manifest.toml", manifest)
            archive.write(ROOT / "LICENSE", "LICENSE")
            for path in sorted(ADDON.rglob("*.py")):
                archive.write(path, path.relative_to(ADDON))
            for wheel in wheels:
                archive.write(wheel, f"wheels/{wheel.name}")
            archive.write(installer, f"installer/{installer.name}")
    return target


def _library_wheels() -> list[Path]:
    """Downloaded once, and again when the lists above change."""
    cache = ROOT / "build" / "wheels"
    stamp, wanted = cache / "complete.json", json.dumps([LIBRARIES, PYTHONS, PLATFORMS])
    if not stamp.is_file() or stamp.read_text() != wanted:
        shutil.rmtree(cache, ignore_errors=True)
        for python in PYTHONS:
            for tags in PLATFORMS.values():
                target = [f"--python-version={python}", *(f"--platform={tag}" for tag in tags)]
                _pip("download", "--only-binary=:all:", f"--dest={cache}", *target, *LIBRARIES)
        stamp.write_text(wanted)
    return sorted(cache.glob("*.whl"))


def _installer_wheel() -> Path:
    wheel = ROOT / "build" / "installer" / f"{INSTALLER.replace('==', '-')}-py3-none-any.whl"
    if not wheel.is_file():
        _pip("download", "--only-binary=:all:", f"--dest={wheel.parent}", INSTALLER)
    return wheel


def _own_wheel(scratch: Path, version: str) -> Path:
    """Blender skips a wheel whose version it already has, so each build gets its own."""
    source = scratch / "source"
    for name in ("backend", "rigs", "motions", "bases"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    init = source / PACKAGE_INIT
    stamped = f"{version}.post{time.strftime('%Y%m%d%H%M%S', time.gmtime())}"
    init.write_text(init.read_text("utf-8").replace(f'"{version}"', f'"{stamped}"'), "utf-8")
    _pip("wheel", f"--wheel-dir={scratch}", str(source))
    return next(scratch.glob("*.whl"))


def _pip(command: str, *arguments: str) -> None:
    line = [sys.executable, "-m", "pip", command, "--no-deps", *arguments]
    done = subprocess.run(line, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"{done.stderr}\n`pip {command}` failed. It needs pip and the package index.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", help="the zip's folder")
    print(build(parser.parse_args().output))
