"""What macOS does differently, injected. None of this has run on a Mac."""

import fcntl
import os
import shlex
import sys

import pytest

from fixtures import projects
from fixtures.build import write
from fixtures.toolchains import install
from tests.support.driver import codes, document, listing, patched, run, verdicts


def macos(code=""):
    """Forked workers inherit all of it."""
    return (
        "import dataclasses, errno, psutil\nfrom dua_clean.model.host import Host\nreal = Host.current()\n"
        f"Host.current = lambda: dataclasses.replace(real, platform='darwin')\n{code}"
    )


pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers must be forked")


def test_kernel_spells_a_path_in_another_case_than_the_user(home, child):
    modules = projects.node(home / "Code/web")
    child(cwd=write(home / "code/web", {}))  # one directory, on a Mac
    assert verdicts(home, first=macos()) == {modules: "skip"} and verdicts(home) == {modules: "ready"}


def test_framework_python_names_its_virtualenv_only_in_a_variable(home, child):
    environment = projects.python(home / "app")
    child(env={"__PYVENV_LAUNCHER__": f"{environment}/bin/python"})
    assert verdicts(home, first=macos())[environment] == "skip"


@pytest.mark.parametrize(
    ("job", "is_offered"),
    [
        ("{} | cat", True),
        ("true | {} | cat", True),
        ("true | {{ sleep 600 >&- & {}; kill $!; }}", False),  # the group's leader has ended
    ],
)
def test_only_a_shell_s_own_pipeline_is_taken_for_our_pager(web, job, is_offered):
    script = f"set -m; cd {web.parent}; " + job.format(shlex.join([*patched(macos()), "-0", "."]))
    assert (str(web) in run(command=["bash", "-c", script]).stdout) == is_offered


def test_software_on_a_mount_of_a_vm_is_for_review(home, web):
    inside = projects.node(home / "OrbStack/docker/containers/api/app")
    mount = f"""from dua_clean.system import mounts
table = mounts.table() | {{"{home}/OrbStack": "nfs"}}; mounts.table = lambda: table"""
    assert verdicts(home, first=macos(mount)) == {web: "ready", inside: "review"}


def listing_with(home, hook):
    """Of toolchains and artifacts, with `hook` run on each directory that is listed."""
    unused = install(home, "rbenv", "ruby", "2.7.8")
    write(home, {"code/web/.ruby-version": "3.3.0"})
    code = f"""def hear(event, arguments):
    if event in ("open", "os.scandir", "os.listdir") and isinstance(arguments[0], (str, bytes)):
        path = os.fsdecode(arguments[0])
        {hook}
sys.addaudithook(hear)"""
    env = os.environ | {"DUA_CLEAN_WALKER": "python"}
    return unused, lambda more="": document("--all", command=patched(macos(f"{more}\n{code}")), env=env)


def test_folders_that_need_full_disk_access_hold_nothing_and_name_the_cure_once(home, web):
    write(home, {"Movies/TV/a": 1, "Library/Mobile Documents/a": 1})
    deny = 'if path.endswith(("/TV", "/Mobile Documents")): raise OSError(errno.EPERM, "No", path)'
    _, found = listing_with(home, deny)
    said = found()
    assert {entry["status"] for entry in said["entries"]} == {"ready"} and len(said["entries"]) == 2
    assert ["Full Disk Access" in problem for problem in said["problems"]] == [True]


def test_placeholders_and_other_applications_containers_are_not_entered(home, web):
    write(home, {"Dropbox/online/app/.nvmrc": "18", "Library/Containers/com.apple.Notes/Data/a": 1})
    dataless = """import types; real_lstat = os.lstat
os.lstat = lambda path, **options: (
    types.SimpleNamespace(st_flags=0x40000000, st_mode=0o40755)
    if os.fsdecode(path).endswith("/online") else real_lstat(path, **options))"""
    _, found = listing_with(
        home, 'if "/online" in path or "/com.apple.Notes/" in path: os.mkdir(real.home + "/entered")'
    )
    assert found(dataless)["entries"] and not (home / "entered").exists()


@pytest.mark.parametrize(
    ("method", "error"),
    [("cmdline", "SystemError()"), ("environ", "OSError(0, 'Error')"), ("open_files", "RuntimeError()")],
)
def test_stray_error_about_one_process_neither_aborts_nor_holds(home, web, child, method, error):
    busy = projects.node(home / "code/busy")
    child(cwd=busy.parent)
    broken = f"def fail(self): raise {error}\npsutil.Process.{method} = fail"
    assert verdicts(home, first=macos(broken)) == {web: "ready", busy: "skip"}


def test_swiftpm_lock_in_the_temporary_directory(home):
    build = write(home / "app", {"Package.swift": "", ".build/debug/a": 1}) / ".build"
    with open(f"{os.environ['TMPDIR']}/{str(build).replace('/', '_')}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert codes(listing(home)[build])[0] == "lock-held"
