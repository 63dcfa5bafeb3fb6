"""Times the TUI from outside, through a pseudo-terminal."""

import fcntl
import os
import re
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self): yield Static("painted")
Empty().run()
"""


@contextmanager
def on_a_terminal(command):
    master, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    process = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal)
    try:
        yield master
    finally:
        process.kill()
        process.wait()
        os.close(master)
        os.close(terminal)


def read_until(master, is_there):
    seen = b""
    while not is_there(seen):
        assert select.select([master], [], [], 60)[0], "nothing was painted"
        seen += os.read(master, 1 << 16)
    return seen


def first_paint(command, text):
    began = time.perf_counter()
    with on_a_terminal(command) as master:
        read_until(master, lambda seen: text in seen)
        return time.perf_counter() - began


def empty_first_paint():
    return first_paint([sys.executable, "-c", EMPTY_APP], b"painted")


def key_to_paint(command, while_scanning):
    """Seconds from each Space to the repaint of its mark; only those made while rows still stream in."""
    delays = []
    with on_a_terminal(command) as master:
        # A group that still grows is only partly marked. The top one is whole once thousands are found.
        read_until(master, re.compile(rb" in [2-9],\d{3}" if while_scanning else rb"\[ \]").search)
        for press in range(2000 if while_scanning else 100):
            wanted = b">[ ]" if press % 2 else b">[x]"
            began = time.perf_counter()
            os.write(master, b" ")
            seen = read_until(master, lambda seen, wanted=wanted: wanted in seen)
            delays.append(time.perf_counter() - began)
            while select.select([master], [], [], 0.03)[0]:
                seen += os.read(master, 1 << 16)
            if while_scanning and b"dua-clean" in seen and b"Scanning" not in seen:
                break
    return delays


def percentile_95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]
