"""Odd platforms, names and files are met with a clear answer, and with bounded work."""

import fcntl
import gc
import os
import subprocess
import sys

from dua_clean import api
from dua_clean.system import children
from fixtures import projects, stores
from fixtures.build import write
from tests.support.driver import codes, configure, listing, patched, run, sweep


def test_windows_gets_its_message():
    windows = "sys.modules['fcntl'] = sys.modules['pwd'] = None; from dua_clean.cli.start import run"
    code = f"import os, sys; {windows}; os.name = 'nt'; run()"
    assert "not on Windows" in run(command=[sys.executable, "-c", code], expect=2).stderr


def test_a_scan_that_is_dropped_unread_leaves_no_process(home):
    before = children.running()
    scan = api.scan_async(home)
    assert children.running() > before
    del scan
    gc.collect()
    assert children.running() == before


def test_keep_reports_a_lock_that_is_not_let_go(home):
    config = configure("protect = []")
    descriptor = os.open(config.parent, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    assert "another run is editing it" in run("keep", home, expect=1).stderr
    os.close(descriptor)
    assert config.read_text() == "protect = []"


def test_a_failed_commands_password_is_shown_and_stored_nowhere(home):
    cache = stores.cache(home / ".cache/uv", "uv")
    script = "#!/bin/sh\necho 'error: https://me:hunter2@example.invalid/a?token=hunter2' >&2; exit 1"
    (write(home / "tools", {"uv": script}) / "uv").chmod(0o755)
    done = run("--apply", "--yes", "--kinds", "caches", env=os.environ | {"PATH": f"{home}/tools"}, expect=1)
    said = done.stdout + done.stderr + (home / ".local/state/dua-clean/journal.jsonl").read_text()
    assert cache.exists() and "example.invalid" in said and "hunter2" not in said


def test_a_virtualenv_named_like_the_template_is_rebuilt_in_its_project(home):
    project = write(home / "p", {"requirements.txt": ""})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / "{saved}"], check=True)
    assert sweep(home)[project / "{saved}"]["outcome"] == "removed"
    run("rebuild", "--yes", expect=None)
    assert (project / "{saved}/pyvenv.cfg").exists()


def test_a_record_with_a_million_blank_lines_is_read(home):
    """A reader that is not linear would never end."""
    blank = "\n" * 1_000_000
    project = {"package.json": "{}", "pnpm-lock.yaml": "", "pnpm-workspace.yaml": blank + "packages: []"}
    write(home / "p", project | {"node_modules/.modules.yaml": blank + "layoutVersion: 5"})
    assert "record" in codes(listing(home)[home / "p/node_modules"])


def test_a_large_damaged_record_is_refused_in_little_memory(home):
    modules = write(projects.node(home / "p"), {".package-lock.json": "[" + "[]," * 10_000_000})
    limited = patched("import resource; resource.setrlimit(resource.RLIMIT_DATA, (300 << 20,) * 2)")
    assert codes(listing(home, command=limited)[modules])[0] == "bad-record"


def test_many_protections_are_not_looked_up_again_for_each_removal(home, tmp_path):
    kept = [write(home / f"kept/k{number}", {}) for number in range(300)]
    configure(f"protect = {list(map(str, kept))}")
    caches = [write(home / f"p{number}/.ruff_cache", {"x": 1}) for number in range(40)]
    count = "from dua_clean.system.spellings import TypedPlaces as R; real = R.resolve\n"
    count += f"R.resolve = lambda *a: open('{tmp_path}/n', 'a').write('.') and real(*a)"
    sweep(home, "--threads", "1", first=count)
    assert not any(map(os.path.exists, caches)) and (tmp_path / "n").stat().st_size <= 300 * 5
