"""Keeps a test's dua-clean inside that test's scratch directory, whatever the test gets wrong.

The test process imports this, and every Python that it starts loads it from PYTHONPATH. It hears
the audit events that dua-clean raises before it changes a path or runs a tool's command.
"""

import os
import sys

VARIABLE = "DUA_CLEAN_TEST_FENCE"


def _stop_outside(event, arguments):
    if event in ("dua_clean.dispose", "dua_clean.command"):
        fence = os.environ.get(VARIABLE)
        # A tool finds what to remove from its HOME.
        path = (
            arguments[0] if event == "dua_clean.dispose" else os.path.realpath(arguments[1].get("HOME", "/"))
        )
        if not fence or not path.startswith(fence + "/"):
            raise InterruptedError(f"A test tried to dispose of {path}, outside {fence}.")


sys.addaudithook(_stop_outside)
