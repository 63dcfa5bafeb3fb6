"""The artifact rules of the tools that are only rows."""

from dua_clean.model.lazy import lazy
from dua_clean.model.rule import Rule
from dua_clean.tools.shared.rows import DATA, HEX, STATE
from dua_clean.tools.shared.way_back import locked_install

_DOTNET = ("*.csproj", "*.fsproj", "*.vbproj")
_HUGO = ("hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json")
_EVIDENCE = "dua_clean.tools.table.evidence"
_ZIG = (f"/o/{HEX * 8}*/", f"/h/{HEX * 8}*.txt", f"/z/{HEX * 8}*")
_BEAM = ("/*/lib/*/ebin/*.beam",)
TERRAFORM_STATE = ("*.tfstate", "*.tfstate.backup")


def _haskell(top: str) -> tuple[str, ...]:
    return tuple(f"{top}/**/{name}" for name in ("*.o", "*.hi", "*.dyn_o", "*.dyn_hi", "libHS*"))


# fmt: off
RULES = (
    Rule("sphinx", "Docs", ("_build/html", "build/html", "_build/dirhtml"), "make html", survivors=True,
         says=(".buildinfo", "^# Sphinx build info")),
    Rule("mkdocs", "Docs", ("site",), "mkdocs build", beside=("mkdocs.yml", "mkdocs.yaml"),
         says=("index.html", 'content="?mkdocs-|MkDocs version')),
    Rule("hugo-site", "Docs", ("public",), "hugo", beside=_HUGO, survivors=True,
         says=("index.html", 'content="?Hugo ')),
    Rule("hugo-cache", "Docs", ("resources/_gen",), "hugo", beside=_HUGO,
         private=(f"/images/**/*_hu{HEX * 8}*.*", f"/images/**/*_hu_{HEX * 8}*.*")),
    Rule("jekyll", "Docs", (".jekyll-cache",), "jekyll build", beside=("_config.yml",),
         private=("/Jekyll/Cache/",)),
    Rule("zig-cache", "Zig", (".zig-cache",), "zig build", nested=True, private=_ZIG),
    Rule("zig", "Zig", ("zig-out", "zig-cache"), "zig build", lockfiles=("build.zig",), data=DATA,
         private=_ZIG),
    Rule("perl", "Perl", ("blib",), "perl Makefile.PL; make", beside=("pm_to_blib",), inside=("*/.exists",)),
    Rule("dotnet-obj", ".NET", ("obj",), "dotnet build", beside=_DOTNET, inside=("project.assets.json",),
         evidence=lazy(_EVIDENCE, "of_dotnet"), private=("/*/**/apphost",)),
    Rule("dotnet-bin", ".NET", ("bin",), "dotnet build", beside=_DOTNET, only=("Debug/", "Release/"),
         data=DATA, evidence=lazy(_EVIDENCE, "of_dotnet"),
         signs=("*/*.dll", "*/*.exe", "*/*/*.dll", "*/*/*.deps.json", "*/*/*/*.dll")),
    Rule("dart", "Dart", (".dart_tool", "build"), "dart pub get, or flutter build", beside=("pubspec.yaml",),
         signs=(".last_build_id", "flutter_assets/", "unit_test_assets/", "native_assets/",
         "app/intermediates/",
                "app/outputs/", "ios/", "macos/", "linux/*/", "web/main.dart.js", "*.cache.dill*"),
         source=("pubspec.yaml", "*.dart"), data=DATA,
         private=("/flutter_build/", "/*/intermediates/", "/*/.transforms/", "/*.cache.dill*")),
    Rule("mix", "Elixir", ("_build", ".elixir_ls"), "mix compile", beside=("mix.exs",),
         signs=("*/lib/",), source=("mix.exs",), data=(*DATA, "!/*.dets"),
         private=(*_BEAM, "/*/lib/*/consolidated/*.beam", "/*/lib/*/.mix/compile.*")),
    Rule("mix-deps", "Elixir", ("deps",), "mix deps.get", beside=("mix.exs",), lockfiles=("mix.lock",),
         signs=("*/.hex", "*/.fetch", "*/hex_metadata.config", "*/.git/"), source=("mix.exs", "*.ex"),
         clones=("/*",), data=STATE,
         way_back=locked_install("mix.lock", "mix deps.get --check-locked")),
    Rule("rebar", "Erlang", ("_build",), "rebar3 compile", beside=("rebar.config",), inside=("*/lib/",),
         clones=("/*/lib/*", "/*/plugins/*"), data=DATA, private=_BEAM),
    Rule("stack", "Haskell", (".stack-work",), "stack build",
         beside=("stack.yaml", "cabal.project", "*.cabal"), private=_haskell("/dist")),
    Rule("cabal", "Haskell", ("dist-newstyle",), "cabal build", clones=("/src/*",),
         beside=("cabal.project", "*.cabal", "stack.yaml"), private=_haskell("/build")),
    Rule("dune", "OCaml", ("_build",), "dune build", beside=("dune-project",), locks=(".lock",),
         signs=("default/", ".db", ".digest-db"), data=STATE,
         private=("/default/", "/.sandbox/", "/.db", "/.digest-db")),
    Rule("elm", "Elm", ("elm-stuff",), "elm make", beside=("elm.json",), private=("/0.*/*.elm[io]",)),
    Rule("nim", "Nim", ("nimcache",), "nimble build", beside=("*.nimble",),
         private=("*.nim.c", "*.nim.c.o", "*.nim.cpp", "*.nim.cpp.o")),
    Rule("composer", "PHP", ("vendor",), "composer install", data=STATE,
         inside=("composer/installed.json",), lockfiles=("composer.lock",), recipes=("composer.json",),
         way_back=locked_install("composer.lock", "composer install")),
    Rule("unity", "Unity", ("Library",), "open the project in Unity",
         beside=("ProjectSettings/ProjectVersion.txt",), locks=("../Temp/UnityLockfile",),
         signs=("ArtifactDB", "SourceAssetDB", "ScriptAssemblies/", "PackageCache/", "metadata/",
         "Artifacts/"),
         precious=("/Collab",),
         private=("/Artifacts/", "/ArtifactDB", "/SourceAssetDB", "/Bee/artifacts/", "/PlayerDataCache/",
                  "/ShaderCache/", "/BurstCache/", "/ScriptAssemblies/")),
    Rule("unreal", "Unreal", ("Intermediate", "DerivedDataCache"), "open the project in Unreal",
         beside=("*.uproject",), private=("*.udd", "/Build/**/*.o", "/Build/**/*.obj", "/Build/**/*.[gp]ch")),
    Rule("godot", "Godot", (".godot/imported", ".godot/shader_cache", ".import"), "godot --import",
         beside=("project.godot",), precious=("export_credentials.cfg",),
         private=(f"/*-{HEX * 32}.*",)),
    Rule("terraform", "Terraform", (".terraform/providers", ".terraform/modules"), "terraform init",
         lockfiles=(".terraform.lock.hcl",), recipes=("*.tf", "*.tf.json", "*.tofu"), clones=("/*",),
         precious=TERRAFORM_STATE, evidence=lazy(_EVIDENCE, "of_terraform"),
         way_back=locked_install(".terraform.lock.hcl", "terraform init -backend=false -lockfile=readonly")),
    Rule("terragrunt", "Terraform", (".terragrunt-cache",), "terragrunt init", nested=True,
         clones=("/*/*", "**/.terraform/modules/*"), precious=TERRAFORM_STATE,
         evidence=lazy(_EVIDENCE, "of_terraform")),
    Rule("cdk", "AWS", ("cdk.out",), "cdk synth", beside=("cdk.json",), inside=("manifest.json",)),
    Rule("platformio", "PlatformIO", (".pio/build",), "pio run", beside=("platformio.ini",),
         private=("/*/**/*.o", "/*/**/lib*.a")),
)

# fmt: on
