"""The artifact rules. Where two name the same directory, the first whose markers are there names it."""

from dua_clean.model.rule import Rule

# A CACHEDIR.TAG does not speak for these.
NEVER_BY_DEFAULT = frozenset(
    ("dist", "out", "outputs", "coverage", ".cache", ".dvc", "mlruns", ".ipynb_checkpoints", ".vercel")
)

# fmt: off
# A server's directory, a release's state, or a shipped build with its symbols.
STATE = ("PG_VERSION", "ibdata1", "WiredTiger", "Mnesia.*/", "*.xcarchive")
# Those, and database files, but for the places to which builds copy resources and dependencies.
DATA = (
    *STATE, "*.db", "*.sqlite", "*.sqlite3", "*.mdf", "*.duckdb", "*.realm", "*.hive", "*.isar", "dump.rdb",
    "*.dets", "*.DCD", "app.*.symbols", "**/outputs/mapping/*elease/mapping.txt", "!Thumbs.db", "!build.db",
    "!/.db", *(f"!**/{name}/**" for name in (
        "classes", "test-classes", "resources", "intermediates", "flutter_assets", "_deps", "CMakeFiles",
        "node_modules", "site-packages", "checkouts", "build/*/out", "cache", "package", "Index*.noindex")),
)
_KEYPAIRS = ("**/deploy/*-keypair.json",)
_TERRAFORM_STATE = ("*.tfstate", "*.tfstate.backup")
_CARGO_LOCKS = (".cargo*-lock", "*/.cargo*-lock", "*/*/.cargo*-lock")
_REQUIREMENTS = ("requirements*.txt", "requirements/*.txt", "*-requirements.txt")
PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", *_REQUIREMENTS)
_PYTHON_LOCKS = ("uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock", "pylock*.toml", *_REQUIREMENTS)
_NODE_LOCKS = ("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock*", "npm-shrinkwrap.json")
_GRADLE = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_JVM_SOURCE = ("*.java", "*.kt", "*.scala", "*.groovy", "*.clj", "src/main/")
_DOTNET = ("*.csproj", "*.fsproj", "*.vbproj")
_SETUP = ("setup.py", "pyproject.toml")
_SWIFT_CLONES = ("**/checkouts/*", "**/repositories/*")
_HUGO = ("hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json")
_BY_HAND = ("/.[!.]*", "!/.DS_Store", "!/.nojekyll")

# These five are also known under any name, by the record inside.
VIRTUALENV = Rule(
    "virtualenv", "Python", (".venv", "venv", "env", ".virtualenv"),
    "uv sync, or python -m venv and pip install",
    inside=("pyvenv.cfg",), record="virtualenv", manifests=PYTHON_MANIFESTS, lockfiles=_PYTHON_LOCKS)
CARGO = Rule(
    "cargo", "Rust", ("target",), "cargo build", beside=("Cargo.toml",),
    signs=(".rustc_info.json", "CACHEDIR.TAG", "*/.fingerprint/", "*/*/.fingerprint/"),
    source=("*.rs", "Cargo.toml"), data=DATA, precious=_KEYPAIRS, locks=_CARGO_LOCKS, record="cargo")
CMAKE = Rule(
    "cmake", "CMake", ("build", "cmake-build-*", "builddir"), "cmake -B DIR; cmake --build DIR",
    inside=("CMakeCache.txt",), record="cmake", clones=("**/_deps/*-src",), data=DATA,
    precious=("/CMakeLists.txt",))
MESON = Rule(
    "meson", "Meson", ("build", "cmake-build-*", "builddir"), "meson setup DIR; ninja -C DIR",
    inside=("meson-private/", "meson-private"), record="meson", data=DATA, precious=("/meson.build",))
CONDA = Rule("conda", "conda", (), "conda env create", inside=("conda-meta/",), record="conda", data=STATE)

RULES = (
    Rule("node", "Node", ("node_modules",), "npm install, or pnpm, yarn or bun",
         record="node", manifests=("package.json",), lockfiles=_NODE_LOCKS, data=STATE),
    Rule("web", "Web",
         (".next", ".nuxt", ".svelte-kit", ".astro", ".angular", ".turbo", ".parcel-cache", ".vite",
          ".docusaurus", ".nyc_output", ".nx/cache", ".nx/workspace-data", ".expo", "storybook-static"),
         "npm run build", beside=("package.json",), together=(".nx/workspace-data", ".nx/cache"),
         data=(*STATE, "/standalone/**/*.db", "/standalone/**/*.sqlite*", "/content.db",
         "!**/node_modules/**")),
    Rule("vite", "Web", ("dist",), "vite build",
         beside=("vite.config.*",), inside=("assets/",), says=("index.html", "assets/"), data=DATA),
    Rule("next-export", "Web", ("out",), "next build", inside=("_next/",),
         says=("../next.config.*", r"""output['"]?\s*:\s*['"]export"""), data=DATA),
    Rule("nitro", "Web", (".output",), "nuxt build", beside=("package.json",), inside=("nitro.json",),
         data=DATA),
    Rule("vitepress", "Web", (".vitepress/dist", ".vitepress/cache"), "vitepress build"),
    Rule("tsc", "Node", ("dist", "out-tsc"), "tsc --build --force", survivors=True,
         says=("../tsconfig*.json", r'"outDir"\s*:\s*"(\./)?(dist|out-tsc)\b'), data=DATA),
    Rule("istanbul", "Node", ("coverage",), "run the tests with coverage", survivors=True,
         beside=("package.json",), inside=("lcov.info", "coverage-final.json", "lcov-report/prettify.js")),
    Rule("node-gyp", "Node", ("build",), "node-gyp rebuild",
         beside=("binding.gyp",), inside=("config.gypi",), data=DATA),
    Rule("yarn-cache", "Node", (".yarn/cache",), "yarn install",
         beside=("yarn.lock",), only=("*.zip", ".gitignore")),
    Rule("yarn-unplugged", "Node", (".yarn/unplugged",), "yarn install", beside=("yarn.lock",),
         survivors=True),
    Rule("pycache", "Python", ("__pycache__",), "Python writes it again on import", nested=True,
         precious=("*", "!*/", "!.DS_Store", "!*.pyc.[0-9]*", "!*.nb[ci]", "!*.pyo", "!*.pyc")),
    Rule("python-cache", "Python", (".pytest_cache", ".mypy_cache", ".ruff_cache", ".pytype"),
         "the tool writes it again on its next run", nested=True),
    Rule("tox", "Python", (".tox", ".nox"), "tox, or nox", nested=True, record="virtualenvs"),
    VIRTUALENV,
    Rule("pypackages", "Python", ("__pypackages__",), "pdm install",
         manifests=PYTHON_MANIFESTS, lockfiles=_PYTHON_LOCKS, data=STATE),
    Rule("setuptools", "Python", ("build",), "python -m build", beside=_SETUP,
         inside=("bdist.*/", "lib.*/", "temp.*/"), only=("lib/", "lib.*/", "temp.*/", "bdist.*/",
         "scripts-*/")),
    Rule("python-dist", "Python", ("dist",), "python -m build", survivors=True,
         beside=_SETUP, inside=("*.whl", "*.tar.gz"), only=("*.whl", "*.tar.gz", ".gitignore")),
    Rule("htmlcov", "Python", ("htmlcov",), "coverage html", inside=("status.json",), survivors=True),
    Rule("sphinx", "Docs", ("_build/html", "build/html", "_build/dirhtml"), "make html", survivors=True,
         says=(".buildinfo", "^# Sphinx build info")),
    Rule("mkdocs", "Docs", ("site",), "mkdocs build", beside=("mkdocs.yml", "mkdocs.yaml"),
         says=("index.html", 'content="?mkdocs-|MkDocs version'), data=_BY_HAND),
    Rule("hugo-site", "Docs", ("public",), "hugo", beside=_HUGO, survivors=True,
         says=("index.html", 'content="?Hugo ')),
    Rule("hugo-cache", "Docs", ("resources/_gen",), "hugo", beside=_HUGO),
    Rule("jekyll", "Docs", (".jekyll-cache",), "jekyll build", beside=("_config.yml",)),
    Rule("pixi", "pixi", (".pixi/envs",), "pixi install",
         manifests=("pixi.toml", "pyproject.toml"), lockfiles=("pixi.lock",), data=STATE),
    CARGO,
    Rule("zig-cache", "Zig", (".zig-cache",), "zig build", nested=True),
    Rule("zig", "Zig", ("zig-out", "zig-cache"), "zig build", lockfiles=("build.zig",), data=DATA),
    Rule("maven", "Maven", ("target",), "mvn package", beside=("pom.xml",), data=DATA,
         signs=("classes/", "test-classes/", "maven-*/", "generated-*sources/", "surefire-reports/"),
         source=_JVM_SOURCE),
    Rule("sbt", "Scala", ("target", "project/target"), "sbt compile", beside=("build.sbt",), data=DATA,
         signs=("streams/", "scala-*/", "global-logging/", "config-classes/", "task-temp-directory/", "out/"),
         source=("build.sbt", *_JVM_SOURCE)),
    Rule("metals", "Scala", (".bloop", ".metals"), "import the build in the editor",
         beside=("build.sbt", "pom.xml")),
    Rule("gradle", "Gradle", ("build", ".gradle", ".cxx", ".kotlin", ".externalNativeBuild"), "gradle build",
         beside=_GRADLE, data=DATA, source=(*_GRADLE, *_JVM_SOURCE),
         signs=("classes/", "intermediates/", "generated/", "tmp/", "libs/*.jar", "kotlin/", "reports/",
                "outputs/", "test-results/"),
         precious=("/gradle.properties", "/init.d/", "/*.jks", "/*.keystore")),
    CMAKE,
    MESON,
    Rule("autoconf", "Autotools", ("autom4te.cache",), "autoreconf", says=("requests", "Autom4te")),
    Rule("perl", "Perl", ("blib",), "perl Makefile.PL; make", beside=("pm_to_blib",), inside=("*/.exists",)),
    Rule("vcpkg", "vcpkg", ("vcpkg_installed",), "vcpkg install",
         beside=("vcpkg.json",), inside=("vcpkg/status",)),
    Rule("dotnet-obj", ".NET", ("obj",), "dotnet build", beside=_DOTNET, inside=("project.assets.json",)),
    Rule("dotnet-bin", ".NET", ("bin",), "dotnet build", beside=_DOTNET, only=("Debug/", "Release/"),
         data=DATA,
         signs=("*/*.dll", "*/*.exe", "*/*/*.dll", "*/*/*.deps.json", "*/*/*/*.dll")),
    Rule("swift", "Swift", (".build",), "swift build", beside=("Package.swift",),
         clones=_SWIFT_CLONES, data=DATA, locks=(".lock",), locks_in_tmp=True),
    Rule("derived-data", "Swift", ("DerivedData",), "xcodebuild", clones=_SWIFT_CLONES, data=STATE,
         beside=("Package.swift", "Podfile.lock", "*.xcodeproj/", "*.xcworkspace/")),
    Rule("cocoapods", "Swift", ("Pods",), "pod install", beside=("Podfile.lock",), recipes=("Podfile",)),
    Rule("dart", "Dart", (".dart_tool", "build"), "dart pub get, or flutter build", beside=("pubspec.yaml",),
         signs=(".last_build_id", "flutter_assets/", "unit_test_assets/", "native_assets/",
         "app/intermediates/",
                "app/outputs/", "ios/", "macos/", "linux/*/", "web/main.dart.js", "*.cache.dill*"),
         source=("pubspec.yaml", "*.dart"), data=DATA),
    Rule("mix", "Elixir", ("_build", ".elixir_ls"), "mix compile", beside=("mix.exs",),
         signs=("*/lib/",), source=("mix.exs",), data=(*DATA, "!/*.dets")),
    Rule("mix-deps", "Elixir", ("deps",), "mix deps.get", beside=("mix.exs",), lockfiles=("mix.lock",),
         signs=("*/.hex", "*/.fetch", "*/hex_metadata.config", "*/.git/"), source=("mix.exs", "*.ex"),
         clones=("/*",), data=STATE),
    Rule("rebar", "Erlang", ("_build",), "rebar3 compile", beside=("rebar.config",), inside=("*/lib/",),
         clones=("/*/lib/*", "/*/plugins/*"), data=DATA),
    Rule("stack", "Haskell", (".stack-work",), "stack build",
         beside=("stack.yaml", "cabal.project", "*.cabal")),
    Rule("cabal", "Haskell", ("dist-newstyle",), "cabal build", clones=("/src/*",),
         beside=("cabal.project", "*.cabal", "stack.yaml")),
    Rule("dune", "OCaml", ("_build",), "dune build", beside=("dune-project",), locks=(".lock",),
         signs=("default/", ".db", ".digest-db"), data=STATE),
    Rule("elm", "Elm", ("elm-stuff",), "elm make", beside=("elm.json",)),
    Rule("nim", "Nim", ("nimcache",), "nimble build", beside=("*.nimble",)),
    Rule("clojure", "Clojure", (".cpcache",), "clj -P", beside=("deps.edn",)),
    Rule("leiningen", "Clojure", ("target",), "lein compile", beside=("project.clj",),
         inside=("stale/", "*/stale/"), source=_JVM_SOURCE, data=DATA),
    Rule("composer", "PHP", ("vendor",), "composer install", data=STATE,
         inside=("composer/installed.json",), lockfiles=("composer.lock",), recipes=("composer.json",)),
    Rule("bundler", "Ruby", ("vendor/bundle",), "bundle install", data=STATE,
         beside=("Gemfile.lock",), recipes=("Gemfile",)),
    Rule("unity", "Unity", ("Library",), "open the project in Unity",
         beside=("ProjectSettings/ProjectVersion.txt",), locks=("../Temp/UnityLockfile",),
         signs=("ArtifactDB", "SourceAssetDB", "ScriptAssemblies/", "PackageCache/", "metadata/",
         "Artifacts/"),
         precious=("/Collab",)),
    Rule("unreal", "Unreal", ("Intermediate", "DerivedDataCache"), "open the project in Unreal",
         beside=("*.uproject",)),
    Rule("godot", "Godot", (".godot/imported", ".godot/shader_cache", ".import"), "godot --import",
         beside=("project.godot",), precious=("export_credentials.cfg",)),
    Rule("terraform", "Terraform", (".terraform/providers", ".terraform/modules"), "terraform init",
         lockfiles=(".terraform.lock.hcl",), recipes=("*.tf", "*.tf.json", "*.tofu"), clones=("/*",),
         precious=_TERRAFORM_STATE),
    Rule("terragrunt", "Terraform", (".terragrunt-cache",), "terragrunt init", nested=True,
         clones=("/*/*", "**/.terraform/modules/*"), precious=_TERRAFORM_STATE),
    Rule("cdk", "AWS", ("cdk.out",), "cdk synth", beside=("cdk.json",), inside=("manifest.json",)),
    Rule("platformio", "PlatformIO", (".pio/build",), "pio run", beside=("platformio.ini",)),
)

# These two go by no name of their own, so whatever is precious to any tool may be in them.
TAGGED = Rule("cachedir-tag", "Cache", (), "the tool that tagged it writes it again", nested=True,
              data=STATE, precious=(*_KEYPAIRS, *_TERRAFORM_STATE), locks=_CARGO_LOCKS)
NAMED = Rule("named", "Named", (), "", data=DATA, precious=(*_KEYPAIRS, *_TERRAFORM_STATE),
             locks=_CARGO_LOCKS)
# fmt: on
