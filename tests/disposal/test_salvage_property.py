"""Random work in real installs and builds is, after any sweep, in its place or in the salvage."""

import os
import random
import shutil
import subprocess

from dua_clean.model import patterns
from dua_clean.tools import catalog
from fixtures.build import repository, write
from tests.disposal.salvaged import SWEEP, killed, saved, state
from tests.finders.artifacts import installs
from tests.support.driver import in_own_mounts, real_tool, run
from tests.tools import cargo, node_registry

ANY_VERDICT = (*SWEEP, "--allow-review", "--mode", "delete")  # some of the work raises suspicion
ROUNDS = int(os.environ.get("PYTEST_SALVAGE_ROUNDS", 1))


def made(code):
    modules = node_registry.installed(code / "web", "npm", dependencies={"left": "1.0.0", "right": "1.0.0"})
    environment, _ = installs.python(code / "tool", "uv")
    real_tool("gcc")
    project = "cmake_minimum_required(VERSION 3.10)\nproject(sim C)\nadd_executable(sim main.c)\n"
    repository(code / "sim", {"CMakeLists.txt": project, "main.c": "int main(){}\n", ".gitignore": "/build"})
    installs.tool(code / "sim", "cmake", "-B", "build")
    installs.tool(code / "sim", "cmake", "--build", "build")
    (crate := cargo.Workspace(code / "crate")).cargo()
    return modules, environment, code / "sim/build", crate.target


def plant(top, private, chance):
    """By path, the bytes of each piece of work. None is in a private place, or a file that identifies it."""
    records = ("CMakeCache.txt", "pyvenv.cfg", ".package-lock.json", "package.json", ".rustc_info.json")
    files = sorted(p for p in top.rglob("*") if p.is_file() and not p.is_symlink() and p.name not in records)
    files = [file for file in files if not private.excluding(bytes(file.relative_to(top)), False)]
    planted = {}
    for number, file in enumerate(chance.sample(files, 8)):
        before, content = file.stat(), file.read_bytes()
        other = file.with_name(f"mine{number}{file.suffix}")
        how = chance.choice(("edit unseen", "replace", "add", "rename", "copy"))
        if how == "rename":
            file.rename(other)
        elif how == "add" or (how == "copy" and len(content) > 100_000):  # a large copy is vouched for
            other.write_bytes(chance.randbytes(chance.randrange(1, 3000)))
        elif how == "copy":
            shutil.copy2(file, other)
        else:
            other = file
            if how == "replace" or before.st_nlink > 1:
                file.unlink()
            file.write_bytes(chance.randbytes(8) + content[8:])
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        planted[other] = other.read_bytes()
    return planted


def sweep_plainly(code, chance):
    run(*ANY_VERDICT, code)


def sweep_killed(code, chance):
    for _ in range(3):
        killed(chance.randrange(120), *ANY_VERDICT, code)
    run("purge", "--yes")


def sweep_with_read_only_state(code, chance):
    script = 'mkdir -p "$STATE"; mount --bind -o ro "$STATE" "$STATE"; dua $WORDS "$CODE" || test $? = 1'
    in_own_mounts(script, STATE=state(), CODE=code, WORDS=" ".join(ANY_VERDICT))
    assert not saved()


def sweep_on_another_filesystem(code, chance):
    script = """mv "$CODE" ../held; mkdir "$CODE"; mount -t tmpfs none "$CODE"; cp -a ../held/. "$CODE"
        rm -r ../held; dua $WORDS "$CODE"; cp -a "$CODE" ../held; umount "$CODE"; mv -T ../held "$CODE" """
    in_own_mounts(script, CODE=code, WORDS=" ".join(ANY_VERDICT))


def sweep_on_a_full_disk(code, chance):
    script = """cd ..; mv "$HOME" held; mkdir "$HOME"; mount -t tmpfs -o size=16m none "$HOME"
        cp -a held/. "$HOME"; rm -r held
        head -c $SPARE /dev/zero > "$HOME/spare"; cat /dev/zero > "$HOME/filler" 2> /dev/null || true
        rm "$HOME/spare"; dua $WORDS "$CODE" || test $? = 1
        rm "$HOME/filler"; dua purge --yes; cp -a "$HOME" held; umount "$HOME"; mv -T held "$HOME" """
    in_own_mounts(script, CODE=code, WORDS=" ".join(ANY_VERDICT), SPARE=chance.choice((0, 4096, 20_000)))
    os.chdir(code.parent)


def test_every_planted_byte_is_in_place_or_saved(home, monkeypatch):
    code, pristine = home / "code", home.parent / "pristine"
    with node_registry.serving(home, monkeypatch):
        tops = made(code)
    of_cmake = next(rule.private for rule in catalog.RULES if rule.name == "cmake")
    private = patterns.from_lines(
        (*of_cmake, "/debug/.fingerprint/", "/debug/incremental/", "/debug/deps/*.d")
    )
    subprocess.run(["cp", "-a", code, pristine], check=True)
    ways = (
        *(sweep_plainly, sweep_killed, sweep_plainly),
        *(sweep_with_read_only_state, sweep_on_another_filesystem, sweep_on_a_full_disk),
    )
    for seed, sweep in enumerate(ways * ROUNDS):
        chance = random.Random(seed)
        planted = {path: content for top in tops for path, content in plant(top, private, chance).items()}
        sweep(code, chance)
        found = set(saved()) | {(path, path.read_bytes()) for path in planted if path.exists()}
        assert [path for path, content in planted.items() if (path, content) not in found] == [], seed
        if sweep in (sweep_plainly, sweep_on_another_filesystem):
            assert not any(top.exists() for top in tops), seed
            assert len([path for path, _ in found if path.name == "bulk.bin"]) < 3, "nothing was vouched for"
        shutil.rmtree(code)
        shutil.rmtree(write(state(), {}))
        subprocess.run(["cp", "-a", pristine, code], check=True)
