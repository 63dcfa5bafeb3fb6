"""The way back for a virtualenv: the same interpreter and options, and the packages that it really held."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from dua_clean.model.candidate import Find
from dua_clean.model.recipe import Recipe, Step
from dua_clean.model.visit import Visit
from dua_clean.system import locations
from dua_clean.tools.python import installing, lockfiles, pyvenv
from dua_clean.tools.python.origins import Origins
from dua_clean.tools.python.packages import SEEDS, Package, installed
from dua_clean.tools.shared.way_back import WayBack, has, spelt_from, text_of, why_lost


class _Manager(NamedTuple):
    lockfile: str
    installer: str  # how it signs a package's INSTALLER
    install: str  # never rewrites the lockfile
    least: str = ""  # more words, with which it leaves out all that is optional


_UV = _Manager("uv.lock", "uv", "uv sync --frozen")
_POETRY = _Manager("poetry.lock", "poetry", "poetry install", "--no-root --only")
_MANAGERS = (
    _UV,
    _POETRY,
    _Manager("Pipfile.lock", "pip", "pipenv sync"),
    _Manager("pdm.lock", "pdm", "pdm sync", "--prod --no-self"),
)
_PASS_OVER = (("true",),)
# The old ones name an interpreter that may be gone.
_OF_THE_INTERPRETER = (
    "/pyvenv.cfg",
    "/bin/python",
    "/bin/python[0-9]",
    "/bin/python[0-9].[0-9]*",
    "/bin/pypy*",
)


def virtualenv(find: Find, visit: Visit) -> WayBack:
    environment = _Virtualenv(find, visit, _MANAGERS, [])
    return WayBack(environment.command(), environment.recipe, environment.losses(), *environment.store())


def plain_recipe(find: Find, visit: Visit, files: list[tuple[str, str]]) -> Recipe:
    """For one that the project's lockfile does not describe. The recipe's files are added to `files`."""
    return _Virtualenv(find, visit, (), files).recipe()


class _Virtualenv:
    def __init__(
        self, find: Find, visit: Visit, managers: tuple[_Manager, ...], files: list[tuple[str, str]]
    ) -> None:
        self._managers = managers
        self._path, self._scope, self._project = find.path, visit.scope, find.project
        self._origins = Origins(find.path, find.project, visit.scope)
        self._directory = self._origins.directory
        self._name = spelt_from(self._directory, find.path)
        self._config = pyvenv.parse(text_of(f"{find.path}/pyvenv.cfg"))
        self._by_uv = "uv" in self._config
        version = pyvenv.short_version(self._config)
        self._any_python = version if self._by_uv else f"python{version}"
        self._found = installed(find.path)
        self._packages = [self._origins.relocated(package) for package in self._found]
        self._added = [package for package in self._packages if package.name not in SEEDS]
        self._installer = installing.Installer(self._name, self._directory, self._by_uv, files)

    def losses(self) -> list[str]:
        return list(filter(None, map(self._origins.why_lost, self._added)))

    def store(self) -> tuple[str, int]:
        """The one that its files are hard-linked with, and how many links that keeps to each."""
        files = (f"{package.metadata}/METADATA" for package in self._added if not package.url)
        first = next(filter(os.path.isfile, files), None)
        if first is None or os.stat(first).st_nlink == 1:
            return "", 1
        caches = locations.locate(("$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"), self._scope.host)
        return "uv's cache", 2 if has(caches[0], "files-v0") else 1

    def command(self) -> list[Step]:
        """What the project itself says."""
        manager, create = self._manager, Step(self._create(self._any_python), self._directory)
        if manager is None:
            install = Step(self._installer.words("install", *(wanted := self._wanted())), self._directory)
            return [create, install] if wanted else [create]
        no_root = manager is _POETRY and self._added and not any(map(self._is_root, self._packages))
        sync = Step((*manager.install.split(), *(["--no-root"] if no_root else [])), self._directory)
        if self._name == ".venv":
            return [sync]
        if manager is _UV:
            return [sync._replace(env=(("UV_PROJECT_ENVIRONMENT", self._name),))]
        return [create, sync._replace(env=(("VIRTUAL_ENV", self._path),))]

    def recipe(self) -> Recipe:
        again = [package for package in self._packages if self._origins.can_be_had(package)]
        lost = [old for old, new in zip(self._found, self._packages, strict=True) if new not in again]
        copies = []
        for name in (".gitignore", "pip.conf"):  # these are needed before the salvage is put back
            if text := text_of(f"{self._path}/{name}"):
                copies.append(self._installer.copy(text, f"{self._name}/{name}"))
        asked = list(filter(self._origins.can_be_asked_for, self._packages))
        with_salvage = self._steps(copies, again) if asked != again else ()
        steps = self._steps(copies, asked)
        built = [package for package in again if package.source and not package.source.endswith(".whl")]
        summary = [f"packages: {', '.join(package.label for package in again)}"] if again else []
        if lost:
            summary.append(f"only from the salvage: {', '.join(package.name for package in lost)}")
        return Recipe(
            steps,
            tuple(self._installer.files),
            "; ".join(summary),
            tool="python",
            expected=tuple(package.label for package in (*again, *lost)),
            made_anew=(*_OF_THE_INTERPRETER, *installing.made_anew(self._path, lost, built)),
            with_salvage=with_salvage,
        )

    def _steps(self, copies: list[Step], packages: list[Package]) -> tuple[Step, ...]:
        had_pip = any(package.name == "pip" for package in self._packages)
        has_work = packages or (self._added and self._manager)
        if self._by_uv or had_pip or has_work:
            return self._creation(), *copies, *self._filling(packages)
        return self._creation("--without-pip"), *copies

    def _creation(self, *options: str) -> Step:
        """With the same interpreter if it is still there. uv fetches its own again by version."""
        python = pyvenv.base_interpreter(self._config)
        if self._by_uv and (not python or "/uv/python/" in python):
            python = pyvenv.version_in(self._config) or self._any_python
        elif not python or why_lost(python, self._path, self._scope):
            python = self._any_python
        words, other = (self._create(one, *options, *self._options()) for one in (python, self._any_python))
        return Step(words, self._directory, fallback=(other,) if other != words else ())

    def _create(self, python: str, *options: str) -> tuple[str, ...]:
        if self._config.get("include-system-site-packages", "").lower() == "true":
            options += ("--system-site-packages",)
        if self._by_uv:
            return "uv", "venv", "--allow-existing", "--python", python, *options, self._name
        return python, "-m", "venv", *options, self._name

    def _options(self) -> Iterator[str]:
        if prompt := self._config.get("prompt"):
            yield f"--prompt={prompt}"
        if self._by_uv and self._config.get("relocatable") == "true":
            yield "--relocatable"
        python = f"{self._path}/bin/python"
        if not self._by_uv and os.path.isfile(python) and not os.path.islink(python):
            yield "--copies"

    def _filling(self, packages: list[Package]) -> Iterator[Step]:
        manager = self._manager if self._added else None
        locked = lockfiles.read(f"{self._directory}/{manager.lockfile}") if manager else {}
        extra: set[str] = set() if self._by_uv else set(SEEDS)
        roots = []
        if manager and manager is not _UV and self._was_filled_by(manager):
            # Only it knows the passwords of its indexes. Whatever it cannot install is tried again below.
            groups = [self._groups(locked)] if manager is _POETRY else []
            yield self._by(manager, *manager.least.split(), *groups)._replace(fallback=_PASS_OVER)
            extra.update(locked)
            roots = [package for package in packages if manager is _POETRY and self._is_root(package)]
        alike: dict[tuple[int, bool, str], list[Package]] = {}
        for package in (package for package in packages if package not in roots):
            index = "" if package.url else locked.get(package.name, lockfiles.Locked()).registry
            key = (installing.in_turn(package), self._origins.is_on_offer(package), index)
            alike.setdefault(key, []).append(package)
        for (_, is_on_offer, index), together in sorted(alike.items()):
            yield self._installer.install(together, self._origins.index_options if is_on_offer else (), index)
        if roots:
            yield self._by(_POETRY, "--only-root")._replace(
                fallback=(self._installer.words("install", "--no-deps", "-e", "."),)
            )
        if surplus := sorted(extra - {package.name for package in self._packages}):
            yield self._installer.uninstall(surplus)

    def _by(self, manager: _Manager, *words: str) -> Step:
        """An environment that is active in the caller's shell must not be the one installed into."""
        env = {"VIRTUAL_ENV": self._path, "CONDA_PREFIX": "", "PIPENV_IGNORE_VIRTUALENVS": ""}
        if manager.installer == "pdm":
            env["PDM_PYTHON"] = f"{self._path}/bin/python"
        return Step((*manager.install.split(), *words), self._directory, tuple(env.items()))

    def _groups(self, locked: dict[str, lockfiles.Locked]) -> str:
        """The main one, and those that alone explain a package."""
        its = (locked[package.name].groups for package in self._added if package.name in locked)
        return ",".join(sorted({"main", *(groups[0] for groups in its if len(groups) == 1)}))

    @cached_property
    def _manager(self) -> _Manager | None:
        locked = [m for m in self._managers if self._project and has(self._project, m.lockfile)]
        if manager := next(filter(self._was_filled_by, locked), None):
            return manager
        return locked[0] if locked and not self._origins.requirements else None

    def _was_filled_by(self, manager: _Manager) -> bool:
        return not self._added or any(p.installer.startswith(manager.installer) for p in self._added)

    def _is_root(self, package: Package) -> bool:
        return package.editable and package.source == self._project

    def _wanted(self) -> list[str]:
        """The arguments that install what the project asks for."""
        files = self._origins.requirements
        main = [name for name in files if name == "requirements.txt"] or files[:1]
        words = [word for name in main for word in ("-r", name)]
        is_package = self._project and any(
            has(self._project, name) for name in ("pyproject.toml", "setup.py")
        )
        if any(map(self._is_root, self._packages)) or (is_package and not words):
            words += ("-e", ".")
        return words
