"""A person's file beside a tool's private place is saved, and the tool's own is not."""

from fixtures.build import write
from tests.support.driver import run, sweep

# By artifact: the marker beside it, the tool's file in it, and a person's.
CASES = {
    "site/resources/_gen": ("site/hugo.toml", "images/a_hu_0123456789abcdef.png", "images/the_hunt.png"),
    "game/Library": (
        "game/ProjectSettings/ProjectVersion.txt",
        "Artifacts/0a/0a1b",
        "Bee/Android/Prj/IL2CPP/Gradle/launcher/build.gradle",
    ),
    "nx/.nx/cache": ("nx/package.json", "1234567890123456789/code", "2024-notes/a.txt"),
    "ng/.angular": ("ng/package.json", "cache/19.0.1/app/a.pack", "cache/2024/a.txt"),
    "vite/.vite": ("vite/package.json", "deps/react.js", "deps_patched/react.js"),
    "typed/.pytype": ("typed/setup.py", "imports/app.imports", "pyi/app.pyi"),
    "device/build": ("device/build.gradle", "tmp/compileJava/previous-compilation-data.bin", "1.2/rom/a.bin"),
    "swift/.build": ("swift/Package.swift", "debug/ModuleCache/a.pcm", "checkouts/a/ModuleCache/a.swift"),
}


def test_only_the_tools_own_files_go_unsaved(home):
    for artifact, (marker, own, persons) in CASES.items():
        write(home, {marker: "", f"{artifact}/{own}": "own", f"{artifact}/{persons}": "mine"})
    sweep(home)
    assert [artifact for artifact in CASES if (home / artifact).exists()] == []
    run("restore", "--to", home / "saved")
    top = home / "saved" / home.relative_to("/")
    saved = {str(path.relative_to(top)) for path in top.rglob("*") if path.is_file()}
    assert saved == {f"{artifact}/{persons}" for artifact, (_, _, persons) in CASES.items()}


def test_only_what_pyenv_names_goes_from_its_cache(home):
    names = ("Python-3.13.0rc1.tar.xz", "Python-3.9.1-patched.tar.gz", "Python-3.9.1.tgz")
    cache = write(home / ".pyenv/cache", dict.fromkeys(names, 5000))
    sweep("--kinds", "caches")
    assert {path.name for path in cache.iterdir()} == set(names[1:])
