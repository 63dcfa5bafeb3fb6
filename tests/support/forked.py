"""Runs the command's `main` in a fork of the test process, which saves starting Python and importing."""

import ctypes
import gc
import os
import pickle
import pkgutil
import re
import signal
import subprocess
import sys
import tempfile
import traceback
from importlib import import_module

import dua_clean
from dua_clean.cli.main import main
from dua_clean.system.pool import InlinePool
from dua_clean.tools import catalog

_CAPABILITY_VERSION_3, _CAPBSET_DROP = 0x20080522, 24
_DAC_OVERRIDE, _DAC_READ_SEARCH, _FOWNER = 1, 2, 3

for _module in pkgutil.walk_packages(dua_clean.__path__, "dua_clean."):
    if not _module.name.startswith(("dua_clean.tui", "dua_clean.__main__")):
        import_module(_module.name)
for _tool in catalog.TOOLS:
    re.compile(_tool.at_work or "")  # once, and not in every fork


class PoolWithoutWorkers(InlinePool):
    """Each task and each answer is still pickled, as on the way to a worker and back."""

    def __init__(self, size, context):
        super().__init__(context)

    def add(self, job):
        function, kept = job.function, int(job.in_context)
        job.function = lambda *given: _sent(_sent(function)(*given[:kept], *_sent(given[kept:])))
        super().add(job)


def _sent(value):
    return pickle.loads(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))


def run(words, env=None, cwd=None, first="", unprivileged=False):
    """The command, after the Python code in `first`."""

    def command():
        variables = dict(os.environ if env is None else env)
        os.environ.clear()
        os.environ.update(variables)
        os.chdir(cwd or ".")
        exec(first, {"os": os, "sys": sys})
        return main(words)

    status, output, errors = _in_a_fork(command, unprivileged)
    return subprocess.CompletedProcess(words, status, os.fsdecode(output), os.fsdecode(errors))


def call(function, unprivileged=False):
    """What `function` returns. It must print nothing."""

    def answer():
        sys.stdout.buffer.write(pickle.dumps(function()))
        return 0

    status, output, errors = _in_a_fork(answer, unprivileged)
    assert status == 0, os.fsdecode(errors)
    return pickle.loads(output)


def _in_a_fork(function, unprivileged):
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        if not (pid := os.fork()):
            _child(function, unprivileged, output, errors)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        output.seek(0)
        errors.seek(0)
        return status, output.read(), errors.read()


def _child(function, unprivileged, output, errors):
    status = 70
    try:
        gc.disable()  # it would copy every page that it looked at
        signal.alarm(120)
        for number, file in enumerate((os.open(os.devnull, os.O_RDONLY), output.fileno(), errors.fileno())):
            os.dup2(file, number)
        os.closerange(3, 4096)
        sys.stdin, sys.stdout, sys.stderr = (
            os.fdopen(number, mode, encoding="utf-8", closefd=False) for number, mode in enumerate("rww")
        )
        if unprivileged:
            _obey_permissions()
        status = function()
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def _obey_permissions():
    """Give up the capabilities that let root past permission bits, for the programs that it starts too."""
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    for capability in (_DAC_OVERRIDE, _DAC_READ_SEARCH, _FOWNER):
        assert libc.prctl(_CAPBSET_DROP, ctypes.c_ulong(capability)) == 0
        for index in range(3):  # effective, permitted and inheritable
            sets[index] &= ~(1 << capability)
    assert libc.capset(header, sets) == 0
