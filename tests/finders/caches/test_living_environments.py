"""An environment that Poetry keeps for a living project is judged as that project's `.venv` would be."""

import pytest

from fixtures.build import write
from tests.finders.artifacts.installs import tool
from tests.support.driver import codes, listing, run, sweep, verdicts

pytestmark = pytest.mark.usefixtures("inline")

KIND = ("--kinds", "caches")


def test_real_poetry_environment_follows_its_project(home, child):
    manifest = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "*"\n'
    project = write(home / "code/app", {"pyproject.toml": manifest})
    tool(project, "poetry", "install")
    [environment] = (home / ".cache/pypoetry/virtualenvs").glob("*-py3*")
    assert verdicts(*KIND)[environment] == "ready"
    assert verdicts(*KIND, write(home / "other", {}))[environment] == "review"
    assert verdicts(*KIND, "-i", project)[environment] == "refused"

    at_work = child(cwd=project)
    assert codes(listing(*KIND)[environment])[0] == "in-use"
    at_work.kill()
    at_work.wait()

    [packages] = environment.glob("lib/*/site-packages")
    added = write(packages, {"mine.py": "x = 1"}) / "mine.py"
    assert verdicts(*KIND)[environment] == "review"
    added.unlink()
    assert sweep(*KIND)[environment]["outcome"] == "removed"
    assert str(environment) in run("rebuild", project).stdout
