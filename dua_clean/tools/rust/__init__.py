"""Rust: Cargo and rustup."""

import os
import re
from collections.abc import Callable

from dua_clean.model import paths
from dua_clean.model.cache import Cache, Sources
from dua_clean.model.evidence import Expected
from dua_clean.model.lazy import lazy
from dua_clean.model.rule import AnyName, Rule
from dua_clean.model.tool import Referrer, Setting, Tool
from dua_clean.model.toolchain import Language, PinFile, VersionManager
from dua_clean.system import formats, markers, textfile
from dua_clean.tools.shared.records import record_of
from dua_clean.tools.shared.rows import DATA, HEX, disposable, download, fixed

KEYPAIRS = ("**/deploy/*-keypair.json",)

TARGET_LOCKS = (".cargo*-lock", "*/.cargo*-lock", "*/*/.cargo*-lock")

_BUILDS = ("*/.fingerprint/", "*/*/.fingerprint/", "*/.cargo*-lock", "*/*/.cargo*-lock")
# rustdoc's own fonts, scripts and indexes
_RUSTDOC = tuple(
    f"**/doc/{name}/" for name in ("static.files", "search.index", "search.desc", "trait.impl", "type.impl")
)
_AT_WORK = (
    r"^(rustc|rustdoc|clippy-driver) .*--crate-name"
    r"|^cargo( [-+]\S+)* (build|b|check|c|test|t|clippy|doc|d|bench|fix|install|rustc|nextest)( |$)"
)

_SOURCE = f"*-{HEX * 16}{{,-shallow}}"  # the directory of one registry or repository
_CRATES = f"src/{_SOURCE}/*-[0-9]*/"
_CARGO_LOCKS = ("../.package-cache", "../.package-cache-mutate")
_CONFIG = ("$CARGO_HOME/config.toml", "~/.cargo/config.toml", "~/.cargo/config")


def _is_target(path: str) -> bool:
    """Cargo tags its registry too, so the tag alone does not say."""
    is_named = b"cargo" in markers.tag_of(path).lower()
    has_info = os.path.isfile(f"{path}/.rustc_info.json")
    has_builds = (is_named or has_info) and markers.first_present(path, _BUILDS)
    return bool(has_builds or (has_info and is_named))


def _installed_crates(prefix: str, names: Callable[[str], set[str]]) -> set[str]:
    """Where the install is also Cargo's home."""
    if ".crates.toml" not in names(".crates*"):
        return set()
    return set(re.findall(r'(?m)^"([\w-]+) ', textfile.read_text(f"{prefix}/.crates.toml")))


def _in_its_crate(registry: str, crate: str) -> list[Expected]:
    from dua_clean.tools.node.archives import tarball_files  # only a deletion needs it

    return tarball_files(f"{registry}/cache/{paths.relative(crate, f'{registry}/src')}.crate", None)


_TARGET = Rule(
    "cargo",
    "Rust",
    ("target",),
    "cargo build",
    beside=("Cargo.toml",),
    any_name=AnyName(("CACHEDIR.TAG", ".rustc_info.json"), "Cargo's own record is inside", _is_target),
    record=record_of(lazy(f"{__name__}.target", "record")),
    way_back=lazy(f"{__name__}.target", "way_back"),
    evidence=lazy(f"{__name__}.evidence", "of_target"),
    private=_RUSTDOC,
    trim=lazy(f"{__name__}.trim", "dead"),
    moved_to=("$CARGO_TARGET_DIR", "$CARGO_BUILD_TARGET_DIR", "$CARGO_BUILD_BUILD_DIR"),
    shared_in=("~/.cargo", "$CARGO_HOME", "<cache>"),
    signs=(".rustc_info.json", "CACHEDIR.TAG", "*/.fingerprint/", "*/*/.fingerprint/"),
    source=("*.rs", "Cargo.toml"),
    data=(*DATA, "!**/build/*/*/out/**"),
    precious=KEYPAIRS,
    locks=TARGET_LOCKS,
)
_TOOLCHAIN_FILE = PinFile(
    "rust", lazy(f"{__name__}.pins", "rust_toolchain"), ("rust-toolchain", "rust-toolchain.toml")
)

# fmt: off
_CACHES = (
    Cache("cargo", ("$CARGO_HOME/registry", "~/.cargo/registry"), disposable("Cargo"), rebuild="cargo fetch",
          children=(f"cache/{_SOURCE}/*.crate", _CRATES, f"index/{_SOURCE}/"),
          stays=("CACHEDIR.TAG",), locks=_CARGO_LOCKS, clones=("/index/*",),
          sources=Sources(_CRATES, ("/.cargo-ok",), _in_its_crate)),
    Cache("cargo-git", ("$CARGO_HOME/git", "~/.cargo/git"),
          download("its commits may be gone from their remotes"), rebuild="cargo fetch",
          children=(f"db/{_SOURCE}/", f"checkouts/{_SOURCE}/"), stays=("CACHEDIR.TAG",),
          locks=_CARGO_LOCKS, clones=("/db/*", "/checkouts/**")),
    fixed("rustup", "$RUSTUP_HOME/downloads", "~/.rustup/downloads", children=(f"{HEX * 64}{{,.partial}}",)),
)

_MANAGERS = (
    VersionManager("rustup", homes=("$RUSTUP_HOME", "~/.rustup"), installs="toolchains", tool="rust",
                   install="rustup toolchain install {version}",
                   uninstall="rustup toolchain uninstall {version}",
                   # rustup completes a name that has no host triple, and would remove that toolchain instead.
                   exact=r".*-[a-z]\w+-(unknown|apple|pc|linux|sun)-.+",
                   default="settings.toml",
                   default_syntax=PinFile("rust", lazy(f"{__name__}.pins", "rustup_settings")),
                   variables=("RUSTUP_TOOLCHAIN",), has_channels=True),
)
# fmt: on

TOOLS = (
    Tool(
        "rust",
        rules=(_TARGET,),
        caches=_CACHES,
        settings=(
            Setting("CARGO_BUILD_TARGET_DIR", _CONFIG, formats.toml, ("build/target-dir",), ".."),
            Setting("CARGO_BUILD_BUILD_DIR", _CONFIG, formats.toml, ("build/build-dir",), ".."),
        ),
        version_managers=_MANAGERS,
        languages=(Language("rust", added=_installed_crates),),
        pin_files=(_TOOLCHAIN_FILE,),
        package_stores=("~/.cargo/registry", "~/.cargo/git", "$CARGO_HOME/registry", "$CARGO_HOME/git"),
        processes="cargo.*|rustc|rust-analyzer",
        at_work=_AT_WORK,
        referrers=(Referrer("{~/.cargo,$CARGO_HOME}/config.toml"),),
        surveyed=("Cargo.lock", "Cargo.toml", "rustlib"),
        homes=("$CARGO_HOME",),
    ),
)
