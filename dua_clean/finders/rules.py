"""The artifact rules. Where two name the same directory, the first whose markers are there names it."""

from dua_clean.model import Nature, Rule

CACHE, BUILD, DEPENDENCIES = Nature.CACHE, Nature.BUILD, Nature.DEPENDENCIES

# Only `--names` reaches these, even when they carry a CACHEDIR.TAG.
NEVER_BY_DEFAULT = frozenset(
    ("dist", "out", "outputs", "coverage", ".cache", ".dvc", "mlruns", ".ipynb_checkpoints", ".vercel")
)

_KEYPAIRS = ("**/deploy/*-keypair.json",)
_TERRAFORM_STATE = ("*.tfstate", "*.tfstate.backup")
_CARGO_LOCKS = (".cargo*-lock", "*/.cargo*-lock", "*/*/.cargo*-lock")
_REQUIREMENTS = ("requirements*.txt", "requirements/*.txt", "*-requirements.txt")
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", *_REQUIREMENTS)
_PYTHON_LOCKS = ("uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock", "pylock*.toml", *_REQUIREMENTS)
_NODE_LOCKS = ("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock*", "npm-shrinkwrap.json")
_GRADLE = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_DOTNET = ("*.csproj", "*.fsproj", "*.vbproj")
_OWN_WORK = (
    *("/src/", "Pipfile", "requirements*.txt", "Makefile", "Dockerfile", ".env", "*.toml", "setup.cfg"),
    *("*.py", "*.pyx", "*.ipynb", "*.[Rrch]", "*.jl", "*.sh", "*.cpp", "*.rs", "*.go", "*.[jt]s", "*.sql"),
    *("*.html", "*.yml", "*.yaml", "*.json", "*.md", "*.tex", "*.pdf", "*.csv", "*.xlsx", "*.parquet"),
    *("*.db", "*.sqlite*"),
)
_VIRTUALENV_LAYOUT = ("bin", "lib", "lib64", "include", "share", "etc", "man", "local", "Lib", "Scripts")

# fmt: off
VIRTUALENV = Rule(
    "virtualenv", "Python", (".venv", "venv", "env", ".virtualenv"), DEPENDENCIES,
    "uv sync, or python -m venv and pip install",
    inside=("pyvenv.cfg",), manifests=_PYTHON_MANIFESTS, lockfiles=_PYTHON_LOCKS,
    doubtful=_OWN_WORK, layout=_VIRTUALENV_LAYOUT,
)

RULES = (
    Rule("node", "Node", ("node_modules",), DEPENDENCIES, "npm install, or pnpm, yarn or bun",
         manifests=("package.json",), lockfiles=_NODE_LOCKS),
    Rule("web", "Web",
         (".next", ".nuxt", ".svelte-kit", ".astro", ".angular", ".turbo", ".parcel-cache", ".vite",
          ".docusaurus", ".nyc_output", ".nx/cache", ".expo", "storybook-static"),
         BUILD, "npm run build", beside=("package.json",)),
    Rule("pycache", "Python", ("__pycache__",), CACHE, "Python writes it again on import",
         precious=("*", "!*/", "!*.pyc.[0-9]*", "!*.nb[ci]", "!*.pyo", "!*.pyc")),
    Rule("python-cache", "Python", (".pytest_cache", ".mypy_cache", ".ruff_cache", ".pytype"), CACHE,
         "the tool writes it again on its next run"),
    Rule("tox", "Python", (".tox", ".nox"), CACHE, "tox, or nox"),
    VIRTUALENV,
    Rule("pypackages", "Python", ("__pypackages__",), DEPENDENCIES, "pdm install",
         manifests=_PYTHON_MANIFESTS, lockfiles=_PYTHON_LOCKS),
    Rule("pixi", "pixi", (".pixi/envs",), DEPENDENCIES, "pixi install",
         manifests=("pixi.toml", "pyproject.toml"), lockfiles=("pixi.lock",)),
    Rule("cargo", "Rust", ("target",), BUILD, "cargo build",
         beside=("Cargo.toml",), precious=_KEYPAIRS, locks=_CARGO_LOCKS),
    Rule("zig-cache", "Zig", (".zig-cache",), CACHE, "zig build"),
    Rule("zig", "Zig", ("zig-out", "zig-cache"), BUILD, "zig build", lockfiles=("build.zig",)),
    Rule("maven", "Maven", ("target",), BUILD, "mvn package", beside=("pom.xml",)),
    Rule("sbt", "Scala", ("target",), BUILD, "sbt compile", beside=("build.sbt",)),
    Rule("metals", "Scala", (".bloop", ".metals"), BUILD, "import the build in the editor",
         beside=("build.sbt", "pom.xml")),
    Rule("gradle", "Gradle", ("build", ".gradle", ".cxx"), BUILD, "gradle build",
         beside=_GRADLE, precious=("/gradle.properties", "/init.d/", "/*.jks", "/*.keystore")),
    Rule("cmake", "CMake", ("build", "cmake-build-*", "builddir"), BUILD, "cmake -B DIR; cmake --build DIR",
         inside=("CMakeCache.txt",), precious=("/CMakeLists.txt",)),
    Rule("meson", "Meson", ("build", "cmake-build-*", "builddir"), BUILD, "meson setup DIR; ninja -C DIR",
         inside=("meson-private/", "meson-private"), precious=("/meson.build",)),
    Rule("dotnet-obj", ".NET", ("obj",), BUILD, "dotnet build",
         beside=_DOTNET, inside=("project.assets.json",)),
    Rule("dotnet-bin", ".NET", ("bin",), BUILD, "dotnet build", beside=_DOTNET, only=("Debug", "Release")),
    Rule("swift", "Swift", (".build",), BUILD, "swift build", beside=("Package.swift",), locks=(".lock",)),
    Rule("derived-data", "Swift", ("DerivedData",), BUILD, "xcodebuild",
         beside=("Package.swift", "Podfile.lock", "*.xcodeproj/", "*.xcworkspace/")),
    Rule("cocoapods", "Swift", ("Pods",), DEPENDENCIES, "pod install", beside=("Podfile.lock",)),
    Rule("dart", "Dart", (".dart_tool", "build"), BUILD, "dart pub get, or flutter build",
         beside=("pubspec.yaml",)),
    Rule("mix", "Elixir", ("_build", ".elixir_ls"), BUILD, "mix compile", beside=("mix.exs",)),
    Rule("mix-deps", "Elixir", ("deps",), DEPENDENCIES, "mix deps.get",
         beside=("mix.exs",), lockfiles=("mix.lock",)),
    Rule("stack", "Haskell", (".stack-work",), BUILD, "stack build",
         beside=("stack.yaml", "cabal.project", "*.cabal")),
    Rule("cabal", "Haskell", ("dist-newstyle",), BUILD, "cabal build",
         beside=("cabal.project", "*.cabal", "stack.yaml")),
    Rule("dune", "OCaml", ("_build",), BUILD, "dune build", beside=("dune-project",), locks=(".lock",)),
    Rule("elm", "Elm", ("elm-stuff",), BUILD, "elm make", beside=("elm.json",)),
    Rule("nim", "Nim", ("nimcache",), BUILD, "nimble build", beside=("*.nimble",)),
    Rule("clojure", "Clojure", (".cpcache",), BUILD, "clj -P", beside=("deps.edn",)),
    Rule("composer", "PHP", ("vendor",), DEPENDENCIES, "composer install",
         inside=("composer/installed.json",), lockfiles=("composer.lock",)),
    Rule("bundler", "Ruby", ("vendor/bundle",), DEPENDENCIES, "bundle install", beside=("Gemfile.lock",)),
    Rule("unity", "Unity", ("Library",), BUILD, "open the project in Unity",
         beside=("ProjectSettings/ProjectVersion.txt",), locks=("../Temp/UnityLockfile",)),
    Rule("unreal", "Unreal", ("Intermediate", "DerivedDataCache"), BUILD, "open the project in Unreal",
         beside=("*.uproject",)),
    Rule("godot", "Godot", (".godot/imported", ".import"), BUILD, "godot --import",
         beside=("project.godot",), precious=("export_credentials.cfg",)),
    Rule("terraform", "Terraform", (".terraform/providers", ".terraform/modules"), DEPENDENCIES,
         "terraform init", lockfiles=(".terraform.lock.hcl",), precious=_TERRAFORM_STATE),
    Rule("terragrunt", "Terraform", (".terragrunt-cache",), CACHE, "terragrunt init",
         precious=_TERRAFORM_STATE),
    Rule("platformio", "PlatformIO", (".pio/build",), BUILD, "pio run", beside=("platformio.ini",)),
)

# These two go by no name of their own, so whatever is precious to any tool may be in them.
TAGGED = Rule("cachedir-tag", "Cache", (), CACHE, "the tool that tagged it writes it again",
              precious=(*_KEYPAIRS, *_TERRAFORM_STATE), locks=_CARGO_LOCKS)
NAMED = Rule("named", "Named", (), BUILD, "", precious=(*_KEYPAIRS, *_TERRAFORM_STATE), locks=_CARGO_LOCKS)
# fmt: on
