"""Programs that go on to run a project's own commands: package managers, task runners and hook managers."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.system import formats, globs
from dua_clean.tools.python import owners
from dua_clean.tools.shared.way_back import json_of, table, text_of

_ENTERS = ("-C", "--cwd", "--dir", "--prefix", "--directory", "--project", "--build", "--test-dir")
_SELECTS = ("-F", "--filter", "-w", "--workspace")
_TAKES_A_VALUE = (*_ENTERS, *_SELECTS, "-p", "--package", "--with", "--group", "--extra", "--python")
_IN_MEMBERS = {*_SELECTS, "-r", "--recursive", "-ws", "--workspaces", "workspace", "workspaces"}
_EVALUATES = ("-e", "--eval", "-p", "--print")
_LOADS_MORE = {*_EVALUATES, "--test", "-r", "--require", "--import", "--loader", "--experimental-loader"}
_IMPORTED = re.compile(r"""\b(?:require|import|from)[ (]*["']([^"'\n]+)["']""")
_LEFTHOOK = "{,.,.config/}lefthook{,-local}.{yml,yaml,toml,json}"
# The languages of pre-commit for which it makes no environment of its own.
_AS_IT_STANDS = ("system", "script", "unsupported", "unsupported_script")


class Call(NamedTuple):
    command: str  # for a shell
    directory: str
    search: tuple[str, ...] = ()  # what is put in front of PATH
    installs: tuple[str, ...] = ()  # the project's own, that are kept outside it


class Given(NamedTuple):
    """What a runner was started with."""

    program: str
    options: list[str]
    words: list[str]  # from the first that is no option
    directory: str
    hook: str  # Git's name for it
    host: Host


def is_runner(program: str) -> bool:
    return paths.name(program) in _RUNNERS


def calls(words: list[str], directory: str, hook: str, host: Host) -> Iterator[Call]:
    """What this command goes on to run. Nothing, if its program is no runner."""
    program = paths.name(words[0])
    if runner := _RUNNERS.get(program):
        given = _after_options(Given(program, [], words, directory, hook, host))
        yield from runner(given)
        if given.options and given.words[1:]:  # the first word may be an option's value
            yield from runner(_after_options(given))


def _after_options(given: Given) -> Given:
    """Without its first word and the options that follow that."""
    options, words, directory = list(given.options), given.words[1:], given.directory
    while words and words[0].startswith("-"):
        option, has_value, value = words.pop(0).partition("=")
        options.append(option)
        if option in _TAKES_A_VALUE and not has_value and words:
            value = words.pop(0)
        if option in _ENTERS:
            directory = os.path.normpath(os.path.join(directory, value))
    return given._replace(options=options, words=words, directory=directory)


def _nearest(directory: str, pattern: str) -> list[str]:
    upwards = (directory, *paths.ancestors(directory))
    return [path for above in upwards for path in globs.existing(above, pattern)]


def _with_packages(command: str, directory: str) -> Call:
    return Call(command, directory, tuple(_nearest(directory, "node_modules/.bin")))


def _needing(found: list[str]) -> Iterator[Call]:
    return (Call(shlex.quote(path), "/") for path in found[:1])


def _npx(given: Given) -> Iterator[Call]:
    if given.words and given.options[-1:] in (["-c"], ["--call"]):
        yield _with_packages(given.words[0], given.directory)
    elif given.words:
        program = re.sub(r"(?<=.)@.*", "", given.words[0])
        yield _with_packages(shlex.join((program, *given.words[1:])), given.directory)


def _package_manager(given: Given) -> Iterator[Call]:
    verb = given.words[0] if given.words else ""
    if verb in ("exec", "x", "run", "run-script"):
        given = _after_options(given)
    name = "test" if given.words[:1] == ["t"] else "".join(given.words[:1])
    if given.program == "npm" and verb not in ("exec", "x"):  # its options may follow the script's name
        after = _after_options(given._replace(words=list(takewhile("--".__ne__, given.words))))
        given = after._replace(words=given.words)
    manifest = "".join(_nearest(given.directory, "package.json")[:1])
    scripts, top = table(json_of(manifest).get("scripts")), paths.parent(manifest)
    is_in_members = not _IN_MEMBERS.isdisjoint((verb, *given.options, *given.words[1:2]))
    if is_in_members or (given.program, verb) == ("bun", "test"):
        yield from _needing(_nearest(given.directory, "node_modules"))  # a workspace has one install
    elif name in scripts and verb not in ("exec", "x"):
        for script in filter(scripts.__contains__, (f"pre{name}", name, f"post{name}")):
            yield _with_packages(str(scripts[script]), top)
        if given.program == "yarn":  # since Yarn 2, it runs no script without its install
            yield from _needing(_nearest(top, "node_modules/.yarn-state.yml"))
            yield from _needing(_nearest(top, ".yarn/cache") if _nearest(top, ".pnp.cjs") else [])
    elif verb in ("exec", "x") or given.program != "npm":
        yield from _npx(given)
        yield from _node(given) if given.program == "bun" else ()


def _node(given: Given) -> Iterator[Call]:
    """The packages that a script imports, by itself or through its neighbours. Tests may import any."""
    if "--run" in given.options:
        yield Call(shlex.join(("npm", "run", *given.words[:1])), given.directory)
    if not _LOADS_MORE.isdisjoint(given.options):
        yield from _needing(_nearest(given.directory, "node_modules"))
    start = os.path.normpath(os.path.join(given.directory, *given.words[:1]))
    files = (start + ending for ending in ("", ".js", ".ts", "/index.js"))
    if not given.words or not (script := next(filter(os.path.isfile, files), "")):
        return
    yield from _needing([script]) if "/node_modules/" in script else ()
    for name in () if "/node_modules/" in script else _IMPORTED.findall(text_of(script)):
        if name.startswith("."):
            yield Call(shlex.join(("node", name)), paths.parent(script))
        elif package := re.match(r"(@[^/]+/)?[^/]+", name):
            yield from _needing(_nearest(paths.parent(script), f"node_modules/{globs.escape(package[0])}"))


def _in_environment(verb: str, commands: str) -> Callable[[Given], Iterator[Call]]:
    def run(given: Given) -> Iterator[Call]:
        if given.words[:1] == [verb] and (given := _after_options(given)).words:
            words = ["python"] if given.words[0].endswith(".py") or "-m" in given.options else given.words
            elsewhere = tuple(owners.environments_of(given.program, given.directory, given.host))
            search = (*_nearest(given.directory, commands)[:1], *(f"{one}/bin" for one in elsewhere))
            yield Call(shlex.join(words), given.directory, search, elsewhere)

    return run


def _builds(given: Given) -> Iterator[Call]:
    """It needs the directory that an option names, wherever that stands."""
    while given.words:
        given = _after_options(given)
    yield Call("", given.directory)


def _make(given: Given) -> Iterator[Call]:
    """The recipes of the targets and of what they depend on, with the variables that are plain text."""
    names = "{GNUmakefile,makefile,Makefile}" if given.program == "make" else "{justfile,Justfile,.justfile}"
    file, targets = (
        next(globs.existing(given.directory, names), ""),
        [one for one in given.words if "=" not in one],
    )
    if targets and given.options[-1:] in (["-f"], ["--file"], ["--justfile"]):
        file = os.path.join(given.directory, targets.pop(0))
    yield from _builds(given)
    text = text_of(file).replace("\\\n", " ")
    values = dict(re.findall(r"""(?m)^(?:export +)?(\w+) *[:?]*= *["']?([^"'\n]*)""", text), MAKE="make")
    values.pop("PATH", None)  # it is made of itself
    for _ in range(3):  # one may be made of others
        text = re.sub(r"(?:\$[({]|\{\{ *)(\w+) *(?:\}\}|[)}])", lambda use: values.get(use[1], use[0]), text)
    rules = re.findall(r"(?m)^@?(\w[^:=\n]*):(?!=)(.*)((?:\n+[ \t].*)*)", text)
    added = ":".join(re.findall(r"""(?m)^(?:export +)?PATH *[:+?]*= *["']?([^"'\n]*)""", text))
    added = re.sub(r"\$[({](?:CURDIR|PWD|shell pwd)[)}]", ".", added)
    search = tuple(os.path.join(given.directory, one) for one in added.split(":") if one and "$" not in one)
    for target in targets or [heads.split()[0] for heads, _, _ in rules[:1]]:
        for _, before, recipe in (rule for rule in rules if target in rule[0].split()):
            yield from (
                Call(shlex.join((given.program, "-f", file, one)), given.directory) for one in before.split()
            )
            yield from (Call(line.lstrip("\t @+-"), given.directory, search) for line in recipe.split("\n"))


def _documents(directory: str, pattern: str) -> Iterator[dict[str, Any]]:
    for file in globs.existing(directory, pattern):
        with suppress(ValueError):
            yield table((formats.toml if file.endswith(".toml") else formats.yaml)(text_of(file)))


def _each(value: object) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]


def _lint_staged(given: Given) -> Iterator[Call]:
    in_manifest = json_of(f"{given.directory}/package.json").get("lint-staged")
    for config in (table(in_manifest), *_documents(given.directory, ".lintstagedrc{,.json,.yaml,.yml}")):
        for commands in config.values():
            yield from (_with_packages(str(command), given.directory) for command in _each(commands))


def _husky_4(given: Given) -> Iterator[Call]:
    """It has a stub for every hook, which starts Husky from the install only if that hook is set."""
    configs = globs.existing(given.directory, "{package.json,.huskyrc*,husky.config.*js}")
    if any(given.hook in text_of(config) for config in configs):
        yield _with_packages("husky-run", given.directory)


def _lefthook(given: Given) -> Iterator[Call]:
    for config in _documents(given.directory, _LEFTHOOK):
        scripts = os.path.join(given.directory, str(config.get("source_dir", ".lefthook")), given.hook)
        jobs = [(table(config.get(given.hook)), given.directory)]
        for job, directory in jobs:
            if job.get("skip") in ("true", True):
                continue
            directory = os.path.normpath(os.path.join(directory, str(job.get("root", ""))))
            yield Call(str(job.get("run", "")), directory)
            for name, script in (*table(job.get("scripts")).items(), (job.get("script"), job)):
                file = shlex.quote(f"{scripts}/{name}")
                yield Call(f"{table(script).get('runner', '')} {file}" if name else "", directory)
            inner = (job.get("commands"), job.get("jobs"), formats.at(job, "group", "jobs"))
            jobs += ((one, directory) for some in inner for one in _each(some) if table(one))
            del jobs[1000:]  # in YAML, a job can contain itself


def _pre_commit(given: Given) -> Iterator[Call]:
    name = ".pre-commit-config.yaml"
    is_worth_parsing = any(map(text_of(f"{given.directory}/{name}").__contains__, _AS_IT_STANDS))
    for config in _documents(given.directory, name) if is_worth_parsing else ():
        lists = (table(repository).get("hooks") for repository in _each(config.get("repos")))
        for hook in (table(one) for hooks in lists for one in _each(hooks)):
            stages = _each(hook.get("stages") or config.get("default_stages") or given.hook)
            is_due = given.hook in stages or given.hook.removeprefix("pre-") in stages
            if is_due and hook.get("language") in _AS_IT_STANDS:
                arguments = shlex.join(map(str, _each(hook.get("args", []))))
                yield Call(f"{str(hook.get('entry', '')).strip()} {arguments}", given.directory)


_RUNNERS: dict[str, Callable[[Given], Iterator[Call]]] = {
    **dict.fromkeys(("npx", "pnpx", "bunx"), _npx),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _package_manager),
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv"), _in_environment("run", ".venv/bin")),
    **dict.fromkeys(("make", "just"), _make),
    **dict.fromkeys(("cmake", "ctest", "ninja", "meson"), _builds),
    **dict.fromkeys(("pre-commit", "prek"), _pre_commit),
    "node": _node,
    "bundle": _in_environment("exec", "vendor/bundle/*/*/bin"),
    "composer": _in_environment("exec", "vendor/bin"),
    "lint-staged": _lint_staged,
    "lefthook": _lefthook,
    "husky.local.sh": _husky_4,
}
