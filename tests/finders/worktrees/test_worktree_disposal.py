"""A worktree goes with its entry, comes back with it, and goes only when it is asked for by name."""

import json
import random
import shlex
import shutil
import venv
from pathlib import Path

import pytest

from dua_clean import api
from fixtures.build import backdate, git, write
from fixtures.worktrees import added, cloned, commit, with_commit
from tests.support.driver import document, du, entries, run, scan, snapshot, sweep

KIND = ("--kinds", "worktrees")
QUARANTINE = (*KIND, "--mode", "quarantine")


@pytest.fixture(autouse=True)
def idle(home, merged):
    backdate(home)


def assert_works(top, branch="merged"):
    assert git(top, "status", "--porcelain") == "" and git(top, "branch", "--show-current").strip() == branch
    listed = git(top, "worktree", "list", "--porcelain")
    assert f"worktree {top}\n" in listed and "prunable" not in listed


def test_all_alone_takes_no_worktree_but_does_take_its_artifacts(home, merged):
    modules = write(merged / "node_modules", {"a/index.js": 100})
    run("--all", "--apply", "--yes", "--allow-review")
    assert not modules.exists()
    assert_works(merged)


def test_artifact_inside_is_counted_once_and_goes_with_it(home, merged):
    modules = write(merged / "node_modules", {"a/index.js": 100_000})
    backdate(home)
    assert document("--all", *KIND)["totals"]["sizeBytes"] == du(merged)
    found = sweep("--all", *KIND)
    assert {path: entry["outcome"] for path, entry in found.items()} == {
        merged: "removed",
        modules: "removed",
    }


def test_plan_needs_the_kind_again_and_its_printed_command_has_it(home, merged):
    command = run("plan", "-o", "plan.json", *KIND, home).stdout.splitlines()[-1]
    assert entries("apply", "plan.json", "--yes", expect=1)[merged]["outcome"] == "refused"
    run(*shlex.split(command)[1:])
    assert not merged.exists()


def test_api_needs_the_kind_too(home, merged):
    [found] = api.scan(home, kinds="worktrees")
    assert (found.kind, found.tier) == ("worktree", "orphan")
    assert [result.outcome for result in api.dispose([found])] == ["refused"]
    assert [result.outcome for result in api.dispose([found], kinds="worktrees")] == ["removed"]


def test_commit_made_after_the_plan_keeps_it(home, merged):
    run("plan", "-o", "plan.json", *KIND, home)
    commit(merged, {"late.txt": "late"})
    assert entries("apply", "plan.json", "--yes", *KIND)[merged]["outcome"] == "skip"


def test_rebuild_checks_it_out_again(home, main, merged):
    assert sweep(*KIND, home)[merged]["rebuild"] == f"git -C {main} worktree add {merged} merged"
    run("rebuild", "--yes")
    assert_works(merged)


def test_own_files_of_its_entry_are_saved_and_its_settings_come_back(home, main, merged):
    plain = with_commit(main, "plain")
    git(main, "merge", "-q", "--no-edit", "plain")
    git(merged, "sparse-checkout", "set", "docs")
    git(merged, "config", "--worktree", "user.email", "me@example.org")
    entry = write(main / ".git/worktrees" / merged.name, {"notes/todo": "mine"})
    backdate(home)
    found = sweep(*KIND, home)
    assert found[merged]["saved"]["files"] == 3 and "saved" not in found[plain] and not entry.exists()
    run("restore", "--to", out := home.parent / "out")
    assert Path(f"{out}{entry}/notes/todo").read_text() == "mine"

    newcomer = home / "elsewhere" / merged.name  # takes the name of its entry
    git(main, "worktree", "add", "-q", "--detach", newcomer)
    run("rebuild", "--yes")
    assert_works(merged)
    assert git(merged, "config", "--worktree", "user.email") == "me@example.org\n"
    assert git(merged, "sparse-checkout", "list") == "docs\n" and not (merged / "src").exists()
    assert not (entry / "config.worktree").exists()


def test_trashed_worktree_is_rebuilt_although_it_is_still_registered(home, main, merged):
    assert sweep(*KIND, "--mode", "trash", home)[merged]["outcome"] == "trashed"
    run("rebuild", "--yes", merged)
    assert_works(merged)


def test_worktree_whose_branch_was_deleted_since_is_rebuilt_at_its_commit(home, main, merged):
    head = git(merged, "rev-parse", "HEAD")
    sweep(*KIND, home)
    git(main, "branch", "-q", "-d", "merged")
    run("rebuild", "--yes", expect=None)
    assert git(merged, "rev-parse", "HEAD") == head


def test_environment_that_goes_with_it_is_salvaged_and_rebuilt_after_it(home, main, merged):
    commit(merged, {"requirements.txt": "", ".gitignore": ".venv\n"})
    git(main, "merge", "-q", "merged")
    venv.create(merged / ".venv", symlinks=True)
    write(merged / ".venv", {"pip.conf": "[global]\ntimeout = 3\n"})
    backdate(home)
    assert sweep(*KIND, home)[merged]["outcome"] == "removed"
    run("rebuild", "--yes")
    assert_works(merged)
    assert (merged / ".venv/bin/python").exists() and "timeout" in (merged / ".venv/pip.conf").read_text()


def test_detached_commits_outlast_it_and_a_prune_of_the_remote(home, main):
    pushed, picked = (with_commit(main, name, "--detach") for name in ("pushed", "picked"))
    heads = [git(top, "rev-parse", "HEAD").strip() for top in (pushed, picked)]
    git(pushed, "push", "-q", "origin", "HEAD:refs/heads/review")
    git(main, "cherry-pick", "-x", heads[1])
    backdate(home)
    found = sweep(*KIND, home)
    assert found[pushed]["outcome"] == found[picked]["outcome"] == "removed"
    git(home.parent / "origin.git", "branch", "-q", "-D", "review")
    git(main, "fetch", "-q", "--prune")
    assert set(heads) <= set(git(main, "rev-list", "--all").split())


def test_worktree_and_fetched_clone_with_reftable_and_sha256(home, new_formats):
    main = cloned(home / "new/app", home / "new.git")
    top, detached = with_commit(main, "done"), with_commit(main, "detached", "--detach")
    git(main, "merge", "-q", "done")
    git(main, "cherry-pick", head := git(detached, "rev-parse", "HEAD").strip())
    found = sweep(*QUARANTINE, main)
    assert found[top]["outcome"] == found[detached]["outcome"] == "quarantined"
    assert head in git(main, "rev-list", "--all")
    run("restore")
    assert_works(top, "done")

    for name in ("clean", "worked"):
        write(home / "new" / name, {"mix.exs": "", "mix.lock": ""})
        git(home / "new" / name, "clone", "-q", str(home / "new.git"), "deps/library")
    commit(clone := home / "new/worked/deps/library", {"mine.txt": "mine"})
    git(clone, "reset", "-q", "--hard", "HEAD~")
    found = scan(home / "new")
    assert found[home / "new/clean/deps"].ready and "lacks commit" in str(found[clone.parent].reasons)


def test_quarantined_worktree_comes_back_after_a_prune(home, main, merged):
    before = snapshot(merged)
    sweep(*QUARANTINE, home)
    assert str(merged) not in git(main, "worktree", "list")
    git(main, "worktree", "prune")
    git(main, "gc", "-q", "--prune=now")
    run("restore")
    assert snapshot(merged) == before
    assert_works(merged)


def test_it_comes_back_detached_if_its_name_and_branch_were_taken_meanwhile(home, main, merged):
    sweep(*QUARANTINE, home)
    git(main, "worktree", "add", "-q", str(other := home / "elsewhere/merged"), "merged")
    run("restore")
    assert_works(merged, branch="")
    assert_works(other)


def test_purge_leaves_nothing_of_it(home, merged):
    sweep(*QUARANTINE, home)
    run("purge", "--all", "--yes")
    assert list((home / ".local/state/dua-clean/quarantine").iterdir()) == []


def test_sample_of_the_stored_entry_still_restores(home, main, merged):
    sweep(*QUARANTINE, home)
    [record] = home.glob(".local/state/dua-clean/quarantine/*/1.entry/record.json")
    sample = json.loads((Path(__file__).parents[3] / "fixtures/formats/worktree-entry-v1.json").read_text())
    written = json.loads(record.read_text())
    record.write_text(json.dumps(sample | {key: written[key] for key in ("entry", "commit")}))
    run("restore")
    assert_works(merged)


DYING = """
import itertools
steps, pid = itertools.count(1), os.getpid()
def hear(event, _):
    is_change = event in ("os.rename", "os.mkdir", "os.rmdir", "os.remove")
    if is_change and os.getpid() == pid and next(steps) == {step}:
        os.kill(pid, 9)
sys.addaudithook(hear)
"""


@pytest.mark.parametrize("action", ["delete", "quarantine", "restore"])
def test_kill_at_any_step_leaves_it_working_restorable_or_gone(home, main, merged, action):
    if action == "restore":
        sweep(*QUARANTINE, home)
    words = ["restore"] if action == "restore" else ["--apply", "--yes", *KIND, "--mode", action, home]
    shutil.copytree(home, saved := home.parent / "saved", symlinks=True)
    for step in range(1, 100):
        killed = run(*words, first=DYING.format(step=step), expect=None).returncode == -9
        run("restore")
        run("purge", "--yes")
        if merged.exists() or action != "delete":
            assert_works(merged)
        assert not list(home.glob("code/**/.dua-clean-*")) and not git(main, "fsck", "--no-dangling")
        if not killed:
            break
        for name in ("code", ".local"):
            shutil.rmtree(home / name, ignore_errors=True)
        shutil.copytree(saved, home, symlinks=True, dirs_exist_ok=True)
    assert 3 < step < 99


def operations(main, top, text):
    def on(place, *words):
        return lambda: git(place, *words, check=False)

    def committed():
        git(write(top, {f"{text}.txt": text}), "add", "-A")
        git(top, "commit", "-q", "-m", text, check=False)

    def landed(*how):
        git(main, "merge", "-q", *how, git(top, "rev-parse", "HEAD").strip(), check=False)
        git(main, "commit", "-q", "-m", text, check=False)
        git(main, "reset", "-q", "--hard")

    return [
        *[committed, lambda: landed("--no-ff", "--no-commit"), lambda: landed("--squash")] * 3,
        *(
            lambda name=name: write(top, {name: text})
            for name in ("src/app.js", ".env", "a.log", f"{text}.md")
        ),
        lambda: write(top, {"node_modules/a/index.js": "built"}),
        on(top, "add", "-A"),
        on(top, "stash", "-q", "-u"),
        on(top, "checkout", "-q", "--detach"),
        on(top, "checkout", "-q", top.name),
        on(top, "reset", "-q", "--hard", "HEAD~"),
        on(top, "commit", "-q", "--amend", "-m", text),
        on(top, "rebase", "-q", "main"),
        on(top, "push", "-q", "-f", "origin", f"HEAD:refs/heads/{top.name}"),
        on(top, "update-index", "--assume-unchanged", "src/app.js"),
        on(top, "update-ref", "refs/worktree/mine", "HEAD"),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_random_work_is_never_lost(home, main, seed):
    chance, tops = random.Random(seed), [added(main, f"w{number}") for number in range(8)]
    for number in range(32):
        chance.choice(operations(main, chance.choice(tops), f"work{number}"))()
    backdate(home)
    commits = {one for top in tops for one in git(top, "rev-list", "HEAD", "--glob=refs/worktree/*").split()}
    logged = {
        one for top in tops for one in git(top, "log", "-g", "--format=%H", "--grep-reflog=^commit").split()
    }
    files = {path: content for top in tops for path, (_, content) in snapshot(top).items() if content}
    staged = {top: git(top, "diff", "--cached") for top in tops}
    heads = {top: git(top, "rev-parse", "HEAD").strip() for top in tops}

    assert "removed" in [entry["outcome"] for entry in sweep(*KIND, "--allow-review", home).values()]
    git(main, "worktree", "prune")
    run("restore")
    left = [main, *filter(Path.exists, tops)]
    assert commits <= {one for top in left for one in git(top, "rev-list", "--all").split()}
    assert logged <= {one for top in left for one in git(top, "rev-list", "--all", "--reflog").split()}
    for top in tops:
        assert staged[top] == (git(top, "diff", "--cached") if top.exists() else "")
        for path in (path for path in files if path.is_relative_to(top)):
            name = path.relative_to(top)
            if top.exists():
                assert path.read_bytes() == files[path]
            elif name.parts[0] not in (".git", "node_modules"):
                assert git(main, "show", f"{heads[top]}:{name}").encode() == files[path]
    git(main, "fsck", "--strict")
