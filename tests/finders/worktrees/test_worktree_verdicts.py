"""Each way to lose work in a worktree, beside a merged worktree that does go."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from dua_clean.guard.snapshot_taker import SnapshotTaker
from dua_clean.model.candidate import Kind
from dua_clean.scan.scanner import Scanner
from dua_clean.system.git import library, opening
from fixtures.build import backdate, git, repository, write
from fixtures.worktrees import added, cloned, commit, with_commit
from tests.support.driver import codes, entries, real_tool, run, scope_for, snapshot, sweep, verdicts

pytestmark = pytest.mark.usefixtures("inline")

KIND = ("--kinds", "worktrees")
CASES = {}


def case(verdict, code):
    def register(make):
        CASES[make.__name__] = make, verdict, code
        return make

    return register


def scanned(root):
    scope = replace(scope_for(root), kinds=frozenset([Kind.WORKTREE]))
    with Scanner(scope, SnapshotTaker(scope).take(())) as scanner:
        return {Path(one.path): one for batch in scanner.scan() for one in batch}


def edit(top, number, text):
    lines = (top / "src/app.js").read_text().split("\n")
    return {"src/app.js": "\n".join([*lines[:number], text, *lines[number + 1 :]])}


def with_submodule(main, top):
    library = repository(main.parents[2] / "library", {"lib.c": "int x;"})
    git(main, "submodule", "add", "-q", str(library), "lib")
    git(main, "commit", "-q", "-m", "Add a library")
    git(top, "merge", "-q", "main")
    git(top, "submodule", "update", "-q", "--init")
    return top / "lib"


@case("skip", "edits")
def tracked_edit(main, top):
    write(top, {"package.json": "[]\n"})


@case("skip", "edits")
def deleted_file(main, top):
    (top / "src/app.js").unlink()


@case("skip", "edits")
def staged_and_then_put_back(main, top):
    git(write(top, {"package.json": "staged"}), "add", "-A")
    write(top, {"package.json": "{}\n"})


@case("skip", "edits")
def intent_to_add(main, top):
    git(write(top, {"new.js": ""}), "add", "-N", "new.js")


@case("skip", "edits")
def made_executable(main, top):
    (top / "src/app.js").chmod(0o755)


@case("skip", "edits")
def edit_hidden_by_skip_worktree(main, top):
    git(top, "update-index", "--skip-worktree", "package.json")
    write(top, {"package.json": "[]\n"})


@case("skip", "edits")
def edit_hidden_by_assume_unchanged(main, top):
    git(top, "update-index", "--assume-unchanged", "package.json")
    write(top, {"package.json": "[]\n"})


@case("review", "other-files")
def untracked_file_that_status_hides(main, top):
    git(main, "config", "status.showUntrackedFiles", "no")
    write(top, {"src/deep/notes.md": "mine"})


@case("review", "other-files")
def ignored_file_of_its_own(main, top):
    write(main, {".env": "KEY=1"})
    write(top, {".env": "KEY=2"})


@case("skip", "linked")
def ignored_file_that_the_main_checkout_links_to(main, top):
    (main / ".env").symlink_to(write(top, {".env": "KEY=1"}) / ".env")


@case("ready", "clean")
def ignored_file_that_the_main_checkout_has(main, top):
    for place in (main, top):
        write(place, {".env": "KEY=1", "scratch/a.txt": "same"})


@case("ready", "clean")
def proven_artifact(main, top):
    write(top, {"node_modules/left/index.js": 5000})


@case("review", "other-files")
def artifact_with_work_in_it(main, top):
    write(top / "node_modules", {"mine/index.ts": "x", ".package-lock.json": '{"packages": {}}'})


@case("skip", "unmerged")
def unpushed_commit(main, top):
    commit(top, {"a.txt": "a"})


@case("ready", "merged")
def pushed_commit(main, top):
    commit(top, {"a.txt": "a"})
    git(top, "push", "-q", "origin", "HEAD")


@case("skip", "unmerged")
def detached_commit(main, top):
    git(top, "checkout", "-q", "--detach")
    commit(top, {"a.txt": "a"})


@case("skip", "unmerged")
def detached_commit_that_was_left_behind(main, top):
    detached_commit(main, top)
    git(top, "checkout", "-q", "topic")


@case("ready", "merged")
def detached_inside_main(main, top):
    git(top, "checkout", "-q", "--detach")


@case("ready", "merged")
def squashed(main, top):
    commit(top, edit(top, 3, "first"))
    commit(top, {"b.txt": "b"})
    commit(main, edit(main, 30, "meanwhile"))
    git(main, "merge", "-q", "--squash", "topic")
    git(main, "commit", "-q", "-m", "Squashed")
    commit(main, edit(main, 3, "changed again since"))


@case("skip", "unmerged")
def squashed_and_then_continued(main, top):
    squashed(main, top)
    commit(top, {"c.txt": "c"})


@case("ready", "merged")
def picked_one_by_one_and_changed_in_between(main, top):
    first, second = commit(top, edit(top, 3, "first")), commit(top, edit(top, 30, "second"))
    git(main, "cherry-pick", "-x", first)
    commit(main, edit(main, 3, "changed again"))
    git(main, "cherry-pick", "-x", second)


@case("skip", "unmerged")
def picked_in_part(main, top):
    git(main, "cherry-pick", "-x", commit(top, {"a.txt": "a"}))
    commit(top, {"b.txt": "b"})


@case("skip", "unmerged")
def commit_that_it_has_left_is_only_in_a_remote_tracking_ref(main, top):
    detached_commit(main, top)
    git(top, "push", "-q", "origin", "HEAD:refs/heads/shared")
    git(top, "checkout", "-q", "topic")


@case("skip", "trunk")
def default_branch_while_the_main_checkout_is_on_another(main, top):
    git(main, "checkout", "-q", "-b", "feature")
    git(top, "checkout", "-q", "main")


@case("skip", "operation")
def picking(main, top):
    commit(main, {"a.txt": "a"})
    git(top, "merge", "-q", "main")
    git(top, "cherry-pick", "main", check=False)  # it stops, as nothing is left to commit


@case("ready", "merged")
def rebased_onto_main(main, top):
    picked = [commit(top, {name: name}) for name in ("a.txt", "b.txt")]
    commit(main, {"other.txt": "other"})
    git(main, "cherry-pick", *picked)


@case("ready", "merged")
def amended_rebased_and_merged(main, top):
    commit(top, {"a.txt": "a"})
    git(top, "commit", "-q", "--amend", "-m", "Better")
    commit(top, {"b.txt": "b"})
    commit(main, {"other.txt": "other"})
    git(top, "rebase", "-q", "main")
    git(main, "merge", "-q", "topic")


@case("ready", "clean")
def stash_outlasts_it(main, top):
    git(write(top, {"package.json": "stashed"}), "stash", "-q")


@case("ready", "clean")
def clean_submodule(main, top):
    with_submodule(main, top)


@case("refused", "repository")
def submodule_with_a_commit_that_it_has_left(main, top):
    commit(with_submodule(main, top), {"lib.c": "int y;"})
    git(top, "submodule", "update", "-q")


@case("refused", "repository")
def submodule_with_an_edit(main, top):
    write(with_submodule(main, top), {"lib.c": "int y;"})


@case("refused", "repository")
def submodule_whose_store_alone_has_work(main, top):
    git(write(with_submodule(main, top), {"lib.c": "int y;"}), "stash", "-q")
    git(top, "submodule", "deinit", "-q", "--all")


@case("skip", "locked-worktree")
def locked(main, top):
    git(main, "worktree", "lock", "--reason", "agent pid=1", str(top))


@case("skip", "operation")
def bisecting(main, top):
    git(top, "bisect", "start")


@case("skip", "operation")
def rebasing(main, top):
    git(top, "-c", "sequence.editor=echo break >", "rebase", "-q", "-i", "HEAD")


@case("refused", "repository")
def repository_in_an_ignored_directory(main, top):
    repository(top / "scratch/tool", {"a": "a"})


@case("refused", "repository")
def worktree_inside(main, top):
    git(main, "worktree", "add", "-q", "--lock", "--detach", str(top / "scratch/inner"))


@case("skip", "private-refs")
def private_ref(main, top):
    git(top, "update-ref", "refs/worktree/mine", "HEAD")


@case("ready", "clean")
def sparse_checkout(main, top):
    git(top, "sparse-checkout", "set", "docs")


@case("skip", "edits")
def sparse_checkout_with_an_edit_outside_its_cone(main, top):
    git(top, "sparse-checkout", "set", "docs")
    write(top, {"src/app.js": "mine"})


@case("hold", "git-error")
def sparse_index(main, top):
    git(top, "sparse-checkout", "set", "--sparse-index", "docs")


@case("ready", "clean")
def index_of_version_4_and_converted_line_endings(main, top):
    commit(main, {".gitattributes": "*.txt text eol=crlf\n", "a.txt": "one\ntwo\n"})
    git(top, "merge", "-q", "main")
    git(top, "update-index", "--index-version", "4")


@case("hold", "filtered")
def filter_that_leaves_something_out(main, top):
    git(main, "config", "filter.strip.clean", f"touch {main}/.git/filter-ran; grep -v output")
    commit(top, {".gitattributes": "*.nb filter=strip\n", "a.nb": "code\noutput\n"})
    git(main, "merge", "-q", "topic")


@case("ready", "clean")
def lfs_file(main, top):
    real_tool("git-lfs")
    git(main, "lfs", "install", "--local", "--skip-repo")
    commit(top, {".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "large"})
    git(main, "merge", "-q", "topic")


@case("hold", "filtered")
def lfs_file_that_the_repository_has_no_copy_of(main, top):
    lfs_file(main, top)
    shutil.rmtree(main / ".git/lfs/objects")


@case("hold", "git-error")
def damaged_index(main, top):
    os.truncate(main / ".git/worktrees/topic/index", 50)


@case("review", "repository-gone")
def entry_was_pruned(main, top):
    shutil.rmtree(main / ".git/worktrees/topic")


@pytest.mark.parametrize("name", CASES)
def test_verdict(home, main, merged, name):
    make, verdict, code = CASES[name]
    make(main, top := added(main, "topic"))
    backdate(home)
    before, branches = snapshot(home.parent), git(main, "for-each-ref")
    found = scanned(home)
    assert snapshot(home.parent) == before
    assert found[top].verdict == verdict and code in {one.code for one in found[top].reasons}, found[
        top
    ].reasons
    assert (found[merged].tier, found[merged].find.group) == ("orphan", str(main)) and main not in found

    content = snapshot(top)
    assert sweep(*KIND, home, expect=int(verdict == "hold"))[merged]["outcome"] == "removed"
    assert snapshot(top) == ({} if verdict == "ready" else content)
    assert str(merged) not in git(main, "worktree", "list") and git(main, "for-each-ref") == branches


IN_NEW_FORMATS = (
    *(staged_and_then_put_back, edit_hidden_by_skip_worktree, ignored_file_that_the_main_checkout_has),
    *(detached_commit_that_was_left_behind, amended_rebased_and_merged, squashed, picked_in_part, picking),
    *(picked_one_by_one_and_changed_in_between, private_ref, filter_that_leaves_something_out),
    *(clean_submodule, submodule_whose_store_alone_has_work, submodule_with_a_commit_that_it_has_left),
)


@pytest.mark.parametrize("name", [make.__name__ for make in IN_NEW_FORMATS])
def test_verdict_with_reftable_and_sha256(home, new_formats, main, name):
    make, verdict, code = CASES[name]
    make(main, top := added(main, "topic"))
    backdate(home)
    before = snapshot(home)
    found = scanned(home)[top]
    assert (main / ".git/reftable").is_dir() and snapshot(home) == before
    assert found.verdict == verdict and code in {reason.code for reason in found.reasons}, found.reasons


def test_reflog_in_a_reftable_is_read_even_if_pygit2_opens_the_repository(home, new_formats, monkeypatch):
    git(home, "config", "--global", "init.defaultObjectFormat", "sha1")
    main = cloned(home / "app", home.parent / "origin.git")
    detached_commit_that_was_left_behind(main, top := added(main, "topic"))
    free = added(main, "free")
    backdate(home)
    opened = []
    monkeypatch.setattr(opening, "LibraryReader", opened.append)
    monkeypatch.setattr(library, "opened", lambda host, top, bare=False: SimpleNamespace(workdir=f"{top}/"))
    found = scanned(home)
    assert "only its own reflog" in found[top].reasons[0].text and found[free].proven and not opened


def test_worktree_used_today_waits_unless_commits_of_its_own_are_merged(home, main, merged):
    looked_at = added(main, "looked-at")
    backdate(home)
    git(looked_at, "status")
    new, done, squash, pushed, reused = added(main, "new"), *(with_commit(main, name) for name in "abcd")
    git(main, "merge", "-q", "a", "d")
    git(main, "cherry-pick", "b")
    git(pushed, "push", "-q", "origin", "HEAD")
    git(new, "merge", "-q", "main")
    git(reused, "checkout", "-q", "-b", "next-task")
    assert verdicts(*KIND, home) == {
        **dict.fromkeys((merged, looked_at, done, squash), "ready"),
        **dict.fromkeys((new, pushed, reused), "review"),
    }


def test_process_in_it_or_a_link_from_a_live_checkout_keeps_it(home, main, merged, child):
    busy, linked = added(main, "busy"), added(main, "linked")
    (write(main / "node_modules", {}) / "lib").symlink_to(linked / "src")
    backdate(home)
    child(cwd=busy / "src"), child(cwd=main)
    assert verdicts(*KIND, home) == {merged: "ready", busy: "skip", linked: "skip"}


def test_moved_worktree_holds(home, main, merged):
    moved = added(main, "topic").rename(home / "code/moved")
    backdate(home)
    assert verdicts(*KIND, home) == {merged: "ready", moved: "hold"}


def test_worktree_of_a_deleted_repository_is_quarantined_and_comes_back(home, main, merged):
    shutil.rmtree(main)
    before = snapshot(merged)
    assert sweep(*KIND, "--allow-review", home)[merged]["outcome"] == "quarantined"
    run("restore")
    assert snapshot(merged) == before


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_shallow_and_partial_clones_fetch_nothing(home, main, option):
    commit(main, edit(main, 1, "second"))
    git(main, "push", "-q", "origin", "main")
    git(origin := home.parent / "origin.git", "config", "uploadpack.allowFilter", "true")
    git(home, "clone", "-q", option, origin.as_uri(), "thin/app")
    done, open_work = added(home / "thin/app", "done"), with_commit(home / "thin/app", "open")
    backdate(home)
    before = snapshot(home)
    found = verdicts(*KIND, home / "thin")
    assert found[done] == "ready" and found[open_work] in ("skip", "hold") and snapshot(home) == before


def test_repositorys_own_list_leads_outside_dir_and_into_dot_directories(home, main):
    tops = [home / ".cursor/worktrees/app/one", main / "scratch/two"]
    for top in tops:
        git(main, "worktree", "add", "-q", "--detach", str(top))
    backdate(home)
    assert verdicts(*KIND, main) == dict.fromkeys(tops, "ready")


@pytest.mark.parametrize("trunk", [(), ("../work", "main"), ("-b", "borrowed", "../main")])
def test_bare_repository_keeps_its_trunk_or_else_its_last_checkout(home, main, trunk):
    git(home, "clone", "-q", "--bare", str(main), "bare/app.git")
    bare = home / "bare/app.git"
    if trunk:
        git(bare, "worktree", "add", "-q", *trunk)
    added(bare, "one"), added(bare, "two")
    backdate(home)
    found = sweep(*KIND, "--allow-review", home / "bare")
    [left] = (path for path in found if path.exists())
    assert codes(found[left])[0] == "trunk" and (left.name in ("one", "two")) == (not trunk)


def test_row_gives_the_branch_and_the_proof(home, merged):
    backdate(home)
    shown = run("--once", *KIND, home).stdout
    assert "(merged)" in shown and "3d" in shown and "merged: HEAD is in main" in shown
    assert {"clean", "merged", "idle"} <= set(codes(entries("why", merged)[merged]))
