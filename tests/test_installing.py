"""The set-up's choices for each system. blender/day_install.py runs the set-up itself."""

import sys

import pytest

from gaitwright.core import launch
from gaitwright.core.errors import BackendError
from gaitwright.core.installing import pip_output
from gaitwright.core.installing.systems import System, torch_for_driver
from gaitwright.core.remote import is_this_computer

LINUX, WINDOWS = System("Linux", "x86_64", ""), System("Windows", "AMD64", "")
MAC = System("Darwin", "arm64", "15.1")


@pytest.mark.parametrize(
    ("system", "torch", "page"),
    [
        (LINUX, "cpu", "cpu"),
        (LINUX, "cuda", None),
        (WINDOWS, "cpu", None),
        (WINDOWS, "cuda", "cu130"),
        (MAC, "cpu", None),
    ],
)
def test_torchs_own_page_is_added_only_where_the_index_has_the_other_build(system, torch, page):
    system.check(torch)
    options = system.torch_options(torch, "global.timeout='60'\n")
    assert [option.split("/")[-3] for option in options] == ([page] if page else [])
    assert system.torch_options(torch, "global.index-url='file:///mirror'\n") == []
    assert system.needs_conda == (system is WINDOWS)


@pytest.mark.parametrize(
    ("system", "torch", "words"),
    [
        (System("Darwin", "x86_64", "15.1"), "auto", "Apple silicon"),
        (System("Darwin", "arm64", "13.6"), "auto", "macOS 14"),
        (System("Windows", "ARM64", ""), "auto", "another computer"),
        (MAC, "cuda", "no CUDA"),
        (LINUX, "rocm", "no torch build"),
    ],
)
def test_a_system_without_the_libraries_is_refused_at_once(system, torch, words):
    with pytest.raises(BackendError, match=words):
        system.check(torch)


def test_cuda_needs_a_recent_driver():
    said = ["580.65.06\n", "470.1\n591.44\n", "535.183.01\n", "No devices were found\n"]
    assert list(map(torch_for_driver, said)) == ["cuda", "cuda", "cpu", "cpu"]


def test_progress_follows_pip(tmp_path):
    (tmp_path / "Lib" / "site-packages" / "scipy-1.17.1.dist-info").mkdir(parents=True)
    output, states = "", []
    for more in (
        "Collecting torch==2.13.0\n  Downloading torch-2.13.0-py3-none-any.whl.metadata (3 kB)\n",
        "Downloading torch-2.13.0-py3-none-any.whl (209 MB)\nProgress 52428800 of 209715200\n",
        "Installing collected packages: scipy, torch\n",
    ):
        output += more
        states.append(pip_output.progress(output, tmp_path))
    texts, fractions = zip(*states, strict=True)
    assert texts == ("Finding the libraries", "torch: 50 of 200 MB", "Installing 1 of 2")
    assert 0 < fractions[0] < fractions[1] < fractions[2] < 1


def test_no_network_is_not_mistaken_for_a_missing_package():
    output = (
        "WARNING: Retrying (Retry(total=0, connect=None)) after connection broken\n"
        "ERROR: No matching distribution found for daqp>=0.7\n"
    )
    assert "Check the network" in pip_output.cause(output)
    assert pip_output.cause("Traceback\nImportError: no DLL\n") == "ImportError: no DLL."


def test_builds_differ_from_each_other_but_not_from_their_checkout():
    assert launch.same_version("0.3.0", "0.3.0.post1")
    assert not launch.same_version("0.3.0.post2", "0.3.0.post1")
    assert not launch.same_version("0.2.0", "0.3.0.post1")


def test_a_backend_whose_python_is_gone_counts_as_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("GAITWRIGHT_HOME", str(tmp_path))
    launch.register_backend(sys.executable, "0.3.0.post1")
    assert launch.find_backend() == [sys.executable, "-m", "gaitwright"]
    launch.register_backend(str(tmp_path / "python"), "0.3.0.post1")
    assert launch.registered() is None


def test_only_loopback_is_exempt_from_blenders_offline_mode():
    assert is_this_computer("127.0.0.1") and is_this_computer("localhost")
    assert not is_this_computer("127.0.0.1.example") and not is_this_computer("studio-server")
