import shlex
import shutil
import subprocess

import pytest

from fixtures import projects
from fixtures.build import write


@pytest.fixture
def w(home):
    """proj holds a nested group; proj.v2 only shares its prefix."""
    top = home / "w"
    projects.node(top / "proj", 900_000)
    write(
        top / "proj",
        {".next/a": 500_000, "ui/package.json": "{}", "ui/node_modules/a": 200_000, "ui/.next/a": 90_000},
    )
    projects.node(top / "proj.v2", 30_000)
    return top


@pytest.fixture
def terminal():
    """Runs a command in tmux, and then shows its exit status and the terminal's settings."""
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")

    def tmux(*words):
        return subprocess.run(["tmux", "-u", *words], capture_output=True, text=True).stdout

    def start(*command):
        script = (
            f'a=$(stty -g); {shlex.join(map(str, command))}; s=$?; [ $a = $(stty -g) ] && echo "sane $s"; cat'
        )
        tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script)
        return tmux

    yield start
    tmux("kill-server")  # the scratch TMUX_TMPDIR's, which is ours
