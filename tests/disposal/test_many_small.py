"""A long run of small caches shares its tasks, and its last looks at the disk for a moment."""

import pytest

from dua_clean import api
from dua_clean.disposal import acts, execute, order, salvage
from fixtures.build import repository, write
from tests.disposal.salvaged import before_call, bytecode, saved
from tests.support.driver import codes, patched, run, sweep

# The first disposal stages a file in another cache, and every look at the disk is noted.
_CODE = """
import subprocess
from dua_clean.scan import examiner, pipeline
from dua_clean.disposal import order
pipeline._AHEAD_AGE, order._MANY_SMALL, order._MOST_FOLLOWING = {age}, 10, 5
once = [["git", "-C", "{top}", "add", "-f", "{staged}"]]
sys.addaudithook(lambda event, _: event == "dua_clean.dispose" and once and subprocess.run(once.pop()))
forget = examiner.Disk.forget_before
def noted(self, moment):
    self.git.forget = lambda: (print(file=open("{top}/../looks", "a")), type(self.git).forget(self.git))
    forget(self, moment)
examiner.Disk.forget_before = noted
"""


def swept(home, number, staged, age):
    top = repository(home / "code", {".gitignore": ".ruff_cache\n"})
    caches = [write(top / f"p{n:03}/.ruff_cache", {"CACHEDIR.TAG": 1}) for n in range(number)]
    found = sweep(top, command=patched(_CODE.format(top=top, staged=caches[staged], age=age)), expect=1)
    assert [cache for cache in caches if cache.exists()] == [caches[staged]]
    assert "tracked" in codes(found[caches[staged]])
    return len((home / "looks").read_text())


def test_long_run_shares_its_looks_and_still_sees_a_change_further_on(home):
    assert swept(home, 20, staged=8, age=60) < 20


@pytest.mark.parametrize(("number", "age"), [(12, 0), (5, 60)])
def test_very_next_one_is_looked_at_again_once_the_moment_has_passed_or_if_they_are_few(home, number, age):
    assert swept(home, number, staged=1, age=age) >= number


def test_long_run_shares_its_tasks_and_a_failure_to_save_keeps_only_its_own(home, monkeypatch):
    def refuse_one(directory, number, contents):
        if "/p007/" in contents.origin:
            raise OSError("no room")

    monkeypatch.setattr(order, "_MANY_SMALL", 10)
    before_call(monkeypatch, salvage, "store", refuse_one)
    caches = [write(bytecode(home / f"p{n:03}"), {"mine.pyc": f"work {n}"}) for n in range(40)]
    found = sweep(home, expect=1)
    assert "not-saved" in codes(found[caches[7]]) and (caches[7] / "mine.pyc").read_text() == "work 7"
    assert [path for path in home.glob("p*/*") if path.is_dir()] == [caches[7]]
    wanted = {cache / "mine.pyc": b"work %d" % n for n, cache in enumerate(caches) if n != 7}
    assert dict(saved()) == wanted


def test_history_of_an_interrupted_run_has_every_removal_and_says_what_was_not_reached(home, monkeypatch):
    heard = []

    def interrupt_at_the_fifth(*_):
        heard.append(True)
        if len(heard) == 5:
            raise KeyboardInterrupt

    caches = [bytecode(home / f"p{n:03}") for n in range(40)]
    with monkeypatch.context() as interrupting:
        interrupting.setattr(order, "_MANY_SMALL", 10)
        interrupting.setattr(execute, "_MOST_SMALL_PENDING", 20)
        before_call(interrupting, acts.Acts, "_deleted", interrupt_at_the_fifth)
        run("--apply", "--yes", home, expect=130)
    run("purge", "--yes")
    [batch] = [one for one in api.history() if one.command]
    assert batch.totals.keys() == {"removed", "unfinished", "not reached"}
    assert sum(batch.totals.values()) == 40
    gone = [str(cache) for cache in caches if not cache.exists()]
    assert sorted(one.path for one in batch.entries) == gone
