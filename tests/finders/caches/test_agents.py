"""Coding agents' logs, temporary output and transcripts."""

import json
import os
import re
import time

import pytest

from fixtures.build import write
from tests.support.driver import codes, listing, run, snapshot, sweep, verdicts, without

pytestmark = pytest.mark.usefixtures("inline")

KIND = ("--kinds", "caches")
OLD, NEW, LIVE = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "abc")
KEPT = {
    ".claude/settings.json": "{}",
    ".claude/history.jsonl": "{}",
    ".claude/debug/notes.txt": "mine",
    ".claude/projects/-code-app/memory/MEMORY.md": "learnt",
    ".claude/projects/-code-app/sessions-index.json": "{}",
    ".codex/auth.json": "{}",
    ".codex/state_5.sqlite": "threads",
    ".codex/session_index.jsonl": "{}",
    ".codex/memories/a.md": "learnt",
    ".gemini/tmp/app/memory/MEMORY.md": "learnt",
}


def aged(directory, files, days):
    write(directory, files)
    for path in (directory, *directory.rglob("*")):
        if any(name.startswith(str(path.relative_to(directory))) for name in files):
            os.utime(path, (time.time() - days * 86400,) * 2)
    return [directory / name for name in files]


@pytest.fixture
def temporary(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_TMPDIR", str(home.parent / "tmp"))
    return home.parent / f"tmp/claude-{os.geteuid()}"


def claude_session(home, temporary, session, days, project="-code-app"):
    """Its log, output and transcript."""
    return [
        *aged(home / ".claude/debug", {f"{session}.txt": 100}, days),
        *aged(temporary / project, {f"{session}/tasks/b1.output": 100}, days),
        *aged(home / ".claude/projects" / project, {f"{session}.jsonl": 100}, days),
    ]


def rollout(session, **meta):
    line = json.dumps({"type": "session_meta", "payload": {"id": session, **meta}})
    return {f"sessions/2026/01/02/rollout-2026-01-02T03-04-05-{session}.jsonl": f"{line}\n"}


def test_sweep_takes_logs_and_output_and_nothing_that_was_said_or_made(home, temporary):
    write(home, KEPT)
    log, output, transcript = claude_session(home, temporary, OLD, 2)
    [made] = aged(temporary, {f"-code-app/{OLD}/scratchpad/report.md": "the only copy"}, 2)
    mcp = ".cache/claude-cli-nodejs/-code-app/mcp-logs-github/2026-01-02T03-04-05-000Z.jsonl"
    logs = aged(home, {mcp: 100, ".codex/log/codex-tui.log": 100}, 2)
    found = listing(*KIND)
    assert codes(found[transcript])[0] == "transcript" and found[made.parent]["tier"] == "review"
    sweep("--all")
    assert not any(path.exists() for path in (log, output, *logs))
    assert all(path.exists() for path in (transcript, made, *(home / name for name in KEPT)))


def test_transcripts_go_by_age_and_can_be_restored(home):
    write(home, KEPT)
    for session, days in ((NEW, 1), (OLD, 60)):
        files = {
            f".claude/projects/-code-app/{session}{end}": 100 for end in (".jsonl", "/subagents/a.jsonl")
        }
        files |= {f".gemini/tmp/app/chats/session-2026-01-02T03-04-{session[:8]}.json": 100}
        going = aged(home, files, days) + aged(home / ".codex", rollout(session), days)
    before = without(snapshot(home), home / ".local")
    sweep(*KIND, "--allow-review", "--older-than", "30d")
    assert without(snapshot(home), home / ".local") == without(before, *going, going[1].parent.parent)
    run("restore")
    assert without(snapshot(home), home / ".local") == before


def test_what_a_running_claude_is_using_stays(home, temporary, child):
    finished, live = claude_session(home, temporary, OLD, 2), claude_session(home, temporary, LIVE, 2)
    write(home, {f".claude/sessions/{child().pid}.json": json.dumps({"sessionId": LIVE})})
    cleared = claude_session(home, temporary, NEW, -0.001)
    sweep(*KIND, "--allow-review", "--mode", "delete")
    assert [path.exists() for path in (*finished, *live, *cleared)] == [False] * 3 + [True] * 6


def test_claude_that_registers_no_session_keeps_its_project(home, temporary, child):
    project = write(home / "code/app", {})
    its = claude_session(home, temporary, LIVE, 2, re.sub("[^a-zA-Z0-9]", "-", str(project)))
    other = claude_session(home, temporary, OLD, 2)
    child("open('/proc/self/comm', 'w').write('claude')", cwd=project)
    found = verdicts(*KIND)
    assert [found[path] for path in (its[1].parent, its[2], other[1].parent)] == ["skip", "skip", "ready"]


def test_session_out_of_sight_stays_for_a_day_and_a_damaged_register_holds(home, temporary):
    recent, crashed = claude_session(home, temporary, LIVE, 0.1), claude_session(home, temporary, OLD, 2)
    for pid, session in ((999_999_998, LIVE), (999_999_999, OLD)):
        write(home, {f".claude/sessions/{pid}.json": json.dumps({"sessionId": session})})
    found = verdicts(*KIND)
    assert (found[recent[1].parent], found[crashed[1].parent]) == ("skip", "ready")
    write(home, {".claude/sessions/1.json": "{"})
    assert set(verdicts(*KIND).values()) == {"hold"}


def test_temporary_directory_that_is_a_link_is_not_followed(home, temporary):
    claude_session(home, home / "elsewhere", OLD, 2)
    temporary.parent.mkdir()
    temporary.symlink_to(home / "elsewhere")
    assert not [path for path in listing(*KIND) if path.name == "tasks"]


def test_codex_conversation_that_a_fork_needs_stays(home):
    [base] = aged(home / ".codex", rollout(OLD), 60)
    [fork] = aged(home / ".codex", rollout(NEW, history_base={"thread_id": OLD}), 1)
    assert verdicts(*KIND) == {base: "skip", fork: "review"}
