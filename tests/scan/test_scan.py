"""Discovery, the pool and the figures."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import psutil
import pytest

from dua_clean.model.candidate import Choice
from dua_clean.model.groups import Forest, Group, outline
from dua_clean.model.totals import Totals
from dua_clean.scan.pipeline import MOST_ACTIVE
from dua_clean.scan.scanner import Scanner
from dua_clean.system import children, tree
from dua_clean.system.pool import Job, Pool
from fixtures import projects
from fixtures.build import git, write
from tests.support.driver import (
    document,
    du,
    has_ended,
    listing,
    patched,
    run,
    scan,
    scope_for,
    unprivileged,
    until,
    verdicts,
)


def caches(top, number):
    return [write(top / f"p{n}/.ruff_cache", {"a/b": 1000 * n}) for n in range(number)]


@pytest.fixture
def blocked(monkeypatch, tmp_path):
    """Sizing any directory with `stuck` in its path writes the worker's pid, and never returns."""
    real, waiting = tree.sum_directories, write(tmp_path / "waiting", {})

    def stuck(todo, *more):
        if b"/stuck" in todo[0]:
            (waiting / str(os.getpid())).touch()
            signal.pause()
        return real(todo, *more)

    monkeypatch.setattr(tree, "sum_directories", stuck)
    monkeypatch.setattr(threading, "active_count", lambda: 1)  # so that workers are forks, and inherit this
    return lambda: [int(path.name) for path in waiting.iterdir()]


def collect(batches, found, condition):
    def step():
        found.update((Path(candidate.path), candidate) for candidate in next(batches))
        return condition()

    until(step)


def test_blocked_candidates_do_not_delay_later_ones(home, blocked):
    caches(home / "stuck", 3)
    wanted, found = set(caches(home / "deeper/down/free", 10)), {}
    with Scanner(scope_for(home, threads=2)) as scanner:
        scanner.may_correct = True
        collect(scanner.scan(), found, lambda: wanted <= found.keys() and len(blocked()) >= 3)
    assert found.keys() == wanted


def test_cancelling_with_a_full_queue_returns_and_leaves_no_worker(home, blocked):
    caches(home / "stuck", 100)
    with Scanner(scope_for(home, threads=2)) as scanner:
        collect(scanner.scan(), {}, lambda: scanner.progress.active == MOST_ACTIVE and blocked())
    assert not any(map(psutil.pid_exists, blocked()))


def test_killed_worker_holds_its_candidate_and_no_other(home, blocked):
    [stuck], others, found = caches(home / "stuck", 1), caches(home / "free", 20), {}
    killed = set()

    def kill_what_is_stuck():
        """First the stretch of the walk that met it, and then the task that it is given alone."""
        for pid in set(blocked()) - killed:
            os.kill(pid, signal.SIGKILL)
            killed.add(pid)
        return len(found) == 21

    with Scanner(scope_for(home, threads=1)) as scanner:
        collect(scanner.scan(), found, kill_what_is_stuck)
    assert {path: candidate.status for path, candidate in found.items()} == {
        stuck: "hold",
        **dict.fromkeys(others, "ready"),
    }


def test_workers_die_with_a_killed_parent(home):
    caches(home, 1)
    code = "import signal; from dua_clean.system import tree; tree.sum_directories = lambda *_: "
    code += f"(open('{home}/waiting', 'w').close(), signal.pause())"
    with subprocess.Popen([*patched(code), "--once"]) as process:
        until((home / "waiting").exists)
        workers = psutil.Process(process.pid).children()
        process.kill()

    assert workers and until(lambda: all(has_ended(worker.pid) for worker in workers))


def test_pool_takes_work_after_going_idle(home):
    answers = []
    with Pool(2) as pool:
        assert not children.running()  # no work, no processes
        for moment in (0, 2**40):
            todo = [os.fsencode(write(home, {"f": 1}))]
            heard = partial(lambda moment, newest: answers.append(newest > moment), moment)
            pool.add(Job(tree.last_change, (str(home), moment, frozenset()), todo, heard, answers.append))
            until(lambda: pool.step(0.1) or not pool.jobs)
            pool.step(0)
    assert answers == [True, None, False, None]


def test_workers_are_spawned_when_threads_run(home, monkeypatch):
    modules = projects.node(home / "p")
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    monkeypatch.delattr(os, "fork")
    assert scan(home)[modules].usage.size == du(modules)


def test_never_more_than_32_are_active(home):
    choices = [Choice(str(path)) for path in caches(home, 150)]
    with Scanner(scope_for(home)) as scanner:
        assert sum(map(len, scanner.recheck(choices))) == 150
    assert scanner.progress.most_active == 32


def test_results_are_identical_at_any_number_of_workers(home):
    made = caches(home, 40)
    write(made[0], {f"d{n}/f{m}": 1 for n in range(90) for m in range(100)})  # enough to be split
    for directory in made[::3]:
        os.link(made[7] / "a/b", directory / "link")
    one, two, four = (document("--once", "-t", count, home) for count in (1, 2, 4))
    assert one["entries"] == two["entries"] == four["entries"]
    assert one["totals"] == two["totals"] == four["totals"] == dict.fromkeys(one["totals"], du(*made))
    assert {entry["path"]: entry["sizeBytes"] for entry in one["entries"]} == {str(d): du(d) for d in made}


def test_discovery_does_not_stat_ordinary_files(home, tmp_path):
    strace = ["strace", "-f", "-s", "4096", "-e", "trace=%file", "-o", tmp_path / "calls"]
    if not shutil.which("strace") or subprocess.run([*strace, "true"]).returncode:
        pytest.skip("needs strace")
    write(projects.node(home / "p"), {"../src/ordinary.c": 1, "../ordinary.h": 1, "sized.js": 1})
    run("--once", home, prefix=strace)
    calls = (tmp_path / "calls").read_text()
    assert "sized.js" in calls and "ordinary." not in calls


def test_file_linked_from_a_store_is_freed_by_neither(home):
    first, second = projects.node(home / "a"), projects.node(home / "b")
    stored = write(home / "store", {"f": 409_600}) / "f"
    for modules in (first, second):
        os.link(stored, modules / "f")
        os.link(stored, modules / "again")
    found = document("--once", home)
    assert [(e["sizeBytes"], e["reclaimBytes"]) for e in found["entries"]] == [
        (du(first), du(first) - 409_600)
    ] * 2
    assert found["totals"] == {"sizeBytes": du(first, second), "reclaimBytes": du(first, second) - 409_600}
    stored.unlink()
    assert document("--once", home)["totals"]["reclaimBytes"] == du(first, second)
    assert listing("-l", home)[first]["sizeBytes"] == du(first, options=["-l"])


def test_sweep_counts_a_shared_file_once(home):
    first, second = projects.node(home / "a"), projects.node(home / "b")
    os.link(write(first, {"f": 409_600}) / "f", second / "f")
    total = du(first, second)
    # One at a time, so that the first has gone when the second is checked.
    serial = patched("from dua_clean.disposal import execute; execute._MOST_PENDING = 0")
    assert (
        f"Removed 2 directories ({total} B)"
        in run("--apply", "-y", "--no-salvage", "-f", "bytes", home, command=serial).stdout
    )


def test_refused_candidate_changes_no_hard_link_total(home):
    kept, refused = projects.node(home / "a"), projects.node(home / "b")
    os.link(write(kept, {"f": 409_600}) / "f", refused / "f")
    git(home / "b", "add", "-f", "node_modules")
    alone, together = document("--once", home / "a"), document("--once", home)
    assert (
        alone["totals"] == together["totals"] == {"sizeBytes": du(kept), "reclaimBytes": du(kept) - 409_600}
    )


def test_removing_from_totals_undoes_adding(home):
    made = caches(home, 4)
    for directory in made[:3]:
        os.link(made[3] / "a/b", directory / "link")
    found = list(scan(home).values())
    totals = Totals(found)
    while found:
        totals.remove(found.pop())
        assert (totals.size, totals.reclaim) == (Totals(found).size, Totals(found).reclaim)


def test_apparent_size_counts_a_sparse_file_in_full(home):
    modules = projects.node(home / "p")
    os.truncate(modules / "right/index.js", 10**9)
    assert listing(home)[modules]["sizeBytes"] < 10**6 < 10**9 < listing("-A", home)[modules]["sizeBytes"]


def test_symlinks_are_not_followed(home):
    modules = projects.node(home / "w/p")
    (home / "w/z:").symlink_to("/")
    (home / "w/loop").symlink_to(".")
    (modules / "lib").symlink_to(write(home / "big", {"f": 10**6}))
    (write(home / "w/q", {"package.json": "{}"}) / "node_modules").symlink_to(modules)
    assert {path: entry["sizeBytes"] for path, entry in listing(home / "w").items()} == {modules: du(modules)}


def test_overlapping_and_aliased_roots_give_each_candidate_once(home):
    modules = projects.node(home / "w/p")
    (home / "alias").symlink_to("w")
    found = document("--once", "w", "alias", "w/p", "w/p/node_modules", "w/../w/")
    assert [entry["path"] for entry in found["entries"]] == [str(modules)]


def test_depth_limits_discovery_and_not_sizing(home):
    near, far = projects.node(home / "w"), projects.node(home / "w/sub")
    assert [set(listing("-d", depth, "w")) for depth in (0, 1, 2)] == [set(), {near}, {near, far}]
    assert listing("--max-depth", 0, near)[near]["sizeBytes"] == du(near)


def test_discovery_has_no_depth_limit(home):
    code = "import os\nfor _ in range(2500): os.mkdir('d'); os.chdir('d')\nos.mkdir('.ruff_cache')"
    subprocess.run([sys.executable, "-c", code], check=True)
    try:
        found = document("--once", home)
        assert [entry["status"] for entry in found["entries"]] == ["hold"]  # its path is too long to use
    finally:
        subprocess.run(["rm", "-rf", home / "d"], check=True)


def test_exclusions_go_by_whole_component(home):
    excluded, similar = projects.node(home / "w/proj"), projects.node(home / "w/proj.v2")
    for spelling in ("proj", "w/proj", home / "w/proj", "~/w/proj/", "x,proj", "pr?j"):
        assert set(listing("-i", spelling, home)) == {similar}
    assert set(listing("-i", "w/proj", home / "w", cwd=similar)) == {similar}
    assert verdicts("-i", excluded / "left", "w")[excluded] == "refused"


def test_ignore_file_has_gitignore_syntax(home):
    made = [projects.node(home / "w" / name, in_git=False) for name in ("old-1", "old-2", "new", "holder")]
    write(made[3], {"x/patched.keep": 1})
    write(home, {"rules": "\ufeff# mine\r\nold-*\r\n!old-2\r\n*.keep\r\n"})
    assert verdicts("--ignore-from", "rules", "w") == {made[1]: "ready", made[2]: "ready", made[3]: "refused"}


def test_unreadable_parts_are_reported(home):
    modules = projects.node(home / "w/p")
    (modules / "left").chmod(0)
    write(home / "w/closed", {}).chmod(0)
    found = document("--once", "w", prefix=unprivileged())
    assert [entry["status"] for entry in found["entries"]] == ["hold"]
    assert found["problems"] == [f"{home}/w/closed: cannot be read: Permission denied"]
    run("--once", "w/closed", prefix=unprivileged(), expect=1)
    run("--dry-run", "w", prefix=unprivileged(), expect=1)


def test_candidate_removed_while_it_is_sized_is_dropped(home):
    doomed, other = caches(home, 2)
    code = "import shutil; from dua_clean.system import tree; real = tree.sum_directories\n"
    code += "def then_remove(todo, *more):\n"
    code += " is_doomed, answer = b'/p0/' in todo[0], real(todo, *more[:1], 1, *more[2:])\n"
    code += f" return (is_doomed and shutil.rmtree('{doomed}', True), answer)[1]\n"
    code += "tree.sum_directories = then_remove"
    assert verdicts(home, command=patched(code)) == {other: "ready"}


def test_groups_are_virtual_parents(home):
    for directory in ("proj", "proj/sub", "proj.v2", "proj/sub/deep/er"):
        write(
            home / directory,
            {".ruff_cache/x": 1, **({} if "e" in directory or "." in directory else {".tox/x": 1})},
        )
    write(home / "proj.v2", {".tox/.git/": ""})  # refused, so no sibling
    groups = {
        str(p.relative_to(home)): e["group"] and e["group"][len(str(home)) :]
        for p, e in listing(home).items()
    }
    assert groups == {
        **dict.fromkeys(("proj/.ruff_cache", "proj/.tox"), "/proj"),
        **dict.fromkeys(
            ("proj/sub/.ruff_cache", "proj/sub/.tox", "proj/sub/deep/er/.ruff_cache"), "/proj/sub"
        ),
        **dict.fromkeys(("proj.v2/.ruff_cache", "proj.v2/.tox")),
    }


def test_shape_of_the_forest_does_not_depend_on_arrival(home):
    rng = random.Random(1)
    for _ in range(60):
        write(
            home.joinpath(*rng.choices(["a", "a.b", "b"], k=rng.randint(1, 4))),
            {rng.choice([".tox/x", ".nox/x"]): 1},
        )
    found = list(scan(home).values())
    shapes = set()
    for _ in range(20):
        rng.shuffle(found)
        rows = outline(Forest(found).top)
        shapes.add(json.dumps([(d, n.path, len(n.members) if isinstance(n, Group) else 0) for d, n in rows]))
    assert len(shapes) == 1
    assert all(
        n == sum(c.path.startswith(path + "/") for c in found) for _, path, n in json.loads(shapes.pop())
    )
