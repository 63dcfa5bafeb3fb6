"""The caches that dua-clean knows. A new one is one more row."""

from dua_clean.model.cache import Cache
from dua_clean.model.reasons import Code, Reason, proof, review, skip


def _disposable(tool: str) -> Reason:
    return proof(Code.CACHE, f"{tool} fetches or rebuilds all of it on demand")


def _own_command(command: str, why: str) -> Reason:
    return skip(Code.OWN_COMMAND, f"{why}; run `{command}`")


def _download(why: str) -> Reason:
    return review(Code.DOWNLOAD, why)


def _xdg(name: str, *variables: str) -> tuple[str, ...]:
    return *variables, f"$XDG_CACHE_HOME/{name}", f"~/.cache/{name}"


def _library(name: str, *variables: str) -> tuple[str, ...]:
    return *variables, f"~/Library/Caches/{name}"


def _native(tool: str, name: str, *variables: str, holds: tuple[str, ...] = ()) -> Cache:
    """One in the platform's own cache directory. Moved, it must hold only what `holds` names."""
    places, macos = _xdg(name, *variables), _library(name, *variables, f"$XDG_CACHE_HOME/{name}")
    return Cache(tool, places, _disposable(tool), macos, holds=holds, signs=holds)


def _fixed(tool: str, *places: str, holds: tuple[str, ...] = ()) -> Cache:
    return Cache(tool, places, _disposable(tool), holds=holds, signs=holds)


def _npm(name: str) -> tuple[str, ...]:
    return f"$npm_config_cache/{name}", f"$NPM_CONFIG_CACHE/{name}", f"~/.npm/{name}"


_HEX = "[0-9a-f]"
_MISE_LISTS = ("*/*.msgpack.z", "*/*/*.msgpack.z")
_PNPM = ("$pnpm_config_store_dir", "$npm_config_store_dir", "$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store")
_HUB = ("$HF_HUB_CACHE", "$HUGGINGFACE_HUB_CACHE", "$HF_HOME/hub")
_EDITOR_CACHES = ("Cache", "CachedData", "CachedExtensionVSIXs", "Code Cache", "GPUCache", "logs")
_EDITORS = {"Code": ("code", "Electron"), "Code - Insiders": ("code-insiders", "Electron")}
_EDITORS |= {"VSCodium": ("codium", "VSCodium"), "Cursor": ("cursor", "Cursor")}
_GRADLE = ("GradleDaemon", "org.gradle.launcher")
_CARGO_LOCKS = ("../.package-cache", "../.package-cache-mutate")
CONDA_ROOTS = (
    *("~/miniconda3", "~/anaconda3", "~/miniforge3", "~/mambaforge", "~/miniconda", "~/opt/anaconda3"),
    *("~/micromamba", "~/.local/share/mamba", "~/.mamba", "~/.conda"),
)

# fmt: off
_DISPOSABLE = (
    Cache("cargo", ("$CARGO_HOME/registry", "~/.cargo/registry"), _disposable("Cargo"),
          rebuild="cargo fetch", holds=("cache", "index", "src", "CACHEDIR.TAG"),
          signs=("CACHEDIR.TAG", "cache/*/", "cache/*.crate", f"*/*-{_HEX * 16}", "*/index.*-*"),
          locks=_CARGO_LOCKS, clones=("/index/*",)),
    Cache("npm", _npm("_cacache"), _disposable("npm"), rebuild="npm install",
          holds=("content-v*", "index-v*", "tmp", "_lastverified", "CACHEDIR.TAG"),
          signs=("content-v*", "index-v*")),
    _fixed("npm", *_npm("_logs"), holds=("*-debug*.log", "*-timing.json")),
    _fixed("npm", *_npm("_prebuilds"), holds=("*.tar.gz",)),
    Cache("pip", _xdg("pip", "$PIP_CACHE_DIR"), _disposable("pip"),
          macos=_library("pip", "$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"), rebuild="pip install",
          holds=("http", "http-v2", "wheels", "selfcheck", "selfcheck.json", "CACHEDIR.TAG"),
          signs=("http-v2", f"http/{_HEX}", f"wheels/{_HEX * 2}", "selfcheck", "selfcheck.json")),
    Cache("go-build", _xdg("go-build", "$GOCACHE"), _disposable("Go"),
          macos=_library("go-build", "$GOCACHE"), rebuild="go build",
          holds=(_HEX * 2, "README", "trim.txt", "testexpire.txt", "log.txt", "fuzz"),
          signs=(f"{_HEX * 2}/{_HEX}*-[ad]",), readme="This directory holds cached build artifacts",
          doubts=(("fuzz/*", review(Code.FUZZ, "it holds fuzzing inputs, which `go clean -cache` keeps")),)),
    Cache("mise", _xdg("mise", "$MISE_CACHE_DIR"), _disposable("mise"),
          macos=_library("mise", "$MISE_CACHE_DIR", "$XDG_CACHE_HOME/mise"), rebuild="mise install",
          holds=(*_MISE_LISTS, "lockfiles", "latest-version", ".auto_prune", "aqua-registry", "CACHEDIR.TAG"),
          signs=_MISE_LISTS, clones=("/ruby/ruby-build", "/python/pyenv", "/aqua-registry")),
    Cache("yarn", _xdg("yarn", "$YARN_CACHE_FOLDER"), _disposable("Yarn 1"),
          macos=_library("Yarn", "$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"), rebuild="yarn install",
          holds=("v[0-9]/npm-*", "v[0-9]/.tmp", ".tmp"), signs=("v[0-9]/npm-*", "v[0-9]/.tmp"),
          clones=("/v[0-9]/.tmp/*",)),
    _native("pnpm", "pnpm")._replace(each="metadata*"),
    _native("pnpm", "pnpm")._replace(each="v[0-9]*/metadata*"),
    _fixed("yarn-berry", "$YARN_GLOBAL_FOLDER/metadata", "~/.yarn/berry/metadata", holds=("npm",)),
    _fixed("bun", "$BUN_INSTALL_CACHE_DIR", "$BUN_INSTALL/install/cache", "~/.bun/install/cache",
           holds=("*@*", "*.npm", "*/*@@*", ".tmp"))._replace(
        programs=("bun", "bunx"),
        doubts=(("links/*", _download("projects may link into its global store")),)),
    _fixed("corepack", *_xdg("node/corepack", "$COREPACK_HOME"), holds=("v1", "lastKnownGood.json")),
    _native("node-gyp", "node-gyp", "$npm_config_devdir", holds=("*/installVersion",)),
    _fixed("node-gyp", "~/.node-gyp"),
    _native("electron", "electron", "$electron_config_cache", holds=("*/*.zip", "*.zip", "SHASUMS*")),
    _native("typescript", "typescript"),
    _fixed("prisma", *_xdg("prisma")),
    _fixed("turbo", "~/.turbo/cache"),
    _native("poetry", "pypoetry/artifacts", "$POETRY_CACHE_DIR/artifacts", holds=(_HEX * 2,)),
    _fixed("pyenv", "$PYENV_ROOT/cache", "~/.pyenv/cache", holds=("*.tar.*", "*.tgz")),
    _fixed("rbenv", "$RBENV_ROOT/cache", "~/.rbenv/cache", holds=("*.tar.*", "*.tgz")),
    _fixed("rustup", "$RUSTUP_HOME/downloads", "~/.rustup/downloads", holds=(_HEX * 8 + "*",)),
    _fixed("rubygems", "~/.gem/specs"),
    _fixed("rubygems", *_xdg("gem/specs")),
    _fixed("rubygems", "~/.local/share/gem/specs"),
    _fixed("bundler", "~/.bundle/cache"),
    _native("composer", "composer", "$COMPOSER_CACHE_DIR", "$COMPOSER_HOME/cache",
            holds=("files", "repo", "vcs", ".htaccess"))._replace(clones=("/vcs/*",), signs=("repo/http*",)),
    _fixed("composer", "~/.composer/cache")._replace(clones=("/vcs/*",)),
    _fixed("zig", *_xdg("zig", "$ZIG_GLOBAL_CACHE_DIR"), holds=("[bhopz]",
    "tmp"))._replace(signs=("h/timestamp",)),
    _fixed("hex", "~/.hex/cache"),
    _fixed("opam", "$OPAMROOT/download-cache", "~/.opam/download-cache", holds=("md5", "sha*", "git")),
    _fixed("cpan", "~/.cpan/build"),
    _fixed("dart", "~/.dartServer/.analysis-driver")._replace(programs=("dart", "dartaotruntime")),
    _native("clang", "clang/ModuleCache"),
    _fixed("gradle", "$GRADLE_USER_HOME/daemon", "~/.gradle/daemon",
           holds=("[0-9]*/registry.bin*", "CACHEDIR.TAG"))._replace(daemons=_GRADLE),
    *(_fixed("vscode", f"<config>/{editor}/{name}")._replace(programs=programs)
      for editor, programs in _EDITORS.items() for name in _EDITOR_CACHES),
)

_STORES = (
    Cache("uv", _xdg("uv", "$UV_CACHE_DIR"), _disposable("uv"), rebuild="uv sync",
          commands=("uv cache clean --cache-dir {path}",), env=("UV_CACHE_DIR={path}", "UV_NO_CACHE=0"),
          holds=("*-v[0-9]*", "CACHEDIR.TAG", ".gitignore", ".lock", ".tmp*"),
          signs=("archive-v*", "wheels-v*", "simple-v*", "interpreter-v*", "sdists-v*"),
          locks=(".lock",), clones=("/git-v*/**", "/sdists-v*/**")),
    Cache("pnpm", (*_PNPM, "~/.local/share/pnpm/store"), _disposable("pnpm"),
          (*_PNPM, "~/Library/pnpm/store"),
          "pnpm install", commands=("pnpm store prune --store-dir {path}",),
          env=("npm_config_store_dir={path}", "COREPACK_ENABLE_NETWORK=0"), holds=("v[0-9]*",),
          signs=("v[0-9]*/files",), programs=("pnpm",), clones=("/v*/tmp/*",)),
    Cache("go-modules", ("$GOMODCACHE", "$GOPATH/pkg/mod", "~/go/pkg/mod"), _disposable("Go"),
          rebuild="go mod download", commands=("go clean -modcache",),
          env=("GOMODCACHE={path}", "GOTOOLCHAIN=local", "GOFLAGS=-modcacherw"),
          holds=("cache", "*.*/"), signs=("cache/download", "*.*/*@v*", "*.*/*/*@v*"), locks=("cache/lock",),
          clones=("/cache/vcs/*",)),
    *(Cache("conda", (*(("$CONDA_PKGS_DIRS", "$MAMBA_ROOT_PREFIX/pkgs") if root == CONDA_ROOTS[0] else ()),
                      f"{root}/pkgs"), _disposable("conda"),
            commands=tuple(f"{tool} clean --yes --index-cache --tarballs --packages" for tool in (
                ("micromamba", "mamba", "conda") if "mamba" in root else ("conda", "mamba", "micromamba"))),
            env=("CONDA_PKGS_DIRS={path}",), package_sign="info", locks=("*.lock", "cache/*.lock"),
            holds=("urls*", "cache", "http*", "*.conda", "*.tar.bz2", "*/info", "*.lock"),
            signs=("urls.txt", "*/info/index.json"), programs=("conda", "mamba", "micromamba"))
      for root in CONDA_ROOTS),
    _native("poetry", "pypoetry/cache", "$POETRY_CACHE_DIR/cache", holds=("repositories",))._replace(
        commands=("poetry cache clear --all --no-interaction",), env=("POETRY_CACHE_DIR={parent}",),
        command_for_each="repositories"),
    *(cache._replace(commands=("ccache --clear",), env=("CCACHE_DIR={path}",), precious=("/ccache.conf",),
                     holds=(_HEX, "tmp", "lock", "ccache.conf", "stats", "CACHEDIR.TAG", "inode-cache*"),
                     signs=(f"{_HEX}/stats", f"{_HEX}/{_HEX}"))
      for cache in (_native("ccache", "ccache", "$CCACHE_DIR"), _fixed("ccache", "~/.ccache"))),
)

_FOR_REVIEW = (
    Cache("gradle", ("$GRADLE_USER_HOME/caches", "~/.gradle/caches"),
          review(Code.CACHE, "Gradle fetches it again, but only from repositories that still exist"),
          rebuild="gradle build",
          holds=("[0-9]*", "*-[0-9]*", "keyrings", "*.properties", "user-id.txt*", ".tmp", "CACHEDIR.TAG"),
          signs=("modules-[0-9]*", "jars-[0-9]*", "journal-[0-9]*", "transforms-[0-9]*",
          "build-cache-[0-9]*"),
          locks=("*/*.lock", "*/*/*.lock"), daemons=_GRADLE),
    Cache("gradle", ("$GRADLE_USER_HOME/wrapper/dists", "~/.gradle/wrapper/dists"),
          _download("a project's wrapper downloads it again"), rebuild="./gradlew", each="gradle-*"),
    *(Cache("huggingface", _xdg("huggingface/hub", *_HUB),
    _download("it is dear to download, and may be gated"),
            rebuild="hf download", each=f"{sort}--*", locks=("../.locks/{name}/*",))
      for sort in ("models", "datasets", "spaces")),
    Cache("huggingface", _xdg("huggingface/xet", "$HF_HOME/xet"), _download("it speeds up later downloads"),
          holds=("http*", "logs")),
    Cache("huggingface", _xdg("huggingface/datasets", "$HF_HOME/datasets"),
          _download("it may take long to prepare again"), each="[!.]*"),
    Cache("playwright", _xdg("ms-playwright", "$PLAYWRIGHT_BROWSERS_PATH"),
          _download("a project's tests may need this very build"),
          _library("ms-playwright", "$PLAYWRIGHT_BROWSERS_PATH"), "npx playwright install",
          each="*-[0-9]*[0-9]"),
    Cache("jetbrains", _xdg("JetBrains"), _download("it has that version's indexes and its local history"),
          _library("JetBrains"), each="*20[0-9][0-9].[0-9]*"),
    Cache("xcode", ("~/Library/Developer/Xcode",), _download("only a device on that build brings it back"),
          each="* DeviceSupport/*", programs=("Xcode",)),
    Cache("npx", _npm("_npx"), _download("commands that npx starts run from it"),
          holds=(_HEX * 8 + "*",), signs=("*/node_modules",)),
    Cache("yarn-berry", ("$YARN_GLOBAL_FOLDER/cache", "$XDG_DATA_HOME/yarn/berry/cache",
          "~/.yarn/berry/cache"),
          _download("Plug'n'Play projects run straight from it"), rebuild="yarn install",
          holds=("*.zip", ".gitignore"), signs=("*.zip",)),
    Cache("cargo-git", ("$CARGO_HOME/git", "~/.cargo/git"),
          _download("its commits may be gone from their remotes"),
          rebuild="cargo fetch", holds=("db", "checkouts", "CACHEDIR.TAG"), signs=("db/*-*",),
          locks=_CARGO_LOCKS,
          clones=("/db/*", "/checkouts/**")),
)

_LEFT_TO_THEIR_TOOLS = (
    Cache("docker", ("$XDG_DATA_HOME/docker", "~/.local/share/docker"),
          _own_command("docker system prune", "it holds volumes and containers"),
          macos=("~/Library/Containers/com.docker.docker/Data/vms",)),
    Cache("homebrew", _xdg("Homebrew", "$HOMEBREW_CACHE"),
          _own_command("brew cleanup --prune=all", "Homebrew knows which downloads it still needs"),
          macos=_library("Homebrew", "$HOMEBREW_CACHE")),
    Cache("simulators", ("~/Library/Developer/CoreSimulator/Devices",),
          _own_command("xcrun simctl delete unavailable", "each device holds its apps' data")),
    Cache("cocoapods", ("~/Library/Caches/CocoaPods",), _own_command("pod cache clean --all",
          "pods lock it")),
    Cache("nix", _xdg("nix"), _own_command("nix-store --gc", "the space is in Nix's store")),
    Cache("pre-commit", _xdg("pre-commit", "$PRE_COMMIT_HOME"),
          _own_command("pre-commit gc", "it holds stashes of unstaged work")),
    Cache("maven", ("~/.m2/repository",),
          _own_command("mvn dependency:purge-local-repository",
          "what `mvn install` put there is only there")),
)
# fmt: on
CACHES = (*_DISPOSABLE, *_STORES, *_FOR_REVIEW, *_LEFT_TO_THEIR_TOOLS)
