"""Both ways of filling the table of statuses give what `lstat` and `du` give."""

import os
import platform
import sys

import pytest

from dua_clean.evidence import tree
from dua_clean.evidence.statuses import ROWS, Statuses
from fixtures.build import write
from tests.support.driver import du

MACHINES = ("x86_64", "aarch64", "unknown")


def test_only_the_layout_of_this_machine_passes_the_trial():
    direct = {machine for machine in MACHINES if Statuses(machine).is_direct}
    assert direct <= {platform.machine()}
    library, version = platform.libc_ver()
    if library == "glibc" and tuple(map(int, version.split("."))) >= (2, 33) and sys.maxsize > 2**32:
        assert direct == {platform.machine()} & set(MACHINES)


@pytest.mark.parametrize("machine", MACHINES)
def test_columns_are_those_of_lstat_and_a_missing_name_has_no_row(home, machine):
    write(home, {"file": 5000, "directory/": ""})
    os.link("file", "again")
    os.symlink("directory", "link")
    os.utime("file", (0, -86400))
    names, table = os.listdir(b"."), Statuses(machine)
    assert not table.fill(b"d", names) and not table.fill(b"d", [names[0], b"missing", names[1]])
    assert table.names == names + names[:2]
    assert [(path, type(error)) for path, error in table.failures] == [(b"d/missing", FileNotFoundError)]
    columns = (
        table.inodes,
        table.devices,
        table.links,
        table.owners,
        table.sizes,
        table.modified,
        table.blocks,
    )
    for row, name in enumerate(table.names):
        status = os.lstat(name)
        wanted = [*status[1:5], status.st_size, status.st_mtime_ns // 10**9, status.st_blocks]
        assert [column[row] for column in columns] == wanted
        assert [kind[row] for kind in table.kinds()] == [name == b"directory", name != b"directory"]


@pytest.mark.parametrize("machine", MACHINES)
def test_directories_that_fill_the_table_exactly_or_several_times_are_summed_whole(
    home, monkeypatch, machine
):
    sizes = {"exact": ROWS, "several": 2 * ROWS + 1, "one": 1}
    top = write(home / "top", {f"{name}/{n}": n % 3 for name, size in sizes.items() for n in range(size)})
    os.link(top / "exact/1", top / "several/link")
    table = Statuses(machine)
    monkeypatch.setattr(tree, "_table", lambda: table)
    walk, todo, parts = tree.Walk(str(top)), tree.start(str(top)), []
    while todo:
        part, todo = tree.measure(walk, todo)
        parts.append(part)
    usage = tree.combine(walk, parts).usage
    assert (usage.size, usage.entries) == (du(top), sum(sizes.values()) + 5)
