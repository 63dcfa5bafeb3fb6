"""The caches that dua-clean knows. A new one is one more row."""

from dua_clean.model.cache import Cache
from dua_clean.model.reasons import Code, Reason, proof, review, skip


def _disposable(tool: str) -> Reason:
    return proof(Code.CACHE, f"{tool} fetches or rebuilds all of it on demand")


def _own_command(command: str, why: str) -> Reason:
    return skip(Code.OWN_COMMAND, f"{why}; run `{command}`")


def _xdg(name: str, *variables: str) -> tuple[str, ...]:
    return *variables, f"$XDG_CACHE_HOME/{name}", f"~/.cache/{name}"


def _library(name: str, *variables: str) -> tuple[str, ...]:
    return *variables, f"~/Library/Caches/{name}"


_HEX = "[0-9a-f]"
_MISE_LISTS = ("*/*.msgpack.z", "*/*/*.msgpack.z")
_PNPM = ("$pnpm_config_store_dir", "$npm_config_store_dir", "$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store")

# fmt: off
CACHES = (
    Cache("cargo", ("$CARGO_HOME/registry", "~/.cargo/registry"), _disposable("Cargo"),
          rebuild="cargo fetch", holds=("cache", "index", "src", "CACHEDIR.TAG"),
          signs=("CACHEDIR.TAG", "cache/*/", "cache/*.crate", f"*/*-{_HEX * 16}", "*/index.crates.io-*"),
          locks=("../.package-cache", "../.package-cache-mutate")),
    Cache("npm", ("$npm_config_cache/_cacache", "$NPM_CONFIG_CACHE/_cacache", "~/.npm/_cacache"),
          _disposable("npm"), rebuild="npm install",
          holds=("content-v*", "index-v*", "tmp", "_lastverified", "CACHEDIR.TAG"),
          signs=("content-v*", "index-v*")),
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
          signs=_MISE_LISTS),
    Cache("yarn", _xdg("yarn", "$YARN_CACHE_FOLDER"), _disposable("Yarn 1"),
          macos=_library("Yarn", "$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"), rebuild="yarn install",
          holds=("v[0-9]/npm-*", "v[0-9]/.tmp", ".tmp"), signs=("v[0-9]/npm-*", "v[0-9]/.tmp")),
    Cache("gradle", ("$GRADLE_USER_HOME/caches", "~/.gradle/caches"),
          review(Code.CACHE, "Gradle fetches it again, but only from repositories that still exist"),
          rebuild="gradle build",
          holds=("[0-9]*", "*-[0-9]*", "keyrings", "*.properties", "user-id.txt*", ".tmp", "CACHEDIR.TAG"),
          signs=("modules-[0-9]*", "jars-[0-9]*", "journal-[0-9]*", "transforms-[0-9]*",
          "build-cache-[0-9]*"),
          locks=("*/*.lock", "*/*/*.lock"), daemons=("GradleDaemon", "org.gradle.launcher")),
    Cache("uv", _xdg("uv", "$UV_CACHE_DIR"), _own_command("uv cache prune", "environments may link into it")),
    Cache("pnpm", (*_PNPM, "~/.local/share/pnpm/store"),
          _own_command("pnpm store prune", "projects link into it"), macos=(*_PNPM, "~/Library/pnpm/store")),
    Cache("go-modules", ("$GOMODCACHE", "$GOPATH/pkg/mod", "~/go/pkg/mod"),
          _own_command("go clean -modcache", "builds read their sources from it")),
    Cache("yarn-berry",
          ("$YARN_GLOBAL_FOLDER/cache", "$XDG_DATA_HOME/yarn/berry/cache", "~/.yarn/berry/cache"),
          _own_command("yarn cache clean --mirror", "projects run straight from it")),
    Cache("ccache", _xdg("ccache", "$CCACHE_DIR"),
          _own_command("ccache --clear", "it can hold ccache's config"),
          macos=_library("ccache", "$CCACHE_DIR", "$XDG_CACHE_HOME/ccache")),
    Cache("ccache", ("~/.ccache",), _own_command("ccache --clear", "it can hold ccache's config")),
    Cache("cargo-git", ("$CARGO_HOME/git", "~/.cargo/git"),
          _own_command("cargo +nightly clean gc -Z gc", "its commits may be gone from their remotes")),
    Cache("docker", ("$XDG_DATA_HOME/docker", "~/.local/share/docker"),
          _own_command("docker system prune", "it holds volumes and containers"),
          macos=("~/Library/Containers/com.docker.docker/Data/vms",)),
    Cache("homebrew", _xdg("Homebrew", "$HOMEBREW_CACHE"),
          _own_command("brew cleanup --prune=all", "Homebrew knows which downloads it still needs"),
          macos=_library("Homebrew", "$HOMEBREW_CACHE")),
    *(
        Cache(
            "poetry",
            _xdg(f"pypoetry/{part}", f"$POETRY_CACHE_DIR/{part}"),
            _own_command("poetry cache clear --all", "Poetry's cache also holds live virtualenvs"),
            macos=_library(f"pypoetry/{part}", f"$POETRY_CACHE_DIR/{part}"),
        )
        for part in ("cache", "artifacts")
    ),
    Cache("pre-commit", _xdg("pre-commit", "$PRE_COMMIT_HOME"),
          _own_command("pre-commit gc", "it holds stashes of unstaged work")),
    Cache("maven", ("~/.m2/repository",),
          _own_command("mvn dependency:purge-local-repository",
          "what `mvn install` put there is only there")),
)
# fmt: on
