"""What each system needs, and where its build of torch comes from."""

import platform
import re
from dataclasses import dataclass, field

from gaitwright.core.errors import BackendError

TORCH_BUILDS = ("auto", "cpu", "cuda")
# Free space while installing, when the downloads lie beside what they unpack to.
GIGABYTES = {"cpu": 3, "cuda": 11}

_TORCH_PAGE = "https://download.pytorch.org/whl/{}/torch/"
_CUDA, _OLDEST_DRIVER = "cu130", 580
_OWN_SOURCE = re.compile(r"^(global|install|:env:)\.(index-url|no-index|find-links)=", re.MULTILINE)


@dataclass(frozen=True)
class System:
    name: str = field(default_factory=platform.system)
    processor: str = field(default_factory=platform.machine)
    macos: str = field(default_factory=lambda: platform.mac_ver()[0])

    @property
    def needs_conda(self) -> bool:
        """Pinocchio has no wheel for Windows."""
        return self.name == "Windows"

    def check(self, torch: str) -> None:
        """Refuse at once where the libraries have no build."""
        if torch not in TORCH_BUILDS:
            raise BackendError(f"There is no torch build {torch!r}. Use {', '.join(TORCH_BUILDS)}.")
        instead = "Run the backend on another computer, and give its address in the preferences."
        if self.name == "Darwin":
            # A program built for an old macOS is told 10.16 on every later one.
            if self.processor != "arm64" or 11 <= int(self.macos.partition(".")[0]) < 14:
                raise BackendError(
                    f"On a Mac, torch needs Apple silicon, Blender's build for it, and macOS 14 "
                    f"or newer. {instead}"
                )
            if torch == "cuda":
                raise BackendError("A Mac has no CUDA. Choose the build for the processor.")
        elif self.name == "Windows" and self.processor != "AMD64":
            raise BackendError(f"MuJoCo has no build for Windows on {self.processor}. {instead}")

    def torch_options(self, torch: str, pip_config: str) -> list[str]:
        """pip prefers a build such as 2.13.0+cpu, wherever it sees one, to the index's 2.13.0."""
        usual = "cuda" if self.name == "Linux" else "cpu"
        if torch == usual or _OWN_SOURCE.search(pip_config):
            return []
        return [f"--find-links={_TORCH_PAGE.format(_CUDA if torch == 'cuda' else 'cpu')}"]


def torch_for_driver(versions: str) -> str:
    """From what nvidia-smi says: a driver version for each card."""
    majors = re.findall(r"^(\d+)\.\d+", versions, re.MULTILINE)
    return "cuda" if any(int(major) >= _OLDEST_DRIVER for major in majors) else "cpu"
