"""Runs dua-clean in turn with du, dua, gdu and dust, and prints medians as Markdown rows.

Everything happens in WORK, which gets about 22 GB of trees and is kept for the next run.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from fixtures.build import scratch_environment, write
from tests.benchmarks import screen, trees

DUA_CLEAN = [sys.executable, "-m", "dua_clean"]
PEERS = {"du": ["-s"], "dua": [], "gdu": ["-nps"], "dust": ["-P", "-d", "0"]}
SLOW_RUNS = 3  # for cold scans and for sweeps, each of which needs a fresh copy of its tree
DROP_CACHES = Path("/proc/sys/vm/drop_caches")


def timed(command, cold=False):
    if cold:
        os.sync()
        DROP_CACHES.write_text("3")
    began = time.perf_counter()
    output = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout
    return time.perf_counter() - began, output


def row(work, ours, **others):
    ratios = ", ".join(f"{ours / theirs:.2f} of {name} ({theirs:.3f} s)" for name, theirs in others.items())
    print(f"| {work} | {ours:.3f} s | {ratios} |", flush=True)


def candidates(top):
    names = ["(", "-name", "node_modules", "-o", "-name", ".venv", "-o", "-name", "__pycache__", ")"]
    return subprocess.check_output(["find", top, *names, "-prune", "-print0"])


def expected_total(top):
    """The listing's last figures, by du."""
    found = candidates(top)
    total = (
        subprocess.check_output(["du", "-scB1", "--files0-from=-"], input=found).splitlines()[-1].split()[0]
    )
    return b"Total ready: %s B in %s director" % (total, f"{found.count(0):,}".encode())


class Benchmark:
    def __init__(self, work, runs, cold):
        self.work, self.runs, self.cold = work, runs, cold
        self.peers = {name: [path, *flags] for name, flags in PEERS.items() if (path := shutil.which(name))}
        installer_env = os.environ | {"HOME": str(write(work / "home", {}))}
        os.environ.clear()
        os.environ.update(scratch_environment(work / "home", work / "tmp"))
        os.chdir(work / "home")
        self.seeds = trees.seeds(work / "seeds", installer_env)

    def installs(self, number):
        return trees.once(
            self.work / f"installs-{number}", lambda top: trees.installs(top, self.seeds, number)
        )

    def caches(self, number):
        return trees.once(self.work / f"caches-{number}", lambda top: trees.caches(top, number))

    def race(self, top, peers, cold=False):
        wanted, commands = expected_total(top), {"dua-clean": [*DUA_CLEAN, "--once", "-f", "bytes"], **peers}
        times = {name: [] for name in commands}
        for _ in range(SLOW_RUNS if cold else self.runs + 1):
            for name, command in commands.items():
                seconds, output = timed([*command, top], cold)
                assert name != "dua-clean" or wanted in output, (wanted, output[-300:])
                times[name].append(seconds)
        return {name: statistics.median(found if cold else found[1:]) for name, found in times.items()}

    def against_peers(self, work, top):
        for cold in (False, True) if self.cold else (False,):
            medians = self.race(top, self.peers, cold)
            row(
                f"{work}, {trees.entries(top):,} entries, {'cold' if cold else 'warm'}",
                medians.pop("dua-clean"),
                **medians,
            )

    def removal(self, source, by_rm=False):
        """Seconds to remove every candidate from a fresh copy of `source`."""
        top = self.work / "doomed"
        shutil.rmtree(top, ignore_errors=True)
        subprocess.run(["cp", "-a", source, top], check=True)
        doomed = candidates(top).split(b"\0")[:-1]
        os.sync()
        seconds = timed(["rm", "-rf", *doomed] if by_rm else [*DUA_CLEAN, "--apply", "--yes", top])[0]
        assert doomed and not candidates(top) and not list(top.glob("**/.dua-clean-*"))
        shutil.rmtree(self.work / "home/.local", ignore_errors=True)
        return seconds

    def projects(self):
        self.against_peers("installs in Git projects", self.installs(500_000))

    def single(self):
        source = self.installs(500_000)
        self.against_peers(
            "one candidate", trees.once(self.work / "single", lambda top: trees.single(top, source))
        )

    def home(self):
        self.against_peers(
            "home-like", trees.once(self.work / "like-home", lambda top: trees.home_like(top, self.seeds))
        )

    def sweep(self):
        source = self.installs(100_000)
        pairs = [(self.removal(source), self.removal(source, by_rm=True)) for _ in range(SLOW_RUNS)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        row(f"sweep, {trees.entries(source):,} entries", ours, **{"rm -rf": theirs})

    def launch(self):
        command = [*DUA_CLEAN, self.installs(100_000)]
        pairs = [(screen.first_paint(command, b"[ ]"), screen.empty_first_paint()) for _ in range(self.runs)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        row("launch to the first row", ours, **{"an empty Textual app": theirs})

    def keys(self):
        many, few = ([*DUA_CLEAN, self.caches(number)] for number in (20_000, 20))
        streaming = [delay for _ in range(self.runs) for delay in screen.key_to_paint(many, True)]
        quiet = [delay for _ in range(3) for delay in screen.key_to_paint(few, False)]
        work = f"key to paint, 95th percentile of {len(streaming)}, while 20,000 stream in"
        row(work, screen.percentile_95(streaming), **{"20 candidates": screen.percentile_95(quiet)})

    def scaling(self):
        pairs = {
            "entries": (self.installs(25_000), self.installs(250_000)),
            "candidates": (self.caches(2_000), self.caches(20_000)),
        }
        for what, (small, large) in pairs.items():
            factor = f"{trees.entries(large) / trees.entries(small):.1f} times the {what}"
            row(
                f"scan, {factor}",
                self.race(large, {})["dua-clean"],
                smaller=self.race(small, {})["dua-clean"],
            )
            fewer, more = (
                statistics.median(self.removal(top) for _ in range(SLOW_RUNS)) for top in (small, large)
            )
            row(f"sweep, {factor}", more, smaller=fewer)

    def memory(self):
        def build(top):
            for number, seed in enumerate(self.seeds * 5):
                first = trees.project(top / f"first{number}", seed)
                trees.project(top / f"second{number}", first, link=True)
            trees.installs(top / "plain", self.seeds, 235_000)

        tops = [trees.once(self.work / "linked", build), self.installs(500_000)]
        peak = 0
        with psutil.Popen([*DUA_CLEAN, "--once", *tops], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                try:
                    peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(True))))
                except psutil.NoSuchProcess:
                    continue
                time.sleep(0.01)
        found = json.loads(timed([*DUA_CLEAN, "--json", *tops])[1])["entries"]
        total = sum(entry["entryCount"] for entry in found)
        linked = len(subprocess.check_output(["find", *tops, "-type", "f", "-links", "+1", "-printf", "."]))
        print(
            f"| peak memory, {total:,} entries, {linked:,} hard-linked | {peak / 1e6:.0f} MB | summed RSS |"
        )


def main():
    names = ["projects", "single", "home", "sweep", "launch", "keys", "scaling", "memory"]
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK", help="a new directory, or that of an earlier run")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--cold", action="store_true", help="also with caches dropped, which needs root")
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    if work.exists() and not (work / "benchmark-work").exists():
        parser.error(f"{work} exists, and no earlier run made it")
    benchmark = Benchmark(write(work, {"benchmark-work": ""}), arguments.runs, arguments.cold)
    for name in arguments.only:
        getattr(benchmark, name)()


main()
