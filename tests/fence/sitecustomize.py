"""Keeps a test's dua-clean inside that test's scratch directory, whatever the test gets wrong.

The test process imports this, and every Python that it starts loads it from PYTHONPATH. It hears
the audit event that the disposer raises before it touches a path.
"""

import os
import sys

VARIABLE = "DUA_CLEAN_TEST_FENCE"


def _stop_outside(event, arguments):
    if event == "dua_clean.dispose":
        fence = os.environ.get(VARIABLE)
        if not fence or not arguments[0].startswith(fence + "/"):
            raise InterruptedError(f"A test tried to dispose of {arguments[0]}, outside {fence}.")


sys.addaudithook(_stop_outside)
