"""What a deletion saves, whatever happens meanwhile."""

import itertools
import json
import os
import random
import shutil
from pathlib import Path

import pytest

from dua_clean.api import past
from dua_clean.disposal import remove, salvage
from dua_clean.disposal.delete import Deleter
from dua_clean.guard.vouching import decision
from dua_clean.model.host import Host
from fixtures import projects
from fixtures.build import backdate, git, repository, write
from tests.disposal.salvaged import SWEEP, archives, before_call, bytecode, killed, saved, state
from tests.support.driver import configure, document, du, entries, in_own_mounts, run, snapshot, unprivileged

FORMATS = Path(__file__).parents[2] / "fixtures/formats/salvage-v1"
OLD_MARKER = "# dua-clean is removing this directory.\n*\n"


def noise(size):
    return random.Random(size).randbytes(size)


def test_only_what_nothing_vouches_for_is_saved(home):
    clean, mixed = bytecode(home / "a"), bytecode(home / "b")
    (home / "b/m1.py").unlink()
    orphan = mixed / "m1.cpython-311.pyc"
    content = orphan.read_bytes()
    foreseen = entries(*SWEEP, "--dry-run")
    assert "saved" not in foreseen[clean] and foreseen[mixed]["saved"]["files"] == 1
    assert not state().exists()
    found = entries(*SWEEP)
    assert saved() == [(orphan, content)] and not clean.exists() and not mixed.exists()
    [file] = archives()
    assert found[mixed]["saved"]["sizeBytes"] == du(file)
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    freed = {one.path: one.freed_bytes for one in past.history(Host.current())[0].entries}
    assert freed[str(mixed)] == foreseen[mixed]["reclaimBytes"] - du(file)


def test_no_salvage_saves_nothing(home):
    modules = projects.node(home / "p")
    run(*SWEEP, "--no-salvage")
    assert not modules.exists() and not archives()


def test_restore_makes_a_copy_again_or_says_what_it_was_a_copy_of(home):
    source = {"package.json": "{}", ".gitignore": "node_modules", "a": noise(50_000), "b": noise(60_000)}
    copies = {"x/first": noise(50_000), "x/second": noise(60_000), "x/small": "s"}
    modules = write(repository(home / "p", source) / "node_modules", copies)
    run(*SWEEP)
    write(home / "p", {"b": "changed"})
    assert "x/second was a copy of ~/p/b" in run("restore", "--to", "saved").stdout.replace(str(home), "~")
    assert (home / f"saved{modules}/x/first").read_bytes() == noise(50_000)


def test_large_copy_of_a_committed_file_is_not_saved_and_still_comes_back(home):
    source = {"package.json": "{}", ".gitignore": "node_modules", "font.bin": noise(50_000), "small": "s"}
    copies = {"a/font": noise(50_000), "a/other": noise(50_000)[::-1], "a/small": "s"}
    modules = write(repository(home / "p", source) / "node_modules", copies)
    whole = snapshot(modules)
    run(*SWEEP)
    assert [path.name for path, _ in saved()] == ["other", "small"]
    host = Host.current()
    assert salvage.put_back(salvage.archives(host, salvage.batches(host)[0])) == []
    assert snapshot(modules) == whole


@pytest.mark.parametrize("moment", ["after vouching", "after packing"])
def test_what_is_written_meanwhile_is_saved_too(home, monkeypatch, moment):
    cache = write(bytecode(home / "p"), {"orphan.pyc": "first"})
    once = write(home, {"once": ""}) / "once"

    def meddle(place):
        if once.exists():
            once.unlink()
            before = (file := Path(place, "m0.cpython-311.pyc")).stat()
            file.write_bytes(b"e" * before.st_size)
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
            write(Path(place), {"orphan.pyc": "second", "new/file.pyc": "added"})

    if moment == "after vouching":
        before_call(monkeypatch, Deleter, "bury", lambda _, path, *more: meddle(path))
    else:
        before_call(monkeypatch, remove, "unlink_unchanged", lambda place, *more: meddle(place))
    run(*SWEEP)
    latest = {str(path.relative_to(cache)): content for path, content in saved()}
    assert latest == {"m0.cpython-311.pyc": b"e" * 100, "orphan.pyc": b"second", "new/file.pyc": b"added"}
    run("restore", "--to", home / "out")
    assert (home / "out" / cache.relative_to("/") / "orphan.pyc").read_text() == "second"


def test_too_much_without_evidence_is_for_review_and_goes_only_when_chosen(home, monkeypatch):
    monkeypatch.setattr(decision, "LARGEST_ARCHIVE", 100_000)
    dense = write(projects.node(home / "a"), {"left/weights": noise(400_000), "left/notes": "mine"})
    plain = projects.node(home / "b", size=400_000)
    whole = snapshot(dense)
    for words in (["--dry-run"], [], ["--allow-review"]):
        entry = entries(*SWEEP, *words)[dense]
        assert (entry["outcome"], entry["tier"]) == ("skip", "review")
        assert entry["reasons"][0].startswith("unvouched") and "left/weights" in entry["reasons"][0]
    assert snapshot(dense) == whole and not plain.exists()
    assert "too large to save: 1 file" in run(*SWEEP, "--allow-review", "--mode", "delete").stdout
    assert not dense.exists() and dict(saved())[dense / "left/notes"] == b"mine"


def test_hard_linked_install_stays_unless_it_frees_more_than_its_salvage_takes(home, monkeypatch):
    monkeypatch.setattr(decision, "LARGEST_ARCHIVE", 100_000)
    first, second = (projects.node(home / name) for name in "ab")
    write(first, {"left/weights": noise(200_000), "left/text": b"a" * 800_000})
    for name in ("left/weights", "left/text"):
        os.link(first / name, second / name)
    entry = entries(*SWEEP, home / "a")[first]
    assert entry["outcome"] == "skip" and "hard-linked with stays" in entry["reasons"][0]
    assert not archives()
    assert [entry["outcome"] for entry in entries(*SWEEP, home).values()] == ["removed"] * 2


def test_kill_at_each_step_leaves_it_in_place_or_saved(home):
    for step in itertools.count():
        shutil.rmtree(state(), ignore_errors=True)
        cache = write(bytecode(home / "p", 1), {"mine.pyc": "work"})
        was_killed = killed(step, *SWEEP, "-t", "1", home / "p")
        if list(home.glob("p/.dua-clean-*")):
            run("purge", "--yes")
        assert (cache / "mine.pyc").exists() or dict(saved())[cache / "mine.pyc"] == b"work"
        assert not list(home.glob("p/.dua-clean-*"))
        assert len(list(state().glob("salvage/*"))) <= 1  # a later run adds to the same batch
        if not was_killed:
            break
    assert step > 12


def test_finishing_saves_only_what_had_not_been_vouched_for(home, monkeypatch):
    cache = write(bytecode(home / "p", 250), {"mine.pyc": "work"})
    with monkeypatch.context() as patch:
        before_call(patch, salvage, "store", lambda *_: (os.kill(os.getppid(), 9), os._exit(0)))
        run(*SWEEP, expect=-9)
    assert "and saved 1 file" in run("purge", "--all", "--yes").stderr
    assert saved() == [(cache / "mine.pyc", b"work")]


def test_an_older_releases_tombstone_is_saved_whole_or_stays(home, monkeypatch):
    monkeypatch.setattr(decision, "LARGEST_ARCHIVE", 100_000)
    small, large = (home / f"p/.dua-clean-{digit * 16}" for digit in "01")
    write(small, {".gitignore": OLD_MARKER, "content/patch.js": "mine"})
    write(large, {".gitignore": OLD_MARKER, "content/data": noise(400_000)})
    line = {"version": 1, "time": "", "batch": "b", "event": "tombstone", "path": f"{home}/p/node_modules"}
    lines = [json.dumps(line | {"tombstone": str(one)}) + "\n" for one in (small, large)]
    write(state(), {"journal.jsonl": "".join(lines)})
    assert "--no-salvage" in run("purge", "--yes", expect=1).stderr
    assert saved() == [(home / "p/node_modules/patch.js", b"mine")] and (large / "content/data").exists()
    run("purge", "--yes", "--no-salvage")
    assert not small.exists() and not large.exists()


def test_read_only_state_keeps_only_what_has_something_to_save(home):
    clean, mixed = bytecode(home / "a"), write(bytecode(home / "b"), {"mine.pyc": "work"})
    whole = snapshot(mixed)
    write(state(), {}).chmod(0o555)
    found = entries(*SWEEP, prefix=unprivileged(), expect=1)
    assert found[mixed]["outcome"] == "hold" and found[mixed]["reasons"][0].startswith("not-saved")
    assert snapshot(mixed) == whole and not clean.exists()


def test_failure_to_pack_puts_it_back_whole(home):
    modules = projects.node(home / "p")
    whole = snapshot(home / "p")
    write(state(), {"salvage": "in the way"})
    assert entries(*SWEEP, expect=1)[modules]["reasons"][0].startswith("not-saved")
    assert snapshot(home / "p") == whole


def test_full_disk_makes_room_from_what_is_vouched_for(home):
    write(bytecode(home.parent / "seed/a", 20, 20_000), {"mine.pyc": noise(30_000)})
    write(bytecode(home.parent / "seed/b", 1), {"mine.pyc": noise(900_000)})
    script = """mount -t tmpfs -o size=2m none "$HOME"; cd "$HOME"; cp -a ../seed/* .
        cat /dev/zero > filler 2> /dev/null || true
        dua --apply --yes --ignore-live --json || true
        cp -a .local ../state; cp -a b ../after; test ! -e a/__pycache__"""
    found = {
        Path(e["path"]).parent.name: e["outcome"] for e in json.loads(in_own_mounts(script).stdout)["entries"]
    }
    (home.parent / "state").rename(home / ".local")
    assert found == {"a": "removed", "b": "hold"}
    assert saved() == [(home / "a/__pycache__/mine.pyc", noise(30_000))]
    assert sorted(os.listdir(home.parent / "after/__pycache__")) == ["m0.cpython-311.pyc", "mine.pyc"]


def test_worktree_saves_its_artifacts_and_own_files_and_keeps_its_commit(home):
    main = projects.node(home / "app").parent
    git(main, "worktree", "add", "-q", "--detach", tree := home / "feature")
    git(tree, "commit", "-q", "--allow-empty", "-m", "Pushed")
    commit = git(tree, "rev-parse", "HEAD").strip()
    git(main, "update-ref", "refs/remotes/origin/feature", commit)
    write(tree, {"node_modules/left/patch.js": "patched", "notes.txt": "mine"})
    backdate(home)
    run(*SWEEP, "--kinds", "worktrees", "--allow-review", "--mode", "delete")
    assert dict(saved()) == {tree / "notes.txt": b"mine", tree / "node_modules/left/patch.js": b"patched"}
    host = Host.current()
    origins = {one.path for one in salvage.archives(host, salvage.batches(host)[0])}
    assert origins == {str(tree), str(tree / "node_modules")} and not tree.exists()
    git(main, "update-ref", "-d", "refs/remotes/origin/feature")
    assert git(main, "for-each-ref", "--contains", commit) and "feature" not in git(main, "worktree", "list")


def test_restore_points_to_rebuild_and_purge_spares_what_is_protected(home):
    kept, other = (projects.node(home / name) for name in "ab")
    batch = document(*SWEEP)["batch"]
    assert f"dua-clean rebuild {batch}" in run("restore", batch, expect=2).stderr
    for words in (["--yes"], ["--all"]):
        run("purge", *words)
        assert {path.parents[1] for path, _ in saved()} >= {kept, other}
    configure('protect = ["~/a/node_modules/right"]')
    assert "the config protects" in run("purge", "--all", "--yes").stderr
    assert all(path.is_relative_to(kept) for path, _ in saved()) and saved()
    configure("")
    run("purge", "--yes", batch)
    assert not list(state().glob("salvage/*"))


def test_version_1_salvage_and_tombstone_still_open(home):
    shutil.copytree(FORMATS / "salvage", state() / "salvage")
    run("restore", "--to", home / "out")
    modules = home / "out/home/a/code/web/node_modules"
    assert (modules / "left/index.js").read_text() == "patched\n"
    assert os.readlink(modules / ".bin/left") == "../left/index.js"
    files = {".gitignore": "marker", "vouched.json": "vouched.json"}
    tombstone = home / "p/.dua-clean-0123456789abcdef"
    write(tombstone, {name: (FORMATS / sample).read_text() for name, sample in files.items()})
    write(tombstone / "content", {"left/index.js": "edited since", ".vite/deps.js": "private"})
    run("purge", "--yes", tombstone)
    assert saved()[1:] == [(home / "p/node_modules/left/index.js", b"edited since")]


def test_no_sweep_takes_what_was_unpacked(home):
    write(bytecode(home / "p"), {"mine.pyc": "work"})
    run(*SWEEP)
    run("restore", home / "p", "--to", "saved")
    [unpacked] = (home / "saved").rglob("mine.pyc")
    other = bytecode(home / "saved/other")
    run(*SWEEP)
    assert unpacked.read_text() == "work" and not other.exists()


def test_version_1_of_the_unpacked_places_still_opens(home):
    cache = bytecode(home / "saved/home/a/code/sim/build")
    sample = (FORMATS.parent / "unpacked-v1.json").read_text()
    write(state(), {"unpacked.json": sample.replace("/home/a", str(home), 1)})
    assert entries("--once", "--show-refused")[cache]["status"] == "refused"
