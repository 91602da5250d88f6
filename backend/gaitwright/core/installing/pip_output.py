"""What pip has printed so far, as progress or as the cause of a failure."""

import re
from pathlib import Path

_USUAL_PACKAGES = 45
_FETCHING_SHARE = 0.55
_CAUSES = {
    r"No space left|not enough space": "The disk is full. Free some space.",
    r"CERTIFICATE_VERIFY_FAILED": "The package index's certificate is not trusted. "
    "Set `cert` in pip's configuration.",
    r"Retrying \(Retry\(total=0|timed out|IncompleteRead|incomplete-download|ProxyError": (
        "The package index cannot be reached. Check the network, and any proxy."
    ),
    r"No matching distribution found for (\S+)": "No build of {} was found for this computer. "
    "Check pip's configuration, if you have one.",
}


def progress(output: str, environment: Path) -> tuple[str, float]:
    if names := re.search(r"^Installing collected packages: (.*)", output, re.MULTILINE):
        total = names[1].count(",") + 1
        done = min(total, len(list(_site_packages(environment).glob("*.dist-info"))))
        return f"Installing {done} of {total}", _FETCHING_SHARE + 0.4 * done / total
    found = len(re.findall(r"^(?:Collecting|Processing) ", output, re.MULTILINE))
    files = re.findall(r"^ *(?:Downloading|Using cached) (?:\S*/)?(\w+)-\S+\.whl ", output, re.M)
    # pip first reads what each package needs, and then fetches them all.
    fraction = _FETCHING_SHARE * min(1.0, (found + len(files)) / (2 * _USUAL_PACKAGES))
    if files and (part := re.search(r"Progress (\d+) of (\d+)\s*\Z", output[-80:])):
        return f"{files[-1]}: {int(part[1]) >> 20} of {int(part[2]) >> 20} MB", fraction
    return "Downloading" if files else "Finding the libraries", fraction


def cause(output: str) -> str:
    """In plain words where it is a usual one; otherwise the program's own last error."""
    for pattern, words in _CAUSES.items():
        if found := re.search(pattern, output):
            return words.format(*found.groups())
    lines = output.strip().splitlines() or ["It ended without a word"]
    errors = [line for line in lines if line.startswith("ERROR: ")]
    return (errors or lines[-1:])[0].removeprefix("ERROR: ").strip()[:300].rstrip(".") + "."


def _site_packages(environment: Path) -> Path:
    return next(environment.glob("lib/python3*/site-packages"), environment / "Lib/site-packages")
