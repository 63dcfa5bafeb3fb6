"""The readers of Node's records and stores, on damaged and unusual input."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import tarfile
import time
import zipfile
from contextlib import closing

import pytest

from dua_clean.tools import catalog
from dua_clean.tools.node import archives, pnpm_index
from fixtures.build import backdate, repository, write
from tests.support.driver import judged, run, snapshot, sweep
from tests.tools.node_registry import LONG_NAME, integrity, tarball

pytestmark = pytest.mark.usefixtures("inline")

TARBALL = tarball("left")


def npm_install(home):
    """As npm leaves one. Returns `node_modules`, and the tarball in the cache."""
    project = repository(home / "app", {"package.json": "{}", ".gitignore": "node_modules"})
    digest = hashlib.sha512(TARBALL).hexdigest()
    cached = home / f".npm/_cacache/content-v2/sha512/{digest[:2]}/{digest[2:4]}/{digest[4:]}"
    write(cached.parent, {cached.name: TARBALL})
    with tarfile.open(cached) as archive:
        files = {one.name.replace("package", "left", 1): archive.extractfile(one).read() for one in archive}
    record = {"packages": {"node_modules/left": {"version": "1.0.0", "integrity": integrity(TARBALL)}}}
    return write(project / "node_modules", files | {".package-lock.json": json.dumps(record)}), cached


def saved_names(home):
    run("restore", "--to", into := home.parent / "saved")
    return {path.name for path in into.rglob("*")}


def touch(file, seconds_from_now):
    os.utime(file, (time.time() + seconds_from_now,) * 2)


@pytest.mark.parametrize("damage", ["none", "missing", "torn", "other", "huge", "fifo"])
def test_only_the_very_tarball_that_was_fetched_vouches(home, damage):
    modules, cached = npm_install(home)
    if damage in ("torn", "huge"):
        os.truncate(cached, 100_000 if damage == "torn" else 1 << 36)
    elif damage == "other":
        cached.write_bytes(tarball("left", form=tarfile.GNU_FORMAT))
    elif damage != "none":
        cached.unlink()
    if damage == "fifo":
        os.mkfifo(cached)
    sweep(modules.parent)
    assert not modules.exists() and ("bulk.bin" in saved_names(home)) == (damage != "none")


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_tarball_is_read_as_tarfile_reads_it(home, form):
    file = write(home, {"a.tgz": tarball("left", form=form)}) / "a.tgz"
    with tarfile.open(file) as archive:
        expected = {one.name[8:]: hashlib.sha256(archive.extractfile(one).read()).digest() for one in archive}
    assert LONG_NAME in expected
    assert {one.name: one.digest for one in archives.tarball_files(str(file), None)} == expected


@pytest.mark.parametrize("content", [b"", b"not an archive", TARBALL[:5000], TARBALL[:20] + b"\xff" * 900])
def test_damaged_archive_is_a_value_error(home, content):
    file = str(write(home, {"archive": content}) / "archive")
    with pytest.raises(ValueError):
        archives.tarball_files(file, None)
    with pytest.raises(ValueError):
        archives.zip_files(file, "left", None)


def test_zip_that_was_edited_vouches_for_nothing(home):
    with zipfile.ZipFile(file := home / "left.zip", "w") as archive:
        archive.writestr("node_modules/left/index.js", "theirs")
    checksum = archives.Digest("sha512", hashlib.sha512(file.read_bytes()).hexdigest())
    assert [one.name for one in archives.zip_files(str(file), "left", checksum)] == ["index.js"]
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("node_modules/left/index.js", "mine")
    with pytest.raises(ValueError):
        archives.zip_files(str(file), "left", checksum)


def test_database_of_pnpm_11_is_read_and_any_torn_row_is_a_value_error(home):
    first, second = (hashlib.sha512(text).hexdigest().encode() for text in (b"a", b"bb"))
    row = b"\xd4r@\x93\xadrequiresBuild\xa4algo\xa5files\xc2\xa6sha512\x82"
    row += b"\xa4a.js\xd4rA\x93\xa6digest\xa4mode\xa4size\xd9\x80" + first + b"\xcd\x01\xa4\x01"
    row += b"\xa4b.jsA\xd9\x80" + second + b"\xcd\x01\xa4\x02"
    store = write(home / "store", {})
    with closing(sqlite3.connect(home / "index.db", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE package_index (key TEXT PRIMARY KEY, data BLOB)")
        rows = [(f"{length}\tleft@1.0.0", row[:length]) for length in range(len(row) + 1)]
        database.execute("BEGIN")
        database.executemany("INSERT INTO package_index VALUES (?, ?)", rows)
        database.execute("COMMIT")
        for file in home.glob("index.db*"):  # pnpm 12 leaves its last rows in the log
            shutil.copy(file, store)
    before = snapshot(store)
    *torn, whole = (pnpm_index.listing_of(str(store), "left@1.0.0", str(n)) for n in range(len(row) + 1))
    files = [(one.name, one.digest.hex().encode(), one.size) for one in pnpm_index.files_in(whole)]
    assert files == [("a.js", first, 1), ("b.js", second, 2)] and snapshot(store) == before
    for listing in torn:
        with pytest.raises(ValueError):
            pnpm_index.files_in(listing)


def test_slow_unpacking_and_late_commands_are_no_edits_but_a_later_file_is(home):
    modules, _ = npm_install(home)
    for path in modules.rglob("*"):
        touch(path, -200)
    touch(modules / "left/bulk.bin", -105)
    touch(modules / ".package-lock.json", -100)
    write(modules, {".bin/left": '#!/bin/sh\nbasedir=$(dirname "$0")\n', "left/android/build/a.o": 1})
    assert judged(modules)[0] == "ready"
    touch(modules / "left/index.js", 0)
    assert judged(modules)[0] == "review"


def test_copy_is_proven_and_an_edit_from_before_the_copy_is_saved(home):
    modules, _ = npm_install(home)
    write(modules, {"left/index.js": "mine"})
    shutil.copytree(modules.parent, copy := home / "copy", copy_function=shutil.copy)
    touch(copy / "node_modules/.package-lock.json", -5)  # a copy may take the record first
    assert sweep(copy)[copy / "node_modules"]["outcome"] == "removed"
    assert saved_names(home) & {"index.js", "bulk.bin"} == {"index.js"}


def test_build_keeps_only_the_copied_packages_that_were_changed(home):
    modules, _ = npm_install(home)
    write(modules.parent, {".gitignore": "node_modules\n.next\n"})
    copied = shutil.copytree(modules / "left", modules.parent / ".next/standalone/node_modules/left")
    write(copied, {"index.js": "mine"})
    sweep(modules.parent, "-i", modules)
    assert saved_names(home) & {"index.js", "only-in-1.0.0.js"} == {"index.js"}


def test_database_beside_the_record_is_for_review(home):
    modules, _ = npm_install(home)
    backdate(write(modules, {".pgdata/PG_VERSION": "16"}))
    verdict, said = judged(modules)
    assert verdict == "review" and "data-inside" in said


def test_only_a_frameworks_own_places_go_unsaved(home):
    project = repository(home / "app", {"package.json": "{}", ".gitignore": ".next\n.astro\n"})
    write(project / ".next", {"cache/webpack/client/0.pack": 100, "cache/scraped.json": "mine"})
    write(project / ".astro", {"cache/webpack/mine.txt": "it is no place of Astro's"})
    sweep(project)
    assert saved_names(home) & {"0.pack", "scraped.json", "mine.txt"} == {"scraped.json", "mine.txt"}


def test_installs_are_told_from_scripts():
    def is_at_work(line):
        return any(re.search(tool.at_work, line) for tool in catalog.TOOLS if tool.at_work)

    installs = (
        "npm ci",
        "npm --prefix p i left",
        "pnpm -C p install",
        "yarn",
        "yarn add a",
        "bun i",
        "deno add a",
    )
    scripts = ("npm run dev", "npm run install", "pnpm dev", "yarn start", "bun run update", "deno task up")
    assert list(filter(is_at_work, installs + scripts)) == list(installs)
