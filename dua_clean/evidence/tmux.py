"""The sessions of the user's tmux server."""

import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from dua_clean.evidence import programs

_TIMEOUT = 5
# With no room to create the socket's directory, there is no socket in it either.
_NO_SERVER = ("no server running", "no sessions", "(No such file or directory)", "(No space left on device)")


class Sessions(NamedTuple):
    others: tuple[str, ...] = ()
    own_clients: tuple[int, ...] = ()  # the pids attached to the session that we run in


def read(env: Mapping[str, str], ancestors: Collection[int]) -> Sessions:
    """No tmux and no server are empty answers. A tmux that fails is an OSError."""
    tmux = programs.locate("tmux", env)
    if tmux is None:
        return Sessions()

    def ask(*arguments: str) -> list[str]:
        answer = programs.run([tmux, "-u", *arguments], env, _TIMEOUT)
        if answer.status and not any(phrase in answer.errors for phrase in _NO_SERVER):
            raise OSError(answer.complaint)
        return [line for line in os.fsdecode(answer.output).split("\n") if line]

    def by_pid(*arguments: str) -> dict[int, str]:
        rows = (line.partition(" ") for line in ask(*arguments))
        return {int(pid): session for pid, _, session in rows if pid.isdecimal()}

    names = ask("list-sessions", "-F", "#{session_name}")
    if not names or "TMUX" not in env:
        return Sessions(tuple(names))
    panes = by_pid("list-panes", "-a", "-F", "#{pane_pid} #{session_name}")
    own = {session for pid, session in panes.items() if pid in ancestors}
    clients = by_pid("list-clients", "-F", "#{client_pid} #{session_name}")
    return Sessions(
        tuple(name for name in names if name not in own),
        tuple(pid for pid, session in clients.items() if session in own),
    )
