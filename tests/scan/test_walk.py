"""The one walk: how much work it does, and what it sights for the guard and the tools."""

import os
from collections import Counter
from pathlib import Path

import pytest

from dua_clean import api
from dua_clean.scan import sightings, survey
from dua_clean.scan.scanner import Scanner
from dua_clean.system import tree
from fixtures import projects
from fixtures.build import write
from fixtures.toolchains import install, link, virtualenv
from tests.support.driver import at_the_prompt, codes, entries, listing, scope_for, sweep, verdicts


@pytest.fixture
def listed(monkeypatch, tmp_path):
    """How often each directory has been listed or sized, in this process and its forks."""
    log, real_list, real_sum = tmp_path / "listed", sightings.list_directory, tree.sum_directories

    def note(packed):
        with log.open("ab") as file:
            file.write(packed)

    def list_directory(path, *more):
        note(os.fsencode(path) + b"\0")
        return real_list(path, *more)

    def sum_directories(todo, top, budget, apparent, shapes, skip, rows, *more):
        tally = real_sum(todo, top, budget, apparent, shapes, skip, True, *more)
        note(tally[7])
        return tally if rows else (*tally[:7], b"", b"", *tally[9:])

    monkeypatch.setattr(sightings, "list_directory", list_directory)
    monkeypatch.setattr(tree, "sum_directories", sum_directories)
    monkeypatch.setattr(sightings, "_TICK", 0)  # a test's directories are all new
    return lambda: Counter(os.fsdecode(log.read_bytes()).split("\0")[:-1])


def test_every_kind_and_space_list_each_directory_once(home, listed):
    unused, pinned = (install(home, "nvm", "node", version) for version in ("18.0.0", "20.0.0"))
    modules = projects.node(home / "code/app")
    write(home, {"code/app/src/deep/.nvmrc": "20", "photos/2020/a.jpg": 1})
    watched = (home, home / "code/app/src/deep", home / "photos/2020", modules, modules / "left")
    found = {Path(one.path): one for one in api.scan(all=True)}
    assert [found[path].verdict for path in (unused, pinned, modules)] == ["ready", "skip", "ready"]
    assert [listed()[str(path)] for path in watched] == [1] * 5
    api.space()
    assert [listed()[str(path)] for path in watched] == [2] * 5


def test_sweep_of_three_toolchains_walks_home_once_and_again_only_what_changed(home, listed):
    versions = [install(home, "nvm", "node", f"18.{minor}.0") for minor in range(3)]
    deep = write(home / "code/app/src", {"../.nvmrc": "20"})
    assert [entry["outcome"] for entry in sweep("--kinds", "toolchains").values()] == ["removed"] * 3
    assert listed()[str(deep)] == listed()[str(deep.parent)] == 1 < listed()[str(versions[0].parent)]


def test_home_is_walked_only_when_something_needs_it(home, listed):
    modules, elsewhere = projects.node(home / "code/app"), write(home / "photos", {})
    assert verdicts(home / "code") == {modules: "ready"}
    assert listing("--kinds", "toolchains", home / "code") == {}
    assert not listed()[str(elsewhere)]


@pytest.mark.parametrize("narrowing", [("-d", "0"), ("-i", "app"), ()])
def test_pins_count_inside_candidates_and_whatever_narrows_the_search(home, narrowing):
    in_source, in_output, unused = (install(home, "pyenv", "python", f"3.{minor}.1") for minor in (7, 8, 9))
    write(home / "code/app", {"a/b/.python-version": "3.7.1", "tox.ini": ""})
    virtualenv(home / "code/app/.tox/py38", in_output)
    found = verdicts("--all", *narrowing)
    assert [found[one] for one in (in_source, in_output, unused)] == ["skip", "skip", "ready"]


def test_survey_has_links_out_of_installs_and_not_those_that_stay_inside(home):
    modules, target = projects.node(home / "code/app"), write(home / "store", {"f": 1})
    outward = {link(modules / name, target / "f") for name in ("a", "left/a", "@scope/b/package.json")}
    inward = link(modules / "inward", "left")
    with Scanner(scope := scope_for(home)) as scanner:
        assert sum(map(len, scanner.scan())) == 1
        assert scanner._walk._sighted.links == set(map(str, outward))
    surveyed = survey.of(scope)
    assert set(surveyed.links) == {(str(one), str(one.resolve())) for one in (*outward, inward)}
    assert surveyed.named(".git") == [f"{home}/code/app/.git"]


def test_link_from_what_stays_keeps_a_candidate_in_every_way_in(home):
    needed, free = projects.node(home / "w/a"), projects.node(home / "w/b")
    link(home / "w/excluded/deep/er/link", needed / "left")
    assert verdicts("-i", "excluded", "-d", 2, "w") == {needed: "skip", free: "ready"}
    assert [one.status for one in api.scan(home / "w") if one.path == str(needed)] == ["skip"]
    assert api.explain(needed).status == "skip"
    assert [result.outcome for result in api.dispose([needed, free])] == ["skip", "removed"]


def test_sweep_of_a_directory_keeps_what_a_link_elsewhere_in_home_needs(home):
    needed, free = projects.node(home / "code/a"), projects.node(home / "code/b")
    link(home / "other/link", needed / "left")
    assert entries("--dry-run", "code")[needed]["outcome"] == "skip"
    found = sweep("code")
    assert (found[needed]["outcome"], found[free]["outcome"]) == ("skip", "removed")


def test_early_row_is_corrected_when_the_walk_ends(home):
    needed = projects.node(home / "w/a")
    link(home / "w/other/link", needed / "left")
    with Scanner(scope_for(home / "w")) as scanner:
        scanner.may_correct = True
        assert [one.status for batch in scanner.scan() for one in batch] == ["ready", "skip"]


def test_link_made_at_the_prompt_keeps_its_target(home):
    needed, free = projects.node(home / "w/a"), projects.node(home / "w/b")
    with at_the_prompt(home / "w") as answer:
        link(home / "w/new/deep/link", needed / "left")
        _, found = answer()
    assert (found[free]["outcome"], found[needed]["outcome"]) == ("removed", "skip")
    assert "linked" in codes(found[needed])
