"""A package goes unsaved only if an index that `rebuild` knows has it."""

import shutil
import sys
from pathlib import Path

import pytest

from fixtures.build import repository
from tests.support.driver import sweep
from tests.tools.python_packages import PYTHON, Index, salvaged, site_packages, tool, wheel

HOME_PAGE = "Home-page: https://example.org\n"
NAMES = ("left", "plain", "right", "secret")


def saved_packages(project):
    assert sweep(project)[project / ".venv"]["outcome"] == "removed"
    return sorted(Path(name).parent.name for name in salvaged(project) if name.endswith("data.bin"))


def installed(home, monkeypatch, installer, about=HOME_PAGE):
    """The project names all of them, and only the command line names the index that has `secret`."""
    index = Index(home.parent / "index")
    index.add("left", about=HOME_PAGE), index.add("right", about=HOME_PAGE), index.add("plain")
    index.add("secret", "0.1"), index.add("secret", part="once", about=about)
    files = {".gitignore": ".venv", "requirements.txt": "\n".join(NAMES) + "==1.0"}
    project = repository(home / "code/app", files)
    tool(project, PYTHON, "-m", "venv", "--without-pip", ".venv")
    with index.serving():
        monkeypatch.setenv("PIP_INDEX_URL", index.url())
        monkeypatch.setenv("UV_DEFAULT_INDEX", index.url())
        words = ("install", "-r", "requirements.txt", "--extra-index-url", index.url("once"))
        if installer == "uv":
            tool(project, "uv", "pip", *words)
        else:
            options = ("--trusted-host", "127.0.0.1", "--no-compile", "--disable-pip-version-check")
            tool(project, sys.executable, "-m", "pip", "--python", ".venv", *words, *options)
    return project


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_cache_shows_what_came_from_an_index_that_only_the_command_line_named(home, monkeypatch, installer):
    assert saved_packages(installed(home, monkeypatch, installer)) == ["secret"]


@pytest.mark.parametrize("about", ["", f"{HOME_PAGE}Classifier: Private :: Do Not Upload\n"])
def test_with_no_trace_only_what_looks_public_goes_whatever_the_project_names(home, monkeypatch, about):
    project = installed(home, monkeypatch, "uv", about)
    shutil.rmtree(home / ".cache/uv")
    assert saved_packages(project) == ["plain", "secret"]


def test_patched_build_of_a_public_version_is_saved_by_the_wheel_in_pips_cache(home, monkeypatch):
    project = installed(home, monkeypatch, "pip")
    patch = {
        "left/__init__.py": b"patched",
        "left/data.bin": (site_packages(project / ".venv") / "left/data.bin").read_bytes(),
    }
    links = wheel(home.parent / "once", "left", files=patch, about=HOME_PAGE).parent
    words = ("install", "--force-reinstall", "--no-index", "--no-compile", "-f", links, "left")
    tool(project, sys.executable, "-m", "pip", "--python", ".venv", *words)
    shutil.rmtree(links)
    saved = sweep(project)[project / ".venv"]["saved"]
    in_packages = {name.rpartition("site-packages/")[2]: data for name, data in salvaged(project).items()}
    assert in_packages["left/__init__.py"] == b"patched" and "left/data.bin" not in in_packages
    assert not any("secret" in name for name in saved["changed"])
