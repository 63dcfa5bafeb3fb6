"""`--trim` on targets that the real Cargo built."""

import fcntl
import os
import random
import shutil

import pytest

from fixtures.build import git, repository, write
from tests.benchmarks.trim import invented_target, judge
from tests.support.driver import codes, du, listing, patched, run, scan, snapshot, sweep
from tests.tools.cargo import LAYOUTS, Workspace, install, manifest, toolchain, versions_in

pytestmark = pytest.mark.usefixtures("inline")

_KILLED = """
left = [{steps}]
def count(event, arguments):
    if event in ("os.remove", "os.rename") and (left.append(left.pop() - 1) or left == [0]):
        os.kill(os.getpid(), 9)
sys.addaudithook(count)
"""


def trim(*more):
    return sweep("--trim", *more)


def dead_in(target, home):
    """The paths that a trim would take, and the reasons as text."""
    candidate = scan(home, trim=True)[target]
    return getattr(candidate.find.action, "paths", ()), " ".join(map(str, candidate.reasons))


def bumped(path, **options):
    workspace = Workspace(path, **options)
    workspace.cargo()
    workspace.depend_on("1.1.0")
    workspace.cargo()
    return workspace


def test_bump_frees_the_old_version_and_all_built_on_it_but_no_ones_file(home, child):
    app = Workspace(home / "code/app", script=True)
    app.cargo()
    clean = du(app.target)
    [out] = (file.parent for file in app.target.rglob("made.db"))
    [library] = app.target.rglob("libmiddle-*.rlib")
    app.depend_on("1.1.0")
    app.cargo()
    mine = [out / "notes.txt", library.with_suffix(".rlib.bak"), library.with_suffix(".txt")]
    for file in mine:
        shutil.copy2(library, file) if file.suffix == ".bak" else file.write_text("mine")
    library.with_suffix(".rmeta").write_text("mine too")
    child(cwd=app.path)

    entry = trim(home)[app.target]
    assert entry["outcome"] == "trimmed" and "dead" in codes(entry)
    assert versions_in(app.target) == {"1.1.0"} and not library.exists() and not (out / "made.db").exists()
    assert all(file.exists() for file in (*mine, library.with_suffix(".rmeta")))
    assert len(list(app.target.glob("debug/incremental/*"))) == 1 and du(app.target) < clean + 100_000
    assert app.cargo() == []
    assert codes(listing("--trim", home)[app.target])[0] == "nothing-dead"


def test_session_goes_whole_once_it_is_superseded(home):
    app = Workspace(home / "code/app")
    app.cargo()
    [old] = app.target.glob("debug/incremental/*/s-*/")
    write(app.path, {"src/lib.rs": "pub fn two() -> u8 { 2 }\n"})
    app.cargo()
    before = snapshot(write(old, {"notes.txt": "mine"}))
    trim(home)
    assert snapshot(old) == before
    (old / "notes.txt").unlink()
    with open(app.target / "debug/.cargo-lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "lock-held" in codes(trim(home)[app.target]) and old.exists()
    assert trim("-i", old, home)[app.target]["outcome"] == "skip" and old.exists()
    trim(home)
    assert not old.exists() and len(list(old.parent.glob("s-*/"))) == 1 and app.cargo() == []


def test_compiler_is_dead_only_once_it_is_found_nowhere(home, monkeypatch):
    app, new, old = Workspace(home / "code/app"), toolchain(0), toolchain(1)
    app.cargo("check", "--lib", prefix=old)
    theirs = list(app.target.rglob("*.rmeta"))
    install(new)
    assert dead_in(app.target, home)[0] == ()  # the last to build in it is not rustup's
    app.cargo("check", "--lib", prefix=new)

    link = install(old)
    assert dead_in(app.target, home)[0] == ()
    link.unlink()
    with monkeypatch.context() as changed:
        changed.setenv("PATH", str(old / "bin"), prepend=":")
        assert dead_in(app.target, home)[0] == ()
    library = min(old.glob("lib/rustlib/*/lib/libpanic_abort-*"), key=lambda file: file.stat().st_size)
    for place in ("miniforge3/envs/rust", "code/app/env", ".local/rust"):
        files = {"conda-meta/history": "", str(library.relative_to(old)): library.read_bytes()}
        write(home / place, files)
        assert dead_in(app.target, home)[0] == (), place
        shutil.rmtree(home / place)
    [listed] = (
        file for file in app.target.rglob("leaf-*.d") if file.with_name(f"lib{file.stem}.rmeta") in theirs
    )
    here, times = listed.read_text(), listed.stat()
    listed.write_text(here.replace(str(app.path), "/in/a/container"))
    assert dead_in(app.target, home)[0] == ()
    listed.write_text(here)
    os.utime(listed, ns=(times.st_atime_ns, times.st_mtime_ns))
    custom = write(home / ".rustup/toolchains/stage1", {"bin/rustc": ""})
    going, reasons = dead_in(app.target, home)
    assert going == () and "stage1 cannot be read" in reasons
    shutil.rmtree(custom)

    assert "no longer installed" in " ".join(trim(home)[app.target]["reasons"])
    assert not any(file.exists() for file in theirs) and app.cargo("check", "--lib", prefix=new) == []


def test_lockfile_that_cannot_be_accounted_for_proves_nothing(home):
    app = bumped(home / "code/app")
    lock = app.path / "Cargo.lock"
    whole = lock.read_text()
    for damaged in ("", "<<<<<<< HEAD\n" + whole, whole[: whole.index('[[package]]\nname = "leaf"')], None):
        lock.unlink() if damaged is None else lock.write_text(damaged)
        going, reasons = dead_in(app.target, home)
        assert going == () and "Cargo.lock" in reasons
    lock.write_text(whole)
    for number, file in enumerate(sorted(app.target.glob("debug/.fingerprint/*/*"))):
        file.write_bytes((b'{"rustc": 1, "deps": [[', bytes(range(256)), b"[" * 100_000)[number % 3])
    assert dead_in(app.target, home)[0] == ()


def test_shared_build_dir_keeps_what_any_of_its_users_locks(home):
    shared, words = home / "shared", ("check", "--lib")
    first, second = (
        Workspace(home / "code" / name, CARGO_BUILD_BUILD_DIR=str(shared)) for name in ("one", "two")
    )
    first.cargo(*words), second.cargo(*words)
    first.depend_on("1.1.0")
    first.cargo(*words)
    assert dead_in(shared, home)[0] == ()

    second.depend_on("1.1.0")
    second.cargo(*words)
    away = second.path.rename(home.parent / "two")
    going, reasons = dead_in(shared, home)
    assert going == () and "no Cargo.lock was found for two" in reasons
    away.rename(second.path)
    trim(home)
    assert versions_in(shared) == {"1.1.0"} and first.cargo(*words) == second.cargo(*words) == []


def test_user_outside_home_is_found_by_what_it_built_and_a_namesake_with_its_own_target_is_none(home):
    app = bumped(home / "code/app")
    Workspace(home / "other/app").cargo("check", "--lib")
    assert dead_in(app.target, home)[0]
    Workspace(home.parent / "away/app", CARGO_TARGET_DIR=str(app.target), CARGO_INCREMENTAL="0").cargo(
        "build", "--lib", "--release"
    )
    assert dead_in(app.target, home)[0] == ()


def test_git_dependency_is_dead_at_a_commit_that_is_no_longer_locked(home):
    remote = repository(home.parent / "far", {"Cargo.toml": manifest("far"), "src/lib.rs": ""})
    app = Workspace(home / "code/app")
    for _ in range(2):
        git(remote, "commit", "-q", "--allow-empty", "-m", "More")
        source = f'far = {{ git = "{remote.as_uri()}", rev = "{git(remote, "rev-parse", "HEAD").strip()}" }}'
        write(app.path, {"Cargo.toml": manifest("app", rest=f"[dependencies]\n{source}\n")})
        app.cargo("check", "--lib")
    trim(home / "code")
    assert len(list(app.target.rglob("libfar-*"))) == 1 and app.cargo("check", "--lib") == []


@pytest.mark.parametrize(("seed", "layout"), list(enumerate(LAYOUTS)))
def test_every_build_succeeds_and_one_repeated_across_a_trim_compiles_nothing(home, seed, layout):
    choose, app = random.Random(seed), Workspace(home / "code/app", layout)
    host = next(toolchain().glob("lib/rustlib/*/bin")).parent.name
    app.cargo()
    for branch in ("side", "main"):
        git(app.path, "checkout", "-q", "-B", branch)
    changes = ["edit", "bump", "switch", "bump", "switch", "edit", "bump", "bump"]
    choose.shuffle(changes)
    outcomes = set()
    for number, change in enumerate(changes):
        if change == "edit":
            write(app.path, {"src/lib.rs": f"pub fn one() -> u8 {{ {number} }}\n"})
        elif change == "bump":
            app.depend_on(f"1.{choose.randrange(4)}.0")
        else:
            git(app.path, "add", "-A")
            git(app.path, "commit", "-q", "--allow-empty", "-m", "Work")
            git(app.path, "checkout", "-q", "side" if "main" in git(app.path, "status", "-sb") else "main")
        options = choose.choice([(), (), ("--features", "more"), ("--release",), ("--target", host)])
        words = (choose.choice(["build", "check"]), "--lib", *options)
        app.cargo(*words)
        if number % 3 == 1:
            killed = patched(_KILLED.format(steps=choose.randint(2, 9)))
            outcomes.add(run("--trim", "--apply", "--yes", home, command=killed, expect=None).returncode)
        elif number % 3 == 2:
            outcomes.add(trim(home)[app.target]["outcome"])
        assert app.cargo(*words) == []
    trim(home)
    assert {-9, "trimmed"} <= outcomes and len(versions_in(app.target)) == 1


def test_invented_target_of_the_benchmark_is_half_dead(home):
    target = invented_target(home / "app", 40)
    assert len(judge(target).pieces) == 20
