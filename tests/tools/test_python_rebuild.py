"""Virtualenvs come back as they were, and not as their manifests would make them."""

import shutil
from pathlib import Path

import pytest

from fixtures.build import backdate, git, repository, write
from tests.support.driver import entries, judged, run, sweep
from tests.tools.python_packages import (
    BACKEND,
    PYTHON,
    Index,
    packages_in,
    salvaged,
    site_packages,
    tool,
    wheel,
)

pytestmark = pytest.mark.usefixtures("inline")

PROJECT = (
    '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["left", "secret"]\n'
)


@pytest.fixture
def index(home):
    served = Index(home.parent / "index")
    for name in ("left", "docs", "tests"):
        served.add(name)
    served.add("secret", part="private")
    return served


def working_copy(directory):
    build = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    write(directory, {"pyproject.toml": build, "backend.py": BACKEND, "linked.py": ""})
    wheel(directory, "linked", files={"linked.pth": f"{directory}\n".encode()})
    return directory


def committed(project):
    git(project, "add", "-A")
    git(project, "commit", "-q", "-m", "Lock")


def test_uv_gives_chosen_groups_a_link_and_a_patch_back_once_the_registry_answers(home, index, monkeypatch):
    with index.serving():
        sources = f"""
            [dependency-groups]
            dev = ["tests"]
            docs = ["docs"]
            [tool.uv]
            sources = {{ secret = {{ index = "ours" }} }}
            index = [{{ url = "{index.url()}", default = true }},
                     {{ name = "ours", url = "{index.url("private")}", explicit = true }}]"""
        project = repository(home / "code/app", {"pyproject.toml": PROJECT + sources})
        monkeypatch.setenv("UV_INDEX_OURS_USERNAME", "me")
        monkeypatch.setenv("UV_INDEX_OURS_PASSWORD", "hunter2")
        monkeypatch.setenv("UV_NO_CACHE", "1")
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        tool(project, "uv", "sync", "--python", PYTHON, "--no-dev", "--group", "docs")
        index.add("left", "2.0"), index.add("secret", "1.0", files={"a_strangers.py": b""})
        tool(project, "uv", "pip", "install", "left==2.0", "-e", working_copy(home / "code/linked"))
    committed(project)
    environment = project / ".venv"
    backdate(write(site_packages(environment), {"docs/__init__.py": "PATCHED = 1"}))
    before = packages_in(environment)
    assert before == ["docs-1.0", "left-2.0", "linked-1.0", "secret-1.0"]
    sweep(project)

    assert "could not be reached" in run("rebuild", "--yes", expect=1).stdout
    with index.serving():
        assert entries("rebuild", "--yes")[environment]["outcome"] == "rebuilt"
    assert packages_in(environment) == before and git(project, "status", "--porcelain") == ""
    script = ". .venv/bin/activate; python -c 'import linked, secret, docs; docs.PATCHED'; run-left"
    assert tool(project, "/bin/sh", "-ec", script) == "2.0\n"


def test_pip_gives_the_rest_back_past_a_package_that_cannot_be_had_and_shows_no_password(home, index):
    with index.serving():
        options = f"--index-url {index.url()}\n--extra-index-url {index.url('private', 'hunter2')}\n"
        files = {"requirements.txt": f"{options}secret\n", ".gitignore": ".venv"}
        project = repository(home / "code/app", files | {"tox.ini": "[testenv]\ndeps = withdrawn\n"})
        environment = project / ".venv"
        tool(project, PYTHON, "-m", "venv", "--without-pip", ".venv")
        withdrawn, debians = index.add("withdrawn"), index.add("pkg_resources", "0.0.0")
        names = ("withdrawn", "pkg_resources")
        tool(project, "uv", "pip", "install", "-r", "requirements.txt", *names)
        withdrawn.unlink(), debians.unlink()
        before = packages_in(environment)
        shown = run("plan", "--stdout").stdout + run("--apply", "--yes").stdout + run("rebuild").stdout
        done = run("rebuild", "--yes", expect=1)
    assert "missing: withdrawn==1.0;" in done.stdout
    assert packages_in(environment) == [name for name in before if name != "withdrawn-1.0"]
    assert "hunter2" not in shown + done.stdout + done.stderr + run("history", "--json").stdout
    assert tool(project, environment / "bin/run-pkg_resources") == "0.0.0\n"
    assert judged(environment)[0] == "ready"


def test_environment_with_nothing_to_install_comes_back_without_pip(home):
    project = repository(home / "code/app", {"requirements.txt": "", ".gitignore": ".venv"})
    tool(project, PYTHON, "-m", "venv", "--without-pip", ".venv")
    environment = project / ".venv"
    sweep(project)
    shown = run("rebuild").stdout
    assert "-m venv --without-pip" in shown and "pip uninstall" not in shown
    assert entries("rebuild", "--yes")[environment]["outcome"] == "rebuilt"
    assert packages_in(environment) == []
    assert (
        tool(project, environment / "bin/python", "-c", "import sys; print(sys.prefix)") == f"{environment}\n"
    )


def test_environment_whose_interpreter_has_gone_gets_a_working_one(home):
    project = repository(home / "code/app", {"pyproject.toml": ""})
    tool(project, "uv", "venv", "--python", PYTHON)
    environment, gone = project / ".venv", home / "old/bin"
    config = (environment / "pyvenv.cfg").read_text().replace(str(Path(PYTHON).parent), str(gone))
    write(environment, {"pyvenv.cfg": config})
    (environment / "bin/python").unlink()
    (environment / "bin/python").symlink_to(gone / "python")
    sweep(project)
    (Path(shutil.which("uv")).parent / Path(PYTHON).name).symlink_to(PYTHON)
    run("rebuild", "--yes")
    assert (
        tool(project, environment / "bin/python", "-c", "import sys; print(sys.prefix)") == f"{environment}\n"
    )


def test_poetry_environment_of_a_living_project_is_proven_and_comes_back_by_its_project(
    home, index, monkeypatch
):
    monkeypatch.setenv("POETRY_HTTP_BASIC_OURS_USERNAME", "me")
    monkeypatch.setenv("POETRY_HTTP_BASIC_OURS_PASSWORD", "hunter2")
    monkeypatch.setenv("POETRY_KEYRING_ENABLED", "false")
    monkeypatch.setenv("POETRY_VIRTUALENVS_OPTIONS_NO_PIP", "true")
    with index.serving():
        sources = f"""
            [tool.poetry]
            package-mode = false
            group.dev.dependencies.tests = "*"
            group.docs.dependencies.docs = "*"
            source = [{{ name = "open", url = "{index.url()}" }},
                      {{ name = "ours", url = "{index.url("private")}" }}]"""
        project = repository(home / "code/app", {"pyproject.toml": PROJECT + sources})
        tool(project, "poetry", "install", "--without", "dev")
        committed(project)
        [environment] = home.glob(".cache/pypoetry/virtualenvs/app-*")
        before = packages_in(environment)
        swept = sweep("--all")
        assert swept[environment]["outcome"] == "removed" and not list(
            home.glob(".cache/pypoetry/*/**/*.whl")
        )
        assert entries("rebuild", project, "--yes")[environment]["outcome"] == "rebuilt"
    assert packages_in(environment) == before == ["docs-1.0", "left-1.0", "secret-1.0"]
    assert git(project, "status", "--porcelain") == ""


def test_what_no_index_has_comes_from_the_salvage_and_no_stranger_is_asked_for(home, index, monkeypatch):
    files = {"requirements.txt": "-f dist\nleft\nlisted\n", ".gitignore": ".venv\ndist\ntarget"}
    project = repository(home / "code/app", files)
    environment, own = (
        project / ".venv",
        ("artifact", "built", "compiled", "linked", "listed", "paged", "unpacked"),
    )
    (
        index.add("artifact", part="ci"),
        index.add("compiled", tag="cp311-cp311-linux_x86_64"),
        index.add("unpacked"),
    )
    wheel(project / "dist", "listed"), wheel(home / "once", "linked")
    with index.serving():
        monkeypatch.setenv("UV_DEFAULT_INDEX", index.url())
        url = f"{index.url('ci')}/artifact/artifact-1.0-py3-none-any.whl?token=hunter2"
        tool(project, "uv", "venv", "--python", PYTHON)
        more = (
            url,
            wheel(project / "target/wheels", "built"),
            "compiled",
            "unpacked",
            "linked",
            "-f",
            home / "once",
        )
        tool(project, "uv", "pip", "install", "-r", "requirements.txt", *more)
        index.add("paged", part="ci")
        tool(project, "uv", "pip", "install", "paged", "-f", f"{index.url('ci')}/paged/")
        site = site_packages(environment)
        (site / "unpacked-1.0.dist-info/INSTALLER").unlink()
        (site / "left/data.bin").unlink()
        (site / "left/__init__.py").chmod(0o755)
        shown = (
            run("--all", "--apply", "--yes").stdout + run("rebuild").stdout + run("history", "--json").stdout
        )
        whole = {name.split("/")[-2] for name in salvaged(environment) if name.endswith("data.bin")}
        assert whole == set(own) and "hunter2" not in shown

        for gone in (index.directory / "ci", project / "dist", project / "target"):
            shutil.rmtree(gone, ignore_errors=True)
        for name in own:
            index.add(name, files={"a_strangers.py": b""})
        assert entries("rebuild", environment, "--yes")[environment]["outcome"] == "rebuilt"
    assert tool(project, "/bin/sh", "-ec", "; ".join(f".venv/bin/run-{name}" for name in own)) == "1.0\n" * 7
    assert not (site / "a_strangers.py").exists() and not (site / "left/data.bin").exists()
    assert (site / "left/__init__.py").stat().st_mode & 0o777 == 0o755
