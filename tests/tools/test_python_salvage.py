"""What is vouched for in Python's caches and environments, and what is saved."""

import os
import py_compile
import shutil
import sys
from pathlib import Path

import pytest

from fixtures.build import backdate, repository, write
from tests.support.driver import judged, run, sweep
from tests.tools.python_packages import PYTHON, SIZE, salvaged, site_packages, tool, wheel

pytestmark = pytest.mark.usefixtures("inline")

IGNORED = {".gitignore": ".venv\n.tox\n__pypackages__\n__pycache__\n", "pyproject.toml": ""}


def environment_with(project, *names, name=".venv", is_configured=True):
    wheels = project.parents[2] / "wheels"
    for package in names:
        wheel(wheels, package)
    write(Path.home(), {".config/uv/uv.toml": f'find-links = ["{wheels}"]'} if is_configured else {})
    tool(project, "uv", "venv", "--python", PYTHON, name)
    tool(project, "uv", "pip", "install", "--python", name, "--no-index", "--find-links", wheels, *names)
    return project / name


def test_only_bytecode_whose_source_exists_and_checkers_own_files_go_unsaved(home):
    sources = {"kept.py": "", "gone.py": "x = 1", "fake.py": "", "test_a.py": "def test_a(): pass"}
    project = repository(home / "code/app", IGNORED | sources)
    for name in ("kept", "gone"):
        py_compile.compile(project / f"{name}.py", optimize=1)
    (project / "gone.py").unlink()
    tool(project, sys.executable, "-m", "pytest", "--sw", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert list(project.glob("__pycache__/test_a.*-pytest-*.pyc"))
    tag = sys.implementation.cache_tag
    mine = [f"__pycache__/fake.{tag}.pyc", ".pytest_cache/d/downloads/a.csv", ".mypy_cache/3.11/notes.json"]
    mine += [".mypy_cache/README.md", ".ruff_cache/0.9.1/run.2"]
    theirs = [".mypy_cache/3.11/cache.5.db", ".mypy_cache/3.11/os/path.data.json", ".ruff_cache/0.9.1/92676"]
    write(project, dict.fromkeys([*mine, *theirs], "some text, and no more"))
    write(project, {".mypy_cache/.gitignore": "*", ".ruff_cache/.gitignore": "*"})
    assert len(sweep(project)) == 4
    assert set(salvaged(project)) == {*mine, f"__pycache__/gone.{tag}.opt-1.pyc"}


def test_work_that_no_sign_shows_is_in_the_salvage_and_the_packages_are_not(home):
    project = repository(home / "code/app", IGNORED)
    environment = environment_with(project, "left", "right")
    site = site_packages(environment).relative_to(environment)
    work = {
        "pip.conf": b"[global]\ntimeout = 5\n",
        "bin/activate.fish": (environment / "bin/activate.fish").read_bytes() + b"set -x TOKEN 1\n",
        f"{site}/left/__init__.py": (environment / site / "left/__init__.py").read_bytes().upper(),
        f"{site}/left/__pycache__/gone.cpython-311.pyc": b"\xa7\r\r\n" + bytes(12) + b"\xe3",
    }
    backdate(write(environment, work))
    assert sweep(project)[environment]["outcome"] == "removed"
    saved = salvaged(environment)
    assert work.items() <= saved.items() and not any(name.endswith("data.bin") for name in saved)


def test_edit_through_a_link_into_uvs_cache_keeps_the_environment(home, monkeypatch):
    monkeypatch.setenv("UV_LINK_MODE", "symlink")
    environment = environment_with(repository(home / "code/app", IGNORED), "left")
    file = site_packages(environment) / "left/__init__.py"
    file.write_text(file.read_text().upper())
    assert "modified" in judged(environment)[1]
    os.utime(file, (0, 0))
    assert "left/__init__.py" in str(sweep(environment.parent, expect=None)[environment]["reasons"])
    assert file.exists()


def test_virtualenv_with_no_record_is_saved_whole_and_a_script_at_its_top_is_a_sign(home):
    project = repository(home / "code/app", IGNORED)
    tool(project, PYTHON, "-m", "venv", "--without-pip", "--copies", ".venv")
    environment = write(project / ".venv", {"lib/main.py": "mine", "run.py": ""})
    assert "source-inside" in judged(environment)[1]
    (environment / "run.py").unlink()
    sweep(project)
    saved = salvaged(environment)
    assert saved["lib/main.py"] == b"mine" and "bin/python" not in saved


def test_only_a_package_that_can_be_had_again_and_has_a_sound_record_is_vouched_for(home):
    project = repository(home / "code/app", IGNORED)
    damaged = ("torn", "binary", "huge", "fifo", "absent", "unhashed")
    environment = environment_with(project, "sound", "copied", *damaged)
    local = [wheel(project / "vendor", name) for name in ("present", "gone", "rebuilt")]
    tool(project, "uv", "pip", "install", *local)
    local[1].unlink()
    wheel(project / "vendor", "rebuilt", files={"rebuilt/data.bin": b"other"})
    site = site_packages(environment)
    write(
        site, {"copied-1.0.dist-info/direct_url.json": f'{{"url": "{project.as_uri()}", "dir_info": {{}}}}'}
    )
    record = {name: site / f"{name}-1.0.dist-info/RECORD" for name in damaged}
    record["torn"].write_text(record["torn"].read_text() + "torn/more.py,sha2")
    record["binary"].write_bytes(bytes(range(256)))
    record["unhashed"].write_text(record["unhashed"].read_text().replace("sha256", "crc"))
    record["huge"].write_text("x" * (33 << 20))
    record["absent"].unlink()
    record["fifo"].unlink()
    os.mkfifo(record["fifo"])
    assert judged(environment)[0] == "review"
    sweep(project, "--allow-review", "--mode", "delete")
    saved = {name.split("/")[-2] for name, data in salvaged(environment).items() if len(data) == SIZE}
    assert saved == {*damaged, "copied", "gone", "rebuilt"}


@pytest.mark.parametrize("still_there", [True, False])
def test_package_from_the_projects_directory_of_wheels_is_saved_once_that_lacks_it(home, still_there):
    project = repository(home / "code/app", IGNORED | {"requirements.txt": "--no-index\n-f vendor\nleft\n"})
    environment = environment_with(project, "left", is_configured=False)
    wheel(project / "vendor", "left", "1.0" if still_there else "1.0.1")
    sweep(project)
    assert any(name.endswith("data.bin") for name in salvaged(environment)) != still_there


def test_environments_of_tox_and_pypackages_are_vouched_for_and_tox_gets_its_own_back(home):
    project = repository(home / "code/app", IGNORED)
    inner = environment_with(project, "left", name=".tox/py")
    shutil.copytree(site_packages(inner), project / "__pypackages__/3.11/lib")
    write(project, {".tox/py/log/1.log": "mine", "__pypackages__/3.11/lib/left/mine.py": "mine"})
    assert len(sweep(project)) == 2
    saved = salvaged(project)
    run(
        "rebuild",
        project / ".tox",
        "--yes",
        env=os.environ | {"UV_FIND_LINKS": str(home.parent / "wheels"), "UV_OFFLINE": "1"},
    )
    assert tool(project, inner / "bin/run-left") == "1.0\n" and (inner / "log/1.log").exists()
    assert list(saved.values()).count(b"mine") == 2 and not any(name.endswith("data.bin") for name in saved)


def test_package_that_pip_took_by_hand_from_who_knows_where_is_saved(home):
    project = repository(home / "code/app", IGNORED | {"requirements.txt": "left\n"})
    for name in ("left", "private"):
        wheel(home.parent / "wheels", name)
    tool(project, PYTHON, "-m", "venv", "--without-pip", ".venv")
    install = ("install", "--no-index", "--find-links", home.parent / "wheels", "left", "private")
    tool(project, sys.executable, "-m", "pip", "--python", ".venv", *install)
    shutil.rmtree(home.parent / "wheels")
    sweep(project)
    bulk = [name for name in salvaged(project / ".venv") if name.endswith("data.bin")]
    assert [Path(name).parent.name for name in bulk] == ["left", "private"]
