"""A worktree's entry goes last, and is looked at again then."""

from dua_clean.disposal import worktree_entry
from fixtures.build import backdate, write
from tests.disposal.salvaged import before_call, saved
from tests.support.driver import sweep


def test_what_is_written_in_it_while_the_worktree_goes_is_saved(home, main, merged, monkeypatch):
    entry = write(main / ".git/worktrees" / merged.name, {"todo": "first", "same": "once"})
    backdate(home)
    before_call(
        monkeypatch, worktree_entry, "remove", lambda *_: write(entry, {"todo": "later", "new": "mine"})
    )
    assert sweep("--kinds", "worktrees", home)[merged]["outcome"] == "removed" and not entry.exists()
    expected = [("same", b"once"), ("todo", b"first"), ("new", b"mine"), ("todo", b"later")]
    assert saved() == [(entry / name, content) for name, content in expected]
