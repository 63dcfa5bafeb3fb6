"""The artifact rules. Where two name the same directory, the first whose markers are there names it."""

from dua_clean.model.rule import Rule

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
# Any file with an extension, but for those that installers, packages and Makefiles leave at the top.
_OWN_WORK = (
    *("?*.*", "Pipfile", "Makefile", "Dockerfile", ".env", "!*/"),
    *("!pyvenv.cfg", "!CACHEDIR.TAG", "!pip-selfcheck.json", "!LICEN[CS]E.txt"),
    *("!*.stamp", "!*.pyc", "!*.so", "!*.dylib", "!*.bin", "!*.dat"),
    "/src/*",  # last, so that it wins
)
_VIRTUALENV_LAYOUT = ("bin", "lib", "lib64", "include", "share", "etc", "man", "local", "Lib", "Scripts")

# fmt: off
VIRTUALENV = Rule(
    "virtualenv", "Python", (".venv", "venv", "env", ".virtualenv"),
    "uv sync, or python -m venv and pip install",
    inside=("pyvenv.cfg",), manifests=_PYTHON_MANIFESTS, lockfiles=_PYTHON_LOCKS,
    doubtful=_OWN_WORK, layout=_VIRTUALENV_LAYOUT,
)

RULES = (
    Rule("node", "Node", ("node_modules",), "npm install, or pnpm, yarn or bun",
         manifests=("package.json",), lockfiles=_NODE_LOCKS),
    Rule("web", "Web",
         (".next", ".nuxt", ".svelte-kit", ".astro", ".angular", ".turbo", ".parcel-cache", ".vite",
          ".docusaurus", ".nyc_output", ".nx/cache", ".expo", "storybook-static"),
         "npm run build", beside=("package.json",)),
    Rule("pycache", "Python", ("__pycache__",), "Python writes it again on import", nested=True,
         precious=("*", "!*/", "!.DS_Store", "!*.pyc.[0-9]*", "!*.nb[ci]", "!*.pyo", "!*.pyc")),
    Rule("python-cache", "Python", (".pytest_cache", ".mypy_cache", ".ruff_cache", ".pytype"),
         "the tool writes it again on its next run", nested=True),
    Rule("tox", "Python", (".tox", ".nox"), "tox, or nox", nested=True),
    VIRTUALENV,
    Rule("pypackages", "Python", ("__pypackages__",), "pdm install",
         manifests=_PYTHON_MANIFESTS, lockfiles=_PYTHON_LOCKS),
    Rule("pixi", "pixi", (".pixi/envs",), "pixi install",
         manifests=("pixi.toml", "pyproject.toml"), lockfiles=("pixi.lock",)),
    Rule("cargo", "Rust", ("target",), "cargo build",
         beside=("Cargo.toml",), precious=_KEYPAIRS, locks=_CARGO_LOCKS),
    Rule("zig-cache", "Zig", (".zig-cache",), "zig build", nested=True),
    Rule("zig", "Zig", ("zig-out", "zig-cache"), "zig build", lockfiles=("build.zig",)),
    Rule("maven", "Maven", ("target",), "mvn package", beside=("pom.xml",)),
    Rule("sbt", "Scala", ("target",), "sbt compile", beside=("build.sbt",)),
    Rule("metals", "Scala", (".bloop", ".metals"), "import the build in the editor",
         beside=("build.sbt", "pom.xml")),
    Rule("gradle", "Gradle", ("build", ".gradle", ".cxx"), "gradle build",
         beside=_GRADLE, precious=("/gradle.properties", "/init.d/", "/*.jks", "/*.keystore")),
    Rule("cmake", "CMake", ("build", "cmake-build-*", "builddir"), "cmake -B DIR; cmake --build DIR",
         inside=("CMakeCache.txt",), precious=("/CMakeLists.txt",)),
    Rule("meson", "Meson", ("build", "cmake-build-*", "builddir"), "meson setup DIR; ninja -C DIR",
         inside=("meson-private/", "meson-private"), precious=("/meson.build",)),
    Rule("dotnet-obj", ".NET", ("obj",), "dotnet build",
         beside=_DOTNET, inside=("project.assets.json",)),
    Rule("dotnet-bin", ".NET", ("bin",), "dotnet build", beside=_DOTNET, only=("Debug", "Release")),
    Rule("swift", "Swift", (".build",), "swift build", beside=("Package.swift",), locks=(".lock",)),
    Rule("derived-data", "Swift", ("DerivedData",), "xcodebuild",
         beside=("Package.swift", "Podfile.lock", "*.xcodeproj/", "*.xcworkspace/")),
    Rule("cocoapods", "Swift", ("Pods",), "pod install",
         beside=("Podfile.lock",), recipes=("Podfile",)),
    Rule("dart", "Dart", (".dart_tool", "build"), "dart pub get, or flutter build",
         beside=("pubspec.yaml",)),
    Rule("mix", "Elixir", ("_build", ".elixir_ls"), "mix compile", beside=("mix.exs",)),
    Rule("mix-deps", "Elixir", ("deps",), "mix deps.get",
         beside=("mix.exs",), lockfiles=("mix.lock",)),
    Rule("stack", "Haskell", (".stack-work",), "stack build",
         beside=("stack.yaml", "cabal.project", "*.cabal")),
    Rule("cabal", "Haskell", ("dist-newstyle",), "cabal build",
         beside=("cabal.project", "*.cabal", "stack.yaml")),
    Rule("dune", "OCaml", ("_build",), "dune build", beside=("dune-project",), locks=(".lock",)),
    Rule("elm", "Elm", ("elm-stuff",), "elm make", beside=("elm.json",)),
    Rule("nim", "Nim", ("nimcache",), "nimble build", beside=("*.nimble",)),
    Rule("clojure", "Clojure", (".cpcache",), "clj -P", beside=("deps.edn",)),
    Rule("composer", "PHP", ("vendor",), "composer install",
         inside=("composer/installed.json",), lockfiles=("composer.lock",), recipes=("composer.json",)),
    Rule("bundler", "Ruby", ("vendor/bundle",), "bundle install",
         beside=("Gemfile.lock",), recipes=("Gemfile",)),
    Rule("unity", "Unity", ("Library",), "open the project in Unity",
         beside=("ProjectSettings/ProjectVersion.txt",), locks=("../Temp/UnityLockfile",)),
    Rule("unreal", "Unreal", ("Intermediate", "DerivedDataCache"), "open the project in Unreal",
         beside=("*.uproject",)),
    Rule("godot", "Godot", (".godot/imported", ".import"), "godot --import",
         beside=("project.godot",), precious=("export_credentials.cfg",)),
    Rule("terraform", "Terraform", (".terraform/providers", ".terraform/modules"),
         "terraform init", lockfiles=(".terraform.lock.hcl",), recipes=("*.tf", "*.tf.json", "*.tofu"),
         precious=_TERRAFORM_STATE),
    Rule("terragrunt", "Terraform", (".terragrunt-cache",), "terragrunt init", nested=True,
         precious=_TERRAFORM_STATE),
    Rule("platformio", "PlatformIO", (".pio/build",), "pio run", beside=("platformio.ini",)),
)

# These two go by no name of their own, so whatever is precious to any tool may be in them.
TAGGED = Rule("cachedir-tag", "Cache", (), "the tool that tagged it writes it again", nested=True,
              precious=(*_KEYPAIRS, *_TERRAFORM_STATE), locks=_CARGO_LOCKS)
NAMED = Rule("named", "Named", (), "", precious=(*_KEYPAIRS, *_TERRAFORM_STATE), locks=_CARGO_LOCKS)
# fmt: on
