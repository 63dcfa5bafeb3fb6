"""Per-user tool caches, by exact location. A new one is one more row.

A cache at its default or XDG place is taken at its word. A tool's own variable or a link can lead
anywhere, so a directory that one leads to must be laid out as the tool does it, and hold nothing else.
"""

import glob
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from dua_clean import paths
from dua_clean.model import Find, Findings, Host, Kind, Reason, Status, hold, proof, refuse, review, skip
from dua_clean.scope import Scope
from dua_clean.textfile import read_text


@dataclass(frozen=True)
class Cache:
    """Each place starts with `~` or a variable. The first that is set wins; the last is the default."""

    name: str
    places: tuple[str, ...]
    verdict: Reason
    macos: tuple[str, ...] = ()  # the places on macOS, where they differ
    rebuild: str = ""
    holds: tuple[str, ...] = ()  # globs; each entry at the top must begin a match of one
    signs: tuple[str, ...] = ()  # globs; one must match
    readme: str = ""  # a README that begins so is a sign too
    doubts: tuple[tuple[str, Reason], ...] = ()  # a glob, and what a match means
    locks: tuple[str, ...] = ()
    daemons: tuple[str, ...] = ()


def _disposable(tool: str) -> Reason:
    return proof("cache", f"{tool} fetches or rebuilds all of it on demand")


def _own_command(command: str, why: str) -> Reason:
    return skip("own-command", f"{why}; run `{command}`")


def _xdg(name: str, *variables: str) -> tuple[str, ...]:
    return *variables, f"$XDG_CACHE_HOME/{name}", f"~/.cache/{name}"


def _library(name: str, *variables: str) -> tuple[str, ...]:
    return *variables, f"~/Library/Caches/{name}"


_MANIFESTS = frozenset(("Cargo.toml", "package.json", "pyproject.toml", "setup.py", "go.mod"))
_HEX = "[0-9a-f]"
_MISE_LISTS = ("*/*.msgpack.z", "*/*/*.msgpack.z")
_PNPM = ("$pnpm_config_store_dir", "$npm_config_store_dir", "$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store")

CACHES = (
    Cache(
        "cargo",
        ("$CARGO_HOME/registry", "~/.cargo/registry"),
        _disposable("Cargo"),
        rebuild="cargo fetch",
        holds=("cache", "index", "src", "CACHEDIR.TAG"),
        signs=("CACHEDIR.TAG", "cache/*/", "cache/*.crate", f"*/*-{_HEX * 16}", "*/index.crates.io-*"),
        locks=("../.package-cache", "../.package-cache-mutate"),
    ),
    Cache(
        "npm",
        ("$npm_config_cache/_cacache", "$NPM_CONFIG_CACHE/_cacache", "~/.npm/_cacache"),
        _disposable("npm"),
        rebuild="npm install",
        holds=("content-v*", "index-v*", "tmp", "_lastverified", "CACHEDIR.TAG"),
        signs=("content-v*", "index-v*"),
    ),
    Cache(
        "pip",
        _xdg("pip", "$PIP_CACHE_DIR"),
        _disposable("pip"),
        macos=_library("pip", "$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"),
        rebuild="pip install",
        holds=("http", "http-v2", "wheels", "selfcheck", "selfcheck.json", "CACHEDIR.TAG"),
        signs=("http-v2", f"http/{_HEX}", f"wheels/{_HEX * 2}", "selfcheck", "selfcheck.json"),
    ),
    Cache(
        "go-build",
        _xdg("go-build", "$GOCACHE"),
        _disposable("Go"),
        macos=_library("go-build", "$GOCACHE"),
        rebuild="go build",
        holds=(_HEX * 2, "README", "trim.txt", "testexpire.txt", "log.txt", "fuzz"),
        signs=(f"{_HEX * 2}/{_HEX}*-[ad]",),
        readme="This directory holds cached build artifacts",
        doubts=(("fuzz/*", review("fuzz", "it holds a fuzzing corpus, which `go clean -cache` keeps")),),
    ),
    Cache(
        "mise",
        _xdg("mise", "$MISE_CACHE_DIR"),
        _disposable("mise"),
        macos=_library("mise", "$MISE_CACHE_DIR", "$XDG_CACHE_HOME/mise"),
        rebuild="mise install",
        holds=(*_MISE_LISTS, "lockfiles", "latest-version", ".auto_prune", "aqua-registry", "CACHEDIR.TAG"),
        signs=_MISE_LISTS,
    ),
    Cache(
        "yarn",
        _xdg("yarn", "$YARN_CACHE_FOLDER"),
        _disposable("Yarn 1"),
        macos=_library("Yarn", "$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"),
        rebuild="yarn install",
        holds=("v[0-9]/npm-*", "v[0-9]/.tmp", ".tmp"),
        signs=("v[0-9]/npm-*", "v[0-9]/.tmp"),
    ),
    Cache(
        "gradle",
        ("$GRADLE_USER_HOME/caches", "~/.gradle/caches"),
        review("cache", "Gradle fetches it again, but only from repositories that still exist"),
        rebuild="gradle build",
        holds=("[0-9]*", "*-[0-9]*", "keyrings", "*.properties", "user-id.txt*", ".tmp", "CACHEDIR.TAG"),
        signs=("modules-[0-9]*", "jars-[0-9]*", "journal-[0-9]*", "transforms-[0-9]*", "build-cache-[0-9]*"),
        locks=("*/*.lock", "*/*/*.lock"),
        daemons=("GradleDaemon", "org.gradle.launcher"),
    ),
    Cache("uv", _xdg("uv", "$UV_CACHE_DIR"), _own_command("uv cache prune", "environments may link into it")),
    Cache(
        "pnpm",
        (*_PNPM, "~/.local/share/pnpm/store"),
        _own_command("pnpm store prune", "projects link into it"),
        macos=(*_PNPM, "~/Library/pnpm/store"),
    ),
    Cache(
        "go-modules",
        ("$GOMODCACHE", "$GOPATH/pkg/mod", "~/go/pkg/mod"),
        _own_command("go clean -modcache", "builds read their sources from it"),
    ),
    Cache(
        "yarn-berry",
        ("$YARN_GLOBAL_FOLDER/cache", "$XDG_DATA_HOME/yarn/berry/cache", "~/.yarn/berry/cache"),
        _own_command("yarn cache clean --mirror", "projects run straight from it"),
    ),
    Cache(
        "ccache",
        _xdg("ccache", "$CCACHE_DIR"),
        _own_command("ccache --clear", "it can hold ccache's config"),
        macos=_library("ccache", "$CCACHE_DIR", "$XDG_CACHE_HOME/ccache"),
    ),
    Cache("ccache", ("~/.ccache",), _own_command("ccache --clear", "it can hold ccache's config")),
    Cache(
        "cargo-git",
        ("$CARGO_HOME/git", "~/.cargo/git"),
        _own_command("cargo +nightly clean gc -Z gc", "its commits may be gone from their remotes"),
    ),
    Cache(
        "docker",
        ("$XDG_DATA_HOME/docker", "~/.local/share/docker"),
        _own_command("docker system prune", "it holds volumes and containers"),
        macos=("~/Library/Containers/com.docker.docker/Data/vms",),
    ),
    Cache(
        "homebrew",
        _xdg("Homebrew", "$HOMEBREW_CACHE"),
        _own_command("brew cleanup --prune=all", "Homebrew knows which downloads it still needs"),
        macos=_library("Homebrew", "$HOMEBREW_CACHE"),
    ),
    *(
        Cache(
            "poetry",
            _xdg(f"pypoetry/{part}", f"$POETRY_CACHE_DIR/{part}"),
            _own_command("poetry cache clear --all", "Poetry's cache also holds live virtualenvs"),
            macos=_library(f"pypoetry/{part}", f"$POETRY_CACHE_DIR/{part}"),
        )
        for part in ("cache", "artifacts")
    ),
    Cache(
        "pre-commit",
        _xdg("pre-commit", "$PRE_COMMIT_HOME"),
        _own_command("pre-commit gc", "it holds stashes of unstaged work"),
    ),
    Cache(
        "maven",
        ("~/.m2/repository",),
        _own_command("mvn dependency:purge-local-repository", "what `mvn install` put there is only there"),
    ),
)


def find(scope: Scope) -> Findings:
    finds, notes = [], []
    for found in _verdicts(scope.host).values():
        if refusals := [reason for reason in found.reasons if reason.status is Status.REFUSED]:
            # Left unlisted, so that nobody waits while all of home is sized.
            notes.append(f"{found.path} is not offered as the {found.rule} cache: {refusals[0].text}.")
        else:
            finds.append(found)
    return Findings(tuple(finds), notes=tuple(notes))


def recognise(paths: Collection[str], scope: Scope) -> dict[str, Find]:
    return _verdicts(scope.host, paths)


def _verdicts(host: Host, wanted: Collection[str] | None = None) -> dict[str, Find]:
    located = [(cache, os.path.realpath(next(_places(cache, host)))) for cache in CACHES]
    verdicts: dict[str, Find] = {}
    for cache, path in located:
        if wanted is not None and path not in wanted:
            continue
        others = [place for other, place in located if other is not cache and os.path.lexists(place)]
        if reasons := _judge(cache, path, host, others):
            found = Find(path, Kind.CACHE, cache.name, cache.name, cache.name, paths.parent(path), reasons)
            found = found._replace(rebuild=cache.rebuild, locks=cache.locks, daemons=cache.daemons)
            verdicts.setdefault(path, found)
    return verdicts


def _places(cache: Cache, host: Host) -> Iterator[str]:
    for place in cache.macos if cache.macos and host.platform == "darwin" else cache.places:
        start, slash, rest = place.partition("/")
        value = start if start == "~" else host.env.get(start[1:], "")
        if start == "$GOPATH":
            value = value.partition(":")[0]
        if (base := host.expand(value)).startswith("/"):
            yield base + slash + rest


def _judge(cache: Cache, path: str, host: Host, others: list[str]) -> tuple[Reason, ...]:
    """No reasons means that there is no cache here."""
    try:
        names = os.listdir(path)
    except (FileNotFoundError, NotADirectoryError):
        return ()
    except OSError as error:
        return (hold("unreadable", f"it cannot be read: {error.strerror}"),)
    if any(paths.within(shared, path) for shared in _shared_directories(host)):
        return (refuse("shared", "many programs keep their files there"),)
    if cache.verdict.status is Status.SKIP:
        return (cache.verdict,)
    if inner := next((other for other in others if paths.within(other, path)), None):
        return (refuse("shared", f"another tool keeps its cache at {inner}"),)
    reasons = (cache.verdict, *(reason for pattern, reason in cache.doubts if any(_matches(path, pattern))))
    *_, default = _places(cache, host)
    if path == paths.child(os.path.realpath(paths.parent(default)), paths.name(default)):
        return reasons
    if not names:
        return ()
    is_exact = _is_xdg_place(cache, path, host) and _MANIFESTS.isdisjoint(names)
    if not is_exact and (misfit := _misfit(cache, path, names)):
        return (refuse("layout", misfit),)
    return *reasons, *_in_repository(path, host)


def _is_xdg_place(cache: Cache, path: str, host: Host) -> bool:
    in_xdg = paths.parent(path) == host.directory("XDG_CACHE_HOME", ".cache")
    return in_xdg and f"$XDG_CACHE_HOME/{paths.name(path)}" in cache.places


def _shared_directories(host: Host) -> list[str]:
    usual = [os.path.realpath(f"{host.home}/{name}") for name in ("", ".cache", "Library/Caches", ".m2")]
    return [*usual, host.directory("XDG_CACHE_HOME", ".cache")]


def _misfit(cache: Cache, path: str, names: list[str]) -> str | None:
    known = {match.partition("/")[0] for pattern in cache.holds for match in _matches(path, pattern)}
    if strangers := set(names) - known - {".DS_Store"}:
        return f"it holds {min(strangers)}, which {cache.name} is not known to write"
    # A name such as pip-cache is the user's own word that it is one.
    is_named = "cache" in paths.name(path).lower() and not cache.places[-1].endswith(paths.name(path))
    if is_named or any(any(_matches(path, sign)) for sign in cache.signs) or _has_readme(cache, path):
        return None
    return f"nothing in it shows that {cache.name} made it"


def _has_readme(cache: Cache, path: str) -> bool:
    try:
        return bool(cache.readme) and read_text(f"{path}/README").startswith(cache.readme)
    except OSError:
        return False  # no sign, so the directory is kept


def _in_repository(path: str, host: Host) -> Iterator[Reason]:
    """Projects do commit caches, to build offline. A repository of dotfiles at home is no project."""
    for above in paths.ancestors(path):
        if not paths.within(host.home, above) and os.path.lexists(f"{above}/.git"):
            yield review("in-project", f"it lies in the repository {above}, which may track it")
            return


def _matches(directory: str, pattern: str) -> Iterator[str]:
    return glob.iglob(pattern, root_dir=directory, include_hidden=True)
