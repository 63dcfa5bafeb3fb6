"""The test bed's own safety net."""

import pytest

from dua_clean.cli.main import main
from fixtures import projects
from tests.driver import run
from tests.fence.sitecustomize import VARIABLE


@pytest.mark.parametrize("mode", ["delete", "quarantine", "trash"])
def test_nothing_outside_the_fence_is_disposed_of(home, monkeypatch, mode):
    modules = projects.node(home / "outside")
    monkeypatch.setenv(VARIABLE, str(home / "inside"))
    words = ["--apply", "--yes", "--mode", mode, str(home)]
    assert "A test tried to dispose" in run(*words, expect=1).stderr
    assert main(words) == 1
    assert modules.exists()
