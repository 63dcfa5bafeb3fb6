"""What goes is what the user named, kept and confirmed, and no more."""

import json
import os
import shlex
import subprocess

import pytest

from dua_clean import api
from dua_clean.model import shell
from fixtures.build import write
from tests.support.driver import COMMAND, at_the_prompt, codes, listing, run, sweep

pytestmark = pytest.mark.usefixtures("inline")

PROJECT = {"package.json": "{}", "package-lock.json": "{}", "node_modules/a/index.js": "1"}


def test_a_record_vouches_only_for_what_it_lists(home):
    record = json.dumps({"packages": {"node_modules/a": {}}})
    write(home / "web", PROJECT | {"node_modules/.pgdata/PG_VERSION": "16", "node_modules/a/PG_VERSION": "9"})
    write(home / "web", {"node_modules/.package-lock.json": record})
    entry = listing(home)[home / "web/node_modules"]
    assert entry["tier"] == "review" and codes(entry)[0] == "data-inside"
    assert ".pgdata" in entry["reasons"][0]


def test_a_commands_name_is_the_command_beside_a_directory_of_that_name(home):
    write(home / "keep", PROJECT)
    write(home / "thesis", PROJECT)
    run("keep", "thesis")
    assert list(listing("./keep")) == [home / "keep/node_modules"]
    sweep(home)
    assert (home / "thesis/node_modules").exists() and not (home / "keep/node_modules").exists()


def test_the_mode_is_the_one_that_was_confirmed(home):
    write(home / "web", {"package.json": "{}", "node_modules/a/index.js": "1"})
    with at_the_prompt("--allow-review", home) as answer:
        write(home / "web", {"package-lock.json": "{}"})
        _, entries = answer()
    assert entries[home / "web/node_modules"]["outcome"] == "quarantined"


@pytest.mark.parametrize("name", ["site [old]", "[slug]", "a*b?", "back\\slash [1]"])
@pytest.mark.parametrize("is_link", [False, True])
def test_a_kept_path_is_literal(home, name, is_link):
    kept = write(home / ("real" if is_link else name), PROJECT)
    if is_link:
        (home / name).symlink_to(kept)
    lookalike = write(home / "s", PROJECT)
    run("keep", name)
    assert "matches nothing" not in run("--apply", "--yes", home).stderr
    assert (kept / "node_modules").exists() and not (lookalike / "node_modules").exists()


@pytest.mark.parametrize(
    "keyword", [{"older_than": "30d"}, {"min_size": "1G"}, {"only": "rust"}, {"free": 1}]
)
def test_dispose_does_not_ignore_a_filter(home, keyword):
    path = write(home / "web", PROJECT) / "node_modules"
    with pytest.raises(api.InputError, match=next(iter(keyword))):
        api.dispose(path, **keyword)
    assert path.exists()


def test_the_command_of_a_dry_run_can_be_pasted(home):
    excluded, other = write(home / "a\u3000b", PROJECT), write(home / "c", PROJECT)
    line = run("--dry-run", "-i", excluded, home).stdout.splitlines()[-1]
    pasted = line.partition("dua-clean")[2]
    subprocess.run(["sh", "-c", f"{shlex.join(COMMAND)}{pasted} --yes"], check=True, capture_output=True)
    assert (excluded / "node_modules").exists() and not (other / "node_modules").exists()


@pytest.mark.parametrize("word", ["-a\tb", "it's 100%\x1b!", "a\nb\n\n", "\udcff\\n", "$(x) `y`", ""])
def test_a_shell_reads_a_quoted_word_back(word):
    spelt = shell.command(["printf", "%s", word])
    assert spelt.isprintable()
    assert subprocess.run(["bash", "-c", spelt], capture_output=True).stdout == os.fsencode(word)
