"""`plan` and `apply`."""

import json
import os
import random
import shlex
import shutil
from pathlib import Path

import pytest

from dua_clean.api import plan_file
from dua_clean.cli.main import main
from fixtures import projects
from fixtures.build import git, repository, write
from tests.support.driver import codes, configure, document, run, snapshot, unprivileged, without

pytestmark = pytest.mark.usefixtures("inline")


def plan_of(*listed):
    rows = [entry if isinstance(entry, dict) else {"path": str(entry)} for entry in listed]
    return write(Path.home(), {"plan.json": json.dumps({"version": 1, "entries": rows})}) / "plan.json"


def apply(file, *arguments, **options):
    return {
        entry["path"]: entry for entry in document("apply", file, "--yes", *arguments, **options)["entries"]
    }


def test_plan_holds_only_ready_entries_of_the_chosen_tiers(home):
    ready, doubtful = projects.node(home / "a"), write(home / "b/node_modules", {"x": 1})
    write(projects.node(home / "c"), {".git/": ""})

    def planned(*arguments):
        return [entry["path"] for entry in json.loads(run("plan", "--stdout", *arguments).stdout)["entries"]]

    assert (planned(), planned("--tiers", "review"), planned("--min-size", "1G")) == (
        [str(ready)],
        [str(doubtful)],
        [],
    )


def test_apply_is_a_dry_run_without_yes_and_adds_nothing(home):
    planned = projects.node(home / "w/a")
    run("plan", "-o", "plan.json", "w")
    later = projects.node(home / "w/b")
    assert "Dry run" in run("apply", "plan.json").stdout and planned.exists()
    run("apply", "plan.json", "--yes")
    assert not planned.exists() and later.exists()


def test_printed_command_applies_the_plan(home):
    outside = repository(home.parent / "out side", {".gitignore": "dist", "dist/a.js": 1})
    command = shlex.split(
        run("plan", "-o", "my plan.json", "--names", "dist", outside).stdout.splitlines()[-1]
    )
    run(*command[1:])
    assert not (outside / "dist").exists()


def test_printed_command_reads_pins_from_the_same_directories(home):
    unused = write(home / ".rbenv/versions/2.7.8", {"bin/ruby": 1})
    work = write(home.parent / "work", {"a/.ruby-version": "3.3.0"})
    planned = run("plan", "-o", "plan.json", "--kinds", "toolchains", work).stdout
    assert "in 1 directory" in planned and f"--root {work}" in planned
    write(work, {"b/.ruby-version": "2.7.8"})
    assert "pinned" in run(*shlex.split(planned.splitlines()[-1])[1:]).stdout and unused.exists()


@pytest.mark.parametrize(
    ("complaint", "outcome"), [("no such command `uninstall'", "removed"), ("busy", "failed")]
)
def test_only_a_manager_that_cannot_uninstall_is_passed_over(home, complaint, outcome):
    unused = write(home / ".rbenv/versions/2.7.8", {"bin/ruby": 1})
    write(home, {"a/.ruby-version": "3.3.0", "bin/rbenv": '#!/bin/sh\necho "$SAY" >&2; exit 1'})
    (home / "bin/rbenv").chmod(0o755)
    env = os.environ | {"PATH": str(home / "bin"), "SAY": complaint}
    assert apply(plan_of(unused), env=env, expect=None)[str(unused)]["outcome"] == outcome
    assert unused.exists() == (outcome == "failed")


def link(path, target):
    path.parent.mkdir(exist_ok=True)
    path.symlink_to(target)
    return path


def after(modules, _):
    return modules


REFUSALS = {
    "relative": ("refused", "bad-path", lambda home, m: "w/p/node_modules"),
    "dot dot": ("refused", "bad-path", lambda home, m: f"{home}/w/ok/../p/node_modules"),
    "empty": ("refused", "bad-path", lambda home, m: ""),
    "nul": ("refused", "bad-path", lambda home, m: f"{m}\0"),
    "outside home": ("refused", "outside", lambda home, m: projects.node(home.parent / "elsewhere")),
    "home": ("refused", "home", lambda home, m: home),
    "root": ("refused", "home", lambda home, m: "/"),
    "symlink": ("refused", "symlink", lambda home, m: link(home / "w/q/node_modules", m)),
    "symlinked parent": (
        "refused",
        "symlink",
        lambda home, m: link(home / "w/q", projects.node(home.parent / "elsewhere").parent) / "node_modules",
    ),
    "protected name": ("refused", "protected", lambda home, m: projects.node(home / "w/.ssh")),
    "newly protected": (
        "refused",
        "protected",
        lambda home, m: after(m, configure('protect = ["p/node_modules"]')),
    ),
    "source": ("refused", "unrecognised", lambda home, m: write(home / "w/p/src", {"a.js": 1})),
    "file": ("refused", "not-a-directory", lambda home, m: home / "w/p/index.js"),
    "part of a candidate": ("refused", "inside", lambda home, m: m / "left"),
    "installed": ("refused", "installed", lambda home, m: projects.node(home / ".vscode/e")),
    "now tracked": (
        "refused",
        "tracked",
        lambda home, m: after(m, git(m.parent, "add", "-f", "node_modules")),
    ),
    "review": ("refused", "review", lambda home, m: write(home / "w/q/node_modules", {"x": 1})),
    "grown": ("refused", "grown", lambda home, m: write(m, {"more": 2 << 20})),
    "unreadable": ("hold", "unreadable", lambda home, m: after(m, (m / "left/lib").chmod(0))),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refused_entry_stays_and_the_permitted_one_goes(home, case):
    outcome, code, prepare = REFUSALS[case]
    permitted, path = projects.node(home / "w/ok"), str(prepare(home, projects.node(home / "w/p")))
    claims = {
        "status": "ready",
        "tier": "cache-safe",
        "rule": "node",
        "kind": "artifact",
        "sizeBytes": 30_000,
    }
    file = plan_of({"path": path, **claims}, permitted)
    before = snapshot(home.parent)
    run("apply", file, prefix=unprivileged(), expect=1)
    found = apply(file, prefix=unprivileged(), expect=1)
    assert (found[path]["outcome"], codes(found[path])[0]) == (outcome, code)
    assert without(snapshot(home.parent), home / ".local") == without(before, permitted)


def test_entry_in_use_or_gone_is_no_failure(home, child):
    busy, gone, free = (projects.node(home / name) for name in ("busy", "gone", "free"))
    shutil.rmtree(gone.parent)
    child(cwd=busy.parent)
    found = apply(plan_of(busy, gone, free))
    assert [found[str(path)]["outcome"] for path in (busy, gone, free)] == ["skip", "gone", "removed"]


def test_duplicate_and_nested_entries_are_handled_once(home):
    modules = write(projects.node(home / "p"), {"a/node_modules/x": 1})
    found = document(
        "apply", plan_of(modules / "a/node_modules", modules, f"{modules}/", "~/p/node_modules"), "-y"
    )
    assert [(entry["path"], entry["outcome"]) for entry in found["entries"]] == [(str(modules), "removed")]


def test_root_and_allow_review_admit_their_entries(home):
    outside, doubtful = projects.node(home.parent / "elsewhere"), write(home / "q/node_modules", {"x": 1})
    found = apply(plan_of(outside, doubtful), "--root", outside.parent, "--allow-review")
    assert [found[str(path)]["outcome"] for path in (outside, doubtful)] == ["removed", "quarantined"]


def test_home_may_be_a_symlink(home):
    modules, alias = projects.node(home / "p"), link(home.parent / "alias", home)
    apply(plan_of(alias / "p/node_modules"), env=os.environ | {"HOME": str(alias)})
    assert not modules.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le"])
def test_plan_as_an_editor_saves_it_reads_the_same(home, encoding):
    text = '{\r\n"entries": [{"sizeBytes": 1e4, "path": "~/caf\u00e9/node_modules/"}],\r\n"version": 1}\r\n'
    write(home, {"plan.json": text.encode(encoding)})
    [choice] = plan_file.read("plan.json", {"~": str(home)}, False).choices
    assert (choice.path, choice.size) == (f"{home}/café/node_modules", 10_000)


MALFORMED = {
    "broken": ('{"version": 1,\n "entries": [GOOD,]}', "line 2, column"),
    "empty": ("", "line 1, column 1"),
    "list": ("[GOOD]", "JSON object"),
    "too new": ('{"version": 2, "entries": [GOOD]}', "newer"),
    "no version": ('{"entries": [GOOD]}', "version"),
    "no path": ('{"version": 1, "entries": [GOOD, {}]}', "entry 2"),
    "bad size": ('{"version": 1, "entries": [GOOD, {"path": "/a", "sizeBytes": NaN}]}', "sizeBytes"),
    "repeated key": ('{"version": 1, "entries": [], "entries": [GOOD]}', "twice"),
    "too deep": ('{"version": 1, "entries": [GOOD], "x": ' + "[" * 200_000, "deeply"),
    "too many": ('{"version": 1, "entries": [GOOD' + ', {"path": "/a"}' * 200_000 + "]}", "200,000"),
}


@pytest.mark.parametrize("case", [*MALFORMED, "too large"])
def test_malformed_plan_exits_2_with_nothing_touched(home, case):
    text, complaint = MALFORMED.get(case, ("", "64 MiB"))
    modules = projects.node(home / "p")
    write(home, {"plan.json": text.replace("GOOD", json.dumps({"path": str(modules)}))})
    if case == "too large":
        os.truncate(home / "plan.json", plan_file.LARGEST + 1)
    assert complaint in run("apply", "plan.json", "--yes", expect=2).stderr
    assert modules.exists() and not (home / ".local").exists()


def test_no_mutation_of_a_plan_gives_a_traceback(home, capfd, monkeypatch):
    monkeypatch.setenv("DUA_CLEAN_DEBUG", "1")  # so that a fault is raised here
    projects.node(home / "p", in_git=False)
    original, rng = run("plan", "--stdout").stdout.encode(), random.Random(4)
    junk = [
        b"null",
        b"[]",
        b"{}",
        b"-1",
        b"1e999",
        b"9" * 5000,
        b'"\\ud800"',
        b'"/\\u0000"',
        b'"/' + b"a" * 5000 + b'"',
    ]
    statuses = set()
    for _ in range(250):
        lines = original.split(b"\n")
        path_line = next(number for number, line in enumerate(lines) if b'"path"' in line)
        at = path_line if rng.random() < 0.2 else rng.randrange(len(lines))
        key, colon, _ = lines[at].partition(b": ")
        noise = (
            rng.randbytes(rng.randint(0, 4)) if rng.random() < 0.3 else key + colon + rng.choice(junk) + b","
        )
        lines[at] = noise
        write(home, {"plan.json": b"\n".join(lines)})
        statuses.add(main(["apply", "plan.json", "--ignore-live", *rng.choice([[], ["--json"]])]))
    capfd.readouterr()
    assert statuses == {0, 1, 2}
